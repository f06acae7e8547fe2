//! Where a compaction cuts the conversation.
//!
//! It sees raw counts and settings only, so a whole history and one that arrived turn by turn are
//! cut alike.

use std::collections::BTreeMap;
use std::ops::Range;

use ctxmem_message::Role;
use serde::{Deserialize, Serialize};

use super::cache_prices::Surplus;
use super::finished_turns::FinishedTurns;
use super::follow_up::{looks_further_back, stands_alone};
use super::recipe::{Recipe, Tiers};
use super::slots::{MIN_TIER, Slots, TIGHT_ROOM, low_mark, portion};
use super::stand_ins;
use crate::history::log::{History, Loaded};
use crate::inputs::Inputs;
use crate::shorten::forms;
use crate::types::row::Row;

/// The most of the room that the user's request keeps once tool rounds follow it.
const REQUEST_SHARE: f64 = 0.45;
/// The most of the room that the newest tool round or reply may take.
const NEWEST_SHARE: f64 = 0.55;
/// The same under `managed`. It is lower to leave room for the log, which says what the round is for.
const NEWEST_BESIDE_LOG_SHARE: f64 = 0.33;
/// The most of the room that the exchange before a new user message may take.
const LAST_EXCHANGE_SHARE: f64 = 0.2;
/// The same for all recent turns, when the room is tight and the message has no need of them.
const UNNEEDED_TURNS_SHARE: f64 = 0.08;
/// The least that the notes keep of the room, for facts from the messages that are shortened.
const MIN_FRONT_SHARE: f64 = 0.2;
/// The part of the low mark that goes to rounds with their results whole.
const UNMASKED_SHARE: f64 = 0.6;
/// Below this, frames and markers alone can use up the room.
const TINY_ROOM: usize = 200;
/// Until this many turns of chat are kept, the recent messages may go over the low mark.
const TURNS_WORTH_KEEPING: usize = 3;
/// Less than this is not worth a summary of its own.
const MIN_BLOCK: usize = 2_000;

/// A stretch of old messages that is summarised as one. It starts where the one before ends.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Block {
    pub end: usize,
    /// The summary slot when the block was last extended.
    pub slot: usize,
    /// The newest user message at that time.
    pub asked: Option<usize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Plan {
    /// Where the replay began. Messages before it are only indexed and recalled.
    pub start: usize,
    pub compactions: usize,
    /// How many messages the last compaction saw.
    pub at: usize,
    /// The same for the compaction before it.
    pub previous_at: usize,
    /// The first of the recent messages.
    pub cut: usize,
    /// Tool rounds from `cut` up to here have stand-ins.
    pub masked: usize,
    /// The batches of masked results that reach past the cut, each up to its last result.
    pub batches: Vec<Range<usize>>,
    /// Messages that had to be shortened, and their sizes.
    pub caps: BTreeMap<usize, usize>,
    /// Where the first block starts.
    pub blocks_start: usize,
    pub blocks: Vec<Block>,
    pub slots: Slots,
    /// What the messages cost, at most.
    pub spent: usize,
    /// What the last compaction aimed to leave of that.
    pub low: usize,
    pub surplus: Surplus,
    pub finished: FinishedTurns,
}

impl Plan {
    pub(super) fn starting_at(start: usize) -> Self {
        Self {
            start,
            blocks_start: start,
            cut: start,
            masked: start,
            ..Self::default()
        }
    }

    /// Recall for `question` looks at the messages before this one.
    pub(super) fn searched_before(&self, question: usize) -> usize {
        question.max(self.masked)
    }

    pub(super) fn keeps_facts(&self, recipe: Recipe) -> bool {
        recipe.is_managed() || self.slots.facts > 0
    }

    /// What the messages, and the quotes that stay among them, leave for the slots.
    pub(super) fn free(&self, inputs: &Inputs) -> usize {
        room(inputs).saturating_sub(self.spent + self.finished.room())
    }

    pub(super) fn compact(&mut self, inputs: &Inputs, recipe: Recipe) -> Loaded<()> {
        let (history, room) = (inputs.history, room(inputs));
        self.cut_recent(inputs, recipe, room)?;
        self.masked = self.masked.max(self.cut);
        self.batches.retain(|batch| batch.end > self.cut);
        self.spent = self.tail_cost(inputs)?;
        self.slots.squeeze_to(room.saturating_sub(self.spent));
        let block = Block {
            end: self.cut,
            slot: Slots::new(inputs, recipe, room, history.totals(self.cut)?).summary,
            asked: inputs.last.turn,
        };
        self.extend_blocks(history, recipe, room, block)?;
        self.compactions += 1;
        (self.surplus, self.finished) = Default::default();
        self.previous_at = std::mem::replace(&mut self.at, inputs.end());
        Ok(())
    }

    /// Divides the room, and cuts, masks and shortens the recent messages down to their part.
    fn cut_recent(&mut self, inputs: &Inputs, recipe: Recipe, room: usize) -> Loaded<()> {
        let (history, request) = (inputs.history, inputs.request()?);
        let newest = history.group_before(inputs.end())?.unwrap_or(0);
        let request_is_newest = inputs.last.turn == Some(newest);
        self.caps = match request.filter(|_| !request_is_newest) {
            Some(request) => forms::caps(inputs.counter, &[request], portion(room, REQUEST_SHARE)),
            None => BTreeMap::new(),
        };
        let lead = self.cost(inputs, request);
        let shared = room.saturating_sub(lead);
        self.slots = Slots::new(inputs, recipe, shared, inputs.last.totals);
        if favours_recall(inputs, recipe) {
            self.slots.favours_recall = true;
            let others = self.slots.front() + portion(shared, UNNEEDED_TURNS_SHARE);
            self.slots.recall = self.slots.recall.max(shared.saturating_sub(others));
        }
        let high = shared.saturating_sub(self.slots.total());
        let mark = low_mark(recipe, shared, inputs.last.totals);
        let low = portion(high, inputs.options.compact_to.unwrap_or(mark));
        self.low = lead + low;

        // A new request keeps the exchange before it, which it may refer to.
        let last_exchange = history.group_before(newest)?;
        let last_exchange = last_exchange.filter(|&start| request_is_newest && start >= self.cut);
        let latest_cut = last_exchange.unwrap_or(newest);
        if recipe.masks {
            self.mask(inputs, latest_cut, portion(low, UNMASKED_SHARE))?;
        }
        let said_last = history.rows(latest_cut..newest)?.iter().map(Row::words);
        let share = if !request_is_newest && recipe.is_managed() {
            NEWEST_BESIDE_LOG_SHARE
        } else if !request_is_newest {
            NEWEST_SHARE
        } else if self.slots.favours_recall && looks_further_back(inputs.last.words(), said_last) {
            UNNEEDED_TURNS_SHARE
        } else {
            LAST_EXCHANGE_SHARE
        };
        // While little has been said, the front has little to hold.
        let for_front = history.talk_in(0..latest_cut)? + portion(shared, MIN_FRONT_SHARE);
        let allowed = portion(shared, share).max(shared.saturating_sub(for_front));
        let allowed = allowed.max(high);
        self.cut = self.earliest_cut(inputs, latest_cut, [low, high, allowed])?;

        let mut rest = history.anchored(self.cut..inputs.end())?;
        rest.retain(|row| Some(row.index) != inputs.last.turn);
        if self.cost(inputs, rest.iter().copied()) > allowed {
            self.caps.extend(inputs.caps(&rest, allowed));
        }
        let is_tiny = recipe.is_managed() && request_is_newest && shared < TINY_ROOM;
        if is_tiny && self.tail_cost(inputs)? > lead + allowed {
            // Bare markers say nothing, and would take the room of the only quote.
            (self.cut, self.caps, self.slots.index) = (newest, BTreeMap::new(), 0);
        }
        let hard_room = inputs.options.budget.saturating_sub(inputs.fixed());
        if self.tail_cost(inputs)? > hard_room {
            // Not even markers fit: only the newest group and its request are left.
            self.cut = newest;
            self.caps = inputs.caps(&history.anchored(newest..inputs.end())?, hard_room);
            if request_is_newest {
                self.caps.remove(&newest);
            }
        }
        Ok(())
    }

    /// Puts aside the results of all but the newest rounds that fit in `whole_room`.
    fn mask(&mut self, inputs: &Inputs, latest: usize, whole_room: usize) -> Loaded<()> {
        let history = inputs.history;
        let whole = |range| Ok(inputs.total(beside_request(inputs, history.rows(range)?)));
        let (mut boundary, mut spent) = (latest, whole(latest..inputs.end())?);
        while let Some(earlier) = history.group_before(boundary)?
            && earlier >= self.masked
        {
            spent += whole(earlier..boundary)?;
            if spent > whole_room {
                break;
            }
            boundary = earlier;
        }
        let mut rows = history.rows(self.masked..boundary)?.iter();
        if let Some(last) = rows.rfind(|row| stand_ins::is_bulky_result(inputs, row)) {
            self.batches.push(self.masked..last.index + 1);
        }
        self.masked = self.masked.max(boundary);
        Ok(())
    }

    /// The earliest cut that leaves the `low` mark. While few turns are kept it may go halfway to
    /// the `high` one, and tool rounds may reach `most` if the newest alone is over the mark.
    fn earliest_cut(
        &self,
        inputs: &Inputs,
        latest: usize,
        [low, high, most]: [usize; 3],
    ) -> Loaded<usize> {
        let history = inputs.history;
        let cost = |range| Ok(self.cost(inputs, beside_request(inputs, history.rows(range)?)));
        let (mut cut, mut turns, mut spent) = (latest, 1, cost(latest..inputs.end())?);
        let for_rounds = low.max(most.min(spent + (high / 5).min(low / 2)));
        while let Some(earlier) = history.group_before(cut)?
            && earlier >= self.cut
        {
            spent += cost(earlier..cut)?;
            let opener = &history.row(earlier)?.message;
            let limit = if !opener.tool_calls().is_empty() {
                for_rounds
            } else if turns < TURNS_WORTH_KEEPING {
                low.midpoint(high)
            } else {
                low
            };
            let anchor = beside_request(inputs, history.anchor(earlier)?);
            if spent + self.cost(inputs, anchor) > limit {
                break;
            }
            turns += usize::from(opener.role() == Role::User);
            cut = earlier;
        }
        Ok(cut)
    }

    /// A small last block grows, so that cuts a few messages apart do not each need a summary.
    fn extend_blocks(
        &mut self,
        history: &History,
        recipe: Recipe,
        room: usize,
        block: Block,
    ) -> Loaded<()> {
        let (start, end) = match self.blocks[..] {
            [] => (self.blocks_start, self.blocks_start),
            [only] => (self.blocks_start, only.end),
            [.., before, last] => (before.end, last.end),
        };
        if history.talk_in(end..block.end)? == 0 {
            return Ok(());
        }
        // What had no slot for a summary gets none later, or it would have to be read again.
        if recipe.tiers == Tiers::None || block.slot < MIN_TIER {
            (self.blocks_start, self.blocks) = (block.end, Vec::new());
            return Ok(());
        }
        let min_size = MIN_BLOCK.max(room / 2);
        if recipe.tiers != Tiers::Rolling && history.talk_in(start..end)? < min_size {
            self.blocks.pop();
        }
        self.blocks.push(block);
        Ok(())
    }

    /// What the messages that stay in place cost.
    fn tail_cost(&self, inputs: &Inputs) -> Loaded<usize> {
        Ok(self.cost(inputs, inputs.history.anchored(self.cut..inputs.end())?))
    }

    pub(super) fn batch_ending_at(&self, row: &Row) -> Option<&Range<usize>> {
        self.batches.iter().find(|batch| batch.end == row.index + 1)
    }

    /// The size that a message is held to, if it is not kept whole.
    pub(super) fn cap(&self, inputs: &Inputs, row: &Row) -> Option<usize> {
        let capped = self.caps.get(&row.index).copied();
        if row.index >= self.masked {
            return capped;
        }
        let masked = stand_ins::slot(inputs, row, self.batch_ending_at(row).is_some());
        capped.into_iter().chain(masked).min()
    }

    /// What `rows` cost under their caps.
    fn cost<'r>(&self, inputs: &Inputs, rows: impl IntoIterator<Item = &'r Row>) -> usize {
        let cost = |row| match self.cap(inputs, row) {
            Some(cap) => cap + inputs.surcharge(row),
            None => inputs.cost(row),
        };
        rows.into_iter().map(cost).sum()
    }
}

/// `rows` without the current request, which has been paid for already.
fn beside_request<'r>(
    inputs: &Inputs,
    rows: impl IntoIterator<Item = &'r Row>,
) -> impl Iterator<Item = &'r Row> {
    let request = inputs.last.turn;
    rows.into_iter()
        .filter(move |row| Some(row.index) != request)
}

/// Whether the newest message is a question for which room does more good as recall than as
/// recent turns. What is cut from those can still be recalled.
pub(super) fn favours_recall(inputs: &Inputs, recipe: Recipe) -> bool {
    recipe.is_managed()
        && inputs.options.shares.recall.is_none()
        && inputs.last.opens_turn()
        && inputs.last.totals.tool_use == 0
        && (TIGHT_ROOM / 4..TIGHT_ROOM).contains(&room(inputs))
        && stands_alone(inputs.last.words())
}

/// What the slots and the recent messages share, up to the mark at which a compaction is due.
pub(super) fn room(inputs: &Inputs) -> usize {
    let (budget, mark) = (
        inputs.options.budget,
        inputs.options.compact_at.unwrap_or(1.0),
    );
    let frames = inputs.overheads.notes_frame + inputs.overheads.own_message;
    let fixed = inputs.fixed() + frames + inputs.options.memory_room;
    // An early mark below a large system prompt would otherwise leave no room at all.
    let least = portion(budget.saturating_sub(fixed), mark / 2.0);
    portion(budget, mark).saturating_sub(fixed).max(least)
}
