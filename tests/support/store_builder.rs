//! Writes small MapDB stores as DL4J lays them out.

const PAGE: usize = 1 << 20;
const FIRST_SLOT: usize = 32_880;
const SLOTS_IN_FIRST_PAGE: u64 = 126_962;
const CHUNK: usize = 65_520;

pub fn varint(value: u64) -> Vec<u8> {
    let groups = (64 - value.leading_zeros()).div_ceil(7).max(1);
    (0..groups)
        .rev()
        .map(|group| (value >> (7 * group)) as u8 & 0x7F | if group == 0 { 0x80 } else { 0 })
        .collect()
}

pub fn string(text: &str) -> Vec<u8> {
    let units: Vec<u64> = text.encode_utf16().map(u64::from).collect();
    [units.len() as u64].into_iter().chain(units).flat_map(varint).collect()
}

/// A key of `staticInfo`, with a new string, a repeated one and a null.
pub fn java_key() -> Vec<u8> {
    let fields = b"L\0\x01a\x74\0\x02LSL\0\x01b\x71\0\x7E\0\x01L\0\x01c\x71\0\x7E\0\x01";
    [
        &b"\xAC\xED\0\x05\x73\x72\0\x03Key12345678\x02\0\x03"[..],
        fields,
        b"\x78\x70\x74\0\x01s\x71\0\x7E\0\x03\x70",
    ]
    .concat()
}

pub fn parity(value: u64, bits: u32) -> u64 {
    value | u64::from(value.count_ones() + 1) & ((1 << bits) - 1)
}

pub fn mixed(value: u64) -> u64 {
    let product = (value + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let folded = product ^ (product >> 32);
    value | (folded ^ (folded >> 16)) & 0xFFFF
}

#[derive(Clone, Copy)]
pub enum Child {
    Leaf(u64),
    Directory(u64),
}

pub struct Builder {
    pub bytes: Vec<u8>,
    pub next_id: u64,
    extra_index: usize,
    catalog: Vec<(String, String)>,
}

impl Builder {
    pub fn new() -> Self {
        let mut builder = Self { bytes: vec![0; PAGE], next_id: 9, extra_index: 0, catalog: Vec::new() };
        builder.set_word(0, 0x4A03 << 48);
        builder.set_word(32_864, mixed(0));
        builder
    }

    /// Further records get their slots in an extra index page.
    pub fn grow_index(&mut self) {
        self.extra_index = self.bytes.len().next_multiple_of(PAGE);
        self.bytes.resize(self.extra_index + PAGE, 0);
        self.set_word(32_864, mixed(self.extra_index as u64));
        self.set_word(self.extra_index + 8, mixed(0));
        self.next_id = SLOTS_IN_FIRST_PAGE + 1;
    }

    pub fn set_word(&mut self, offset: usize, word: u64) {
        self.bytes[offset..offset + 8].copy_from_slice(&word.to_be_bytes());
    }

    pub fn slot(&self, id: u64) -> usize {
        match id.checked_sub(SLOTS_IN_FIRST_PAGE + 1) {
            Some(index) => self.extra_index + 16 + 8 * index as usize,
            None => FIRST_SLOT + 8 * (id as usize - 1),
        }
    }

    /// Stores one chunk and gives its descriptor, without check bits.
    pub fn chunk(&mut self, next: Option<u64>, payload: &[u8]) -> u64 {
        let offset = self.bytes.len();
        self.bytes.extend(next.iter().flat_map(|&next| parity(next, 3).to_be_bytes()));
        self.bytes.extend(payload);
        let size = self.bytes.len() - offset;
        self.bytes.resize(self.bytes.len().next_multiple_of(16), 0xEE);
        (size as u64) << 48 | offset as u64 | u64::from(next.is_some()) << 3
    }

    pub fn described(&mut self, descriptor: u64) -> u64 {
        self.set_word(self.slot(self.next_id), parity(descriptor, 1));
        self.next_id += 1;
        self.next_id - 1
    }

    pub fn record(&mut self, content: &[u8]) -> u64 {
        if content.len() <= 5 {
            let value = content.iter().fold(0, |value, &byte| value << 8 | u64::from(byte));
            return self.described((content.len() as u64) << 48 | value << 8);
        }
        let (front, last) = content.split_at(content.len().saturating_sub(CHUNK));
        let last = self.chunk(None, last);
        let first = front.rchunks(CHUNK - 8).fold(last, |next, payload| self.chunk(Some(next), payload));
        self.described(first)
    }

    pub fn item(&mut self, class: i32, message: &[u8]) -> u64 {
        self.record(&[&class.to_be_bytes(), message].concat())
    }

    pub fn leaf(&mut self, entries: &[(&[u8], u64)]) -> Child {
        let mut record = varint(3 * entries.len() as u64);
        entries.iter().for_each(|(key, value)| record.extend([key, &*varint(*value), &varint(0)].concat()));
        Child::Leaf(self.record(&record))
    }

    pub fn directory(&mut self, children: &[Child]) -> u64 {
        let (mut record, mut sum) = (((1u128 << children.len()) - 1).to_be_bytes().to_vec(), 0u64);
        for child in children {
            let (target, hash) = match *child {
                Child::Leaf(id) => (id, 1 + id % 1000),
                Child::Directory(id) => (id, 0),
            };
            record.extend([varint(target), varint(hash.wrapping_sub(sum))].concat());
            sum = hash;
        }
        self.record(&record)
    }

    pub fn map(&mut self, name: &str, children: &[Child]) {
        let roots = format!("{},{}", self.directory(&[]), self.directory(children));
        self.catalog.push((format!("{name}#rootRecids"), roots));
        self.catalog.push((format!("{name}#valueInline"), "false".into()));
    }

    pub fn classes(&mut self, names: &[&str]) {
        let leaves = (0i32..).zip(names).map(|(number, name)| {
            let value = self.record(&string(name));
            self.leaf(&[(&number.to_be_bytes(), value)])
        });
        let leaves: Vec<_> = leaves.collect();
        self.map("integerToClass", &leaves);
    }

    pub fn finish(mut self) -> Vec<u8> {
        let mut catalog = varint(self.catalog.len() as u64);
        self.catalog.iter().for_each(|(key, value)| catalog.extend([string(key), string(value)].concat()));
        self.set_word(32, parity((self.next_id - 1) << 3, 3));
        self.next_id = 1;
        self.record(&catalog);
        let words = self.bytes[24..32_864].as_chunks().0.iter().map(|word| u32::from_be_bytes(*word));
        self.set_word(16, 1 << 32 | u64::from(words.fold(1_142_099_053, u32::wrapping_add)));
        self.bytes
    }
}
