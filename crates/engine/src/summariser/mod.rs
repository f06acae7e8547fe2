//! Having a model write a summary, in pieces if its window is too small.

mod offline;
mod pieces;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use ctxmem_context::{Counter, Depth, Fitter, Message, SummaryRequest, Written};
use ctxmem_llm::{Breaker, Client, Finish, Reply, Request, Spending};
use ctxmem_prompts::{Language, SummaryInput, SummaryPrompt, parse_summary};

use self::pieces::Remaining;

const DEFAULT_WINDOW: usize = 16_000;
const MIN_PIECE_TOKENS: usize = 100;
/// Reasoning counts against the reply limit, and a reply that is cut off is worth nothing.
const REASONING_TOKENS: usize = 1_024;

/// How long a summariser that keeps failing is left alone, at first.
const FIRST_PAUSE: std::time::Duration = std::time::Duration::from_secs(300);

pub(crate) struct Summariser {
    pub prompt: SummaryPrompt,
    state: Mutex<State>,
}

struct State {
    /// Shrinks when the model says that a request was too long.
    window: usize,
    breaker: Breaker,
    spending: Spending,
}

enum Failure {
    TooLong { limit: Option<usize>, sent: usize },
    Other(String),
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Other(error.to_string())
    }
}

impl Summariser {
    pub(crate) fn new(prompt: SummaryPrompt, window: Option<usize>) -> Self {
        let window = window.unwrap_or(DEFAULT_WINDOW);
        let state = State {
            window,
            breaker: Breaker::new(FIRST_PAUSE),
            spending: Spending::default(),
        };
        Self {
            prompt,
            state: Mutex::new(state),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn spending(&self) -> Spending {
        self.state().spending
    }

    /// Meets the request one way or another: a failure leaves the extractive summary in its place.
    pub(crate) async fn supply(
        &self,
        client: &Client,
        fitter: &mut Fitter,
        request: &SummaryRequest,
        has_breaker: bool,
    ) -> Written {
        let version = self.prompt.version();
        let language = language(fitter.messages());
        if client.is_offline() {
            let written = offline::write(&self.prompt, request, fitter.settings().counter());
            let summary = fitter.supply_summary(request, written.clone());
            let (source, previous) = (request.source.join("\n"), request.previous.as_deref());
            let sent = self.messages(request, language, previous, &source, request.max_tokens);
            let spending = &mut self.state().spending;
            spending.calls += 1;
            spending.prompt_tokens +=
                sent.map_or(0, |sent| fitter.settings().counter().request(&sent, &[]));
            spending.completion_tokens += summary.tokens;
            return written;
        }
        let refusal = self.state().breaker.refusal(Instant::now());
        if let Some(refusal) = refusal.filter(|_| has_breaker) {
            let written = Written::failed(&version, refusal);
            fitter.supply_summary(request, written.clone());
            return written;
        }
        let written = match self.in_pieces(client, request, language).await {
            Ok(claims) => Written::claims(version, claims),
            Err(reason) => Written::failed(version, reason),
        };
        let summary = fitter.supply_summary(request, written.clone());
        tracing::info!(source = %summary.source, tokens = summary.tokens, degraded = summary.degraded, "summarised");
        self.state()
            .breaker
            .record(summary.degraded.as_deref(), Instant::now());
        written
    }

    /// Each piece is rolled into the summary of those before it.
    async fn in_pieces(
        &self,
        client: &Client,
        request: &SummaryRequest,
        language: Language,
    ) -> Result<Vec<String>, String> {
        let mut remaining = Remaining::new(&request.source);
        let mut previous = request.previous.clone();
        let mut claims = Vec::new();
        while !remaining.is_empty() {
            match self
                .next_piece(client, request, language, previous.as_deref(), remaining)
                .await
            {
                Ok((new, rest)) => {
                    previous = Some(new.iter().map(|claim| format!("- {claim}\n")).collect());
                    (claims, remaining) = (new, rest);
                }
                // The window falls by a third or more each time, so this ends.
                Err(Failure::TooLong { limit, sent }) => {
                    let mut state = self.state();
                    let told = limit.filter(|&limit| limit < state.window * 2 / 3);
                    state.window = told.unwrap_or(sent.min(state.window) * 2 / 3);
                }
                Err(Failure::Other(reason)) => return Err(reason),
            }
        }
        Ok(claims)
    }

    fn messages(
        &self,
        request: &SummaryRequest,
        language: Language,
        previous: Option<&str>,
        source: &str,
        max_tokens: usize,
    ) -> Result<Vec<Message>, Failure> {
        let mut input = SummaryInput::new(source, max_tokens)
            .depth(depth(request.depth))
            .language(language);
        if let Some(previous) = previous {
            input = input.previous(previous);
        }
        if let Some(query) = &request.query {
            input = input.query(query);
        }
        let prompt = self.prompt.render(&input)?;
        Ok(vec![
            Message::system(prompt.system),
            Message::user(prompt.user),
        ])
    }

    async fn next_piece<'a>(
        &self,
        client: &Client,
        request: &SummaryRequest,
        language: Language,
        previous: Option<&str>,
        remaining: Remaining<'a>,
    ) -> Result<(Vec<String>, Remaining<'a>), Failure> {
        let window = self.state().window;
        let counter = Counter::for_model(client.model());
        let max_tokens = request.max_tokens.min(window / 5);
        let reply_limit = (2 * max_tokens + REASONING_TOKENS).min(window / 3);
        let messages =
            |source: &str| self.messages(request, language, previous, source, max_tokens);
        let room = window.saturating_sub(counter.request(&messages("")?, &[]) + reply_limit);
        if room < MIN_PIECE_TOKENS {
            return Err(Failure::Other(format!(
                "the summariser's window of {window} tokens leaves no room for the source"
            )));
        }
        // The rest is slack for a label, and for escapes in the quoted source.
        let (piece, rest) = remaining.split(counter.tokenizer(), room * 9 / 10);
        let messages = messages(&piece)?;
        let sent = counter.request(&messages, &[]);
        self.state().spending.calls += 1;
        tracing::info!(
            model = client.model(),
            tokens = sent,
            "asking for a summary"
        );
        let reply = match client
            .complete(&Request::new(messages).max_tokens(reply_limit))
            .await
        {
            Err(ctxmem_llm::Error::ContextTooLong { limit, .. }) => {
                return Err(Failure::TooLong {
                    limit,
                    sent: sent + reply_limit,
                });
            }
            reply => reply?,
        };
        let spending = &mut self.state().spending;
        let [prompt, completion] = match reply.usage {
            Some(usage) => [usage.prompt, usage.completion],
            None => [sent, counter.text(&reply.text)],
        };
        spending.prompt_tokens = spending.prompt_tokens.saturating_add(prompt);
        spending.completion_tokens = spending.completion_tokens.saturating_add(completion);
        Ok((claims(&reply).map_err(Failure::Other)?, rest))
    }
}

fn claims(reply: &Reply) -> Result<Vec<String>, String> {
    match reply.finish {
        Finish::Length => Err("the reply was cut off".into()),
        Finish::ContentFilter => Err("the reply was filtered".into()),
        _ if reply.refusal.is_some() => Err("the reply is a refusal".into()),
        _ => parse_summary(&reply.text).map_err(|rejection| rejection.to_string()),
    }
}

/// The language that the user began in. Tool output and the summary's own source may be in another.
fn language(messages: &[Message]) -> Language {
    let from_user = messages
        .iter()
        .filter(|message| message.role() == ctxmem_message::Role::User);
    let openings = from_user
        .take(8)
        .map(|message| &message.text()[..message.text().floor_char_boundary(1_000)]);
    Language::detect(&openings.collect::<Vec<_>>().join("\n"))
}

fn depth(depth: Depth) -> ctxmem_prompts::Depth {
    match depth {
        Depth::Conclusions => ctxmem_prompts::Depth::Conclusions,
        Depth::ToolOutput => ctxmem_prompts::Depth::ToolOutput,
        _ => ctxmem_prompts::Depth::Points,
    }
}
