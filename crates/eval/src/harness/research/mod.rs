//! The loop of a research task: the agent searches until it answers, or its rounds or its budget
//! run out.

mod archive;
mod marks;
mod scripted;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};

use ctxmem_context::Message;
use ctxmem_llm::{Finish, Request};
use ctxmem_message::ToolCall;
use serde_json::{Value, json};

use self::archive::Archive;
use super::player::{Player, mean};
use crate::data::research::Research;
use crate::outcome::{Miss, Outcome};
use crate::record::Question;

/// Calls past this many in one reply are dropped, since each needs a result in every later context.
const MAX_CALLS: usize = 16;

/// How a task ended.
#[derive(Default)]
struct Ending {
    rounds: usize,
    answer: Option<String>,
    /// What the agent saw in its last round. Empty if that round got no context.
    context: Vec<Message>,
    /// For each figure whose page was compressed, whether the context still showed it just after.
    survived: BTreeMap<usize, bool>,
}

impl Player<'_> {
    pub(super) async fn research(&mut self, task: &Research) -> Outcome {
        let listed = task.wanted.iter();
        let listed = listed.map(|wanted| format!("{}: {}", wanted.subject(), wanted.value));
        let question = Question {
            kind: "research".into(),
            query: self.history.last().map_or("", Message::text).into(),
            answer: Vec::from_iter(listed).join("; "),
            ..Question::default()
        };
        let ending = self.search_until_the_end(task).await;
        if let Some(why) = &self.aborted {
            return Outcome::error(question, why.clone());
        }
        let answer = ending.answer.as_deref().unwrap_or_default();
        let marks = marks::mark(task, &self.history, &ending.context, answer);
        let why = match &ending.answer {
            None if ending.context.is_empty() => "the conversation outgrew the budget",
            None => "the rounds ran out with no answer",
            Some(_) if marks.found < 1.0 => "the answer lacks a figure",
            Some(_) if marks.has_lookalike => "the answer gives a look-alike figure",
            Some(_) => "",
        };
        let mut values = vec![
            ("success", why.is_empty().into()),
            ("found", marks.found),
            ("traceable", marks.traceable),
            ("rounds", ending.rounds as f64),
        ];
        let survived = Vec::from_iter(ending.survived.into_values().map(f64::from));
        values.extend(mean(&survived).map(|share| ("survived", share)));
        let last = self.played.whole_sizes.last().zip(self.played.sizes.last());
        values.extend(last.map(|(&whole, &shown)| ("ratio", whole as f64 / shown as f64)));
        Outcome {
            question: Some(question),
            miss: (!why.is_empty()).then(|| Miss {
                why: why.into(),
                is_error: false,
                reply: ending.answer,
                context: ending.context,
            }),
            ..Outcome::of(values)
        }
    }

    async fn search_until_the_end(&mut self, task: &Research) -> Ending {
        let (archive, mut ending, mut ids) =
            (Archive::new(task), Ending::default(), HashSet::new());
        self.history_tokens += self.config.counter.tools(&self.config.tools);
        while ending.rounds < task.rounds && ending.answer.is_none() {
            let Some(seen) = self.call().await else {
                // A summary may have failed before the fit was refused.
                self.abort_on_failure(Ok(()));
                ending.context.clear();
                break;
            };
            ending.rounds += 1;
            ending.context = seen.messages;
            for (place, wanted) in task.wanted.iter().enumerate() {
                if let Some(is_shown) =
                    marks::survives(task, wanted, &self.history, &ending.context)
                {
                    ending.survived.entry(place).or_insert(is_shown);
                }
            }
            let reply = match self.act(task, &ending).await {
                Ok(reply) => repaired(reply, &mut ids),
                Err(why) => {
                    self.aborted = Some(why);
                    break;
                }
            };
            self.bill.reply(&reply);
            self.push_unscripted(&reply).await;
            for (place, call) in reply.tool_calls().iter().enumerate() {
                let result = Message::tool_result(call.id(), archive.serve(call, place));
                self.push_unscripted(&result).await;
            }
            ending.answer = reply
                .tool_calls()
                .is_empty()
                .then(|| reply.text().to_owned());
        }
        ending
    }

    /// The agent's move in the round that has just begun.
    async fn act(&mut self, task: &Research, so_far: &Ending) -> Result<Message, String> {
        if self.config.model.client.is_offline() {
            let reply = scripted::act(task, &so_far.context, so_far.rounds);
            self.played.model_tokens[0] += self.played.sizes.last().copied().unwrap_or(0);
            self.played.model_tokens[1] += self.config.counter.message(&reply).total();
            return Ok(reply);
        }
        let request = Request::new(so_far.context.clone())
            .tools(self.config.tools.clone())
            .must_answer(so_far.rounds == task.rounds);
        let before = self.model_tokens();
        let outcome = self.complete(request).await;
        // The bill has this call already.
        self.exclude_tokens_since(before);
        let reply = outcome?;
        match reply.finish {
            Finish::Length if reply.text.trim().is_empty() && reply.tool_calls.is_empty() => {
                Err(self.limit_ran_out())
            }
            _ => Ok(reply.to_message()),
        }
    }

    async fn push_unscripted(&mut self, message: &Message) {
        self.lies.add(message);
        self.push(message).await;
    }
}

/// Repairs `reply` so that a server accepts it in later requests: with unique call ids, and
/// arguments that are JSON objects.
fn repaired(reply: Message, ids: &mut HashSet<String>) -> Message {
    let repair = |call: &ToolCall| {
        let spare = (ids.len()..).map(|number| format!("call_{number}"));
        let mut candidates = [call.id().to_owned()].into_iter().chain(spare);
        let id = candidates.find(|id| !id.is_empty() && ids.insert(id.clone()));
        let arguments = match serde_json::from_str(call.arguments()) {
            Ok(Value::Object(_)) => call.arguments().to_owned(),
            _ => json!({"not_a_json_object": call.arguments()}).to_string(),
        };
        ToolCall::new(id.unwrap_or_default(), call.name(), arguments)
            .with_extra_fields(call.extra_fields())
    };
    let calls = Vec::from_iter(reply.tool_calls().iter().take(MAX_CALLS).map(repair));
    reply.with_tool_calls(calls)
}
