//! One conversation, fitted again as it grows.

use std::sync::Arc;

use ctxmem_budget::Counter;
use ctxmem_message::Message;
use ctxmem_recall::Hit;

use crate::assemble::assemble;
use crate::facts::Ledger;
use crate::history::History;
use crate::memo::Memo;
use crate::need::{Step, Stop};
use crate::receipt::Fact;
use crate::search::SearchRequest;
use crate::summary::{Summary, SummaryRequest, Written};
use crate::view::{Overheads, View};
use crate::{Error, Receipt, Settings};

/// A smaller correction is within the estimate's margin, and not worth losing the prompt cache for.
const LEAST_CORRECTION_PERCENT: usize = 3;

/// What the model should see, and the account of how it was chosen.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Context {
    /// A valid request's messages, within the budget.
    pub messages: Vec<Message>,
    /// What was kept, quoted, summarised, shortened or left out.
    pub receipt: Receipt,
}

/// Holds a conversation and fits it. Each fit resumes from the last one, and gives the same
/// context as a new fitter would for the same messages.
pub struct Fitter {
    settings: Settings,
    overheads: Overheads,
    history: History,
    memo: Memo,
    /// A corrected counter, and how many compactions there had been when it was made.
    correction: Option<(Counter, usize)>,
}

impl Fitter {
    /// An empty conversation.
    pub fn new(settings: Settings) -> Self {
        Self {
            overheads: Overheads::new(&settings),
            history: History::new(settings.counter.clone()),
            memo: Memo::default(),
            correction: None,
            settings,
        }
    }

    /// Appends a message.
    pub fn push(&mut self, message: Message) {
        self.history.push(message, &self.settings);
    }

    /// Goes back to the first `len` messages, to try another continuation.
    pub fn truncate(&mut self, len: usize) {
        self.history.truncate(len);
    }

    /// Every message, as it was given. [`Handle::expand`](crate::Handle::expand) takes these.
    pub fn messages(&self) -> &[Message] {
        &self.history.originals
    }

    /// The budget, in tokens.
    pub fn budget(&self) -> usize {
        self.settings.budget
    }

    /// Changes the budget. Counts, summaries and the search index are kept.
    pub fn set_budget(&mut self, budget: usize) {
        self.settings.budget = budget;
        self.memo.progress = Default::default();
    }

    /// Corrects an estimating tokenizer from the size that the provider reported for `context`.
    ///
    /// New counts move the cut points, so the correction waits for the next compaction, unless the
    /// context would be over the budget without it. Exact tokenizers are left as they are.
    pub fn report_usage(&mut self, context: &Context, prompt_tokens: usize) {
        let counter = &self.settings.counter;
        let tokenizer = counter
            .tokenizer()
            .calibrated(context.receipt.tokens, prompt_tokens);
        let corrected = counter.clone().with_tokenizer(tokenizer);
        let tokens = corrected.request(&context.messages, &self.settings.tools);
        let is_worth_it =
            tokens.abs_diff(context.receipt.tokens) * 100 > tokens * LEAST_CORRECTION_PERCENT;
        self.correction = is_worth_it.then_some((corrected, context.receipt.compactions));
    }

    /// Counts everything again if a correction is waiting and `context` gives it its moment.
    fn correct_before(&mut self, context: &Context) -> bool {
        let is_due = |(counter, compactions): &mut (Counter, usize)| {
            *compactions == 0
                || *compactions != context.receipt.compactions
                || counter.request(&context.messages, &self.settings.tools) > self.settings.budget
        };
        let Some((counter, _)) = self.correction.take_if(is_due) else {
            return false;
        };
        let messages = std::mem::take(&mut self.history.originals);
        *self = Self::new(self.settings.clone().with_counter(counter));
        self.extend(messages);
        true
    }

    /// The facts that code finds in the whole conversation, whether or not a context has room
    /// for them: sure and likely statements, errors, files changed, open to-dos, and the
    /// identifiers that were used more than in passing.
    pub fn facts(&self) -> Vec<Fact> {
        let mut ledger = Ledger::default();
        ledger.absorb(
            &self.history,
            &self.settings.shelf_life,
            0..self.history.len(),
        );
        ledger.inventory(&self.history)
    }

    /// The request's tool definitions.
    pub fn tools(&self) -> &[serde_json::Value] {
        &self.settings.tools
    }

    /// Changes who writes summaries from now on.
    pub fn set_summaries(&mut self, summaries: crate::Summaries) {
        if self.settings.summaries != summaries {
            self.settings.summaries = summaries;
            self.memo.progress = Default::default();
        }
    }

    /// Builds the context, with extractive summaries and keyword search.
    pub fn fit(&mut self) -> Result<Context, Error> {
        match self.run(true)? {
            Step::Done(context) => Ok(*context),
            Step::Need(_) => Err(Error::Setting("the strategy needs `Fitter::step`".into())),
        }
    }

    /// Builds the context, or says what it needs first. Messages may be pushed while a need is
    /// being met: the next step takes them in.
    pub fn step(&mut self) -> Result<Step, Error> {
        self.run(false)
    }

    fn run(&mut self, self_sufficient: bool) -> Result<Step, Error> {
        self.settings.validate()?;
        if self.history.len() == 0 {
            return Err(Error::Empty);
        }
        let mut view = View {
            history: &self.history,
            settings: &self.settings,
            overheads: &self.overheads,
            memo: &mut self.memo,
            self_sufficient,
        };
        let context = match self.settings.strategy.draft(&mut view) {
            Ok(draft) => assemble(&view, draft)?,
            Err(Stop(stop)) => return stop.map(Step::Need),
        };
        if self.correct_before(&context) {
            return self.run(self_sufficient);
        }
        Ok(Step::Done(Box::new(context)))
    }

    /// Hands over a summary. It is checked against its source; if too little of it holds, the
    /// extractive summary stands in, marked as degraded.
    pub fn supply_summary(&mut self, request: &SummaryRequest, written: Written) -> Arc<Summary> {
        let summary = Arc::new(request.accept(written, &self.settings.counter));
        self.memo.summaries.insert(request.key, summary.clone());
        summary
    }

    /// What the fitter's own keyword index finds, to fuse with other results.
    pub fn keyword_hits(&mut self, request: &SearchRequest) -> Vec<Hit> {
        self.memo.keywords.search(&self.history, request)
    }

    /// Hands over search results, best first.
    pub fn supply_hits(&mut self, request: &SearchRequest, hits: Vec<Hit>) {
        self.memo.keep_hits(request, hits.into());
    }
}

impl Extend<Message> for Fitter {
    fn extend<I: IntoIterator<Item = Message>>(&mut self, messages: I) {
        messages.into_iter().for_each(|message| self.push(message));
    }
}
