//! One user turn: retrieve, answer within the budget, learn.

use ctxmem_context::{Context, Message};
use ctxmem_llm::Reply;
use ctxmem_message::{Role, ToolCall};

use super::{Session, goal};
use crate::memory::{Decision, Reason, Recalled};
use crate::{Answer, Error};

/// A model that still calls tools after this many rounds is told to answer, and then stopped.
const MOST_ROUNDS: usize = 8;
/// How often a turn starts again because another writer got in first.
const MOST_CONFLICTS: usize = 8;
const NO_REPLY: &str = "[no reply was recorded]";
const NO_MORE_TOOLS: &str = "error: no more tool calls in this turn; answer with what you have";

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
    /// What was learned or ignored, and why.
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
            match self.ask(&message).await {
                Err(Error::Store(ctxmem_store::Error::Conflict { .. }))
                    if conflicts < MOST_CONFLICTS =>
                {
                    conflicts += 1;
                }
                asked => break asked?,
            }
        };
        let answered = self
            .answer(context, &recalled, &mut new_goal, &mut on_event)
            .await;
        let learned = match self.memory.as_ref().filter(|_| self.agent.learns) {
            Some(memory) => memory.learn(&self.place, index, &[message]).await,
            None => Ok(Vec::new()),
        };
        let (Answer { context, reply }, rounds) = answered?;
        let learned = learned?;
        self.save_if_due().await?;
        self.agent
            .engine
            .search
            .prepare(self.conversation())
            .await?;
        Ok(Turn {
            context,
            reply,
            rounds,
            learned,
            new_goal,
        })
    }

    /// Fits the message, and stores it once it is known to fit.
    async fn ask(&mut self, message: &Message) -> Result<Asked, Error> {
        let info = self.catch_up().await?;
        let new_goal = goal::turned_to(message.text(), &info.state, self.fitter.messages());
        let last = self.fitter.messages().last();
        let last = last.filter(|_| info.fresh_start < info.messages);
        let new = match last.filter(|last| matches!(last.role(), Role::User | Role::Tool)) {
            Some(last) if last.role() == Role::User && last.text() == message.text() => Vec::new(),
            // Many chat templates refuse two user messages in a row.
            Some(_) => vec![Message::assistant(NO_REPLY), message.clone()],
            None => vec![message.clone()],
        };
        let stored = self.fitter.len();
        self.fitter.extend(new.iter().cloned());
        let recalled = self.offer_memories().await?;
        let context = self.fit().await?;
        let len = self.conversation().append(Some(stored), &new).await?;
        self.mark_stored();
        Ok(Asked {
            context,
            recalled,
            index: len - 1,
            new_goal,
        })
    }

    /// Calls the model until it calls no tool. Each reply is stored with its results.
    async fn answer(
        &mut self,
        mut context: Context,
        recalled: &[Recalled],
        new_goal: &mut Option<String>,
        on_event: &mut impl FnMut(Event<'_>),
    ) -> Result<(Answer, usize), Error> {
        let matches = recalled
            .iter()
            .filter(|recalled| recalled.why == Reason::Matched);
        let is_shown = |text: &str| {
            context
                .messages
                .iter()
                .any(|message| message.text().contains(text))
        };
        let matches: Vec<_> = matches
            .map(|recalled| &recalled.memory)
            .filter(|memory| is_shown(&memory.text))
            .collect();
        if let Some(memory) = &self.memory {
            let ids: Vec<_> = matches.iter().map(|memory| memory.id).collect();
            memory.mark_used(&ids).await?;
        }
        let evidence: Vec<String> = matches.iter().map(|memory| memory.text.clone()).collect();
        let engine = self.agent.engine.clone();
        let mut round = 1;
        loop {
            let mut on_text = |text: &str| on_event(Event::Text(text));
            let answer = engine
                .send_fitted(
                    &mut self.fitter,
                    Some(&self.log),
                    context,
                    &evidence,
                    &mut on_text,
                )
                .await?;
            let said = answer.reply.to_message().with_timestamp(self.agent.now());
            let mut group = vec![said.clone()];
            for (place, call) in said.tool_calls().iter().enumerate() {
                on_event(Event::Tool(call));
                let result = match round <= MOST_ROUNDS {
                    true => {
                        self.run_tool(call, said.tool_calls().len(), new_goal)
                            .await?
                    }
                    false => NO_MORE_TOOLS.into(),
                };
                group.push(said.result_for(place, &result));
            }
            self.append(&group).await?;
            self.catch_up().await?;
            if group.len() == 1 || round > MOST_ROUNDS + 1 {
                return Ok((answer, round));
            }
            // The fitter may have resumed since, without them.
            self.offer_memories().await?;
            context = self.fit().await?;
            round += 1;
        }
    }
}

struct Asked {
    context: Context,
    recalled: Vec<Recalled>,
    /// The message's place in the log.
    index: usize,
    new_goal: Option<String>,
}
