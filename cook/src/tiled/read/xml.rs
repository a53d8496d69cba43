use std::error::Error;
use std::fmt::Display;

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::element::{Element, Lines, brief, check_depth};
use crate::error::{CookError, Result};

/// Old maps name a DTD, which is ignored. No entity that it defines is ever expanded.
pub(super) fn parse(text: &str) -> Result<Element> {
    let (mut reader, lines) = (Reader::from_str(text), Lines::of(text));
    reader.config_mut().expand_empty_elements = true;
    let (mut open, mut root) = (Vec::<Element>::new(), None);
    loop {
        let line = lines.at(reader.buffer_position() as usize);
        let event = reader.read_event();
        let event =
            event.map_err(|why| refused(why, lines.at(reader.error_position() as usize)))?;
        let mut append = |text: &str| open.last_mut().into_iter().for_each(|at| at.text += text);
        match event {
            Event::Text(text) => append(&text.xml10_content()),
            Event::CData(text) => append(&text.xml10_content()),
            Event::GeneralRef(name) => {
                match name.resolve_char_ref().map_err(|why| refused(why, line))? {
                    Some(character) => append(character.encode_utf8(&mut [0; 4])),
                    None => append(resolve_predefined_entity(&name).ok_or_else(|| {
                        malformed(format_args!("unrecognized entity `{}`", brief(&name)), line)
                    })?),
                }
            }
            Event::Start(_) if root.is_some() => return Err(malformed("it has two roots", line)),
            Event::Start(start) => {
                check_depth(open.len(), line)?;
                open.push(element(&start, line)?);
            }
            Event::End(_) => match (open.pop(), open.last_mut()) {
                (Some(closed), Some(parent)) => parent.children.push(closed),
                (closed, _) => root = closed,
            },
            Event::Eof => return root.ok_or_else(|| malformed("it is cut short", line)),
            _ => {}
        }
    }
}

fn element(start: &BytesStart, line: usize) -> Result<Element> {
    let mut element = Element::new(start.name().0, line);
    for attribute in start.attributes() {
        let attribute = attribute.map_err(|why| malformed(why, line))?;
        let value = attribute.normalized_value(XmlVersion::Implicit1_0);
        element.set(attribute.key.0, value.map_err(|why| refused(why, line))?);
    }
    Ok(element)
}

fn malformed(why: impl Display, line: usize) -> CookError {
    CookError::invalid(format_args!("the XML is malformed: {why}")).at_line(line)
}

/// The parser's own message is only a category.
fn refused(why: quick_xml::Error, line: usize) -> CookError {
    malformed(why.source().unwrap_or(&why), line)
}
