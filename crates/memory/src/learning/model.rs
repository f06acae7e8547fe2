//! The model that decides what to learn, as all users share it.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ctxmem_context::Counter;
use ctxmem_llm::{Breaker, Client, Error, Finish, Request, Spending};
use ctxmem_message::Message;
use ctxmem_prompts::{Prompt, Proposal, Unreadable, parse_learning};
use tokio::sync::Semaphore;

const CALLS_AT_ONCE: usize = 8;
/// Short, since messages wait meanwhile. It doubles with each failure.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const REPLY_TOKENS: usize = 4_000;
const MAX_DECISIONS: usize = 64;

pub(crate) struct Model {
    client: Client,
    permits: Semaphore,
    state: Mutex<(Breaker, Spending)>,
}

pub(super) enum Failure {
    /// Asking again later may work.
    Unreachable(String),
    /// The model cannot answer about these messages.
    Useless(String),
}

impl Model {
    pub(crate) fn new(client: Client) -> Self {
        Self {
            client,
            permits: Semaphore::new(CALLS_AT_ONCE),
            state: Mutex::new((Breaker::new(FIRST_PAUSE), Spending::default())),
        }
    }

    pub(crate) fn spending(&self) -> Spending {
        self.state().1
    }

    pub(super) async fn ask(
        &self,
        prompt: Prompt,
    ) -> Result<Vec<Result<Proposal, Unreadable>>, Failure> {
        let _permit = self.permits.acquire().await;
        if let Some(refusal) = self.state().0.refusal(Instant::now()) {
            return Err(Failure::Unreachable(refusal));
        }
        let messages = vec![Message::system(prompt.system), Message::user(prompt.user)];
        let request = Request::new(messages.clone()).max_tokens(REPLY_TOKENS);
        let reply = self.client.complete(&request).await;

        let (breaker, spending) = &mut *self.state();
        spending.calls += 1;
        let reply = reply.map_err(|error| match error {
            Error::ContextTooLong { .. }
            | Error::Api {
                status: Some(400 | 413 | 422),
                ..
            } => Failure::Useless(error.to_string()),
            _ => {
                breaker.record(Some(&error.to_string()), Instant::now());
                Failure::Unreachable(error.to_string())
            }
        })?;
        breaker.record(None, Instant::now());
        let (sent, received) = reply.usage.map_or_else(
            || {
                let counter = Counter::default();
                (counter.request(&messages, &[]), counter.text(&reply.text))
            },
            |usage| (usage.prompt, usage.completion),
        );
        spending.prompt_tokens += sent;
        spending.completion_tokens += received;

        let useless = |why: &str| Failure::Useless(why.to_owned());
        let mut proposals = match reply.finish {
            Finish::Length => return Err(useless("the reply was cut off")),
            Finish::ContentFilter => return Err(useless("the reply was filtered")),
            _ => parse_learning(&reply.text).map_err(|cause| useless(&cause.to_string()))?,
        };
        proposals.truncate(MAX_DECISIONS);
        Ok(proposals)
    }

    fn state(&self) -> MutexGuard<'_, (Breaker, Spending)> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
