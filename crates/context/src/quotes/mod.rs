//! Recall: packing search hits into dated, attributed quotes for the newest user message.

mod packing;
mod referent;
mod writing;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use ctxmem_extract::work::Freshness;
use ctxmem_message::{Message, Role};
use ctxmem_recall::{Hit, Reason};

use self::packing::Packing;
use crate::View;
use crate::draft::{Notes, Recalled};
use crate::facts::withheld;
use crate::frame;
use crate::history::History;
use crate::need::{Need, Stop};
use crate::receipt::{Fate, Quote};
use crate::shelf_life::Action;
use crate::view::JOIN;

/// After this many hits in a row that do not fit, the room is as good as full.
const MAX_MISSES: usize = 40;
const MIN_QUOTE: usize = 8;
/// For how many hits a resumed fitter asks for messages at a time.
const FETCHED_AT_ONCE: usize = 64;
/// Up to this many tokens, a weak hit is worth the chance that it is the evidence.
const ROOM_FOR_WEAK_HITS: usize = 2_500;
/// Past that, and in all tool work, a hit needs this part of the best one's score.
const STRONG: f32 = 0.55;

/// What the context holds apart from the quotes.
pub(crate) struct Scene<'a> {
    pub question: usize,
    pub cut: usize,
    /// Whether most of the conversation is tool use.
    pub is_work: bool,
    pub forms: &'a BTreeMap<usize, (Message, Fate)>,
    pub notes: &'a Notes,
    /// What later edits mean for a passage of a message.
    pub freshness: &'a dyn Fn(usize, &str) -> Freshness,
}

/// A part of a message that is to be quoted.
#[derive(Clone)]
struct Passage {
    turn: usize,
    span: Range<usize>,
    score: f32,
    why: String,
}

/// The frame for the newest user message, within `room`: today's date, then the best hits.
pub(crate) fn choose(
    view: &View,
    scene: &Scene,
    hits: &[Hit],
    room: usize,
) -> Result<Recalled, Stop> {
    let history = view.history;
    let counter = &history.counter;
    let room = room.saturating_sub(JOIN + counter.text(frame::SEPARATOR));
    let heading = writing::Heading::new(view, scene, room);
    let mut packing = Packing::new(view, scene, room.saturating_sub(heading.cost(counter)));

    let mut misses = 0;
    let mut best = None;
    for (place, hit) in hits.iter().enumerate() {
        if packing.left() < MIN_QUOTE || misses == MAX_MISSES {
            break;
        }
        if missing(history, hit).next().is_some() {
            let next = hits[place..].iter().take(FETCHED_AT_ONCE);
            let wanted: BTreeSet<usize> = next.flat_map(|hit| missing(history, hit)).collect();
            return Err(Need::Messages(wanted.into_iter().collect()).into());
        }
        // A hit that is shown elsewhere, or withheld, still brings what was said later.
        let is_new = packing.is_new(hit.turn, &hit.span);
        if !is_new && hit.later.is_empty() {
            continue;
        }
        let is_matched = matches!(hit.reason, Reason::Words | Reason::Similar | Reason::Date);
        if is_matched && is_new {
            best.get_or_insert(hit.score);
        }
        let is_strong = is_matched && best.is_none_or(|best| hit.score >= best * STRONG);
        // Tool output that merely stands near a match is bulk.
        let is_bulk = !is_matched && is_new && history[hit.turn].message.role() == Role::Tool;
        if is_bulk || !is_strong && (scene.is_work || room - packing.left() > ROOM_FOR_WEAK_HITS) {
            continue;
        }
        misses = if packing.add(hit) { 0 } else { misses + 1 };
    }

    // Costs were added up piece by piece, which is close but not exact.
    loop {
        let frame = heading.over(view, scene, packing.passages());
        if frame
            .as_ref()
            .is_none_or(|frame| counter.text(frame) <= room)
        {
            let quotes = packing
                .passages()
                .map(|each| quote(history, each))
                .collect();
            return Ok(Recalled { frame, quotes });
        }
        if !packing.pop() {
            return Ok(Recalled::default());
        }
    }
}

/// The messages that quoting `hit` reads, and that a resumed fitter does not hold.
fn missing(history: &History, hit: &Hit) -> impl Iterator<Item = usize> {
    let turns = hit.later.iter().map(|(turn, _)| *turn).chain([hit.turn]);
    let around = turns.flat_map(|turn| turn.saturating_sub(1)..=turn.saturating_add(1));
    around.filter(|&turn| !history.holds(turn))
}

/// The text at `span` of message `turn`, unless it is in the context already or may not be quoted.
fn quotable<'a>(
    view: &'a View,
    scene: &Scene,
    turn: usize,
    span: &Range<usize>,
) -> Option<&'a str> {
    let history = view.history;
    let row = (turn < history.len()).then(|| &history[turn])?;
    let text = row
        .searched()
        .get(span.clone())
        .filter(|text| !text.trim().is_empty())?;
    let is_kept =
        !row.is_orphan() && (turn >= scene.cut || history.anchor(scene.cut) == Some(turn));
    let is_shown = match scene.forms.get(&turn) {
        Some((form, _)) => form.text().contains(text),
        None => is_kept,
    };
    // What the assistant thought between calls may have been disproved by the end of the turn.
    let is_midway = scene.is_work && !row.message.tool_calls().is_empty();
    (row.is_quotable()
        && turn != scene.question
        && !is_midway
        && !is_shown
        && (scene.freshness)(turn, text) != Freshness::Outdated
        && !holds_dropped_kind(view, row.message.role(), text))
    .then_some(text)
}

fn holds_dropped_kind(view: &View, role: Role, text: &str) -> bool {
    !withheld(text, role, &view.settings.shelf_life, &[Action::Drop]).is_empty()
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

fn quote(history: &History, passage: &Passage) -> Quote {
    Quote {
        handle: history.handle_of(passage.turn),
        bytes: passage.span.clone(),
        text: history[passage.turn].searched()[passage.span.clone()].to_owned(),
        score: passage.score,
        why: passage.why.clone(),
    }
}
