//! What splitting needs to know about statwire's messages. Nothing else in `io` lists their kinds.

use super::framing::{agree, tally};
use crate::messages::dl4j::storage_meta_data::extra_meta_data_bytes;
use crate::messages::dl4j::update::data_set_meta_data_bytes::meta_data_bytes;
use crate::messages::native::step::blob_bytes;
use crate::report::Kind;
use crate::wire::__private::GroupSpec;
use crate::wire::DecodeErrorKind;
use crate::{DecodeError, MessageView};

/// The groups whose entries are the bytes of a blob, which may hold a copy of a log.
const BLOB_GROUPS: &[&GroupSpec] = &[&meta_data_bytes::SPEC, &extra_meta_data_bytes::SPEC, &blob_bytes::SPEC];

/// The length of the message that `bytes` start with.
pub(super) fn message_len(bytes: &[u8]) -> Result<usize, DecodeError> {
    let result = MessageView::parse_start(bytes).map(|view| view.as_bytes().len());
    tally(result.unwrap_or_else(|error| error.offset()));
    result
}

/// Whether more bytes could still make the message valid.
pub(super) fn is_cut(error: DecodeError) -> bool {
    error.kind() == DecodeErrorKind::Truncated
}

/// Whether `bytes` start with a known template id and schema id. The rest of a header changes with the
/// schema's version.
pub(super) fn starts_message(bytes: &[u8]) -> bool {
    Kind::ALL.iter().any(|kind| kind.starts(bytes))
}

/// As [`starts_message`], for bytes that may end inside the schema id.
pub(super) fn may_start_message(bytes: &[u8]) -> bool {
    let [_, _, ids @ ..] = bytes else { return false };
    ids.len() > 2 && Kind::ALL.iter().any(|kind| kind.header().get(2..6).is_some_and(|it| agree(it, ids)))
}

/// Whether `error`, from parsing `message`, says that the message is cut short inside a blob.
pub(super) fn ends_in_blob(message: &[u8], error: DecodeError) -> bool {
    let before = message.get(..error.offset()).unwrap_or_default();
    is_cut(error)
        && BLOB_GROUPS.iter().any(|blob| {
            // A damaged count often looks like a cut-off blob too, but then the group header before it hardly
            // ever has a blob's block length.
            let header = before.rchunks_exact(blob.header_bytes.len()).next();
            blob.element == error.element()
                && header.is_some_and(|header| blob.block_length.read(header) == blob.block_len)
        })
}
