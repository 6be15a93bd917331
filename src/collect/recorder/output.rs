//! Writing to a recorder's destination. Errors are counted and not returned, so that training goes on.

use std::io::Write;
use std::sync::Arc;

use crate::collect::{Destination, host};
use crate::io::Error;
use crate::report::{StaticInfo, StorageMetadata};
use crate::{Encode, Message, StepReport};

/// Gets each problem that the user should hear of while the run goes on.
#[derive(Clone)]
pub struct Warner(pub Arc<dyn Fn(&Error) + Send + Sync>);

impl Default for Warner {
    fn default() -> Self {
        Self(Arc::new(|problem| _ = writeln!(std::io::stderr(), "statwire: warning: {problem}")))
    }
}

impl std::fmt::Debug for Warner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Warner")
    }
}

/// The destination, and what has gone wrong with it.
pub struct Output<D: Destination> {
    pub destination: D,
    /// The storage metadata and static info, which introduce the run, and how many of them are dealt with.
    introductions: Vec<Message>,
    introduced: usize,
    /// The id of this recorder, and the number of its next message.
    writer: u64,
    sequence: u64,
    pub first_error: Option<Error>,
    pub error_count: u64,
    not_taken: u64,
    pub is_closed: bool,
    warner: Warner,
}

impl<D: Destination> Output<D> {
    /// Starts by writing the storage metadata and the static info.
    pub fn open(destination: D, info: &StaticInfo, warner: Warner) -> Self {
        let mut metadata = StorageMetadata::new("", "");
        metadata.set_origin(info.origin());
        let (writer, mut info) = (host::random_id(), info.clone());
        info.software.get_or_insert_default().runtime_uid = writer.to_string();
        let mut output = Self {
            destination,
            introductions: vec![metadata.into(), info.into()],
            introduced: 0,
            writer,
            sequence: 0,
            first_error: None,
            error_count: 0,
            not_taken: 0,
            is_closed: false,
            warner,
        };
        output.introduce();
        output.flush();
        output
    }

    fn note(&mut self, result: Result<(), Error>) {
        if let Err(error) = result {
            // What goes wrong at the end is returned at once.
            if self.error_count == 0 && !self.is_closed {
                (self.warner.0)(&error);
            }
            self.error_count += 1;
            self.first_error.get_or_insert(error);
        }
    }

    fn introduce(&mut self) {
        while let Some(message) = self.introductions.get(self.introduced) {
            let result = self.destination.write(message);
            // Only temporary failures are retried. A message that is over a limit will never go through.
            if matches!(result, Err(Error::Io(_))) || result.as_ref().is_err_and(Error::is_retryable) {
                return self.note(result);
            }
            self.introduced += 1;
            self.not_taken += u64::from(result.is_err());
            self.note(result);
        }
    }

    /// Numbers the step and writes it. Returns `false` if it is over a limit, so that the caller can try a
    /// smaller one.
    #[inline]
    pub fn write_step(&mut self, step: &mut StepReport) -> bool {
        step.writer = Some(self.writer);
        step.sequence = Some(self.sequence);
        self.sequence += 1;
        self.write(&*step)
    }

    /// Writes a message, with the iteration and a number if it has a place for them.
    pub fn write_at(&mut self, iteration: i64, mut message: Message) {
        self.sequence += u64::from(message.stamp(iteration, self.writer, self.sequence));
        self.write(&message);
    }

    fn write(&mut self, message: &impl Encode) -> bool {
        self.introduce();
        let result = self.destination.write(message);
        let fits = !matches!(result, Err(Error::TooLarge { .. } | Error::Encode(_)));
        self.not_taken += u64::from(result.is_err());
        self.note(result);
        fits
    }

    pub fn flush(&mut self) {
        let result = self.destination.flush();
        self.note(result);
        if let Some(warning) = self.destination.take_warning() {
            (self.warner.0)(&warning);
        }
    }

    pub fn lost(&self) -> u64 {
        let unsent = if self.is_closed { self.introductions.len() - self.introduced } else { 0 };
        self.not_taken + unsent as u64 + self.destination.lost()
    }

    pub fn close(&mut self) {
        if !std::mem::replace(&mut self.is_closed, true) {
            let result = self.destination.close();
            // The error of closing replaces `QueueFull`, since it gives the number of lost messages and the
            // cause.
            if result.is_err() {
                self.first_error.take_if(|error| matches!(error, Error::QueueFull));
            }
            self.note(result);
        }
    }
}
