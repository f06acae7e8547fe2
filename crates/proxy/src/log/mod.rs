//! Recording each request in its user's log: how it ended, and what it was billed for.

mod baseline;
mod entry;
mod report;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use ctxmem_budget::Counter;
use ctxmem_context::Receipt;
use ctxmem_engine::{SentContext, SentMessages, tools};
use ctxmem_message::{Message, Timestamp, Transcript};
use ctxmem_store::{LoggedRequest, Recorded, RequestOutcome, RequestSource, User};
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use http::{HeaderMap, Response, StatusCode};
use http_body_util::{BodyExt, StreamBody};
use serde::Deserialize;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use self::entry::Entry;
use self::report::Report;
use crate::{Body, Error, headers};

/// The header that tags the requests of one run of a client, so that they can be added up.
pub const RUN_HEADER: &str = "x-ctxmem-run";
const MAX_RUN_BYTES: usize = 64;
/// The end of a response waits this long for its row, so that whoever reads the log next finds it.
const WRITE_WAIT: Duration = Duration::from_secs(2);
/// A shorter word in a credential's header is its scheme, or a placeholder.
const MIN_KEY_BYTES: usize = 7;

type Spawn = dyn Fn(BoxFuture<'static, ()>) -> JoinHandle<()> + Send + Sync;

/// The record of one request. The default records nothing.
///
/// Give it to the [`Caller`](crate::Caller), and end it with [`watch`](Self::watch) or
/// [`fail`](Self::fail). If the last clone is dropped before that, the client has hung up.
#[derive(Clone, Default)]
pub struct RequestLog(Option<Arc<Open>>);

struct Open {
    user: User,
    spawn: Box<Spawn>,
    /// `None` once the request has ended.
    state: Mutex<Option<State>>,
}

struct State {
    entry: Entry,
    /// Says whether the row was added when the request went upstream.
    added: Option<oneshot::Receiver<bool>>,
    /// The store has just failed this request, so it is not waited for again.
    is_store_down: bool,
}

impl RequestLog {
    /// Starts the record of a request with these headers. `spawn` runs a write to the store.
    pub fn open(
        user: User,
        headers: &HeaderMap,
        project: Option<&str>,
        spawn: impl Fn(BoxFuture<'static, ()>) -> JoinHandle<()> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let row = LoggedRequest {
            id: SentContext::new_id(),
            created: Timestamp::now(),
            source: Some(RequestSource::Proxy),
            run: run_in(headers)?,
            project: project.map(str::to_owned),
            ..LoggedRequest::default()
        };
        let state = State {
            entry: Entry::new(row, secrets_in(headers)),
            added: None,
            is_store_down: false,
        };
        Ok(Self(Some(Arc::new(Open {
            user,
            spawn: Box::new(spawn),
            state: Mutex::new(Some(state)),
        }))))
    }

    fn with<T>(&self, work: impl FnOnce(&mut State) -> T) -> Option<T> {
        let state = self.0.as_ref()?.state.lock();
        let mut state = state.unwrap_or_else(PoisonError::into_inner);
        state.as_mut().map(work)
    }

    /// Notes the request's `messages`, without what is forgotten, and where they are stored.
    pub(crate) fn note_history(
        &self,
        request: &Transcript,
        messages: &[Message],
        recorded: Option<&Recorded>,
        counter: &Counter,
    ) {
        self.with(|state| {
            state.is_store_down = recorded.is_none();
            let entry = &mut state.entry;
            entry.note_history(request, messages, recorded, counter);
        });
    }

    /// Notes what is about to be sent, and gives its receipt the request's id.
    pub(crate) fn note_fit(&self, sent: &mut SentContext, fit: &Fit<'_>) {
        sent.messages = SentMessages::of(fit.messages);
        self.with(|state| {
            sent.id.clone_from(&state.entry.row.id);
            let original = |counter: &Counter| fit.original_tokens(&sent.receipt, counter);
            state
                .entry
                .note_fit(&sent.receipt, fit.is_unchanged, original);
        });
        self.add_row();
    }

    /// Notes a request that is sent as it is, with nothing stored of its messages.
    pub fn note_passed(&self, body: &[u8]) {
        #[derive(Deserialize)]
        struct Named {
            model: String,
        }
        let named = serde_json::from_slice::<Named>(body).ok();
        self.with(|state| state.entry.row.model = named.map(|named| named.model));
        self.add_row();
    }

    /// A request may take minutes, so it is in the log while it runs.
    fn add_row(&self) {
        let Some(open) = &self.0 else { return };
        self.with(|state| {
            if state.added.is_some() || state.is_store_down {
                return;
            }
            let (tell, added) = oneshot::channel();
            state.added = Some(added);
            let (user, entry) = (open.user.clone(), &state.entry);
            let (row, origin) = (entry.row.clone(), entry.origin);
            (open.spawn)(Box::pin(async move {
                _ = tell.send(user.add_request(row, origin).await.is_ok());
            }));
        });
    }

    /// Notes that the last response is not the reply, since the model looks something up.
    pub(crate) fn note_lookup(&self) {
        self.with(|state| state.entry.end_call());
    }

    /// Reads a response of the provider's as it goes by.
    pub fn tap(&self, response: Response<Body>) -> Response<Body> {
        let report = Report::new(response.status(), response.headers());
        if self.with(|state| state.entry.start_call(report)).is_none() {
            return response;
        }
        response.map(|body| {
            let frames = stream::unfold((self.clone(), body), |(log, mut body)| async move {
                let frame = body.frame().await;
                log.with(|state| match (&mut state.entry.report, &frame) {
                    (Some(report), Some(Ok(frame))) => {
                        report.push(frame.data_ref().unwrap_or(&Bytes::new()));
                    }
                    (Some(report), None) => report.end(),
                    _ => {}
                });
                Some((frame?, (log, body)))
            });
            Body::new(StreamBody::new(frames.fuse()))
        })
    }

    /// Ends the record when the client's response ends, just before its last bytes go out.
    pub async fn watch(self, response: Response<Body>) -> Response<Body> {
        let status = response.status().as_u16().into();
        self.with(|state| state.entry.row.status = Some(status));
        if self.has_ended() {
            self.end(RequestOutcome::Failed).await;
            return response;
        }
        response.map(|body| {
            let frames = stream::unfold((self, body), |(log, mut body)| async move {
                let frame = body.frame().await;
                // Clients hang up at the closing event, and do not wait for the body's end.
                if log.has_ended() || !matches!(frame, Some(Ok(_))) {
                    log.end(RequestOutcome::Failed).await;
                }
                Some((frame?, (log, body)))
            });
            Body::new(StreamBody::new(frames.fuse()))
        })
    }

    fn has_ended(&self) -> bool {
        let has_ended = |report: &Report| report.has_ended;
        self.with(|state| state.entry.report.as_ref().is_some_and(has_ended))
            .unwrap_or(true)
    }

    /// Ends the record with an error of the server's own.
    pub async fn fail(self, status: StatusCode, code: &str, message: &str) {
        let outcome = self.with(|state| {
            let entry = &mut state.entry;
            entry.conclude(RequestOutcome::Failed);
            entry.row.status = Some(status.as_u16().into());
            entry.row.code = Some(code.to_owned());
            entry.row.error = Some(entry.without_secrets(message));
            // The server may be refusing because its store is slow.
            state.is_store_down |= status == StatusCode::SERVICE_UNAVAILABLE;
            if state.added.is_some() || state.entry.row.tokens.is_some() {
                RequestOutcome::Failed
            } else {
                RequestOutcome::Refused
            }
        });
        self.end(outcome.unwrap_or_default()).await;
    }

    async fn end(&self, otherwise: RequestOutcome) {
        let waits = self.with(|state| !state.is_store_down) == Some(true);
        let write = self.0.as_ref().and_then(|open| open.end(otherwise));
        if let Some(write) = write.filter(|_| waits) {
            _ = tokio::time::timeout(WRITE_WAIT, write).await;
        }
    }
}

impl Open {
    /// A reply is not withheld for its row, so a failure is only logged.
    fn end(&self, otherwise: RequestOutcome) -> Option<JoinHandle<()>> {
        let state = self.state.lock();
        let state = state.unwrap_or_else(PoisonError::into_inner).take()?;
        let (user, mut entry) = (self.user.clone(), state.entry);
        entry.conclude(otherwise);
        Some((self.spawn)(Box::pin(async move {
            let is_added = match state.added {
                Some(added) => added.await.unwrap_or(false),
                None => false,
            };
            let origin = entry.origin;
            let row = entry.into_row(&user).await;
            let written = if is_added {
                user.update_request(row, origin).await
            } else {
                user.add_request(row, origin).await
            };
            if let Err(cause) = written {
                tracing::warn!("a request was not logged: {cause}");
            }
        })))
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        if tokio::runtime::Handle::try_current().is_ok() {
            self.end(RequestOutcome::Cancelled);
        }
    }
}

/// What the log needs to know of a fitted request.
pub(crate) struct Fit<'a> {
    pub request: &'a Transcript,
    /// What the receipt's handles count in.
    pub messages: &'a [Message],
    pub has_lookups: bool,
    /// Whether the client's own body is sent.
    pub is_unchanged: bool,
}

impl Fit<'_> {
    /// The size of the client's own request. The receipt's figure may hold what the proxy added: its
    /// tools, and stored messages that had slid out of the client's window.
    fn original_tokens(&self, receipt: &Receipt, counter: &Counter) -> usize {
        let request = self.request;
        if self.messages.len() != request.messages().len() {
            return counter.request(request.messages(), request.tools());
        }
        if !self.has_lookups {
            return receipt.original_tokens;
        }
        let added = tools::lookup_definitions(request.dialect());
        let added = counter.tools(&added).min(receipt.parts.tools);
        receipt.original_tokens.saturating_sub(added)
    }
}

fn run_in(headers: &HeaderMap) -> Result<Option<String>, Error> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    match headers::text(headers, RUN_HEADER)? {
        Some(run) if run.len() > MAX_RUN_BYTES || !run.chars().all(is_plain) => Err(Error::Input(
            format!("the header {RUN_HEADER} takes up to {MAX_RUN_BYTES} letters, digits, - and _"),
        )),
        run => Ok(run),
    }
}

fn secrets_in(headers: &HeaderMap) -> Vec<String> {
    let is_credential = |name: &str| name == "authorization" || name.ends_with("-key");
    let values = headers
        .iter()
        .filter(|(name, _)| is_credential(name.as_str()))
        .filter_map(|(_, value)| value.to_str().ok());
    let words = values.flat_map(str::split_whitespace);
    let keys = words.filter(|word| word.len() >= MIN_KEY_BYTES);
    keys.map(str::to_owned).collect()
}
