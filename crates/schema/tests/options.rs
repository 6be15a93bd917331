//! Warnings, and the options that choose what is generated.

use statwire_schema::Schema;
use statwire_schema::codegen::{Config, JsonStyle, Types};

use super::support::{refusal, schema};

#[test]
fn what_cannot_change_the_layout_is_a_warning_with_its_place() {
    let xml = schema(
        "<enum name='E' encodingType='uint8'><validValue name='A'>1</validValue><note/></enum>\n\
         <type name='T' primitiveType='char' presence='optional'>0</type>\n\
         <type name='U' primitiveType='char' presence='optional' nullValue='0'/>",
        "<field name='a' id='1' type='E' jsonPath='x'/>",
    );
    let warnings: Vec<_> = Schema::parse(xml).unwrap().warnings().iter().map(ToString::to_string).collect();
    let expected = [
        "<schema>:2:72: <note>: this unknown element in <enum> is ignored",
        "<schema>:3:1: type `T`: the text `0` is ignored, since this is no constant",
        "<schema>:4:1: type `U`: nullValue=\"0\" may mean the digit or NUL",
        "<schema>:6:1: field `a`: the unknown attribute `jsonPath` is ignored",
    ];
    assert!(
        warnings.len() == 4 && warnings.iter().zip(expected).all(|(all, start)| all.starts_with(start)),
        "{warnings:#?}"
    );
}

#[test]
fn only_the_messages_named_are_generated_and_they_keep_their_names() {
    let types = "<enum name='Old' encodingType='uint8'/><enum name='New' encodingType='uint8'/>";
    let xml = schema(
        types,
        "<field name='a' id='1' type='Old'/></message><message name='m' id='2'><field name='a' id='1' type='New'/>",
    );
    let code = Config::new().messages(["m"]).generate(&Schema::parse(&xml).unwrap()).unwrap();
    assert!(
        code.contains("pub mod m_2 {") && code.contains("M2(m_2::View") && code.contains("pub struct New(")
    );
    assert!(!code.contains("pub mod m {") && !code.contains("pub struct Old("));
    let error = Config::new().messages(["N"]).generate(&Schema::parse(&xml).unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "<schema>: there is no message `N`");
}

#[test]
fn plain_json_refuses_a_member_that_would_hide_the_kind() {
    let schema = Schema::parse(schema("", "<field name='Kind' id='1' type='uint8'/>")).unwrap();
    let error = Config::new().serde(true).json_style(JsonStyle::Plain).generate(&schema).unwrap_err();
    assert!(error.to_string().contains("`M` has a member `kind`"), "{error}");
}

#[test]
fn an_attribute_of_ours_that_cannot_be_followed_is_refused() {
    let set = "<set name='P' encodingType='uint8'><choice name='b'>0</choice></set>";
    for (attributes, expected) in [
        ("rs:colour='red'", "statwire has no attribute colour=\"red\""),
        ("rs:type='View'", "statwire has no attribute type=\"View\""),
        ("rs:presence='true'", "`a` has a bit for `b`, which is no required number beside it"),
    ] {
        let field = format!("<field xmlns:rs='urn:statwire:rust' name='a' id='1' type='P' {attributes}/>");
        let error = refusal(schema(set, &field)).to_string();
        assert!(error.ends_with(expected), "{error}");
    }
}

#[test]
fn the_runtime_is_named_only_by_the_path_given() {
    let schema = Schema::parse(schema("", "").replace("name=\"M\"", "name=\"Tripwire\"")).unwrap();
    let code = Config::new().runtime("::my::runtime").serde(true).arbitrary(true).generate(&schema).unwrap();
    assert!(code.contains("use ::my::runtime::__private as wire;") && !code.contains("::statwire"));
    assert!(code.contains("Tripwire(tripwire::View<'a>)"));
}

#[test]
fn an_attribute_goes_on_the_types_chosen_and_on_no_other() {
    let types = "<enum name='A' encodingType='uint8'/><enum name='B' encodingType='uint8'/>";
    let schema = Schema::parse(schema(types, "<group name='g' id='1'/>")).unwrap();
    let marked = |types| {
        let code = Config::new().owned(true).attribute(types, "#[mark]").generate(&schema);
        code.map(|code| code.matches("#[mark]").count()).map_err(|error| error.to_string())
    };
    assert_eq!(marked(Types::Enums), Ok(2));
    assert_eq!(marked(Types::Owned), Ok(3));
    assert_eq!(marked(Types::Sets), Ok(0));
    assert_eq!(marked(Types::Named("B".into())), Ok(1));
    assert_eq!(marked(Types::Named("M.g".into())), Ok(1));
    assert!(marked(Types::Named("C".into())).unwrap_err().contains("owned type `C`"));
}

#[test]
fn a_block_may_have_a_hundred_required_enums() {
    let generate = |count| {
        let fields: String =
            (0..count).map(|id| format!("<field name='f{id}' id='{id}' type='E'/>")).collect();
        Config::new()
            .generate(&Schema::parse(schema("<enum name='E' encodingType='uint8'/>", &fields)).unwrap())
    };
    assert!(generate(100).is_ok());
    assert!(
        generate(101).unwrap_err().to_string().ends_with("`M` has 101 required enums, and the limit is 100")
    );
}

#[test]
fn an_owned_type_cannot_skip_an_enum_that_must_be_set() {
    let generate = |attributes: &str| {
        let field = format!(
            "<field xmlns:rs='urn:statwire:rust' name='a' id='1' type='E' rs:skip='true' {attributes}/>"
        );
        let types = "<enum name='E' encodingType='uint8'><validValue name='A'>0</validValue></enum>";
        Config::new().owned(true).generate(&Schema::parse(schema(types, &field)).unwrap())
    };
    assert!(generate("").unwrap_err().to_string().contains("skips `M.a`"));
    assert!(generate("rs:default='A'").is_ok());
}
