//! The header is what cbindgen makes of the crate, and says what it promises to.

use std::path::{Path, PathBuf};

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn generate() -> String {
    let config = cbindgen::Config::from_file(in_crate("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(in_crate("src/lib.rs"));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);
    String::from_utf8(generated).unwrap()
}

/// Each function's comment and declaration.
fn functions(header: &str) -> Vec<(String, String)> {
    let (_, rest) = header.split_once("extern \"C\" {").unwrap();
    let blocks = rest.split("\n\n").filter(|block| block.trim_end().ends_with(");"));
    let split = |block: &str| {
        let (comment, code) = block.lines().partition::<Vec<_>, _>(|line| line.starts_with("//"));
        (comment.concat().replace("//", ""), code.concat())
    };
    blocks.map(split).collect()
}

#[test]
fn the_header_is_current() {
    let (path, generated) = (in_crate("include/farfield.h"), generate());
    if std::env::var_os("FARFIELD_BLESS").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == generated, "run `engines/check --bless`");
}

#[test]
fn the_header_keeps_its_conventions() {
    let header = std::fs::read_to_string(in_crate("include/farfield.h")).unwrap();
    let functions = functions(&header);
    assert!(functions.len() > 100, "only {} functions were found", functions.len());
    for (comment, code) in functions {
        let name = code.split('(').next().unwrap().rsplit([' ', '*']).next().unwrap();
        assert!(name.starts_with("farfield_"), "{name} lacks the prefix");
        assert!(comment.contains("Threads: "), "{name} does not say who may call it");
    }
    for line in header.lines().filter(|line| line.starts_with("#define ")) {
        assert!(line.starts_with("#define FARFIELD_"), "{line} lacks the prefix");
    }
    for line in header.lines().filter_map(|line| line.strip_prefix("typedef struct ")) {
        assert!(line.starts_with("farfield_"), "{line} lacks the prefix");
    }
    for desc in header.split("typedef struct ").filter(|text| text.contains("_desc {\n")) {
        let mut fields = desc.lines().skip(1).filter(|line| !line.trim().starts_with("//"));
        assert_eq!(fields.next(), Some("    size_t size;"), "{}", desc.lines().next().unwrap());
    }
}
