//! The newest steps of the work, and the calls of tools whose effect is not known.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::run::keep_newest;
use crate::tools::{Call, Effect, Record, Reply, Status, records};
use crate::{Place, shorten};

// These keep the size of the digest bounded, however long the work goes on.
const MAX_RECENT: usize = 120;
const MAX_LASTING: usize = 120;
const MAX_LEAD_IN_BYTES: usize = 70;
const MAX_NOTE_BYTES: usize = 400;
/// A result no longer than this is kept as it is.
const MAX_RESULT_BYTES: usize = 120;

/// A call, or what the assistant said between calls.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// The assistant's message, or the call's result.
    pub place: Place,
    /// The assistant's words in short, or the call on one line.
    pub text: String,
    /// Whether it is a call.
    pub is_call: bool,
    /// Whether it only read, searched or edited files, which [`Files`](super::Files) also tells.
    pub is_routine: bool,
    /// Whether that call failed.
    pub has_failed: bool,
    /// For a lasting call, ids that were sent inside lists or objects, which its line leaves out.
    pub sent: Vec<Record>,
    /// For a lasting call, the ids in a JSON result.
    pub returned: Vec<Record>,
    /// For a lasting call, a result that is one short line.
    pub result: Option<String>,
}

impl Step {
    fn new(place: Place, text: String) -> Self {
        Self {
            place,
            text,
            is_call: false,
            is_routine: false,
            has_failed: false,
            sent: Vec::new(),
            returned: Vec::new(),
            result: None,
        }
    }
}

/// The steps that are kept.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Steps {
    recent: VecDeque<Arc<Step>>,
    lasting: VecDeque<Arc<Step>>,
    /// The assistant's newest words. They count as a step once a call follows.
    said: Option<(Place, String)>,
}

impl Steps {
    /// The newest calls of known tools with the assistant's words between them, oldest first.
    pub fn recent(&self) -> impl DoubleEndedIterator<Item = &Step> {
        self.recent.iter().map(Arc::as_ref)
    }

    /// The calls whose effect the state does not hold, oldest first: those of unknown tools, and
    /// commands that answered with a link. To forget such a call is to make it twice.
    pub fn lasting(&self) -> impl DoubleEndedIterator<Item = &Step> {
        self.lasting.iter().map(Arc::as_ref)
    }

    pub(crate) fn note(&mut self, place: Place, text: &str) {
        self.said = Some((place, shorten::ends(text, 4 * MAX_NOTE_BYTES)));
    }

    pub(super) fn start_turn(&mut self) {
        self.said = None;
    }

    pub(super) fn call(&mut self, place: Place, call: &Call, reply: &Reply) {
        if let Some((place, text)) = self.said.take() {
            let words = shorten::gist(without_lead_in(&text), None, MAX_NOTE_BYTES);
            if !words.is_empty() {
                self.recent.push_back(Arc::new(Step::new(place, words)));
            }
        }
        let mut step = Step {
            is_call: true,
            is_routine: call.is_read_only()
                || matches!(call.effect, Some(Effect::Edit | Effect::Patch)),
            has_failed: matches!(reply.status, Status::Failed(_)),
            ..Step::new(place, call.to_string())
        };
        let output = reply.output.trim();
        let is_short = (1..=MAX_RESULT_BYTES).contains(&output.len()) && !output.contains('\n');
        let is_link = is_short && output.starts_with("https://") && !output.contains(' ');
        match call.effect {
            Some(Effect::Tasks | Effect::Question | Effect::Plan | Effect::None) => {}
            // A poll of a running command is no step of its own.
            Some(Effect::Shell) if !is_link && call.command().is_none() => {}
            Some(effect) if effect != Effect::Shell || !is_link => {
                self.recent.push_back(Arc::new(step))
            }
            effect => {
                if effect.is_none() {
                    step.sent = records(&call.arguments);
                    step.sent
                        .retain(|record| !step.text.contains(&record.value));
                    let mut returned = reply.json.as_ref().map(records).unwrap_or_default();
                    let is_echo = |id: &Record| {
                        step.text.contains(&id.value)
                            || step.sent.iter().any(|sent| sent.value == id.value)
                    };
                    returned.retain(|id| !is_echo(id));
                    step.returned = returned;
                }
                // A failure's words are shown only until it is cleared, which is the job of `Failures`.
                let is_kept = is_short && !step.has_failed && step.returned.is_empty();
                step.result = is_kept.then(|| output.to_owned());
                self.lasting.push_back(Arc::new(step));
            }
        }
        keep_newest(&mut self.lasting, MAX_LASTING);
        keep_newest(&mut self.recent, MAX_RECENT);
    }
}

/// A short closing sentence that ends in a colon only announces the call, which has a step of its own.
fn without_lead_in(text: &str) -> &str {
    let last = ctxmem_text::sentences(text).last();
    let lead_in = last.filter(|last| {
        last.len() <= MAX_LEAD_IN_BYTES && text[last.clone()].ends_with([':', '：'])
    });
    &text[..lead_in.map_or(text.len(), |last| last.start)]
}
