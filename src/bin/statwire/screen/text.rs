//! Figures and names in few columns.

use statwire::analysis::Series;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::terminal::printable;

/// `!` stands for a stretch with a value that is not finite.
pub fn sparkline(series: &Series, width: usize) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let means = series.means(width);
    let finite = || means.iter().copied().filter(|mean| mean.is_finite());
    let (min, max) = (finite().fold(f64::INFINITY, f64::min), finite().fold(f64::NEG_INFINITY, f64::max));
    let bar = |mean: f64| BARS[(((mean - min) / (max - min) * 8.0) as usize).min(7)];
    means.iter().map(|&mean| if mean.is_finite() { bar(mean) } else { '!' }).collect()
}

/// Four significant digits, or all before the point.
pub fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if (0.001..1e7).contains(&size) => {
            format!("{value:.*}", (3.0 - size.log10().floor()).max(0.0) as usize)
        }
        _ => format!("{value:.2e}"),
    }
}

pub fn duration(nanoseconds: f64) -> String {
    let units = [("d", 86_400e9), ("h", 3600e9), ("min", 60e9), ("s", 1e9), ("ms", 1e6), ("µs", 1e3)];
    match units.into_iter().find(|(_, size)| nanoseconds >= *size) {
        Some((unit, size)) => format!("{:.1} {unit}", nanoseconds / size),
        None if nanoseconds == 0.0 => "0 s".into(),
        None => format!("{nanoseconds:.0} ns"),
    }
}

/// Printable, and at most `width` columns wide. The middle goes, since ids differ at either end.
pub fn fit(text: &str, width: usize) -> String {
    let text = printable(text);
    if text.width() <= width {
        return text.into();
    }
    let within = |chars: &mut dyn Iterator<Item = char>, mut room: usize| -> Vec<char> {
        chars
            .take_while(|c| room.checked_sub(c.width().unwrap_or(0)).inspect(|left| room = *left).is_some())
            .collect()
    };
    let (front, back) =
        (within(&mut text.chars(), width / 2), within(&mut text.chars().rev(), width.saturating_sub(1) / 2));
    front.into_iter().chain(['…']).chain(back.into_iter().rev()).collect()
}

pub fn pad(text: &str, width: usize) -> String {
    let text = fit(text, width);
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}
