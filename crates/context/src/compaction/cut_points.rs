//! Where a conversation is cut, found by replaying it one group at a time.
//!
//! The replay sees raw counts and settings only. So a whole history and one that arrived turn by
//! turn are cut alike, and the cuts move only when the prompt would pass its ceiling, or when a
//! tight room is wanted for recall.

use std::collections::BTreeMap;
use std::ops::Range;

use ctxmem_message::Role;
use serde::{Deserialize, Serialize};

use super::Recipe;
use super::follow_up::{looks_further_back, stands_alone};
use super::slots::{Slots, TIGHT_ROOM, portion};
use super::stand_ins;
use super::tiers::LEAST_TIER;
use crate::history::History;
use crate::{View, shorten};

/// The most of the room that the user's request keeps once tool rounds follow it.
const REQUEST_SHARE: f64 = 0.45;
/// The most of the room that the newest tool round or reply may take.
const NEWEST_SHARE: f64 = 0.55;
/// The same beside a log of turns, without which the model would not know what the round is for.
const NEWEST_BESIDE_LOG_SHARE: f64 = 0.33;
/// The most of the room that the exchange before a new user message may take.
const LAST_EXCHANGE_SHARE: f64 = 0.2;
/// The same for all recent turns, when the room is tight and the message has no need of them.
const PASSED_BY_SHARE: f64 = 0.08;
/// What the front keeps for facts from the very messages that are shortened.
const LEAST_FRONT_SHARE: f64 = 0.2;
/// The part of the low mark that goes to rounds with their results whole.
const UNMASKED_SHARE: f64 = 0.6;
/// Below this, frames and markers alone can use up the room.
const TINY_ROOM: usize = 200;
const TURNS_WORTH_KEEPING: usize = 6;
/// Less than this is not worth a summary of its own.
const LEAST_BLOCK: usize = 2_000;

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
    /// The last result of each batch that is still there, and where that batch starts.
    pub batches: Vec<Range<usize>>,
    /// Messages that had to be shortened, and their sizes.
    pub caps: BTreeMap<usize, usize>,
    /// Where the first block starts.
    pub blocks_start: usize,
    pub blocks: Vec<Block>,
    pub slots: Slots,
    /// What the messages cost, at most.
    pub spent: usize,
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

    /// Takes in the next group, and compacts if it no longer fits.
    pub(super) fn admit(&mut self, view: &View, recipe: Recipe, group: Range<usize>) {
        let history = view.history;
        let end = group.end;
        // Calls of the group before count as unanswered only now that another group follows.
        let overtaken = group.start.checked_sub(1).map_or(0, |last| {
            let opener = history[last].opener;
            history.made_up_cost(opener, end)
        });
        let ceiling = portion(view.settings.budget, view.settings.compact_at);
        let fits = if self.compactions == 0 && self.start > 0 {
            false
        } else if self.compactions == 0 {
            self.spent += overtaken
                + group
                    .clone()
                    .map(|i| view.untouched_cost(i, end))
                    .sum::<usize>();
            view.untouched_base() + view.settings.memory_room + self.spent <= ceiling
        } else {
            self.spent += overtaken + group.clone().map(|i| history.cost(i, end)).sum::<usize>();
            self.slots.total() + self.spent <= room(view, end) && !favours_recall(view, recipe, end)
        };
        if !fits && history.totals(end).talk > 0 {
            self.compact(view, recipe, end);
        }
    }

    fn compact(&mut self, view: &View, recipe: Recipe, end: usize) {
        let history = view.history;
        let room = room(view, end);
        let newest = history.group_before(end).unwrap_or(0);
        let request = history[end - 1].turn;
        let request_is_newest = request == Some(newest);

        self.caps.clear();
        if let Some(request) = request.filter(|_| !request_is_newest) {
            self.caps.extend(shorten::caps(
                history,
                &[request],
                portion(room, REQUEST_SHARE),
            ));
        }
        let lead = request.map_or(0, |request| self.cost(view, request, end));
        let shared = room.saturating_sub(lead);
        let seen = history.totals(end);
        self.slots = Slots::new(view, recipe, shared, seen);
        let passes_by = favours_recall(view, recipe, end);
        if passes_by {
            self.slots.favours_recall = true;
            let others = self.slots.front() + portion(shared, PASSED_BY_SHARE);
            self.slots.recall = self.slots.recall.max(shared.saturating_sub(others));
        }
        let tail_room = shared.saturating_sub(self.slots.total());
        let low_mark = portion(tail_room, view.settings.compact_to);

        let last_exchange = history
            .group_before(newest)
            .filter(|&start| start >= self.cut);
        let latest_cut = last_exchange
            .filter(|_| request_is_newest)
            .unwrap_or(newest);
        if recipe.masks() {
            self.mask(view, latest_cut, end, portion(low_mark, UNMASKED_SHARE));
        }
        let said_last = (latest_cut..newest).map(|index| history[index].words());
        let share = match request_is_newest {
            true if passes_by && looks_further_back(history[newest].words(), said_last) => {
                PASSED_BY_SHARE
            }
            true => LAST_EXCHANGE_SHARE,
            false if recipe == Recipe::Managed => NEWEST_BESIDE_LOG_SHARE,
            false => NEWEST_SHARE,
        };
        // While little has been said, the front has little to hold.
        let for_front = history.talk_in(0..latest_cut) + portion(shared, LEAST_FRONT_SHARE);
        let allowed = tail_room
            .max(portion(shared, share))
            .max(shared.saturating_sub(for_front));
        self.cut = self.earliest_cut(view, latest_cut, end, low_mark, tail_room, allowed);
        self.shorten_tail(view, end, allowed);
        let is_tiny = recipe == Recipe::Managed && request_is_newest && shared < TINY_ROOM;
        if is_tiny && self.tail_cost(view, end) > lead + allowed {
            // Bare markers say nothing, and would take the room of the only quote.
            (self.cut, self.caps) = (newest, BTreeMap::new());
            self.slots.index = 0;
        }
        let hard_room = view.settings.budget.saturating_sub(view.fixed(end));
        if self.tail_cost(view, end) > hard_room {
            // Not even markers fit: only the newest group and its request are left.
            self.cut = newest;
            let kept: Vec<usize> = self.tail(history, end).collect();
            self.caps = BTreeMap::from_iter(shorten::caps_in_room(history, &kept, end, hard_room));
            self.caps
                .retain(|&index, _| !request_is_newest || index != newest);
        }
        self.masked = self.masked.max(self.cut);
        self.batches.retain(|batch| batch.end > self.cut);
        self.spent = self.tail_cost(view, end);
        self.slots.squeeze_to(room.saturating_sub(self.spent));

        let slot = Slots::new(view, recipe, room, history.totals(self.cut)).summary;
        self.extend_blocks(
            history,
            recipe,
            room,
            Block {
                end: self.cut,
                slot,
                asked: request,
            },
        );
        self.compactions += 1;
        self.previous_at = std::mem::replace(&mut self.at, end);
    }

    /// Puts aside the results of all but the newest rounds that fit in `whole_room`.
    fn mask(&mut self, view: &View, latest: usize, end: usize, whole_room: usize) {
        let history = view.history;
        let mut boundary = latest;
        let request = history[end - 1].turn;
        let whole = |range: Range<usize>| -> usize {
            range
                .filter(|&i| Some(i) != request)
                .map(|i| history.cost(i, end))
                .sum()
        };
        let mut spent = whole(latest..end);
        while let Some(earlier) = history.group_before(boundary).filter(|&g| g >= self.masked) {
            spent += whole(earlier..boundary);
            if spent > whole_room {
                break;
            }
            boundary = earlier;
        }
        let is_masked = |&index: &usize| stand_ins::is_bulky_result(view, index);
        if let Some(last) = (self.masked..boundary).rfind(is_masked) {
            self.batches.push(self.masked..last + 1);
        }
        self.masked = self.masked.max(boundary);
    }

    /// The earliest cut that leaves the low mark, or somewhat more while few turns are kept or
    /// the newest round alone is over it.
    fn earliest_cut(
        &self,
        view: &View,
        latest: usize,
        end: usize,
        low: usize,
        high: usize,
        most: usize,
    ) -> usize {
        let history = view.history;
        let request = history[end - 1].turn;
        let cost = |index| {
            if Some(index) == request {
                0
            } else {
                self.cost(view, index, end)
            }
        };
        let (mut cut, mut turns) = (latest, 1);
        let mut spent: usize = (latest..end).map(cost).sum();
        let for_rounds = low.max(most.min(spent + high / 5));
        while let Some(earlier) = history.group_before(cut).filter(|&g| g >= self.cut) {
            spent += (earlier..cut).map(cost).sum::<usize>();
            let is_chat = history[earlier].message.tool_calls().is_empty();
            let limit = match is_chat {
                true if turns < TURNS_WORTH_KEEPING => low.midpoint(high),
                true => low,
                false => for_rounds,
            };
            if spent + history.anchor(earlier).map_or(0, cost) > limit {
                break;
            }
            turns += usize::from(history[earlier].message.role() == Role::User);
            cut = earlier;
        }
        cut
    }

    /// Shortens what stays beside the request until it costs at most `allowed`.
    fn shorten_tail(&mut self, view: &View, end: usize, allowed: usize) {
        let history = view.history;
        let request = history[end - 1].turn;
        let rest: Vec<usize> = self
            .tail(history, end)
            .filter(|&i| Some(i) != request)
            .collect();
        if rest
            .iter()
            .map(|&index| self.cost(view, index, end))
            .sum::<usize>()
            > allowed
        {
            self.caps
                .extend(shorten::caps_in_room(history, &rest, end, allowed));
        }
    }

    /// A small last block grows, so that cuts a few messages apart do not each need a summary.
    fn extend_blocks(&mut self, history: &History, recipe: Recipe, room: usize, block: Block) {
        let (start, end) = match self.blocks[..] {
            [] => (self.blocks_start, self.blocks_start),
            [only] => (self.blocks_start, only.end),
            [.., before, last] => (before.end, last.end),
        };
        if history.talk_in(end..block.end) == 0 {
            return;
        }
        // What had no slot for a summary gets none later, or it would have to be read again.
        if recipe == Recipe::Mask || block.slot < LEAST_TIER {
            (self.blocks_start, self.blocks) = (block.end, Vec::new());
            return;
        }
        if recipe != Recipe::Summary && history.talk_in(start..end) < LEAST_BLOCK.max(room / 2) {
            self.blocks.pop();
        }
        self.blocks.push(block);
    }

    /// The messages that stay in place.
    pub(super) fn tail(
        &self,
        history: &History,
        end: usize,
    ) -> impl Iterator<Item = usize> + use<> {
        history.anchored(self.cut..end)
    }

    fn tail_cost(&self, view: &View, end: usize) -> usize {
        self.tail(view.history, end)
            .map(|index| self.cost(view, index, end))
            .sum()
    }

    /// The size that message `index` is held to, if it is not kept whole.
    pub(super) fn cap(&self, view: &View, index: usize) -> Option<usize> {
        let capped = self.caps.get(&index).copied();
        let masked = (index < self.masked)
            .then(|| stand_ins::slot(view, self, index))
            .flatten();
        capped.into_iter().chain(masked).min()
    }

    fn cost(&self, view: &View, index: usize, end: usize) -> usize {
        match self.cap(view, index) {
            Some(cap) => cap + view.history.surcharge(index, end),
            None => view.history.cost(index, end),
        }
    }
}

/// Whether the newest message is a question for which room does more good as recall than as
/// recent turns. What is cut from those can still be recalled.
fn favours_recall(view: &View, recipe: Recipe, end: usize) -> bool {
    let newest = &view.history[end - 1];
    recipe == Recipe::Managed
        && view.settings.shares.recall.is_none()
        && newest.turn == Some(end - 1)
        && view.history.totals(end).tool_use == 0
        && (TIGHT_ROOM / 4..TIGHT_ROOM).contains(&room(view, end))
        && stands_alone(newest.words())
}

/// What the slots and the recent messages share, up to the mark at which a compaction is due.
pub(super) fn room(view: &View, end: usize) -> usize {
    let (budget, mark) = (view.settings.budget, view.settings.compact_at);
    let frames = view.overheads.notes_frame + view.overheads.own_message;
    let fixed = view.fixed(end) + frames + view.settings.memory_room;
    // An early mark below a large system prompt would otherwise leave no room at all.
    let least = portion(budget.saturating_sub(fixed), mark / 2.0);
    portion(budget, mark).saturating_sub(fixed).max(least)
}
