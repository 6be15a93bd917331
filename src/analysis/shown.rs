//! Figures and names as people read them.

/// What to tell of a run that has figures and no score.
pub const NO_SCORE: &str = "No score. Log the loss as `loss`, or name its key with `score=` (Rust: `score`).";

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

/// In the largest unit that it fills.
#[cfg(feature = "html")]
pub fn duration(nanoseconds: f64) -> String {
    let units = [("d", 86_400e9), ("h", 3600e9), ("min", 60e9), ("s", 1e9), ("ms", 1e6), ("µs", 1e3)];
    match units.into_iter().find(|(_, size)| nanoseconds >= *size) {
        Some((unit, size)) => format!("{:.1} {unit}", nanoseconds / size),
        None if nanoseconds == 0.0 => "0 s".into(),
        None => format!("{nanoseconds:.0} ns"),
    }
}

/// The end of a sentence about a name that is not there. It is empty if there are no others.
pub fn nearest<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let wanted = super::by_name::clipped(wanted.trim_matches('*')).to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        strsim::sorensen_dice(&wanted, &name) + f64::from(u8::from(name.contains(&wanted)))
    };
    let mut names = Vec::from_iter(names.into_iter().map(|name| (likeness(name), name)));
    names.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    names.dedup();
    match Vec::from_iter(names.iter().take(3).map(|(_, name)| format!("`{name}`"))).join(", ") {
        list if list.is_empty() => list,
        list => format!("; the nearest: {list}"),
    }
}
