//! Parsing and printing URLs.

use std::fmt::{self, Write};
use std::net::Ipv6Addr;
use std::str::FromStr;

use super::{Setting, Url, check_length};
use crate::Error;

const MARKS: [char; 2] = ['?', '#'];

type Parsed<T> = Result<T, &'static str>;

impl FromStr for Url {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        check_length(text.len())?;
        let malformed = |why| Error::invalid(format_args!("the URL {text:?} is malformed: {why}"));
        parse(text).map_err(malformed)?.checked()
    }
}

fn parse(text: &str) -> Parsed<Url> {
    if text.contains(char::is_control) {
        return Err("it holds a control character");
    }
    let mut pieces = text.split(MARKS);
    let mut url = parse_place(pieces.next().unwrap_or_default())?;
    for (mark, piece) in text.matches(MARKS).zip(pieces) {
        if mark == "#" {
            url.portal = Some(unescape(piece)?);
            continue;
        }
        let (key, setting) = match (piece.strip_prefix('-'), piece.split_once('=')) {
            (Some(_), Some(_)) => return Err("`?-key` takes no value"),
            (Some(key), None) => (key, Setting::Removed),
            (None, Some((key, value))) => (key, Setting::Value(unescape(value)?)),
            (None, None) => (piece, Setting::Flag),
        };
        if key.is_empty() {
            return Err("an option has no key");
        }
        url.set(unescape(key)?, setting);
    }
    Ok(url)
}

fn parse_place(text: &str) -> Parsed<Url> {
    let (protocol, rest) = text.split_once("://").map_or((None, text), |(a, b)| (Some(a), b));
    let is_protocol = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter))
    };
    if !protocol.is_none_or(is_protocol) {
        return Err("a protocol is a letter, and then letters, digits, `+`, `-` or `.`");
    }
    // A port marks a host as surely as a slash does.
    let lone = if rest.contains(':') { (rest, "") } else { ("", rest) };
    let (host, map) = rest.split_once('/').unwrap_or(lone);
    Ok(Url {
        protocol: protocol.map(Into::into),
        host: (!host.is_empty()).then(|| parse_host(host)).transpose()?,
        map: unescape(map)?,
        ..Url::default()
    })
}

fn parse_host(text: &str) -> Parsed<(String, Option<u16>)> {
    let split = text.rsplit_once(':').filter(|_| !text.ends_with(']'));
    let (host, port) = split.map_or((text, None), |(host, port)| (host, Some(port)));
    let in_name = |letter: char| letter.is_alphanumeric() || "-._".contains(letter);
    let valid = match host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(address) => address.parse::<Ipv6Addr>().is_ok(),
        None => !host.is_empty() && host.chars().all(in_name),
    };
    if !valid {
        return Err("its host is no name or address (a map with folders starts with `/`)");
    }
    let number = |port: &str| {
        let digits = port.bytes().all(|byte| byte.is_ascii_digit());
        port.parse().ok().filter(|_| digits).ok_or("its port is no number from 0 to 65535")
    };
    Ok((host.into(), port.map(number).transpose()?))
}

fn unescape(text: &str) -> Parsed<String> {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let digit = |at: usize| char::from(*piece.as_bytes().get(at)?).to_digit(16);
        let (high, low) = digit(0).zip(digit(1)).ok_or("`%` needs two hex digits; write `%25`")?;
        bytes.push((high * 16 + low) as u8);
        bytes.extend(&piece.as_bytes()[2..]);
    }
    String::from_utf8(bytes).map_err(|_| "its escapes are not UTF-8")
}

/// Text, with the letters that have a meaning where it stands.
struct Escaped<'a>(&'a str, &'static str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| {
            if letter.is_control() || "?#%".contains(letter) || self.1.contains(letter) {
                letter
                    .encode_utf8(&mut [0; 4])
                    .bytes()
                    .try_for_each(|byte| write!(f, "%{byte:02X}"))
            } else {
                f.write_char(letter)
            }
        })
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(protocol) = &self.protocol {
            write!(f, "{protocol}://")?;
        }
        match &self.host {
            Some((host, Some(port))) => write!(f, "{host}:{port}/")?,
            Some((host, None)) => write!(f, "{host}/")?,
            None if self.map.contains('/') => f.write_char('/')?,
            None => {}
        }
        write!(f, "{}", Escaped(&self.map, ":"))?;
        for (key, setting) in &self.options {
            let mark = if *setting == Setting::Removed { "?-" } else { "?" };
            let (dash, rest) = key.strip_prefix('-').map_or(("", &**key), |rest| ("%2D", rest));
            write!(f, "{mark}{dash}{}", Escaped(rest, "="))?;
            if let Setting::Value(value) = setting {
                write!(f, "={}", Escaped(value, ""))?;
            }
        }
        self.portal.iter().try_for_each(|portal| write!(f, "#{}", Escaped(portal, "")))
    }
}
