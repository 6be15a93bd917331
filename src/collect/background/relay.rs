//! Carrying messages to any destination, and to a new one after each failure.

use crate::collect::Destination;
use crate::io::{Error, Record};
use crate::net::carrier::{Carrier, Delivery, Introductions, Settings};
use crate::net::notice::Observer;

pub struct Relay<C, D> {
    connect: C,
    destination: Option<D>,
    introductions: Introductions,
    delivery: Delivery,
    refusal: Option<Error>,
}

impl<C: FnMut() -> Result<D, Error>, D: Destination> Relay<C, D> {
    pub fn new(connect: C) -> Self {
        let (introductions, delivery) = Default::default();
        Self { connect, destination: None, introductions, delivery, refusal: None }
    }

    fn send(&mut self, message: &[u8]) -> Result<(), Error> {
        let write = |destination: &mut D, bytes| destination.write(&Record { range: 0..0, bytes });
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
        destination.flush()
    }
}

impl<C: FnMut() -> Result<D, Error>, D: Destination> Carrier for Relay<C, D> {
    fn take(&mut self, message: &[u8], _: Settings, _: Observer<'_>) -> Result<(), Error> {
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
                self.destination = None;
                return Err(error);
            }
        }
        Ok(())
    }

    /// What a destination has taken cannot be given to another, so a failure here is final.
    fn close(&mut self, _: Settings, _: Observer<'_>) -> Result<(), Error> {
        if let Some(Err(error)) = self.destination.take().map(|mut destination| destination.close()) {
            self.delivery.errors += 1;
            self.refusal = Some(error);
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
