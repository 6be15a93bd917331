//! `sbe::check`, change by change.

use statwire_schema::{self as sbe, ChangeKind, Changes, Schema};

use super::support::schema;

const TYPES: &str = r#"<enum name="Side" encodingType="uint8"><validValue name="Buy">1</validValue></enum>
<composite name="Price"><type name="units" primitiveType="int32"/></composite>
<type name="Name" primitiveType="char" length="4"/>"#;
const MEMBERS: &str = r#"<field name="side" id="1" type="Side"/><field name="name" id="2" type="Name"/>
<field name="size" id="3" type="uint16"/><field name="price" id="4" type="Price"/>
<group name="fills" id="5"><field name="at" id="1" type="uint8"/></group>
<data name="memo" id="6" type="blob"/>"#;

fn changed(from: &str, to: &str) -> Changes {
    let old = schema(TYPES, MEMBERS);
    assert!(old.contains(from), "{from}");
    let new = old.replacen(r#"version="1""#, r#"version="2""#, 1).replacen(from, to, 1);
    sbe::check(&Schema::parse(old).unwrap(), &Schema::parse(new).unwrap())
}

#[test]
fn each_change_has_its_kind_its_line_and_its_verdict() {
    use ChangeKind::*;
    let (price, memo, at) = (r#"type="Price"/>"#, r#"type="blob"/>"#, r#"id="1" type="uint8"/>"#);
    let after = |old: &str, new: &str| format!("{old}{new}");
    let data = r#"<data name="x" id="9" type="blob" sinceVersion="2"/>"#;
    #[rustfmt::skip]
    let cases = [
        (price, after(price, r#"<field name="x" id="9" type="int8" sinceVersion="2"/>"#), Added, "M.x", 7, true, true),
        (price, after(price, r#"<field name="x" id="9" type="int8"/>"#), Version, "M.x", 7, true, false),
        (price, after(price, r#"<field name="x" id="9" type="int8" sinceVersion="1"/>"#), Version, "M.x", 7, true, false),
        (price, r#"type="Price" sinceVersion="1"/>"#.into(), Version, "M.price", 7, true, false),
        (memo, after(memo, data), Added, "M.x", 9, true, true),
        (at, after(at, data), AddedInGroup, "M.fills.x", 8, false, true),
        ("</group>", after("</group>", r#"<group name="x" id="9" sinceVersion="2"/>"#), Added, "M.x", 8, false, true),
        (r#"<data name="memo" id="6" type="blob"/>"#, String::new(), Removed, "M.memo", 9, false, true),
        (r#"<field name="price" id="4" type="Price"/>"#, String::new(), Removed, "M.price", 7, false, true),
        (price, r#"type="Price" offset="9"/>"#.into(), Moved, "M.price", 7, false, false),
        (r#"id="3" type="uint16""#, r#"id="3" type="int16""#.into(), Retyped, "M.size", 7, false, false),
        (r#"id="3" type="uint16""#, r#"id="3" type="uint16" presence="optional""#.into(), Retyped, "M.size", 7, false, true),
        (r#"length="4""#, r#"length="4" characterEncoding="UTF-8""#.into(), Retyped, "M.name", 6, false, true),
        (r#"id="3" type="uint16""#, r#"id="3" type="uint16" timeUnit="second""#.into(), Retyped, "M.size", 7, false, false),
        (r#""int32"/>"#, r#""int32"/><type name="exponent" primitiveType="int8" presence="constant">-2</type>"#.into(), Added, "Price.exponent", 3, false, false),
        (r#""int32""#, r#""float""#.into(), Retyped, "Price.units", 3, false, false),
        (r#"name="size""#, r#"name="quantity""#.into(), Renamed, "M.quantity", 7, true, true),
        (r#"name="size" id="3""#, r#"name="size" id="33""#.into(), Id, "M.size", 7, true, true),
        (r#"name="M" id="1""#, r#"name="M" id="2""#.into(), Id, "M", 5, false, false),
        (r#"<messageSchema id="1""#, r#"<messageSchema id="2""#.into(), Id, "messageSchema", 1, false, false),
        (">1</validValue>", ">2</validValue>".into(), Value, "Side.Buy", 2, false, false),
        (r#"name="Buy""#, r#"name="Bid""#.into(), Renamed, "Side.Bid", 2, true, true),
        (r#"name="Buy""#, r#"name="Sell" sinceVersion="2""#.into(), Value, "Side.Sell", 2, false, false),
        (r#"name="Buy""#, r#"name="Sell" sinceVersion="1""#.into(), Value, "Side.Sell", 2, false, false),
        (r#"name="M" id="1""#, r#"name="N" id="1" sinceVersion="2""#.into(), Id, "N", 5, false, false),
        ("</enum>", r#"<validValue name="Sell">2</validValue></enum>"#.into(), Added, "Side.Sell", 2, true, true),
        ("</message>", r#"</message><message name="N" id="2"/>"#.into(), Added, "N", 10, true, true),
        (r#"name="M" id="1""#, r#"name="M" id="1" blockLength="16""#.into(), Layout, "M", 5, true, true),
        (r#""numInGroup" primitiveType="uint16""#, r#""numInGroup" primitiveType="uint8""#.into(), Layout, "M.fills", 8, false, false),
    ];
    for (from, to, kind, element, line, old_reads_new, new_reads_old) in cases {
        let changes = changed(from, &to);
        let found = Vec::from_iter(changes.as_slice().iter().map(|it| (it.kind(), it.element(), it.line())));
        assert_eq!(found, [(kind, element, line)], "{changes}");
        assert_eq!(
            (changes.old_reads_new(), changes.new_reads_old()),
            (old_reads_new, new_reads_old),
            "{changes}"
        );
    }
}

#[test]
fn the_compiler_warns_of_data_that_is_newer_than_its_group() {
    let warnings = |group: u32| {
        let members = format!(
            r#"<group name="g" id="1" sinceVersion="{group}"><data name="d" id="1" type="blob" sinceVersion="1"/></group>"#
        );
        Vec::from_iter(
            Schema::parse(schema("", &members)).unwrap().warnings().iter().map(ToString::to_string),
        )
    };
    assert!(matches!(&warnings(0)[..], [only] if only.contains("data `d`: it is newer than its group")));
    assert_eq!(warnings(1), [""; 0]);
}

#[test]
#[ignore = "needs STATWIRE_CORPUS"]
fn consecutive_versions_in_the_corpus() {
    let load = |file: &str| Schema::load(super::support::corpus().join(format!("{file}.xml"))).unwrap();
    let evolved = |case: &str, file: &str| load(&format!("sbe-corpus/evo-{case}-newer-messages/{file}"));
    for (case, old, new, added) in [
        ("fix", "schema", "writer-v1", "NewOrderSingle.MinQty"),
        ("fix", "writer-v1", "writer-v2", "NewOrderSingle.ComplianceText"),
        ("groups", "schema", "writer-v1", "TestMessage3.Entries.NestedEntries.InnerExtension"),
    ] {
        let changes = sbe::check(&evolved(case, old), &evolved(case, new));
        assert!(changes.is_safe() && changes.as_slice().iter().any(|it| it.element() == added), "{changes}");
    }
    // CME has removed messages from the one, and made fields optional in the other.
    for (case, kind) in [("cme-mdp3", ChangeKind::Removed), ("cme-ilink3", ChangeKind::Retyped)] {
        let [old, new] = ["sbe-corpus", "sbe-vendors"].map(|set| load(&format!("{set}/{case}/schema")));
        let changes = sbe::check(&old, &new);
        let mut breaking =
            changes.as_slice().iter().filter(|it| it.breaks_new_readers() || it.breaks_old_readers());
        assert!(!changes.is_safe() && breaking.all(|it| it.kind() == kind), "{changes}");
        assert!(sbe::check(&new, &new).as_slice().is_empty());
    }
}

#[test]
fn each_field_that_takes_another_type_is_named() {
    let types = r#"<composite name="Firm"><type name="units" primitiveType="int32"/></composite>
<composite name="Maybe"><type name="units" primitiveType="int32" presence="optional"/></composite>"#;
    let with = |kind: &str| {
        let members =
            format!(r#"<field name="bid" id="1" type="{kind}"/><field name="ask" id="2" type="{kind}"/>"#);
        Schema::parse(schema(types, &members)).unwrap()
    };
    let changes = sbe::check(&with("Firm"), &with("Maybe"));
    assert_eq!(Vec::from_iter(changes.as_slice().iter().map(|it| it.element())), ["M.bid", "M.ask"]);
    assert!(
        changes.to_string().contains(
            "breaks old readers: `M.bid` is a `Maybe`, and was a `Firm`: `Maybe.units` is optional"
        )
    );
}

#[test]
fn another_enum_is_no_rename_while_the_old_one_is_there() {
    let colour = r#"<enum name="Colour" encodingType="uint8"><validValue name="Red">1</validValue></enum>"#;
    let with = |types: &str, kind: &str| {
        Schema::parse(schema(types, &format!(r#"<field name="it" id="1" type="{kind}"/>"#))).unwrap()
    };
    let old = with(TYPES, "Side");
    assert!(sbe::check(&old, &with(colour, "Colour")).is_safe());
    let changes = sbe::check(&old, &with(&format!("{TYPES}{colour}"), "Colour"));
    assert!(!changes.is_safe() && changes.to_string().contains("`M.it` is a `Colour`"), "{changes}");
}
