//! Our own messages as rows of tables. The build script generates the tables from the schema, so an
//! exporter that works from them omits no field.

use super::{MessageView, Numbers};
use crate::wire::private::{Choice, Named};

/// The fields of a message, or the entries of one of its groups.
pub struct Table {
    /// The first word of its metrics.
    pub family: Option<&'static str>,
    pub columns: &'static [Column],
}

#[cfg_attr(not(feature = "arrow"), allow(dead_code))]
pub struct Column {
    pub name: &'static str,
    pub ty: Type,
    pub role: Role,
}

#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "arrow"), allow(dead_code))]
pub enum Type {
    Text,
    Choice,
    Signed,
    Unsigned,
    Float,
    Numbers,
}

/// What a column is to a flat list of named values.
pub enum Role {
    /// It gives the row's figures their name.
    NamesRow,
    /// It gives their metrics a word.
    NamesMetric,
    /// A figure, with the last words of its metric.
    Figure(&'static [&'static str]),
    /// No single figure.
    Detail,
}

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Absent,
    Text(&'a str),
    Choice(Choice<'static>),
    Integer(i128),
    Float(f64),
    #[cfg_attr(not(feature = "arrow"), allow(dead_code))]
    Numbers(Numbers<'a>),
}

impl Cell<'_> {
    fn choice(value: impl Named) -> Self {
        Self::Choice(Choice::of(value))
    }

    fn integer(value: impl Into<i128>) -> Self {
        Self::Integer(value.into())
    }

    fn float(value: impl Into<f64>) -> Self {
        Self::Float(value.into())
    }
}

include!(concat!(env!("OUT_DIR"), "/native_rows.rs"));
