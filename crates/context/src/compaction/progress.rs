//! Where the last fit got to, so that the next one carries on from there.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::cut_points::Plan;
use super::finished_turns::FoundQuotes;
use super::outline::Outline;
use super::recipe::Recipe;
use crate::facts::ledger::Ledger;
use crate::history::log::{Bookmark, History};
use crate::quotes::last_choice::LastChoice;
use crate::types::draft::{Forms, Notes};
use crate::types::summary::{Rolled, Summary};

/// The blocks whose ends the next compaction measures from.
const OPEN_BLOCKS: usize = 3;

/// All that one compaction wrote. It stays the same until the next.
#[derive(Default)]
pub(super) struct Compacted {
    pub notes: Arc<Notes>,
    pub notes_tokens: usize,
    /// What the notes were written from.
    pub ledger: Option<Ledger>,
    pub forms: Forms,
    pub last_choice: LastChoice,
    pub stand_in_summaries: Vec<Arc<Summary>>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Progress {
    /// The recipe, and whether the fit ran with no model or outside search.
    pub(super) recipe: Option<(Recipe, bool)>,
    /// The plan before the newest group, which may still grow or be replaced.
    pub(super) settled: (Bookmark, Plan),
    pub(super) ledger: (Bookmark, Option<Ledger>),
    pub(super) outline: (Bookmark, Outline),
    pub(super) rolled: Option<Rolled>,
    pub(super) quotes: FoundQuotes,
    #[serde(skip)]
    pub(super) compacted: Option<(Bookmark, Arc<Compacted>)>,
}

impl Progress {
    /// The earliest message that later fits will read, if the strategy compacts.
    pub(crate) fn horizon(&self) -> Option<usize> {
        let (recipe, _) = self.recipe?;
        let plan = &self.settled.1;
        let ledger = plan.keeps_facts(recipe).then_some(self.ledger.0.len);
        let rolled = self.rolled.as_ref().map_or(0, |rolled| rolled.end);
        let always = [plan.cut, self.outline.0.len, rolled.max(plan.blocks_start)];
        always.into_iter().chain(ledger).min()
    }

    /// Message indexes where later ranges may start or end, even if those messages are not loaded.
    pub(crate) fn boundaries(&self) -> Vec<usize> {
        let plan = &self.settled.1;
        let ends = plan.blocks.iter().rev().take(OPEN_BLOCKS);
        let marks = [plan.start, plan.blocks_start, plan.at, self.ledger.0.len];
        ends.map(|block| block.end).chain(marks).collect()
    }

    /// Makes the next fit write the notes again, since the room has changed.
    pub(crate) fn forget_newest(&mut self) {
        (self.compacted, self.quotes) = Default::default();
    }

    /// The kept ledger and how far it has read, if the messages from `start` to there are not loaded.
    pub(crate) fn resumable(&self, history: &History, start: usize) -> Option<(Ledger, usize)> {
        let (mark, kept) = &self.ledger;
        let resumes = start < history.base()
            && self.settled.1.start == start
            && mark.len >= start.max(history.base())
            && mark.leads_to(history, history.len());
        Some((kept.as_ref().filter(|_| resumes)?.clone(), mark.len))
    }
}
