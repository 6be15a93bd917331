//! One element of the tree, and the errors that point at it.

use std::fmt::Display;
use std::rc::Rc;
use std::str::FromStr;

use super::super::error::{Error, ErrorKind};
use super::source::Source;

/// Attributes that document an element and have no bearing on its encoding.
const DOCUMENTATION: [&str; 6] =
    ["description", "package", "semanticVersion", "semanticType", "epoch", "timeUnit"];

pub struct Element {
    /// The local name. Schemas in use disagree about namespaces, so none is required.
    pub tag: String,
    pub children: Vec<Element>,
    attributes: Vec<(String, String)>,
    text: String,
    source: Rc<Source>,
    offset: usize,
}

impl Element {
    pub(super) fn new(node: roxmltree::Node<'_, '_>, source: Rc<Source>) -> Self {
        // An attribute in a foreign namespace, such as `xsi:schemaLocation`, is addressed to other
        // tools. One in the schema's own keeps its prefix, for `expect_only` to refuse.
        let own = node.document().root_element().tag_name().namespace();
        let attributes = node.attributes().filter_map(|attribute| {
            let name = match attribute.namespace() {
                None => attribute.name(),
                namespace if namespace == own => source.text.get(attribute.range_qname())?,
                Some(_) => return None,
            };
            Some((name.into(), attribute.value().into()))
        });
        Self {
            tag: node.tag_name().name().into(),
            children: Vec::new(),
            attributes: attributes.collect(),
            text: node.children().filter(roxmltree::Node::is_text).filter_map(|text| text.text()).collect(),
            source,
            offset: node.range().start,
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| trim(value))
    }

    pub fn required(&self, name: &str) -> Result<&str, Error> {
        self.attribute(name).ok_or_else(|| self.error(format!("the attribute `{name}` is required")))
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>, Error> {
        let refuse =
            |value| self.error(format!("{name}=\"{value}\" is not a whole number in the range of {name}"));
        self.attribute(name).map(|value| value.parse().map_err(|_| refuse(value))).transpose()
    }

    pub fn required_number<T: FromStr>(&self, name: &str) -> Result<T, Error> {
        self.number(name)?.ok_or_else(|| self.error(format!("the attribute `{name}` is required")))
    }

    pub fn name(&self) -> Result<&str, Error> {
        let name = self.required("name")?;
        let symbolic = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !symbolic {
            return Err(self
                .error("a name consists of ASCII letters, digits and `_`, and does not start with a digit"));
        }
        Ok(name)
    }

    /// The description, followed by the other attributes that only document the element.
    pub fn description(&self) -> Option<String> {
        let parts = DOCUMENTATION.iter().filter_map(|&key| {
            let value = self.attribute(key).filter(|value| !value.trim().is_empty())?;
            Some(if key == "description" { value.into() } else { format!("({key}: {value})") })
        });
        parts.reduce(|text, part| format!("{text} {part}"))
    }

    pub fn text(&self) -> &str {
        trim(&self.text)
    }

    /// Refuses whatever else the element holds, so that nothing is dropped unnoticed. The child
    /// `#text` stands for text content.
    pub fn expect_only(&self, attributes: &[&str], children: &[&str]) -> Result<(), Error> {
        let known = |key: &str| attributes.contains(&key) || DOCUMENTATION.contains(&key);
        if let Some((key, _)) = self.attributes.iter().find(|(key, _)| !known(key)) {
            return Err(self.error(format!("the attribute `{key}` is not allowed here")));
        }
        if let Some(child) = self.children.iter().find(|child| !children.contains(&child.tag.as_str())) {
            return Err(child.error(format!("this element is not allowed in <{}>", self.tag)));
        }
        if !self.text.trim().is_empty() && !children.contains(&"#text") {
            return Err(self.error(format!("the text `{}` is not allowed here", self.text())));
        }
        Ok(())
    }

    pub fn error(&self, rule: impl Display) -> Error {
        self.error_of(ErrorKind::Schema, rule)
    }

    pub(super) fn error_of(&self, kind: ErrorKind, rule: impl Display) -> Error {
        let message = match self.attribute("name") {
            Some(name) => format!("{} `{name}`: {rule}", self.tag),
            None => format!("<{}>: {rule}", self.tag),
        };
        self.source.error(kind, self.offset, &message)
    }
}

/// A lone space is kept, since it is a legal `char` value.
fn trim(text: &str) -> &str {
    if text == " " { text } else { text.trim_ascii() }
}
