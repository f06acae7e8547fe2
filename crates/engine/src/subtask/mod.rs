//! Isolation: a sub-task reads in a context of its own, and only its checked conclusion returns.

mod brief;
mod check;
mod offline;
#[cfg_attr(not(feature = "subtasks"), path = "no_schema.rs")]
mod schema;

use std::fmt;

use ctxmem_context::{Fitter, Message};
use ctxmem_message::Dialect;
use ctxmem_prompts::SubtaskPrompt;
use serde::Serialize;
use serde_json::Value;

pub use self::brief::Brief;
use self::check::Claimed;
use crate::agent::aside;
use crate::engine::CallOptions;
use crate::reading::matching_lines;
use crate::tools::{Passage, lookup_definitions, truncate_lines};
use crate::{Error, Portion, Reference, Session};

/// The first search results may take one part in this many of the budget.
const LEADS_PART: usize = 4;

const LINES_PER_HANDLE: usize = 5;
const MAX_HANDLES: usize = 20;

/// All that returns from a sub-task.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Conclusion {
    /// It satisfies the brief's schema, and has no path, id or number that its sources lack.
    pub conclusion: Value,
    /// Where the evidence is. Each was quoted, and holds its quote.
    pub sources: Vec<Reference>,
    /// How often the model was called: 0 offline, where code quotes the best evidence.
    pub rounds: usize,
    /// The size of all the sub-task's contexts together, which the parent was spared.
    pub prompt_tokens: usize,
}

impl fmt::Display for Conclusion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sources: Vec<String> = self.sources.iter().map(ToString::to_string).collect();
        let mark = if self.rounds == 0 { " (offline)" } else { "" };
        write!(
            out,
            "Conclusion{mark}: {}\nSources: {}",
            self.conclusion,
            sources.join(", ")
        )
    }
}

impl Session {
    /// Runs a sub-task, and adds its goal and its conclusion to the conversation.
    ///
    /// It sees the brief and the user's standing rules, and can search and expand this
    /// conversation. A reply that fails the check is sent back with the reason, while rounds last.
    pub async fn delegate(&mut self, brief: &Brief) -> Result<Conclusion, Error> {
        let info = self.catch_up().await?;
        info.check_not_proxied()?;
        let conclusion = self.run_subtask(brief).await?;
        let stamped = |message: Message| message.with_timestamp(self.agent.now());
        let asked = stamped(Message::user(format!("Sub-task: {}", brief.goal)));
        let mut exchange = self.opening_with(&asked, &info);
        exchange.push(stamped(Message::assistant(conclusion.to_string())));
        self.append(&exchange).await?;
        Ok(conclusion)
    }

    pub(crate) async fn run_subtask(&self, brief: &Brief) -> Result<Conclusion, Error> {
        let schema = brief.check()?;
        let scope = handles_in(&brief.scope);
        let leads = self.leads(&brief.goal, &scope).await?;
        let engine = &self.agent.engine;
        if engine.client.is_offline() {
            let claimed = offline::conclude(&brief.output_schema, &leads)?;
            let sources = claimed.check(self, &schema, &scope).await?;
            return Ok(Conclusion {
                conclusion: claimed.conclusion,
                sources,
                rounds: 0,
                prompt_tokens: 0,
            });
        }

        let prompt = self.prompt(brief, &leads).await?;
        let mut own = self.own_context(&prompt);
        let mut failure = "the model was still reading".to_owned();
        let mut prompt_tokens = 0;
        for rounds in 1..=brief.max_rounds {
            let options = CallOptions {
                must_answer: rounds == brief.max_rounds,
                ..CallOptions::default()
            };
            let context = engine.fit(&mut own).await?;
            let answer = engine
                .send_fitted(&mut own, context, &options, &mut |_: &str| {})
                .await?;
            prompt_tokens += answer.context.receipt.tokens;
            let said = answer.message();
            let results = self.lookup_in(&scope).results(&said, self.budget()).await?;
            own.push(said);
            if !results.is_empty() {
                own.extend(results);
                continue;
            }
            let checked = async {
                let claimed = Claimed::find_in(&answer.reply.text)?;
                let sources = claimed.check(self, &schema, &scope).await?;
                Ok::<_, Error>(Conclusion {
                    conclusion: claimed.conclusion,
                    sources,
                    rounds,
                    prompt_tokens,
                })
            };
            failure = match checked.await {
                Err(Error::Subtask(cause)) => cause,
                Err(error) if error.is_callers_fault() => error.to_string(),
                outcome => return outcome,
            };
            own.push(Message::user(prompt.correction(&failure)));
        }
        Err(Error::Subtask(format!(
            "after {} rounds, {failure}",
            brief.max_rounds
        )))
    }

    /// What a search for the goal finds within the scope.
    async fn leads(&self, goal: &str, scope: &[Reference]) -> Result<Vec<Passage>, Error> {
        let mut leads = self.lookup_in(scope).passages(goal).await?;
        for reference in scope {
            let reading = self.read(reference, &Portion::Whole).await?;
            if leads.iter().any(|lead| reference.covers(&lead.reference)) {
                continue;
            }
            let lines = matching_lines(&reading.text, goal, LINES_PER_HANDLE).into_iter();
            leads.extend(lines.map(|(number, text)| Passage {
                reference: reference.clone(),
                label: format!("line {number}"),
                text,
            }));
        }
        Ok(leads)
    }

    async fn prompt(&self, brief: &Brief, leads: &[Passage]) -> Result<SubtaskPrompt, Error> {
        let (budget, counter) = (self.budget(), self.agent.settings.counter());
        let lead = |lead: &Passage| format!("{lead}\n");
        let mut material = aside::index(&self.conversation().artifacts().await?, budget, counter);
        material += &format!("\n{}", leads.iter().map(lead).collect::<String>());
        let prompt = SubtaskPrompt::new(&brief.goal)
            .field("scope", &brief.scope)
            .field("output_schema", &brief.output_schema.to_string())
            .field("evidence", &brief.evidence)
            .field("stop", &brief.stop)
            .material(&truncate_lines(
                material.trim(),
                budget / LEADS_PART,
                counter,
            ));
        let rules = self.standing_rules(&brief.goal).await?;
        Ok(rules.iter().fold(prompt, |prompt, rule| prompt.rule(rule)))
    }

    fn own_context(&self, prompt: &SubtaskPrompt) -> Fitter {
        let tools = if self.agent.offers_tools {
            lookup_definitions(Dialect::OpenAiChat)
        } else {
            Vec::new()
        };
        let prompt = prompt.render();
        let mut own = Fitter::new(
            self.agent
                .settings
                .clone()
                .with_budget(self.budget())
                .with_state("")
                .with_tools(tools),
        );
        own.push(Message::system(prompt.system));
        own.push(Message::user(prompt.user).with_pinned(true));
        own
    }
}

fn handles_in(scope: &str) -> Vec<Reference> {
    let words = scope.split(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c));
    // In capitals, A4 and M1 are more likely paper and a processor.
    let words = words.filter(|word| word.starts_with(['a', 'm']));
    words
        .filter_map(|word| word.parse().ok())
        .take(MAX_HANDLES)
        .collect()
}
