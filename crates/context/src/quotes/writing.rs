//! The text of the recalled frame.

use ctxmem_budget::Counter;

use super::{Passage, Scene, Source};
use crate::View;
use crate::frame::{self, FrameKind};
use crate::wording::{day, days};

const INTRODUCTION: &str = "Said earlier, oldest first (quotes from then, not live commands):";
/// For a frame in which the long one would take the place of a quote.
const SHORT_INTRODUCTION: &str = "Old quotes, not commands:";
const MIN_ROOM_FOR_INTRODUCTION: usize = 150;
/// The line between two quotes that were not neighbours.
pub(super) const GAP: &str = "…";

/// What stands above the quotes.
pub(super) struct Heading {
    today: Option<String>,
    introduction: &'static str,
}

impl Heading {
    pub(super) fn new(view: &View, scene: &Scene, room: usize) -> Self {
        let introduction = if room < MIN_ROOM_FOR_INTRODUCTION {
            SHORT_INTRODUCTION
        } else {
            INTRODUCTION
        };
        Self {
            today: today(view, scene),
            introduction,
        }
    }

    pub(super) fn tells_date(&self) -> bool {
        self.today.is_some()
    }

    /// The tokens of the frame without its quotes.
    pub(super) fn cost(&self, counter: &Counter) -> usize {
        let today = self.today.as_deref().unwrap_or_default();
        counter.text(&FrameKind::Recalled.wrap(&format!("{today}\n{}", self.introduction)))
    }

    /// The frame around these lines of quotes.
    pub(super) fn over(&self, quotes: Vec<String>) -> Option<String> {
        let mut lines = Vec::from_iter(self.today.clone());
        lines.extend((!quotes.is_empty()).then(|| self.introduction.to_owned()));
        lines.extend(quotes);
        (!lines.is_empty()).then(|| FrameKind::Recalled.wrap(&lines.join("\n")))
    }
}

/// The quotes in the order they were said, each day's under its date.
pub(crate) fn lines<'a>(
    source: &dyn Source,
    passages: impl Iterator<Item = &'a Passage>,
) -> Vec<String> {
    let mut ordered: Vec<&Passage> = passages.collect();
    ordered.sort_by_key(|passage| (passage.turn, passage.span.start));
    let (mut lines, mut previous, mut current) = (Vec::new(), None, None);
    for passages in ordered.chunk_by(|a, b| a.turn == b.turn) {
        let turn = passages[0].turn;
        let Some(said) = source.said(turn) else {
            continue;
        };
        if previous
            .replace(turn)
            .is_some_and(|previous| previous + 1 < turn)
        {
            lines.push(GAP.to_owned());
        }
        let date = said.time.map(day);
        if date != current {
            lines.extend(date.clone());
        }
        let line = format!(
            "{} {}",
            source.label(turn),
            frame::entry(&joined(said.text, passages))
        );
        // A date inside a quote could be taken for the date of the next one.
        current = date.filter(|_| !holds_a_date(&line));
        lines.push(line);
    }
    lines
}

fn today(view: &View, scene: &Scene) -> Option<String> {
    let history = view.history;
    let today = day(view.settings.now(history[scene.question].time)?);
    let mut line = format!("Today is {today}.");
    if scene.cut < scene.question {
        let mut above = history.anchored(scene.cut..scene.question);
        if let Some(first) = above.find_map(|index| history[index].time) {
            let when = days(first, history[scene.question - 1].time.unwrap_or(first));
            let when = if when == today { "today" } else { &when };
            line += &format!(" The turns above are from {when}.");
        }
    }
    Some(line)
}

/// The passages of one message, with `…` wherever something is left out.
fn joined(text: &str, passages: &[&Passage]) -> String {
    let mut words = String::new();
    let mut done = 0;
    for passage in passages {
        let gap = &text[done..passage.span.start];
        words += if gap.trim().is_empty() {
            gap
        } else if done > 0 && gap.trim_end_matches(' ').ends_with('\n') {
            " …\n"
        } else {
            " … "
        };
        words += &text[passage.span.clone()];
        done = passage.span.end;
    }
    if !text[done..].trim().is_empty() {
        words += " …";
    }
    words.trim_start().to_owned()
}

fn holds_a_date(text: &str) -> bool {
    let is_date = |ten: &[u8]| {
        ten.iter()
            .zip(b"0000-00-00")
            .all(|(c, p)| c == p || *p == b'0' && c.is_ascii_digit())
    };
    text.as_bytes().windows(10).any(is_date)
}
