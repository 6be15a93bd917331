//! Where a command writes: a file of `Outputs`, standard output, or a device.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::Once;

use crate::export::Outputs;
use crate::io::Writer;
use anyhow::{Context, Result, ensure};
use same_file::Handle;

use crate::cli::args::FramedOutput;
use crate::cli::paths::is_standard;

pub struct Output {
    name: String,
    /// `None` for standard output.
    file: Option<File>,
    /// Until the file is in its place.
    staged: Option<Outputs>,
}

/// Marks a closed standard output, as after `| head`, which is no failure. A closed socket is.
#[derive(Debug, thiserror::Error)]
#[error("standard output is closed")]
struct ReaderLeft;

pub fn reader_has_left(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let io = match cause.downcast_ref() {
            Some(crate::io::Error::Io(error)) => Some(error),
            _ => cause.downcast_ref::<io::Error>(),
        };
        io.and_then(io::Error::get_ref).is_some_and(|inner| inner.is::<ReaderLeft>())
    })
}

/// A command's files, of which Ctrl-C leaves none behind.
pub fn outputs(inputs: &[impl AsRef<Path>], force: bool) -> Outputs {
    static WATCHING: Once = Once::new();
    WATCHING.call_once(watch_for_interruption);
    Outputs::default().with_inputs(inputs.iter().map(AsRef::as_ref)).with_replacing(force)
}

#[cfg(unix)]
fn watch_for_interruption() {
    use signal_hook::consts::{SIGINT, SIGTERM};

    if let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) {
        let end =
            |signal| Outputs::remove_all_and(|| _ = signal_hook::low_level::emulate_default_handler(signal));
        std::thread::spawn(move || signals.forever().for_each(end));
    }
}

#[cfg(not(unix))]
fn watch_for_interruption() {
    let wait = || {
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(tokio::signal::ctrl_c())
    };
    std::thread::spawn(move || wait().map(|()| Outputs::remove_all_and(|| std::process::exit(130))));
}

impl Output {
    pub fn stdout(inputs: &[impl AsRef<Path>]) -> Result<Self> {
        let name = "standard output";
        if let Ok(file) = Handle::stdout().and_then(|stdout| stdout.as_file().try_clone()) {
            Outputs::default().with_inputs(inputs.iter().map(AsRef::as_ref)).refuse_input(file, name)?;
        }
        Ok(Self { name: name.into(), file: None, staged: None })
    }

    pub fn create(path: &Path, inputs: &[impl AsRef<Path>], force: bool) -> Result<Self> {
        if is_standard(path) {
            return Self::stdout(inputs);
        }
        let name = path.display().to_string();
        if path.metadata().is_ok_and(|file| !file.is_file()) {
            let file =
                File::options().write(true).open(path).with_context(|| format!("cannot write {name}"))?;
            return Ok(Self { name, file: Some(file), staged: None });
        }
        let mut outputs = outputs(inputs, force);
        Ok(Self { name, file: Some(outputs.create(path)?), staged: Some(outputs) })
    }

    pub fn is_terminal(&self) -> bool {
        self.file.as_ref().map_or_else(|| io::stdout().is_terminal(), File::is_terminal)
    }

    /// Puts the output in its place, where it may go on growing. Without this, a new file is removed and an old
    /// one kept.
    pub fn finish(&mut self) -> Result<()> {
        self.flush()?;
        if let Some((file, mut outputs)) = self.file.as_ref().zip(self.staged.take()) {
            crate::io::sync(file).with_context(|| format!("cannot write {}", self.name))?;
            outputs.publish()?;
        }
        Ok(())
    }

    fn with_target<T>(&mut self, action: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        let result = match &mut self.file {
            None => action(&mut io::stdout()),
            Some(file) => action(file),
        };
        result.map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe if self.file.is_none() => io::Error::new(error.kind(), ReaderLeft),
            kind => io::Error::new(kind, format!("cannot write {}: {error}", self.name)),
        })
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.with_target(|target| target.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.with_target(|target| target.flush())
    }
}

/// Lets `fill` write messages, and keeps the output only if it succeeds.
pub fn write_framed<T>(
    args: &FramedOutput,
    inputs: &[impl AsRef<Path>],
    limit: usize,
    fill: impl FnOnce(&mut Writer<&mut Output>) -> Result<T>,
) -> Result<T> {
    ensure!(
        !(is_standard(&args.output) && io::stdout().is_terminal()),
        "the output is binary; send it to a file or a pipe"
    );
    let mut output = Output::create(&args.output, inputs, args.force)?;
    let mut writer = Writer::new(&mut output, args.framing.into()).with_max_message_len(limit);
    let result = fill(&mut writer)?;
    writer.flush()?;
    drop(writer);
    output.finish().map(|()| result)
}
