//! `statwire serve`. One thread reads the logs and makes the answers, and another speaks HTTP.

mod http;

use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::ops::RangeInclusive;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};

use crate::analysis::Found;
use crate::cli::args::Serve;
use crate::cli::source::{Health, OpenInputs, Reading};
use crate::cli::terminal::warn;
use crate::export::{LivePage, Page, Tags};
use crate::io::Error;

/// Each question has the logs read. Without any they are read this often, so that no rotation slips past.
const IDLE_PERIOD: Duration = Duration::from_secs(1);
const MAX_WAITING: usize = 64;

enum Question {
    Page,
    /// All that the page shows, unless that is still this version.
    Data {
        known: Option<u64>,
        model: Option<usize>,
    },
    Detail {
        range: RangeInclusive<i64>,
        model: Option<usize>,
    },
}

/// `None` says that nothing has changed.
type Answer = Result<Option<String>>;
type Asked = (Question, tokio::sync::oneshot::Sender<Answer>);

pub fn run(args: &Serve, limit: usize) -> Result<Health> {
    let mut page = open(args, limit)?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, args.port)).with_context(|| {
        format!("cannot serve on port {}; --port chooses another, and --port 0 a free one", args.port)
    })?;
    writeln!(std::io::stdout(), "http://{}", listener.local_addr()?)?;
    let (asker, questions) = sync_channel::<Asked>(MAX_WAITING);
    let server = std::thread::Builder::new().spawn(move || http::serve(listener, &asker))?;
    loop {
        let asked = match questions.recv_timeout(IDLE_PERIOD) {
            Ok(asked) => Some(asked),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => bail!("the server has stopped: {:?}", server.join().ok()),
        };
        if !refresh(&mut page) {
            page = open(args, limit)?;
            refresh(&mut page);
        }
        // A browser that has zoomed on no longer waits for its earlier answer.
        if let Some((question, reply)) = asked.filter(|(_, reply)| !reply.is_closed()) {
            let _ = reply.send(answer(&page, question));
        }
    }
}

fn open(args: &Serve, limit: usize) -> Result<LivePage> {
    let scan = OpenInputs::open(&args.source, limit, Reading::history(true))?.scan;
    ensure!(scan.inputs().total_len().is_some(), "serve reads files and folders, and no pipe");
    let page = Page::default().with_tags(Tags::matching(&args.tag)).with_ranking(args.ranking.build(&[]));
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    Ok(LivePage::new(page, scan, now.as_micros() as u64))
}

/// Gives `false` if what it has read no longer fits the logs.
fn refresh(page: &mut LivePage) -> bool {
    let mut is_replaced = false;
    let result = page.refresh(|it| {
        is_replaced |= matches!(it.found, Found::Failure(Error::Replaced { .. } | Error::Shrank { .. }));
        if let Some(problem) = it.problem() {
            warn(format_args!("{}: {problem}", it.input.display()));
        }
    });
    result.inspect_err(|error| warn(error)).is_ok() && !is_replaced && !page.needs_new_scan()
}

fn answer(page: &LivePage, question: Question) -> Answer {
    Ok(match question {
        Question::Page => Some(page.html()?),
        Question::Data { known, .. } if known == Some(page.version()) => None,
        Question::Data { model, .. } => Some(page.json(model)?),
        Question::Detail { range, model } => Some(page.detail(range, model)?),
    })
}
