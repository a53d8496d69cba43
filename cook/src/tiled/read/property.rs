use std::path::Path;

use farfield_world::Value;

use super::Reader;
use super::element::{Element, brief, whole};
use super::json::GUESSED;
use crate::error::Result;
use crate::files::{folder_of, relative};
use crate::text::composed;
use crate::tiled::properties::{Properties, Property};

impl Reader<'_, '_> {
    /// The properties of `owner`. `members` are those of its class, and tell the types that JSON
    /// leaves out.
    pub(super) fn properties(
        &self,
        path: &Path,
        owner: &Element,
        members: Option<&Properties>,
    ) -> Result<Properties> {
        let elements = owner.all("properties").flat_map(|all| all.all("property"));
        let entry = |element: &Element| {
            let name = element.string("name");
            let member = members.and_then(|members| members.get(&name));
            Ok((name, self.property(path, element, member)?))
        };
        elements.map(entry).collect()
    }

    fn property(
        &self,
        path: &Path,
        element: &Element,
        member: Option<&Property>,
    ) -> Result<Property> {
        let stated = element.filled("type").unwrap_or("string");
        let kind = match (stated, member.filter(|_| element.get(GUESSED) == Some("true"))) {
            ("int", Some(Property::Object(_))) => "object",
            ("int", Some(Property::Plain(Value::Float(_)))) => "float",
            ("string", Some(Property::File(_))) => "file",
            _ => stated,
        };
        // Text of several lines is not in the attribute.
        let text = element.get("value").unwrap_or(&element.text);
        let digits = Some(text.trim()).filter(|text| !text.is_empty()).unwrap_or("0");
        let wrong = || {
            let (name, text) = (element.string("name"), brief(text));
            element.error(format_args!(
                "the property `{name}` is of type {kind}, and `{text}` is none"
            ))
        };
        Ok(match kind {
            "bool" => Property::Plain((element.flag("value")? == Some(true)).into()),
            "int" => Property::Plain(Value::Int(whole(digits).ok_or_else(wrong)?)),
            "float" => {
                let number = digits.parse().ok().filter(|number: &f64| number.is_finite());
                Property::Plain(number.ok_or_else(wrong)?.into())
            }
            "object" => Property::Object(whole(digits).ok_or_else(wrong)?),
            "file" => Property::File(self.rebased(path, text)),
            "list" => {
                let items = element.all("item").map(|item| self.property(path, item, None));
                Property::List(items.collect::<Result<_>>()?)
            }
            "class" => {
                let class = match (element.filled("propertytype"), member) {
                    (None, Some(Property::Class(class, _))) => class,
                    (class, _) => class.unwrap_or_default(),
                };
                let members = self.properties(path, element, self.classes.0.get(class))?;
                Property::Class(class.to_owned(), members)
            }
            _ => Property::Plain(text.into()),
        })
    }

    /// A path that `file` gives, as seen from the input's folder. What it names is never opened.
    fn rebased(&self, file: &Path, reference: &str) -> String {
        let reference = composed(&reference.replace('\\', "/"));
        if reference.is_empty() || reference.starts_with('/') || reference.contains(':') {
            return reference;
        }
        relative(&self.job.root, &folder_of(file).join(reference))
    }
}
