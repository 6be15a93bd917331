//! A series of any length in few points, with its extremes and its NaN.

use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// On the axis.
    pub position: i64,
    pub iteration: i64,
    pub value: f64,
}

/// The least, the greatest and the first non-finite point of a stretch.
#[derive(Clone, Copy, Debug)]
struct Stretch {
    index: i64,
    points: [Option<Point>; 3],
}

impl Stretch {
    #[inline]
    fn add(&mut self, point: Point) {
        let [least, greatest, spoilt] = &mut self.points;
        if !point.value.is_finite() {
            spoilt.get_or_insert(point);
            return;
        }
        *least = least.filter(|it| it.value <= point.value).or(Some(point));
        *greatest = greatest.filter(|it| it.value > point.value).or(Some(point));
    }
}

#[derive(Clone, Debug, Default)]
pub struct Line {
    /// A stretch is 2 to the power of this wide.
    shift: u32,
    stretches: Vec<Stretch>,
}

impl Line {
    #[inline]
    pub fn add(&mut self, point: Point, max_stretches: usize) {
        let index = point.position >> self.shift;
        if self.stretches.last().is_none_or(|last| last.index != index) {
            self.stretches.push(Stretch { index, points: [None; 3] });
        }
        if let Some(last) = self.stretches.last_mut() {
            last.add(point);
        }
        if self.stretches.len() > max_stretches {
            self.thin(max_stretches * 3 / 4);
        }
    }

    #[cold]
    fn thin(&mut self, len: usize) {
        self.stretches.sort_by_key(|stretch| stretch.index);
        loop {
            self.stretches.dedup_by(|next, kept| {
                let is_same = next.index == kept.index;
                next.points.into_iter().flatten().filter(|_| is_same).for_each(|point| kept.add(point));
                is_same
            });
            if self.stretches.len() <= len || self.shift == i64::BITS - 1 {
                return;
            }
            self.shift += 1;
            self.stretches.iter_mut().for_each(|stretch| stretch.index >>= 1);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.stretches.is_empty()
    }
}

/// `POSITION ITERATION VALUE` for each point, in order, with commas between.
impl Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut points = Vec::from_iter(self.stretches.iter().flat_map(|it| it.points).flatten());
        points.sort_by_key(|point| point.position);
        points.dedup();
        for (index, Point { position, iteration, value }) in points.into_iter().enumerate() {
            write!(f, "{}{position} {iteration} {value:.6e}", if index > 0 { "," } else { "" })?;
        }
        Ok(())
    }
}
