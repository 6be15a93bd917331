//! The conformance corpus in `$STATWIRE_CORPUS/sbe-corpus`.

#[cfg(corpus)]
fn check(name: &str, codec: &crate::codecs::Codec) {
    use serde_json::Value;
    use std::{fs, path::Path};

    let folder = Path::new(env!("STATWIRE_CORPUS")).join("sbe-corpus").join(name.replace('_', "-"));
    let frames = fs::read(folder.join("messages.sofh")).unwrap();
    let (mut rest, mut copied) = (frames.as_slice(), 0);
    for line in fs::read_to_string(folder.join("expected.jsonl")).unwrap().lines() {
        let len = u32::from_be_bytes(*rest.first_chunk().unwrap());
        let message = &rest.split_off(..len as usize).unwrap()[6..];
        let expected: Value = serde_json::from_str(line).unwrap();
        let actual: Value = serde_json::from_str(&(codec.read)(message).unwrap().json.unwrap()).unwrap();
        // As text, since equality of objects ignores the order of keys.
        assert_eq!(actual.to_string(), expected.to_string());
        codec.check_prefixes(message);
        if expected["version"] == codec.version {
            codec.check_copy(message);
            copied += 1;
        }
    }
    assert!(rest.is_empty() && copied > 0);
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
}
