//! The public types of our own messages: owned structs and views, with their JSON and `Arbitrary`.
//!
//! They differ from what `Config::owned` gives in that they can grow without breaking a program.

use crate::codegen::emit::code::Code;
use crate::plan::{Member, ORIGIN, Record, Shape};

pub fn types(messages: &[Record]) -> String {
    let mut code = Code::default();
    for record in messages {
        message(&mut code, record);
        view(&mut code, record);
        record.groups().for_each(|(_, record)| entry(&mut code, record));
    }
    code.into_text()
}

fn each<'r>(members: impl IntoIterator<Item = &'r Member>, line: impl Fn(&str, &Member) -> String) -> String {
    let lines = members.into_iter().map(|member| line(&member.name, member));
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

fn beyond_origin(record: &Record) -> impl Iterator<Item = &Member> {
    record.members.iter().filter(|member| !ORIGIN.contains(&member.name.as_str()))
}

/// Emits what messages and entries have in common: the struct, its setters, `Default` and `Arbitrary`.
fn declare(code: &mut Code, record: &Record, declaration: &str, text: &str) {
    let Record { name, docs, path, members, .. } = record;
    let fields = each(members, |name, Member { docs, shape, .. }| {
        let ty = match shape {
            Shape::Text => text.into(),
            Shape::Field { ty, .. } => ty.clone(),
            Shape::Numbers { .. } => "N".into(),
            Shape::Group(entry) => format!("Vec<{}>", entry.name),
        };
        format!("/// {docs}\npub {name}: {ty},")
    });
    let defaults = each(members, |name, member| match member.shape {
        Shape::Field { .. } => format!("{name}: {path}::Block::new().{name}(),"),
        _ => format!("{name}: Default::default(),"),
    });
    let drawn = each(members, |name, member| match &member.shape {
        Shape::Text => format!("{name}: wire::any_text(u, 0..=usize::MAX, false)?,"),
        Shape::Field { field, any, .. } if field.optional_null().is_some() => {
            format!("{name}: if u.ratio(3, 4)? {{ Some({any}) }} else {{ None }},")
        }
        Shape::Field { any, .. } => format!("{name}: {any},"),
        _ => format!("{name}: wire::any_list(u, 0..=4, wire::Unstructured::arbitrary)?,"),
    });
    let setters = each(members, |name, Member { shape, .. }| {
        let (ty, convert) = match shape {
            Shape::Text => ("impl Into<String>".into(), ".into()"),
            Shape::Field { ty, .. } if ty.starts_with("Option") => (format!("impl Into<{ty}>"), ".into()"),
            Shape::Field { ty, .. } => (ty.clone(), ""),
            Shape::Numbers { .. } => ("impl IntoIterator<Item = u64>".into(), ".into_iter().collect()"),
            Shape::Group(entry) => {
                (format!("impl IntoIterator<Item = {}>", entry.name), ".into_iter().collect()")
            }
        };
        format!(
            "/// Sets [`{name}`](Self::{name}).\n#[must_use]\npub fn with_{name}(mut self, value: {ty}) -> Self {{\nself.{name} = value{convert};\nself\n}}\n"
        )
    });
    code.put(format!(
        "/// {docs}
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct {declaration} {{
            {fields}
        }}

        impl {name} {{
            {setters}
        }}

        impl Default for {name} {{
            fn default() -> Self {{
                Self {{
                    {defaults}
                }}
            }}
        }}

        wire::arbitrary!({name}, |u| Ok(Self {{
            {drawn}
        }}));
        "
    ));
}

fn json_keys<'r>(members: impl IntoIterator<Item = &'r Member>) -> String {
    each(members, |name, member| match &member.shape {
        _ if member.is_required => format!("{name}: required,"),
        Shape::Field { field, .. } if field.optional_null().is_none() => format!("{name},"),
        Shape::Text => format!("{name},"),
        _ => format!("{name}: optional,"),
    })
}

fn size(record: &Record) -> String {
    let parts = each(&record.members, |name, member| match &member.shape {
        Shape::Text => format!("+ self.{name}.len()"),
        Shape::Field { .. } => String::new(),
        Shape::Numbers { module } => format!("+ self.{name}.len() * {}::{module}::MIN_LEN", record.path),
        Shape::Group(entry) => format!("+ self.{name}.iter().map({}::size).sum::<usize>()", entry.name),
    });
    format!("{}::MIN_LEN {parts}", record.path)
}

/// The expression that builds the fixed block, and the chain of encoder calls that follows it.
fn written(record: &Record) -> (String, String) {
    let setters = each(&record.members, |name, member| match member.shape {
        Shape::Field { .. } => format!(".with_{name}(self.{name})"),
        _ => String::new(),
    });
    let groups = each(&record.members, |name, member| match member.shape {
        Shape::Numbers { .. } => format!(".{name}(|group| group.extend_from_values(&self.{name}))"),
        Shape::Group(_) => {
            format!(".{name}(|group| self.{name}.iter().for_each(|entry| entry.push_to(group)))")
        }
        _ => String::new(),
    });
    let texts = each(&record.members, |name, member| match member.shape {
        Shape::Text => format!(".{name}(&self.{name})"),
        _ => String::new(),
    });
    (format!("{}::Block::new(){setters}", record.path), groups + &texts)
}

fn message(code: &mut Code, record: &Record) {
    let (name, path, (block, steps)) = (&record.name, &record.path, written(record));
    declare(code, record, name, "String");
    code.put(format!(
        "impl {name} {{
            /// An empty message with the usual type id.
            pub fn new(session_id: impl Into<String>, worker_id: impl Into<String>) -> Self {{
                let (session_id, worker_id) = (session_id.into(), worker_id.into());
                Self {{ session_id, type_id: STATS_LISTENER.into(), worker_id, ..Self::default() }}
            }}
        }}

        owned_message!({name}, {name}View);

        impl Encode for {name} {{
            fn encoded_len(&self) -> usize {{
                {}
            }}

            fn encode_to<S: Sink>(&self, sink: S) -> Result<usize, EncodeError> {{
                {path}::encode(sink, {block}){steps}.finish()
            }}
        }}

        #[cfg(feature = \"serde\")]
        object!({name}: {name} {{
            {}
        }});
        ",
        size(record),
        json_keys(beyond_origin(record)),
    ));
}

fn view(code: &mut Code, record: &Record) {
    let Record { name, path, .. } = record;
    let getters = each(beyond_origin(record), |name, Member { docs, shape, unwrap, .. }| {
        let (ty, convert) = match shape {
            Shape::Field { ty, .. } => (ty.clone(), String::new()),
            Shape::Group(entry) => (
                format!(
                    "impl ExactSizeIterator<Item = {}> + Clone + use<'a>",
                    entry.generic("&'a str", "Numbers<'a>")
                ),
                format!(".iter().map({}::read)", entry.name),
            ),
            _ => ("&'a str".into(), String::new()),
        };
        format!("/// {docs}\npub fn {name}(&self) -> {ty} {{\nself.0.{name}(){unwrap}{convert}\n}}\n")
    });
    let copies = each(beyond_origin(record), |name, member| match &member.shape {
        Shape::Group(entry) => {
            format!("set_each(&mut message.{name}, self.{name}(), {}::copy_from);", entry.name)
        }
        Shape::Text => format!("set_text(&mut message.{name}, self.{name}());"),
        _ => format!("message.{name} = self.{name}();"),
    });
    code.put(format!(
        "/// A checked [`{name}`], read in place.
        #[derive(Clone, Copy, Debug)]
        pub struct {name}View<'a>({path}::View<'a>);

        impl<'a> {name}View<'a> {{
            /// Checks the whole message at the start of `bytes`. What follows the message is ignored.
            ///
            /// # Errors
            ///
            /// The bytes are another kind of message, or are cut short.
            pub fn parse(bytes: &'a [u8]) -> Result<Self, DecodeError> {{
                {path}::View::parse(bytes).map(Self)
            }}

            /// The bytes of the message, without what followed it.
            pub fn as_bytes(&self) -> &'a [u8] {{
                self.0.as_bytes()
            }}

            /// Who wrote the message, and when.
            pub fn origin(&self) -> Origin<'a> {{
                Origin::of(self.0.session_id(), self.0.type_id(), self.0.worker_id(), self.0.timestamp_ms())
            }}

            {getters}
            /// Overwrites `message`, reusing its allocations.
            pub fn copy_into(&self, message: &mut {name}) {{
                message.set_origin(self.origin());
                {copies}
            }}
        }}

        wire::encode_view!({name}View<'_>);
        "
    ));
}

fn entry(code: &mut Code, record: &Record) {
    let (Record { name, path, members, .. }, (block, steps)) = (record, written(record));
    declare(code, record, &record.generic("T = String", "N = Vec<u64>"), "T");
    let (encoder, source, parts) = match steps.is_empty() {
        true => (
            format!("wire::FixedEncoder<'_, S, {path}::Block>"),
            format!("<{path}::Block as wire::Block>::Ref<'_>"),
            String::new(),
        ),
        false => (
            format!("{path}::Encoder<'_, S>"),
            format!("{path}::View<'_>"),
            format!(", |entry| entry{steps}"),
        ),
    };
    let borrowed = record.generic("&str", "Numbers<'_>");
    let read = each(members, |name, Member { shape, unwrap, .. }| match shape {
        Shape::Numbers { .. } => format!("{name}: Numbers::new(view.{name}(){unwrap}),"),
        _ => format!("{name}: view.{name}(){unwrap},"),
    });
    let copies = each(members, |name, member| match member.shape {
        Shape::Text => format!("set_text(&mut self.{name}, entry.{name});"),
        Shape::Numbers { .. } => {
            format!("crate::wire::reuse::set_all(&mut self.{name}, entry.{name}.iter());")
        }
        _ => format!("self.{name} = entry.{name};"),
    });
    code.put(format!(
        "impl {name} {{
            #[inline]
            fn size(&self) -> usize {{
                {}
            }}

            #[inline]
            fn push_to<S: Sink>(&self, group: &mut {encoder}) {{
                group.push({block}{parts});
            }}

            #[inline]
            fn read(view: {source}) -> {borrowed} {{
                {name} {{
                    {read}
                }}
            }}

            #[inline]
            fn copy_from(&mut self, entry: {borrowed}) {{
                {copies}
            }}
        }}

        #[cfg(feature = \"serde\")]
        object!({name} {{
            {}
        }}, limit = {path}::MAX_COUNT);
        ",
        size(record),
        json_keys(members),
    ));
}
