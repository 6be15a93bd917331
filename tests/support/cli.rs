//! Running the `statwire` binary.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

/// How long to wait for what should happen at once. It only turns a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub const BINARY: &str = env!("CARGO_BIN_EXE_statwire");

/// A temporary folder to run commands in. Their arguments are split at spaces.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The names of its files, sorted.
    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(args.split_whitespace()).current_dir(&self.0);
        command
    }

    /// A shell script, in which `$0` is the binary.
    pub fn shell(&self, script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script, BINARY]).current_dir(&self.0);
        command
    }

    pub fn run(&self, args: &str) -> Outcome {
        self.pipe(args, b"")
    }

    /// Runs a command with `input` on its standard input.
    pub fn pipe(&self, args: &str, input: impl AsRef<[u8]>) -> Outcome {
        let mut running = Running::start(self.command(args));
        let (mut stdin, input) = (running.stdin(), input.as_ref().to_vec());
        // A command may end without reading it all.
        thread::spawn(move || stdin.write_all(&input));
        running.wait()
    }

    /// Starts `statwire listen` and waits until every listener is up.
    pub fn listen(&self, args: &str) -> Listener {
        let count = args.split_whitespace().filter(|arg| ["--tcp", "--unix", "--http"].contains(arg)).count();
        Listener::start(self.command(&format!("listen {args}")), count)
    }
}

#[derive(Debug)]
pub struct Outcome {
    /// `None` after death by a signal.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Outcome {
    /// Asserts the exit status, and that standard error holds `text`.
    #[track_caller]
    pub fn ends(self, code: i32, text: &str) -> Self {
        assert!(self.code == Some(code) && self.stderr.contains(text), "{:?}: {}", self.code, self.stderr);
        self
    }

    /// Asserts success without a word on standard error.
    #[track_caller]
    pub fn quiet(self) -> Self {
        assert_eq!((self.code, &*self.stderr), (Some(0), ""));
        self
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.stdout).unwrap()
    }
}

/// One output of a process, read by a thread so that the process never blocks on it.
struct Lines {
    incoming: Receiver<Vec<u8>>,
    all: Vec<u8>,
}

impl Lines {
    fn of(source: impl Read + Send + 'static) -> Self {
        let (mut source, (sender, incoming)) = (BufReader::new(source), mpsc::channel());
        thread::spawn(move || {
            let mut line = Vec::new();
            while source.read_until(b'\n', &mut line).unwrap() > 0 && sender.send(line.split_off(0)).is_ok() {
            }
        });
        Self { incoming, all: Vec::new() }
    }

    #[track_caller]
    fn next(&mut self) -> Option<String> {
        let line = self.incoming.recv_timeout(PATIENCE);
        assert!(
            line != Err(RecvTimeoutError::Timeout),
            "stuck after: {}",
            String::from_utf8_lossy(&self.all)
        );
        self.all.extend(line.iter().flatten());
        line.ok().map(|line| String::from_utf8_lossy(&line).trim_end().into())
    }

    #[track_caller]
    fn find(&mut self, text: &str) -> String {
        let found = std::iter::from_fn(|| self.next()).find(|line| line.contains(text));
        found.unwrap_or_else(|| panic!("no `{text}` in: {}", String::from_utf8_lossy(&self.all)))
    }

    fn finish(&mut self) -> Vec<u8> {
        while self.next().is_some() {}
        std::mem::take(&mut self.all)
    }
}

/// A process, which is killed when this is dropped.
pub struct Running {
    child: Child,
    stdout: Lines,
    stderr: Lines,
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (stdout, stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        Self { child, stdout: Lines::of(stdout), stderr: Lines::of(stderr) }
    }

    pub fn stdin(&mut self) -> ChildStdin {
        self.child.stdin.take().unwrap()
    }

    /// Waits for the next line of standard output.
    #[track_caller]
    pub fn line(&mut self) -> String {
        self.stdout.find("")
    }

    /// Waits for a line of standard error that holds `text`.
    #[track_caller]
    pub fn says(&mut self, text: &str) -> String {
        self.stderr.find(text)
    }

    /// Sends a signal, such as `TERM`.
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Waits for the end. The outcome also holds the lines that were waited for.
    pub fn wait(mut self) -> Outcome {
        let (stdout, stderr) = (self.stdout.finish(), self.stderr.finish());
        Outcome {
            code: self.child.wait().unwrap().code(),
            stdout,
            stderr: String::from_utf8(stderr).unwrap(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

pub struct Listener {
    pub process: Running,
    urls: Vec<String>,
}

impl Listener {
    /// Waits until `count` listeners are up.
    pub fn start(command: Command, count: usize) -> Self {
        let mut process = Running::start(command);
        let urls = (0..count).map(|_| process.says("listening on ").replace("listening on ", "")).collect();
        Self { process, urls }
    }

    /// Such as `tcp://127.0.0.1:40000` for `tcp`.
    pub fn url(&self, scheme: &str) -> &str {
        self.urls.iter().find(|url| url.starts_with(scheme)).unwrap()
    }

    pub fn connect(&self, scheme: &str) -> TcpStream {
        let socket = TcpStream::connect(self.url(scheme).split_once("://").unwrap().1).unwrap();
        socket.set_nodelay(true).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket.set_write_timeout(Some(PATIENCE)).unwrap();
        socket
    }

    /// Ends it with SIGTERM.
    pub fn stop(self) -> Outcome {
        self.process.signal("TERM");
        self.process.wait()
    }
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        thread::sleep(Duration::from_millis(2));
    }
}
