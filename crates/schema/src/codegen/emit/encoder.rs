//! Encoders: one type for each step, so that only the schema's order compiles.

use super::Emitter;
use super::plan::{Content, Level, Part};
use crate::model::{Data, Uint};

/// What differs between the steps of a message and those of a group's entry.
struct Owner {
    generics: &'static str,
    state: &'static str,
    writer: &'static str,
    receiver: &'static str,
    end_type: &'static str,
    /// The method that turns the state into the end type.
    end: &'static str,
}

const MESSAGE: Owner = Owner {
    generics: "S",
    state: "wire::Writer<S>",
    writer: "self.0",
    receiver: "mut self",
    end_type: "wire::Complete<S, Block>",
    end: "complete(&SPEC)",
};

const ENTRY: Owner = Owner {
    generics: "'e, S",
    state: "wire::OpenEntry<'e, S>",
    writer: "self.0.writer",
    receiver: "self",
    end_type: "wire::EntryDone<'e>",
    end: "done()",
};

impl Owner {
    /// The type of the step that writes `part`, and how to make it from `state`.
    fn next(&self, part: Option<&Part<'_>>, state: &str) -> (String, String) {
        match part {
            Some(Part { step, .. }) => (format!("{step}<{}>", self.generics), format!("{step}({state})")),
            None => (self.end_type.into(), format!("{state}.{}", self.end)),
        }
    }
}

impl Emitter<'_> {
    pub(super) fn encoder(&mut self, level: &Level<'_>) {
        let owner = if level.is_root() { &MESSAGE } else { &ENTRY };
        if level.is_root() {
            let (ty, value) = owner.next(level.parts.first(), "wire::Writer::start(sink, &SPEC, block)");
            self.code.put(format!(
                "/// Starts a message with its fixed fields. Each step returns the next, and the last is `finish`.
                #[inline(always)]
                pub fn encode<S: wire::Sink>(sink: S, block: Block) -> {ty} {{
                    {value}
                }}
                "
            ));
        } else {
            let (ty, value) = owner.next(level.parts.first(), "self.0.push(block)");
            self.code.put(format!(
                "/// Adds entries to `{}`, and counts them.
                #[derive(Debug)]
                pub struct Encoder<'g, S: wire::Sink>(pub(super) wire::Entries<'g, S, Block>);

                impl<S: wire::Sink> Encoder<'_, S> {{
                    /// Adds `block`, then whatever `parts` writes. Only the last step gives the `EntryDone` to return.
                    #[inline(always)]
                    pub fn push(&mut self, block: Block, parts: impl for<'e> FnOnce({ty}) -> wire::EntryDone<'e>) {{
                        let _ = parts({value});
                    }}
                }}
                ",
                level.name,
            ));
        }
        for (index, part) in level.parts.iter().enumerate() {
            self.step(part, level.parts.get(index + 1), owner);
            if let Some((len, headers)) = level.rare_run(index) {
                self.skip_rare(part, len, &headers, level.parts.get(index + len), owner);
            }
            self.code.put("}\n");
        }
    }

    fn step(&mut self, part: &Part<'_>, next: Option<&Part<'_>>, owner: &Owner) {
        let Part { name, method, step, .. } = part;
        let Owner { generics, state, writer, receiver, .. } = owner;
        let (argument, call) = match &part.content {
            Content::Data(data) if data.is_str() => (
                "text: &str".into(),
                format!("data::<{}>(&{}, text.as_bytes())", data.prefix_len, part.spec()),
            ),
            Content::Data(data) => {
                ("bytes: &[u8]".into(), format!("data::<{}>(&{}, bytes)", data.prefix_len, part.spec()))
            }
            Content::Group(Level { module, body, .. }) if body.is_fixed() => (
                format!("fill: impl FnOnce(&mut wire::FixedEncoder<'_, S, {module}::Block>)"),
                format!("fixed(&{module}::SPEC, fill)"),
            ),
            Content::Group(Level { module, .. }) => (
                format!("fill: impl FnOnce(&mut {module}::Encoder<'_, S>)"),
                format!(
                    "group(&{module}::SPEC, #[inline(always)] |entries| fill(&mut {module}::Encoder(entries)))"
                ),
            ),
        };
        let (next_type, next_value) = owner.next(next, "self.0");
        self.code.put(format!(
            "/// An encoder that has to write `{name}` next.
            #[derive(Debug)]
            #[must_use = \"`{name}` has yet to be written\"]
            pub struct {step}<{generics}: wire::Sink>({state});

            impl<{generics}: wire::Sink> {step}<{generics}> {{"
        ));
        self.code.docs(name, part.docs);
        if let Content::Data(Data { length: Uint { min: min @ 1.., .. }, .. }) = part.content {
            self.code.put(format!("/// The schema expects at least {min} bytes."));
        }
        self.code.put(format!(
            "#[inline(always)]
            pub fn {method}({receiver}, {argument}) -> {next_type} {{
                {writer}.{call};
                {next_value}
            }}
            "
        ));
    }

    /// The method that writes a run of `len` rare groups as empty.
    fn skip_rare(
        &mut self,
        first: &Part<'_>,
        len: usize,
        headers: &[u8],
        next: Option<&Part<'_>>,
        owner: &Owner,
    ) {
        let Owner { writer, receiver, .. } = owner;
        let (next_type, next_value) = owner.next(next, "self.0");
        let method = if first.method == "skip_rare" { "skip_rare_" } else { "skip_rare" };
        self.code.put(format!(
            "/// Writes the {len} rare groups from `{}` on as empty, with one copy.
            #[inline(always)]
            pub fn {method}({receiver}) -> {next_type} {{
                {writer}.empty_groups(&{headers:?});
                {next_value}
            }}
            ",
            first.name,
        ));
    }
}
