//! The transport for any `Destination`. It opens a new destination after each failure.

use crate::collect::Destination;
use crate::io::{Error, Record};
use crate::net::notice::Observer;
use crate::net::transport::{Delivery, Introductions, Settings, Transport};

pub struct DestinationTransport<C, D> {
    connect: C,
    destination: Option<D>,
    introductions: Introductions,
    delivery: Delivery,
    /// Whether the destination has taken the message that is being tried.
    is_holding_current: bool,
    refusal: Option<Error>,
}

impl<C: FnMut() -> Result<D, Error>, D: Destination> DestinationTransport<C, D> {
    pub fn new(connect: C) -> Self {
        let (introductions, delivery) = Default::default();
        Self { connect, destination: None, introductions, delivery, is_holding_current: false, refusal: None }
    }

    fn send(&mut self, message: &[u8]) -> Result<(), Error> {
        let write = |destination: &mut D, bytes| destination.write(&Record::of(bytes));
        let destination = match &mut self.destination {
            Some(destination) => destination,
            None => {
                let mut destination = (self.connect)()?;
                self.delivery.connections += 1;
                for introduction in self.introductions.iter() {
                    write(&mut destination, introduction)?;
                    self.delivery.repeated += 1;
                }
                self.destination.insert(destination)
            }
        };
        write(destination, message)?;
        self.is_holding_current = true;
        destination.flush()?;
        if destination.take_restarted() {
            self.introductions.iter().try_for_each(|introduction| write(destination, introduction))?;
            destination.flush()?;
        }
        Ok(())
    }

    /// Moves from `sent` to `dropped` the messages that `destination` took and will never deliver. The
    /// message being tried is not among them, since it will be sent again.
    fn write_off(&mut self, destination: &D, cause: Option<Error>) {
        let lost = destination.lost().saturating_sub(self.is_holding_current.into()).min(self.delivery.sent);
        (self.delivery.sent, self.delivery.dropped) =
            (self.delivery.sent - lost, self.delivery.dropped + lost);
        let unexplained = || std::io::Error::other("a destination failed while it held them").into();
        self.refusal = cause.or_else(|| (lost > 0).then(unexplained)).or(self.refusal.take());
    }
}

impl<C: FnMut() -> Result<D, Error>, D: Destination> Transport for DestinationTransport<C, D> {
    fn take(&mut self, message: &[u8], _: Settings, _: Observer<'_>) -> Result<(), Error> {
        self.is_holding_current = false;
        match self.send(message) {
            Ok(()) => {
                self.delivery.sent += 1;
                self.introductions.note(message);
            }
            Err(
                error
                @ (Error::TooLarge { .. } | Error::Encode(_) | Error::Decode(_) | Error::Refused { .. }),
            ) => {
                (self.delivery.dropped, self.delivery.errors) =
                    (self.delivery.dropped + 1, self.delivery.errors + 1);
                self.refusal = Some(error);
            }
            Err(error) => {
                self.destination.take().inspect(|failed| self.write_off(failed, None));
                return Err(error);
            }
        }
        Ok(())
    }

    /// What a destination has taken cannot be given to another, so a failure here is final.
    fn close(&mut self, _: Settings, _: Observer<'_>) -> Result<(), Error> {
        if let Some(mut destination) = self.destination.take() {
            let failure = destination.close().err();
            (self.delivery.errors, self.is_holding_current) =
                (self.delivery.errors + u64::from(failure.is_some()), false);
            self.write_off(&destination, failure);
        }
        Ok(())
    }

    fn delivery(&self) -> Delivery {
        self.delivery
    }

    fn take_refusal(&mut self) -> Option<Error> {
        self.refusal.take()
    }
}
