//! Names and text that would break naive output. That the module compiles is half of the test.

use statwire_schemas::names::{Message, descriptions, keywords, parts, self_, self_2, types, types_};

use crate::codecs::{self, encoded, hex};

#[test]
fn each_field_has_a_name_of_its_own() {
    let block = keywords::Block::new()
        .with_type(1)
        .with_self(2)
        .with_self_2(3)
        .with_unnamed(4)
        .with_foo_bar(5)
        .with_foo_bar_2(6)
        .with_foo_bar_3(7)
        .with_foo_bar_2_2(8)
        .with_with_foo(9)
        .with_foo_2(10)
        .with_block(11)
        .with_nested(types::Block::new().with_block(types::Default_::new().with_option(types::Option_(1))))
        .with_letter(types::Char(b'1'))
        .with_finish(12);
    let message = encoded(|sink| keywords::encode(sink, block).finish());
    let view = keywords::View::parse(&message).unwrap();
    assert_eq!(
        [view.type_(), view.self_(), view.with_foo(), view.block_(), view.finish()],
        [1, 2, 9, 11, 12]
    );
    let fields = codecs::names().fields(&message);
    let start = concat!(
        r#"{"type":1,"self":2,"Self":3,"crate":0,"super":0,"gen":0,"try":0,"async":0,"fn":0,"_":4,"__":0,"#,
        r#""_1":0,"fooBar":5,"foo_bar":6,"FooBar":7,"foo_bar_2":8,"withFoo":9,"foo":10,"#,
    );
    assert!(fields.starts_with(start), "{fields}");
    codecs::names().check(&message);
}

#[test]
fn parts_may_be_named_like_generated_items() {
    let message = encoded(|sink| {
        parts::encode(sink, parts::Block::new())
            .self_(|group| group.push(parts::self_::Block::new(), |entry| entry.self_("a")))
            .wire(|_| {})
            .types(|_| {})
            .core(|_| {})
            .block_(|_| {})
            .view(|_| {})
            .encode(|_| {})
            .visitor(|_| {})
            .finish(|group| group.push(parts::finish::Block::new(), |entry| entry.finish("b")))
            .bytes(|group| group.push(parts::bytes::Block::new(), |entry| entry.bytes("c")))
            .from(|_| {})
            .parts(|_| {})
            .push(|_| {})
            .drop(|_| {})
            .clippy(|_| {})
            .version("d")
            .spec("")
            .type_("e")
            .type_2("f")
            .done("")
            .len("")
            .finish()
    });
    let view = parts::View::parse(&message).unwrap();
    assert_eq!([view.version(), view.type_(), view.type_2()], ["d", "e", "f"]);
    assert_eq!(view.bytes().iter().map(|entry| entry.bytes()).collect::<Vec<_>>(), ["c"]);
    codecs::names().check(&message);
}

#[test]
fn types_and_messages_may_be_named_like_the_prelude() {
    let names = [types::Result_::RESULT.name(), types::Self_::SELF.name(), types::Self2::SELF.name()];
    assert_eq!(names, [Some("Result"), Some("Self"), Some("self")]);
    assert_eq!([self_::TEMPLATE_ID, self_2::TEMPLATE_ID, types_::TEMPLATE_ID], [10, 11, 14]);
    assert!(matches!(Message::parse(&hex("0000 0a00 0600 0000")), Ok(Message::Self_(_))));
}

#[test]
fn literals_keep_every_character() {
    use types::Char;
    let values =
        [Char::QUOTE, Char::BACKSLASH, Char::SPACE, Char::NAME, Char::NAME_2, Char::SIZE, Char::UNNAMED_1];
    assert_eq!(values.map(|value| value.0), *b"'\\ \xE9}\"1");
    assert_eq!(descriptions::Block::new().constant(), "\"; } \\ {0} */\n}\r\u{202E}\u{200B} {");
}
