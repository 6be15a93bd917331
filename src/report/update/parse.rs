//! Checking an update: its parts in the order of the schema, each with the rules that the schema
//! cannot express.

use zerocopy::IntoBytes;

use super::entry::{Entries, Findings};
use super::names::NameList;
use super::{ReportView, memory};
use crate::messages::dl4j::types::UpdateFieldsPresent as Flags;
use crate::messages::dl4j::update::{
    self, DATA_SET_META_DATA_CLASS_NAME_SPEC as CLASS_SPEC, SESSION_ID_SPEC, TYPE_ID_SPEC, WORKER_ID_SPEC,
    data_set_meta_data_bytes as blobs, gc_stats, layer_names, memory_use, param_names, per_parameter_stats,
    performance,
};
use crate::report::{LayerView, ParamView};
use crate::wire::__private::{Cursor, Fault, Parse, expect_header};
use crate::wire::{DecodeError, DecodeErrorKind as Kind, Group};

/// Sees the parameters and layers of a report while [`ReportView::parse_with`] checks it.
///
/// ```
/// use statwire::report::{Param, ParamView, Stats, Visitor};
/// use statwire::{ReportView, StatsReport};
///
/// struct LargestGradient(f64);
///
/// impl Visitor<'_> for LargestGradient {
///     fn param(&mut self, param: ParamView<'_>) {
///         self.0 = self.0.max(param.gradients.mean_magnitude.unwrap_or(0.0));
///     }
/// }
///
/// let weights = Param { gradients: Stats::new(0.0, 0.5, 0.4), ..Param::new("0_W") };
/// let bytes = StatsReport { iteration: 7, params: vec![weights], ..StatsReport::default() }.to_vec()?;
///
/// let mut largest = LargestGradient(0.0);
/// let view = ReportView::parse_with(&bytes, &mut largest)?;
/// assert_eq!((view.iteration(), largest.0), (7, 0.4));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[allow(unused_variables)]
pub trait Visitor<'a> {
    /// Called first, with the number of parameters and layers, unless there are none. The message is long
    /// enough for that many, so it is safe to reserve room for them.
    fn reserve(&mut self, params: usize, layers: usize) {}

    /// The next parameter.
    fn param(&mut self, param: ParamView<'a>) {}

    /// The next layer. Layers come after all parameters.
    fn layer(&mut self, layer: LayerView<'a>) {}
}

pub struct Nobody;

impl Visitor<'_> for Nobody {}

/// With `NAMED`, the visitor gets names. Without it, the visitor gets empty names.
// Inlining builds the view in the caller instead of copying it there, which matters for small reports.
#[inline(always)]
pub fn parse<'a, const NAMED: bool>(
    bytes: &'a [u8],
    visitor: &mut impl Visitor<'a>,
) -> Result<ReportView<'a>, DecodeError> {
    let header = expect_header(bytes, &update::SPEC)?;
    parts::<NAMED>(bytes, header.body, header.block_len, visitor).map_err(|fault| fault.within(bytes))
}

#[inline(always)]
fn parts<'a, const NAMED: bool>(
    bytes: &'a [u8],
    mut cursor: Cursor<'a>,
    block_len: usize,
    visitor: &mut impl Visitor<'a>,
) -> Result<ReportView<'a>, Fault> {
    let block = cursor.block::<update::Block>(block_len, &update::SPEC.element)?;
    let memory = cursor.fixed(&memory_use::SPEC)?;
    memory::check(memory)?;
    let performance = cursor.fixed::<performance::Block>(&performance::SPEC)?;
    if let Some(second) = performance.get(1) {
        return Err(Fault::at(second.as_bytes(), &performance::SPEC.element, Kind::Repeated));
    }
    let gc = cursor.group::<Parse, _>(&gc_stats::SPEC)?;
    let param_names = NameList::check::<param_names::View<'a>>(&mut cursor, &param_names::SPEC)?;
    let layer_names = NameList::check::<layer_names::View<'a>>(&mut cursor, &layer_names::SPEC)?;

    let element = &per_parameter_stats::SPEC.element;
    let (entry_len, count) = cursor.group_header(&per_parameter_stats::SPEC)?;
    let mut walked = Walked::default();
    if count > 0 {
        let has_rates = block.fields_present().contains(Flags::LEARNING_RATES);
        walked = entries_of::<NAMED>(
            cursor.rest(),
            entry_len,
            count,
            param_names,
            layer_names,
            has_rates,
            visitor,
        )?;
    }
    let entries = cursor.take(walked.len, element)?;

    let blobs = cursor.group::<Parse, _>(&blobs::SPEC)?;
    let [session_id, type_id, worker_id, blob_class] =
        cursor.texts::<Parse, 4>([&SESSION_ID_SPEC, &TYPE_ID_SPEC, &WORKER_ID_SPEC, &CLASS_SPEC])?;

    let names = param_names.len() + layer_names.len();
    if names != count {
        return Err(Fault::at(
            entries,
            element,
            Kind::count_mismatch(names.try_into().unwrap_or(i32::MAX), count),
        ));
    }
    if let Some(entry) = walked.findings.misplaced {
        return Err(Fault::at(entry, element, Kind::Misplaced));
    }
    Ok(ReportView {
        bytes: cursor.since(bytes),
        block,
        memory,
        performance: performance.get(0),
        gc,
        param_names,
        layer_names,
        entries: Group::new(entries, entry_len, count, cursor.version()),
        params_len: walked.params_len,
        needs_plain_walk: walked.findings.needs_plain_walk,
        blobs,
        session_id,
        type_id,
        worker_id,
        blob_class,
    })
}

#[derive(Default)]
struct Walked<'a> {
    /// How many bytes the parameters' entries span. `len` also counts the layers' entries.
    params_len: usize,
    len: usize,
    findings: Findings<'a>,
}

/// Checks the entries and shows each to `visitor`. Out of line, so that its loops have the registers to
/// themselves.
#[inline(never)]
fn entries_of<'a, const NAMED: bool>(
    bytes: &'a [u8],
    block_len: usize,
    count: usize,
    param_names: NameList<'a>,
    layer_names: NameList<'a>,
    has_rates: bool,
    visitor: &mut impl Visitor<'a>,
) -> Result<Walked<'a>, Fault> {
    let (mut entries, available) = (Entries::<true>::new(bytes, block_len, false), bytes.len());
    let has_names = param_names.len() + layer_names.len() == count;
    if NAMED && !(has_names && count * per_parameter_stats::MIN_LEN <= available) {
        // The message is sure to be refused, so only the first fault is looked for.
        return entries_of::<false>(
            bytes,
            block_len,
            count,
            param_names,
            layer_names,
            has_rates,
            &mut Nobody,
        );
    }
    let params = param_names.len().min(count);
    visitor.reserve(params, count - params);

    let mut names = param_names;
    for _ in 0..params {
        let name = if NAMED { names.next() } else { None };
        visitor.param(entries.param(name.unwrap_or_default(), has_rates)?);
    }
    let params_len = available - entries.rest.len();

    let mut names = layer_names;
    for _ in params..count {
        let name = if NAMED { names.next() } else { None };
        visitor.layer(entries.layer(name.unwrap_or_default())?);
    }
    Ok(Walked { params_len, len: available - entries.rest.len(), findings: entries.findings })
}
