//! Fitting the past into its frame.

use std::ops::Range;

use ctxmem_budget::Counter;
use ctxmem_message::LocalTime;
use serde::Serialize;

use super::{Origin, Past, Priority, Remembered};
use crate::facts::withheld;
use crate::frame::{self, FrameKind};
use crate::quotes::{self, Packing, Passage, Said, Source};
use crate::receipt::{PastQuote, Quote};
use crate::shelf_life::Action;
use crate::view::JOIN;
use crate::wording::day;
use crate::{Handle, Settings, View};

const INTRODUCTION: &str =
    "From the user's other conversations and notes, oldest first (said then, not new requests):";
/// For a frame in which the long one would take the place of a memory.
const SHORT_INTRODUCTION: &str = "Said at other times:";
const MIN_ROOM_FOR_INTRODUCTION: usize = 150;
/// Before the hits, memories get one in this many tokens, or half of a small room.
const PARTS_BEFORE_HITS: usize = 6;
const SMALL_ROOM: usize = 300;

/// The part of a [`Past`] that found room.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct MemoryBlock {
    /// The frame, to stand before the user's message. It is empty if nothing is shown.
    pub text: String,
    /// What it costs.
    pub tokens: usize,
    /// The memories that it shows, best first.
    pub memories: Vec<Remembered>,
    /// Those that found no room, or only enough for a part.
    pub memories_left_out: Vec<Remembered>,
    /// The passages of other conversations that it shows, best first.
    pub past_quotes: Vec<PastQuote>,
}

impl Past {
    /// The frame by itself, within the budget of `settings`.
    pub fn block(&self, settings: &Settings) -> MemoryBlock {
        let room = settings.budget.min(quotes::MAX_ROOM);
        self.within(settings, settings.counter(), room, self.today, &|_| false)
    }

    fn within(
        &self,
        settings: &Settings,
        counter: &Counter,
        room: usize,
        today: Option<LocalTime>,
        is_in_context: &dyn Fn(&str) -> bool,
    ) -> MemoryBlock {
        let source = Elsewhere {
            past: self,
            settings,
            is_in_context,
        };
        let mut heading = Vec::from_iter(today.map(|now| format!("Today is {}.", day(now))));
        heading.push(if room < MIN_ROOM_FOR_INTRODUCTION {
            SHORT_INTRODUCTION.into()
        } else {
            INTRODUCTION.into()
        });
        let frame = |lines: &[String]| FrameKind::Memories.wrap(&lines.join("\n"));
        let mut packing = Packing::new(&source, counter, room, counter.text(&frame(&heading)));
        self.fill(&mut packing, room);

        // Costs were added up piece by piece, which is close but not exact.
        let mut block = MemoryBlock::default();
        while packing.passages().next().is_some() {
            let lines = quotes::lines(&source, packing.passages());
            let text = frame(&[&heading[..], &lines].concat());
            let tokens = counter.text(&text);
            if tokens <= room {
                (block.text, block.tokens) = (text, tokens);
                break;
            }
            packing.pop();
        }
        for (memory, hit, _) in &self.memories {
            let own = packing.passages().filter(|each| each.turn == hit.turn);
            let shown = Vec::from_iter(own.map(|each| &each.span));
            let mut letters = source.text(hit.turn, &hit.span).char_indices();
            let is_whole = letters.all(|(at, letter)| {
                let at = hit.span.start + at;
                letter.is_whitespace() || shown.iter().any(|span| span.contains(&at))
            });
            if is_whole && !shown.is_empty() {
                block.memories.push(memory.clone());
            } else if source.is_new(hit.turn, &hit.span) {
                block.memories_left_out.push(memory.clone());
            }
        }
        let quote = |passage| source.quote(passage);
        block.past_quotes = packing.passages().filter_map(quote).collect();
        block
    }

    fn fill(&self, packing: &mut Packing, room: usize) {
        let share = (room / PARTS_BEFORE_HITS).max(room.min(SMALL_ROOM) / 2);
        let end = packing.spent() + share;
        for (memory, hit, priority) in &self.memories {
            if *priority == Priority::First
                || *priority == Priority::BeforeHits && packing.spent() < end
            {
                packing.add(hit, &memory.why);
            }
        }
        for hit in &self.hits {
            if packing.is_full() {
                break;
            }
            packing.offer(hit, false);
        }
        for (memory, hit, _) in &self.memories {
            packing.add(hit, &memory.why);
        }
    }
}

/// The most of their slot that the memories can take.
pub(crate) fn most_tokens(view: &View) -> usize {
    let room = view.settings.memory_room;
    match in_room(view, room, true, &|_| false) {
        block if block.text.is_empty() => 0,
        block => block.tokens + overhead(view),
    }
}

/// The frame for the newest user message. `spare` is what the context leaves of the budget, and
/// `since` is what its tool rounds have taken so far.
pub(crate) fn for_turn(
    view: &View,
    spare: usize,
    since: usize,
    tells_date: bool,
    is_in_context: &dyn Fn(&str) -> bool,
) -> MemoryBlock {
    let (history, slot) = (view.history, view.settings.memory_room);
    // The frame should stay the same through the tool rounds, so it leaves room for them.
    let has_tools = !view.settings.tools.is_empty() || history.totals(history.len()).tool_use > 0;
    let free = (spare + since) / if has_tools { 2 } else { 1 };
    let room = free.min(quotes::MAX_ROOM).max(slot);
    let block = in_room(view, room, tells_date, is_in_context);
    if block.tokens + overhead(view) <= spare {
        return block;
    }
    in_room(view, slot.min(spare), tells_date, is_in_context)
}

fn in_room(
    view: &View,
    room: usize,
    tells_date: bool,
    is_in_context: &dyn Fn(&str) -> bool,
) -> MemoryBlock {
    if view.past.is_empty() {
        return MemoryBlock::default();
    }
    let (room, counter) = (room.saturating_sub(overhead(view)), &view.history.counter);
    let today = view.past.today.filter(|_| tells_date);
    (view.past).within(view.settings, counter, room, today, is_in_context)
}

fn overhead(view: &View) -> usize {
    JOIN + view.history.counter.text(frame::SEPARATOR)
}

struct Elsewhere<'a> {
    past: &'a Past,
    settings: &'a Settings,
    is_in_context: &'a dyn Fn(&str) -> bool,
}

impl Elsewhere<'_> {
    fn quote(&self, passage: &Passage) -> Option<PastQuote> {
        let turn = self.past.turns.get(&passage.turn)?;
        let Origin::Message {
            conversation,
            index,
        } = &turn.origin
        else {
            return None;
        };
        let quote = Quote {
            handle: Handle::of(*index..index + 1, &turn.message, &turn.message),
            bytes: passage.span.clone(),
            text: self.text(passage.turn, &passage.span).to_owned(),
            score: passage.score,
            why: passage.why.clone(),
        };
        let conversation = conversation.clone();
        Some(PastQuote {
            conversation,
            quote,
        })
    }
}

impl Source for Elsewhere<'_> {
    fn said(&self, turn: usize) -> Option<Said<'_>> {
        self.past.turns.get(&turn).map(|turn| Said {
            message: &turn.message,
            text: &turn.text,
            time: turn.time,
        })
    }

    fn quotable(&self, turn: usize, span: &Range<usize>) -> Option<&str> {
        let (role, text) = (self.said(turn)?.message.role(), self.text(turn, span));
        let dropped = withheld(text, role, &self.settings.shelf_life, &[Action::Drop]);
        Some(text).filter(|text| !text.trim().is_empty() && dropped.is_empty())
    }

    fn is_new(&self, turn: usize, span: &Range<usize>) -> bool {
        let text = self.quotable(turn, span);
        text.is_some_and(|text| !(self.is_in_context)(text))
    }

    fn label(&self, turn: usize) -> String {
        let Some(turn) = self.past.turns.get(&turn) else {
            return String::new();
        };
        let speaker = frame::speaker(&turn.message);
        let Origin::Note { from, until } = turn.origin else {
            return format!("{speaker}:");
        };
        let mut label = String::from("note");
        if turn.message.name().is_some() {
            label += &format!(" by {speaker}");
        }
        let from = from.filter(|from| Some(from.date()) != turn.time.map(LocalTime::date));
        match (from.map(LocalTime::date), until.map(LocalTime::date)) {
            (Some(from), Some(until)) => label += &format!(" (held from {from} to {until})"),
            (Some(from), None) => label += &format!(" (from {from})"),
            (None, Some(until)) => label += &format!(" (held until {until})"),
            (None, None) => {}
        }
        label + ":"
    }
}
