//! rkyv with the layout of a step made by hand: one list of rows, one of counts and one text. rkyv does not
//! check the offsets, so reading panics on a bad one.

use std::hint::black_box;

use rkyv::api::low::{access, deserialize, to_bytes_in_with_alloc};
use rkyv::rancor::Failure;
use rkyv::ser::allocator::Arena;
use rkyv::ser::writer::Buffer;
use rkyv::{Archive, Archived, Deserialize, Serialize};

use super::nested::{Head, Step, any_rkyv_row, rate_sum};
use super::{sum, tensor_sum};
use crate::Row;
use crate::support::checksum::Checksum;
use crate::support::race::Case;

pub const NAME: &str = "rkyv, flattened by hand";

#[derive(Archive, Serialize, Deserialize)]
struct Flat {
    head: Head<String>,
    rows: Vec<FlatRow>,
    counts: Vec<u32>,
    text: String,
}

#[derive(Archive, Serialize, Deserialize)]
struct FlatRow {
    tallies: [u64; 4],
    figures: [f64; 6],
    name: [u32; 2],
    lists: [u32; 4],
    learning_rate: f32,
    first_exponent: i16,
    role: u8,
}

pub fn row(step: &Step<String>) -> Row<'static> {
    let (mut flat, mut name) =
        (Flat { head: step.head.clone(), rows: Vec::new(), counts: Vec::new(), text: String::new() }, [0; 2]);
    for it in &step.tensors {
        if flat.text[name[0] as usize..] != it.name {
            flat.text.push_str(&it.name);
            name = [name[1], flat.text.len() as u32];
        }
        let lists = [&Vec::new(), &it.bins, &it.positive, &it.negative].map(|list| {
            flat.counts.extend(list);
            flat.counts.len() as u32
        });
        let (tallies, figures, learning_rate, first_exponent) =
            (it.tallies, it.figures, it.learning_rate, it.first_exponent);
        flat.rows.push(FlatRow {
            tallies,
            figures,
            name,
            lists,
            learning_rate,
            first_exponent,
            role: it.role,
        });
    }
    any_rkyv_row!(NAME, Flat, flat, read)
}

#[inline(never)]
fn read(bytes: &[u8]) -> Checksum {
    let step = access::<Archived<Flat>, Failure>(bytes).unwrap();
    let tensors = step.rows.iter().map(|it| {
        let (name, ends) =
            (it.name.map(|it| it.to_native() as usize), it.lists.map(|it| it.to_native() as usize));
        let list = |index: usize| {
            sum(step.counts[ends[index]..ends[index + 1]].iter().map(|it| it.to_native().into()))
        };
        let (tallies, figures) = (it.tallies.map(|it| it.to_native()), it.figures.map(|it| it.to_native()));
        let name = &step.text[name[0]..name[1]];
        tensor_sum(
            name,
            it.role,
            it.first_exponent.to_native(),
            tallies,
            figures,
            [list(0), list(1), list(2)],
        )
        .wrapping_add(rate_sum(name, it.learning_rate.to_native()))
    });
    Checksum(sum(tensors).wrapping_add(step.head.sum()))
}
