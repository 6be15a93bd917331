//! The command line.

mod frames;
mod ranking;
mod source;

use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use crate::io::{DEFAULT_MAX_MESSAGE_LEN, Framing};
use crate::net::{Address, AddressError};
use clap::error::{ContextValue, ErrorKind};
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};

use crate::cli::paths::is_standard;
use crate::cli::terminal::fit;
pub use ranking::RankingArgs;
pub use source::SourceArgs;

/// Read, write and move training statistics.
#[derive(Parser)]
#[command(
    name = "statwire",
    version,
    after_help = "\
`-` is standard input or output. Inputs are recognised by content, and a folder stands for the logs in it.
Exit status: 0; 1 for a failure or for damage, after all that was readable; 2 for wrong usage."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// The size limit of one message
    #[arg(long, global = true, value_name = "BYTES", default_value_t = DEFAULT_MAX_MESSAGE_LEN, display_order = 100)]
    pub max_message_bytes: usize,
}

impl Cli {
    /// Exits with a usage error if need be, in which the user's own text cannot steer a terminal.
    pub fn from_arguments(arguments: Vec<OsString>) -> Self {
        let mut error = match Self::try_parse_from(arguments) {
            Ok(cli) => return cli.validated(),
            Err(error) => error,
        };
        let context: Vec<_> = error.context().map(|(kind, value)| (kind, value.clone())).collect();
        for (kind, value) in context {
            let harmless = match value {
                ContextValue::String(text) => ContextValue::String(fit(&text)),
                ContextValue::Strings(texts) => {
                    ContextValue::Strings(texts.iter().map(|text| fit(text)).collect())
                }
                ContextValue::StyledStrs(tips) => {
                    ContextValue::StyledStrs(tips.iter().map(|tip| fit(&tip.to_string()).into()).collect())
                }
                other => other,
            };
            error.insert(kind, harmless);
        }
        error.exit()
    }

    /// Exits with a usage error for options that do not go together.
    fn validated(self) -> Self {
        let problem = match &self.command {
            Command::Export(export @ Export { to: ExportFormat::Tensorboard, .. })
                if is_standard(&export.output) || export.no_escape =>
            {
                "--to tensorboard writes a folder, and does not take `-o -` or --no-escape"
            }
            Command::Export(export @ Export { to: ExportFormat::Parquet, .. })
                if is_standard(&export.output) || export.follow =>
            {
                "--to parquet writes a folder once, and does not take `-o -` or --follow"
            }
            Command::Export(Export { to: ExportFormat::Html, follow: true, .. }) => {
                "--to html writes a page once, and does not take --follow; `statwire serve` shows runs as they grow"
            }
            Command::Export(export)
                if export.ranking.is_given() && !matches!(export.to, ExportFormat::Html) =>
            {
                "--by, --ascending, --descending and --best need --to html"
            }
            Command::Listen(listen) if is_standard(&listen.output) => {
                "listen appends to a file; `statwire decode --follow` prints it as it grows"
            }
            Command::Convert(Convert { keep_foreign: true, output, .. })
                if matches!(output.framing, FramingArg::Raw) =>
            {
                "--keep-foreign needs the framing log or sofh, which says where a message ends"
            }
            _ => return self,
        };
        Self::command().error(ErrorKind::ArgumentConflict, problem).exit()
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Sum an input up in one screen
    #[command(after_help = "Example:\n  statwire info run.statwire")]
    Info(Info),
    /// Rank runs, with the settings that differ
    #[command(after_help = "Example:\n  statwire compare sweep/ --by val/accuracy")]
    Compare(Compare),
    /// Show runs in a browser as they grow
    #[command(after_help = "Example:\n  statwire serve runs/ --port 8000")]
    Serve(Serve),
    /// Print an input as JSON Lines
    #[command(after_help = "Example:\n  statwire decode run.statwire | head -n 3")]
    Decode(Decode),
    /// Turn JSON into messages
    #[command(
        after_help = "Example:\n  echo '{\"iteration\": 1, \"score\": 0.5}' | statwire encode - -o run.statwire"
    )]
    Encode(Encode),
    /// Write a page of HTML, CSV, Parquet, or runs for TensorBoard
    #[command(
        after_help = "Example:\n  statwire export run.statwire --to tensorboard -o runs && tensorboard --logdir runs"
    )]
    Export(Export),
    /// Copy the messages of an input into a framing, unchanged or in DL4J's layout
    #[command(after_help = "Example:\n  statwire convert ui-stats.dl4j -o run.statwire")]
    Convert(Convert),
    /// Receive messages and append them to a log
    #[command(after_help = "Example:\n  statwire listen --tcp 7000 -o run.statwire")]
    Listen(Listen),
    /// Replay an input to a listener
    #[command(after_help = "Example:\n  statwire send run.statwire tcp://127.0.0.1:7000")]
    Send(Send),
    /// Turn an SBE schema into Rust, for checking in
    #[command(after_help = "Example:\n  statwire generate orders.xml --serde --owned -o src/orders.rs")]
    Generate(Generate),
    /// List what changed in an SBE schema, and whether old and new can read each other's messages
    #[command(
        after_help = "Exit status: 0 if each can read the other's messages, else 1.\n\nExample:\n  statwire check released/orders.xml orders.xml"
    )]
    Check(Check),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(statwire completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct Info {
    /// Print JSON, with every worker
    #[arg(long)]
    pub json: bool,
    /// Print it again whenever a log grows or appears
    #[arg(short, long)]
    pub follow: bool,
    #[command(flatten)]
    pub source: SourceArgs,
}

#[derive(Args)]
pub struct Compare {
    #[command(flatten)]
    pub ranking: RankingArgs,
    /// Show a scalar that is best when lowest; may be repeated
    #[arg(long, value_name = "TAG")]
    pub min: Vec<String>,
    /// Show a scalar that is best when highest; may be repeated
    #[arg(long, value_name = "TAG")]
    pub max: Vec<String>,
    /// Print JSON, with every setting
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub source: SourceArgs,
}

#[derive(Args)]
pub struct Export {
    /// The format
    #[arg(long, value_enum, value_name = "FORMAT")]
    pub to: ExportFormat,
    /// The HTML or CSV file, or the folder for Parquet or TensorBoard
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// Replace the output if it exists
    #[arg(long)]
    pub force: bool,
    /// Keep exporting as logs grow, appear or are rotated
    #[arg(short, long)]
    pub follow: bool,
    /// Write histograms into CSV too; the other formats always get them
    #[arg(long)]
    pub histograms: bool,
    /// Keep names exact in CSV: no ' before a formula, and control characters as they are
    #[arg(long)]
    pub no_escape: bool,
    /// Only values whose tag in TensorBoard matches, with * and ?
    #[arg(help_heading = "Filters", long, value_name = "PATTERN")]
    pub tag: Vec<String>,
    #[command(flatten)]
    pub source: SourceArgs,
    #[command(flatten)]
    pub ranking: RankingArgs,
}

#[derive(Args)]
pub struct Serve {
    /// The port on 127.0.0.1; 0 takes a free one
    #[arg(long, value_name = "N", default_value_t = 6070)]
    pub port: u16,
    /// Only named scalars that match, with * and ?
    #[arg(help_heading = "Filters", long, value_name = "PATTERN")]
    pub tag: Vec<String>,
    #[command(flatten)]
    pub source: SourceArgs,
    #[command(flatten)]
    pub ranking: RankingArgs,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum ExportFormat {
    /// One page with the findings and charts
    Html,
    /// One row for each value
    Csv,
    /// One run for each session and worker
    Tensorboard,
    /// One file for each table
    Parquet,
}

#[derive(Args)]
pub struct Decode {
    #[command(flatten)]
    pub source: SourceArgs,
    /// Keep reading as logs grow, appear or are rotated
    #[arg(short, long)]
    pub follow: bool,
    /// Decode the messages of this SBE schema instead of reports, also from captures; may be repeated
    #[arg(long, value_name = "SCHEMA", conflicts_with = "Filter")]
    pub schema: Vec<PathBuf>,
    #[command(flatten)]
    pub frames: frames::FrameArgs,
}

#[derive(Args)]
pub struct Check {
    /// The schema as it was
    pub old: PathBuf,
    /// The schema as it is to be
    pub new: PathBuf,
}

#[derive(Args)]
pub struct Generate {
    /// An SBE 1.0 schema
    pub schema: PathBuf,
    /// The Rust file. It is replaced if statwire generated it
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// Replace the output whatever it holds
    #[arg(long)]
    pub force: bool,
    /// The path of the runtime crate, such as ::statwire_wire
    #[arg(long, value_name = "PATH", default_value = "::statwire")]
    pub runtime: String,
    /// Implement Serialize, and Deserialize for owned types
    #[arg(long)]
    pub serde: bool,
    /// Add an owned type for each message and entry
    #[arg(long)]
    pub owned: bool,
    /// Add owned types that implement Arbitrary
    #[arg(long)]
    pub arbitrary: bool,
    /// Add owned types that give their values as rows of flat tables
    #[arg(long)]
    pub rows: bool,
    /// Spell JSON as statwire's own messages are: flat, in snake_case, without what is absent
    #[arg(long, requires = "serde")]
    pub plain_json: bool,
    /// Only this message; may be repeated
    #[arg(long = "message", value_name = "NAME")]
    pub messages: Vec<String>,
    /// Write NUL, and not the digit, for None in a char with nullValue="0"
    #[arg(long)]
    pub nul_char: bool,
}

#[derive(Args)]
pub struct Encode {
    /// JSON Lines, an array, or objects one after another
    pub input: PathBuf,
    #[command(flatten)]
    pub output: FramedOutput,
}

#[derive(Args)]
pub struct Convert {
    #[command(flatten)]
    pub source: SourceArgs,
    #[command(flatten)]
    pub output: FramedOutput,
    /// Copy messages of other schemas too
    #[arg(long, conflicts_with = "layout")]
    pub keep_foreign: bool,
    /// Write the steps in another layout, and leave out what that has no place for
    #[arg(long, value_enum)]
    pub layout: Option<Layout>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Layout {
    /// Only DL4J's three messages, with each step as an update
    Dl4j,
}

#[derive(Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("listeners").required(true).multiple(true))]
pub struct Listen {
    /// Take SOFH frames over TCP; a bare port means loopback
    #[arg(long, value_name = "ADDR", value_parser = listen_address, group = "listeners")]
    pub tcp: Option<SocketAddr>,
    /// Take SOFH frames over a Unix socket
    #[arg(long, value_name = "PATH", group = "listeners")]
    pub unix: Option<PathBuf>,
    /// Take posts, also those of DL4J's remote router; a bare port means loopback
    #[arg(long, value_name = "ADDR", value_parser = listen_address, group = "listeners")]
    pub http: Option<SocketAddr>,
    /// The log to create or append to
    #[arg(short, long, value_name = "LOG")]
    pub output: PathBuf,
    /// How many peers to serve at once; further ones wait
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u16).range(1..))]
    pub max_connections: u16,
    /// How long a peer may stall in the middle of a message, or idle over HTTP
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: u32,
    /// Store messages of other schemas too
    #[arg(long)]
    pub keep_foreign: bool,
}

#[derive(Args)]
pub struct Send {
    #[command(flatten)]
    pub source: SourceArgs,
    /// tcp://HOST:PORT, unix://PATH, or http://HOST:PORT, which may be DL4J's UI
    #[arg(value_parser = destination)]
    pub url: Address,
    /// How often to try again after a broken connection or a failed post, with growing pauses
    #[arg(long, value_name = "N", default_value_t = 5)]
    pub retries: u8,
    /// How long the receiver may make no progress [default: 20, and 60 over HTTP]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: Option<u32>,
    /// Send messages of other schemas too
    #[arg(long)]
    pub keep_foreign: bool,
    /// Write bare frames to a socket that confirms nothing, such as `nc -l`
    #[arg(long, conflicts_with_all = ["retries", "old_dl4j"])]
    pub plain: bool,
    /// Post the class names of DL4J before 1.0.0-beta7
    #[arg(long)]
    pub old_dl4j: bool,
}

#[derive(Args)]
pub struct FramedOutput {
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// How to set the messages apart
    #[arg(long, value_enum, default_value_t = FramingArg::Log)]
    pub framing: FramingArg,
    /// Replace the output if it exists
    #[arg(long)]
    pub force: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum FramingArg {
    /// Checksummed records, for files
    Log,
    /// Length-prefixed frames, for sockets
    Sofh,
    /// Bare messages, as DL4J encodes them
    Raw,
}

impl From<FramingArg> for Framing {
    fn from(framing: FramingArg) -> Self {
        match framing {
            FramingArg::Log => Self::Log,
            FramingArg::Sofh => Self::Sofh,
            FramingArg::Raw => Self::Raw,
        }
    }
}

fn destination(text: &str) -> Result<Address, &'static str> {
    text.parse().map_err(|_: AddressError| "expected tcp://HOST:PORT, unix://PATH or http://HOST:PORT")
}

fn listen_address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.parse() {
        return Ok(SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
    }
    let addresses = text.to_socket_addrs().map_err(|error| format!("expected PORT or HOST:PORT: {error}"))?;
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "the host has no address".into())
}
