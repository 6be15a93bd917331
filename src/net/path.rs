//! The one way that messages are sent: an outbox, a link that empties it, and the retries.

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use super::exchange::Outbox;
use super::socket::Socket;
use super::{Address, Notice};
use crate::StepView;
use crate::io::Error;

pub type Observer<'a> = &'a mut dyn FnMut(Notice<'_>);

/// What a call has to achieve, beyond passing on every message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// At most so many bytes are unconfirmed.
    Held(usize),
    Closed,
}

/// A kind of receiver.
pub trait Link {
    /// Makes sure of a connection, and says whether it is a new one.
    fn connect(&mut self) -> Result<bool, Error>;

    /// Passes some messages on, or takes in some answers. It waits only briefly if there are none.
    fn advance(&mut self, outbox: &mut Outbox, goal: Goal, observer: Observer<'_>) -> Result<(), Error>;

    /// Called once the outbox is empty.
    fn close(&mut self, outbox: &mut Outbox, observer: Observer<'_>);

    /// Only a link that may lead to DL4J's UI has options for that.
    fn ui_options(&mut self) -> Option<&mut UiOptions> {
        None
    }
}

#[derive(Default)]
#[cfg_attr(not(feature = "http"), allow(dead_code))]
pub struct UiOptions {
    pub old_classes: bool,
    /// Chooses the steps to post.
    #[expect(clippy::type_complexity, reason = "it is named only here")]
    pub steps: Option<Box<dyn FnMut(&StepView<'_>) -> bool + Send>>,
}

pub fn link_to(address: Address, timeout: Duration) -> Result<Box<dyn Link + Send>, Error> {
    match address {
        #[cfg(feature = "http")]
        Address::Http(url) => Ok(Box::new(super::poster::Poster::new(&url, timeout)?)),
        #[cfg(not(feature = "http"))]
        Address::Http(_) => {
            Err(io::Error::new(ErrorKind::Unsupported, "posting needs statwire's feature `http`").into())
        }
        socket => Ok(Box::new(Socket::new(socket, timeout))),
    }
}

/// What the owner of a path makes of its progress and its failures.
pub trait Owner {
    fn notice(&mut self, notice: Notice<'_>);

    fn progress(&mut self, _: &mut Outbox) {}

    /// Waits for up to `pause` before another attempt, or gives the error back to end the call.
    fn retry(&mut self, error: Error, pause: Duration) -> Result<(), Error>;
}

pub struct Path<L: ?Sized> {
    pub outbox: Outbox,
    pub link: Box<L>,
    /// How long the receiver may make no progress.
    timeout: Duration,
    /// The pause before a retry doubles from the first to the second, and starts again after progress.
    pauses: [Duration; 2],
    pause: Duration,
}

impl<L: Link + ?Sized> Path<L> {
    pub fn new(link: Box<L>, timeout: Duration, pauses: [Duration; 2]) -> Self {
        Self { outbox: Outbox::default(), link, timeout, pauses, pause: pauses[0] }
    }

    pub fn connect(&mut self) -> Result<(), Error> {
        self.link.connect().map(|is_new| _ = is_new.then(|| self.outbox.reconnect()))
    }

    pub fn reach(&mut self, goal: Goal, owner: &mut impl Owner) -> Result<(), Error> {
        while let Err(error) = self.attempt(goal, owner) {
            self.outbox.count_error();
            owner.progress(&mut self.outbox);
            let pause = self.pause;
            self.pause = self.pauses[1].min(2 * pause);
            owner.retry(error, pause).inspect_err(|_| self.pause = self.pauses[0])?;
        }
        if goal == Goal::Closed {
            self.link.close(&mut self.outbox, &mut |notice| owner.notice(notice));
        }
        owner.progress(&mut self.outbox);
        Ok(())
    }

    fn attempt(&mut self, goal: Goal, owner: &mut impl Owner) -> Result<(), Error> {
        let (most, mut since) = (if let Goal::Held(most) = goal { most } else { 0 }, Instant::now());
        let held = |outbox: &Outbox| outbox.delivery().queued + outbox.delivery().unconfirmed;
        while self.outbox.size() > 0 {
            self.connect()?;
            let before = (self.outbox.size(), self.outbox.backlog(), held(&self.outbox));
            let advanced = self.link.advance(&mut self.outbox, goal, &mut |notice| owner.notice(notice));
            if held(&self.outbox) < before.2 {
                self.pause = self.pauses[0];
            }
            // If every message was answered, a failure after that does not matter.
            advanced.or_else(|error| if self.outbox.size() == 0 { Ok(()) } else { Err(error) })?;
            owner.progress(&mut self.outbox);
            if self.outbox.backlog() == 0 && self.outbox.size() <= most {
                break;
            }
            if (self.outbox.size(), self.outbox.backlog()) != (before.0, before.1) {
                since = Instant::now();
            } else if since.elapsed() >= self.timeout {
                self.link.close(&mut self.outbox, &mut |_| {});
                let problem = format!("the listener has not answered for {:?}", self.timeout);
                return Err(io::Error::new(ErrorKind::TimedOut, problem).into());
            }
        }
        Ok(())
    }
}
