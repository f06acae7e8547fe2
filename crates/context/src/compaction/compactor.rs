//! One fit under a compacting strategy: replay the cuts, write the notes if they moved, and recall.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use ctxmem_extract::work::Freshness;
use ctxmem_text::one_line;

use super::cut_points::Plan;
use super::outline::Outline;
use super::progress::{Compacted, Progress};
use super::recipe::Recipe;
use super::slots::DATE_LINE;
use super::stand_ins::{self, BATCH_ALLOWANCES};
use super::{index, tiers};
use crate::cache::Cache;
use crate::facts::ledger::Ledger;
use crate::facts::select::Selection;
use crate::facts::writer::Visible;
use crate::history::log::{Bookmark, Loaded};
use crate::inputs::Inputs;
use crate::need::Stop;
use crate::quotes::own::Own;
use crate::quotes::packing::MAX_RECALL_ROOM;
use crate::quotes::recalled;
use crate::search::SearchRequest;
use crate::shorten::forms;
use crate::types::draft::{Draft, Form, Notes, Recalled};
use crate::types::frame::JOIN;
use crate::types::options::StandIn;
use crate::types::receipt::Fate;
use crate::types::row::Row;
use crate::types::summary::{Depth, Point, SummarySpec};
use crate::{memories, second_thread};

pub(crate) struct Compactor<'a> {
    pub inputs: &'a Inputs<'a>,
    pub recipe: Recipe,
    pub cache: &'a mut Cache,
    pub progress: &'a mut Progress,
}

impl Compactor<'_> {
    pub(crate) fn draft(mut self) -> Result<Draft, Stop> {
        let history = self.inputs.history;
        let mode = Some((self.recipe, self.inputs.offline));
        if self.progress.recipe != mode {
            *self.progress = Progress::default();
            self.progress.recipe = mode;
        }
        let plan = self.plan()?;
        if plan.compactions == 0 {
            return Ok(Draft::untouched(history.len()));
        }
        let at = Bookmark::at(history, plan.at)?;
        let compacted = match &self.progress.compacted {
            Some((made_at, compacted)) if *made_at == at => compacted.clone(),
            _ => Arc::new(self.compact_while_indexing(&plan)?),
        };
        self.progress.compacted = Some((at, compacted.clone()));

        let forms = compacted.forms.clone().into_iter();
        let forms = forms.map(|(index, (message, fate))| (index, Form::Ready(message, fate)));
        let finished = self.finished_turns(&plan, &compacted)?;
        Ok(Draft {
            forms: forms.collect(),
            recalled: self.recall(self.inputs, &plan, &compacted, plan.free(self.inputs))?,
            finished,
            notes: compacted.notes.clone(),
            stand_in_summaries: compacted.stand_in_summaries.clone(),
            compactions: plan.compactions,
            ..Draft::new().keep(plan.cut..history.len())
        })
    }

    /// Replays the groups that are new since the last fit.
    fn plan(&mut self) -> Loaded<Plan> {
        let (inputs, progress) = (self.inputs, &mut *self.progress);
        let (history, start, newest) = (inputs.history, inputs.fresh_start(), inputs.last.opener);
        let (settled, mut plan) = std::mem::take(&mut progress.settled);
        let mut next = settled.len;
        if plan.start != start {
            (progress.ledger, progress.compacted, progress.quotes) = Default::default();
        }
        if plan.start != start || !settled.leads_to(history, newest) {
            (next, plan, progress.rolled) = (start, Plan::starting_at(start), None);
        }
        while next < newest {
            let group = history.group(next)?;
            next = group.end;
            plan.admit(inputs, self.recipe, group)?;
        }
        progress.settled = (Bookmark::at(history, newest)?, plan.clone());
        plan.admit(inputs, self.recipe, newest..history.len())?;
        Ok(plan)
    }

    /// Does [`compact`](Self::compact), which makes no search. If much is unread, a second thread
    /// meanwhile builds the index that recall will need.
    fn compact_while_indexing(&mut self, plan: &Plan) -> Result<Compacted, Stop> {
        let (inputs, history) = (self.inputs, self.inputs.history);
        // A caller that searches may use this index too.
        let is_used = !inputs.searches_outside() || self.cache.keywords.is_begun();
        let searches = self.recipe.recalls(inputs.options) && is_used && history.base() == 0;
        let unread = history.loaded_from(self.progress.ledger.0.len.max(plan.start));
        let unread = unread.iter().take_while(|row| row.index < plan.at);
        let pays = searches && second_thread::pays_for(inputs.options, unread.map(Row::words));
        let Some(question) = inputs.last.turn.filter(|_| pays) else {
            return self.compact(plan);
        };
        // The index cannot go back, so it stops at the first request that is searched for.
        let earlier = plan.finished.turns.first();
        let question = earlier.map_or(question, |turn| turn.request);
        let mut keywords = std::mem::take(&mut self.cache.keywords);
        let index = || keywords.cover(history, plan.searched_before(question));
        let compacted = second_thread::beside(index, || self.compact(plan));
        self.cache.keywords = keywords;
        compacted
    }

    fn compact(&mut self, plan: &Plan) -> Result<Compacted, Stop> {
        let Inputs {
            history,
            counter,
            options,
            ..
        } = *self.inputs;
        let mut written = Compacted::default();
        for row in history.anchored(plan.cut..plan.at)? {
            self.write_stand_in(plan, row, &mut written)?;
        }
        let (rolled, tiers) = (&mut self.progress.rolled, self.recipe.tiers);
        let summaries = tiers::summaries(self.inputs, self.cache, rolled, plan, tiers)?;
        let mut facts = Selection::default();
        if plan.keeps_facts(self.recipe) {
            let visible = Visible::new(history, plan.cut..plan.at, &written.forms)?;
            let (ledger, room) = (self.ledger(plan)?, plan.slots.for_facts(&options.shares));
            facts = ledger.write(counter, &options.shelf_life, &visible, room);
            written.ledger = Some(ledger);
        }
        let anchor = history.anchor(plan.cut)?;
        let anchor = anchor.filter(|anchor| !written.forms.contains_key(&anchor.index));
        let shown = [
            facts.text.as_str(),
            anchor.map_or("", |row| row.message.text()),
        ];
        let is_known = |point: &Point| shown.iter().any(|text| text.contains(point.words()));
        let (summary, summaries) =
            tiers::section(counter, &summaries, plan.slots.summary, is_known);
        written.notes = Arc::new(Notes {
            index: index::section(history, &self.outline(plan)?, plan, !facts.log.is_empty())?,
            summary,
            summaries,
            facts: facts.text,
            kept_facts: facts.kept,
            overflow: facts.overflow,
        });
        written.notes_tokens = counter.text(&written.notes.frame().unwrap_or_default());
        Ok(written)
    }

    /// Adds the shorter form of a recent message to `written`, if the plan has it capped or masked.
    fn write_stand_in(
        &mut self,
        plan: &Plan,
        row: &Row,
        written: &mut Compacted,
    ) -> Result<(), Stop> {
        let inputs = self.inputs;
        let Some(cap) = plan.cap(inputs, row) else {
            return Ok(());
        };
        let allowance = stand_ins::allowance(inputs);
        let is_masked_result = row.index < plan.masked && stand_ins::is_bulky_result(inputs, row);
        let summarised = match (stand_ins::kind(inputs, row), plan.batch_ending_at(row)) {
            (StandIn::Summary, _) => Some((row.index..row.index + 1, allowance)),
            (StandIn::BatchSummary, Some(all)) => Some((all.clone(), BATCH_ALLOWANCES * allowance)),
            _ => None,
        };
        let form = if let Some((messages, max_tokens)) = summarised.filter(|_| is_masked_result) {
            let spec = SummarySpec {
                messages,
                max_tokens,
                depth: Depth::ToolOutput,
                asked: row.turn,
            };
            let summary = self.cache.summarise(inputs, spec, None)?;
            written.stand_in_summaries.push(summary.clone());
            forms::replaced(inputs.counter, row, cap, &Vec::from_iter(summary.points()))
        } else {
            forms::to_fit(inputs.counter, row, cap)
        };
        let is_old = (plan.cut..plan.masked).contains(&row.index);
        let fate = if is_old {
            Fate::Masked
        } else {
            Fate::Shortened
        };
        if let Some(form) = form {
            written.forms.insert(row.index, (form, fate));
        }
        Ok(())
    }

    /// The facts of all that the compaction saw. The copy that is kept stays one compaction behind,
    /// so that a fit with another newest message can resume from it too.
    fn ledger(&mut self, plan: &Plan) -> Loaded<Ledger> {
        let (history, options) = (self.inputs.history, self.inputs.options);
        let (mark, settled) = &mut self.progress.ledger;
        if settled.is_none()
            || mark.len <= plan.start.max(history.carried.message)
            || !mark.leads_to(history, plan.at)
        {
            (*mark, *settled) = (Bookmark::at(history, plan.start)?, None);
        }
        let settled =
            settled.get_or_insert_with(|| Ledger::new(history, plan.start, options.budget, &[]));
        let start = mark.len.max(plan.previous_at);
        settled.absorb(&options.shelf_life, history.rows(mark.len..start)?);
        *mark = Bookmark::at(history, start)?;
        let mut ledger = settled.clone();
        ledger.absorb(&options.shelf_life, history.rows(start..plan.at)?);
        Ok(ledger)
    }

    /// The outline of all before the cut. As with the ledger, the copy that is kept stays behind.
    fn outline(&mut self, plan: &Plan) -> Loaded<Outline> {
        let history = self.inputs.history;
        let (mark, settled) = &mut self.progress.outline;
        if !mark.leads_to(history, plan.cut) {
            (*mark, *settled) = Default::default();
        }
        let start = mark.len.max(self.progress.settled.1.cut.min(plan.cut));
        settled.absorb(history, mark.len..start)?;
        *mark = Bookmark::at(history, start)?;
        let mut outline = settled.clone();
        outline.absorb(history, start..plan.cut)?;
        Ok(outline)
    }

    /// By request, the finished turns whose quotes stay, each with the frame that its calls had.
    fn finished_turns(
        &mut self,
        plan: &Plan,
        compacted: &Compacted,
    ) -> Result<BTreeMap<usize, Recalled>, Stop> {
        let (inputs, history) = (self.inputs, self.inputs.history);
        let (mut frames, mut spent) = (BTreeMap::new(), 0);
        // The "now" that a caller gave for an earlier request is not known.
        if inputs.options.now.is_some() {
            return Ok(frames);
        }
        for turn in &plan.finished.turns {
            let end = Bookmark::at(history, turn.end)?;
            let recalled = match self.progress.quotes.get(plan.at, end) {
                Some(found) => found.clone(),
                None => {
                    let last = history.row(turn.end - 1)?;
                    let then = &Inputs { last, ..*inputs };
                    let recalled = self.recall(then, plan, compacted, plan.slots.total())?;
                    let found = &mut self.progress.quotes;
                    found.insert([plan.previous_at, plan.at], end, recalled.clone());
                    recalled
                }
            };
            let cost = |frame| inputs.counter.text(frame) + inputs.overheads.join;
            let cost = recalled.frame.as_deref().map_or(0, cost);
            if spent + cost <= turn.room {
                spent += cost;
                frames.insert(turn.request, recalled);
            }
        }
        Ok(frames)
    }

    /// Quotes for the last user message of `inputs`, where the messages leave `free` tokens of the
    /// room. They stay the same through its tool rounds.
    fn recall(
        &mut self,
        inputs: &Inputs,
        plan: &Plan,
        compacted: &Compacted,
        free: usize,
    ) -> Result<Recalled, Stop> {
        let history = inputs.history;
        let Some(question) = inputs.request()? else {
            return Ok(Recalled::default());
        };
        let mut hits = Arc::default();
        if self.recipe.recalls(inputs.options) {
            let before = plan.searched_before(question.index);
            let request =
                SearchRequest::new(inputs, question, before, question.index.max(plan.at))?;
            hits = self.cache.search(inputs, request)?;
        }
        // The ledger reaches to the compaction, and is read on only if there is a hit.
        let (table, newest) = (&inputs.options.shelf_life, OnceCell::new());
        let unread = history.rows(plan.at..question.index)?;
        let freshness = |row: &Row, passage: &str| match &compacted.ledger {
            Some(ledger) if inputs.last.totals.tool_use > 0 => {
                let ledger = newest.get_or_init(|| {
                    let mut ledger = ledger.clone();
                    ledger.absorb(table, unread);
                    ledger
                });
                ledger.freshness(table, row, passage)
            }
            _ => Freshness::Current,
        };
        let own = Own {
            inputs,
            question,
            cut: plan.cut,
            anchor: history.anchor(plan.cut)?.map(|anchor| anchor.index),
            is_work: history.totals(plan.at)?.is_work(),
            forms: &compacted.forms,
            last_choice: &compacted.last_choice,
            noted: one_line(&compacted.notes.facts),
            freshness: &freshness,
        };
        recalled::choose(&own, &hits, recall_room(inputs, plan, compacted, free))
    }
}

/// Recall's own slot, and what the notes and the memories leave of theirs, as far as it is `free`.
fn recall_room(inputs: &Inputs, plan: &Plan, compacted: &Compacted, free: usize) -> usize {
    let slots = plan.slots.total();
    // If no tool round can follow, recall may also have what the recent turns leave.
    let most = if inputs.has_tools() {
        slots
    } else {
        usize::MAX
    };
    let room = free.min(most) + inputs.overheads.notes_frame;
    let mut room = room.saturating_sub(compacted.notes_tokens + JOIN);
    // With nothing free, the messages may have taken the memories' room too.
    if free > 0 && free >= slots {
        room += inputs.options.memory_room - memories::max_tokens(inputs);
    }
    match inputs.options.shares.recall {
        // The date still needs a line.
        Some(_) => room.min(plan.slots.recall.max(DATE_LINE)),
        None => room.min(MAX_RECALL_ROOM),
    }
}
