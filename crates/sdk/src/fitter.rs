//! One conversation, fitted again as it grows.

use ctxmem_context::{Handle, Message};
use ctxmem_embed::Hub;
use ctxmem_engine::options::Options;
use ctxmem_engine::tools::lookup_definitions;
use ctxmem_engine::{Engine, render};
use ctxmem_message::{ReadOptions, ToolCall, Transcript};

use crate::arguments::dialect;
use crate::history::History;
use crate::json::Settings;
use crate::{Error, ErrorKind, Fitted, Summariser, json, summariser};

/// Holds a conversation and fits it. The work done for messages that have not changed is kept, and
/// the context is the one that `ctxmem fit` gives for the same messages and settings.
pub struct Fitter {
    options: Options,
    engine: Engine,
    /// Whether the engine has its search, which may have a model to load.
    has_search: bool,
    history: History,
    inner: ctxmem_context::Fitter,
    /// The model whose tokenizer `inner` counts with, if the transcript names one.
    model: Option<String>,
}

impl Fitter {
    /// An empty conversation. `settings` is a JSON object with the flags of `ctxmem fit` as its
    /// keys, in snake case, and with text where a flag names a file.
    pub fn new(settings: &str, summariser: Option<Summariser>) -> Result<Self, Error> {
        let mut settings = Settings::read(settings)?;
        let mut reading = ReadOptions::default();
        if let Some(chat) = settings.take::<String>("chat")? {
            reading = reading.chat(chat);
        }
        let options = settings.rest()?;
        if let Some(format) = options.fit.format {
            reading = reading.format(format);
        }
        Ok(Self {
            engine: summariser::engine(&options.summary, summariser.as_ref())?,
            has_search: false,
            history: History::new(reading),
            inner: ctxmem_context::Fitter::new(options.fit.settings(None, None)?),
            model: None,
            options,
        })
    }

    /// Takes the whole conversation in place of the one that it holds: a JSON array of messages, a
    /// request, or a file in any format that ctxmem reads.
    pub fn update(&mut self, input: &[u8]) -> Result<(), Error> {
        self.history.replace(input)
    }

    /// Appends the messages of a JSON array.
    pub fn extend(&mut self, messages: &str) -> Result<(), Error> {
        self.history.extend(messages)
    }

    /// The number of messages, as handles and pins count them.
    pub fn count(&mut self) -> Result<usize, Error> {
        let transcript = self.history.transcript()?;
        Ok(transcript.map_or(0, |transcript| transcript.messages().len()))
    }

    /// Replaces the working state.
    pub fn set_state(&mut self, state: &str) {
        self.options.fit.state = Some(state.to_owned());
        self.inner.set_state(state);
    }

    /// The context, with `query` as a last user message that is not kept.
    pub async fn fit(&mut self, query: Option<&str>) -> Result<Fitted, Error> {
        if query.is_some_and(|query| query.trim().is_empty()) {
            return Err(ErrorKind::Input.because("the query is empty"));
        }
        let transcript = self.catch_up().await?;
        self.inner.extend(query.map(Message::user));
        let context = self.engine.fit(&mut self.inner).await?;
        let output = render(&transcript, &context);
        let notes = transcript.notes().iter().cloned().chain(output.notice);
        let is_request = transcript.is_request_body();
        Fitted::new(
            &output.request,
            is_request,
            &context.receipt,
            notes.collect(),
        )
    }

    /// The exact original behind a handle, as text.
    pub fn expand(&mut self, handle: &str) -> Result<String, Error> {
        let handle: Handle = handle.parse()?;
        let transcript = self.history.transcript()?;
        Ok(handle.expand_to_text(transcript.map_or(&[], Transcript::messages))?)
    }

    /// The result of a model's call to one of the [`lookup_tools`]. A mistake of the model's is a
    /// result too, so that it can try again.
    pub async fn run_tool(&mut self, name: &str, arguments: &str) -> Result<String, Error> {
        self.catch_up().await?;
        let call = ToolCall::new("lookup", name, arguments);
        Ok(self.engine.look_up(&mut self.inner, &call).await?)
    }

    /// Brings the fitter to the history, which it returns.
    async fn catch_up(&mut self) -> Result<Transcript, Error> {
        if !self.has_search {
            let search = self.options.search.for_fit(Hub::from_env()).await?;
            self.engine = self.engine.clone().with_search(search);
            self.has_search = true;
        }
        let transcript = self.history.transcript()?.cloned();
        let transcript = transcript.ok_or(ctxmem_context::Error::Empty)?;
        let options = &self.options.fit;
        let messages = options.pinned(transcript.messages())?;
        if transcript.model() != self.model.as_deref() {
            self.inner = ctxmem_context::Fitter::new(options.settings(transcript.model(), None)?);
            self.model = transcript.model().map(String::from);
        }
        options.set_tools(&mut self.inner, transcript.tools());
        self.inner.set_messages(&messages);
        Ok(transcript)
    }
}

/// The definitions of the tools that search and expand, as a JSON array for the API that `format`
/// names: `openai`, `responses` or `anthropic`.
pub fn lookup_tools(format: &str) -> Result<String, Error> {
    json::write(&lookup_definitions(dialect(format)?))
}
