//! The tables, and their columns.

use std::fmt;
use std::str::FromStr;

use super::columns::{Columns, Type};
use crate::report::{LayerTiming, OpTiming, Signal, Transfers};
use crate::wire::rows::{self, Rows};

/// A table of runs. Each starts with the columns `session_id`, `worker_id` and `attempt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Table {
    /// A row for each attempt of a worker, with all the steps that it took.
    Runs,
    /// A row for each [`Finding`](crate::analysis::Finding) of a worker.
    Findings,
    /// A row for each single figure that is not a statistic of one tensor.
    Scalars,
    /// A row for each tensor and step.
    Tensors,
    /// A row for each op of a profile.
    Ops,
    /// A row for each layer's times in a profile.
    Layers,
    /// A row for each layer's outputs, gradients or weights in a profile.
    Signals,
    /// A row for each device and direction of a profile.
    Transfers,
}

/// A name that is no [`Table`]'s.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no table {0:?}; there are {all}", all = Vec::from_iter(Table::ALL.iter().map(|it| it.name())).join(", "))]
pub struct UnknownTable(String);

impl Table {
    /// Every table.
    pub const ALL: &[Self] = &[
        Self::Runs,
        Self::Findings,
        Self::Scalars,
        Self::Tensors,
        Self::Ops,
        Self::Layers,
        Self::Signals,
        Self::Transfers,
    ];

    /// Its name, such as `scalars`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Runs => "runs",
            Self::Findings => "findings",
            Self::Scalars => "scalars",
            Self::Tensors => "tensors",
            Self::Ops => "ops",
            Self::Layers => "layers",
            Self::Signals => "signals",
            Self::Transfers => "transfers",
        }
    }

    /// The group of `schema/statwire.xml` whose entries are its rows.
    pub(super) fn entries(self) -> Option<&'static rows::Table> {
        match self {
            Self::Ops => Some(OpTiming::TABLE),
            Self::Layers => Some(LayerTiming::TABLE),
            Self::Signals => Some(Signal::TABLE),
            Self::Transfers => Some(Transfers::TABLE),
            Self::Runs | Self::Findings | Self::Scalars | Self::Tensors => None,
        }
    }

    pub(super) fn columns(self) -> Columns {
        use Type::*;

        let mut columns = vec![("session_id", Name), ("worker_id", Name), ("attempt", Integer)];
        if self != Self::Runs {
            columns.extend([("iteration", Integer), ("timestamp", Time)]);
        }
        let leading = columns.len();
        match self {
            Self::Runs => columns.extend([
                ("status", Name),
                ("model", Name),
                ("host", Name),
                ("settings", Settings),
                ("steps", Integer),
                ("first_iteration", Integer),
                ("last_iteration", Integer),
                ("start", Time),
                ("end", Time),
                ("missing", Integer),
                ("name", Name),
            ]),
            Self::Findings => {
                columns.extend(["kind", "name", "what"].map(|name| (name, Name)));
                columns.extend([("value", Float), ("reference", Float)]);
                columns.extend(["summary", "advice", "related"].map(|name| (name, Name)));
            }
            Self::Scalars => columns.extend([("tag", Name), ("value", Float)]),
            Self::Tensors => columns.extend(super::tensors::columns()),
            _ => columns.extend(self.entries().into_iter().flat_map(columns_of)),
        }
        Columns::new(&columns, leading)
    }
}

pub(super) fn columns_of(table: &rows::Table) -> impl Iterator<Item = (&'static str, Type)> {
    table.columns.iter().map(|column| {
        let ty = match column.ty {
            rows::Type::Name => Type::Name,
            rows::Type::Integer => Type::Integer,
            rows::Type::Float => Type::Float,
        };
        (if column.name == "tensor" { "role" } else { column.name }, ty)
    })
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Table {
    type Err = UnknownTable;

    fn from_str(name: &str) -> Result<Self, UnknownTable> {
        Self::ALL.iter().copied().find(|table| table.name() == name).ok_or_else(|| UnknownTable(name.into()))
    }
}
