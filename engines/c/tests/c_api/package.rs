//! The installed package, and what it holds.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::{attempt, in_crate, run, tool};

/// A folder for this run. It stays until the next, so that a program that failed can be debugged.
pub static SCRATCH: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("c_api");
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
});

/// Where the package is, which is not where it was installed.
pub static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    let (installed, moved) = (SCRATCH.join("installed"), SCRATCH.join("moved"));
    run(install().arg("--prefix").arg(&installed));
    fs::rename(installed, &moved).unwrap();
    moved
});

fn install() -> Command {
    // Cargo leaves the library, of this profile and these features, beside the test.
    let library = std::env::current_exe().unwrap().with_file_name("libfarfield_c.a");
    let mut install = Command::new(in_crate("install"));
    install.arg("--library").arg(library);
    install
}

/// Configures a CMake project that finds the package in `prefix`.
pub fn configure(prefix: &Path, source: &Path, build: &Path) -> Command {
    let mut cmake = Command::new("cmake");
    cmake.arg("-S").arg(source).arg("-B").arg(build);
    cmake.arg(format!("-DCMAKE_PREFIX_PATH={}", prefix.display()));
    cmake
}

pub fn pkg_config(prefix: &Path, libdir: &str, query: &[&str]) -> Vec<String> {
    let mut command = tool("PKG_CONFIG", "pkg-config");
    command.env("PKG_CONFIG_PATH", prefix.join(libdir).join("pkgconfig"));
    run(command.args(query).arg("farfield")).split_whitespace().map(str::to_owned).collect()
}

fn symbols(option: &str, library: &Path) -> BTreeSet<String> {
    let listed = run(tool("NM", "nm").args([option, "--defined-only"]).arg(library));
    listed.lines().filter_map(|line| line.split(' ').nth(2)).map(str::to_owned).collect()
}

#[test]
fn both_libraries_export_the_interface_and_nothing_else() {
    let cargos = std::env::current_exe().unwrap().with_file_name("libfarfield_c.so");
    let mut interface = symbols("--dynamic", &cargos);
    // With the feature `remote`, Cargo's library also exports a checksum crate's own C functions.
    interface.retain(|name| !name.starts_with("crc_fast_"));
    assert!(interface.contains("farfield_error_message"));
    assert!(interface.iter().all(|name| name.starts_with("farfield_")));
    assert_eq!(symbols("--dynamic", &PREFIX.join("lib/libfarfield.so")), interface);
    assert_eq!(symbols("--extern-only", &PREFIX.join("lib/libfarfield.a")), interface);
}

#[test]
fn the_shared_library_has_one_soname_in_every_release() {
    let library = PREFIX.join("lib/libfarfield.so.0");
    let tags = run(Command::new("readelf").arg("--dynamic").arg(library));
    assert!(tags.contains("[libfarfield.so.0]"), "{tags}");
    assert_eq!(pkg_config(&PREFIX, "lib", &["--modversion"]), [env!("CARGO_PKG_VERSION")]);
}

/// Configures a project that does nothing but `lines`.
fn find(prefix: &Path, lines: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let project = format!("cmake_minimum_required(VERSION 3.19)\nproject(user NONE)\n{lines}");
    fs::write(folder.path().join("CMakeLists.txt"), project).unwrap();
    attempt(&mut configure(prefix, folder.path(), &folder.path().join("build")))
}

#[test]
fn cmake_accepts_only_versions_that_this_one_can_replace() {
    let exact = concat!(env!("CARGO_PKG_VERSION"), " EXACT");
    let later = concat!(env!("CARGO_PKG_VERSION"), ".1");
    let accepted = ["", exact, "0.0.1", "0.0.1...99"].map(|version| (version, true));
    let refused = [later, "99", "98...99"].map(|version| (version, false));
    for (version, is_found) in accepted.into_iter().chain(refused) {
        let found = find(&PREFIX, &format!("find_package(farfield {version} REQUIRED)"));
        assert_eq!(found.is_ok(), is_found, "{version}: {found:?}");
    }
}

#[test]
fn the_libraries_can_go_in_a_deeper_folder() {
    let (prefix, libdir) = (SCRATCH.join("deeper"), "lib/x86_64-linux-gnu");
    run(install().arg(format!("--prefix={}", prefix.display())).args(["--libdir", libdir]));
    let [include, lib] = ["includedir", "libdir"]
        .map(|name| PathBuf::from(&pkg_config(&prefix, libdir, &["--variable", name])[0]));
    assert!(include.join("farfield.hpp").is_file() && lib.join("libfarfield.a").is_file());

    let lines = "find_package(farfield REQUIRED)
        get_target_property(include farfield::static INTERFACE_INCLUDE_DIRECTORIES)
        file(SIZE ${include}/farfield.h size)";
    find(&prefix.join(libdir).join("cmake"), lines).unwrap();
}

#[test]
fn installing_says_what_is_wrong_with_its_arguments() {
    let prefix = SCRATCH.join("never");
    let refusal = |arguments: &[&str]| {
        attempt(install().arg("--prefix").arg(&prefix).args(arguments)).unwrap_err()
    };
    assert!(attempt(&mut install()).unwrap_err().contains("say where to install"));
    assert!(refusal(&["--libdir", "../lib"]).contains("a folder within the prefix"));
    assert!(refusal(&["--library", "absent.a"]).contains("there is no file absent.a"));
    assert!(refusal(&["--fast"]).contains("there is no option --fast"));
    assert!(refusal(&["--profile"]).contains("--profile needs a value"));
    assert!(!prefix.exists());
}

/// No call makes farfield panic, so a library of the same functions, which do, stands in for it.
#[test]
fn a_packaged_library_still_catches_panics_beside_another_rust_library() {
    let folder = SCRATCH.join("panics");
    fs::create_dir(&folder).unwrap();
    let compile = |name: &str, functions: BTreeSet<String>| {
        let body = "std::panic::catch_unwind(|| panic!()).is_err() as i32";
        let define = |it| format!("#[no_mangle] pub extern \"C\" fn {it}() -> i32 {{ {body} }}\n");
        let (source, library) = (folder.join(format!("{name}.rs")), format!("lib{name}.a"));
        fs::write(&source, functions.iter().map(define).collect::<String>()).unwrap();
        run(tool("RUSTC", "rustc")
            .arg("--crate-type=staticlib")
            .arg(source)
            .arg("--out-dir")
            .arg(&folder));
        folder.join(library)
    };
    let ours = compile("ours", symbols("--dynamic", &PREFIX.join("lib/libfarfield.so")));
    let theirs = compile("theirs", ["theirs".to_owned()].into());
    run(install().arg("--library").arg(ours).arg("--prefix").arg(&folder));

    let (source, program) = (folder.join("main.c"), folder.join("main"));
    let main = "int theirs(void), farfield_version(void);
        int main(void) { return theirs() + farfield_version() != 2; }";
    fs::write(&source, main).unwrap();
    for library in ["lib/libfarfield.a", "lib/libfarfield.so"] {
        let mut cc = tool("CC", "cc");
        cc.arg(&source).arg(folder.join(library)).arg(&theirs).args(["-lpthread", "-ldl", "-lm"]);
        run(cc
            .arg(format!("-Wl,--gc-sections,-rpath,{}/lib", folder.display()))
            .arg("-o")
            .arg(&program));
        run(&mut Command::new(&program));
    }
}

#[test]
fn the_manuals_samples_compile() {
    let read = |name| fs::read_to_string(in_crate("../../docs").join(name)).unwrap();
    let manual = ["c.md", "c-package.md"].map(read).concat();
    let samples = |language: &str| {
        let fence = format!("```{language}\n");
        let samples = manual.split(&fence).skip(1).filter_map(|rest| rest.split("```").next());
        let samples = String::from_iter(samples);
        assert!(!samples.is_empty());
        samples
    };

    let (project, build) = (SCRATCH.join("sample"), SCRATCH.join("sample/build"));
    let start =
        "cmake_minimum_required(VERSION 3.19)\nproject(game C)\nadd_executable(game game.c)";
    let main = "#include <farfield.h>\nint main(void) { return !farfield_version(); }";
    fs::create_dir(&project).unwrap();
    fs::write(project.join("CMakeLists.txt"), format!("{start}\n{}", samples("cmake"))).unwrap();
    fs::write(project.join("game.c"), main).unwrap();
    run(&mut configure(&PREFIX, &project, &build));
    run(Command::new("cmake").arg("--build").arg(build));

    for (language, variable, usual) in [("c", "CC", "cc"), ("cpp", "CXX", "c++")] {
        let source = SCRATCH.join(format!("samples.{language}"));
        fs::write(&source, samples(language)).unwrap();
        let mut cc = tool(variable, usual);
        cc.arg(if language == "c" { "-std=c99" } else { "-std=c++17" });
        cc.args(["-fsyntax-only", "-Wall", "-Wextra", "-Werror"]);
        run(cc.args(pkg_config(&PREFIX, "lib", &["--cflags"])).arg(source));
    }
}
