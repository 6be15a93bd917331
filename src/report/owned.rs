//! The methods that all owned messages share.

/// Gives an owned message its decoding methods, and inherent twins of `Encode`'s methods so that callers need
/// not import the trait. The view provides `parse` and `copy_into`.
macro_rules! owned_message {
    ($owned:ident, $view:ident) => {
        $crate::report::owned::owned_message!($owned, $view, |bytes| $view::parse(bytes).map(Self::from));
    };
    ($owned:ident, $view:ident, $decode:expr) => {
        $crate::report::owned::owned_message!(@origin $owned);
        $crate::report::owned::owned_message!(@decode $owned, $view, $decode);
        $crate::report::owned::owned_message!(@encode $owned);
    };
    (@origin $owned:ident) => {
        impl $owned {
            /// Who wrote the message, and when.
            #[inline]
            pub fn origin(&self) -> $crate::report::Origin<'_> {
                $crate::report::Origin::of(&self.session_id, &self.type_id, &self.worker_id, self.timestamp_ms)
            }

            /// Sets the session, type and worker ids, reusing their allocations, and the time.
            #[inline]
            pub fn set_origin(&mut self, origin: $crate::report::Origin<'_>) {
                $crate::wire::__private::set_text(&mut self.session_id, origin.session_id);
                $crate::wire::__private::set_text(&mut self.type_id, origin.type_id);
                $crate::wire::__private::set_text(&mut self.worker_id, origin.worker_id);
                self.timestamp_ms = origin.timestamp_ms;
            }
        }
    };
    (@decode $owned:ident, $view:ident, $decode:expr) => {
        impl $owned {
            /// Checks the message at the start of `bytes` and copies it out.
            ///
            /// # Errors
            ///
            #[doc = concat!("As [`", stringify!($view), "::parse`].")]
            pub fn decode(bytes: &[u8]) -> Result<Self, $crate::DecodeError> {
                $decode(bytes)
            }

            /// Like [`decode`](Self::decode), but reuses the allocations of `self`.
            ///
            /// # Errors
            ///
            /// As [`decode`](Self::decode). `self` is then unchanged.
            pub fn decode_from(&mut self, bytes: &[u8]) -> Result<(), $crate::DecodeError> {
                $view::parse(bytes).map(|view| view.copy_into(self))
            }
        }

        impl From<$view<'_>> for $owned {
            fn from(view: $view<'_>) -> Self {
                let mut owned = Self::default();
                view.copy_into(&mut owned);
                owned
            }
        }
    };
    (@encode $owned:ident) => {
        impl $owned {
            /// The exact number of bytes that encoding writes.
            #[inline]
            pub fn encoded_len(&self) -> usize {
                $crate::Encode::encoded_len(self)
            }

            /// Writes the message at the start of `buffer` and gives its length.
            ///
            /// # Errors
            ///
            /// A count or a length is over its limit, or `buffer` is too short. The error names
            /// the field and its limit, or the size needed.
            pub fn encode(&self, buffer: &mut [u8]) -> Result<usize, $crate::EncodeError> {
                $crate::Encode::encode(self, buffer)
            }

            /// Appends the message to a `Vec<u8>` or a `BytesMut` and gives its length.
            ///
            /// # Errors
            ///
            /// A count or a length is over its limit. The buffer is then as it was.
            pub fn append_to(&self, buffer: &mut impl $crate::wire::Buffer) -> Result<usize, $crate::EncodeError> {
                $crate::Encode::append_to(self, buffer)
            }

            /// The message in a new vector.
            ///
            /// # Errors
            ///
            /// A count or a length is over its limit.
            pub fn to_vec(&self) -> Result<alloc::vec::Vec<u8>, $crate::EncodeError> {
                $crate::Encode::to_vec(self)
            }
        }
    };
}

pub(super) use owned_message;
