//! The three addresses of the live page. None of them names a file.

use std::convert::Infallible;
use std::io;
use std::str::FromStr;
use std::sync::mpsc::SyncSender;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE, HOST, HeaderValue, X_CONTENT_TYPE_OPTIONS};
use hyper::http::uri::Authority;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};

use super::{Asked, Question};

const TEXT: &str = "text/plain; charset=utf-8";
/// Accepting fails while there are too many open files.
const PAUSE: Duration = Duration::from_millis(100);

pub fn serve(listener: std::net::TcpListener, asker: &SyncSender<Asked>) -> io::Result<Infallible> {
    listener.set_nonblocking(true)?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(PAUSE).await;
                continue;
            };
            let asker = asker.clone();
            let service = service_fn(move |request| respond(request, asker.clone()));
            tokio::spawn(
                http1::Builder::new()
                    .timer(TokioTimer::new())
                    .serve_connection(TokioIo::new(stream), service),
            );
        }
    })
}

async fn respond(
    request: Request<Incoming>,
    asker: SyncSender<Asked>,
) -> Result<Response<Full<Bytes>>, Infallible> {
    let (status, kind, body) = match question(&request) {
        Ok(question) => ask(question, &asker).await,
        Err((status, reason)) => (status, TEXT, reason.into()),
    };
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    let headers = [
        (CONTENT_TYPE, kind),
        (CACHE_CONTROL, "no-store"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (ALLOW, "GET, HEAD"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    Ok(response)
}

async fn ask(question: Question, asker: &SyncSender<Asked>) -> (StatusCode, &'static str, String) {
    let kind =
        if matches!(question, Question::Page) { "text/html; charset=utf-8" } else { "application/json" };
    let (reply, answer) = tokio::sync::oneshot::channel();
    // A question that finds no room is dropped, and its answer with it.
    drop(asker.try_send((question, reply)));
    match answer.await {
        Ok(Ok(Some(body))) => (StatusCode::OK, kind, body),
        Ok(Ok(None)) => (StatusCode::NO_CONTENT, kind, String::new()),
        Ok(Err(error)) => (StatusCode::INTERNAL_SERVER_ERROR, TEXT, format!("{error:#}\n")),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, TEXT, "too many requests are waiting\n".into()),
    }
}

fn question(request: &Request<Incoming>) -> Result<Question, (StatusCode, &'static str)> {
    // Another site could point its own name at this address, and then read the runs. A tunnel may change the port.
    let host = request.headers().get(HOST).and_then(|it| Authority::try_from(it.as_bytes()).ok());
    let is_own = |host: Authority| {
        ["127.0.0.1", "localhost", "[::1]"].iter().any(|it| it.eq_ignore_ascii_case(host.host()))
    };
    if !host.filter(|it| !it.as_str().contains('@')).is_some_and(is_own) {
        return Err((StatusCode::FORBIDDEN, "the host has to be 127.0.0.1 or localhost\n"));
    }
    if !matches!(*request.method(), Method::GET | Method::HEAD) {
        return Err((StatusCode::METHOD_NOT_ALLOWED, "this server only shows runs\n"));
    }
    let model = number(request, "model");
    match request.uri().path() {
        "/" => Ok(Question::Page),
        "/data" => Ok(Question::Data { known: number(request, "known"), model }),
        "/detail" => match number(request, "from").zip(number(request, "to")) {
            Some((from, to)) => Ok(Question::Detail { range: from..=to, model }),
            None => Err((StatusCode::BAD_REQUEST, "`from` and `to` have to be whole numbers\n")),
        },
        _ => Err((StatusCode::NOT_FOUND, "the page is at /\n")),
    }
}

fn number<T: FromStr>(request: &Request<Incoming>, key: &str) -> Option<T> {
    request.uri().query()?.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('=')?.parse().ok())
}
