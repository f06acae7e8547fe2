//! One user turn: retrieve, answer within the budget, learn.

use std::time::Duration;

use ctxmem_context::{Context, Fitter, Message};
use ctxmem_llm::Reply;
use ctxmem_message::{Role, ToolCall};
use ctxmem_store::ConversationInfo;

use super::{Session, goal};
use crate::engine::{CallOptions, NO_REPLY};
use crate::memory::{Decision, LongTermMemory, Recalled};
use crate::{Answer, Error};

/// A model that still calls tools after this many rounds is told to answer.
const MAX_ROUNDS: usize = 8;
/// How often a turn starts again because another writer got in first. Then it goes in regardless.
const MAX_CONFLICTS: u32 = 6;
const FIRST_WAIT: Duration = Duration::from_millis(10);

const NO_MORE_TOOLS: &str = "error: no more tool calls in this turn";

/// Something that happens while a turn is under way.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A piece of the model's reply.
    Text(&'a str),
    /// The model calls a tool.
    Tool(&'a ToolCall),
}

/// What came of one user message.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Turn {
    /// What the model saw last.
    pub context: Context,
    /// What it said last. It holds tool calls only if the model would not stop making them.
    pub reply: Reply,
    /// How often the model was called.
    pub rounds: usize,
    /// What was learned or ignored, and why. A model learns after the reply, so its decisions come
    /// with a later turn, or from [`Session::finish_learning`].
    pub learned: Vec<Decision>,
    /// The goal that the user seems to have turned to. It would do better in a new conversation,
    /// which the old task's constraints do not reach.
    pub new_goal: Option<String>,
}

impl Session {
    /// Stores the user's message, answers it, stores the reply and learns.
    ///
    /// A message that cannot fit in the budget is refused and not stored. If the model fails, the
    /// message is stored and learned from, and saying it again asks again without storing it twice.
    pub async fn say(
        &mut self,
        text: &str,
        mut on_event: impl FnMut(Event<'_>),
    ) -> Result<Turn, Error> {
        if text.trim().is_empty() {
            return Err(Error::Input("the message is empty".into()));
        }
        let message = Message::user(text).with_timestamp(self.agent.now());
        let mut conflicts = 0;
        let Asked {
            context,
            recalled,
            index,
            mut new_goal,
        } = loop {
            match self.ask(&message, conflicts < MAX_CONFLICTS).await {
                Err(Error::Store(ctxmem_store::Error::Conflict { .. })) => {
                    tokio::time::sleep(FIRST_WAIT * 2u32.pow(conflicts)).await;
                    conflicts += 1;
                }
                asked => break asked?,
            }
        };
        // Learning by code is quick, so it comes before the reply, where cancelling cannot skip it.
        let mut learned = self.learned().await;
        let memory = self.memory.clone().filter(|_| self.agent.learns);
        let _claim = memory.as_ref().map(LongTermMemory::claim);
        if let (Some(memory), Some(index)) = (&memory, index) {
            let time = self.local(self.agent.now());
            let said = [message.with_local_time(time)];
            learned.extend(memory.observe(&self.local_place(), index, &said).await?);
        }
        let (Answer { context, reply }, rounds) = self
            .answer(context, &recalled, &mut new_goal, &mut on_event)
            .await?;
        self.learning
            .extend(memory.and_then(|memory| memory.learn_in_background()));
        self.save_if_due().await?;
        let search = &self.agent.engine.search;
        search.prepare(self.conversation()).await?;
        Ok(Turn {
            context,
            reply,
            rounds,
            learned,
            new_goal,
        })
    }

    /// Fits the message, and stores it once it is known to fit. If it `yields`, another writer's
    /// message in between is a conflict.
    async fn ask(&mut self, message: &Message, yields: bool) -> Result<Asked, Error> {
        let info = self.catch_up().await?;
        info.check_not_proxied()?;
        let time = self.local(message.timestamp().unwrap_or_else(|| self.agent.now()));
        let message = &message.clone().with_local_time(time);
        let new_goal = goal::turned_to(message.text(), &info.state, self.fitter.messages());
        let new = self.opening_with(message, &info);
        let stored = self.fitter.len();
        self.fitter.extend(new.iter().cloned());
        let is_last = self.fitter.messages().last().map(Message::role) == Some(Role::User);
        let recalled = self.offer_memories().await?.unwrap_or_default();
        let context = self
            .fit()
            .await
            .map_err(|error| self.explain_overflow(error, message))?;
        let len = self
            .conversation()
            .append(yields.then_some(stored), &new)
            .await?;
        if len == self.fitter.len() {
            self.mark_stored();
        }
        Ok(Asked {
            context,
            recalled,
            index: is_last.then(|| len - 1),
            new_goal,
        })
    }

    /// What to store so that the user's `message` comes next.
    pub(crate) fn opening_with(&self, message: &Message, info: &ConversationInfo) -> Vec<Message> {
        let last = self
            .fitter
            .messages()
            .last()
            .filter(|_| info.fresh_start < info.messages);
        let mut said = self.fitter.messages().iter();
        let unanswered = said.rfind(|said| said.role() == Role::User);
        match last.filter(|last| matches!(last.role(), Role::User | Role::Tool)) {
            // The turn is taken up where it broke off.
            Some(_) if unanswered.is_some_and(|said| said.text() == message.text()) => Vec::new(),
            // Many chat templates refuse two user messages in a row.
            Some(_) => vec![Message::assistant(NO_REPLY), message.clone()],
            None => vec![message.clone()],
        }
    }

    /// Tells a message that is too large from a state, pins or a system prompt that are.
    fn explain_overflow(&self, error: Error, message: &Message) -> Error {
        let tokens = self.fitter.settings().counter().text(message.text());
        match error {
            Error::Context(ctxmem_context::Error::BudgetTooSmall { budget, needed, .. })
                if needed - budget < tokens && tokens > budget / 8 =>
            {
                Error::MessageTooLarge {
                    tokens,
                    needed,
                    budget,
                }
            }
            other => other,
        }
    }

    /// Calls the model until it calls no tool. Each reply is stored with its results.
    async fn answer(
        &mut self,
        mut context: Context,
        recalled: &[Recalled],
        new_goal: &mut Option<String>,
        on_event: &mut impl FnMut(Event<'_>),
    ) -> Result<(Answer, usize), Error> {
        let shown = &context.receipt.memories;
        let matches = recalled.iter().filter(|each| each.is_used(shown));
        let matches = Vec::from_iter(matches.map(|each| &each.memory));
        if let Some(memory) = &self.memory {
            let ids: Vec<_> = matches.iter().map(|memory| memory.id).collect();
            memory.mark_used(&ids).await?;
        }
        let evidence: Vec<String> = matches.iter().map(|memory| memory.text.clone()).collect();

        let mut round = 1;
        loop {
            let mut on_text = |text: &str| on_event(Event::Text(text));
            let must_answer = round > MAX_ROUNDS;
            // An agent's tools and memories take parts of the budget, so they change with it.
            let agent = &self.agent;
            let set_budget = |fitter: &mut Fitter, budget| {
                fitter.set_budget(budget);
                fitter.set_overheads(agent.tools_for(budget), agent.memory_room_for(budget));
            };
            let options = CallOptions {
                log: Some(&self.log),
                set_budget: &set_budget,
                evidence: &evidence,
                must_answer,
            };
            let answer = agent
                .engine
                .send_fitted(&mut self.fitter, context, &options, &mut on_text)
                .await?;
            let said = answer
                .message()
                .with_local_time(self.local(self.agent.now()));
            let mut group = vec![said.clone()];
            for (place, call) in said.tool_calls().iter().enumerate() {
                on_event(Event::Tool(call));
                let result = if must_answer {
                    NO_MORE_TOOLS.into()
                } else {
                    self.run_tool(call, said.tool_calls().len(), new_goal)
                        .await?
                };
                group.push(said.result_for(place, &result));
            }
            self.append(&group).await?;
            self.forget_in_calls(&group).await?;
            self.catch_up().await?;
            if group.len() == 1 || must_answer {
                return Ok((answer, round));
            }
            // Catching up may have replaced the fitter, which drops the memories.
            self.offer_memories().await?;
            context = self.fit().await?;
            round += 1;
        }
    }
}

struct Asked {
    context: Context,
    recalled: Vec<Recalled>,
    /// The message's place in the log, unless tool rounds follow it: then it was learned from before.
    index: Option<usize>,
    new_goal: Option<String>,
}
