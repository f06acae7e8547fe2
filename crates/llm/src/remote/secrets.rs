//! Keeping keys and passwords out of whatever a server sends back.

use reqwest::header::HeaderValue;

use crate::wire::Endpoint;
use crate::{Error, Reply};

const HIDDEN: &str = "[hidden]";
/// Any run of this many bytes of a secret is hidden, since servers also echo keys cut or escaped.
const FRAGMENT: usize = 12;
/// Shorter keys are placeholders such as `ollama`, which a reply may well use as a word.
const MIN_REAL_KEY: usize = 20;
const MAX_MESSAGE_CHARS: usize = 600;

pub(super) struct Secrets {
    all: Vec<String>,
    real_key: Option<String>,
}

impl Secrets {
    pub(super) fn new(
        url: &Endpoint,
        key: Option<&str>,
        authorization: Option<&HeaderValue>,
    ) -> Self {
        let mut all: Vec<String> = key.into_iter().map(str::to_owned).collect();
        let sent = authorization.and_then(|value| value.to_str().ok()?.split_once(' '));
        all.extend(sent.map(|(_, token)| token.to_owned()));
        all.extend(
            url.credentials
                .clone()
                .into_iter()
                .flat_map(<[String; 2]>::from),
        );
        all.extend(url.chat.query_pairs().map(|(_, value)| value.into_owned()));
        all.extend(url.chat.query().map(str::to_owned));
        all.retain(|secret| !secret.is_empty());
        let real_key = key
            .filter(|key| key.len() >= MIN_REAL_KEY)
            .map(str::to_owned);
        Self { all, real_key }
    }

    /// Makes the server's words in an error safe to print: no secrets, one line, a bounded length.
    pub(super) fn scrub_error(&self, mut error: Error) -> Error {
        let texts = match &mut error {
            Error::Api { message, code, .. } => [Some(message), code.as_mut()],
            Error::ContextTooLong { message: text, .. }
            | Error::Connection { cause: text, .. }
            | Error::Malformed(text)
            | Error::MalformedEmbeddings(text) => [Some(text), None],
            _ => [None, None],
        };
        for text in texts.into_iter().flatten() {
            *text = printable(&self.hide(text));
        }
        error
    }

    fn hide(&self, text: &str) -> String {
        // Far more than is shown, and a bound on the search.
        let text = &text[..text.floor_char_boundary(64 * 1024)];
        let bytes = text.as_bytes();
        let mut hidden = vec![false; bytes.len()];
        let is_word = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_alphanumeric);
        for secret in &self.all {
            let size = secret.len().min(FRAGMENT);
            for (at, window) in bytes.windows(size).enumerate() {
                // A very short secret also occurs inside ordinary words.
                let in_word = size < 6 && (is_word(at.wrapping_sub(1)) || is_word(at + size));
                if !in_word && secret.as_bytes().windows(size).any(|part| part == window) {
                    hidden[at..at + size].fill(true);
                }
            }
        }
        let mut shown = String::new();
        for (at, c) in text.char_indices() {
            if !hidden[at] {
                shown.push(c);
            } else if !shown.ends_with(HIDDEN) {
                shown.push_str(HIDDEN);
            }
        }
        shown
    }

    /// Some gateways report a bad key as though the model had said so.
    pub(super) fn scrub_reply(&self, mut reply: Reply) -> Reply {
        if let Some(key) = &self.real_key {
            let holds_key = |field: &serde_json::Value| field.to_string().contains(key);
            reply.extra_fields.retain(|_, field| !holds_key(field));
            for call in &mut reply.tool_calls {
                let safe = call.extra_fields().filter(|(_, field)| !holds_key(field));
                *call = call.clone().with_extra_fields(safe);
            }
            let Reply {
                text,
                refusal,
                reasoning,
                model,
                system_fingerprint,
                ..
            } = &mut reply;
            let optional = [refusal, reasoning, model, system_fingerprint];
            for text in optional.into_iter().flatten().chain([text]) {
                *text = text.replace(key, HIDDEN);
            }
        }
        reply
    }

    pub(super) fn redactor(&self) -> Redactor<'_> {
        Redactor {
            key: self.real_key.as_deref(),
            held: String::new(),
        }
    }
}

/// Does for a stream what [`Secrets::scrub_reply`] does for its whole text.
pub(super) struct Redactor<'a> {
    key: Option<&'a str>,
    held: String,
}

impl Redactor<'_> {
    /// The text that can go out now. An ending that may be the start of the key is held back.
    pub(super) fn pass(&mut self, piece: &str) -> String {
        let Some(key) = self.key else {
            return piece.to_owned();
        };
        let mut text = (std::mem::take(&mut self.held) + piece).replace(key, HIDDEN);
        let mut starts = (1..key.len()).rev().filter_map(|length| key.get(..length));
        let held = starts
            .find(|start| text.ends_with(start))
            .unwrap_or_default();
        self.held = text.split_off(text.len() - held.len());
        text
    }

    pub(super) fn finish(self) -> String {
        self.held
    }
}

fn printable(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let line = words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ");
    match line.char_indices().nth(MAX_MESSAGE_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
