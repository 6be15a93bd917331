//! The listener, which appends the messages of many peers to one log.
//!
//! The task that reads a message also writes it. While the disk is busy nothing is read, so a slow
//! disk pushes back on the peers through their sockets.

mod accept;
mod counts;
mod frames;
mod http;
mod server;
mod socket;

use std::fmt;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;

use super::{Address, Notice};
use crate::io::{DEFAULT_MAX_MESSAGE_LEN, Error, LogWriter};
pub use counts::{ListenerCounts, Rejection};
use server::{Options, Server};
use socket::{Endpoint, Socket};

/// Appends what any number of peers send to one log, and acknowledges it to the peers that ask for that.
///
/// There is no authentication: whoever can reach an address can write to the log.
///
/// ```
/// use statwire::net::{Listener, Sender};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("run.statwire");
/// let listener = Listener::builder().with_tcp("127.0.0.1:0".parse()?).open(&path)?;
/// let (address, handle) = (listener.addresses()[0].clone(), listener.handle());
/// let thread = std::thread::spawn(|| listener.run());
///
/// let mut sender = Sender::connect(address)?;
/// sender.write(&statwire::StatsReport::new("run-1", "worker-0"))?;
/// sender.close()?;
///
/// handle.stop();
/// assert_eq!(thread.join().expect("the listener does not panic")?.accepted, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Listener {
    sockets: Vec<Socket>,
    addresses: Vec<Address>,
    dropped_tail: Option<std::ops::Range<u64>>,
    server: Arc<Server>,
}

/// The options of a [`Listener`], from [`Listener::builder`].
#[must_use]
pub struct ListenerBuilder {
    endpoints: Vec<Endpoint>,
    options: Options,
}

/// Stops a [`Listener`], reopens its log or reads its counts, from any thread.
#[derive(Clone)]
pub struct ListenerHandle(Arc<Server>);

impl ListenerBuilder {
    /// Takes SOFH frames over TCP. With port 0, [`Listener::addresses`] tells which port it got.
    pub fn with_tcp(mut self, address: SocketAddr) -> Self {
        self.endpoints.push(Endpoint::Tcp(address));
        self
    }

    /// Takes SOFH frames over a Unix socket, whose file is removed at the end.
    pub fn with_unix(mut self, path: impl Into<PathBuf>) -> Self {
        self.endpoints.push(Endpoint::Unix(path.into()));
        self
    }

    /// Takes the posts of DL4J's remote router, and those of statwire's own senders.
    pub fn with_http(mut self, address: SocketAddr) -> Self {
        self.endpoints.push(Endpoint::Http(address));
        self
    }

    /// Refuses longer messages. The default is [`DEFAULT_MAX_MESSAGE_LEN`].
    pub fn with_max_message_len(mut self, limit: usize) -> Self {
        self.options.limit = limit;
        self
    }

    /// How many peers to serve at once, at least 1. Further ones wait. The default is 1,000.
    pub fn with_max_connections(mut self, count: u16) -> Self {
        self.options.max_connections = count.max(1);
        self
    }

    /// How long a peer may stall inside a message, or idle over HTTP. The default is 30 seconds.
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.options.timeout = timeout.min(Duration::from_secs(u32::MAX.into()));
        self
    }

    /// Whether to store messages of other schemas too. Unknown kinds of statwire's own schema are always
    /// stored.
    pub fn with_keep_foreign(mut self, on: bool) -> Self {
        self.options.keeps_foreign = on;
        self
    }

    /// Calls `observer` for each rejection and each reopened log, and the first time that peers have to wait
    /// at an address.
    pub fn with_observer(mut self, observer: impl Fn(Notice<'_>) + Send + Sync + 'static) -> Self {
        self.options.observer = Box::new(observer);
        self
    }

    /// Binds every address, and then opens or creates the log. Peers can connect from now on.
    ///
    /// # Errors
    ///
    /// An address cannot be bound, or as [`LogWriter::open`].
    pub fn open(self, log: impl AsRef<Path>) -> Result<Listener, Error> {
        let (sockets, addresses) = self.endpoints.iter().map(Endpoint::bind).collect::<Result<_, _>>()?;
        let log =
            if self.options.keeps_foreign { LogWriter::open_foreign(log) } else { LogWriter::open(log) }?;
        let dropped_tail = log.dropped_tail();
        Ok(Listener { sockets, addresses, dropped_tail, server: Arc::new(Server::new(log, self.options)) })
    }
}

impl Listener {
    /// A builder, to choose the addresses and the limits.
    pub fn builder() -> ListenerBuilder {
        let options = Options {
            limit: DEFAULT_MAX_MESSAGE_LEN,
            timeout: Duration::from_secs(30),
            max_connections: 1000,
            keeps_foreign: false,
            observer: Box::new(|_| {}),
        };
        ListenerBuilder { endpoints: Vec::new(), options }
    }

    /// The bound addresses, in the order that they were given to the builder.
    pub fn addresses(&self) -> &[Address] {
        &self.addresses
    }

    /// As [`LogWriter::dropped_tail`].
    pub fn dropped_tail(&self) -> Option<std::ops::Range<u64>> {
        self.dropped_tail.clone()
    }

    /// A way to stop it, to rotate its log and to read its counts.
    pub fn handle(&self) -> ListenerHandle {
        ListenerHandle(self.server.clone())
    }

    /// Serves on this thread until it is stopped, and then syncs the log.
    ///
    /// # Errors
    ///
    /// The log cannot be written, which also stops the listener. Or it was deleted or truncated on the way, which does
    /// not. The handle still has the counts.
    pub fn run(self) -> Result<ListenerCounts, Error> {
        // A thread of its own lets this be called from anywhere, even inside another runtime.
        let serve =
            || tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(self.serve());
        std::thread::scope(|scope| {
            let thread =
                std::thread::Builder::new().name("statwire-listener".into()).spawn_scoped(scope, serve)?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// Like [`run`](Self::run), in a Tokio runtime that has I/O and time enabled. It writes the log
    /// with blocking calls.
    ///
    /// # Errors
    ///
    /// As [`run`](Self::run).
    pub async fn serve(self) -> Result<ListenerCounts, Error> {
        let mut tasks = JoinSet::new();
        for socket in self.sockets {
            socket.spawn(&mut tasks, self.server.clone())?;
        }
        self.server.stopping().await;
        tasks.join_all().await;
        self.server.finish().map(|()| self.server.counts())
    }
}

impl ListenerHandle {
    /// Tells the listener to stop. It first stores what has arrived, for at most 5 seconds. This call does
    /// not wait.
    pub fn stop(&self) {
        self.0.stop();
    }

    /// Begins a new log now if the old one was renamed or deleted. The next message would do so too.
    pub fn reopen(&self) {
        self.0.reopen();
    }

    /// The counts so far.
    pub fn counts(&self) -> ListenerCounts {
        self.0.counts()
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listener").field("addresses", &self.addresses).finish_non_exhaustive()
    }
}

impl fmt::Debug for ListenerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ListenerBuilder").field("endpoints", &self.endpoints).finish_non_exhaustive()
    }
}

impl fmt::Debug for ListenerHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ListenerHandle").field(&self.counts()).finish()
    }
}
