//! Writing for a recorder, which no failure may stop.

use crate::collect::Destination;
use crate::io::Error;
use crate::report::{Encode, Message, StaticInfo, StorageMetadata};

/// The destination, and what has gone wrong with it.
pub struct Outlet<D: Destination> {
    pub destination: D,
    /// The messages that introduce the run, last first, until the destination takes them.
    unsent: Vec<Message>,
    pub first_error: Option<Error>,
    pub error_count: u64,
    is_closed: bool,
}

impl<D: Destination> Outlet<D> {
    /// Introduces the run.
    pub fn open(destination: D, info: &StaticInfo) -> Self {
        let mut metadata = StorageMetadata::new("", "");
        metadata.set_origin(info.origin());
        let unsent = vec![info.clone().into(), metadata.into()];
        let mut outlet = Self { destination, unsent, first_error: None, error_count: 0, is_closed: false };
        outlet.introduce();
        outlet.flush();
        outlet
    }

    fn note(&mut self, result: Result<(), Error>) {
        if let Err(error) = result {
            self.error_count += 1;
            self.first_error.get_or_insert(error);
        }
    }

    fn introduce(&mut self) {
        while let Some(message) = self.unsent.pop() {
            let result = self.destination.write(&message);
            // A message that is over a limit will never go through.
            if matches!(result, Err(Error::Io(_) | Error::QueueFull)) {
                self.unsent.push(message);
                return self.note(result);
            }
            self.note(result);
        }
    }

    pub fn write(&mut self, message: &impl Encode) {
        self.introduce();
        let result = self.destination.write(message);
        self.note(result);
    }

    pub fn flush(&mut self) {
        let result = self.destination.flush();
        self.note(result);
    }

    pub fn close(&mut self) {
        if !std::mem::replace(&mut self.is_closed, true) {
            let result = self.destination.close();
            // A full queue is only a symptom, and closing tells the count and the cause.
            if result.is_err() {
                self.first_error.take_if(|error| matches!(error, Error::QueueFull));
            }
            self.note(result);
        }
    }
}

impl<D: Destination> Drop for Outlet<D> {
    fn drop(&mut self) {
        self.close();
    }
}
