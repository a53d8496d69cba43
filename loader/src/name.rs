//! The rules that make a name mean the same on every platform.

use crate::{Error, ErrorKind, Limits};

/// Short names are stored inline, so most requests allocate nothing for theirs.
pub(crate) type Name = smol_str::SmolStr;

/// Accepts parts joined by `/`, none of them empty, `.` or `..`, with no `\` or control character.
pub(crate) fn check(name: &str, limits: &Limits) -> Result<(), Error> {
    limits.check_name(name.len()).map_err(|error| error.in_package(name))?;
    if name.bytes().any(|byte| byte.is_ascii_control()) {
        return Err(refuse(name, "it has a control character"));
    }
    if name.contains('\\') {
        return Err(refuse(name, "it has a backslash; separate its parts with `/`"));
    }
    for part in name.split('/') {
        match part {
            "" => return Err(refuse(name, "it is empty, starts or ends with `/`, or has `//`")),
            "." | ".." => return Err(refuse(name, "it has a `.` or `..` part")),
            _ => {}
        }
    }
    Ok(())
}

pub(crate) fn refuse(name: &str, why: &str) -> Error {
    Error::new(ErrorKind::InvalidName, format!("the name is refused: {why}")).in_package(name)
}

/// Also refuses what some file system would misread: a drive, a stream, a device, or an ending
/// that Windows drops.
pub(crate) fn check_for_folder(name: &str, limits: &Limits) -> Result<(), Error> {
    check(name, limits)?;
    if name.contains([':', '*', '?', '"', '<', '>', '|']) {
        return Err(refuse(name, "a file in a folder cannot have any of : * ? \" < > |"));
    }
    for part in name.split('/') {
        if part.ends_with(['.', ' ']) {
            return Err(refuse(name, "a part ends with a dot or a space, which Windows drops"));
        }
        let stem = part.split('.').next().unwrap_or(part).trim_end();
        let is = |text: &str, devices: &[&str]| {
            devices.iter().any(|device| text.eq_ignore_ascii_case(device))
        };
        let numbered =
            stem.strip_suffix(|last: char| last.is_ascii_digit() || "¹²³".contains(last));
        if is(stem, &["con", "prn", "aux", "nul", "conin$", "conout$"])
            || numbered.is_some_and(|port| is(port, &["com", "lpt"]))
        {
            return Err(refuse(name, "a part is the name of a device on Windows"));
        }
    }
    Ok(())
}
