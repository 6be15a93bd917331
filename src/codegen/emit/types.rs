//! The `types` module: enums, sets and composites.

use super::super::model::{Choices, Composite, Definition, Primitive};
use super::block::{Reader, rust_primitive};
use super::names::Names;
use super::{ALLOW, Emitter};

impl Emitter<'_> {
    pub(super) fn types_module(&mut self) {
        self.code.put(format!("/// The schema's enums, sets and composites.\n{ALLOW}\npub mod types {{"));
        if !self.schema.types.is_empty() {
            self.code.put("use ::statwire::__private as wire;\n");
        }
        for definition in &self.schema.types {
            let name = self.type_name(definition);
            match definition {
                Definition::Enum(choices) => self.choices("open_enum", "enum", &name, choices),
                Definition::Set(choices) => self.choices("choice_set", "set", &name, choices),
                Definition::Composite(composite) => self.composite(&name, composite),
            }
        }
        self.code.put("}");
    }

    pub(super) fn type_name(&self, definition: &Definition) -> String {
        self.type_names.get(definition.path()).cloned().unwrap_or_default()
    }

    fn choices(&mut self, macro_name: &str, kind: &str, name: &str, choices: &Choices) {
        self.code.put(format!("wire::{macro_name}! {{"));
        self.code.docs(&choices.path, &choices.docs);
        self.code.put(format!("pub struct {name}({});", rust_primitive(choices.primitive)));
        let mut constants = Names::constants();
        for choice in &choices.choices {
            let value = match u8::try_from(choice.value) {
                Ok(byte) if choices.primitive == Primitive::Char => format!("b'{}'", byte.escape_ascii()),
                _ => choice.value.to_string(),
            };
            self.code.docs(&choice.name, &choice.docs);
            self.code.put(format!("const {} = {value}, {:?};", constants.claim(&choice.name), choice.name));
        }
        self.code.put("}");
        if self.serde {
            self.code.put(format!("wire::serialize!({kind} {name});"));
        }
        self.code.put("");
    }

    fn composite(&mut self, name: &str, composite: &Composite) {
        let mut methods = Names::methods();
        let members: Vec<_> =
            composite.members.iter().map(|member| (methods.claim(&member.name), member)).collect();
        self.code.put("wire::block! {");
        self.code.docs(&composite.path, &composite.docs);
        self.code.put(format!("pub struct {name}([u8; {}]);\n}}\n", composite.size));
        let reader = Reader { types: "", since: None };
        self.block_methods(name, composite.size, &members, reader);
        self.describe(name, &composite.path, &reader.described(&members, "this"));
    }
}
