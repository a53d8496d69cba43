cmake_minimum_required(VERSION 3.25)
project(farfield_viewer C)

find_package(farfield 0.1 REQUIRED)

set(RAYLIB_SOURCE "" CACHE PATH "The source of raylib 6, to build in place of an installed one")
if(RAYLIB_SOURCE)
  add_subdirectory("${RAYLIB_SOURCE}" raylib EXCLUDE_FROM_ALL SYSTEM)
else()
  find_package(raylib 6.0 REQUIRED)
  # A static raylib does not say what it needs of the system.
  find_package(X11 QUIET)
endif()

add_executable(viewer main.c scene.c gpu.c)
target_compile_features(viewer PRIVATE c_std_99)
target_link_libraries(viewer PRIVATE farfield::farfield raylib ${X11_X11_LIB})
