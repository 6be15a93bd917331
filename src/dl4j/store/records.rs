//! The store's lowest layer: its header, and records by number. All of it is big-endian.

use std::collections::HashSet;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use byteorder::{BigEndian, ReadBytesExt};

use crate::io::{Cause, Content, DL4J_STORE_MAGIC, Damage, Error, StoreFault};

const PAGE: u64 = 1 << 20;
const FEATURES: u64 = 4;
const HEADER_CHECKSUM_FLAG: u64 = 16;
const CHECKSUMMED: Range<u64> = 24..32_864;
const CHECKSUM_SEED: u32 = 1_142_099_053;
const MAX_ID: u64 = 32;
const FILE_END: u64 = 40;
const FIRST_EXTRA_INDEX: u64 = 32_864;
const FIRST_SLOT: u64 = 32_880;
const SLOTS_IN_FIRST_PAGE: u64 = (PAGE - FIRST_SLOT) / 8;
const SLOTS_IN_EXTRA_PAGE: u64 = (PAGE - 16) / 8;

const OFFSET_MASK: u64 = 0x0000_FFFF_FFFF_FFF0;
const LINKED: u64 = 1 << 3;
const MAX_INLINE: usize = 5;
const MAX_CHUNK: usize = 65_520;

#[derive(Debug)]
pub enum Failure {
    Io(io::Error),
    Damage(Damage),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

/// For the header and the catalog, where damage leaves the whole store unreadable.
impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Io(error) => Self::Io(error),
            Failure::Damage(damage) => Self::Unreadable(damage),
        }
    }
}

/// Record 0 stands for the header.
pub fn fault(record: u64, range: &Range<u64>, fault: StoreFault) -> Failure {
    Failure::Damage(Damage { range: range.clone(), cause: Cause::Store { record, fault } })
}

pub struct Records<R> {
    source: R,
    file_len: u64,
    /// The limit on the length of a message.
    pub limit: usize,
    max_id: u64,
    extra_index_pages: Vec<u64>,
    bytes_read: u64,
}

impl<R: Read + Seek> Records<R> {
    pub fn open(mut source: R, limit: usize) -> Result<Self, Error> {
        let file_len = source.seek(SeekFrom::End(0))?;
        source.rewind()?;
        if file_len < 4 || source.read_u32::<BigEndian>()?.to_be_bytes() != DL4J_STORE_MAGIC {
            return Err(Error::Unrecognized { found: Content::Unknown });
        }
        if file_len < FIRST_SLOT {
            return Err(fault(0, &(file_len..PAGE), StoreFault::Truncated).into());
        }
        if source.read_u32::<BigEndian>()? != 0 {
            return Err(fault(0, &(FEATURES..FEATURES + 4), StoreFault::Unsupported).into());
        }
        Ok(Self { source, file_len, limit, max_id: 0, extra_index_pages: Vec::new(), bytes_read: 0 })
    }

    pub fn file_len(&self) -> u64 {
        self.file_len
    }

    /// Whether more than twice the file's length has been read, which means that records overlap.
    pub fn has_overread(&self) -> bool {
        self.bytes_read / 2 > self.file_len
    }

    pub fn verify_header(&mut self) -> Result<(), Failure> {
        let flag_and_checksum = self.word(0, HEADER_CHECKSUM_FLAG)?;
        let mut header = vec![0; (CHECKSUMMED.end - CHECKSUMMED.start) as usize / 4];
        self.source.read_u32_into::<BigEndian>(&mut header)?;
        let checksum = header.into_iter().fold(CHECKSUM_SEED, u32::wrapping_add);
        if flag_and_checksum >> 32 & 1 == 1 && flag_and_checksum as u32 != checksum {
            return Err(fault(0, &CHECKSUMMED, StoreFault::Check));
        }
        Ok(())
    }

    pub fn verify_len(&mut self) -> Result<(), Failure> {
        match mix_checked(self.word(0, FILE_END)?) {
            Some(end) if end > self.file_len => Err(fault(0, &(self.file_len..end), StoreFault::Truncated)),
            _ => Ok(()),
        }
    }

    /// MapDB may leave zeros after its last page, but nothing else.
    pub fn verify_end(&mut self) -> Result<(), Failure> {
        let Some(end) = mix_checked(self.word(0, FILE_END)?) else { return Ok(()) };
        self.source.seek(SeekFrom::Start(end.min(self.file_len)))?;
        let mut rest = io::BufReader::new((&mut self.source).take(self.file_len.saturating_sub(end))).bytes();
        match rest.find(|byte| !matches!(byte, Ok(0))).transpose()? {
            Some(_) => Err(fault(0, &(end..self.file_len), StoreFault::Trailing)),
            None => Ok(()),
        }
    }

    /// Finds the pages of the index, which maps record numbers to offsets. After a failure, the pages found
    /// so far can still be used.
    pub fn load_index(&mut self) -> Result<(), Failure> {
        self.max_id = parity_checked(self.word(0, MAX_ID)?, 3).map_or(u64::MAX, |word| word >> 3);
        let mut seen = HashSet::new();
        let mut link = FIRST_EXTRA_INDEX;
        loop {
            let bad = |problem| fault(0, &(link..link + 8), problem);
            match mix_checked(self.word(0, link)?).ok_or_else(|| bad(StoreFault::Check))? {
                0 => return Ok(()),
                page if page % PAGE != 0 || page >= self.file_len => {
                    return Err(bad(StoreFault::OutOfBounds));
                }
                page if !seen.insert(page) => return Err(bad(StoreFault::Cycle)),
                page => {
                    self.extra_index_pages.push(page);
                    link = page + 8;
                }
            }
        }
    }

    fn word(&mut self, id: u64, offset: u64) -> Result<u64, Failure> {
        if offset + 8 > self.file_len {
            return Err(fault(id, &(offset..offset + 8), StoreFault::OutOfBounds));
        }
        self.source.seek(SeekFrom::Start(offset))?;
        Ok(self.source.read_u64::<BigEndian>()?)
    }

    fn slot_offset(&self, id: u64) -> Option<u64> {
        let index = id.checked_sub(1).filter(|_| id <= self.max_id)?;
        let Some(index) = index.checked_sub(SLOTS_IN_FIRST_PAGE) else { return Some(FIRST_SLOT + 8 * index) };
        let page = self.extra_index_pages.get(usize::try_from(index / SLOTS_IN_EXTRA_PAGE).ok()?)?;
        Some(page + 16 + 8 * (index % SLOTS_IN_EXTRA_PAGE))
    }

    /// Reads record `id` into `record`, and gives the file offsets of its first chunk. `referrer` is where
    /// the reference to the record lies, for reporting a number that the index lacks.
    pub fn read(
        &mut self,
        id: u64,
        referrer: &Range<u64>,
        limit: usize,
        record: &mut Vec<u8>,
    ) -> Result<Range<u64>, Failure> {
        let offset = self.slot_offset(id).ok_or_else(|| fault(id, referrer, StoreFault::Missing))?;
        let (slot, place) = (self.word(id, offset)?, offset..offset + 8);
        let size = (slot >> 48) as usize;
        if slot == 0 || size > MAX_CHUNK {
            return Err(fault(id, &place, StoreFault::Missing));
        }
        let slot = parity_checked(slot, 1).ok_or_else(|| fault(id, &place, StoreFault::Check))?;
        record.clear();
        if slot & LINKED == 0 && size <= MAX_INLINE {
            record.extend((slot >> 8).to_be_bytes().into_iter().skip(8 - size));
            return Ok(place);
        }
        self.read_chunks(id, slot, place, limit, record)?;
        Ok(extent(slot))
    }

    /// Appends a record's chain of chunks to `record`; a short record has just one. `descriptor` holds the
    /// first chunk's size and offset, and itself lies at `place` in the file.
    fn read_chunks(
        &mut self,
        id: u64,
        mut descriptor: u64,
        mut place: Range<u64>,
        limit: usize,
        record: &mut Vec<u8>,
    ) -> Result<(), Failure> {
        let mut seen = HashSet::new();
        loop {
            let chunk = extent(descriptor);
            let is_linked = descriptor & LINKED != 0;
            let payload = (chunk.end - chunk.start).checked_sub(if is_linked { 8 } else { 0 });
            let Some(payload) = payload.filter(|_| chunk.start >= PAGE && chunk.end <= self.file_len) else {
                return Err(fault(id, &place, StoreFault::OutOfBounds));
            };
            let len = record.len() as u64 + payload;
            if len > self.file_len || (is_linked && !seen.insert(chunk.start)) {
                return Err(fault(id, &place, StoreFault::Cycle));
            }
            if len > (limit as u64).saturating_add(super::CLASS_NUMBER_LEN as u64) {
                return Err(Failure::Damage(Damage { range: chunk, cause: Cause::TooLarge { len, limit } }));
            }

            self.bytes_read += (chunk.end - chunk.start).next_multiple_of(16);
            self.source.seek(SeekFrom::Start(chunk.start))?;
            let next = is_linked.then(|| self.source.read_u64::<BigEndian>()).transpose()?;
            let start = record.len();
            record.resize(len as usize, 0);
            self.source.read_exact(record.get_mut(start..).unwrap_or_default())?;
            let Some(next) = next else { return Ok(()) };
            place = chunk.start..chunk.start + 8;
            descriptor = parity_checked(next, 3).ok_or_else(|| fault(id, &place, StoreFault::Check))?;
        }
    }
}

fn extent(descriptor: u64) -> Range<u64> {
    let offset = descriptor & OFFSET_MASK;
    offset..offset + (descriptor >> 48)
}

/// The value of a word whose low `bits` hold one more than the number of its other set bits.
fn parity_checked(word: u64, bits: u32) -> Option<u64> {
    let mask = (1 << bits) - 1;
    let value = word & !mask;
    (u64::from(value.count_ones() + 1) & mask == word & mask).then_some(value)
}

/// The value of a word whose low 16 bits hold a hash of the others.
fn mix_checked(word: u64) -> Option<u64> {
    let value = word & !0xFFFF;
    let product = (value + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let folded = product ^ (product >> 32);
    ((folded ^ (folded >> 16)) as u16 == word as u16).then_some(value)
}
