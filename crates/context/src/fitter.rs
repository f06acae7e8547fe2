//! One conversation, fitted again as it grows.

use std::sync::Arc;

use ctxmem_budget::Counter;
use ctxmem_message::{LocalTime, Message};
use ctxmem_recall::Hit;
use jiff::tz::Offset;

use crate::assemble::assemble;

use crate::facts::Ledger;
use crate::frame::Heading;
use crate::history::History;
use crate::memo::Memo;
use crate::need::{Need, Step, Stop};
use crate::receipt::Fact;
use crate::search::SearchRequest;
use crate::summary::{Summary, SummaryRequest, Written};
use crate::view::{Overheads, View};
use crate::{Error, Past, Receipt, Remembered, Settings};

/// A smaller correction is within the estimate's margin, and not worth losing the prompt cache for.
const LEAST_CORRECTION_PERCENT: usize = 3;
/// After a compaction new counts may bring the next one at once, and a resumed fitter has to read
/// the whole history again. So these wait until the margin is used up or much room is wasted.
const LEAST_LATER_RISE_PERCENT: usize = 5;
const LEAST_LATER_FALL_PERCENT: usize = 15;
/// The caches of stems and the ledger grow with a short history, and stop at about this size.
const MAX_BOUNDED_BYTES: usize = 8 << 20;
/// Tool definitions are held as JSON trees.
const BYTES_PER_TOOL_TOKEN: usize = 128;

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
    pub(crate) settings: Settings,
    overheads: Overheads,
    pub(crate) history: History,
    pub(crate) memo: Memo,
    past: Past,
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
            past: Past::default(),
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

    /// The number of messages.
    pub fn len(&self) -> usize {
        self.history.len()
    }

    /// Whether there are no messages.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every message, as it was given. [`Handle::expand`](crate::Handle::expand) takes these. A
    /// fitter that resumed from a [`Snapshot`](crate::Snapshot) has only the newest.
    pub fn messages(&self) -> &[Message] {
        &self.history.originals
    }

    /// About how much memory it holds, in bytes.
    pub fn heap_bytes(&self) -> usize {
        let history = self.history.heap_bytes();
        let state = self.settings.state.as_ref().map_or(0, |state| state.len());
        let overheads = self.overheads.tools * BYTES_PER_TOOL_TOKEN + 2 * state;
        let bounded = history.min(MAX_BOUNDED_BYTES);
        let kept = self.memo.heap_bytes() + self.past.heap_bytes();
        size_of::<Self>() + history + bounded + kept + overheads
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

    /// The settings, as they are now.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Changes the tool definitions and the room for memories, as a new budget may call for.
    pub fn set_overheads(&mut self, tools: Vec<serde_json::Value>, memory_room: usize) {
        (self.settings.tools, self.settings.memory_room) = (tools, memory_room);
        self.overheads = Overheads::new(&self.settings);
        self.memo.progress = Default::default();
    }

    /// Replaces the working state. Cuts that were made stay where they are.
    pub fn set_state(&mut self, state: &str) {
        let old = self.settings.state.take();
        self.settings = self.settings.clone().with_state(state);
        if old == self.settings.state {
            return;
        }
        self.overheads = Overheads::new(&self.settings);
        self.memo.progress.forget_newest();
        // A state that an earlier fit wrote gives way to this one as its message is taken in.
        let first = self.history.carried.message;
        let is_refitted = first < self.len() && self.history[first].framed.is_some();
        if is_refitted && old.is_some() != self.settings.state.is_some() {
            self.read_again();
        }
    }

    /// Starts a new phase at message `index`: contexts hold no turn, fact or summary from before
    /// it. Those messages are still indexed and recalled, and pins stay.
    pub fn start_afresh(&mut self, index: usize) {
        self.settings.fresh_start = index;
    }

    /// Offers memories, and quotes from other conversations, for the newest user message. They get
    /// [their room](Settings::with_memory_room), and what the context leaves free.
    pub fn set_past(&mut self, past: Past) {
        self.past = past;
    }

    /// As [`set_past`](Self::set_past), with memories alone, best first.
    pub fn set_memories(&mut self, memories: Vec<Remembered>) {
        let newest = self.len().checked_sub(1);
        let now = (self.settings).now(newest.and_then(|index| self.history[index].time));
        let offset = now.map_or(Offset::UTC, LocalTime::offset);
        self.set_past(Past::of_memories(memories, offset));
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
        let least = match self.history.base() {
            0 if context.receipt.compactions == 0 => LEAST_CORRECTION_PERCENT,
            _ if tokens > context.receipt.tokens => LEAST_LATER_RISE_PERCENT,
            _ => LEAST_LATER_FALL_PERCENT,
        };
        let is_worth_it = tokens.abs_diff(context.receipt.tokens) * 100 > tokens * least;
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
        self.settings.counter = counter;
        self.read_again();
        true
    }

    /// Takes every message in again, or has the next step ask for them.
    fn read_again(&mut self) {
        match self.history.base() {
            0 => {
                let messages = std::mem::take(&mut self.history.originals);
                self.supply_history(messages);
            }
            _ => self.history.give_up(),
        }
    }

    /// The facts of the whole conversation, whether or not a context has room for them: the user's
    /// best-scored sentences and the ids that they typed; in tool work also their requests, the
    /// files changed, commits, open tasks and the errors that nothing has cleared.
    pub fn facts(&self) -> Vec<Fact> {
        self.ledger(usize::MAX, &[]).inventory()
    }

    /// The ledger of the current phase, for this budget and after these `earlier` entries.
    pub(crate) fn ledger(&self, budget: usize, earlier: &[(Heading, String)]) -> Ledger {
        let (history, start) = (&self.history, self.settings.fresh_start.min(self.len()));
        let new = || {
            (
                Ledger::new(history, start, budget, earlier),
                start.max(history.base()),
            )
        };
        let (mut ledger, from) = self
            .memo
            .progress
            .resumable(history, start)
            .unwrap_or_else(new);
        ledger.absorb(history, &self.settings.shelf_life, from..history.len());
        ledger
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

    /// Changes whether [`step`](Self::step) asks for searches: see
    /// [`Settings::with_outside_search`].
    pub fn set_outside_search(&mut self, outside_search: bool) {
        self.settings.outside_search = outside_search;
    }

    /// Builds the context, with extractive summaries and keyword search.
    pub fn fit(&mut self) -> Result<Context, Error> {
        match self.run(true)? {
            Step::Done(context) => Ok(*context),
            Step::Need(_) => Err(Error::Setting(
                "a resumed fitter, or this strategy, needs `Fitter::step`".into(),
            )),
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
        if self.history.has_missed() {
            return Ok(Step::Need(Need::History));
        }
        let mut view = View {
            past: &self.past,
            history: &self.history,
            settings: &self.settings,
            overheads: &self.overheads,
            memo: &mut self.memo,
            self_sufficient,
        };
        let drafted = self.settings.strategy.draft(&mut view);
        let outcome = drafted.and_then(|draft| Ok(assemble(&view, draft)?));
        let context = match outcome {
            _ if self.history.has_missed() => return Ok(Step::Need(Need::History)),
            Ok(context) => context,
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

    /// What the fitter's own keyword index finds, with this `share` of each passage's relevance
    /// taken from `similar`: see [`Query::similar`](ctxmem_recall::Query::similar). A resumed fitter
    /// has no index.
    pub fn search(&mut self, request: &SearchRequest, similar: &[Hit], share: f32) -> Vec<Hit> {
        self.memo
            .keywords
            .search(&self.history, request, similar, share)
    }

    /// Hands over old messages to quote, in order, each with its index and the newest timestamp up
    /// to it. A tool result should come with its call and the results in between.
    pub fn supply_messages(
        &mut self,
        messages: impl IntoIterator<Item = (usize, Message, Option<LocalTime>)>,
    ) {
        self.history.borrow(messages.into_iter(), &self.settings);
    }

    /// Hands over the whole conversation, in place of all that the fitter holds.
    pub fn supply_history(&mut self, messages: impl IntoIterator<Item = Message>) {
        self.overheads = Overheads::new(&self.settings);
        self.history = History::new(self.settings.counter.clone());
        self.memo = Memo::default();
        self.extend(messages);
    }

    /// Hands over search results, best first.
    pub fn supply_hits(&mut self, request: &SearchRequest, hits: Vec<Hit>) {
        self.memo.keep_hits(request, hits.into());
    }
}

impl Extend<Message> for Fitter {
    fn extend<I: IntoIterator<Item = Message>>(&mut self, messages: I) {
        self.history
            .extend(messages.into_iter().collect(), &self.settings);
    }
}
