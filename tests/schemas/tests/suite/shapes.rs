//! Nested groups, entries of no bytes, and the largest layouts.

use statwire::wire::{AppendSink, DecodeErrorKind};
use statwire_schemas::limits::large;
use statwire_schemas::shapes::{hollow, nothing, tree};

use crate::codecs::{self, encoded, hex};

#[test]
fn a_message_may_be_its_header_alone() {
    let message = encoded(|sink| nothing::encode(sink, nothing::Block::new()).finish());
    assert_eq!(message, hex("0000 0000 0300 0100"));
    assert_eq!(codecs::shapes().fields(&message), "{}");
    codecs::shapes().check(&message);
}

#[test]
fn nested_groups_add_up_from_their_constants() {
    use tree::branches::{self, labels, twigs};
    let mut message = Vec::new();
    let len = tree::encode(AppendSink::new(&mut message), tree::Block::new())
        .branches(|group| {
            group.push(branches::Block::new().with_id(1), |branch| {
                branch
                    .twigs(|group| {
                        for weights in [&[1, 2][..], &[3, 4], &[]] {
                            group.push(twigs::Block::new(), |twig| {
                                twig.leaves(|leaves| leaves.extend_from_values(weights)).blob(b"b")
                            });
                        }
                    })
                    .labels(|group| group.push(labels::Block::new(), |label| label.key("k").value("é")))
            });
            group.push(branches::Block::new().with_id(2), |branch| branch.twigs(|_| {}).labels(|_| {}));
        })
        .name("n")
        .finish();
    let entries = 2 * branches::MIN_LEN + 3 * twigs::MIN_LEN + 4 * twigs::leaves::MIN_LEN + labels::MIN_LEN;
    assert_eq!(len, Ok(tree::MIN_LEN + entries + "bbbkén".len()));
    let bytes = "0000 0200 0300 0100  0100 0200
                 01 0000 0300  0200 0200 0100 0200 0100 62  0200 0200 0300 0400 0100 62  0200 0000 0100 62
                    0000 0100  01 6b 02 c3a9
                 02 0000 0000 0000 0000
                 01 6e";
    assert_eq!(message, hex(bytes));
    assert_eq!(
        codecs::shapes().fields(&message),
        concat!(
            r#"{"branches":[{"id":1,"twigs":[{"leaves":[{"weight":1},{"weight":2}],"blob":"Yg=="},"#,
            r#"{"leaves":[{"weight":3},{"weight":4}],"blob":"Yg=="},{"leaves":[],"blob":"Yg=="}],"#,
            r#""labels":[{"key":"k","value":"é"}]},{"id":2,"twigs":[],"labels":[]}],"name":"n"}"#,
        ),
    );
    codecs::shapes().check(&message);
}

/// Three groups that each claim `count` entries, with no bytes behind them.
fn claiming(version: u8, block_len: u64, count: u64) -> Vec<u8> {
    let group = [block_len.to_le_bytes(), count.to_le_bytes()].concat();
    [vec![0, 0, 1, 0, 3, 0, version, 0], group.repeat(3)].concat()
}

#[test]
fn huge_counts_of_empty_entries_take_no_time() {
    let message = claiming(0, 0, u64::MAX);
    let view = hollow::View::parse(&message).unwrap();
    assert_eq!([view.fixed().len(), view.texts().len(), view.nested().len()], [usize::MAX; 3]);
    assert!(view.fixed().get(usize::MAX - 1).is_some());
    assert_eq!(view.texts().iter().next().map(|entry| entry.text()), Some(None));

    let (reading, count) = ((codecs::shapes().read)(&message).unwrap(), usize::MAX);
    assert!(reading.debug.contains(&format!("nested: [nested {{ inner: None }}; {count}]")));
    assert_eq!(
        reading.json.unwrap_err().to_string(),
        format!("{count} empty entries exceed the limit of 65535")
    );
}

/// A `Drawers` of version 0, with a row for each of `counts`. Its one box claims that many slots.
fn drawers(slot_len: u64, counts: &[u64]) -> Vec<u8> {
    let mut message = [hex("0000 0300 0300 0000 0000"), (counts.len() as u16).to_le_bytes().into()].concat();
    for &count in counts {
        message
            .extend([hex("0000 0100"), slot_len.to_le_bytes().into(), count.to_le_bytes().into()].concat());
        message.resize(message.len() + (slot_len * count) as usize, 0);
    }
    message
}

#[test]
fn empty_entries_add_up_across_nested_groups() {
    let codec = codecs::shapes();
    let slots_listed = |slot_len, counts: &[u64]| {
        let message = drawers(slot_len, counts);
        codec.check_agreement(&message);
        let json = (codec.read)(&message).unwrap().json;
        json.map(|json| json.matches("{}").count()).map_err(|error| error.to_string())
    };
    let too_many = |count: u64| Err(format!("{count} empty entries exceed the limit of 65535"));
    assert_eq!(slots_listed(0, &[65_535]), Ok(65_535));
    assert_eq!(slots_listed(0, &[65_534, 1]), Ok(65_535));
    assert_eq!(slots_listed(0, &[65_535, 1]), too_many(65_536));
    assert_eq!(slots_listed(0, &[65_535; 10_000]), too_many(655_350_000));
    assert_eq!(slots_listed(0, &[u64::MAX, 2]), too_many(u64::MAX));
    assert_eq!(slots_listed(1, &[65_536, 1]), Ok(65_537));
}

#[test]
fn huge_counts_of_real_entries_are_cut_short() {
    for (message, element) in [
        (claiming(1, 0, u64::MAX), "Hollow.texts.text"),
        (claiming(0, 2, 1 << 63), "Hollow.fixed"),
        (claiming(0, u64::MAX, u64::MAX), "Hollow.fixed"),
    ] {
        let error = hollow::View::parse(&message).unwrap_err();
        assert_eq!((error.element(), error.kind()), (element, DecodeErrorKind::Truncated));
    }
}

#[test]
fn empty_entries_are_counted() {
    let entries = [hollow::fixed::Block::new(); 2];
    let message = encoded(|sink| {
        let encoder = hollow::encode(sink, hollow::Block::new());
        encoder.fixed(|group| group.extend_from_slice(&entries)).texts(|_| {}).nested(|_| {}).finish()
    });
    assert_eq!(codecs::shapes().fields(&message), r#"{"fixed":[{},{}],"texts":[],"nested":[]}"#);
    assert_eq!(hollow::View::parse(&message).unwrap().fixed().as_slice(), Some(&entries[..]));
    codecs::shapes().check(&message);
}

#[test]
fn a_large_block_with_many_optionals_fits_the_stack() {
    let message = encoded(|sink| large::encode(sink, large::Block::new().with_f32(Some(1))).finish());
    assert_eq!(message.len(), large::MIN_LEN);
    let view = large::View::parse(&message).unwrap();
    assert_eq!((view.f1(), view.f32()), (None, Some(1)));
}

#[test]
fn the_deepest_groups_work() {
    let message = hex(&format!("0000 0200 0400 0000 {} 0100 0100 07", "0000 0100 ".repeat(28)));
    assert_eq!(
        codecs::limits().fields(&message),
        format!(r#"{}{{"leaf":7}}{}"#, r#"{"g":["#.repeat(29), "]}".repeat(29))
    );
    codecs::limits().check_prefixes(&message);
}
