//! One conversation, fitted again as it grows.

use std::sync::Arc;

use ctxmem_budget::Counter;
use ctxmem_message::{LocalTime, Message};
use ctxmem_recall::Hit;
use jiff::tz::Offset;

use crate::assembly::assemble;
use crate::bulk_intake;
use crate::facts::ledger::Ledger;
use crate::history::instructions;
use crate::history::log::{History, NotLoaded};
use crate::inputs::{Inputs, Overheads};
use crate::need::{Need, Stop};
use crate::search::SearchRequest;
use crate::settings::Settings;
use crate::strategy::view::{Memo, View};
use crate::summary::request::{SummaryRequest, Written};
use crate::types::error::Error;
use crate::types::frame::Heading;
use crate::types::options::Summaries;
use crate::types::past::{Past, Remembered};
use crate::types::receipt::{Context, Fact};
use crate::types::summary::Summary;

/// A smaller correction is within the estimate's margin, and not worth losing the prompt cache for.
const MIN_CORRECTION_PERCENT: usize = 3;
/// After a compaction new counts may bring the next one at once, and a resumed fitter has to read
/// the whole history again. So these wait until the margin is used up or much room is wasted.
const MIN_LATER_RISE_PERCENT: usize = 5;
const MIN_LATER_FALL_PERCENT: usize = 15;
/// The caches of stems and the ledger grow with a short history, and stop at about this size.
const MAX_BOUNDED_BYTES: usize = 8 << 20;
/// Tool definitions are held as JSON trees.
const BYTES_PER_TOOL_TOKEN: usize = 128;

/// The outcome of one [`Fitter::step`](crate::Fitter::step).
#[derive(Debug)]
pub enum Step {
    /// The context is ready.
    Done(Box<Context>),
    /// Supply this, then step again.
    Need(Need),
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
            overheads: Overheads::new(&settings.options),
            history: History::new(settings.options.counter.clone()),
            memo: Memo::default(),
            past: Past::default(),
            correction: None,
            settings,
        }
    }

    /// Appends a message.
    pub fn push(&mut self, message: Message) {
        self.history.push(message, &self.settings.options);
    }

    /// Goes back to the first `len` messages, to try another continuation.
    pub fn truncate(&mut self, len: usize) {
        self.history.truncate(len);
    }

    /// Makes the conversation `messages`. The work on those at its start that it holds already is
    /// kept.
    pub fn set_messages(&mut self, messages: &[Message]) {
        if self.history.base() > 0 {
            return self.supply_history(messages.iter().cloned());
        }
        let held = self.messages().iter().zip(messages);
        let same = held.take_while(|(held, given)| held == given).count();
        self.truncate(same);
        self.extend(messages[same..].iter().cloned());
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
        let state = self
            .settings
            .options
            .state
            .as_ref()
            .map_or(0, |state| state.len());
        let overheads = self.overheads.tools * BYTES_PER_TOOL_TOKEN + 2 * state;
        let bounded = history.min(MAX_BOUNDED_BYTES);
        let kept = self.memo.cache.heap_bytes() + self.past.heap_bytes();
        size_of::<Self>() + history + bounded + kept + overheads
    }

    /// The budget, in tokens.
    pub fn budget(&self) -> usize {
        self.settings.options.budget
    }

    /// Changes the budget. Counts, summaries and the search index are kept.
    pub fn set_budget(&mut self, budget: usize) {
        self.settings.options.budget = budget;
        self.memo.progress = Default::default();
    }

    /// Changes [the low mark](Settings::with_compact_to). `None` is the strategy's own.
    pub fn set_compact_to(&mut self, compact_to: Option<f64>) {
        if self.settings.options.compact_to != compact_to {
            self.settings.options.compact_to = compact_to;
            self.memo.progress = Default::default();
        }
    }

    /// The settings, as they are now.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Changes the tool definitions and the room for memories, as a new budget may call for.
    pub fn set_overheads(&mut self, tools: Vec<serde_json::Value>, memory_room: usize) {
        (
            self.settings.options.tools,
            self.settings.options.memory_room,
        ) = (tools, memory_room);
        self.overheads = Overheads::new(&self.settings.options);
        self.memo.progress = Default::default();
    }

    /// Whether contexts show handles (default true). Leave them out where the model has no way to
    /// open one. Receipts keep theirs.
    pub fn set_shows_handles(&mut self, shows_handles: bool) {
        if self.settings.options.shows_handles != shows_handles {
            self.settings.options.shows_handles = shows_handles;
            self.read_again();
        }
    }

    /// Pins up to this many bytes (default 0) of the project's instructions that a coding agent has
    /// put into user messages, such as `CLAUDE.md` and `AGENTS.md`.
    pub fn pin_project_instructions(&mut self, max_bytes: usize) {
        let before = std::mem::replace(&mut self.settings.options.instruction_bytes, max_bytes);
        let has_any = |message: &Message| !instructions::passages(message, true).is_empty();
        if before != max_bytes && (self.history.base() > 0 || self.messages().iter().any(has_any)) {
            self.read_again();
        }
    }

    /// What the system messages and pins cost, wherever they stand.
    pub fn pinned_tokens(&self) -> usize {
        let newest = self.history.staying().last();
        newest.map_or(0, |row| row.totals.fixed)
    }

    /// Replaces the working state. Cuts that were made stay where they are.
    pub fn set_state(&mut self, state: &str) {
        let old = self.settings.options.state.take();
        self.settings = self.settings.clone().with_state(state);
        if old == self.settings.options.state {
            return;
        }
        self.overheads = Overheads::new(&self.settings.options);
        self.memo.progress.forget_newest();
        // A state that an earlier fit wrote gives way to this one as its message is taken in.
        let first = self.history.row(self.history.carried.message);
        let is_refitted = first.is_ok_and(|first| first.framed.is_some());
        if is_refitted && old.is_some() != self.settings.options.state.is_some() {
            self.read_again();
        }
    }

    /// Starts a new phase at message `index`: contexts hold no turn, fact or summary from before
    /// it. Those messages are still indexed and recalled, and pins stay.
    pub fn start_afresh(&mut self, index: usize) {
        self.settings.options.fresh_start = index;
    }

    /// Offers memories, and quotes from other conversations, for the newest user message. They get
    /// [their room](Settings::with_memory_room), and what the context leaves free.
    pub fn set_past(&mut self, past: Past) {
        self.past = past;
    }

    /// As [`set_past`](Self::set_past), with memories alone, best first.
    pub fn set_memories(&mut self, memories: Vec<Remembered>) {
        let newest = self.history.loaded_from(0).last();
        let now = self.settings.options.now(newest.and_then(|row| row.time));
        let offset = now.map_or(Offset::UTC, LocalTime::offset);
        self.set_past(Past::of_memories(memories, offset));
    }

    /// Corrects an estimating tokenizer from the size that the provider reported for `context`.
    ///
    /// New counts move the cut points, so the correction waits for the next compaction, unless the
    /// context would be over the budget without it. Exact tokenizers are left as they are.
    pub fn report_usage(&mut self, context: &Context, prompt_tokens: usize) {
        let counter = &self.settings.options.counter;
        let counted = context.receipt.tokens;
        let tokenizer = counter.tokenizer().calibrated(counted, prompt_tokens);
        if tokenizer.identity() == counter.tokenizer().identity() {
            self.correction = None;
            return;
        }
        let corrected = counter.clone().with_tokenizer(tokenizer);
        let tokens = corrected.request(&context.messages, &self.settings.options.tools);
        let least = match self.history.base() {
            0 if context.receipt.compactions == 0 => MIN_CORRECTION_PERCENT,
            _ if tokens > context.receipt.tokens => MIN_LATER_RISE_PERCENT,
            _ => MIN_LATER_FALL_PERCENT,
        };
        let is_worth_it = tokens.abs_diff(context.receipt.tokens) * 100 > tokens * least;
        self.correction = is_worth_it.then_some((corrected, context.receipt.compactions));
    }

    /// Counts everything again if a correction is waiting and `context` loses no prompt cache by it, or
    /// would be over the budget without it.
    fn correct_before(&mut self, context: &Context) -> bool {
        let is_due = |(counter, compactions): &mut (Counter, usize)| {
            *compactions == 0
                || *compactions != context.receipt.compactions
                || counter.request(&context.messages, &self.settings.options.tools)
                    > self.settings.options.budget
        };
        let Some((counter, _)) = self.correction.take_if(is_due) else {
            return false;
        };
        self.settings.options.counter = counter;
        self.read_again();
        true
    }

    /// Takes every message in again, or has the next step ask for them.
    fn read_again(&mut self) {
        if self.history.base() > 0 {
            self.history.is_stale = true;
        } else {
            let messages = std::mem::take(&mut self.history.originals);
            self.supply_history(messages);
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
        let (history, start) = (
            &self.history,
            self.settings.options.fresh_start.min(self.len()),
        );
        let new = || (Ledger::new(history, start, budget, earlier), start);
        let resumed = self.memo.progress.resumable(history, start);
        let (mut ledger, from) = resumed.unwrap_or_else(new);
        ledger.absorb(&self.settings.options.shelf_life, history.loaded_from(from));
        ledger
    }

    /// The request's tool definitions.
    pub fn tools(&self) -> &[serde_json::Value] {
        &self.settings.options.tools
    }

    /// Changes who writes summaries from now on.
    pub fn set_summaries(&mut self, summaries: Summaries) {
        if self.settings.options.summaries != summaries {
            self.settings.options.summaries = summaries;
            self.memo.progress = Default::default();
        }
    }

    /// Changes whether [`step`](Self::step) asks for searches: see
    /// [`Settings::with_outside_search`].
    pub fn set_outside_search(&mut self, outside_search: bool) {
        self.settings.options.outside_search = outside_search;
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

    fn run(&mut self, offline: bool) -> Result<Step, Error> {
        self.settings.options.validate()?;
        if self.history.len() == 0 {
            return Err(Error::Empty);
        }
        let context = match self.draft_and_assemble(offline) {
            Ok(context) => context,
            Err(Stop(stop)) => {
                self.history.is_stale |= matches!(stop, Ok(Need::History));
                return stop.map(Step::Need);
            }
        };
        if self.correct_before(&context) {
            return self.run(offline);
        }
        Ok(Step::Done(Box::new(context)))
    }

    fn draft_and_assemble(&mut self, offline: bool) -> Result<Context, Stop> {
        let (history, strategy) = (&self.history, &self.settings.strategy);
        if history.is_stale {
            return Err(NotLoaded.into());
        }
        let len = history.len();
        let inputs = Inputs {
            history,
            counter: &history.counter,
            options: &self.settings.options,
            overheads: &self.overheads,
            past: &self.past,
            strategy: strategy.name(),
            last: history.row(len - 1)?,
            newest_group: history.group_before(len)?.unwrap_or(len),
            offline,
        };
        let draft = View::show(&inputs, &mut self.memo, |view| strategy.draft(view))?;
        assemble(&inputs, &draft)
    }

    /// Hands over a summary. It is checked against its source; if too little of it holds, the
    /// extractive summary stands in, marked as degraded.
    pub fn supply_summary(&mut self, request: &SummaryRequest, written: Written) -> Arc<Summary> {
        let summary = Arc::new(request.accept(written, &self.settings.options.counter));
        self.memo
            .cache
            .summaries
            .insert(request.key, summary.clone());
        summary
    }

    /// What the fitter's own keyword index finds, with this `share` of each passage's relevance
    /// taken from `similar`: see [`Query::similar`](ctxmem_recall::Query::similar). A resumed fitter
    /// has no index.
    pub fn search(&mut self, request: &SearchRequest, similar: &[Hit], share: f32) -> Vec<Hit> {
        let keywords = &mut self.memo.cache.keywords;
        keywords.search(&self.history, request, similar, share)
    }

    /// Hands over old messages to quote, in order, each with its index and the newest timestamp up
    /// to it. A tool result should come with its call and the results in between.
    pub fn supply_messages(
        &mut self,
        messages: impl IntoIterator<Item = (usize, Message, Option<LocalTime>)>,
    ) {
        self.history
            .add_fetched(messages.into_iter(), &self.settings.options);
    }

    /// Hands over the whole conversation, in place of all that the fitter holds.
    pub fn supply_history(&mut self, messages: impl IntoIterator<Item = Message>) {
        self.overheads = Overheads::new(&self.settings.options);
        self.history = History::new(self.settings.options.counter.clone());
        self.memo = Memo::default();
        self.extend(messages);
    }

    /// Hands over search results, best first.
    pub fn supply_hits(&mut self, request: &SearchRequest, hits: Vec<Hit>) {
        self.memo.cache.hits = Some((request.key, hits.into()));
    }
}

impl Extend<Message> for Fitter {
    fn extend<I: IntoIterator<Item = Message>>(&mut self, messages: I) {
        let (history, keywords) = (&mut self.history, &mut self.memo.cache.keywords);
        bulk_intake::extend(history, keywords, Vec::from_iter(messages), &self.settings);
    }
}
