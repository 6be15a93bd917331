//! What generated owned types share.

use alloc::vec::Vec;

use super::MAX_EMPTY_ENTRIES;
use super::error::{DecodeError, DecodeErrorKind, Fault};
use super::group::AnyGroup;
use super::layout::GroupSpec;
use super::reuse::set_each;

/// Limits how many zero-length entries are copied out of one message. Without a limit, a few bytes of input
/// could claim billions of them and exhaust memory.
#[derive(Debug, Default)]
pub struct Budget {
    empty_entries: usize,
    exceeded: Option<Fault>,
}

impl Budget {
    #[inline(always)]
    pub fn entries<'a, T: Default, G: AnyGroup<'a>>(
        &mut self,
        target: &mut Vec<T>,
        group: G,
        spec: &'static GroupSpec,
        copy: impl Fn(&mut T, G::Item, &mut Self),
    ) {
        let (entries, (bytes, _)) = (group.into_iter(), group.span());
        let mut len = entries.len();
        if bytes.is_empty() {
            len = len.min(MAX_EMPTY_ENTRIES - self.empty_entries);
            self.empty_entries += len;
            if len < entries.len() {
                self.exceeded.get_or_insert(Fault::at(
                    bytes,
                    &spec.element,
                    DecodeErrorKind::TooManyEmptyEntries,
                ));
            }
        }
        set_each(target, entries.take(len), |entry, view| copy(entry, view, self));
    }

    #[inline]
    pub fn finish(self, message: &[u8]) -> Result<(), DecodeError> {
        self.exceeded.map_or(Ok(()), |fault| Err(fault.within(message)))
    }
}

/// For each `char` of a block with `nullValue="0"`: which of its two nulls was read, to be written back.
/// Both mean `None`, so any two of these are equal.
#[derive(Clone, Copy, Debug)]
pub struct NullChars<const N: usize>([Option<u8>; N]);

impl<const N: usize> Default for NullChars<N> {
    fn default() -> Self {
        Self([None; N])
    }
}

impl<const N: usize> PartialEq for NullChars<N> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<const N: usize> Eq for NullChars<N> {}

impl<const N: usize> core::hash::Hash for NullChars<N> {
    fn hash<H: core::hash::Hasher>(&self, _: &mut H) {}
}

/// Whether a field is `None`, and where its bytes are.
type CharField = (bool, core::ops::Range<usize>);

impl<const N: usize> NullChars<N> {
    #[inline]
    pub fn read(block: &[u8], places: [CharField; N]) -> Self {
        Self(places.map(|(is_none, range)| {
            block.get(range.start).copied().filter(|&byte| is_none && matches!(byte, 0 | b'0'))
        }))
    }

    #[inline]
    pub fn write(&self, block: &mut [u8], places: [CharField; N]) {
        for (null, (is_none, range)) in self.0.into_iter().zip(places) {
            if let (Some(null), true, Some(bytes)) = (null, is_none, block.get_mut(range)) {
                bytes.fill(null);
            }
        }
    }
}

/// Implements the public methods of an owned type on top of its generated `copy` method.
#[doc(hidden)]
#[macro_export]
macro_rules! __owned {
    (message $owned:ident, $view:ident) => {
        $crate::__owned!(@decode $owned, $view, |this, bytes| {
            let mut budget = <$crate::__private::Budget as ::core::default::Default>::default();
            this.copy($view::parse(bytes)?, &mut budget);
            budget.finish(bytes)
        });
    };
    (@decode $owned:ident, $view:ident, |$this:ident, $bytes:ident| $decode_from:expr) => {
        $crate::__owned!(entry $owned, $view<'_>);

        #[allow(dead_code)]
        impl $owned {
            /// Checks the message at the start of `bytes` and copies it out.
            #[inline]
            pub fn decode(bytes: &[u8]) -> ::core::result::Result<Self, $crate::DecodeError> {
                let mut message = <Self as ::core::default::Default>::default();
                message.decode_from(bytes).map(|()| message)
            }

            /// Like [`decode`](Self::decode), but reuses the allocations of `self`.
            #[inline]
            pub fn decode_from(&mut self, $bytes: &[u8]) -> ::core::result::Result<(), $crate::DecodeError> {
                let $this = self;
                $decode_from
            }
        }
    };
    (variants $owned:ident { $($variant:ident($module:ident),)* }) => {
        // Going through a `Message` would move the largest view.
        $crate::__owned!(@decode $owned, Message, |this, bytes| {
            let header = $crate::__private::read_header(bytes, &HEADER)?;
            match (header.template_id, this) {
                $(
                    ($module::TEMPLATE_ID, Self::$variant(owned)) => owned.decode_from(bytes),
                    #[allow(unreachable_patterns)]
                    ($module::TEMPLATE_ID, other) => $module::Owned::decode(bytes).map(|owned| *other = Self::$variant(owned)),
                )*
                _ => ::core::result::Result::Err(header.foreign_template()),
            }
        });

        impl $owned {
            /// Replaces `self` with an empty `variant`, and copies `message` into it.
            #[allow(dead_code)]
            fn replace<T: ::core::default::Default>(
                &mut self,
                variant: fn(T) -> Self,
                message: Message<'_>,
                budget: &mut $crate::__private::Budget,
            ) {
                *self = variant(T::default());
                self.copy(message, budget);
            }
        }

        $(impl ::core::convert::From<$module::Owned> for $owned {
            #[inline]
            fn from(message: $module::Owned) -> Self {
                Self::$variant(message)
            }
        })*
    };
    (entry $owned:ident, $view:ty) => {
        #[allow(dead_code)]
        impl $owned {
            /// Overwrites `self`, reusing its allocations. It copies at most 65,535 zero-length entries and
            /// drops the rest; `decode` refuses a message with more.
            #[inline]
            pub fn copy_from(&mut self, view: $view) {
                self.copy(view, &mut ::core::default::Default::default());
            }
        }

        /// As `copy_from`, it copies at most 65,535 zero-length entries.
        impl ::core::convert::From<$view> for $owned {
            #[inline]
            fn from(view: $view) -> Self {
                let mut owned = <Self as ::core::default::Default>::default();
                owned.copy_from(view);
                owned
            }
        }
    };
}
