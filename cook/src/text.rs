use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::error::{CookError, Result, ensure};

/// The text of a file in UTF-8, or in UTF-16 as Windows tools save it. A byte-order mark is
/// dropped.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => {
            str::from_utf8(rest).map(Cow::Borrowed).map_err(|error| {
                let line = line_at(rest, error.valid_up_to());
                CookError::invalid(format_args!(
                    "line {line} is not UTF-8 text; save the file as UTF-8"
                ))
            })
        }
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, str>> {
    let (pairs, odd) = bytes.as_chunks();
    ensure!(odd.is_empty(), "its UTF-16 text is cut short");
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.map(Cow::Owned)
        .map_err(|_| CookError::invalid("its UTF-16 text is corrupt; save the file as UTF-8"))
}

pub(crate) fn line_at(text: &[u8], offset: usize) -> usize {
    text.iter().take(offset).filter(|&&byte| byte == b'\n').count() + 1
}

/// The same on a file system that decomposes accents as on one that does not.
pub(crate) fn composed(name: &str) -> String {
    if name.is_ascii() { name.to_owned() } else { name.nfc().collect() }
}

/// Equal for names that Windows or macOS would take for the same file.
pub(crate) fn folded(name: &str) -> String {
    composed(name).to_lowercase()
}

/// The one of `known` that `wrong` is most likely a misspelling of, if any is near.
pub(crate) fn nearest<'a>(
    wrong: &str,
    known: impl DoubleEndedIterator<Item = &'a str>,
) -> Option<&'a str> {
    let wrong = folded(wrong);
    let scored = known.rev().map(|name| (strsim::jaro_winkler(&wrong, &folded(name)), name));
    scored
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .filter(|(score, _)| *score >= 0.8)
        .map(|(_, name)| name)
}

/// What to append to an error about `wrong`: the nearest of `known`, else a few of them.
pub(crate) fn suggestion<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 16;
    let known: Vec<&str> = known.into_iter().collect();
    match nearest(wrong, known.iter().copied()) {
        Some(name) => format!("; did you mean `{name}`?"),
        None if known.is_empty() => "; there are none".to_owned(),
        None => {
            let more = if known.len() > LISTED { " and more" } else { "" };
            format!("; the choices are `{}`{more}", known[..known.len().min(LISTED)].join("`, `"))
        }
    }
}
