//! The state that the next phase, or a new conversation, needs.

use ctxmem_context::{
    Counter, Draft, Fitter, Message, Settings, StatePart, Stop, Strategy, View, WorkingState,
};
use serde::Serialize;

use crate::{Engine, Error};

/// The summary may add this part of the size, in what room the facts leave.
const SUMMARY_PART: usize = 3;
const LEAST_SUMMARY: usize = 60;

/// A working state made from a conversation.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct HandOff {
    /// The state.
    #[serde(flatten)]
    pub state: WorkingState,
    /// The user's rules for which there was no room.
    pub rules_left_out: Vec<String>,
}

/// Asks for one summary of everything.
struct Conclusions(usize);

impl Strategy for Conclusions {
    fn name(&self) -> &str {
        "conclusions"
    }

    fn draft(&self, view: &mut View) -> Result<Draft, Stop> {
        let max_tokens = self.0 + view.note_cost("");
        Ok(Draft::new()
            .summary(view.summary(view.fresh_start()..view.message_count(), max_tokens)?))
    }
}

impl Engine {
    /// `state`, with what the `messages` from `start` on add to it, in about `max_tokens`.
    ///
    /// Code finds the goal, rules, decisions, errors and open work, word for word. A checked
    /// summary, by the model if it writes summaries, takes some of the room that is left.
    pub async fn hand_off(
        &self,
        messages: Vec<Message>,
        start: usize,
        state: &str,
        counter: &Counter,
        max_tokens: usize,
    ) -> Result<HandOff, Error> {
        let for_summary = max_tokens / SUMMARY_PART;
        let settings = Settings::new(usize::MAX / 4)
            .with_counter(counter.clone())
            .with_strategy(Conclusions(for_summary))
            .with_state(state);
        let mut fitter = Fitter::new(settings);
        fitter.extend(messages);
        fitter.start_afresh(start);
        let mut state = fitter.hand_off(max_tokens);
        let mut rules_left_out = fitter.rules();
        rules_left_out.retain(|rule| !state.clone().remove(StatePart::Constraints, rule));

        let room = max_tokens.saturating_sub(counter.text(&state.to_string()));
        if room.min(for_summary) >= LEAST_SUMMARY && start < fitter.len() {
            let summaries = self.fit(&mut fitter).await?.receipt.summaries;
            for point in summaries.iter().flat_map(|summary| summary.points()) {
                let mut fuller = state.clone();
                let words = point.split_once(": ").map_or(point, |(_, words)| words);
                let is_new = !state.to_string().contains(words.trim_matches('…'))
                    && fuller.add(StatePart::Findings, &format!("(summary) {point}"));
                if is_new && counter.text(&fuller.to_string()) <= max_tokens {
                    state = fuller;
                }
            }
        }
        Ok(HandOff {
            state,
            rules_left_out,
        })
    }
}
