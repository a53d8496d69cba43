//! A file as a tree in the shape of TMX, whether it was XML or JSON.

use std::fmt::Display;

use crate::error::{CookError, CookErrorKind, Result};
use crate::text;

/// The readers recurse, so this bounds their stack.
pub(super) const MAX_DEPTH: usize = 100;

/// No sum or product of a few such numbers leaves the range of `f32`.
const MAX_NUMBER: f64 = 1e12;

#[derive(Default)]
pub(super) struct Element {
    pub tag: String,
    pub line: usize,
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    pub text: String,
}

/// Where the lines of a text end.
pub(super) struct Lines(Vec<usize>);

impl Lines {
    pub fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(at, _)| at).collect())
    }

    pub fn at(&self, offset: usize) -> usize {
        self.0.partition_point(|end| *end < offset) + 1
    }
}

pub(super) fn check_depth(depth: usize, line: usize) -> Result<()> {
    if depth <= MAX_DEPTH {
        return Ok(());
    }
    let message = format_args!("groups and classes nest deeper than the limit of {MAX_DEPTH}");
    Err(CookError::new(CookErrorKind::Limit, message).at_line(line))
}

impl Element {
    pub fn new(tag: &str, line: usize) -> Self {
        Self { tag: tag.to_owned(), line, ..Self::default() }
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.attributes.push((name.to_owned(), value.into()));
    }

    pub fn error(&self, message: impl Display) -> CookError {
        CookError::invalid(message).at_line(self.line)
    }

    pub fn all<'a>(&'a self, tag: &'a str) -> impl Iterator<Item = &'a Element> {
        self.children.iter().filter(move |child| child.tag == tag)
    }

    pub fn child(&self, tag: &str) -> Option<&Element> {
        self.children.iter().find(|child| child.tag == tag)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// An attribute, unless it is absent or empty.
    pub fn filled(&self, name: &str) -> Option<&str> {
        self.get(name).filter(|value| !value.is_empty())
    }

    pub fn string(&self, name: &str) -> String {
        self.get(name).unwrap_or_default().to_owned()
    }

    /// Only Tiled 1.9 calls the class of a tile or an object so.
    pub fn class_or_type(&self) -> Option<String> {
        self.filled("class").or(self.filled("type")).map(str::to_owned)
    }

    fn parse<T>(
        &self,
        name: &str,
        expected: impl Display,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(text) = self.filled(name) else { return Ok(None) };
        parse(text.trim()).map(Some).ok_or_else(|| {
            let (tag, text) = (&self.tag, brief(text));
            self.error(format_args!("`{name}` of the {tag} must be {expected}, not `{text}`"))
        })
    }

    pub fn number(&self, name: &str) -> Result<Option<f64>> {
        self.parse(name, "a number of at most 12 digits before the point", number)
    }

    pub fn pair(&self, [x, y]: [&str; 2], default: f64) -> Result<[f64; 2]> {
        Ok([self.number(x)?.unwrap_or(default), self.number(y)?.unwrap_or(default)])
    }

    pub fn whole(&self, name: &str) -> Result<Option<u32>> {
        self.parse(name, "a whole number from 0 to 4294967295", whole)
    }

    pub fn signed(&self, name: &str) -> Result<Option<i32>> {
        self.parse(name, "a whole number of 32 bits", whole)
    }

    pub fn required(&self, name: &str) -> Result<u32> {
        self.whole(name)?
            .ok_or_else(|| self.error(format_args!("the {} has no `{name}`", self.tag)))
    }

    pub fn positive(&self, name: &str) -> Result<u32> {
        match self.required(name)? {
            0 => Err(self.error(format_args!("`{name}` of the {} must be above 0", self.tag))),
            value => Ok(value),
        }
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        self.parse(name, "true or false", |text| match text.to_ascii_lowercase().as_str() {
            "1" | "true" => Some(true),
            "0" | "false" => Some(false),
            _ => None,
        })
    }

    /// As red, green, blue and alpha.
    pub fn color(&self, name: &str) -> Result<Option<[u8; 4]>> {
        self.parse(name, "a colour, as #RRGGBB or #AARRGGBB", |text| {
            let digits = text.strip_prefix('#').unwrap_or(text);
            let is_hex = digits.bytes().all(|byte| byte.is_ascii_hexdigit());
            let [alpha, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
            match digits.len() {
                6 if is_hex => Some([red, green, blue, 255]),
                8 if is_hex => Some([red, green, blue, alpha]),
                _ => None,
            }
        })
    }

    /// One of the named values; if the attribute is absent, the first.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let Some(text) = self.filled(name) else { return Ok(choices[0].1) };
        let found = choices.iter().find(|(choice, _)| *choice == text);
        found.map(|(_, value)| *value).ok_or_else(|| {
            let hint = text::suggestion(brief(text), choices.iter().map(|(choice, _)| *choice));
            let message = format_args!("the {name} `{}` is not supported{hint}", brief(text));
            CookError::unsupported(message).at_line(self.line)
        })
    }
}

pub(super) fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.abs() < MAX_NUMBER)
}

/// Scripts that write maps often give `16.0` for 16.
pub(super) fn whole<T: TryFrom<i64>>(text: &str) -> Option<T> {
    let rounded =
        || number(text).filter(|number| number.fract() == 0.0).map(|number| number as i64);
    T::try_from(text.parse().ok().or_else(rounded)?).ok()
}

/// Enough of a text to know it by, in a message.
pub(super) fn brief(text: &str) -> &str {
    &text[..text.floor_char_boundary(40)]
}
