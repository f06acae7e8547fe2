//! The state that the next phase, or a new conversation, needs.

use std::sync::LazyLock;

use ctxmem_context::{
    Counter, Draft, Fitter, Message, Settings, StatePart, Stop, Strategy, View, WorkingState,
};
use ctxmem_store::{Artifact, Conversation, User};
use regex::Regex;
use serde::Serialize;

use crate::agent::{aside, goal};
use crate::needs::report_reading;
use crate::{Engine, Error};

/// The summary may add this part of the size, in what room the facts leave.
const SUMMARY_PART: usize = 3;
const LEAST_SUMMARY: usize = 60;
const MOST_INSTRUCTIONS: usize = 16;

/// A handle that names no conversation, as the state's lines cite them.
static OWN_HANDLE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\[(m\d+(?:-\d+)?(?:\.[a-z]{3})?)\]").ok());
/// How the findings that code wrote begin, or name their source.
static BY_CODE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^\(summary\) |^\S+ \([a-z]+\): |\.[a-z]{3}\]").ok());

/// A working state made from a conversation.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct HandOff {
    /// The state.
    #[serde(flatten)]
    pub state: WorkingState,
    /// The user's rules for which there was no room.
    pub rules_left_out: Vec<String>,
    /// The index of the message in which the user announced a new task, if they did. What came
    /// before it stays behind.
    pub new_task_at: Option<usize>,
}

impl HandOff {
    /// Starts a conversation with the state. From the `old` one it gets the project, the opening
    /// instructions and all that was put aside.
    pub async fn start(
        &self,
        user: &User,
        name: Option<&str>,
        old: Option<&Conversation>,
    ) -> Result<Conversation, Error> {
        let next = match old {
            Some(old) => successor(user, name, old).await?,
            None => user.create(name).await?,
        };
        next.set_state(&self.state.to_string()).await?;
        if let Some(old) = old.filter(|_| self.new_task_at.is_none()) {
            for Artifact { info, content, .. } in aside::every_version(old).await? {
                next.put_artifact(&info.name, &info.description, &content)
                    .await?;
            }
        }
        Ok(next)
    }

    /// Makes room for the rules that were left out, at the cost of the oldest findings that code
    /// wrote, and lets the state grow to `max_tokens`.
    pub(crate) fn keep_every_rule(&mut self, counter: &Counter, max_tokens: usize) {
        for rule in self.rules_left_out.drain(..) {
            self.state.add(StatePart::Constraints, &rule);
        }
        let findings = self.state.items(StatePart::Findings).into_iter();
        let by_code = findings.filter(|item| BY_CODE.iter().any(|pattern| pattern.is_match(item)));
        for finding in by_code.map(String::from).collect::<Vec<_>>() {
            if counter.text(&self.state.to_string()) <= max_tokens {
                break;
            }
            self.state.remove(StatePart::Findings, &finding);
        }
    }
}

/// A conversation with the project and the opening instructions of `old`.
pub(crate) async fn successor(
    user: &User,
    name: Option<&str>,
    old: &Conversation,
) -> Result<Conversation, Error> {
    let mut opening = old.messages(0..MOST_INSTRUCTIONS).await?;
    opening.truncate(ctxmem_message::order::opening(&opening));
    let next = user.import(name, opening).await?;
    next.set_project(old.info().await?.project.as_deref())
        .await?;
    Ok(next)
}

/// Asks for one summary of the whole phase.
struct Conclusions(usize);

impl Strategy for Conclusions {
    fn name(&self) -> &str {
        "conclusions"
    }

    fn draft(&self, view: &mut View) -> Result<Draft, Stop> {
        let (phase, max_tokens) = (
            view.fresh_start()..view.message_count(),
            self.0 + view.note_cost(""),
        );
        Ok(Draft::new().summary(view.summary(phase, max_tokens)?))
    }
}

/// Messages, and the state that sums up those before `start`.
pub(crate) struct Phase<'a> {
    pub messages: Vec<Message>,
    pub start: usize,
    pub state: &'a str,
}

impl Engine {
    /// `state`, with what `messages` add to it, in about `max_tokens`.
    ///
    /// Code finds the goal, rules, decisions, errors and open work, word for word. A checked
    /// summary, by the model if it writes summaries, takes some of the room that is left.
    pub async fn hand_off(
        &self,
        messages: Vec<Message>,
        state: &str,
        counter: &Counter,
        max_tokens: usize,
    ) -> Result<HandOff, Error> {
        self.newest_task(
            Phase {
                messages,
                start: 0,
                state,
            },
            counter,
            max_tokens,
        )
        .await
    }

    /// The same for a stored conversation and its own state. The handles in the result name that
    /// conversation, so that they can be read from another.
    pub async fn hand_off_stored(
        &self,
        conversation: &Conversation,
        counter: &Counter,
        max_tokens: usize,
    ) -> Result<HandOff, Error> {
        let info = conversation.info().await?;
        report_reading(info.messages);
        let messages = conversation.messages(0..info.messages).await?;
        let phase = Phase {
            messages,
            start: info.fresh_start,
            state: &info.state,
        };
        let mut hand_off = self.newest_task(phase, counter, max_tokens).await?;
        if let Some(pattern) = &*OWN_HANDLE {
            let named = |found: &regex::Captures| format!("[{}/{}]", info.name, &found[1]);
            hand_off.state =
                WorkingState::parse(&pattern.replace_all(&hand_off.state.to_string(), named));
        }
        Ok(hand_off)
    }

    async fn newest_task(
        &self,
        mut phase: Phase<'_>,
        counter: &Counter,
        max_tokens: usize,
    ) -> Result<HandOff, Error> {
        let first_request = phase
            .messages
            .iter()
            .position(|message| !message.role().is_instruction());
        let later =
            phase.start.max(first_request.map_or(0, |first| first + 1))..phase.messages.len();
        let new_task_at = later
            .rev()
            .find(|&index| goal::replaces_the_task(&phase.messages[index]));
        if let Some(start) = new_task_at {
            (phase.start, phase.state) = (start, "");
        }
        let hand_off = self.conclude(phase, counter, max_tokens).await?;
        Ok(HandOff {
            new_task_at,
            ..hand_off
        })
    }

    pub(crate) async fn conclude(
        &self,
        phase: Phase<'_>,
        counter: &Counter,
        max_tokens: usize,
    ) -> Result<HandOff, Error> {
        let for_summary = max_tokens / SUMMARY_PART;
        let settings = Settings::new(usize::MAX / 2)
            .with_counter(counter.clone())
            .with_strategy(Conclusions(for_summary))
            .with_state(phase.state);
        let mut fitter = Fitter::new(settings);
        fitter.extend(phase.messages);
        fitter.start_afresh(phase.start);
        let (mut state, rules) = (fitter.hand_off(max_tokens), fitter.rules());
        let mut rules_left_out = rules.clone();
        rules_left_out.retain(|rule| !state.clone().remove(StatePart::Constraints, rule));

        let room = max_tokens.saturating_sub(counter.text(&state.to_string()));
        if room.min(for_summary) >= LEAST_SUMMARY && phase.start < fitter.len() {
            let summaries = self.fit(&mut fitter).await?.receipt.summaries;
            for point in summaries.iter().flat_map(|summary| summary.points()) {
                let mut fuller = state.clone();
                if adds_to(point, &state, &rules)
                    && fuller.add(StatePart::Findings, &format!("(summary) {point}"))
                    && counter.text(&fuller.to_string()) <= max_tokens
                {
                    state = fuller;
                }
            }
        }
        Ok(HandOff {
            state,
            rules_left_out,
            new_task_at: None,
        })
    }
}

/// Whether a summary's point is more than a rule, a line of the state or an offline answer.
fn adds_to(point: &str, state: &WorkingState, rules: &[String]) -> bool {
    let words = point.split_once(": ").map_or(point, |(_, words)| words);
    let words = words.trim_matches(['…', '>', ' ']);
    let is_rule = |rule: &String| words.contains(rule.as_str()) || rule.contains(words);
    !point.contains("offline]") && !state.to_string().contains(words) && !rules.iter().any(is_rule)
}
