use ctxmem_message::Message;
use serde::Serialize;
use serde_json::Value;

/// What to ask a model. Whatever is not set is left to the server.
///
/// The serde form covers every field, so it can key a cache of replies. It is not the wire form.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[must_use]
pub struct Request {
    pub(crate) messages: Vec<Message>,
    pub(crate) tools: Vec<Value>,
    pub(crate) max_tokens: Option<usize>,
    pub(crate) temperature: Option<f64>,
    pub(crate) seed: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) evidence: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) must_answer: bool,
}

impl Request {
    /// Asks for the next message of this conversation.
    pub fn new(messages: Vec<Message>) -> Self {
        Self {
            messages,
            tools: Vec::new(),
            max_tokens: None,
            temperature: None,
            seed: None,
            evidence: Vec::new(),
            must_answer: false,
        }
    }

    /// The conversation.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// Offers tools, each as OpenAI Chat defines one: `{"type": "function", "function": {…}}`.
    pub fn tools(mut self, tools: Vec<Value>) -> Self {
        self.tools = tools;
        self
    }

    /// Keeps the tools defined, and tells the model to call none of them.
    pub fn must_answer(mut self, must_answer: bool) -> Self {
        self.must_answer = must_answer;
        self
    }

    /// Names the lines of the context that a search ranked best. The offline model quotes them
    /// first, even if they share no word with the question. No endpoint is sent them.
    pub fn evidence(mut self, lines: Vec<String>) -> Self {
        self.evidence = lines;
        self
    }

    /// Limits the reply. A reasoning model spends its reasoning from the same limit.
    pub fn max_tokens(mut self, tokens: usize) -> Self {
        self.max_tokens = Some(tokens);
        self
    }

    /// Sets the sampling temperature, which many reasoning models refuse.
    pub fn temperature(mut self, temperature: f64) -> Self {
        self.temperature = Some(temperature);
        self
    }

    /// Asks for repeatable sampling, where the server offers it.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }
}
