//! The `types` module: enums, sets and composites.

use std::collections::HashSet;

use super::block::Layout;
use super::names::Namespace;
use super::plan::Accessors;
use super::values::{Getters, rust_primitive};
use super::{ALLOW, Emitter};
use crate::codegen::Types;
use crate::model::{Choices, Composite, Definition, Field, Primitive};

impl<'s> Emitter<'s> {
    pub(super) fn types_module(&mut self) {
        self.code.put(format!("/// The schema's enums, sets and composites.\n{ALLOW}\npub mod types {{"));
        self.code.put(format!("#[allow(unused_imports)]\nuse {} as wire;\n", self.config.runtime_module()));
        for definition in self.selected_types() {
            let name = self.type_names.plain(definition.path()).to_owned();
            match definition {
                Definition::Enum(choices) => self.choices("open_enum", "enum", &name, choices),
                Definition::Set(choices) => self.choices("choice_set", "set", &name, choices),
                Definition::Composite(composite) => {
                    self.composite(&name, composite);
                    self.grown_composite(&name, composite);
                }
            }
        }
        if let (Some(name), Some(further)) = (self.type_names.header.clone(), self.further()) {
            self.composite(&name, further);
        }
        self.code.put("}");
    }

    pub(super) fn further(&self) -> Option<&'s Composite> {
        self.schema.header.as_ref()?.further.as_ref()
    }

    /// The types to emit: all except those used only by messages that `Config::messages` leaves out.
    fn selected_types(&self) -> Vec<&'s Definition> {
        let (mut dropped, mut needed) = (HashSet::new(), HashSet::new());
        for message in &self.schema.messages {
            message.body.reach(if self.config.selects(&message.name) { &mut needed } else { &mut dropped });
        }
        self.schema.free_composites.iter().for_each(|composite| composite.reach(&mut needed));
        self.further().inspect(|further| further.reach(&mut needed));
        let all = self.schema.types.iter().chain(&self.schema.free_composites);
        all.filter(|it| needed.contains(it.path()) || !dropped.contains(it.path())).collect()
    }

    fn choices(&mut self, macro_name: &str, kind: &str, name: &str, choices: &Choices) {
        self.code.put(format!("wire::{macro_name}! {{"));
        self.code.docs(&choices.path, &choices.docs);
        self.attributes(if kind == "set" { &Types::Sets } else { &Types::Enums }, &choices.path);
        self.code.put(format!("pub struct {name}({});", rust_primitive(choices.primitive)));
        let mut constants = Namespace::constants();
        for choice in &choices.choices {
            let value = match u8::try_from(choice.value) {
                Ok(byte) if choices.primitive == Primitive::Char => format!("b'{}'", byte.escape_ascii()),
                _ => choice.value.to_string(),
            };
            self.code.docs(&choice.name, &choice.docs);
            self.code.put(format!("const {} = {value}, {:?};", constants.claim(&choice.name), choice.name));
        }
        self.code.put("}");
        if self.config.serde {
            self.code.put(format!("wire::serialize!({kind} {name});"));
        }
        if self.config.serde && self.config.has_owned() {
            self.code.put(format!("wire::deserialize!({kind} {name});"));
        }
        if self.config.arbitrary {
            let any = if kind == "set" { "any_set" } else { "any_choice" };
            self.code.put(format!("wire::arbitrary!({name}, |u| wire::{any}(u));"));
        }
        self.code.put("");
    }

    fn composite(&mut self, name: &str, composite: &Composite) {
        let getters = Getters::IN_TYPES;
        let (members, accessors) = members(composite);
        self.code.put("wire::block! {");
        self.code.docs(&composite.path, &composite.docs);
        self.attributes(&Types::Composites, &composite.path);
        let unset =
            members.iter().filter(|(_, member)| member.must_be_set()).map(|_| "wire::Unset".into()).collect();
        let layout = Layout { name, len: composite.size, fields: &members, accessors: &accessors, unset };
        self.block_struct(&layout, getters);
        self.code.put(format!("wire::block!(composite {name}, {:?}, {});\n", composite.path, composite.size));
        self.describe(name, &layout.states(None), &composite.path, &getters.described(&members, "this"));
        self.decimal(name, &members);
        if self.config.serde && self.config.has_owned() {
            self.composite_json(name, composite, &members);
        }
    }

    fn grown_composite(&mut self, name: &str, composite: &Composite) {
        let Some(grown) = self.type_names.grown(&composite.path).map(str::to_owned) else { return };
        let (members, _) = members(composite);
        let getters = Getters { since: Some(composite.since), ..Getters::IN_TYPES };
        self.code.put(format!(
            "/// [`{name}`] in a message of any version. The members that it lacks are `None`.
            #[derive(Clone, Copy)]
            pub struct {grown}(pub(super) {name}, pub(super) u32);

            impl {grown} {{"
        ));
        for (getter, member) in &members {
            self.versioned_getter(getter, member, getters, "&self.0.0", format!("self.0.{getter}()"));
        }
        self.code.put("}\n");
        self.describe(&grown, "", &composite.path, &getters.described(&members, "this"));

        let values = members
            .iter()
            .map(|(getter, member)| (*member, self.current(format!("grown.{getter}()"), member, getters)));
        let built = self.built(name, values, getters);
        let grown_name = if built.contains("grown.") { "grown" } else { "_" };
        self.code.put(format!(
            "/// The members that it lacks get their null value.
            impl ::core::convert::From<{grown}> for {name} {{
                #[inline]
                fn from({grown_name}: {grown}) -> Self {{
                    {built}
                }}
            }}
            "
        ));
    }

    /// Turns what `reader` gives for a field into the type that the current version has.
    pub(super) fn current(&self, value: String, field: &Field, getters: Getters) -> String {
        let ty = self.value_type(field, getters);
        match self.grown_type(field, getters) {
            Some(_) if getters.is_option(field) => format!("{value}.map({ty}::from)"),
            Some(_) => format!("{ty}::from({value})"),
            None => value,
        }
    }
}

fn members(composite: &Composite) -> (Vec<(String, &Field)>, Vec<Accessors>) {
    let mut methods = Namespace::methods();
    let members: Vec<_> =
        composite.members.iter().map(|member| (methods.claim(&member.name), member)).collect();
    let accessors = Accessors::claim(&members, &mut methods);
    (members, accessors)
}
