//! Another project's package as a subject. It runs in Python, and gets its token counts and its
//! model's replies from here, so both are the same as for every other arm.

mod adapter;
mod process;
#[cfg(test)]
mod tests;
mod wire;

use async_trait::async_trait;
use ctxmem_context::{Counter, Message};
use ctxmem_llm::{Client, Finish, Request};
use ctxmem_message::Role;

pub(crate) use self::adapter::Adapter;
use self::process::{Process, Python};
pub(crate) use self::wire::Versions;
use self::wire::{Order, Report, WireMessage};
use super::{Parts, Seen, Subject};
use crate::Error;

const NEEDS_MODEL: &str = "it needs a model, and this run has none";
/// For one context. It stops an adapter that loops from spending without end.
const MAX_CALLS: usize = 200;
/// Added to a reply's limit when reasoning has used all of it.
const REASONING_ALLOWANCE: usize = 4_096;

/// The versions of the peer's packages, or why it cannot run here.
pub(crate) async fn check(adapter: &Adapter, is_offline: bool) -> Result<Versions, String> {
    if is_offline && adapter.needs_model() == Some(true) {
        return Err(NEEDS_MODEL.into());
    }
    let (_, versions) = Python::from_environment().start(adapter).await?;
    Ok(versions)
}

pub(crate) struct Peer {
    name: String,
    /// Or why it is gone. Its state is then unknown, so every later context is that error.
    process: Result<Process, String>,
    client: Client,
    counter: Counter,
    budget: usize,
    /// The opening system prompt. The packages' own agents also keep it out of their memory.
    instructions: Vec<Message>,
    heard: Vec<Message>,
    /// How many of those the adapter has. The rest go with the next order, because some packages
    /// do their work on receiving a message, and only the building of a context is timed.
    sent: usize,
    /// Whether the newest message awaits a reply, for which no context has been built.
    is_due: bool,
}

impl Peer {
    pub(crate) async fn start(adapter: &Adapter, parts: Parts) -> Self {
        Self::start_in(&Python::from_environment(), adapter, parts).await
    }

    async fn start_in(python: &Python, adapter: &Adapter, parts: Parts) -> Self {
        Self {
            name: adapter.name().into(),
            process: python.start(adapter).await.map(|(process, _)| process),
            client: parts.engine.client().clone(),
            counter: parts.settings.counter().clone(),
            budget: parts.settings.budget(),
            instructions: Vec::new(),
            heard: Vec::new(),
            sent: 0,
            is_due: false,
        }
    }

    async fn build(&mut self, question: Option<Message>) -> Result<Seen, Error> {
        let known = self.heard.len();
        self.heard.extend(question);
        let wire = |place: usize| WireMessage::new(place, &self.heard[place]);
        let fixed = self.counter.request(&self.instructions, &[]);
        let order = Order {
            room: self.budget.saturating_sub(fixed).max(1),
            heard: (self.sent..known).map(wire).collect(),
            question: (known < self.heard.len()).then(|| wire(known)),
        };
        let built = self.exchange(order).await;
        self.heard.truncate(known);
        self.sent = known;
        match built {
            Ok(messages) => Ok(Seen {
                messages: [self.instructions.clone(), messages].concat(),
                receipt: None,
            }),
            Err(why) => {
                let error = Error::Peer(format!("{}: {why}", self.name));
                self.process = Err(why);
                Err(error)
            }
        }
    }

    /// Serves the adapter until it has a context.
    async fn exchange(&mut self, order: Order) -> Result<Vec<Message>, String> {
        let process = self.process.as_mut().map_err(|why| why.clone())?;
        let read = |message: WireMessage| message.into_message(&self.heard);
        let mut calls = 0;
        process.reset_clock();
        process.send(order).await?;
        loop {
            match process.receive().await? {
                Report::Count(message) => {
                    let tokens = self.counter.message(&read(message)).total();
                    process.send(tokens).await?;
                }
                Report::CountText(text) => process.send(self.counter.text(&text)).await?,
                Report::Complete { .. } if calls == MAX_CALLS => {
                    return Err(format!("over {MAX_CALLS} model calls for one context"));
                }
                Report::Complete {
                    messages,
                    max_tokens,
                } => {
                    calls += 1;
                    let request = Request::new(messages.into_iter().map(read).collect());
                    let limit = max_tokens.unwrap_or(self.budget).min(self.budget);
                    let reply = complete(&self.client, request, limit).await?;
                    process.send(reply).await?;
                }
                Report::Context(messages) => return Ok(messages.into_iter().map(read).collect()),
                Report::Failed(why) => return Err(why),
                Report::Ready(_) => return Err("the adapter started twice".into()),
            }
        }
    }
}

/// A reply that reasoning left empty is asked for again, since it would wipe the peer's summary.
async fn complete(client: &Client, request: Request, limit: usize) -> Result<String, String> {
    if client.is_offline() {
        return Err(NEEDS_MODEL.into());
    }
    for limit in [limit, limit + REASONING_ALLOWANCE] {
        let reply = client.complete(&request.clone().max_tokens(limit)).await;
        let reply = reply.map_err(|error| error.to_string())?;
        match reply.finish {
            Finish::ContentFilter => return Err("the provider withheld the reply".into()),
            Finish::Length if reply.text.trim().is_empty() => {}
            _ => return Ok(reply.to_message().text().to_owned()),
        }
    }
    Err("the reply limit ran out before any text".into())
}

#[async_trait]
impl Subject for Peer {
    async fn push(&mut self, message: &Message) -> Result<(), Error> {
        if self.heard.is_empty() && message.role().is_instruction() {
            self.instructions.push(message.clone());
            return Ok(());
        }
        // A peer's state depends on when it was called, so a run that does not replay the
        // conversation's calls must still make them.
        if self.is_due && message.role() == Role::Assistant {
            self.context().await?;
        }
        self.is_due = matches!(message.role(), Role::User | Role::Tool);
        self.heard.push(message.clone());
        Ok(())
    }

    async fn context(&mut self) -> Result<Seen, Error> {
        self.is_due = false;
        self.build(None).await
    }

    async fn context_for(&mut self, query: &str) -> Result<Seen, Error> {
        self.build(Some(Message::user(query))).await
    }
}
