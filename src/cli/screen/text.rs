//! Figures and names in few columns.

use crate::analysis::Series;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::cli::terminal::printable;

/// `!` stands for a stretch with a value that is not finite.
pub fn sparkline(series: &Series, width: usize) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let means = series.means(width);
    let finite = || means.iter().copied().filter(|mean| mean.is_finite());
    let (min, max) = (finite().fold(f64::INFINITY, f64::min), finite().fold(f64::NEG_INFINITY, f64::max));
    let bar = |mean: f64| BARS[(((mean - min) / (max - min) * 8.0) as usize).min(7)];
    means.iter().map(|&mean| if mean.is_finite() { bar(mean) } else { '!' }).collect()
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
