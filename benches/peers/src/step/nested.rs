//! A step as a user of rkyv, wincode or bitcode would write it down. In their favour, it has no `Option` and
//! keeps its counts in 32 bits.

use std::hint::black_box;

use rkyv::api::low::{access, deserialize, to_bytes_in_with_alloc};
use rkyv::rancor::Failure;
use rkyv::ser::allocator::Arena;
use rkyv::ser::writer::Buffer;
use rkyv::{Archive, Archived};
use statwire::{StepReport, StepView};

use super::{named_sum, singles, sum, tensor_sum};
use crate::Row;
use crate::support::checksum::Checksum;
use crate::support::race::Case;

macro_rules! plain {
    ($($item:item)*) => {$(
        #[derive(Clone, Archive, rkyv::Serialize, rkyv::Deserialize, bitcode::Encode, bitcode::Decode)]
        #[derive(wincode::SchemaWrite, wincode::SchemaRead)]
        $item
    )*};
}

plain! {
    pub struct Step<T> {
        pub head: Head<T>,
        pub tensors: Vec<Tensor<T>>,
    }

    pub struct Head<T> {
        pub ids: [T; 3],
        pub singles: [u64; 13],
        pub scalars: Vec<Named<T>>,
    }

    pub struct Named<T> {
        pub name: T,
        pub value: f64,
    }

    pub struct Tensor<T> {
        pub name: T,
        pub role: u8,
        /// Of the parameter, on the tensor of its values. 0 stands for none.
        pub learning_rate: f32,
        pub first_exponent: i16,
        pub tallies: [u64; 4],
        pub figures: [f64; 6],
        pub bins: Vec<u32>,
        pub positive: Vec<u32>,
        pub negative: Vec<u32>,
    }
}

impl Step<String> {
    pub fn of(step: &StepReport) -> Self {
        let narrow = |counts: &mut dyn Iterator<Item = u64>| counts.map(|count| count as u32).collect();
        let tensors = step.tensors.iter().map(|it| Tensor {
            name: it.name().into(),
            role: it.role().0,
            learning_rate: step.learning_rates.get(it.name()).filter(|_| it.role().0 == 0).unwrap_or(0.0),
            first_exponent: it.first_exponent(),
            tallies: [it.count(), it.zeros(), it.nan(), it.infinite()].map(Option::unwrap),
            figures: [it.mean(), it.stdev(), it.mean_magnitude(), it.l2_norm(), it.min(), it.max()]
                .map(Option::unwrap),
            bins: narrow(&mut it.bins()),
            positive: narrow(&mut it.positive()),
            negative: narrow(&mut it.negative()),
        });
        let head = Head {
            ids: [&step.session_id, &step.type_id, &step.worker_id].map(String::clone),
            singles: singles(&StepView::parse(&step.to_vec().unwrap()).unwrap()),
            scalars: step.scalars.iter().map(|(name, value)| Named { name: name.into(), value }).collect(),
        };
        Self { head, tensors: tensors.collect() }
    }
}

/// As [`named_sum`] of the tensor's rate, if it has one.
#[inline(always)]
pub fn rate_sum(name: &str, rate: f32) -> u64 {
    if rate == 0.0 { 0 } else { named_sum([(name, rate.into())].into_iter()) }
}

impl<T: AsRef<str>> Head<T> {
    pub fn sum(&self) -> u64 {
        let scalars = named_sum(self.scalars.iter().map(|it| (it.name.as_ref(), it.value)));
        sum([sum(self.ids.iter().map(|id| id.as_ref().len() as u64)), sum(self.singles), scalars])
    }
}

impl ArchivedHead<String> {
    #[inline(always)]
    pub fn sum(&self) -> u64 {
        let scalars = named_sum(self.scalars.iter().map(|it| (&*it.name, it.value.to_native())));
        sum([
            sum(self.ids.iter().map(|id| id.len() as u64)),
            sum(self.singles.map(|it| it.to_native())),
            scalars,
        ])
    }
}

fn read<T: AsRef<str>>(step: &Step<T>) -> Checksum {
    let tensors = step.tensors.iter().map(|it| {
        let lists =
            [&it.bins, &it.positive, &it.negative].map(|list| sum(list.iter().map(|&count| count.into())));
        tensor_sum(it.name.as_ref(), it.role, it.first_exponent, it.tallies, it.figures, lists)
            .wrapping_add(rate_sum(it.name.as_ref(), it.learning_rate))
    });
    Checksum(sum(tensors).wrapping_add(step.head.sum()))
}

#[inline(never)]
fn read_archived(bytes: &[u8]) -> Checksum {
    let step = access::<Archived<Step<String>>, Failure>(bytes).unwrap();
    let list = |counts: &Archived<Vec<u32>>| sum(counts.iter().map(|count| count.to_native().into()));
    let tensors = step.tensors.iter().map(|it| {
        let (tallies, figures) = (it.tallies.map(|it| it.to_native()), it.figures.map(|it| it.to_native()));
        let lists = [list(&it.bins), list(&it.positive), list(&it.negative)];
        tensor_sum(&it.name, it.role, it.first_exponent.to_native(), tallies, figures, lists)
            .wrapping_add(rate_sum(&it.name, it.learning_rate.to_native()))
    });
    Checksum(sum(tensors).wrapping_add(step.head.sum()))
}

/// A row of rkyv for any type. The low-level API skips the tables for shared pointers.
macro_rules! any_rkyv_row {
    ($name:expr, $type:ty, $value:expr, $read:expr) => {{
        let value: $type = $value;
        // Ample, so that the writer is a plain slice that never has to grow.
        let (mut buffer, mut arena) = (vec![0; 1 << 24], Arena::new());
        let mut encode = move |buffer: &mut [u8]| {
            to_bytes_in_with_alloc::<_, _, Failure>(black_box(&value), Buffer::from(buffer), arena.acquire())
                .unwrap()
                .len()
        };
        let size = encode(&mut buffer);
        let bytes: &[u8] = buffer[..size].to_vec().leak();
        let check = move || access::<Archived<$type>, Failure>(black_box(bytes)).unwrap();
        Row {
            name: $name,
            size,
            checksums: vec![$read(bytes)],
            cases: vec![
                Case::new("encode", move || encode(black_box(&mut buffer))),
                Case::new("check", check),
                Case::new("check and read", move || $read(black_box(bytes))),
                Case::new("decode, fresh", move || deserialize::<$type, Failure>(check()).unwrap()),
            ],
        }
    }};
}

pub(super) use any_rkyv_row;

pub fn rkyv_row(step: &Step<String>) -> Row<'static> {
    any_rkyv_row!("rkyv", Step<String>, step.clone(), read_archived)
}

/// wincode checks only by decoding. Reading borrows the names from the message.
pub fn wincode_row(step: &Step<String>) -> Row<'static> {
    let (step, bytes): (_, &[u8]) = (step.clone(), wincode::serialize(step).unwrap().leak());
    let mut buffer = bytes.to_vec();
    let borrow = move || read(&wincode::deserialize::<Step<&str>>(black_box(bytes)).unwrap());
    let decode = move || wincode::deserialize::<Step<String>>(black_box(bytes)).unwrap();
    Row {
        name: "wincode",
        size: bytes.len(),
        checksums: vec![borrow(), read(&decode())],
        cases: vec![
            Case::new("encode", move || {
                wincode::serialize_into(black_box(&mut buffer[..]), black_box(&step)).unwrap()
            }),
            Case::new("check and read", borrow),
            Case::new("decode, fresh", decode),
        ],
    }
}

/// So does bitcode, which gets a reused `Buffer` in every case.
pub fn bitcode_row(step: &Step<String>) -> Row<'static> {
    let (step, bytes): (_, &[u8]) = (step.clone(), bitcode::encode(step).leak());
    let [mut encoder, mut reader, mut decoder] = [(); 3].map(|()| bitcode::Buffer::new());
    let mut borrow = move || read(&reader.decode::<Step<&str>>(black_box(bytes)).unwrap());
    let mut decode = move || decoder.decode::<Step<String>>(black_box(bytes)).unwrap();
    Row {
        name: "bitcode",
        size: bytes.len(),
        checksums: vec![borrow(), read(&decode())],
        cases: vec![
            Case::new("encode", move || black_box(encoder.encode(black_box(&step))).len()),
            Case::new("check and read", borrow),
            Case::new("decode, fresh", decode),
        ],
    }
}
