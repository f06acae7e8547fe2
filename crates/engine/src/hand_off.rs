//! The state that the next phase, or a new conversation, needs.

use ctxmem_context::{
    Counter, Draft, Fitter, Message, Settings, StatePart, Stop, Strategy, View, WorkingState,
};
use ctxmem_store::{Artifact, Conversation, User};
use serde::Serialize;

use crate::agent::{aside, goal};
use crate::log::report_reading;
use crate::{Engine, Error};

/// A model's summary gets one part in this many of the size.
const SUMMARY_PART: usize = 3;
const MIN_SUMMARY: usize = 60;
const SUMMARY_MARK: &str = "(summary) ";
const HEADING_TOKENS: usize = 16;
const MAX_INSTRUCTIONS: usize = 16;

/// A working state made from a conversation.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct HandOff {
    /// The state.
    #[serde(flatten)]
    pub state: WorkingState,
    /// The user's likeliest standing instructions for which there was no room.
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
        let (mut opening, mut artifacts) = (Opening::default(), Vec::new());
        if let Some(old) = old {
            opening = Opening::of(old).await?;
            if self.new_task_at.is_none() {
                artifacts = aside::every_version(old).await?;
            }
        }
        opening
            .start(user, name, &self.state.to_string(), artifacts)
            .await
    }
}

/// What a conversation passes on to the next, whatever the task.
#[derive(Default)]
pub(crate) struct Opening {
    pub instructions: Vec<Message>,
    pub project: Option<String>,
}

impl Opening {
    pub(crate) async fn of(old: &Conversation) -> Result<Self, Error> {
        let mut instructions = old.messages(0..MAX_INSTRUCTIONS).await?;
        instructions.truncate(ctxmem_message::order::opening(&instructions));
        Ok(Self {
            instructions,
            project: old.info().await?.project,
        })
    }

    /// Stores a new conversation with this opening, in one transaction.
    pub(crate) async fn start(
        self,
        user: &User,
        name: Option<&str>,
        state: &str,
        artifacts: Vec<Artifact>,
    ) -> Result<Conversation, Error> {
        let transaction = user.transaction()?;
        let next = transaction.user().import(name, self.instructions).await?;
        next.set_project(self.project.as_deref()).await?;
        next.set_state(state).await?;
        for Artifact { info, content, .. } in artifacts {
            next.put_artifact(&info.name, &info.description, &content)
                .await?;
        }
        transaction.commit().await?;
        Ok(next)
    }
}

/// Asks for one summary of the whole phase.
struct Conclusions(usize);

impl Strategy for Conclusions {
    fn name(&self) -> &str {
        "conclusions"
    }

    fn draft(&self, view: &mut View) -> Result<Draft, Stop> {
        let phase = view.fresh_start()..view.message_count();
        let max_tokens = self.0 + view.note_cost("");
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
    /// Code writes the log of turns, the state of the work and the tasks. If the model writes
    /// summaries, a checked one takes up to a third.
    pub async fn hand_off(
        &self,
        messages: Vec<Message>,
        state: &str,
        counter: &Counter,
        max_tokens: usize,
    ) -> Result<HandOff, Error> {
        let phase = Phase {
            messages,
            start: 0,
            state,
        };
        self.newest_task(phase, counter, max_tokens).await
    }

    /// The same for a stored conversation and its own state. A line of the result says how its
    /// handles are read from another conversation.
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
        let note = format!("to open a handle from {0}, put {0}/ before it", info.name);
        let room = max_tokens.saturating_sub(counter.text(&note) + HEADING_TOKENS);
        let mut hand_off = self.newest_task(phase, counter, room).await?;
        if !hand_off.state.is_empty() {
            hand_off.state.add(StatePart::Work, &note);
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
        let has_summary =
            self.summariser.is_some() && for_summary >= MIN_SUMMARY && phase.start < fitter.len();
        let mut state = fitter.hand_off(max_tokens - if has_summary { for_summary } else { 0 });
        if has_summary {
            let summaries = self.fit(&mut fitter).await?.receipt.summaries;
            // A degraded summary is extractive, and would only repeat the state's log of turns.
            let written = summaries
                .iter()
                .filter(|summary| summary.degraded.is_none());
            for point in written.flat_map(|summary| summary.points()) {
                let mut fuller = state.clone();
                if adds_to(point, &state)
                    && fuller.add(StatePart::Findings, &format!("{SUMMARY_MARK}{point}"))
                    && counter.text(&fuller.to_string()) <= max_tokens
                {
                    state = fuller;
                }
            }
        }
        let (shown, mut rules_left_out) = (state.to_string(), fitter.rules());
        rules_left_out.retain(|rule| !shown.contains(rule.trim_matches(['…', ' '])));
        Ok(HandOff {
            state,
            rules_left_out,
            new_task_at: None,
        })
    }
}

/// Whether a summary's point is more than a line of the state or an offline answer.
fn adds_to(point: &str, state: &WorkingState) -> bool {
    let words = point.split_once(": ").map_or(point, |(_, words)| words);
    !ctxmem_llm::quotes_offline_answer(point)
        && !state
            .to_string()
            .contains(words.trim_matches(['…', '>', ' ']))
}

/// Takes the points of earlier summaries out of `state`.
pub(crate) fn remove_summaries(state: &mut WorkingState) {
    let findings = state.items(StatePart::Findings).into_iter();
    let points = findings.filter(|item| item.starts_with(SUMMARY_MARK));
    for point in Vec::from_iter(points.map(String::from)) {
        state.remove(StatePart::Findings, &point);
    }
}
