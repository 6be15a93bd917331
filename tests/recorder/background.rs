//! Delivery on another thread.

use std::io;
use std::net::TcpListener;
use std::sync::mpsc;
use std::time::Duration;

use statwire::Encode;
use statwire::collect::{BackgroundWriter, Destination, Recorder};
use statwire::io::{Error, Event, Framing, Reader, Writer};
use statwire::net::exchange::Inbox;
use statwire::report::{Kind, Message, StatsReport};

use crate::support::own::Own;

const PATIENCE: Duration = Duration::from_secs(60);

/// Passes on that many messages and then breaks.
struct Wearing(u32, mpsc::Sender<Message>);

impl Destination for Wearing {
    fn write(&mut self, message: &impl Encode) -> Result<(), Error> {
        self.0 = self.0.checked_sub(1).ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?;
        self.1.send(Message::decode(&message.to_vec()?)?).unwrap();
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

#[test]
fn after_a_failure_it_reconnects_introduces_the_run_and_loses_nothing() {
    let (sender, receiver) = mpsc::channel();
    let mut lifetimes = [None, Some(5), Some(99)].into_iter();
    let connect =
        move || Ok(Wearing(lifetimes.next().flatten().ok_or(io::Error::other("refused"))?, sender.clone()));
    let mut writer = BackgroundWriter::spawn(connect).unwrap().with_close_timeout(PATIENCE);
    let mut recorder = Recorder::builder().build(&mut writer);
    (0..4).for_each(|iteration| drop(recorder.step(iteration)));
    recorder.finish().unwrap();

    let describe = |message| match message {
        Message::Update(report) => report.iteration.to_string(),
        Message::Step(step) => step.iteration.to_string(),
        other => other.kind().to_string(),
    };
    let received: Vec<_> = receiver.try_iter().map(describe).collect();
    assert_eq!(
        received.join(" "),
        "storage_metadata static_info run_start 0 1 storage_metadata static_info 2 3 run_end"
    );
    let delivery = writer.delivery();
    assert_eq!(
        (delivery.sent, delivery.queued, delivery.dropped, delivery.errors, delivery.connections),
        (8, 0, 0, 2, 2)
    );
}

#[test]
fn a_stalled_destination_costs_counted_drops_and_never_blocks() {
    let (release, stall) = mpsc::channel::<()>();
    let connect = move || {
        let _ = stall.recv();
        Ok(Vec::new())
    };
    let mut writer = BackgroundWriter::spawn(connect)
        .unwrap()
        .with_max_queued_bytes(1000)
        .with_close_timeout(Duration::ZERO);
    let taken = (0..50).filter(|_| writer.write(&StatsReport::default()).is_ok()).count();
    assert_eq!((taken, writer.delivery().queued, writer.delivery().dropped), (11, 11, 39));
    assert!(matches!(writer.close(), Err(Error::Undelivered { count: 50, source: None, .. })));
    drop(release);
}

#[test]
fn a_message_that_the_destination_cannot_take_is_dropped_alone() {
    let connect = || Ok(Writer::new(io::sink(), Framing::Sofh).with_max_message_len(90));
    let mut writer = BackgroundWriter::spawn(connect).unwrap().with_close_timeout(PATIENCE);
    writer.write(&StatsReport::new("session", "worker")).unwrap();
    writer.write(&StatsReport::default()).unwrap();
    let error = writer.close().unwrap_err();
    assert!(
        matches!(&error, Error::Undelivered { count: 1, source: Some(cause), .. } if matches!(**cause, Error::TooLarge { .. }))
    );
    assert_eq!((writer.delivery().sent, writer.delivery().connections), (1, 1));
}

#[test]
fn finishing_after_drops_gives_their_number() {
    let (release, stall) = mpsc::channel::<()>();
    let connect = move || {
        let _ = stall.recv();
        Ok(Vec::new())
    };
    let writer = BackgroundWriter::spawn(connect)
        .unwrap()
        .with_max_queued_bytes(4000)
        .with_close_timeout(Duration::ZERO);
    let mut recorder = Recorder::builder().build(writer);
    (0..100).for_each(|iteration| drop(recorder.step(iteration)));
    assert!(matches!(recorder.finish(), Err(Error::Undelivered { count: 104, .. })));
    drop(release);
}

#[test]
fn static_info_that_can_never_fit_the_queue_is_given_up_once() {
    let mut writer = BackgroundWriter::spawn(|| Ok(Vec::new()))
        .unwrap()
        .with_max_queued_bytes(10_000)
        .with_close_timeout(PATIENCE);
    let mut recorder = Recorder::builder().setting("long", "x".repeat(10_000)).build(&mut writer);
    (0..3).for_each(|iteration| drop(recorder.step(iteration)));
    assert!(matches!(recorder.finish(), Err(Error::TooLarge { .. })));
    assert_eq!((writer.delivery().sent, writer.delivery().dropped), (6, 1));
}

/// Confirms all that one peer sends, and gives the bytes.
fn acknowledging(listener: TcpListener) -> std::thread::JoinHandle<Vec<u8>> {
    std::thread::spawn(move || {
        let (mut socket, mut bytes, mut inbox) = (listener.accept().unwrap().0, Vec::new(), Inbox::default());
        io::Read::read_to_end(&mut socket, &mut bytes).unwrap();
        let mut rest = bytes.as_slice();
        while inbox.next(&mut rest).unwrap().is_some() {}
        io::Write::write_all(&mut socket, &inbox.acknowledge()).map(|()| bytes).unwrap()
    })
}

#[test]
fn dropping_the_recorder_delivers_over_tcp() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let writer = BackgroundWriter::tcp(listener.local_addr().unwrap()).unwrap().with_close_timeout(PATIENCE);
    let mut recorder = Recorder::builder().build(writer);
    let peer = acknowledging(listener);
    (0..100).for_each(|iteration| drop(recorder.step(iteration)));
    drop(recorder);

    let (mut reader, mut updates) = (Reader::new(io::Cursor::new(peer.join().unwrap())), Vec::new());
    while let Some(Event::Message(frame)) = reader.next_event().unwrap() {
        updates.extend(
            frame.view.iteration().filter(|_| matches!(frame.view.kind(), Kind::Update | Kind::Step)),
        );
    }
    assert!(updates.into_iter().eq(0..100));
}

/// Passes on the bytes of each message.
struct Keeping(mpsc::Sender<Vec<u8>>);

impl Destination for Keeping {
    fn write(&mut self, message: &impl Encode) -> Result<(), Error> {
        self.0.send(message.to_vec()?).map_err(|error| io::Error::other(error).into())
    }

    fn flush(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

fn keeping() -> (BackgroundWriter, mpsc::Receiver<Vec<u8>>) {
    let (sender, receiver) = mpsc::channel();
    let writer = BackgroundWriter::spawn(move || Ok(Keeping(sender.clone()))).unwrap();
    (writer.with_close_timeout(PATIENCE), receiver)
}

#[test]
fn a_message_of_another_schema_is_delivered() {
    let ((mut writer, received), own) = (keeping(), Own::new(20));
    writer.write(&own).unwrap();
    writer.close().unwrap();
    assert_eq!(Vec::from_iter(received.try_iter()), [own.bytes]);
}

#[test]
fn the_queue_goes_by_the_real_length_of_a_message() {
    let (writer, received) = keeping();
    let mut writer = writer.with_max_queued_bytes(1006);
    let error = writer.write(&Own::new(1001).claiming(1)).unwrap_err();
    assert!(matches!(error, Error::TooLarge { len: 1001, limit: 1000 }), "{error}");
    let messages = [Own::new(20).claiming(3), Own::new(30).claiming(70), Own::new(40)];
    messages.iter().for_each(|message| writer.write(message).unwrap());
    assert!(matches!(writer.close(), Err(Error::Undelivered { count: 1, .. })));
    assert_eq!(Vec::from_iter(received.try_iter()), messages.map(|message| message.bytes));
}

/// Does not finish closing until the sender is dropped.
struct Lingering(mpsc::Receiver<()>);

impl Destination for Lingering {
    fn write(&mut self, _: &impl Encode) -> Result<(), Error> {
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn close(&mut self) -> Result<(), Error> {
        let _ = self.0.recv();
        Ok(())
    }
}

#[test]
fn closing_times_out_while_the_destination_is_still_closing() {
    let (release, stall) = mpsc::channel();
    let mut destination = Some(Lingering(stall));
    let writer = BackgroundWriter::spawn(move || Ok(destination.take().unwrap())).unwrap();
    let mut writer = writer.with_close_timeout(Duration::from_millis(10));
    writer.write(&StatsReport::default()).unwrap();
    writer.flush().unwrap();
    while writer.delivery().queued > 0 {
        std::thread::sleep(Duration::from_millis(1));
    }
    for result in [writer.close(), writer.close()] {
        assert!(matches!(result, Err(Error::Io(error)) if error.kind() == io::ErrorKind::TimedOut));
    }
    drop(release);
}

#[test]
fn a_malformed_address_fails_at_once() {
    for address in
        ["localhost", "7000", "", "127.0.0.1:", "127.0.0.1:70000", ":7000", "http://127.0.0.1:7000"]
    {
        let error = BackgroundWriter::tcp(address).unwrap_err();
        assert!(
            matches!(error, Error::Io(error) if error.kind() == io::ErrorKind::InvalidInput),
            "{address}"
        );
    }
}

#[test]
fn an_address_may_be_spelt_as_the_listener_prints_it() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("tcp://{}", listener.local_addr().unwrap());
    let mut writer = BackgroundWriter::tcp(address).unwrap().with_close_timeout(PATIENCE);
    acknowledging(listener);
    writer.write(&StatsReport::default()).unwrap();
    writer.close().unwrap();
    assert_eq!((writer.delivery().sent, writer.delivery().connections), (1, 1));
}

#[test]
fn an_introduction_of_a_newer_version_is_repeated_too() {
    let (sender, receiver) = mpsc::channel();
    let mut lifetimes = [1, 99].into_iter();
    let connect = move || Ok(Wearing(lifetimes.next().unwrap(), sender.clone()));
    let mut writer = BackgroundWriter::spawn(connect).unwrap().with_close_timeout(PATIENCE);
    let mut info = statwire::report::StaticInfo::default().to_vec().unwrap();
    // The version in the header.
    info[6] = 1;
    writer.write(&statwire::io::Frame::parse(&info).unwrap()).unwrap();
    writer.write(&StatsReport::default()).unwrap();
    writer.close().unwrap();
    let kinds = Vec::from_iter(receiver.try_iter().map(|message| message.kind()));
    assert_eq!(kinds, [Kind::StaticInfo, Kind::StaticInfo, Kind::Update]);
}
