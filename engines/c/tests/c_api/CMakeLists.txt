# Builds each program of this folder against the installed package, as NAME_static and NAME_shared.
cmake_minimum_required(VERSION 3.16)
project(farfield_tests C CXX)

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)

find_package(farfield REQUIRED)

file(GLOB sources *.c *.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME_WE)
  add_library(${name} OBJECT "${source}")
  target_link_libraries(${name} PRIVATE farfield::farfield)
  add_executable(${name}_static $<TARGET_OBJECTS:${name}>)
  target_link_libraries(${name}_static PRIVATE farfield::static)
  add_executable(${name}_shared $<TARGET_OBJECTS:${name}>)
  target_link_libraries(${name}_shared PRIVATE farfield::shared m)
endforeach()
