//! Posting over HTTP to DL4J's UI, or to any server that takes the posts of DL4J's remote router.

use std::io;

use super::notice::{Notice, Observer};
use super::protocol::shown;
use super::transport::{Delivery, Introductions, Settings, Transport};
use super::{HTTP_PATH, HTTP_SERVER};
use crate::dl4j::{Envelope, UiCheck, UiWarning, encode_step};
use crate::io::{Error, Frame};

const MAX_ANSWER_LEN: u64 = 64 << 10;

pub struct Poster {
    agent: ureq::Agent,
    url: ureq::http::Uri,
    delivery: Delivery,
    refusal: Option<Error>,
    introductions: Introductions,
    /// A server that could not be reached may have restarted, so it gets the introductions again.
    was_unreachable: bool,
    check: UiCheck,
    /// Whether a server other than our own has taken a post.
    may_be_dl4j: bool,
}

impl Poster {
    pub fn new(base: &str) -> Result<Self, Error> {
        let url = format!("{}{HTTP_PATH}", base.trim_end_matches('/').trim_end_matches(HTTP_PATH));
        // Like DL4J's router, this uses no proxy and follows no redirect.
        let config = ureq::config::Config::builder().http_status_as_error(false).max_redirects(0).proxy(None);
        Ok(Self {
            agent: config.build().new_agent(),
            url: url.parse().map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?,
            delivery: Delivery::default(),
            refusal: None,
            introductions: Introductions::default(),
            was_unreachable: false,
            check: UiCheck::default(),
            may_be_dl4j: false,
        })
    }

    /// Posts one message. `Ok(Some(reason))` means that the server will never take it.
    fn post(&mut self, envelope: Envelope, settings: Settings) -> io::Result<Option<String>> {
        let body =
            serde_json::to_vec(&if settings.old_classes { envelope.with_old_class() } else { envelope })?;
        let request = self.agent.post(&self.url).config().timeout_global(Some(settings.timeout)).build();
        let mut response = request.content_type("application/json").send(&body).map_err(|error| {
            let is_unsent = match &error {
                ureq::Error::Io(error) => error.kind() == io::ErrorKind::ConnectionRefused,
                error => matches!(error, ureq::Error::HostNotFound | ureq::Error::ConnectionFailed),
            };
            // The server may have stored the post and only its answer be lost, so a retry can duplicate it.
            self.delivery.repeated += u64::from(!is_unsent);
            self.was_unreachable = true;
            io::Error::other(error)
        })?;
        // Reading the answer also frees the connection for the next post.
        let text = response.body_mut().with_config().limit(MAX_ANSWER_LEN).read_to_vec().unwrap_or_default();
        let answer = || format!("{} {}", response.status(), shown(&text));
        match response.status().as_u16() {
            200 => {
                self.may_be_dl4j |= response.headers().get("server").is_none_or(|name| name != HTTP_SERVER);
                Ok(None)
            }
            400 | 413 => Ok(Some(answer())),
            _ => Err(io::Error::other(answer())),
        }
    }

    fn refuse(&mut self, bytes: &[u8], reason: String, observer: Observer<'_>) {
        self.delivery.dropped += 1;
        let Delivery { sent, dropped, left_out, .. } = self.delivery;
        observer(Notice::Refused { number: sent + dropped + left_out, bytes, reason: &reason });
        self.refusal = Some(Error::Refused { reason });
    }

    fn introduce(&mut self, settings: Settings) -> io::Result<()> {
        let wrap = |bytes| Envelope::wrap(&Frame::parse(bytes).ok()?);
        for envelope in Vec::from_iter(self.introductions.iter().filter_map(wrap)) {
            self.post(envelope, settings)?;
            self.delivery.repeated += 1;
        }
        self.was_unreachable = false;
        Ok(())
    }
}

impl Transport for Poster {
    fn take(&mut self, bytes: &[u8], settings: Settings, observer: Observer<'_>) -> Result<(), Error> {
        let stored = Frame::parse(bytes).ok();
        let step = stored.and_then(|frame| frame.view.step());
        let update = match step.as_ref().map(encode_step).transpose() {
            Ok(update) => update.flatten(),
            Err(error) => {
                self.refuse(bytes, format!("the step cannot be written in DL4J's layout: {error}"), observer);
                return Ok(());
            }
        };
        let frame = update.as_deref().map_or(stored, |update| Frame::parse(update).ok());
        let Some((envelope, view)) = frame.and_then(|frame| Some((Envelope::wrap(&frame)?, frame.view)))
        else {
            self.delivery.left_out += 1;
            return Ok(());
        };
        if self.was_unreachable {
            self.introduce(settings)?;
        }
        if let Some(reason) = self.post(envelope, settings)? {
            self.refuse(bytes, reason, observer);
            return Ok(());
        }
        self.check.with_scalars += u64::from(step.is_some_and(|step| step.scalars().len() > 0));
        self.delivery.sent += 1;
        self.introductions.note(bytes);
        view.report().inspect(|report| self.check.note(report));
        Ok(())
    }

    fn close(&mut self, settings: Settings, observer: Observer<'_>) -> Result<(), Error> {
        let may_skip_all = std::mem::take(&mut self.may_be_dl4j) && !settings.old_classes;
        let warnings = std::mem::take(&mut self.check).warnings();
        warnings.chain(may_skip_all.then_some(UiWarning::NewClassNames)).map(Notice::Ui).for_each(observer);
        Ok(())
    }

    fn delivery(&self) -> Delivery {
        self.delivery
    }

    fn take_refusal(&mut self) -> Option<Error> {
        self.refusal.take()
    }
}
