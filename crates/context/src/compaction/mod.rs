//! Compaction in batches: the machinery behind `summary`, `mask`, `tiered` and `managed`.

mod ahead;
mod cut_points;
mod follow_up;
mod index;
mod outline;
mod progress;
mod slots;
mod stand_ins;
mod tiers;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use ctxmem_extract::work::Freshness;
use ctxmem_message::Message;
use serde::{Deserialize, Serialize};

use self::cut_points::Plan;
use self::outline::Outline;
pub(crate) use self::progress::Progress;
use crate::draft::{Form, Notes, Recalled};
use crate::facts::{self, Ledger};
use crate::memo::Bookmark;
use crate::need::{Need, Stop};
use crate::receipt::Fate;
use crate::search::SearchRequest;
use crate::summary::{Summary, words_of};
use crate::{Draft, Settings, View, memories, quotes};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Recipe {
    Summary,
    Mask,
    Tiered,
    Managed,
}

impl Recipe {
    fn masks(self) -> bool {
        matches!(self, Self::Mask | Self::Managed)
    }

    fn recalls(self, settings: &Settings) -> bool {
        self == Self::Managed && settings.shares.recall != Some(0.0)
    }

    fn keeps_facts(self, plan: &Plan) -> bool {
        self == Self::Managed || plan.slots.facts > 0
    }
}

/// All that one compaction wrote. It stays the same until the next.
struct Compacted {
    notes: Arc<Notes>,
    notes_tokens: usize,
    /// What the notes were written from.
    ledger: Option<Ledger>,
    forms: BTreeMap<usize, (Message, Fate)>,
    stand_in_summaries: Vec<Arc<Summary>>,
}

pub(crate) fn draft(view: &mut View, recipe: Recipe) -> Result<Draft, Stop> {
    let history = view.history;
    let mode = Some((recipe, view.self_sufficient));
    if view.memo.progress.recipe != mode {
        view.memo.progress = Progress {
            recipe: mode,
            ..Progress::default()
        };
    }
    let plan = plan(view, recipe)?;
    if plan.compactions == 0 {
        return Ok(Draft::untouched(history.len()));
    }
    let at = Bookmark::at(history, plan.at);
    let compacted = match &view.memo.progress.compacted {
        Some((made_at, compacted)) if *made_at == at => compacted.clone(),
        _ => Arc::new(ahead::compact_with_help(view, &plan, recipe)?),
    };
    view.memo.progress.compacted = Some((at, compacted.clone()));

    let ready = |(&index, (message, fate)): (&usize, &(Message, Fate))| {
        (index, Form::Ready(message.clone(), *fate))
    };
    Ok(Draft {
        forms: compacted.forms.iter().map(ready).collect(),
        recalled: recall(view, &plan, recipe, &compacted)?,
        notes: compacted.notes.clone(),
        stand_in_summaries: compacted.stand_in_summaries.clone(),
        compactions: plan.compactions,
        ..Draft::new().keep(plan.cut..history.len())
    })
}

fn plan(view: &mut View, recipe: Recipe) -> Result<Plan, Stop> {
    let (history, start) = (view.history, view.fresh_start());
    let newest = history[history.len() - 1].opener;
    let progress = &mut view.memo.progress;
    let (mut settled, mut plan) = std::mem::take(&mut progress.settled);
    if plan.start != start {
        (progress.ledger, progress.compacted) = Default::default();
    }
    if plan.start != start || !settled.leads_to(history, newest) {
        progress.rolled = None;
        (settled, plan) = (Bookmark::at(history, start), Plan::starting_at(start));
    }
    if settled.len < history.base() {
        return Err(Need::History.into());
    }
    let mut next = settled.len;
    while next < newest {
        let group = history.group(next);
        next = group.end;
        plan.admit(view, recipe, group);
    }
    view.memo.progress.settled = (Bookmark::at(history, newest), plan.clone());
    plan.admit(view, recipe, newest..history.len());
    Ok(plan)
}

fn compact(view: &mut View, plan: &Plan, recipe: Recipe) -> Result<Compacted, Stop> {
    let history = view.history;
    let mut forms = BTreeMap::new();
    let mut stand_in_summaries = Vec::new();
    for index in plan.tail(history, plan.at) {
        let Some(cap) = plan.cap(view, index) else {
            continue;
        };
        let (form, summary) = stand_ins::write(view, plan, index, cap)?;
        let is_old_round = (plan.cut..plan.masked).contains(&index);
        let fate = if is_old_round {
            Fate::Masked
        } else {
            Fate::Shortened
        };
        forms.extend(form.map(|form| (index, (form, fate))));
        stand_in_summaries.extend(summary);
    }

    let summaries = tiers::summaries(view, plan, recipe)?;
    let (mut kept, mut ledger) = (facts::Selection::default(), None);
    if recipe.keeps_facts(plan) {
        let form = |index| forms.get(&index).map(|(form, _)| form);
        let visible = facts::Visible::new(history, plan.cut, plan.at, form);
        let room = plan.slots.for_facts(&view.settings.shares);
        let ledger = ledger.insert(self::ledger(view, plan)?);
        kept = ledger.write(&history.counter, &view.settings.shelf_life, &visible, room);
    }
    let anchor = history
        .anchor(plan.cut)
        .filter(|anchor| !forms.contains_key(anchor));
    let anchor = anchor.map_or("", |anchor| history[anchor].message.text());
    let is_known = |point: &str| {
        [&kept.text, anchor]
            .iter()
            .any(|text| text.contains(words_of(point)))
    };
    let (summary, summaries) = tiers::section(view, &summaries, plan.slots.summary, is_known);
    let notes = Notes {
        index: index::section(
            history,
            &outline(view, plan)?,
            plan.cut,
            plan.slots.index,
            !kept.log.is_empty(),
        ),
        summary,
        summaries,
        facts: kept.text,
        kept_facts: kept.kept,
        overflow: kept.overflow,
    };

    let notes_tokens = notes
        .frame()
        .map_or(0, |frame| history.counter.text(&frame));
    Ok(Compacted {
        notes: Arc::new(notes),
        notes_tokens,
        ledger,
        forms,
        stand_in_summaries,
    })
}

/// The facts of all that the compaction saw.
fn ledger(view: &mut View, plan: &Plan) -> Result<Ledger, Stop> {
    let (history, shelf_life) = (view.history, &view.settings.shelf_life);
    // The copy that is kept stays one compaction behind, so that a fit with another newest
    // message can resume from it too.
    let (mark, settled) = &mut view.memo.progress.ledger;
    if settled.is_none()
        || mark.len <= plan.start.max(history.carried.message)
        || !mark.leads_to(history, plan.at)
    {
        (*mark, *settled) = (Bookmark::at(history, plan.start), None);
    }
    if mark.len < history.base() {
        return Err(Need::History.into());
    }
    let settled =
        settled.get_or_insert_with(|| Ledger::new(history, plan.start, view.settings.budget, &[]));
    let start = mark.len.max(plan.previous_at);
    settled.absorb(history, shelf_life, mark.len..start);
    *mark = Bookmark::at(history, start);
    let mut ledger = settled.clone();
    ledger.absorb(history, shelf_life, start..plan.at);
    Ok(ledger)
}

/// The outline of all before the cut. As with the ledger, the copy that is kept stays behind.
fn outline(view: &mut View, plan: &Plan) -> Result<Outline, Stop> {
    let history = view.history;
    let progress = &mut view.memo.progress;
    let (mark, settled) = &mut progress.outline;
    if !mark.leads_to(history, plan.cut) {
        (*mark, *settled) = Default::default();
    }
    if mark.len < history.base() {
        return Err(Need::History.into());
    }
    let start = mark.len.max(progress.settled.1.cut.min(plan.cut));
    settled.absorb(history, mark.len..start);
    *mark = Bookmark::at(history, start);
    let mut outline = settled.clone();
    outline.absorb(history, start..plan.cut);
    Ok(outline)
}

/// Quotes for the newest user message. They stay the same through its tool rounds.
fn recall(
    view: &mut View,
    plan: &Plan,
    recipe: Recipe,
    compacted: &Compacted,
) -> Result<Recalled, Stop> {
    let history = view.history;
    let len = history.len();
    let Some(question) = history[len - 1].turn else {
        return Ok(Recalled::default());
    };
    let notes = compacted.notes_tokens + crate::view::JOIN;
    let mut room = (plan.slots.total() + view.overheads.notes_frame).saturating_sub(notes);
    let spare = cut_points::room(view, len).checked_sub(plan.slots.total() + plan.spent);
    if spare.is_some() {
        room += view.settings.memory_room - memories::most_tokens(view);
    }
    if view.settings.tools.is_empty() && history.totals(len).tool_use == 0 {
        // No tool round can follow, so recall may also have what the recent turns leave.
        room += spare.unwrap_or(0);
    }
    let room = match view.settings.shares.recall {
        // The date still needs a line.
        Some(_) => room.min(plan.slots.recall.max(slots::DATE_LINE)),
        None => room.min(quotes::MAX_ROOM),
    };

    let mut hits = Arc::default();
    if recipe.recalls(view.settings) {
        let (before, latest) = (plan.searched_before(question), question.max(plan.at));
        hits = view.hits(SearchRequest::new(
            history,
            view.settings,
            question,
            before,
            latest,
        ))?;
    }
    // The ledger reaches to the compaction, and is read on only if there is a hit.
    let (table, newest) = (&view.settings.shelf_life, OnceCell::new());
    let freshness = |index: usize, passage: &str| match &compacted.ledger {
        Some(ledger) if history.totals(len).tool_use > 0 => {
            let ledger = newest.get_or_init(|| {
                let mut ledger = ledger.clone();
                ledger.absorb(history, table, plan.at..question);
                ledger
            });
            ledger.freshness(history, table, index, passage)
        }
        _ => Freshness::Current,
    };
    let scene = quotes::Scene {
        freshness: &freshness,
        question,
        is_work: history.totals(plan.at).is_work(),
        cut: plan.cut,
        forms: &compacted.forms,
        notes: &compacted.notes,
    };
    quotes::choose(view, &scene, &hits, room)
}
