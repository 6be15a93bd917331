//! Schemas that change at random. Where `sbe::check` says that one version reads the other's messages, it does.

use proptest::prelude::*;
use serde_json::{Map, Value, json};
use statwire::dynamic::Decoder;
use statwire::sbe::{self, Schema};

const ENVELOPES: &str = include_str!("../../crates/schema/tests/envelopes.xml");

#[derive(Clone, Debug, PartialEq)]
enum Content {
    Number {
        size: usize,
        is_optional: bool,
    },
    /// The value of each choice. Its index is what the choice means.
    Enum(Vec<u8>),
    Composite(Vec<Member>),
    Group(Vec<Member>),
    Data,
}

#[derive(Clone, Debug, PartialEq)]
struct Member {
    /// What the member means, whatever it is called.
    meaning: u8,
    name: u32,
    id: u32,
    since: u32,
    content: Content,
}

struct Dice(std::vec::IntoIter<u8>, u8);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        usize::from(self.0.next().unwrap_or(0)) % count
    }

    fn member(&mut self, since: u32, depth: usize, is_fixed: bool) -> Member {
        self.1 += 1;
        let meaning = self.1;
        let content = match self.below(if is_fixed { 3 } else { 7 }) {
            2 => Content::Enum(vec![1, 2]),
            3 => Content::Composite(vec![self.member(0, 0, true), self.member(0, 0, true)]),
            4 | 5 if depth < 2 => Content::Group(self.members(depth + 1)),
            4..=6 => Content::Data,
            _ => Content::Number { size: 1 << self.below(3), is_optional: self.below(3) == 0 },
        };
        Member { meaning, name: meaning.into(), id: meaning.into(), since, content }
    }

    fn members(&mut self, depth: usize) -> Vec<Member> {
        let mut members = Vec::from_iter((0..1 + self.below(3)).map(|_| self.member(0, depth, false)));
        members.sort_by_key(Member::rank);
        members
    }

    fn change(&mut self, members: &mut Vec<Member>, is_fixed: bool) {
        let (index, other) = (self.below(members.len()), self.below(members.len()));
        let is_only = members.len() == 1;
        match (self.below(16), &mut members[index].content) {
            (0..=5, Content::Group(inner)) => self.change(inner, false),
            (0..=5, Content::Composite(inner)) => self.change(inner, true),
            (0, Content::Enum(values)) => values.push(values.iter().max().unwrap() + 1),
            (1, Content::Enum(values)) => values.swap(0, 1),
            (0, Content::Number { size, .. }) => *size = 1 << self.below(3),
            (1, Content::Number { is_optional, .. }) => *is_optional ^= true,
            (6, _) if !is_only => _ = members.remove(index),
            (7, _) => members.swap(index, other),
            (8, _) => members[index].name += 1000,
            (9, _) => members[index].id += 1000,
            (10, _) => members[index].since = self.below(3) as u32,
            (11, _) => members.insert(index, self.member(2, 1, is_fixed)),
            _ => {
                let since = [2, 2, 2, 1, 0][self.below(5)];
                members.push(self.member(since, 1, is_fixed));
            }
        }
        members.sort_by_key(Member::rank);
    }
}

impl Member {
    fn rank(&self) -> u8 {
        u8::from(matches!(self.content, Content::Group(_))) + 2 * u8::from(self.content == Content::Data)
    }

    /// Also declares its type.
    fn xml(&self, is_member: bool, types: &mut String) -> String {
        let Self { meaning, name, id, since, .. } = self;
        let (tag, id) = if is_member { ("ref", String::new()) } else { ("field", format!(r#" id="{id}""#)) };
        let head = format!(r#"name="m{name}"{id} sinceVersion="{since}""#);
        let declaration = match &self.content {
            Content::Data => return format!(r#"<data {head} type="blob"/>"#),
            Content::Group(inner) => {
                return format!(
                    "<group {head}>{}</group>",
                    String::from_iter(inner.iter().map(|it| it.xml(false, types)))
                );
            }
            Content::Number { size, is_optional } => {
                let presence = if *is_optional { "optional" } else { "required" };
                format!(r#"<type name="T{meaning}" primitiveType="uint{}" presence="{presence}"/>"#, 8 * size)
            }
            Content::Enum(values) => {
                let each = values
                    .iter()
                    .enumerate()
                    .map(|(it, value)| format!(r#"<validValue name="v{it}">{value}</validValue>"#));
                format!(r#"<enum name="T{meaning}" encodingType="uint8">{}</enum>"#, String::from_iter(each))
            }
            Content::Composite(inner) => {
                format!(
                    r#"<composite name="T{meaning}">{}</composite>"#,
                    String::from_iter(inner.iter().map(|it| it.xml(true, types)))
                )
            }
        };
        *types += &declaration;
        format!(r#"<{tag} {head} type="T{meaning}"/>"#)
    }

    /// Each group has two entries. In the second, an optional number is null and an enum has its last choice.
    fn write(&self, entry: u8, bytes: &mut Vec<u8>) {
        match &self.content {
            Content::Number { size, is_optional: true } if entry == 1 => bytes.extend(vec![0xFF; *size]),
            Content::Number { size, .. } => bytes.extend(vec![self.meaning + entry; *size]),
            Content::Enum(values) => bytes.push(values[usize::from(entry) * (values.len() - 1)]),
            Content::Composite(inner) => inner.iter().for_each(|it| it.write(entry, bytes)),
            Content::Data => bytes.extend([3, 0, 0, self.meaning % 26]),
            Content::Group(inner) => {
                bytes.extend([block_len(inner), 0, 2, 0]);
                (0..2).for_each(|entry| inner.iter().for_each(|it| it.write(entry, bytes)));
            }
        }
    }

    /// What a reader with this member has to make of what `write` gave for `written`.
    fn expected(&self, written: &Self, entry: u8) -> Value {
        match (&written.content, &self.content) {
            (Content::Number { is_optional: true, .. }, _) if entry == 1 => Value::Null,
            (Content::Number { size, .. }, _) => {
                json!((0..*size).fold(0, |sum, _| sum << 8 | u64::from(self.meaning + entry)))
            }
            (Content::Enum(values), Content::Enum(known)) => match usize::from(entry) * (values.len() - 1) {
                choice if choice < known.len() => json!(format!("v{choice}")),
                choice => json!(values[choice]),
            },
            (Content::Composite(written), Content::Composite(read)) => expected(read, written, entry),
            (Content::Group(written), Content::Group(read)) => {
                json!([0, 1].map(|entry| expected(read, written, entry)))
            }
            _ => json!(format!("AAA{}", char::from(b'A' + self.meaning % 26))),
        }
    }
}

fn block_len(members: &[Member]) -> u8 {
    let mut block = Vec::new();
    members.iter().filter(|it| it.rank() == 0).for_each(|it| it.write(0, &mut block));
    block.len() as u8
}

fn expected(read: &[Member], written: &[Member], entry: u8) -> Value {
    let value = |member: &Member| {
        let written = written.iter().find(|it| it.meaning == member.meaning);
        (format!("m{}", member.name), written.map_or(Value::Null, |written| member.expected(written, entry)))
    };
    Value::Object(Map::from_iter(read.iter().map(value)))
}

fn schema(members: &[Member], version: u8) -> Schema {
    let mut types = String::new();
    let members = String::from_iter(members.iter().map(|it| it.xml(false, &mut types)));
    Schema::parse(format!(
        r#"<messageSchema id="1" version="{version}"><types>{ENVELOPES}{types}</types>
           <message name="M" id="1">{members}</message></messageSchema>"#
    ))
    .unwrap()
}

fn reads_rightly(read: &[Member], reader: &Schema, written: &[Member], version: u8) -> bool {
    (0..2).all(|entry| {
        let mut bytes = vec![block_len(written), 0, 1, 0, 1, 0, version, 0];
        written.iter().for_each(|it| it.write(entry, &mut bytes));
        let json = Decoder::new(reader).parse(&bytes).map(|message| serde_json::to_value(message).unwrap());
        json.is_ok_and(|json| json["fields"] == expected(read, written, entry))
    })
}

#[test]
fn what_is_called_safe_is_read_rightly() {
    // How often a direction was called safe, and how often it was not and went wrong.
    let counts = std::cell::Cell::new((0, 0));
    let config = crate::support::seeded(3000);
    let cases = config.cases;
    proptest!(config, |(seed in proptest::collection::vec(any::<u8>(), 200))| {
        let mut dice = Dice(seed.into_iter(), 0);
        let old = dice.members(0);
        let mut new = old.clone();
        (0..1 + dice.below(3)).for_each(|_| dice.change(&mut new, false));
        let (old_schema, new_schema) = (schema(&old, 1), schema(&new, 2));
        let changes = sbe::check(&old_schema, &new_schema);
        for (is_promised, is_right) in [
            (changes.old_reads_new(), reads_rightly(&old, &old_schema, &new, 2)),
            (changes.new_reads_old(), reads_rightly(&new, &new_schema, &old, 1)),
        ] {
            prop_assert!(is_right || !is_promised, "{changes}\n{old:?}\n{new:?}");
            counts.set((counts.get().0 + u32::from(is_promised), counts.get().1 + u32::from(!is_right)));
        }
    });
    assert!(counts.get().0 > cases * 2 / 3 && counts.get().1 > cases / 2, "{counts:?}");
}

#[test]
fn each_released_schema_and_the_current_one_read_each_other() {
    let paths = ["tests/fixtures/format-1.xml", "tests/fixtures/format-2.xml", "schema/statwire.xml"];
    let [first, second, current] = paths.map(|path| Schema::load(path).unwrap());
    for (old, new) in [(&first, &second), (&first, &current), (&second, &current)] {
        let changes = sbe::check(old, new);
        assert!(changes.is_safe() && !changes.as_slice().is_empty(), "{changes}");
        assert!(!sbe::check(new, old).is_safe());
    }
    let changes = sbe::check(&Schema::load("tests/fixtures/format-3.xml").unwrap(), &current);
    assert!(changes.is_safe(), "{changes}");
    assert!(sbe::check(&current, &current).as_slice().is_empty());
}
