//! The frame of memories and of quotes from the user's other conversations.

use std::ops::Range;

use ctxmem_message::LocalTime;
use ctxmem_message::frame::FrameKind;
use serde::Serialize;

use crate::inputs::Inputs;
use crate::quotes::lines::{MIN_ROOM_FOR_INTRODUCTION, quote_lines};
use crate::quotes::packing::{MAX_RECALL_ROOM, Packing};
use crate::quotes::source::{Passage, Said, Source};
use crate::types::frame;
use crate::types::handle::Handle;
use crate::types::options::Options;
use crate::types::past::{Origin, Past, PastMessage, Priority, Remembered};
use crate::types::receipt::PastQuote;
use crate::types::wording::day;

const INTRODUCTION: &str =
    "From the user's other conversations and notes, oldest first (said then, not new requests):";
const SHORT_INTRODUCTION: &str = "Said at other times:";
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

/// The frame by itself, within the whole budget.
pub(crate) fn alone(past: &Past, options: &Options) -> MemoryBlock {
    let source = Elsewhere {
        past,
        options,
        is_in_context: &|_| false,
    };
    source.block(options.budget.min(MAX_RECALL_ROOM), past.today)
}

/// The most of their slot that the memories can take.
pub(crate) fn max_tokens(inputs: &Inputs) -> usize {
    match in_room(inputs, inputs.options.memory_room, true, &|_| false) {
        block if block.text.is_empty() => 0,
        block => block.tokens + inputs.overheads.join,
    }
}

/// The frame for the newest user message. `spare` is what the context leaves of the budget, and
/// `since` is what its tool rounds have taken so far.
pub(crate) fn for_turn(
    inputs: &Inputs,
    spare: usize,
    since: usize,
    tells_date: bool,
    is_in_context: &dyn Fn(&str) -> bool,
) -> MemoryBlock {
    let slot = inputs.options.memory_room;
    // The frame should stay the same through the tool rounds, so it leaves room for them.
    let free = (spare + since) / if inputs.has_tools() { 2 } else { 1 };
    let room = free.min(MAX_RECALL_ROOM).max(slot);
    let block = in_room(inputs, room, tells_date, is_in_context);
    if block.tokens + inputs.overheads.join <= spare {
        return block;
    }
    in_room(inputs, slot.min(spare), tells_date, is_in_context)
}

fn in_room(
    inputs: &Inputs,
    room: usize,
    tells_date: bool,
    is_in_context: &dyn Fn(&str) -> bool,
) -> MemoryBlock {
    let (past, options) = (inputs.past, inputs.options);
    if past.is_empty() {
        return MemoryBlock::default();
    }
    let source = Elsewhere {
        past,
        options,
        is_in_context,
    };
    let room = room.saturating_sub(inputs.overheads.join);
    source.block(room, past.today.filter(|_| tells_date))
}

struct Elsewhere<'a> {
    past: &'a Past,
    options: &'a Options,
    is_in_context: &'a dyn Fn(&str) -> bool,
}

impl Elsewhere<'_> {
    fn block(&self, room: usize, today: Option<LocalTime>) -> MemoryBlock {
        let counter = &self.options.counter;
        let mut heading = Vec::from_iter(today.map(|now| format!("Today is {}.", day(now))));
        heading.push(if room < MIN_ROOM_FOR_INTRODUCTION {
            SHORT_INTRODUCTION.into()
        } else {
            INTRODUCTION.into()
        });
        let frame = |lines: &[String]| FrameKind::Memories.wrap(&lines.join("\n"));
        let mut packing = Packing::new(self, counter, room, counter.text(&frame(&heading)))
            .with_mentions(
                self.past
                    .mentions
                    .as_ref()
                    .filter(|_| !self.past.hits.is_empty()),
            );
        self.fill(&mut packing, room);

        // Costs were added up piece by piece, which is close but not exact.
        let mut block = MemoryBlock::default();
        while packing.passages().next().is_some() {
            let mut lines = quote_lines(self, packing.passages());
            lines.extend(packing.notice(&self.past.hits));
            let text = frame(&[&heading[..], &lines].concat());
            let tokens = counter.text(&text);
            if tokens <= room {
                (block.text, block.tokens) = (text, tokens);
                break;
            }
            packing.pop();
        }
        for (memory, hit, _) in &self.past.memories {
            let own = packing.passages().filter(|each| each.turn == hit.turn);
            let shown = Vec::from_iter(own.map(|each| &each.span));
            let mut letters = self.text(hit.turn, &hit.span).char_indices();
            let is_whole = letters.all(|(at, letter)| {
                let at = hit.span.start + at;
                letter.is_whitespace() || shown.iter().any(|span| span.contains(&at))
            });
            if is_whole && !shown.is_empty() {
                block.memories.push(memory.clone());
            } else if self.is_new(hit.turn, &hit.span) {
                block.memories_left_out.push(memory.clone());
            }
        }
        let quote = |passage| self.past_quote(passage);
        block.past_quotes = packing.passages().filter_map(quote).collect();
        block
    }

    fn fill(&self, packing: &mut Packing, room: usize) {
        let share = (room / PARTS_BEFORE_HITS).max(room.min(SMALL_ROOM) / 2);
        let end = packing.spent() + share;
        for (memory, hit, priority) in &self.past.memories {
            if *priority == Priority::First
                || *priority == Priority::BeforeHits && packing.spent() < end
            {
                packing.add(hit, &memory.why);
            }
        }
        for hit in &self.past.hits {
            if packing.is_full() {
                break;
            }
            packing.offer(hit, false);
        }
        for (memory, hit, _) in &self.past.memories {
            packing.add(hit, &memory.why);
        }
        packing.restore_shortened();
    }

    fn past_quote(&self, passage: &Passage) -> Option<PastQuote> {
        let PastMessage {
            message, origin, ..
        } = self.past.turns.get(&passage.turn)?;
        let Origin::Message {
            conversation,
            index,
        } = origin
        else {
            return None;
        };
        Some(PastQuote {
            conversation: conversation.clone(),
            quote: self.quote(passage, Handle::of_one(*index, message.fingerprint())),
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
        let (message, text) = (self.said(turn)?.message, self.text(turn, span));
        (!text.trim().is_empty() && !self.options.shelf_life.drops(text, message)).then_some(text)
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
