//! The budget of a request that gives no number.

use ctxmem_budget::context_window;
use ctxmem_context::Fitter;
use ctxmem_message::{Transcript, order};

/// What a coding agent's history gets beside the system prompt and tools. Nothing is cut until this
/// is full, so twice as much costs about what the client's own compaction does.
const HISTORY_ROOM: usize = 44_000;
/// Pins and later system messages add to the budget in steps, since a new budget moves the cuts.
const PINS_STEP: usize = 8_000;
/// For a model that is not known. If that is too much, its refusal tells.
const UNKNOWN_WINDOW: usize = 2_000_000;
/// No call extends the summariser's prompt, so a compaction need leave no room for later turns.
const SUMMARISER_LOW_MARK: f64 = 0.95;

/// How the budget of a request is chosen.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sizing {
    /// By the caller or the server.
    Given,
    /// From the model, the system prompt and the tools.
    Auto,
    /// All that the model takes, for the client's own summariser.
    Whole,
}

impl Sizing {
    /// The share of their room that a compaction leaves the recent turns, if it is not the usual.
    pub(super) fn low_mark(self) -> Option<f64> {
        (self == Self::Whole).then_some(SUMMARISER_LOW_MARK)
    }

    /// The budget to fit to, and the most that the request may have if it cannot be fitted to that.
    /// `fitter` holds the request's messages.
    pub(super) fn budgets(
        self,
        given: usize,
        request: &Transcript,
        fitter: &Fitter,
    ) -> (usize, usize) {
        let window = request.model().and_then(context_window);
        let window = window.unwrap_or(UNKNOWN_WINDOW);
        match self {
            Self::Given => (given, given),
            Self::Whole => (window.max(given), window.max(given)),
            Self::Auto => {
                let (counter, messages) = (fitter.settings().counter(), fitter.messages());
                let opening = &messages[..order::opening(messages)];
                let system: usize = opening.iter().map(|it| counter.message(it).total()).sum();
                let pins = fitter.pinned_tokens().saturating_sub(system);
                let fixed = system + counter.tools(request.tools());
                let budget = fixed + pins.next_multiple_of(PINS_STEP) + HISTORY_ROOM;
                (budget.min(window), window)
            }
        }
    }
}
