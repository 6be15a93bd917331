//! Arrow arrays that are built in plain vectors. Arrow's own builders hash every name and copy every list
//! twice, which takes longer than reading the steps.

use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::types::Int32Type;
use arrow_array::{
    Array, ArrowPrimitiveType, DictionaryArray, Int64Array, ListArray, PrimitiveArray, StringArray,
};
use arrow_buffer::{NullBuffer, NullBufferBuilder, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, Field};
use foldhash::HashMap;

use crate::report::TensorCounts;

/// Takes a vector's items, and leaves room for about as many, since batches are alike.
fn take<T>(items: &mut Vec<T>) -> Vec<T> {
    std::mem::replace(items, Vec::with_capacity(items.len() + items.len() / 8))
}

/// Marks the rows at `absent` as null.
fn nulls(absent: &mut Vec<usize>, len: usize) -> Option<NullBuffer> {
    let mut nulls = NullBufferBuilder::new(len);
    for index in absent.drain(..) {
        nulls.append_n_non_nulls(index - nulls.len());
        nulls.append_null();
    }
    nulls.append_n_non_nulls(len - nulls.len());
    nulls.finish()
}

#[derive(Default)]
pub struct Values<T> {
    values: Vec<T>,
    absent: Vec<usize>,
}

impl<T: Copy + Default> Values<T> {
    #[inline]
    pub fn push(&mut self, value: Option<T>) {
        if value.is_none() {
            self.absent.push(self.values.len());
        }
        self.values.push(value.unwrap_or_default());
    }

    #[inline]
    pub fn repeat(&mut self, value: Option<T>, times: usize) {
        match value {
            Some(value) if times > 1 => self.values.resize(self.values.len() + times, value),
            _ => (0..times).for_each(|_| self.push(value)),
        }
    }

    pub fn finish<A: ArrowPrimitiveType<Native = T>>(&mut self) -> Result<PrimitiveArray<A>, ArrowError>
    where
        T: arrow_buffer::ArrowNativeType,
    {
        let nulls = nulls(&mut self.absent, self.values.len());
        PrimitiveArray::try_new(take(&mut self.values).into(), nulls)
    }
}

/// A dictionary of names.
#[derive(Default)]
pub struct Dictionary {
    keys: Values<i32>,
    known: HashMap<Box<str>, i32>,
    names: StringBuilder,
    /// The dictionary that all batches share, if they do.
    shared: Option<Arc<StringArray>>,
}

impl Dictionary {
    /// Gives the weight of a name that is new to the batch.
    #[inline]
    pub fn repeat(&mut self, name: Option<&str>, times: usize) -> usize {
        let mut weight = 0;
        let key = name.map(|name| {
            self.known.get(name).copied().unwrap_or_else(|| {
                weight = name.len() / 8;
                self.names.append_value(name);
                let key = self.known.len() as i32;
                self.known.insert(name.into(), key);
                key
            })
        });
        self.keys.repeat(key, times);
        weight
    }

    pub fn finish(&mut self) -> Result<DictionaryArray<Int32Type>, ArrowError> {
        let Some(shared) = &mut self.shared else {
            self.known.clear();
            return DictionaryArray::try_new(self.keys.finish()?, Arc::new(self.names.finish()));
        };
        if shared.len() < self.known.len() {
            *shared = Arc::new(self.names.finish_cloned());
        }
        DictionaryArray::try_new(self.keys.finish()?, shared.clone())
    }

    pub fn drop_rows(&mut self) {
        self.keys.values.clear();
        self.keys.absent.clear();
    }

    /// An empty column whose batches share one dictionary, which starts with the names of this one.
    pub fn sharing(&self) -> Self {
        let (shared, mut names) = (self.names.finish_cloned(), StringBuilder::new());
        names.extend(&shared);
        Self { keys: Values::default(), known: self.known.clone(), names, shared: Some(Arc::new(shared)) }
    }
}

/// Lists of counts.
#[derive(Default)]
pub struct Lists {
    items: Vec<i64>,
    lens: Vec<usize>,
    absent: Vec<usize>,
}

impl Lists {
    #[inline]
    pub fn push(&mut self, counts: Option<TensorCounts<'_>>) {
        let start = self.items.len();
        match counts {
            Some(counts) => counts.append_signed(&mut self.items),
            None => self.absent.push(self.lens.len()),
        }
        self.lens.push(self.items.len() - start);
    }

    pub fn finish(&mut self) -> Result<ListArray, ArrowError> {
        let nulls = nulls(&mut self.absent, self.lens.len());
        let (offsets, items) =
            (OffsetBuffer::from_lengths(self.lens.drain(..)), Int64Array::from(take(&mut self.items)));
        ListArray::try_new(
            Field::new_list_field(DataType::Int64, true).into(),
            offsets,
            Arc::new(items),
            nulls,
        )
    }
}
