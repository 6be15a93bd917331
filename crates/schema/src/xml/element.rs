//! One element of the tree, and the errors that point at it.

use std::fmt::Display;
use std::path::Path;
use std::rc::Rc;
use std::str::FromStr;
use std::sync::Arc;

use super::source::SourceFile;
use super::{Warnings, unknown};
use crate::error::{Error, ErrorKind, Warning};

/// Attributes that document an element and have no bearing on its encoding.
const DOCUMENTATION: [&str; 6] =
    ["description", "package", "semanticVersion", "semanticType", "epoch", "timeUnit"];

const SBE_2_NAMESPACE: &str = "http://fixprotocol.io/2017/sbe";
const HINT_NAMESPACE: &str = "urn:statwire:rust";

/// Warnings are limited because finding the column of each one scans its line.
const MAX_WARNINGS: usize = 100;

pub struct Element {
    /// The local name. Schemas in use disagree about namespaces, so none is required.
    pub tag: String,
    pub children: Vec<Element>,
    attributes: Vec<(String, String)>,
    hints: Vec<(String, String)>,
    text: String,
    source: Rc<SourceFile>,
    offset: usize,
    in_sbe_2_namespace: bool,
    warnings: Warnings,
}

impl Element {
    /// `own` is the namespace of the file's root.
    pub(super) fn new(
        node: roxmltree::Node<'_, '_>,
        own: Option<&str>,
        source: Rc<SourceFile>,
        warnings: Warnings,
    ) -> Self {
        // An attribute in a foreign namespace, such as `xsi:schemaLocation`, is addressed to other
        // tools. One in the schema's own keeps its prefix, for `expect_only` to judge.
        let attributes = node.attributes().filter_map(|attribute| {
            let name = match attribute.namespace() {
                None => attribute.name(),
                namespace if namespace == own => source.text.get(attribute.range_qname())?,
                Some(_) => return None,
            };
            Some((name.into(), attribute.value().into()))
        });
        let hints = node.attributes().filter(|attribute| attribute.namespace() == Some(HINT_NAMESPACE));
        Self {
            hints: hints.map(|hint| (hint.name().into(), hint.value().into())).collect(),
            tag: node.tag_name().name().into(),
            children: Vec::new(),
            attributes: attributes.collect(),
            text: node.children().filter(roxmltree::Node::is_text).filter_map(|text| text.text()).collect(),
            source,
            offset: node.range().start,
            in_sbe_2_namespace: own == Some(SBE_2_NAMESPACE),
            warnings,
        }
    }

    pub fn file(&self) -> &Arc<Path> {
        &self.source.path
    }

    pub fn line(&self) -> usize {
        self.source.line(self.offset)
    }

    pub fn is_sbe_2(&self) -> bool {
        self.in_sbe_2_namespace || self.children.iter().any(|child| child.tag == "messages")
    }

    /// The children that are SBE elements, without the unknown ones that `expect_only` warns of and ignores.
    pub fn known_children(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(|child| unknown::ELEMENTS.contains(&child.tag.as_str()))
    }

    fn holds_known_elements(&self) -> bool {
        self.known_children().next().is_some() || self.children.iter().any(Self::holds_known_elements)
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| trim(value))
    }

    pub fn hints(&self) -> impl Iterator<Item = (&str, &str)> {
        self.hints.iter().map(|(name, value)| (name.as_str(), value.as_str()))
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

    /// Refuses or warns of any attribute, child or text that is not listed, so that nothing is dropped
    /// unnoticed. `#text` among `children` allows text content.
    pub fn expect_only(&self, attributes: &[&str], children: &[&str]) -> Result<(), Error> {
        let known = || attributes.iter().copied().chain(DOCUMENTATION);
        for (key, _) in self.attributes.iter().filter(|(key, _)| !known().any(|name| name == key)) {
            if !unknown::can_ignore_attribute(key, known().filter(|name| self.attribute(name).is_none())) {
                return Err(self.error(format!("the attribute `{key}` is not allowed here")));
            }
            self.warn(format_args!("the unknown attribute `{key}` is ignored"));
        }
        for child in self.children.iter().filter(|child| !children.contains(&child.tag.as_str())) {
            if !unknown::can_ignore_element(&child.tag, &self.tag) || child.holds_known_elements() {
                return Err(child.error(format!("this element is not allowed in <{}>", self.tag)));
            }
            child.warn(format_args!("this unknown element in <{}> is ignored", self.tag));
        }
        if !self.text.trim().is_empty() && !children.contains(&"#text") {
            return Err(self.error(format!("the text `{}` is not allowed here", self.text())));
        }
        Ok(())
    }

    pub fn warn(&self, what: impl Display) {
        let mut warnings = self.warnings.borrow_mut();
        if warnings.len() < MAX_WARNINGS {
            warnings.push(Warning(self.error(what)));
        }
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
