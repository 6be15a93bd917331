//! Figures as people read them. It is public only for the `statwire` binary.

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
pub fn duration(nanoseconds: f64) -> String {
    let units = [("d", 86_400e9), ("h", 3600e9), ("min", 60e9), ("s", 1e9), ("ms", 1e6), ("µs", 1e3)];
    match units.into_iter().find(|(_, size)| nanoseconds >= *size) {
        Some((unit, size)) => format!("{:.1} {unit}", nanoseconds / size),
        None if nanoseconds == 0.0 => "0 s".into(),
        None => format!("{nanoseconds:.0} ns"),
    }
}
