//! CSV in long form.

use std::borrow::Cow;
use std::fmt::{self, Write as _};
use std::io::{self, Write};

use super::Tags;
use super::points::{Point, Value, expect_joined, exponents, for_each_point};
use crate::io::Error;
use crate::{MessageView, escape};

const COLUMNS: [&str; 7] =
    ["session_id", "worker_id", "iteration", "timestamp_ms", "name", "metric", "value"];

/// The options of a [`CsvExporter`].
#[derive(Clone, Debug)]
#[must_use]
pub struct CsvOptions {
    histograms: bool,
    escape_formulas: bool,
    escape_controls: bool,
    tags: Tags,
}

impl CsvOptions {
    /// Whether to write each histogram's range and bins, and the counts by exponent. Off by default.
    pub fn with_histograms(self, on: bool) -> Self {
        Self { histograms: on, ..self }
    }

    /// Which values to write. By default all.
    pub fn with_tags(self, tags: Tags) -> Self {
        Self { tags, ..self }
    }

    /// Whether to put `'` before text that a spreadsheet would run as a formula. On by default.
    pub fn with_escape_formulas(self, on: bool) -> Self {
        Self { escape_formulas: on, ..self }
    }

    /// Whether to spell control characters out, as `\n` or `\u{1b}`, so that a row is one line and
    /// safe to show on a terminal. On by default.
    pub fn with_escape_controls(self, on: bool) -> Self {
        Self { escape_controls: on, ..self }
    }
}

impl Default for CsvOptions {
    fn default() -> Self {
        Self { histograms: false, escape_formulas: true, escape_controls: true, tags: Tags::default() }
    }
}

/// Writes one row for each value of each message, with the columns
/// `session_id,worker_id,iteration,timestamp_ms,name,metric,value`.
///
/// ```
/// use statwire::export::{CsvExporter, CsvOptions};
/// use statwire::{MessageView, StepReport};
///
/// let mut step = StepReport::new("run", "w");
/// (step.iteration, step.score) = (7, Some(0.5));
/// let bytes = step.to_vec()?;
/// let mut csv = CsvExporter::new(Vec::new(), CsvOptions::default())?;
/// csv.write(&MessageView::parse(&bytes)?)?;
/// let text = String::from_utf8(csv.into_inner()?)?;
/// assert_eq!(text.lines().nth(1), Some("run,w,7,0,,score,0.5"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct CsvExporter<W: Write> {
    writer: csv::Writer<W>,
    options: CsvOptions,
    metric: String,
    value: String,
}

impl<W: Write> CsvExporter<W> {
    /// Writes the heading. The exporter does its own buffering.
    ///
    /// # Errors
    ///
    /// The target fails.
    pub fn new(target: W, options: CsvOptions) -> Result<Self, Error> {
        let mut writer = csv::WriterBuilder::new().buffer_capacity(64 << 10).from_writer(target);
        writer.write_record(COLUMNS).map_err(into_io)?;
        Ok(Self { writer, options, metric: String::new(), value: String::new() })
    }

    /// Writes the rows of a message. Static info and storage metadata have none.
    ///
    /// # Errors
    ///
    /// The target fails, or the message is only a part of a step, which a scan would have joined.
    pub fn write(&mut self, message: &MessageView<'_>) -> Result<(), Error> {
        let origin = message.origin();
        let (session, worker) = (self.text(origin.session_id), self.text(origin.worker_id));
        let (iteration, time) =
            (message.iteration().unwrap_or(0).to_string(), origin.timestamp_ms.to_string());
        let mut result = expect_joined(message);
        for_each_point(message, |point| {
            if result.is_ok() && self.options.tags.passes(point) {
                result = self.point([&session, &worker, &iteration, &time], point);
            }
        });
        result
    }

    /// Passes every row on to the target, and flushes that.
    ///
    /// # Errors
    ///
    /// The target fails.
    pub fn flush(&mut self) -> Result<(), Error> {
        Ok(self.writer.flush()?)
    }

    /// Flushes, and gives the target back.
    ///
    /// # Errors
    ///
    /// The target fails, and is dropped.
    pub fn into_inner(self) -> Result<W, Error> {
        self.writer.into_inner().map_err(|error| error.into_error().into())
    }

    fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let text = if self.options.escape_controls { escape::controls(text) } else { text.into() };
        if self.options.escape_formulas { escape_formulas(text) } else { text }
    }

    fn point(
        &mut self,
        [session, worker, iteration, time]: [&str; 4],
        point: Point<'_>,
    ) -> Result<(), Error> {
        let (name, histograms) = (self.text(point.name.unwrap_or_default()), self.options.histograms);
        let mut row = |suffix: fmt::Arguments<'_>, value: &dyn fmt::Debug| {
            self.metric.clear();
            self.metric.extend(point.metric.iter().flat_map(|part| [".", part]).skip(1));
            self.value.clear();
            // `Debug` gives the shortest digits that read back, with an exponent where it helps.
            let _ = self.metric.write_fmt(suffix).and(write!(self.value, "{value:?}"));
            self.writer
                .write_record([session, worker, iteration, time, &name, &self.metric, &self.value])
                .map_err(into_io)
        };
        match point.value {
            Value::Integer(value) => row(format_args!(""), &value),
            Value::Single(value) => row(format_args!(""), &value),
            Value::Double(value) => row(format_args!(""), &value),
            Value::Exponents(tensor) => {
                exponents(tensor).filter(|_| histograms).try_for_each(|(exponent, plus, minus)| {
                    let mut counts =
                        [("positive", plus), ("negative", minus)].into_iter().filter(|(_, count)| *count > 0);
                    counts.try_for_each(|(sign, count)| row(format_args!(".{sign}_{exponent}"), &count))
                })
            }
            Value::Histogram(tensor) => {
                let Some((min, max)) = tensor.histogram_range().filter(|_| histograms) else { return Ok(()) };
                row(format_args!(".min"), &min)?;
                row(format_args!(".max"), &max)?;
                tensor.bins().enumerate().try_for_each(|(bin, count)| row(format_args!(".bin_{bin}"), &count))
            }
        }
    }
}

/// Puts `'` before a formula. In many locales a spreadsheet also starts a cell after `;`.
fn escape_formulas(text: Cow<'_, str>) -> Cow<'_, str> {
    let is_formula = |cell: &str| {
        let start = cell.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        cell.starts_with(['\t', '\r', '\n'])
            || start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    if !text.split(';').any(is_formula) {
        return text;
    }
    text.split_inclusive(';').flat_map(|cell| [if is_formula(cell) { "'" } else { "" }, cell]).collect()
}

/// Keeps the kind of the target's own error, which the conversion in `csv` does not.
fn into_io(error: csv::Error) -> Error {
    Error::Io(match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    })
}

impl<W: Write> fmt::Debug for CsvExporter<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CsvExporter").field("options", &self.options).finish_non_exhaustive()
    }
}
