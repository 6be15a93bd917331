//! Showing a message to a visitor.

use super::tree::{Entry, Node};
use super::{Error, Message, Value};

/// What a [`Visitor`] enters and leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// The header members that the schema adds to those of the SBE standard, if there are any.
    Header,
    /// A composite.
    Composite,
    /// An array of numbers. Each item is visited under the array's name.
    Array,
    /// A repeating group.
    Group,
    /// One entry of a group. It is visited under the group's name.
    Entry,
}

/// Sees every value of a message in the order of the schema, with its name there.
#[allow(unused_variables)]
pub trait Visitor<'a> {
    /// The next value.
    fn value(&mut self, name: &'a str, value: Value<'a>);

    /// The values up to the matching [`leave`](Self::leave) lie in this scope.
    fn enter(&mut self, name: &'a str, scope: Scope) {}

    /// The scope ends.
    fn leave(&mut self, name: &'a str, scope: Scope) {}
}

impl<'a> Message<'a> {
    /// Shows every value to `visitor`, without allocating.
    ///
    /// # Errors
    ///
    /// A group holds more than 65,535 entries that take no bytes, counting those of nested groups.
    pub fn visit(&self, visitor: &mut impl Visitor<'a>) -> Result<(), Error> {
        if let Some(header) = self.further() {
            within(visitor, &self.header.name, Scope::Header, |visitor| {
                header.iter().try_for_each(|(name, member)| node(visitor, name, member))
            })?;
        }
        entry(visitor, self.root())
    }
}

fn within<'a, V: Visitor<'a>>(
    visitor: &mut V,
    name: &'a str,
    scope: Scope,
    content: impl FnOnce(&mut V) -> Result<(), Error>,
) -> Result<(), Error> {
    visitor.enter(name, scope);
    content(visitor).map(|()| visitor.leave(name, scope))
}

fn entry<'a>(visitor: &mut impl Visitor<'a>, entry: Entry<'a>) -> Result<(), Error> {
    entry.for_each(|name, member| node(visitor, name, member))
}

fn node<'a>(visitor: &mut impl Visitor<'a>, name: &'a str, content: Node<'a>) -> Result<(), Error> {
    match content {
        Node::Value(value) => {
            visitor.value(name, value);
            Ok(())
        }
        Node::Array(array) => within(visitor, name, Scope::Array, |visitor| {
            array.items().try_for_each(|item| node(visitor, name, Node::Value(item)))
        }),
        Node::Composite(members) => within(visitor, name, Scope::Composite, |visitor| {
            members.iter().try_for_each(|(name, member)| node(visitor, name, member))
        }),
        Node::Group(entries) => within(visitor, name, Scope::Group, |visitor| {
            entries
                .iter()?
                .try_for_each(|each| within(visitor, name, Scope::Entry, |visitor| entry(visitor, each)))
        }),
    }
}
