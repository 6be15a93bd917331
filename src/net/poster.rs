//! The link over HTTP. Our own listener takes batches of the exchange's frames, and says so in its answers. Any
//! other server is taken for DL4J's UI, and gets the posts of DL4J's remote router.

use std::io;
use std::time::Duration;

use ureq::http::{Method, Request, Uri};

use super::exchange::{HELLO, Outbox, shown};
use super::path::{Goal, Link, Observer, UiOptions};
use super::{HTTP_BATCH_LEN, HTTP_FRAMES, HTTP_OFFER, HTTP_PATH, Notice};
use crate::dl4j::{Envelope, UiCheck, UiWarning, encode_step};
use crate::io::{Error, Frame};

/// Enough to refuse every message of a batch.
const MAX_ANSWER_LEN: u64 = 32 << 20;

pub struct Poster {
    agent: ureq::Agent,
    url: Uri,
    /// A server that could not be reached may have restarted.
    is_connected: bool,
    /// `None` until it has answered.
    takes_frames: Option<bool>,
    options: UiOptions,
    check: UiCheck,
}

impl Poster {
    pub fn new(base: &str, timeout: Duration) -> Result<Self, Error> {
        let url = format!("{}{HTTP_PATH}", base.trim_end_matches('/').trim_end_matches(HTTP_PATH));
        // Like DL4J's router, this uses no proxy and follows no redirect.
        let config = ureq::config::Config::builder().http_status_as_error(false).max_redirects(0).proxy(None);
        // The client adds it to the present time, which must not overflow.
        let timeout = timeout.min(Duration::from_secs(u32::MAX.into()));
        Ok(Self {
            agent: config.timeout_global(Some(timeout)).build().new_agent(),
            url: url.parse().map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?,
            is_connected: false,
            takes_frames: None,
            options: UiOptions::default(),
            check: UiCheck::default(),
        })
    }

    /// The answer's body, or the reason why the server will never take the request.
    fn request(
        &mut self,
        method: Method,
        content_type: &str,
        body: &[u8],
    ) -> io::Result<Result<Vec<u8>, Error>> {
        let is_question = method == Method::OPTIONS;
        let request = Request::builder().method(method).uri(&self.url).header("content-type", content_type);
        let response = self.agent.run(request.body(body).map_err(io::Error::other)?);
        let mut response = response.inspect_err(|_| self.is_connected = false).map_err(io::Error::other)?;
        // Reading the answer also frees the connection for the next post.
        let body = response.body_mut().with_config().limit(MAX_ANSWER_LEN).read_to_vec().unwrap_or_default();
        let answer = format!("{} {}", response.status(), shown(&body));
        let result = match response.status().as_u16() {
            200 => Ok(body),
            400 | 413 => Err(Error::Refused { reason: answer }),
            ..=501 if is_question => Ok(body),
            _ => return Err(io::Error::other(answer)),
        };
        let offer = response.headers().get(HTTP_OFFER).and_then(|types| types.to_str().ok());
        if result.is_ok() || is_question {
            self.takes_frames = Some(offer.is_some_and(|types| types.contains(HTTP_FRAMES)));
        }
        Ok(result)
    }

    fn post_frames(&mut self, outbox: &mut Outbox, observer: Observer<'_>) -> Result<(), Error> {
        let (size, body) = (outbox.size(), [&HELLO, outbox.batch(HTTP_BATCH_LEN)].concat());
        match self.request(Method::POST, HTTP_FRAMES, &body)? {
            Ok(answer) => outbox.hear(&answer, observer)?,
            Err(refusal) => outbox.refuse(refusal, observer),
        }
        if outbox.size() < size { Ok(()) } else { Err(outbox.hung_up()) }
    }

    fn post_envelope(&mut self, outbox: &mut Outbox, observer: Observer<'_>) -> Result<(), Error> {
        outbox.batch(0);
        let stored = outbox.first().and_then(|bytes| Frame::parse(bytes).ok());
        let step = stored.and_then(|frame| frame.view.step());
        if self.takes_frames.is_none() && stored.is_none_or(|frame| Envelope::wrap(&frame).is_none()) {
            return Ok(self.request(Method::OPTIONS, HTTP_FRAMES, &[]).map(drop)?);
        }
        let wanted = step.filter(|step| self.options.steps.as_mut().is_none_or(|is_wanted| is_wanted(step)));
        let update = match wanted.as_ref().map(encode_step).transpose() {
            Ok(update) => update.flatten(),
            Err(error) => {
                let reason = format!("the step cannot be written in DL4J's layout: {error}");
                outbox.refuse(Error::Refused { reason }, observer);
                return Ok(());
            }
        };
        let frame = update.as_deref().map_or(stored, |update| Frame::parse(update).ok());
        let Some((envelope, view)) = frame.and_then(|frame| Some((Envelope::wrap(&frame)?, frame.view)))
        else {
            outbox.leave_out();
            return Ok(());
        };
        let envelope = if self.options.old_classes { envelope.with_old_class() } else { envelope };
        let body = serde_json::to_vec(&envelope).map_err(io::Error::from)?;
        if let Err(refusal) = self.request(Method::POST, "application/json", &body)? {
            outbox.refuse(refusal, observer);
            return Ok(());
        }
        self.check.with_scalars += u64::from(step.is_some_and(|step| step.scalars().len() > 0));
        view.report().inspect(|report| self.check.note(report));
        outbox.confirm();
        Ok(())
    }
}

impl Link for Poster {
    fn connect(&mut self) -> Result<bool, Error> {
        Ok(!std::mem::replace(&mut self.is_connected, true))
    }

    fn advance(&mut self, outbox: &mut Outbox, _: Goal, observer: Observer<'_>) -> Result<(), Error> {
        if self.takes_frames == Some(true) {
            self.post_frames(outbox, observer)
        } else {
            self.post_envelope(outbox, observer)
        }
    }

    fn close(&mut self, _: &mut Outbox, observer: Observer<'_>) {
        let (warnings, is_ui) =
            (std::mem::take(&mut self.check).warnings(), self.takes_frames.take() == Some(false));
        let may_skip_all = (!self.options.old_classes).then_some(UiWarning::NewClassNames);
        warnings.chain(may_skip_all).filter(|_| is_ui).map(Notice::Ui).for_each(observer);
    }

    fn ui_options(&mut self) -> Option<&mut UiOptions> {
        Some(&mut self.options)
    }
}
