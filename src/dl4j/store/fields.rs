//! The values inside a record.

/// Reads values off the front of a record. `None` means that the record is malformed.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    fn expect(&mut self, bytes: &[u8]) -> Option<()> {
        (self.take(bytes.len())? == bytes).then_some(())
    }

    pub fn end(&self) -> Option<()> {
        self.0.is_empty().then_some(())
    }

    /// Seven bits a byte, most significant first, with the top bit set on the last byte.
    pub fn varint(&mut self) -> Option<u64> {
        let mut value = 0u64;
        for _ in 0..10 {
            let [byte] = self.array()?;
            value = value << 7 | u64::from(byte & 0x7F);
            if byte & 0x80 != 0 {
                return Some(value);
            }
        }
        None
    }

    /// A count of UTF-16 units, then each unit, all as varints.
    pub fn string(&mut self) -> Option<String> {
        let units: Option<Vec<u16>> = (0..self.varint()?).map(|_| self.varint()?.try_into().ok()).collect();
        Some(String::from_utf16_lossy(&units?))
    }

    /// Steps over a Java serialisation stream of one object whose fields are all strings. The
    /// strings repeat ids that the message holds too.
    pub fn skip_java_object(&mut self) -> Option<()> {
        const VERSION_ID_LEN: usize = 8;
        self.expect(b"\xAC\xED\x00\x05\x73\x72")?;
        self.skip_java_utf()?;
        self.take(VERSION_ID_LEN)?;
        self.expect(b"\x02")?;
        let field_count = u16::from_be_bytes(self.array()?);
        for _ in 0..field_count {
            self.expect(b"L")?;
            self.skip_java_utf()?;
            self.skip_java_string()?;
        }
        self.expect(b"\x78\x70")?;
        (0..field_count).try_for_each(|_| self.skip_java_string())
    }

    fn skip_java_utf(&mut self) -> Option<()> {
        let len = u16::from_be_bytes(self.array()?);
        self.take(len.into()).map(drop)
    }

    fn skip_java_string(&mut self) -> Option<()> {
        const NULL: u8 = 0x70;
        const EARLIER: u8 = 0x71;
        const NEW: u8 = 0x74;
        match self.array()? {
            [NULL] => Some(()),
            [EARLIER] => self.take(4).map(drop),
            [NEW] => self.skip_java_utf(),
            _ => None,
        }
    }
}
