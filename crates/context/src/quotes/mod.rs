//! Recall: packing search hits into dated, attributed quotes for the newest user message.

mod own;
mod packing;
mod referent;
mod source;
mod writing;

use std::collections::BTreeSet;
use std::ops::Range;

use ctxmem_recall::Hit;

use self::own::Own;
pub(crate) use self::own::Scene;
pub(crate) use self::packing::Packing;
pub(crate) use self::source::{Said, Source};
pub(crate) use self::writing::lines;
use crate::View;
use crate::draft::Recalled;
use crate::frame;
use crate::history::History;
use crate::need::{Need, Stop};
use crate::receipt::Quote;
use crate::view::JOIN;

/// Recall gains little beyond this many tokens, and is paid for afresh on every user turn.
pub(crate) const MAX_ROOM: usize = 4_000;
/// For how many hits a resumed fitter asks for messages at a time.
const FETCHED_AT_ONCE: usize = 64;

/// A part of a message that is to be quoted.
#[derive(Clone)]
pub(crate) struct Passage {
    pub turn: usize,
    pub span: Range<usize>,
    pub score: f32,
    pub why: String,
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
    let own = Own::new(view, scene);
    let mut packing = Packing::new(&own, counter, room, heading.cost(counter));
    for (place, hit) in hits.iter().enumerate() {
        if packing.is_full() {
            break;
        }
        if missing(history, hit).next().is_some() {
            let next = hits[place..].iter().take(FETCHED_AT_ONCE);
            let wanted: BTreeSet<usize> = next.flat_map(|hit| missing(history, hit)).collect();
            return Err(Need::Messages(wanted.into_iter().collect()).into());
        }
        packing.offer(hit, scene.is_work);
    }

    // Costs were added up piece by piece, which is close but not exact.
    loop {
        let frame = heading.over(lines(&own, packing.passages()));
        if frame
            .as_ref()
            .is_none_or(|frame| counter.text(frame) <= room)
        {
            let quotes = packing
                .passages()
                .map(|each| quote(history, each))
                .collect();
            let tells_date = heading.tells_date();
            return Ok(Recalled {
                frame,
                quotes,
                tells_date,
            });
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

fn quote(history: &History, passage: &Passage) -> Quote {
    Quote {
        handle: history.handle_of(passage.turn),
        bytes: passage.span.clone(),
        text: history[passage.turn].searched()[passage.span.clone()].to_owned(),
        score: passage.score,
        why: passage.why.clone(),
    }
}
