//! Owned messages as rows of flat tables, from `Config::rows`. An exporter that works from these needs no
//! knowledge of the schema, and omits no field.

use super::choices::{Choice, Named};

/// An owned message or entry.
pub trait Rows {
    /// The columns of its own row.
    const TABLE: &'static Table;

    /// Shows `each` its own row, and then those of its groups' entries.
    fn rows<'a>(&'a self, each: &mut impl FnMut(&'static Table, &[Cell<'a>]));
}

/// The texts, single numbers and enums of a message or of a group's entries.
#[derive(Debug, PartialEq, Eq)]
pub struct Table {
    /// Its path in the schema, such as `Order.fills`.
    pub name: &'static str,
    /// The hint `family`: the word that starts the names of its metrics.
    pub family: Option<&'static str>,
    /// Texts first, and then the fields.
    pub columns: &'static [Column],
}

/// One text or field.
#[derive(Debug, PartialEq, Eq)]
pub struct Column {
    /// In `snake_case`.
    pub name: &'static str,
    /// The kind of its cells, where they are present.
    pub ty: Type,
    /// What it is in a list of named values.
    pub role: Role,
}

/// The kind of a column's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// [`Cell::Text`] or [`Cell::Choice`].
    Name,
    /// [`Cell::Integer`].
    Integer,
    /// [`Cell::Single`] or [`Cell::Double`].
    Float,
}

/// What a column is when rows are flattened into named values, as for CSV.
#[derive(Debug, PartialEq, Eq)]
pub enum Role {
    /// The name of what the row describes, such as an instrument.
    NamesRow,
    /// A word in the names of the row's metrics.
    NamesMetric,
    /// A value. These words end the name of its metric.
    Figure(&'static [&'static str]),
    /// No part of them.
    Detail,
}

/// One value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    /// The field has no value.
    Absent,
    /// Text.
    Text(&'a str),
    /// The number of an enum's value, and its name if the schema has one.
    Choice(i128, Option<&'static str>),
    /// An integer of any width.
    Integer(i128),
    /// A `float`.
    Single(f32),
    /// A `double`.
    Double(f64),
}

impl Cell<'_> {
    #[doc(hidden)]
    #[inline]
    pub fn choice(value: impl Named) -> Self {
        let Choice { number, name } = Choice::of(value);
        Self::Choice(number, name)
    }

    #[doc(hidden)]
    #[inline]
    pub fn integer(value: impl Into<i128>) -> Self {
        Self::Integer(value.into())
    }
}
