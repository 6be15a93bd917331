//! Arrow IPC: a step's tensors as one record batch, without compression. In its favour, the batch is built
//! beforehand, the schema is known to both sides, and the rest of the step is left out. Decoding gives arrays
//! that share the message's buffer, so it is timed as the check.

use std::collections::HashMap;
use std::hint::black_box;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int16Type, UInt8Type, UInt32Type, UInt64Type};
use arrow_array::{ArrayRef, ArrowPrimitiveType, ListArray, PrimitiveArray, RecordBatch, StringArray};
use arrow_buffer::Buffer;
use arrow_ipc::reader::read_record_batch;
use arrow_ipc::writer::StreamWriter;

use super::nested::{Step, Tensor, rate_sum};
use super::{sum, tensor_sum};
use crate::Row;
use crate::support::checksum::Checksum;
use crate::support::race::Case;

fn batch(tensors: &[Tensor<String>]) -> RecordBatch {
    fn numbers<T: ArrowPrimitiveType>(values: impl Iterator<Item = T::Native>) -> ArrayRef {
        Arc::new(PrimitiveArray::<T>::from_iter_values(values))
    }
    let all = || tensors.iter();
    let mut columns = vec![
        Arc::new(StringArray::from_iter_values(all().map(|it| &it.name))),
        numbers::<UInt8Type>(all().map(|it| it.role)),
        numbers::<Float32Type>(all().map(|it| it.learning_rate)),
        numbers::<Int16Type>(all().map(|it| it.first_exponent)),
    ];
    columns.extend((0..4).map(|index| numbers::<UInt64Type>(all().map(|it| it.tallies[index]))));
    columns.extend((0..6).map(|index| numbers::<Float64Type>(all().map(|it| it.figures[index]))));
    columns.extend((0..3).map(|index| -> ArrayRef {
        let lists =
            all().map(|it| Some([&it.bins, &it.positive, &it.negative][index].iter().copied().map(Some)));
        Arc::new(ListArray::from_iter_primitive::<UInt32Type, _, _>(lists))
    }));
    RecordBatch::try_from_iter(columns.into_iter().enumerate().map(|(index, it)| (index.to_string(), it)))
        .unwrap()
}

fn read(batch: &RecordBatch) -> u64 {
    fn numbers<T: ArrowPrimitiveType>(batch: &RecordBatch, column: usize) -> &[T::Native] {
        batch.column(column).as_primitive::<T>().values()
    }
    let (names, roles) = (batch.column(0).as_string::<i32>(), numbers::<UInt8Type>(batch, 1));
    let (rates, exponents) = (numbers::<Float32Type>(batch, 2), numbers::<Int16Type>(batch, 3));
    let tallies: [_; 4] = std::array::from_fn(|index| numbers::<UInt64Type>(batch, 4 + index));
    let figures: [_; 6] = std::array::from_fn(|index| numbers::<Float64Type>(batch, 8 + index));
    let lists: [_; 3] = std::array::from_fn(|index| {
        let list = batch.column(14 + index).as_list::<i32>();
        (list.value_offsets(), &list.values().as_primitive::<UInt32Type>().values()[..])
    });
    sum((0..batch.num_rows()).map(|row| {
        let list = |(offsets, counts): (&[i32], &[u32])| {
            sum(counts[offsets[row] as usize..offsets[row + 1] as usize].iter().map(|&count| count.into()))
        };
        let (name, tallies, figures) =
            (names.value(row), tallies.map(|it| it[row]), figures.map(|it| it[row]));
        tensor_sum(name, roles[row], exponents[row], tallies, figures, lists.map(list))
            .wrapping_add(rate_sum(name, rates[row]))
    }))
}

pub fn row(step: &Step<String>) -> Row<'static> {
    let (batch, head) = (batch(&step.tensors), step.head.sum());
    let (schema, mut writer) = (batch.schema(), StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap());
    let encode = move |writer: &mut StreamWriter<Vec<u8>>| {
        writer.get_mut().clear();
        writer.write(black_box(&batch)).unwrap();
    };
    encode(&mut writer);
    let bytes = Buffer::from_slice_ref(writer.get_ref());
    let size = bytes.len();
    let check = move || {
        // A message is a marker, the length of its metadata, the metadata and the body.
        let bytes = black_box(&bytes);
        let body = 8 + u32::from_le_bytes(bytes[4..8].try_into().unwrap()) as usize;
        let message = arrow_ipc::root_as_message(&bytes[8..body]).unwrap();
        let header = message.header_as_record_batch().unwrap();
        read_record_batch(
            &bytes.slice(body),
            header,
            schema.clone(),
            &HashMap::new(),
            None,
            &message.version(),
        )
        .unwrap()
    };
    let check_again = check.clone();
    Row {
        name: "Arrow IPC",
        size,
        checksums: vec![Checksum(read(&check()).wrapping_add(head))],
        cases: vec![
            Case::new("encode", move || encode(black_box(&mut writer))),
            Case::new("check", check),
            Case::new("check and read", move || read(&check_again())),
        ],
    }
}
