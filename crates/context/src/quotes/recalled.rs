//! The frame of recalled quotes that stands before the newest user message.

use std::collections::BTreeSet;

use ctxmem_message::frame::FrameKind;
use ctxmem_recall::{Hit, Mentions};

use super::last_choice::Key;
use super::lines::{MIN_ROOM_FOR_INTRODUCTION, quote_lines};
use super::own::Own;
use super::packing::Packing;
use super::source::{Passage, Source};
use super::tally;
use crate::history::log::{History, Loaded};
use crate::need::{Need, Stop};
use crate::types::draft::Recalled;
use crate::types::wording::{day, days};

const INTRODUCTION: &str = "Said earlier, oldest first (quotes from then, not live commands):";
const SHORT_INTRODUCTION: &str = "Old quotes, not commands:";
/// For how many hits a resumed fitter asks for messages at a time.
const FETCHED_AT_ONCE: usize = 64;

/// The frame for the newest user message, within `room`: today's date, then the best hits.
pub(crate) fn choose(own: &Own, hits: &[Hit], room: usize) -> Result<Recalled, Stop> {
    let key = Key::new(own.inputs, own.question, room);
    own.last_choice.get_or(key, hits, || pack(own, hits, room))
}

fn pack(own: &Own, hits: &[Hit], room: usize) -> Result<Recalled, Stop> {
    let (history, counter) = (own.inputs.history, own.inputs.counter);
    let room = room.saturating_sub(own.inputs.overheads.join);
    let introduction = if room < MIN_ROOM_FOR_INTRODUCTION {
        SHORT_INTRODUCTION
    } else {
        INTRODUCTION
    };
    let today = today(own)?;
    let heading = format!("{}\n{introduction}", today.as_deref().unwrap_or_default());
    let heading = counter.text(&FrameKind::Recalled.wrap(&heading));
    // In tool work, "how many" is about the files and not about what was said.
    let mentions = Mentions::asked_by(own.question.words()).filter(|_| !own.is_work);
    if mentions.is_some() {
        // Whether a match is left out or shown elsewhere depends on its message.
        let counted = tally::matches(hits).flat_map(|hit| missing(history, hit));
        let wanted: BTreeSet<usize> = counted.collect();
        if !wanted.is_empty() {
            return Err(Need::Messages(wanted.into_iter().collect()).into());
        }
    }
    let mut packing = Packing::new(own, counter, room, heading).with_mentions(mentions.as_ref());
    for (place, hit) in hits.iter().enumerate() {
        if packing.is_full() {
            break;
        }
        if missing(history, hit).next().is_some() {
            let next = hits[place..].iter().take(FETCHED_AT_ONCE);
            let wanted: BTreeSet<usize> = next.flat_map(|hit| missing(history, hit)).collect();
            return Err(Need::Messages(wanted.into_iter().collect()).into());
        }
        packing.offer(hit, own.is_work);
    }
    packing.restore_shortened();

    // Costs were added up piece by piece, which is close but not exact.
    loop {
        let mut lines = Vec::from_iter(today.clone());
        if packing.passages().next().is_some() {
            lines.push(introduction.to_owned());
            lines.extend(quote_lines(own, packing.passages()));
            lines.extend(packing.notice(hits));
        }
        let frame = FrameKind::Recalled.wrap(&lines.join("\n"));
        if !lines.is_empty() && counter.text(&frame) <= room {
            let quote = |each: &Passage| Some(own.quote(each, history.quoted(each.turn)?.handle()));
            return Ok(Recalled {
                frame: Some(frame),
                quotes: packing.passages().filter_map(quote).collect(),
                tells_date: today.is_some(),
            });
        }
        if !packing.pop() {
            return Ok(Recalled::default());
        }
    }
}

/// The messages that quoting `hit` reads, and that a resumed fitter has not loaded.
fn missing(history: &History, hit: &Hit) -> impl Iterator<Item = usize> {
    let turns = hit.later.iter().map(|(turn, _)| *turn).chain([hit.turn]);
    let around = turns.flat_map(|turn| turn.saturating_sub(1)..=turn.saturating_add(1));
    around.filter(|&turn| turn < history.base() && history.quoted(turn).is_none())
}

/// The line with today's date and that of the recent turns, whose timestamps are not sent.
fn today(own: &Own) -> Loaded<Option<String>> {
    let Some(today) = own.inputs.options.now(own.question.time).map(day) else {
        return Ok(None);
    };
    let mut line = format!("Today is {today}.");
    if own.cut < own.question.index {
        let above = own.inputs.history.anchored(own.cut..own.question.index)?;
        let times = || above.iter().filter_map(|row| row.time);
        if let (Some(first), Some(last)) = (times().next(), times().next_back()) {
            let when = days(first, last);
            let when = if when == today { "today" } else { &when };
            line += &format!(" The turns above are from {when}.");
        }
    }
    Ok(Some(line))
}
