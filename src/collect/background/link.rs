//! The link to any `Destination`. It opens a new one after each failure.

use crate::collect::Destination;
use crate::io::{Error, Record};
use crate::net::exchange::Outbox;
use crate::net::path::{Goal, Link, Observer};

pub struct DestinationLink<C, D> {
    pub connect: C,
    pub destination: Option<D>,
}

impl<C: FnMut() -> Result<D, Error>, D: Destination> Link for DestinationLink<C, D> {
    fn connect(&mut self) -> Result<bool, Error> {
        let None = self.destination else { return Ok(false) };
        self.destination = Some((self.connect)()?);
        Ok(true)
    }

    fn advance(&mut self, outbox: &mut Outbox, _: Goal, observer: Observer<'_>) -> Result<(), Error> {
        let Some((destination, message)) = self.destination.as_mut().zip(outbox.first()) else {
            return Ok(());
        };
        let written = destination.write(&Record::of(message));
        let is_taken = written.is_ok();
        match written.and_then(|()| destination.flush()) {
            Ok(()) => outbox.confirm(),
            Err(error @ Error::Removed { .. }) => {
                outbox.confirm();
                outbox.write_off(0, error);
            }
            Err(
                error
                @ (Error::TooLarge { .. } | Error::Encode(_) | Error::Decode(_) | Error::Refused { .. }),
            ) => {
                outbox.count_error();
                outbox.refuse(error, observer);
            }
            Err(error) => {
                // This message will be sent again, but those that the destination still held will not.
                write_off(outbox, destination.lost().saturating_sub(is_taken.into()), None);
                self.destination = None;
                return Err(error);
            }
        }
        Ok(())
    }

    /// What a destination has taken cannot be given to another, so a failure here is final.
    fn close(&mut self, outbox: &mut Outbox, _: Observer<'_>) {
        if let Some(mut destination) = self.destination.take() {
            let failure = destination.close().err().inspect(|_| outbox.count_error());
            write_off(outbox, destination.lost(), failure);
        }
    }
}

fn write_off(outbox: &mut Outbox, lost: u64, cause: Option<Error>) {
    let unexplained = || std::io::Error::other("a destination failed while it held them").into();
    cause
        .or_else(|| (lost > 0).then(unexplained))
        .into_iter()
        .for_each(|cause| outbox.write_off(lost, cause));
}
