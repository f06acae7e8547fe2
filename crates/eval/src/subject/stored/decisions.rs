use ctxmem_context::Message;
use ctxmem_engine::memory::{Decision, Verdict};

/// What learning has decided since the user last spoke.
#[derive(Default)]
pub(super) struct Decisions {
    pub said: String,
    pub verdicts: Vec<Verdict>,
    /// Each decision in words.
    pub reasons: Vec<String>,
    pub fell_back: bool,
}

impl Decisions {
    pub(super) fn opened_by(message: &Message) -> Self {
        Self {
            said: message.text().to_owned(),
            ..Self::default()
        }
    }

    pub(super) fn record(&mut self, decisions: &[Decision]) {
        self.fell_back |= decisions.iter().any(|decision| decision.fell_back);
        self.verdicts
            .extend(decisions.iter().map(|decision| decision.verdict));
        self.reasons
            .extend(decisions.iter().map(Decision::to_string));
    }
}
