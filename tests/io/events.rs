//! What an event gives.

use statwire::Encode;
use statwire::io::{Error, Event, Frame, Framing, Reader, SliceReader};

use crate::support::reading::{foreign, framed, update};
use crate::support::vector;

#[test]
fn a_foreign_record_has_its_bytes_and_can_be_copied() {
    for framing in [Framing::Log, Framing::Sofh] {
        let input = framed(framing, &[foreign()]);
        let Some(Event::Foreign(record)) = SliceReader::new(&input).unwrap().next() else {
            panic!("{framing}")
        };
        assert_eq!((record.range.clone(), record.bytes), (0..input.len() as u64, &*foreign()));
        assert_eq!((record.encoded_len(), record.to_vec().unwrap()), (foreign().len(), foreign()));
    }
}

#[test]
fn only_an_update_is_a_report_and_only_damage_is_an_error() {
    let invalid = update("w", 1)[..20].to_vec();
    let log =
        framed(Framing::Log, &[invalid, update("w", 7), vector("static-empty"), foreign(), update("w", 8)]);
    let mut results = SliceReader::new(&log[..log.len() - 1]).unwrap().map(|event| event.report());
    let error = Error::from(results.next().unwrap().unwrap_err());
    assert!(matches!(error, Error::Damaged(damage) if damage.range == (0..36)));
    let iterations = Vec::from_iter(results.map(|result| result.unwrap().map(|report| report.iteration())));
    assert_eq!(iterations, [Some(7), None, None, None]);
}

#[test]
fn a_frame_is_copied_with_its_padding() {
    let padded = [update("w", 1), vec![0; 3]].concat();
    let frame = Frame::parse(&padded).unwrap();
    assert_eq!((frame.encoded_len(), frame.to_vec().unwrap()), (padded.len(), padded));
}

#[test]
fn each_event_says_what_and_where() {
    let mut log = framed(Framing::Log, &[vector("empty"), foreign(), vector("empty"), vector("empty")]);
    let end = log.len();
    log[end - 150] ^= 1;
    let mut reader = Reader::new(&log[..end - 1]);
    let (first, second) = (end - 200, end - 100);
    for (text, position) in [
        ("update at byte 0".into(), 100),
        (format!("bytes 100..{first} hold a message of an unknown kind"), first),
        (format!("bytes {first}..{second} are damaged: the checksum does not match"), second),
        (format!("the last message is cut off: bytes {second}..{} are incomplete", end - 1), end - 1),
    ] {
        assert_eq!(reader.next_event().unwrap().unwrap().to_string(), text);
        assert_eq!(reader.position(), position as u64);
    }
    assert_eq!(reader.framing().unwrap().to_string(), "log");
}

#[test]
fn a_record_without_bytes_is_not_copied() {
    let input = framed(Framing::Log, &[foreign()]);
    let Some(Event::Foreign(mut record)) = SliceReader::new(&input).unwrap().next() else { panic!() };
    record.bytes = &[];
    assert_eq!(record.to_vec().unwrap_err().kind(), statwire::wire::EncodeErrorKind::Empty);
}

#[test]
fn iterators_give_damage_as_an_error_and_go_on() -> std::io::Result<()> {
    use statwire::io::{Error, Framing, Writer};
    use statwire::report::{Kind, Metrics};

    let mut writer = Writer::new(Vec::new(), Framing::Log);
    for iteration in 0..3 {
        writer.write(&statwire::StatsReport { iteration, ..Default::default() })?;
    }
    writer.write(&Metrics { iteration: 2, epoch: Some(1), ..Metrics::new("run", "worker") })?;
    let mut log = writer.into_inner()?;
    log[130] ^= 1;
    let open = || statwire::Input::from_stream(std::io::Cursor::new(log.clone()), Default::default());
    let steps = Vec::from_iter(open()?.reports().map(|report| report.map(|report| report.iteration)));
    assert!(
        matches!(&steps[..], [Ok(0), Err(error @ Error::Damaged(_)), Ok(2)] if !error.is_retryable()),
        "{steps:?}"
    );
    assert_eq!(open()?.messages().last().transpose()?.map(|message| message.kind()), Some(Kind::Metrics));
    let bytes =
        [framed(Framing::Log, &[update("w", 1), foreign(), update("w", 2)]), log[..20].to_vec()].concat();
    let len = bytes.len() as u64;
    let mut reports =
        statwire::Input::from_stream(std::io::Cursor::new(bytes), Default::default())?.reports();
    assert_eq!(reports.by_ref().collect::<Result<Vec<_>, _>>()?.len(), 2);
    assert_eq!((reports.foreign(), reports.cut_off()), (1, Some(len - 20..len)));
    let error = open()?.messages().collect::<Result<Vec<_>, _>>().unwrap_err();
    assert_eq!(std::io::Error::from(error).kind(), std::io::ErrorKind::InvalidData);
    Ok(())
}
