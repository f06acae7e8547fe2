//! What a provider's response says of its own usage and errors.

use ctxmem_budget::BilledTokens;
use ctxmem_llm::wire::Events;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderMap, StatusCode};
use serde_json::{Map, Value};

/// Of a response that is no stream, this much is read for the log.
const MAX_BODY_BYTES: usize = 16 << 20;
/// Only an event with one of these is parsed, which leaves out nearly all of a reply.
const OF_INTEREST: [&str; 5] = [
    "_tokens\"",
    "\"error\"",
    "message_stop",
    "\"response\"",
    "finish_reason",
];
const LAST_EVENTS: [&str; 4] = [
    "message_stop",
    "response.completed",
    "response.incomplete",
    "response.failed",
];

/// One response, as far as it has been read.
pub(super) struct Report {
    pub status: StatusCode,
    /// The provider's error object, or its text.
    pub error: Option<Value>,
    /// Whether the reply is whole. More may follow, such as its usage.
    pub is_complete: bool,
    /// Whether nothing more is to come.
    pub has_ended: bool,
    usage: Map<String, Value>,
    /// Unknown until the first bytes, if the content type does not say.
    is_stream: Option<bool>,
    events: Events,
    body: Vec<u8>,
    unread: Option<usize>,
}

impl Report {
    pub(super) fn new(status: StatusCode, headers: &HeaderMap) -> Self {
        let header = |name| headers.get(name)?.to_str().ok();
        let kind = header(CONTENT_TYPE).unwrap_or_default();
        Self {
            is_stream: if !status.is_success() || kind.contains("json") {
                Some(false)
            } else {
                kind.contains("event-stream").then_some(true)
            },
            unread: header(CONTENT_LENGTH).and_then(|length| length.parse().ok()),
            status,
            error: None,
            is_complete: false,
            has_ended: false,
            usage: Map::new(),
            events: Events::default(),
            body: Vec::new(),
        }
    }

    pub(super) fn push(&mut self, piece: &[u8]) {
        if let (None, Some(first)) = (self.is_stream, piece.trim_ascii_start().first()) {
            self.is_stream = Some(*first != b'{');
        }
        if self.is_stream == Some(true) {
            self.push_events(piece);
        } else if self.body.len() < MAX_BODY_BYTES {
            self.body.extend_from_slice(piece);
        }
        self.unread = self.unread.map(|left| left.saturating_sub(piece.len()));
        if self.unread == Some(0) {
            self.end();
        }
    }

    /// Notes that the body has come to its end.
    pub(super) fn end(&mut self) {
        if self.has_ended {
            return;
        }
        if self.is_stream == Some(true) {
            // A last event may lack its blank line.
            self.push_events(b"\n\n");
        } else {
            let body = std::mem::take(&mut self.body);
            match serde_json::from_slice(&body) {
                Ok(json) => self.note(&json),
                Err(_) if self.status.is_success() => {}
                Err(_) => self.error = Some(String::from_utf8_lossy(&body).trim().into()),
            }
            self.is_complete = true;
        }
        self.has_ended = true;
    }

    fn push_events(&mut self, piece: &[u8]) {
        for data in self.events.push(piece).unwrap_or_default() {
            let text = str::from_utf8(&data).unwrap_or_default().trim();
            if text == "[DONE]" {
                (self.is_complete, self.has_ended) = (true, true);
            } else if OF_INTEREST.iter().any(|word| text.contains(word)) {
                self.note(&serde_json::from_str(text).unwrap_or_default());
            }
        }
    }

    fn note(&mut self, json: &Value) {
        for holder in [json, &json["message"], &json["response"]] {
            // Later figures are totals, and replace earlier ones.
            let usage = holder["usage"].as_object().into_iter().flatten();
            let given = usage.filter(|(_, value)| !value.is_null());
            self.usage
                .extend(given.map(|(name, value)| (name.clone(), value.clone())));
        }
        let is_error = json["type"] == "error" || !self.status.is_success();
        let nested = [&json["error"], &json["response"]["error"]];
        let nested = nested.into_iter().find(|error| !error.is_null());
        if let Some(error) = nested.or(is_error.then_some(json)) {
            (self.error, self.has_ended) = (Some(error.clone()), true);
        }
        let is_last = LAST_EVENTS.iter().any(|last| json["type"] == *last);
        self.is_complete |= is_last || json["choices"][0]["finish_reason"].is_string();
        self.has_ended |= is_last;
    }

    pub(super) fn usage(&self) -> Option<Usage> {
        Usage::read(&Value::Object(self.usage.clone()))
    }
}

/// The usage of one call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Usage {
    pub tokens: BilledTokens,
    /// Whether it has a figure for the cache, be that zero.
    pub tells_cache: bool,
}

impl Usage {
    /// Reads the `usage` of any dialect. One with no prompt is none.
    fn read(usage: &Value) -> Option<Self> {
        let first = |paths: &[&str]| {
            let number = paths.iter().find_map(|path| usage.pointer(path)?.as_u64());
            number.map(|number| u32::try_from(number).unwrap_or(u32::MAX))
        };
        let read = first(&[
            "/prompt_tokens_details/cached_tokens",
            "/input_tokens_details/cached_tokens",
            "/cache_read_input_tokens",
            "/prompt_cache_hit_tokens",
        ]);
        let written = first(&[
            "/prompt_tokens_details/cache_write_tokens",
            "/input_tokens_details/cache_write_tokens",
            "/cache_creation_input_tokens",
        ]);
        let (cache_read, cache_write) = (read.unwrap_or(0), written.unwrap_or(0));
        let hour = first(&["/cache_creation/ephemeral_1h_input_tokens"]);
        let hour = hour.unwrap_or(0).min(cache_write);
        let mut input = first(&["/prompt_tokens", "/input_tokens"])?;
        // Only Anthropic counts its cache apart from the input.
        if usage["prompt_tokens"].is_u64() || usage["input_tokens_details"].is_object() {
            input = input.saturating_sub(cache_read).saturating_sub(cache_write);
        }
        let tokens = BilledTokens {
            input,
            cache_read,
            cache_write: cache_write - hour,
            cache_write_hour: hour,
            output: first(&["/completion_tokens", "/output_tokens"]).unwrap_or(0),
        };
        (tokens.prompt() > 0).then_some(Self {
            tokens,
            tells_cache: read.or(written).is_some(),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn figures(usage: Option<Usage>) -> Option<[u32; 5]> {
        let t = usage?.tokens;
        Some([
            t.input,
            t.cache_read,
            t.cache_write,
            t.cache_write_hour,
            t.output,
        ])
    }

    /// Read a byte at a time, with no content type.
    fn report(status: u16, body: &str) -> Report {
        let mut report = Report::new(status.try_into().unwrap(), &HeaderMap::new());
        body.bytes().for_each(|byte| report.push(&[byte]));
        report.end();
        report
    }

    #[test]
    fn no_token_is_counted_twice_in_any_dialect() {
        let cases = [
            (
                json!({"prompt_tokens": 1000, "completion_tokens": 7,
                    "prompt_tokens_details": {"cached_tokens": 900}}),
                Some([100, 900, 0, 0, 7]),
            ),
            (
                json!({"input_tokens": 1000, "output_tokens": 7,
                    "input_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 300}}),
                Some([100, 600, 300, 0, 7]),
            ),
            (
                json!({"input_tokens": 100, "output_tokens": 7, "cache_read_input_tokens": 600,
                    "cache_creation_input_tokens": 300,
                    "cache_creation": {"ephemeral_1h_input_tokens": 200}}),
                Some([100, 600, 100, 200, 7]),
            ),
            // A gateway puts Anthropic's fields beside OpenAI's total.
            (
                json!({"prompt_tokens": 1000, "cache_read_input_tokens": 600,
                    "cache_creation_input_tokens": 300}),
                Some([100, 600, 300, 0, 0]),
            ),
            (json!({"prompt_tokens": 0, "completion_tokens": 0}), None),
            (json!({"prompt_tokens": "many"}), None),
        ];
        for (usage, expected) in cases {
            assert_eq!(figures(Usage::read(&usage)), expected, "{usage}");
        }
    }

    #[test]
    fn a_stream_gives_its_last_figures_and_says_whether_it_is_whole() {
        let start = r#"data: {"type":"message_start","message":{"usage":{"input_tokens":50,"output_tokens":1}}}"#;
        let delta =
            r#"data: {"type":"message_delta","usage":{"input_tokens":null,"output_tokens":9}}"#;
        let stop = r#"data: {"type":"message_stop"}"#;
        let whole = report(200, &[start, delta, stop].join("\n\n"));
        assert_eq!(figures(whole.usage()), Some([50, 0, 0, 0, 9]));
        assert!(whole.is_complete && whole.error.is_none());
        assert!(!report(200, start).is_complete);
    }

    #[test]
    fn an_error_is_found_in_each_shape() {
        for (status, body) in [
            (200, r#"data: {"error":{"message":"down"}}"#),
            (200, r#"data: {"type":"error","message":"down"}"#),
            (
                200,
                r#"data: {"type":"response.failed","response":{"error":{"message":"down"}}}"#,
            ),
            (200, r#"{"error":{"message":"down"}}"#),
            (400, r#"{"object":"error","message":"down"}"#),
        ] {
            assert_eq!(report(status, body).error.unwrap()["message"], "down");
        }
        assert_eq!(report(502, "Bad gateway\n").error.unwrap(), "Bad gateway");
        let fine = r#"data: {"type":"response.completed","response":{"error":null}}"#;
        assert_eq!(report(200, fine).error, None);
    }
}
