//! One request's row in the log, as it takes shape.

use ctxmem_budget::Counter;
use ctxmem_context::Receipt;
use ctxmem_message::{Message, Part, Role, Transcript};
use ctxmem_store::{
    LoggedRequest, Recorded, RequestFilter, RequestOrigin, RequestOutcome, RequestUsage, User,
};
use http::StatusCode;
use serde_json::Value;

use super::baseline::{Caching, Uncut};
use super::report::{Report, Usage};

/// How far back the request before this one is looked for.
const EARLIER_REQUESTS: usize = 16;
/// The store keeps less than this of a text.
const TEXT_BYTES: usize = 1_000;
/// Any run of this many bytes of a key is taken for the key, since servers echo keys cut short.
const KEY_FRAGMENT: usize = 8;

pub(super) struct Entry {
    pub row: LoggedRequest,
    pub origin: Option<RequestOrigin>,
    /// The values of the request's credentials.
    secrets: Vec<String>,
    history: Option<History>,
    /// Whether the first call had the client's own body.
    is_unchanged: bool,
    /// The usage of the calls that have ended.
    calls: Vec<Usage>,
    pub report: Option<Report>,
}

struct History {
    counter: Counter,
    caching: Caching,
    /// The size of the messages that the store had not seen, unless that is all of them.
    new_tokens: Option<usize>,
}

impl Entry {
    pub(super) fn new(row: LoggedRequest, secrets: Vec<String>) -> Self {
        Self {
            row,
            origin: None,
            secrets,
            history: None,
            is_unchanged: true,
            calls: Vec::new(),
            report: None,
        }
    }

    pub(super) fn note_history(
        &mut self,
        request: &Transcript,
        messages: &[Message],
        recorded: Option<&Recorded>,
        counter: &Counter,
    ) {
        self.row.model = request.model().map(str::to_owned);
        self.row.question = question(messages);
        self.row.conversation = recorded.map(|recorded| recorded.info.name.clone());
        self.origin = recorded.map(|recorded| RequestOrigin {
            conversation: recorded.conversation.id(),
            revision: recorded.info.revision,
        });
        let known = recorded.map(|recorded| recorded.known);
        let new = known.filter(|&known| known > 0);
        let new = new.and_then(|known| messages.get(known..));
        let size = |message| counter.message(message).total();
        self.history = Some(History {
            new_tokens: new.map(|new| new.iter().map(size).sum()),
            caching: Caching::of(request),
            counter: counter.clone(),
        });
    }

    /// `original` gives the size of the client's own request.
    pub(super) fn note_fit(
        &mut self,
        receipt: &Receipt,
        is_unchanged: bool,
        original: impl FnOnce(&Counter) -> usize,
    ) {
        let counter = self.history.as_ref().map(|history| &history.counter);
        self.row.original_tokens = counter.map(original);
        (self.row.budget, self.row.tokens) = (Some(receipt.budget), Some(receipt.tokens));
        self.is_unchanged = is_unchanged;
    }

    pub(super) fn start_call(&mut self, report: Report) {
        self.end_call();
        self.report = Some(report);
    }

    pub(super) fn end_call(&mut self) {
        let usage = self.report.take().and_then(|ended| ended.usage());
        self.calls.extend(usage);
    }

    /// Takes the outcome from the provider's last response, or else `otherwise`.
    pub(super) fn conclude(&mut self, otherwise: RequestOutcome) {
        let Some(report) = self.report.take() else {
            self.row.outcome = otherwise;
            return;
        };
        self.row.outcome = if report.error.is_some() || !report.status.is_success() {
            RequestOutcome::Failed
        } else if report.is_complete {
            RequestOutcome::Answered
        } else {
            otherwise
        };
        self.calls.extend(report.usage());
        if let Some(error) = &report.error {
            self.note_error(report.status, error);
        } else if self.row.outcome == RequestOutcome::Failed && report.status.is_success() {
            self.row.error = Some("the reply broke off before its end".into());
        }
    }

    fn note_error(&mut self, status: StatusCode, error: &Value) {
        let is_name = |code: &&str| code.bytes().all(|c| c.is_ascii_alphabetic() || c == b'_');
        let code = error["code"].as_str().or(error["type"].as_str());
        self.row.code = code.filter(is_name).map(|code| self.without_secrets(code));
        // These are about a key, which may be the upstream's own and unknown here.
        if !matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            let message = error["message"].as_str().or(error.as_str());
            self.row.error = message.map(|message| self.without_secrets(message));
        }
    }

    pub(super) fn without_secrets(&self, text: &str) -> String {
        let is_secret = |word: &str| {
            self.secrets.iter().any(|secret| {
                let size = KEY_FRAGMENT.min(secret.len());
                let mut pieces = word.as_bytes().windows(size);
                pieces.any(|piece| secret.as_bytes().windows(size).any(|own| own == piece))
            })
        };
        let words = text[..text.floor_char_boundary(TEXT_BYTES)].split_whitespace();
        let shown = words.map(|word| if is_secret(word) { "[hidden]" } else { word });
        Vec::from_iter(shown).join(" ")
    }

    /// The row with its usage and baseline.
    pub(super) async fn into_row(self, user: &User) -> LoggedRequest {
        let calls = &self.calls;
        let (Some(first), Some(last)) = (calls.first(), calls.last()) else {
            return self.row;
        };
        let mut baseline = first.tokens;
        baseline.output = last.tokens.output;
        if let Some(uncut) = self.uncut(user).await {
            baseline = uncut.billed(first, baseline.output);
        }
        let calls = calls.iter().map(|call| call.tokens).collect();
        LoggedRequest {
            usage: Some(RequestUsage { calls, baseline }),
            ..self.row
        }
    }

    async fn uncut(&self, user: &User) -> Option<Uncut> {
        let (row, history) = (&self.row, self.history.as_ref()?);
        if self.is_unchanged {
            return None;
        }
        let sent = row.tokens?;
        // No provider would have taken more than the model's window, so that much is no saving.
        let window = row.model.as_deref().and_then(ctxmem_budget::context_window);
        let original = row
            .original_tokens?
            .min(window.unwrap_or(usize::MAX).max(sent));
        let mut uncut = Uncut {
            sent,
            original,
            new: history.new_tokens.unwrap_or(original).min(original),
            pause: None,
            caching: history.caching,
        };
        if history.new_tokens.is_none() {
            return Some(uncut);
        }
        let filter = RequestFilter {
            conversation: row.conversation.clone(),
            ..RequestFilter::default()
        };
        let earlier = user.requests(&filter, 0, EARLIER_REQUESTS).await;
        let mut earlier = earlier.unwrap_or_default();
        earlier.retain(|other| other.id != row.id && other.created <= row.created);
        let has_cached = |other: &LoggedRequest| {
            use RequestOutcome::{Failed, Refused};
            other.model == row.model && !matches!(other.outcome, Failed | Refused)
        };
        match earlier.iter().position(has_cached) {
            Some(place) => {
                let before = &earlier[place];
                uncut.pause = Some(row.created.duration_since(before.created));
                // What the requests in between brought is known to the store, but not to the cache.
                if let Some(cached) = before.original_tokens.filter(|_| place > 0) {
                    uncut.new = uncut.new.max(original.saturating_sub(cached));
                }
            }
            // It branches off a history whose requests are logged under another conversation.
            None if earlier.is_empty() => uncut.pause = Some(Default::default()),
            None => {}
        }
        Some(uncut)
    }
}

/// What the user asked last. Coding agents add blocks of their own in tags, which are passed over.
fn question(messages: &[Message]) -> Option<String> {
    let said = messages.iter().rev();
    let parts = said
        .filter(|message| message.role() == Role::User)
        .flat_map(|message| message.parts().iter().rev());
    let mut texts = parts
        .filter_map(Part::as_text)
        .map(str::trim)
        .filter(|text| !text.is_empty());
    let newest = texts.clone().next();
    let typed = texts.find(|text| !(text.starts_with('<') && text.ends_with('>')));
    let text = typed.or(newest)?;
    Some(text[..text.floor_char_boundary(TEXT_BYTES)].to_owned())
}
