//! Values at fixed offsets of a block, in either byte order.

/// The byte order of a schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Little,
    Big,
}

impl Order {
    pub(super) const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };

    /// Reads the value at `offset`, or zero if it is out of range. A block's length is checked before it is
    /// handed out, so the zero only serves to keep this free of panics.
    #[inline]
    pub fn get<T: Value>(self, block: &[u8], offset: usize) -> T {
        T::read(block.get(offset..).unwrap_or_default(), self)
    }

    #[inline]
    pub fn set<T: Value>(self, block: &mut [u8], offset: usize, value: T) {
        value.write(block.get_mut(offset..).unwrap_or_default(), self);
    }

    /// Writes a field and the bit that says whether it is present. An absent field is zero.
    #[inline]
    pub fn set_flagged<T: Value + Default>(
        self,
        block: &mut [u8],
        offset: usize,
        (byte, mask): Flag,
        value: Option<T>,
    ) {
        self.set(block, offset, value.unwrap_or_default().canonical());
        if let Some(bits) = block.get_mut(byte) {
            *bits = if value.is_some() { *bits | mask } else { *bits & !mask };
        }
    }
}

/// The offset of a byte in a block, and the mask of a bit in it.
type Flag = (usize, u8);

#[inline]
pub fn is_set(block: &[u8], (byte, mask): Flag) -> bool {
    block.get(byte).is_some_and(|bits| bits & mask != 0)
}

/// Anything of a fixed size that a field can hold.
pub trait Value: Copy {
    const SIZE: usize;
    fn read(bytes: &[u8], order: Order) -> Self;
    fn write(self, bytes: &mut [u8], order: Order);
    /// Equality under which every NaN equals every other, as the null of floats requires.
    fn same(self, other: Self) -> bool;

    /// The same value, with one spelling for every NaN, so that it comes back from JSON with the same bytes.
    #[inline]
    fn canonical(self) -> Self {
        self
    }
}

macro_rules! numbers {
    ($($number:ty),* => |$a:ident, $b:ident| $same:expr, $canonical:expr) => {$(
        impl Value for $number {
            const SIZE: usize = size_of::<Self>();

            #[inline]
            fn read(bytes: &[u8], order: Order) -> Self {
                let bytes = bytes.first_chunk().copied().unwrap_or_default();
                match order {
                    Order::Little => Self::from_le_bytes(bytes),
                    Order::Big => Self::from_be_bytes(bytes),
                }
            }

            #[inline]
            fn write(self, bytes: &mut [u8], order: Order) {
                if let Some(place) = bytes.first_chunk_mut() {
                    *place = match order {
                        Order::Little => self.to_le_bytes(),
                        Order::Big => self.to_be_bytes(),
                    };
                }
            }

            #[inline]
            fn same(self, $b: Self) -> bool {
                let $a = self;
                $same
            }

            #[inline]
            fn canonical(self) -> Self {
                let $a = self;
                $canonical
            }
        }
    )*};
}

numbers!(u8, u16, u32, u64, i8, i16, i32, i64 => |a, b| a == b, a);
numbers!(f32, f64 => |a, b| a == b || (a.is_nan() && b.is_nan()), if a.is_nan() { Self::NAN } else { a });

impl<T: Value, const N: usize> Value for [T; N] {
    const SIZE: usize = T::SIZE * N;

    #[inline]
    fn read(bytes: &[u8], order: Order) -> Self {
        core::array::from_fn(|index| order.get(bytes, index * T::SIZE))
    }

    #[inline]
    fn write(self, bytes: &mut [u8], order: Order) {
        for (index, item) in self.into_iter().enumerate() {
            order.set(bytes, index * T::SIZE, item);
        }
    }

    #[inline]
    fn same(self, other: Self) -> bool {
        self.into_iter().zip(other).all(|(a, b)| a.same(b))
    }
}

/// `None` for the null value of an optional field.
#[inline]
pub fn non_null<T: Value>(value: T, null: T) -> Option<T> {
    (!value.same(null)).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrays_keep_their_byte_order_and_their_null() {
        let mut block = [9; 8];
        Order::Big.set(&mut block, 1, [1u16, 2, 3]);
        assert_eq!(block, [9, 0, 1, 0, 2, 0, 3, 9]);
        assert_eq!(Order::Big.get::<[[u16; 3]; 1]>(&block, 1), [[1, 2, 3]]);
        assert_eq!(<[u16; 3]>::SIZE, 6);
        assert_eq!(non_null([f32::NAN, -f32::NAN], [f32::NAN; 2]), None);
        assert_eq!(non_null([0, 1], [0, 0]), Some([0, 1]));
    }
}
