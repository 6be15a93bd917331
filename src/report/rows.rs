//! Our own messages as rows of tables. The build script generates the tables from the schema, so an
//! exporter that works from them omits no field.

use super::{MessageView, Numbers};
use crate::wire::private::{Choice, Named};

/// The fields of a message, or the entries of one of its groups.
pub struct Table {
    /// The word that starts the names of this table's metrics, such as `op`.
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

/// How a column is used when rows are flattened into named values, as for CSV and TensorBoard.
pub enum Role {
    /// The cell is the name of what the row describes, such as an op or a layer.
    NamesRow,
    /// The cell adds a word to the names of the row's metrics.
    NamesMetric,
    /// The cell is a value. These words end the name of its metric.
    Figure(&'static [&'static str]),
    /// The cell is not exported as a named value.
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
