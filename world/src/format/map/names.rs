//! Finding a level by a name that ignores case and may leave out the folder.

use std::cmp::Ordering;

use crate::format::wire::Reader;
use crate::format::{FormatError, require};

/// A name's letters without case, last first, with `/` below all others. Names that end in the
/// same path components are therefore neighbours.
fn key(name: &str) -> impl Iterator<Item = u32> {
    name.chars().rev().map(|letter| if letter == '/' { 0 } else { fold(letter) as u32 + 1 })
}

fn fold(letter: char) -> char {
    fn only(mut letters: impl ExactSizeIterator<Item = char>) -> Option<char> {
        letters.next().filter(|_| letters.len() == 0)
    }
    if letter.is_ascii() {
        return letter.to_ascii_lowercase();
    }
    // By way of upper case, so that both forms of a lower-case sigma meet.
    let upper = only(letter.to_uppercase()).unwrap_or(letter);
    only(upper.to_lowercase()).unwrap_or(upper)
}

/// `name` without case: equal for names that a map cannot tell apart.
pub(crate) fn folded(name: &str) -> String {
    name.chars().map(fold).collect()
}

pub(crate) fn compare(a: &str, b: &str) -> Ordering {
    key(a).cmp(key(b))
}

/// The indices of `count` names in the order for searching, or two that differ only in case.
pub(crate) fn search_order<'a>(
    count: u32,
    name: impl Fn(u32) -> &'a str,
) -> Result<Vec<u32>, [u32; 2]> {
    let mut order: Vec<_> = (0..count).collect();
    order.sort_by(|&a, &b| compare(name(a), name(b)));
    match order.windows(2).find(|pair| compare(name(pair[0]), name(pair[1])).is_eq()) {
        Some(pair) => Err([pair[0], pair[1]]),
        None => Ok(order),
    }
}

/// A map's level names, in 8 bytes each beyond their text.
#[derive(Debug)]
pub(super) struct Names {
    text: Box<str>,
    ends: Box<[u32]>,
    order: Box<[u32]>,
}

impl Names {
    pub fn read(reader: &mut Reader, count: u32) -> Result<Self, FormatError> {
        let text = reader.str()?;
        let ends = super::read_numbers(reader, count as usize)?;
        let mut start = 0;
        for end in ends.iter().map(|&end| end as usize) {
            let name = text.get(start..end);
            require(name.is_some_and(|name| !name.is_empty()), "a level's name is out of range")?;
            start = end;
        }
        require(start == text.len(), "text follows the last name")?;
        let order = super::read_numbers(reader, count as usize)?;
        require(order.iter().all(|&level| level < count), "a level is out of range")?;

        let mut names = Self { text: text.into(), ends, order };
        // A writer that knew another version of Unicode may have ordered them differently.
        if !names.order.is_sorted_by(|&a, &b| compare(names.get(a), names.get(b)).is_lt()) {
            let order = search_order(count, |level| names.get(level))
                .map_err(|_| FormatError::damaged("two levels have one name"))?;
            names.order = order.into();
        }
        Ok(names)
    }

    pub fn get(&self, level: u32) -> &str {
        let start = level.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.text[start as usize..self.ends[level as usize] as usize]
    }

    /// The level whose full name is `name`, or else all whose names end in `/name`.
    pub fn find(&self, name: &str) -> &[u32] {
        let first = self.order.partition_point(|&level| compare(self.get(level), name).is_lt());
        let rest = &self.order[first..];
        if rest.first().is_some_and(|&level| compare(self.get(level), name).is_eq()) {
            return &rest[..1];
        }
        let length = name.chars().count() + 1;
        let in_folder = |&level: &u32| key(self.get(level)).take(length).eq(key(name).chain([0]));
        &rest[..rest.partition_point(in_folder)]
    }
}
