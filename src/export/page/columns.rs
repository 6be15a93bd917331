//! Steps in columns, whose neighbours are joined when there are too many.

/// The first and last position, and the first and last iteration.
pub type Column = [i64; 4];

#[derive(Clone, Default)]
pub struct Columns {
    pub all: Vec<Column>,
    /// A column holds 2 to the power of this many steps, and the last one has so many.
    shift: u32,
    filled: u64,
}

impl Columns {
    /// Gives the step's column, which is the last.
    pub fn place(&mut self, position: i64, iteration: i64) -> usize {
        match self.all.last_mut() {
            Some([_, end, _, last]) if *end == position || self.filled >> self.shift == 0 => {
                self.filled += u64::from(*end != position);
                *end = position;
                *last = iteration;
            }
            _ => {
                self.all.push([position, position, iteration, iteration]);
                self.filled = 1;
            }
        }
        self.all.len() - 1
    }

    /// Gives how often it has halved them.
    pub fn thin(&mut self, most: usize) -> u32 {
        let before = self.shift;
        while self.all.len() > most {
            self.filled += u64::from(self.all.len().is_multiple_of(2)) << self.shift;
            self.shift += 1;
            halve(&mut self.all, |[_, end, _, last], later| [*end, *last] = [later[1], later[3]]);
        }
        self.shift - before
    }
}

/// Joins each item with its neighbour.
pub fn halve<T: Copy>(items: &mut Vec<T>, join: impl Fn(&mut T, &T)) {
    let joined = |pair: &[T]| {
        let (&(mut first), rest) = pair.split_first()?;
        rest.iter().for_each(|later| join(&mut first, later));
        Some(first)
    };
    *items = items.chunks(2).filter_map(joined).collect();
}
