//! How the room is divided. Slots follow from raw counts and settings, never from what a model wrote.

use serde::{Deserialize, Serialize};

use super::recipe::{Division, Recipe};
use crate::facts::select::Room;
use crate::inputs::Inputs;
use crate::quotes::packing::MAX_RECALL_ROOM;
use crate::types::frame::Heading;
use crate::types::options::Shares;
use crate::types::row::Totals;

/// The tokens of a recall frame that holds only today's date.
pub(super) const DATE_LINE: usize = 48;
/// Under a very large budget, the default shares stop growing at these sizes.
const MAX_FACTS: usize = 16_000;
const MAX_SUMMARY: usize = 12_000;
const MAX_INDEX: usize = 1_500;
/// One line with the handle of everything that was put aside.
const MIN_INDEX: usize = 48;

/// About a dozen dated sentences. Recall cannot find an instruction that shares no word with the
/// request, so a facts slot under this size borrows from recall for those.
const INSTRUCTIONS_ROOM: usize = 520;

/// The share of their room that a compaction leaves the recent turns.
const LOW_MARK: f64 = 0.45;
/// The same for agent work in a large room, where every call reads what is kept. Below this, the
/// lines that an agent goes on to edit are much more often gone.
const LARGE_WORK_LOW_MARK: f64 = 0.15;

/// A tier smaller than this could hold no more than a fragment.
pub(super) const MIN_TIER: usize = 24;
/// The heading and one handle.
const BARE_HANDLE: usize = 20;
/// The shares for an earlier fit's facts and summary, under a strategy that gives those none.
const CARRIED_FACTS_SHARE: f64 = 0.3;
const CARRIED_SUMMARY_SHARE: f64 = 0.1;

/// Below this many tokens, the prompt's stable prefix seldom reaches the 1,024 that providers need
/// to cache it. Compacting early then loses no cache hits, and frees tokens for recall.
pub(super) const TIGHT_ROOM: usize = 2_000;
/// Between these rooms, `managed` moves from its shares for a small room to those for a large one.
const SMALL_ROOM: f64 = 3_000.0;
const LARGE_ROOM: f64 = 24_000.0;
/// A conversation is all agent work once this share of it is tool use.
const AGENT_TOOL_SHARE: f64 = 0.4;
/// Tool calls per user message at which a conversation counts fully as agent work. With fewer, it
/// is treated partly as chat, however large the tool results are.
const AGENT_CALLS: f64 = 2.0;

/// The places of the parts in a list of shares.
const RECALL: usize = 0;
const FACTS: usize = 1;
const SUMMARY: usize = 2;
const INDEX: usize = 3;
/// The shares of `managed`, indexed by `[chat, agent work][small room, large room][part]`.
const MANAGED: [[[f64; 4]; 2]; 2] = [
    [[0.50, 0.25, 0.04, 0.01], [0.12, 0.08, 0.15, 0.02]],
    [[0.03, 0.55, 0.10, 0.001], [0.05, 0.16, 0.08, 0.001]],
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Slots {
    /// Held back for recall, which may also use what the others leave.
    pub recall: usize,
    pub facts: usize,
    /// See [`Room::turns`].
    pub turns: usize,
    pub summary: usize,
    pub index: usize,
    /// The room is tight, and the newest message is a question that stands alone.
    pub favours_recall: bool,
}

impl Slots {
    pub(super) fn new(inputs: &Inputs, recipe: Recipe, room: usize, seen: Totals) -> Self {
        let (given, carried) = (&inputs.options.shares, &inputs.history.carried);
        let Mix { large, work } = Mix::of(room, seen);
        let mut defaults = match recipe.division {
            Division::Fixed { summary, index } => [0.0, 0.0, summary, index],
            Division::Managed => {
                let [chat, agent] = MANAGED.map(|[small, big]| blend(small, big, large));
                let [recall, facts, summary, index] = blend(chat, agent, work);
                // An extractive summary says less than the turn log, so facts get its share.
                if inputs.summarises_by_code() && given.summary.is_none() {
                    [recall, facts + summary, 0.0, index]
                } else {
                    [recall, facts, summary, index]
                }
            }
        };
        // What an earlier fit kept goes on being kept, whatever the strategy.
        let has = |heading| carried.under(heading).next().is_some();
        if defaults[FACTS] == 0.0 && (has(Heading::Log) || has(Heading::Work)) {
            defaults[FACTS] = CARRIED_FACTS_SHARE;
        }
        if defaults[SUMMARY] == 0.0 && has(Heading::Summary) {
            defaults[SUMMARY] = CARRIED_SUMMARY_SHARE;
        }
        let least_index = MIN_INDEX + BARE_HANDLE * carried.under(Heading::Index).count();
        let given = [given.recall, given.facts, given.summary, given.index];
        let given: [_; 4] =
            std::array::from_fn(|part| given[part].filter(|_| defaults[part] > 0.0));
        let unset = (0..4).filter(|&part| given[part].is_none());
        let of_defaults: f64 = unset.map(|part| defaults[part]).sum();
        let left = Shares::MAX_TOTAL - given.iter().flatten().sum::<f64>();
        let scale = (left / of_defaults).clamp(0.0, 1.0);
        let slot = |part: usize, least: usize, most: usize| match given[part] {
            Some(share) => portion(room, share),
            None => portion(room, defaults[part] * scale).clamp(least, most),
        };
        let least_index = least_index.min((room / 8).clamp(BARE_HANDLE, MAX_INDEX));
        let facts = slot(FACTS, 0, MAX_FACTS);
        let recall = slot(RECALL, 0, MAX_RECALL_ROOM);
        Self {
            recall,
            facts,
            turns: portion(facts, work.max(large)),
            favours_recall: false,
            summary: slot(SUMMARY, 0, MAX_SUMMARY),
            index: slot(INDEX, least_index, MAX_INDEX),
        }
    }

    pub(super) fn for_facts(&self, given: &Shares) -> Room {
        let may_borrow = given.facts.is_none() && given.recall.is_none();
        let lent = if may_borrow { self.recall * 2 / 3 } else { 0 };
        let instructions = INSTRUCTIONS_ROOM.clamp(self.facts, self.facts + lent);
        Room {
            all: self.facts,
            turns: self.turns.min(self.facts),
            instructions,
            // Recall finds the facts and preferences that a question is about.
            doubtful: instructions / if self.favours_recall { 12 } else { 2 },
        }
    }

    pub(super) fn front(&self) -> usize {
        self.facts + self.summary + self.index
    }

    pub(super) fn total(&self) -> usize {
        self.front() + self.recall
    }

    /// Gives up room, from the part that is easiest to do without to the part that is hardest.
    pub(super) fn squeeze_to(&mut self, room: usize) {
        let mut excess = self.total().saturating_sub(room);
        let (spare_facts, spare_index) = (self.facts / 2, self.index.saturating_sub(BARE_HANDLE));
        let mut take = |slot: &mut usize, most: usize| {
            let taken = excess.min(*slot).min(most);
            *slot -= taken;
            excess -= taken;
        };
        take(&mut self.recall, usize::MAX);
        take(&mut self.summary, usize::MAX);
        take(&mut self.facts, spare_facts);
        take(&mut self.index, spare_index);
        take(&mut self.facts, usize::MAX);
        take(&mut self.index, usize::MAX);
    }
}

/// Where a conversation stands between the kinds that the shares are set for, each from 0 to 1.
struct Mix {
    large: f64,
    /// How far it is agent work, by the tokens of tool use and the number of calls.
    work: f64,
}

impl Mix {
    fn of(room: usize, seen: Totals) -> Self {
        let by_tokens =
            (seen.tool_use as f64 / seen.talk.max(1) as f64 / AGENT_TOOL_SHARE).min(1.0);
        let calls = seen.results as f64 / seen.requests.max(1) as f64;
        Self {
            large: ((room as f64 - SMALL_ROOM) / (LARGE_ROOM - SMALL_ROOM)).clamp(0.0, 1.0),
            work: by_tokens * (calls / AGENT_CALLS).clamp(0.5, 1.0),
        }
    }
}

/// The share of their room that a compaction leaves the recent turns, unless the caller sets one.
pub(super) fn low_mark(recipe: Recipe, room: usize, seen: Totals) -> f64 {
    if !recipe.is_managed() {
        return LOW_MARK;
    }
    let Mix { large, work } = Mix::of(room, seen);
    LOW_MARK + (LARGE_WORK_LOW_MARK - LOW_MARK) * large * work
}

pub(super) fn portion(tokens: usize, share: f64) -> usize {
    (tokens as f64 * share) as usize
}

fn blend(from: [f64; 4], to: [f64; 4], way: f64) -> [f64; 4] {
    std::array::from_fn(|part| from[part] + (to[part] - from[part]) * way)
}
