//! The conformance corpus and the exchanges' captures, in `$STATWIRE_CORPUS`.

/// Each message of a case, and the JSON that is expected of it.
#[cfg(corpus)]
fn messages(name: &str) -> Vec<(Vec<u8>, serde_json::Value)> {
    use std::{fs, path::Path};

    let (set, case) = name.strip_prefix("vendor_").map_or(("sbe-corpus", name), |case| ("sbe-vendors", case));
    let folder = Path::new(env!("STATWIRE_CORPUS")).join(set).join(case.replace('_', "-"));
    let frames = fs::read(folder.join("messages.sofh")).unwrap();
    let mut rest = frames.as_slice();
    let message = |line| {
        let len = u32::from_be_bytes(*rest.first_chunk().unwrap());
        (rest.split_off(..len as usize).unwrap()[6..].to_vec(), serde_json::from_str(line).unwrap())
    };
    let messages = fs::read_to_string(folder.join("expected.jsonl")).unwrap().lines().map(message).collect();
    assert!(rest.is_empty());
    messages
}

#[cfg(corpus)]
fn check(name: &str, codec: &crate::codecs::Codec) {
    let mut copied = 0;
    for (message, expected) in messages(name) {
        let mut actual: serde_json::Value =
            serde_json::from_str(&(codec.read)(&message).unwrap().json.unwrap()).unwrap();
        actual.as_object_mut().unwrap().shift_remove("header");
        // As text, since equality of objects ignores the order of keys.
        assert_eq!(actual.to_string(), expected.to_string());
        codec.check_agreement(&message);
        codec.check_prefixes(&message);
        if expected["version"] == codec.version && !name.starts_with("vendor_") {
            codec.check_copy(&message);
            assert_eq!((codec.from_json)(&(codec.owned_json)(&message)).unwrap(), message);
            copied += 1;
        } else if expected["version"] == codec.version {
            // Padding may follow a captured message.
            codec.check_copy(&message[..(codec.read)(&message).unwrap().len]);
        } else if expected["version"].as_u64() < Some(codec.version.into()) {
            let mut buffer = vec![0; 1 << 16];
            let len = (codec.copy)(&message, statwire::wire::SliceSink::new(&mut buffer)).0.unwrap();
            // What is absent stays so, or comes back as empty.
            let again: serde_json::Value = serde_json::from_str(&codec.fields(&buffer[..len])).unwrap();
            for (key, before) in expected["fields"].as_object().unwrap() {
                assert!(again[key] == *before || !(before.is_number() || again[key].is_number()), "{key}");
            }
        }
    }
    assert!(copied > 0 || name.starts_with("vendor_"));
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs STATWIRE_CORPUS")]
fn a_captured_order_is_rebuilt_with_its_header() {
    #[cfg(corpus)]
    {
        use statwire_schemas::vendor_coinbase_orders::{new_order, types};

        let (captured, _) = &messages("vendor_coinbase_orders")[28];
        let header = new_order::View::parse(captured).unwrap().header();
        let header = types::MessageHeader::new()
            .with_protocol_id(header.protocol_id())
            .with_message_length(header.message_length())
            .with_sequence_number(header.sequence_number())
            .with_last_processed_seq_no(header.last_processed_seq_no())
            .with_send_time_epoch_nanos(header.send_time_epoch_nanos());
        let block = new_order::Block::new()
            .with_client_order_id(65)
            .with_correlation_id(2_733_668)
            .with_limit_price(types::Price9::new().with_price9(2_230_500_000_000))
            .with_quantity(20)
            .with_instrument_id(44)
            .with_side(types::Side::SELL);
        assert_ne!(header.sequence_number(), 0);
        assert_eq!(
            &crate::codecs::encoded(|sink| new_order::encode(sink, block).with_header(header).finish()),
            captured
        );
        crate::codecs::vendor_coinbase_orders().check_copy(captured);
    }
    #[cfg(not(corpus))]
    panic!("set STATWIRE_CORPUS to the folder that holds sbe-vendors");
}

macro_rules! cases {
    ($($name:ident)*) => {$(
        #[test]
        #[cfg_attr(not(corpus), ignore = "needs STATWIRE_CORPUS")]
        fn $name() {
            #[cfg(corpus)]
            check(stringify!($name), &crate::codecs::$name());
            #[cfg(not(corpus))]
            panic!("set STATWIRE_CORPUS to the folder that holds sbe-corpus");
        }
    )*};
}

cases! {
    aeron_archive aeron_cluster car_big_endian car_xinclude cme_ilink3 cme_mdp3 composite_elements
    composite_offsets evo_fix_newer_messages evo_fix_older_messages evo_groups_newer_messages
    evo_groups_older_messages evo_types_older_messages header_custom_name header_small keywords
    optional_floats primitive_arrays value_ref
    vendor_b3_umdf vendor_cme_ilink3 vendor_cme_mdp3 vendor_coinbase_orders
}
