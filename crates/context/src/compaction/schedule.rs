//! When a compaction is due, found by replaying the conversation one group at a time.
//!
//! One is due when the prompt would pass its ceiling, when room is wanted for recall, and when it
//! lowers the bill. A conversation that fits is never compacted.

use std::ops::Range;

use super::cache_prices;
use super::cut_points::{Plan, favours_recall, room};
use super::recipe::Recipe;
use super::slots::{TIGHT_ROOM, portion};
use crate::history::log::Loaded;
use crate::inputs::Inputs;
use crate::quotes::packing::MAX_RECALL_ROOM;
use crate::types::row::Row;

/// The most room that one finished turn holds for its quotes, in recall slots. Quotes also take
/// what the notes leave.
const KEPT_QUOTES_SLOTS: f64 = 2.5;

impl Plan {
    /// Takes in the next group, and compacts if that is due.
    pub(super) fn admit(
        &mut self,
        inputs: &Inputs,
        recipe: Recipe,
        group: Range<usize>,
    ) -> Loaded<()> {
        let (history, options) = (inputs.history, inputs.options);
        let (last, rows) = (history.row(group.end - 1)?, history.rows(group.clone())?);
        let inputs = &Inputs { last, ..*inputs };
        // Calls of the group before count as unanswered only now that another group follows.
        if let Some(before) = group.start.checked_sub(1) {
            self.spent += inputs.made_up_cost(history.row(history.trace(before)?.opener)?);
        }
        let fits = if self.compactions == 0 {
            let costs = rows.iter().map(|row| inputs.untouched_cost(row));
            self.spent += costs.sum::<usize>();
            let ceiling = portion(options.budget, options.compact_at.unwrap_or(1.0));
            self.start == 0 && inputs.untouched_base() + self.spent <= ceiling
        } else {
            let opener = history.row(group.start)?;
            if opener.opens_turn() {
                self.finish_turn(inputs, recipe, opener.index)?;
            }
            self.spent += inputs.total(rows);
            self.slots.total() + self.spent + self.finished.room() <= room(inputs)
                && !favours_recall(inputs, recipe)
                && !self.is_cheaper_to_compact(inputs, recipe, opener)?
        };
        if !fits && last.totals.talk > 0 {
            self.compact(inputs, recipe)?;
        }
        Ok(())
    }

    /// Holds room for the quotes of the turn before the request `next`, if they may stay.
    fn finish_turn(&mut self, inputs: &Inputs, recipe: Recipe, next: usize) -> Loaded<()> {
        // Memories share the quotes' message and are chosen anew, so it would change all the same.
        let has_memories = inputs.options.memory_room > 0;
        let had_whole_slot = self.free(inputs) >= self.slots.total();
        if has_memories || !had_whole_slot || !follows_prices(inputs, recipe) {
            return Ok(());
        }
        let max_quotes = portion(self.slots.recall, KEPT_QUOTES_SLOTS).min(MAX_RECALL_ROOM);
        let compaction = [self.cut, self.at];
        self.finished
            .finish(inputs.history, next, compaction, max_quotes)
    }

    /// Whether to compact before the call that follows the group of `opener`, although it would fit.
    fn is_cheaper_to_compact(
        &mut self,
        inputs: &Inputs,
        recipe: Recipe,
        opener: &Row,
    ) -> Loaded<bool> {
        let is_new_turn = opener.opens_turn();
        let is_call = is_new_turn || !opener.message.tool_calls().is_empty();
        // A model's summary has a price of its own, which is not known here.
        let is_priced = follows_prices(inputs, recipe) && inputs.summarises_by_code();
        if !is_call || !is_priced || inputs.options.compact_at.is_some() {
            return Ok(false);
        }
        // Old tool output is worth little. The turns of a chat keep their worth, and so go early
        // only for free, when they are halfway to going anyway.
        let is_work = inputs.last.totals.is_work();
        let surplus = self.spent.saturating_sub(self.low);
        if is_new_turn && cache_prices::has_expired(inputs.history, opener)? {
            let left = self.free(inputs).saturating_sub(self.slots.total());
            return Ok(surplus > if is_work { 0 } else { left });
        }
        let is_due = is_work
            && self
                .surplus
                .pays_for(self.slots.front() + self.low, is_new_turn);
        self.surplus.add_call(surplus);
        Ok(is_due)
    }
}

/// Whether the prompt cache has a say in what is kept.
fn follows_prices(inputs: &Inputs, recipe: Recipe) -> bool {
    recipe.is_managed() && room(inputs) >= TIGHT_ROOM
}
