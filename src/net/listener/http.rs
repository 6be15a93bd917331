//! One HTTP connection, from DL4J's remote router or from a sender of our own.

use std::convert::Infallible;
use std::fmt::Display;
use std::pin::{Pin, pin};
use std::sync::Arc;

use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{ALLOW, CONNECTION, CONTENT_TYPE, HeaderName, HeaderValue, SERVER};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_io_timeout::TimeoutWriter;

use super::Rejection;
use super::frames::Intake;
use super::server::{FREE_BUFFER, LAST_ANSWER, Reservation, Server};
use crate::dl4j::{Envelope, EnvelopeError};
use crate::net::exchange::{Inbox, shown};
use crate::net::{HTTP_BATCH_LEN, HTTP_FRAMES, HTTP_OFFER, HTTP_PATH};

/// The response header that says why a post was skipped although it is answered with 200.
const SKIPPED: &str = "statwire-skipped";
/// Room for the envelope's keys, type and class.
const ENVELOPE_OVERHEAD: usize = 4096;
const MAX_HEADER_BYTES: usize = 64 << 10;

pub async fn receive(stream: TcpStream, peer: String, server: Arc<Server>) {
    // A peer that never reads its answers must not hold its connection for ever.
    let mut stream = pin!(TimeoutWriter::new(stream));
    stream.as_mut().set_timeout_pinned(Some(server.options.timeout));
    match serve(stream.as_mut(), &peer, &server).await {
        Some(Ok(())) => {}
        Some(Err(error)) if error.is_parse() => server.reject(Rejection::BadRequest, &peer, &error),
        _ => return,
    }
    // Closing on the unread rest of a refused request would reset the connection, and the peer
    // would never see the answer.
    let mut sink = tokio::io::sink();
    server.until_stopped(timeout(server.options.timeout, tokio::io::copy(&mut stream, &mut sink))).await;
}

async fn serve(
    stream: Pin<&mut TimeoutWriter<TcpStream>>,
    peer: &str,
    server: &Server,
) -> Option<hyper::Result<()>> {
    let service = service_fn(|request| async { Ok::<_, Infallible>(respond(request, peer, server).await) });
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(server.options.timeout)
            .max_buf_size(MAX_HEADER_BYTES)
            .half_close(true)
            .serve_connection(TokioIo::new(stream), service)
    );
    if let Some(result) = server.until_stopped(connection.as_mut()).await {
        return Some(result);
    }
    // This closes an idle connection, and lets a request that has begun get its answer.
    connection.as_mut().graceful_shutdown();
    match server.until_deadline(connection.as_mut()).await {
        None => timeout(LAST_ANSWER, connection).await.ok(),
        result => result,
    }
}

struct Refusal {
    status: StatusCode,
    reason: Rejection,
    cause: String,
}

fn refusal(status: StatusCode, reason: Rejection, cause: impl Display) -> Refusal {
    Refusal { status, reason, cause: shown(cause.to_string().as_bytes()) }
}

async fn respond(request: Request<Incoming>, peer: &str, server: &Server) -> Response<Full<Bytes>> {
    let stored = server.until_deadline(store(request, peer, server)).await.unwrap_or_else(|| {
        Err(refusal(StatusCode::SERVICE_UNAVAILABLE, Rejection::CutOff, "the listener is stopping"))
    });
    let mut response = Response::new(Full::default());
    let (status, body) = match stored {
        Ok(Some(answer)) => (StatusCode::OK, answer),
        Ok(None) => (StatusCode::INSUFFICIENT_STORAGE, format!("{}\n", Rejection::LogFailed).into()),
        Err(Refusal { status, reason, cause }) => {
            server.reject(reason, peer, &cause);
            // DL4J's router never reads the body of a 200, so sending one would leak the router's socket.
            let note = HeaderValue::from_str(&cause).ok().filter(|_| status == StatusCode::OK);
            response.headers_mut().extend(note.map(|note| (HeaderName::from_static(SKIPPED), note)));
            (status, if status == StatusCode::OK { Bytes::new() } else { format!("{cause}\n").into() })
        }
    };
    *response.body_mut() = Full::new(body);
    response.headers_mut().insert(SERVER, HeaderValue::from_static("statwire"));
    response.headers_mut().insert(HTTP_OFFER, HeaderValue::from_static(HTTP_FRAMES));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    if !matches!(status, StatusCode::OK | StatusCode::BAD_REQUEST) {
        // The body may be unread, so the connection cannot carry another request.
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    if status == StatusCode::METHOD_NOT_ALLOWED {
        response.headers_mut().insert(ALLOW, HeaderValue::from_static("POST"));
    }
    response
}

/// Checks a request, stores its messages and gives the answer's body. `None` if the log could not be written.
async fn store(request: Request<Incoming>, peer: &str, server: &Server) -> Result<Option<Bytes>, Refusal> {
    let bad_request = |status, cause: &str| Err(refusal(status, Rejection::BadRequest, cause));
    if request.uri().path() != HTTP_PATH {
        return bad_request(StatusCode::NOT_FOUND, &format!("reports go to {HTTP_PATH}"));
    }
    if request.method() == Method::OPTIONS {
        return Ok(Some(Bytes::new()));
    }
    if request.method() != Method::POST {
        return bad_request(StatusCode::METHOD_NOT_ALLOWED, "reports are sent with POST");
    }
    let content_type =
        request.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    if content_type == Some(HTTP_FRAMES) {
        let most = server.options.limit.saturating_add(HTTP_BATCH_LEN + ENVELOPE_OVERHEAD);
        let ((body, _reservation), mut intake) =
            (read_body(request.into_body(), most, server).await?, Intake::new(peer, server));
        intake
            .store(&body)
            .err()
            .iter()
            .for_each(|reason| intake.answer.extend_from_slice(&Inbox::hang_up(reason)));
        return Ok(Some(intake.answer.freeze()));
    }
    if !content_type.is_some_and(|name| name.trim().eq_ignore_ascii_case("application/json")) {
        return bad_request(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "the content type has to be application/json",
        );
    }

    let most = server.options.limit.div_ceil(3).saturating_mul(4).saturating_add(ENVELOPE_OVERHEAD);
    let (body, _reservation) = read_body(request.into_body(), most, server).await?;
    let malformed = |cause: &dyn Display| refusal(StatusCode::BAD_REQUEST, Rejection::Invalid, cause);
    // The parser would quote all of a bare string in its error.
    if body.trim_ascii_start().starts_with(b"\"") {
        return Err(malformed(&"expected an object, found a string"));
    }
    let envelope: Envelope = serde_json::from_slice(&body).map_err(|error| malformed(&error))?;
    // The envelope has its own copy and opening it makes another. Three would exceed the reservation.
    drop(body);
    match envelope.open(&mut Vec::new()) {
        Ok(frame) if frame.bytes.len() > server.options.limit => Err(too_large(server)),
        Ok(frame) => {
            let mut batch = server.batch();
            batch.append(frame.bytes);
            Ok(batch.commit().then(Bytes::new))
        }
        Err(error @ EnvelopeError::ForeignClass) => {
            Err(refusal(StatusCode::OK, Rejection::ForeignClass, error))
        }
        Err(error) => Err(malformed(&error)),
    }
}

fn too_large(server: &Server) -> Refusal {
    refusal(
        StatusCode::PAYLOAD_TOO_LARGE,
        Rejection::TooLarge,
        format_args!("the limit is {} bytes a message", server.options.limit),
    )
}

async fn read_body(
    mut body: Incoming,
    most: usize,
    server: &Server,
) -> Result<(Vec<u8>, Option<Reservation<'_>>), Refusal> {
    let expected = body.size_hint().exact().map_or(most, |len| usize::try_from(len).unwrap_or(usize::MAX));
    if expected > most {
        return Err(too_large(server));
    }
    let (mut bytes, mut reservation) = (Vec::new(), None);
    loop {
        let piece = match server.in_time(reservation.as_ref(), body.frame()).await {
            Some(Some(Ok(piece))) => piece.into_data().unwrap_or_default(),
            Some(None) => return Ok((bytes, reservation)),
            Some(Some(Err(error))) => return Err(refusal(StatusCode::BAD_REQUEST, Rejection::CutOff, error)),
            None => {
                return Err(refusal(StatusCode::REQUEST_TIMEOUT, Rejection::TimedOut, "the body stalled"));
            }
        };
        let len = bytes.len() + piece.len();
        if len > most {
            return Err(too_large(server));
        }
        if len > FREE_BUFFER && reservation.is_none() {
            reservation = server.reserve(expected).await;
            // For a body of unknown length `expected` is the limit, which may be too much to allocate.
            let _ = bytes.try_reserve_exact(expected.saturating_sub(bytes.len()));
        }
        bytes.extend_from_slice(&piece);
    }
}
