//! Sizes, times, places and other quantities, as they are typed and as they are shown.

use std::time::Duration;

use clap::ValueEnum;
use farfield_loader::Codec;

/// Beyond this, an `f64` no longer tells millimetres apart.
const FURTHEST_METRES: f64 = 1e12;

#[derive(Clone, Copy, ValueEnum)]
pub enum CodecName {
    /// Uncompressed: the quickest to load from a fast disk
    None,
    /// Smaller, and quick to decode
    Lz4,
    /// The smallest
    Zstd,
}

impl From<CodecName> for Codec {
    fn from(name: CodecName) -> Self {
        match name {
            CodecName::None => Codec::None,
            CodecName::Lz4 => Codec::Lz4,
            CodecName::Zstd => Codec::Zstd,
        }
    }
}

/// A number that is not negative, times the factor of the unit after it.
fn quantity(text: &str, factor: impl Fn(&str) -> Option<f64>) -> Option<f64> {
    let text = text.trim();
    let number = text.trim_end_matches(char::is_alphabetic);
    let factor = factor(&text[number.len()..].to_lowercase())?;
    Some(number.trim_end().parse::<f64>().ok()? * factor).filter(|value| *value >= 0.0)
}

pub fn parse_size(text: &str) -> Result<u64, String> {
    let factor = |unit: &str| {
        if matches!(unit, "" | "b") {
            return Some(1.0);
        }
        let power = "kmgt".find(unit.chars().next()?)? as i32 + 1;
        match &unit[1..] {
            "" | "i" | "ib" => Some(1024f64.powi(power)),
            "b" => Some(1000f64.powi(power)),
            _ => None,
        }
    };
    match quantity(text, factor) {
        Some(bytes) if bytes <= (1u64 << 60) as f64 => Ok(bytes.round() as u64),
        Some(_) => Err("that is more than any machine has".into()),
        None => Err("expected a size such as 512MiB, 2GiB or 300MB".into()),
    }
}

/// Up to a minute: every time that is asked for is a part of a frame.
pub fn parse_time(text: &str) -> Result<Duration, String> {
    let factor = |unit: &str| match unit {
        "ns" => Some(1.0),
        "us" | "µs" | "μs" => Some(1e3),
        "ms" => Some(1e6),
        "s" => Some(1e9),
        "" if text.trim() == "0" => Some(0.0),
        _ => None,
    };
    match quantity(text, factor) {
        Some(nanoseconds) if nanoseconds <= 60e9 => {
            Ok(Duration::from_nanos(nanoseconds.round() as u64))
        }
        Some(_) => Err("it can be 60s at most".into()),
        None => Err("expected a time with its unit, such as 2ms, 20us or 0.5s".into()),
    }
}

pub fn parse_place(text: &str) -> Result<[f64; 3], String> {
    let numbers: Option<Vec<f64>> = text.split(',').map(|part| part.trim().parse().ok()).collect();
    let place: [f64; 3] = numbers
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or("expected X,Y,Z in metres, such as -120,2,35.5")?;
    if place.iter().all(|number| number.abs() <= FURTHEST_METRES) {
        Ok(place)
    } else {
        Err(format!("each number must be finite, and within {FURTHEST_METRES:e} of zero"))
    }
}

pub fn parse_metres(text: &str) -> Result<f64, String> {
    parse_within(text, "metres", 0.001, FURTHEST_METRES)
}

pub fn parse_speed(text: &str) -> Result<f64, String> {
    parse_within(text, "metres a second", 0.001, FURTHEST_METRES)
}

pub fn parse_within(text: &str, unit: &str, least: f64, most: f64) -> Result<f64, String> {
    let most_shown = if most > 1e6 { format!("{most:e}") } else { most.to_string() };
    let number = text.trim().parse().ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| format!("expected a number of {unit} from {least} to {most_shown}"))
}

pub fn size(bytes: u64) -> String {
    let units = ["KiB", "MiB", "GiB", "TiB"];
    match (bytes.checked_ilog2().unwrap_or(0) as usize / 10).min(units.len()) {
        0 => format!("{bytes} B"),
        power => {
            format!("{:.1} {}", bytes as f64 / (1u64 << (10 * power)) as f64, units[power - 1])
        }
    }
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

/// With its thousands separated.
pub fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// As in "1 level" and "2,000 levels".
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// To the millimetre, in the form that `--at` takes.
pub fn place(place: [f64; 3]) -> String {
    // Adding zero turns a negative zero into a plain one.
    place.map(|number| ((number * 1e3).round() / 1e3 + 0.0).to_string()).join(",")
}

/// The first few names, and how many more there are.
pub fn some_of(names: &[String]) -> String {
    match names.split_at_checked(8) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_binary_and_decimal_units() {
        let sizes = ["512MiB", "1.5 gib", "300MB", "64k", "7", "1e3B"].map(parse_size);
        assert_eq!(sizes, [512 << 20, 3 << 29, 300_000_000, 65_536, 7, 1000].map(Ok));
        for text in ["", "MiB", "-1MiB", "5 apples", "nan", "inf", "1e30", "1é", "1kk"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn times_need_a_unit_unless_they_are_zero() {
        let times = ["2ms", "20us", "20µs", "0.5s", "100ns", "0"].map(parse_time);
        let nanoseconds = [2_000_000, 20_000, 20_000, 500_000_000, 100, 0];
        assert_eq!(times, nanoseconds.map(Duration::from_nanos).map(Ok));
        for text in ["", "2", "-2ms", "2h", "1e99s", "nans"] {
            assert!(parse_time(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_place_is_three_finite_numbers() {
        assert_eq!(parse_place("-5, 0,-3e2"), Ok([-5.0, 0.0, -300.0]));
        for text in ["", "1,2", "1,2,3,4", "1,2,x", "nan,0,0", "0,inf,0", "1e300,0,0"] {
            assert!(parse_place(text).is_err(), "{text}");
        }
    }

    #[test]
    fn quantities_are_shown_briefly() {
        assert_eq!([0, 1023, 1536, 5 << 30].map(size), ["0 B", "1023 B", "1.5 KiB", "5.0 GiB"]);
        assert_eq!(place([-0.0001, 2.5, 1000.00004]), "0,2.5,1000");
        assert_eq!(counted(2000, "level"), "2,000 levels");
    }
}
