//! Every generated module behind one interface, beside the run-time decoder of its schema. The fuzz
//! target `schemas` shares this file.

use std::fmt::Debug;
use std::sync::LazyLock;

use arbitrary::{Arbitrary, Unstructured};
use serde::Serialize;
use serde::de::DeserializeOwned;
use statwire::dynamic::Decoder;
use statwire::sbe::Schema;
use statwire::wire::SliceSink;
use statwire::{DecodeError, Encode, EncodeError};

pub struct Codec {
    pub version: u32,
    pub decoder: &'static Decoder,
    pub read: fn(&[u8]) -> Result<Reading, DecodeError>,
    /// Writes a message again from its owned copy. Also gives the size that the copy predicts.
    pub copy: fn(&[u8], SliceSink<'_>) -> Copied,
    /// The bytes of the owned message that some JSON spells.
    pub from_json: fn(&str) -> serde_json::Result<Vec<u8>>,
    pub owned_json: fn(&[u8]) -> String,
    /// Draws an owned message, checks its round trips, and gives its bytes.
    pub draw: fn(&[u8]) -> Vec<u8>,
}

pub struct Reading {
    pub len: usize,
    pub template_id: u32,
    pub debug: String,
    pub json: serde_json::Result<String>,
}

macro_rules! codecs {
    ($($name:ident = $path:literal,)*) => {
        $(pub fn $name() -> Codec {
            use statwire_schemas::$name::{Message, OwnedMessage, SCHEMA_VERSION};
            static DECODER: LazyLock<Decoder> = LazyLock::new(|| Decoder::new(&Schema::load($path).unwrap()));
            Codec {
                version: SCHEMA_VERSION,
                decoder: &DECODER,
                read: |bytes| {
                    let message = Message::parse(bytes)?;
                    let (debug, json) = (format!("{message:?}"), serde_json::to_string(&message));
                    Ok(Reading { len: message.encoded_len(), template_id: message.template_id(), debug, json })
                },
                copy: |bytes, sink| {
                    let owned = OwnedMessage::from(Message::parse(bytes).unwrap());
                    (owned.encode_to(sink), owned.encoded_len())
                },
                from_json: |json| Ok(serde_json::from_str::<OwnedMessage>(json)?.to_vec().unwrap()),
                owned_json: |bytes| serde_json::to_string(&OwnedMessage::decode(bytes).unwrap()).unwrap(),
                draw: |seed| draw(seed, OwnedMessage::decode_from),
            }
        })*

        pub const ALL: &[(&str, fn() -> Codec)] = &[$((stringify!($name), $name)),*];
    };
}

statwire_schemas::each_schema!(codecs);

fn draw<T>(seed: &[u8], decode_from: fn(&mut T, &[u8]) -> Result<(), DecodeError>) -> Vec<u8>
where
    T: for<'a> Arbitrary<'a> + Encode + Serialize + DeserializeOwned + Debug + PartialEq,
{
    let [message, mut reused]: [T; 2] = Unstructured::new(seed).arbitrary().unwrap();
    let bytes = message.to_vec().unwrap();
    assert_eq!(bytes.len(), message.encoded_len());
    decode_from(&mut reused, &bytes).unwrap();
    assert_eq!(reused, message);
    assert_eq!(serde_json::from_str::<T>(&serde_json::to_string(&message).unwrap()).unwrap(), message);
    assert_eq!(postcard::from_bytes::<T>(&postcard::to_allocvec(&message).unwrap()).unwrap(), message);
    bytes
}

impl Codec {
    /// Both decoders find the same fault, or else give the same JSON.
    pub fn check_agreement(&self, bytes: &[u8]) {
        let generated =
            (self.read)(bytes).map(|reading| (reading.len, reading.template_id, reading.json.ok()));
        let dynamic = self.decoder.parse(bytes);
        let dynamic = dynamic.map(|message| {
            (message.encoded_len(), message.template_id(), serde_json::to_string(&message).ok())
        });
        assert_eq!(
            generated.map_err(|error| error.to_string()),
            dynamic.map_err(|error| error.to_string()),
            "{bytes:02x?}"
        );
    }
}

/// What encoding gave, and the size that was announced.
type Copied = (Result<usize, EncodeError>, usize);
