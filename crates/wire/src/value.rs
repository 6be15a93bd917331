//! Reading values at fixed offsets of a block, in either byte order.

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
}

/// The offset of a byte in a block, and the mask of a bit in it.
pub(super) type Flag = (usize, u8);

#[inline]
pub fn is_set(block: &[u8], (byte, mask): Flag) -> bool {
    block.get(byte).is_some_and(|bits| bits & mask != 0)
}

/// Anything of a fixed size that a field can hold.
pub trait Value: Copy {
    const SIZE: usize;
    fn read(bytes: &[u8], order: Order) -> Self;
    /// Equality under which every NaN equals every other, as the null of floats requires.
    fn same(self, other: Self) -> bool;
}

macro_rules! numbers {
    ($($number:ty),* => |$a:ident, $b:ident| $same:expr) => {$(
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
            fn same(self, $b: Self) -> bool {
                let $a = self;
                $same
            }
        }
    )*};
}

numbers!(u8, u16, u32, u64, i8, i16, i32, i64 => |a, b| a == b);
numbers!(f32, f64 => |a, b| a == b || (a.is_nan() && b.is_nan()));

impl<T: Value, const N: usize> Value for [T; N] {
    const SIZE: usize = T::SIZE * N;

    #[inline]
    fn read(bytes: &[u8], order: Order) -> Self {
        core::array::from_fn(|index| order.get(bytes, index * T::SIZE))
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
        crate::__put_each!(&mut block, 1, u16::to_be_bytes, [1, 2, 3]);
        assert_eq!(block, [9, 0, 1, 0, 2, 0, 3, 9]);
        assert_eq!(Order::Big.get::<[[u16; 3]; 1]>(&block, 1), [[1, 2, 3]]);
        assert_eq!(<[u16; 3]>::SIZE, 6);
        assert_eq!(non_null([f32::NAN, -f32::NAN], [f32::NAN; 2]), None);
        assert_eq!(non_null([0, 1], [0, 0]), Some([0, 1]));
    }
}
