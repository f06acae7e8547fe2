use std::time::Duration;

use serde_json::{Value, json};

use super::MockRequest;

/// What the mock server does in answer to one request.
#[derive(Debug, Clone)]
#[must_use]
pub struct MockResponse {
    pub(super) status: u16,
    pub(super) headers: Vec<(String, String)>,
    pub(super) delay: Duration,
    pub(super) steps: Vec<Step>,
    pub(super) ending: Ending,
    /// The text and finish reason of a chat reply, whose form depends on the request.
    chat: Option<(String, String)>,
}

#[derive(Debug, Clone)]
pub(super) enum Step {
    Chunk(Vec<u8>),
    Pause(Duration),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Complete,
    BeforeHead,
    InsideBody,
}

impl MockResponse {
    /// A response with this status and, so far, no headers or body.
    pub fn new(status: u16) -> Self {
        Self {
            status,
            headers: Vec::new(),
            delay: Duration::ZERO,
            steps: Vec::new(),
            ending: Ending::Complete,
            chat: None,
        }
    }

    /// A chat reply with no usage: a stream of words if the request asks for one, else whole.
    pub fn chat(text: impl Into<String>, finish_reason: &str) -> Self {
        Self {
            chat: Some((text.into(), finish_reason.to_owned())),
            ..Self::new(200)
        }
    }

    /// The answer to a request for embeddings: the vector that `embed` gives for each input.
    pub fn embeddings(request: &MockRequest, mut embed: impl FnMut(&str) -> Vec<f32>) -> Self {
        let request = request.json();
        let inputs = request["input"].as_array().into_iter().flatten();
        let data: Vec<_> = inputs
            .filter_map(Value::as_str)
            .enumerate()
            .map(|(index, text)| json!({"index": index, "embedding": embed(text)}))
            .collect();
        Self::json(200, &json!({"model": request["model"], "data": data}))
    }

    /// A JSON body.
    pub fn json(status: u16, body: &Value) -> Self {
        Self::new(status)
            .header("content-type", "application/json")
            .chunk(body.to_string())
    }

    /// An error in OpenAI's shape.
    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, &json!({"error": {"message": message}}))
    }

    /// The start of an event stream, for [`event`](Self::event) or [`chunk`](Self::chunk) to fill.
    pub fn events() -> Self {
        Self::new(200).header("content-type", "text/event-stream")
    }

    /// No response: the connection is closed once the request has been read.
    pub fn hang_up() -> Self {
        Self {
            ending: Ending::BeforeHead,
            ..Self::new(200)
        }
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }

    /// Adds bytes to the body, which the client receives as a chunk of their own.
    pub fn chunk(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.steps.push(Step::Chunk(bytes.into()));
        self
    }

    /// Adds one `data:` event: a JSON value, or `"[DONE]"`.
    pub fn event(self, data: impl std::fmt::Display) -> Self {
        self.chunk(format!("data: {data}\n\n"))
    }

    /// Waits before the status line.
    pub fn delay(mut self, delay: Duration) -> Self {
        self.delay = delay;
        self
    }

    /// Waits at this point of the body.
    pub fn pause(mut self, pause: Duration) -> Self {
        self.steps.push(Step::Pause(pause));
        self
    }

    /// Closes the connection after the last chunk, without ending the body.
    pub fn close_early(mut self) -> Self {
        self.ending = Ending::InsideBody;
        self
    }

    /// Gives a chat reply the form that `request` asks for.
    pub(super) fn shaped_for(mut self, request: &MockRequest) -> Self {
        let Some((text, reason)) = self.chat.take() else {
            return self;
        };
        let request = request.json();
        let completion = |choice: Value| json!({"model": request["model"], "choices": [choice]});
        if request["stream"] != true {
            let message = json!({"role": "assistant", "content": text});
            let body = completion(json!({"index": 0, "message": message, "finish_reason": reason}));
            return self
                .header("content-type", "application/json")
                .chunk(body.to_string());
        }
        let words = text.split_inclusive(' ');
        words
            .map(|word| json!({"index": 0, "delta": {"content": word}}))
            .chain([json!({"index": 0, "delta": {}, "finish_reason": reason})])
            .map(completion)
            .fold(
                self.header("content-type", "text/event-stream"),
                Self::event,
            )
            .event("[DONE]")
    }
}
