//! A series of any length in few points, with its ends, its extremes, its means and its NaN.

use std::fmt::Write;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// On the axis.
    pub position: i64,
    pub iteration: i64,
    pub value: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Stretch {
    index: i64,
    /// The least, the greatest and the first non-finite point.
    points: [Option<Point>; 3],
    /// Of the finite values.
    sum: f64,
    count: u64,
}

impl Stretch {
    #[inline]
    fn offer(&mut self, point: Point) {
        let [least, greatest, spoilt] = &mut self.points;
        if !point.value.is_finite() {
            spoilt.get_or_insert(point);
            return;
        }
        if least.is_none_or(|it| point.value < it.value) {
            *least = Some(point);
        }
        if greatest.is_none_or(|it| point.value > it.value) {
            *greatest = Some(point);
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Line {
    /// A stretch is 2 to the power of this wide.
    shift: u32,
    stretches: Vec<Stretch>,
    first: Option<Point>,
    last: Option<Point>,
}

/// Lists with commas between their entries.
#[derive(Serialize)]
pub struct Encoded {
    /// `POSITION VALUE`, and the iteration if that differs.
    points: String,
    /// `POSITION MEAN COUNT` for each stretch. It is empty if `points` has every value.
    means: String,
}

impl Line {
    #[inline]
    pub fn add(&mut self, point: Point, max_stretches: usize) {
        let index = point.position >> self.shift;
        self.last = Some(point);
        if self.stretches.last().is_none_or(|last| last.index != index) {
            self.begin_stretch(point, max_stretches);
        }
        if let Some(last) = self.stretches.last_mut() {
            last.offer(point);
            if point.value.is_finite() {
                last.sum += point.value;
                last.count += 1;
            }
        }
    }

    fn begin_stretch(&mut self, point: Point, max_stretches: usize) {
        self.first.get_or_insert(point);
        if self.stretches.len() >= max_stretches {
            self.thin(max_stretches * 3 / 4);
        }
        self.stretches.push(Stretch {
            index: point.position >> self.shift,
            points: [None; 3],
            sum: 0.0,
            count: 0,
        });
    }

    #[cold]
    fn thin(&mut self, len: usize) {
        self.stretches.sort_by_key(|stretch| stretch.index);
        loop {
            self.stretches.dedup_by(|next, kept| {
                if next.index == kept.index {
                    next.points.into_iter().flatten().for_each(|point| kept.offer(point));
                    kept.sum += next.sum;
                    kept.count += next.count;
                }
                next.index == kept.index
            });
            if self.stretches.len() <= len || self.shift == i64::BITS - 1 {
                return self.stretches.shrink_to(2 * len);
            }
            self.shift += 1;
            self.stretches.iter_mut().for_each(|stretch| stretch.index >>= 1);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.stretches.is_empty()
    }

    pub fn encode(&self, max_stretches: usize) -> Encoded {
        let mut line = self.clone();
        line.thin(max_stretches);
        let extremes = line.stretches.iter().flat_map(|it| it.points);
        let mut all = Vec::from_iter([line.first].into_iter().chain(extremes).chain([line.last]).flatten());
        all.sort_by_key(|point| point.position);
        all.dedup_by_key(|point| (point.position, point.value.to_bits()));
        let (mut points, mut means) = (String::new(), String::new());
        for Point { position, iteration, value } in all {
            let _ = match position == iteration {
                true => write!(points, "{position} {value:.5e},"),
                false => write!(points, "{position} {value:.5e} {iteration},"),
            };
        }
        for it in line.stretches.iter().filter(|it| line.shift > 0 && it.count > 0) {
            let ends = [line.first, line.last].map(|it| it.map_or(0, |it| it.position));
            let middle =
                (it.index << line.shift | 1 << (line.shift - 1)).max(ends[0]).min(ends[1].max(ends[0]));
            let _ = write!(means, "{middle} {:.5e} {},", it.sum / it.count as f64, it.count);
        }
        points.pop();
        means.pop();
        Encoded { points, means }
    }
}
