//! Turns a list of fields into an owned type, its view, its codec and its JSON form.
//!
//! A field has the name of its generated getter, and names its generated setter after `=>`. JSON
//! input has to give those marked `required`.

/// The entry of a group: fixed fields, then texts. One with texts is generic over them.
macro_rules! entry {
    (
        $(#[$meta:meta])*
        pub struct $name:ident $(<$string:ident>)? in $message:ident::$group:ident {
            $(texts { $($(#[$text_meta:meta])* $text:ident $(: $text_rule:ident)?,)+ })?
            fields { $($(#[$field_meta:meta])* $field:ident: $type:ty => $setter:ident $(: $rule:ident)?,)* }
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $name $(<$string = String>)? {
            $($($(#[$text_meta])* pub $text: T,)+)?
            $($(#[$field_meta])* pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                let block = schema::$message::$group::Block::new();
                Self { $($($text: String::new(),)+)? $($field: block.$field(),)* }
            }
        }

        impl $name {
            #[inline]
            fn encoded_len(&self) -> usize {
                schema::$message::$group::MIN_LEN $($(+ self.$text.len())+)?
            }

            #[inline]
            fn push_to<S: Sink>(&self, group: &mut entry!(@encoder S $message $group $($($text)+)?)) {
                let block = schema::$message::$group::Block::new()$(.$setter(self.$field))*;
                group.push(block $(, |entry| entry$(.$text(&self.$text))+)?);
            }

            #[inline]
            fn read(view: entry!(@view $message $group $($($text)+)?)) -> entry!(@borrowed $name $($string)?) {
                $name { $($($text: view.$text(),)+)? $($field: view.$field(),)* }
            }

            #[inline]
            fn copy_from(&mut self, entry: entry!(@borrowed $name $($string)?)) {
                $($(set_text(&mut self.$text, entry.$text);)+)?
                $(self.$field = entry.$field;)*
            }
        }

        #[cfg(feature = "serde")]
        object!($name { $($($text $(: $text_rule)?,)+)? $($field: optional $(: $rule)?),* });
    };
    (@encoder $sink:ident $message:ident $group:ident) => { FixedEncoder<'_, $sink, schema::$message::$group::Block> };
    (@encoder $sink:ident $message:ident $group:ident $($text:ident)+) => { schema::$message::$group::Encoder<'_, $sink> };
    (@view $message:ident $group:ident) => { &schema::$message::$group::Block };
    (@view $message:ident $group:ident $($text:ident)+) => { schema::$message::$group::View<'_> };
    (@borrowed $name:ident) => { $name };
    (@borrowed $name:ident $string:ident) => { $name<&str> };
}

/// A message: the ids, the time and the iteration that all have, further fields, then groups.
/// A group names its entry as the view yields it, where `'a` is the lifetime of the bytes.
macro_rules! message {
    (
        $(#[$meta:meta])*
        pub struct $name:ident, $view:ident in $message:ident {
            fields { $($(#[$field_meta:meta])* $field:ident: $type:ty => $setter:ident,)* }
            groups { $($(#[$group_meta:meta])* $group:ident: $entry:ident $(<$text:ty>)?,)* }
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            /// The run.
            pub session_id: String,
            /// The producer, normally [`STATS_LISTENER`].
            pub type_id: String,
            /// The process or thread within the run.
            pub worker_id: String,
            /// Milliseconds since 1970.
            pub timestamp_ms: i64,
            /// The training step.
            pub iteration: i64,
            $($(#[$field_meta])* pub $field: $type,)*
            $($(#[$group_meta])* pub $group: Vec<$entry>,)*
        }

        impl $name {
            /// An empty message with the usual type id.
            pub fn new(session_id: impl Into<String>, worker_id: impl Into<String>) -> Self {
                let (session_id, worker_id) = (session_id.into(), worker_id.into());
                Self { session_id, type_id: STATS_LISTENER.into(), worker_id, ..Self::default() }
            }
        }

        owned_message!($name, $view);

        impl Encode for $name {
            fn encoded_len(&self) -> usize {
                schema::$message::MIN_LEN + self.origin().text_len() $(+ self.$group.iter().map($entry::encoded_len).sum::<usize>())*
            }

            fn encode_to<S: Sink>(&self, sink: S) -> Result<usize, EncodeError> {
                let block = schema::$message::Block::new().with_timestamp_ms(self.timestamp_ms).with_iteration(self.iteration);
                schema::$message::encode(sink, block$(.$setter(self.$field))*)
                    $(.$group(|group| self.$group.iter().for_each(|entry| entry.push_to(group))))*
                    .session_id(&self.session_id)
                    .type_id(&self.type_id)
                    .worker_id(&self.worker_id)
                    .finish()
            }
        }

        #[doc = concat!("A checked [`", stringify!($name), "`], read in place.")]
        #[derive(Clone, Copy, Debug)]
        pub struct $view<'a>(schema::$message::View<'a>);

        impl<'a> $view<'a> {
            /// Checks the whole message at the start of `bytes`. What follows the message is ignored.
            ///
            /// # Errors
            ///
            /// The bytes are another kind of message, or are cut short.
            pub fn parse(bytes: &'a [u8]) -> Result<Self, DecodeError> {
                schema::$message::View::parse(bytes).map(Self)
            }

            /// The bytes of the message, without what followed it.
            pub fn as_bytes(&self) -> &'a [u8] {
                self.0.as_bytes()
            }

            /// Who wrote the message, and when.
            pub fn origin(&self) -> Origin<'a> {
                Origin::of(self.0.session_id(), self.0.type_id(), self.0.worker_id(), self.0.timestamp_ms())
            }

            /// The training step.
            pub fn iteration(&self) -> i64 {
                self.0.iteration()
            }

            $($(#[$field_meta])*
            pub fn $field(&self) -> $type {
                self.0.$field()
            })*

            $($(#[$group_meta])*
            pub fn $group(&self) -> impl ExactSizeIterator<Item = $entry $(<$text>)?> + Clone + use<'a> {
                self.0.$group().iter().map($entry::read)
            })*

            /// Overwrites `message`, reusing its allocations.
            pub fn copy_into(&self, message: &mut $name) {
                message.set_origin(self.origin());
                message.iteration = self.iteration();
                $(message.$field = self.$field();)*
                $(set_each(&mut message.$group, self.$group(), $entry::copy_from);)*
            }
        }

        #[cfg(feature = "serde")]
        object!($name: $name { iteration $(, $field: optional)* $(, $group: optional)* });
    };
}

pub(super) use {entry, message};
