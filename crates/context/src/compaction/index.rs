//! The index: a line for each stretch that was put aside, with its handle.

use std::ops::Range;

use ctxmem_message::Role;

use crate::Handle;
use crate::frame::{self, Heading};
use crate::history::History;
use crate::wording::{counted, days, opening};

const TOKENS_PER_LINE: usize = 55;
const OPENING_BYTES: usize = 70;

/// The most detailed index of the messages before `cut` that fits in `slot`.
pub(super) fn section(history: &History, cut: usize, slot: usize) -> String {
    let handle_in = |line: &str| line.split(':').next()?.parse::<Handle>().ok();
    let carried = history
        .carried
        .under(Heading::Index)
        .filter(|line| handle_in(line).is_some());
    let carried: Vec<String> = carried.map(String::from).collect();
    let anchor = history.anchor(cut);
    let is_put_aside = |index: &usize| !history[*index].always_stays() && Some(*index) != anchor;
    let whole = (0..cut).find(is_put_aside).map(|start| start..cut);
    let fitting = |lines: Vec<String>| {
        let text = Heading::Index.over(&lines);
        (history.counter.text(&text) < slot).then_some(text)
    };
    let Some(whole) = whole else {
        return fitting(carried).unwrap_or_default();
    };
    // The request stays below the notes, although these steps came after it.
    let steps = anchor.filter(|anchor| anchor + 1 < cut).map(|anchor| {
        format!(
            "m{} is the request below; the steps up to m{cut} came after it",
            anchor + 1
        )
    });
    let most_lines = (slot / TOKENS_PER_LINE)
        .saturating_sub(carried.len())
        .max(1);
    let line_counts = std::iter::successors(Some(most_lines), |&n| (n > 1).then_some(n * 2 / 3));
    let detailed = line_counts.map(|lines| {
        let own = stretches(history, whole.clone(), lines).into_iter();
        let own = own.map(|stretch| line(history, stretch, lines > 1));
        carried
            .iter()
            .cloned()
            .chain(own)
            .chain(steps.clone())
            .collect()
    });
    let handle = history.handle(whole.clone()).to_string();
    let earlier = carried
        .iter()
        .filter_map(|line| handle_in(line))
        .map(|handle| handle.to_string());
    let handles: Vec<String> = earlier.chain([handle]).collect();
    let with_steps = handles.iter().cloned().chain(steps.clone()).collect();
    // The oldest handles go first, since the newest leads to the context that holds them.
    let bare = (0..handles.len()).map(|gone| handles[gone..].to_vec());
    detailed
        .chain([with_steps])
        .chain(bare)
        .find_map(fitting)
        .unwrap_or_default()
}

/// Up to `count` stretches of about equal size, each starting a turn where one is near.
fn stretches(history: &History, whole: Range<usize>, count: usize) -> Vec<Range<usize>> {
    let (before, size) = (
        history.totals(whole.start).talk,
        history.talk_in(whole.clone()),
    );
    let mut starts = vec![whole.start];
    for part in 1..count {
        let middle = &history[history
            .index_at_talk(before + size * part / count)
            .min(whole.end - 1)];
        let last = starts.last().copied().unwrap_or_default();
        let start = middle
            .turn
            .filter(|&turn| turn > last)
            .unwrap_or(middle.opener);
        if start > last {
            starts.push(start);
        }
    }
    let ends = starts.iter().skip(1).copied().chain([whole.end]);
    starts
        .iter()
        .zip(ends)
        .map(|(&start, end)| start..end)
        .collect()
}

fn line(history: &History, stretch: Range<usize>, with_opening: bool) -> String {
    let size = counted(history.given_in(stretch.clone()), "token");
    let mut line = format!("{}: {size}", history.handle(stretch.clone()));
    if let (Some(first), Some(last)) = (history[stretch.start].time, history[stretch.end - 1].time)
    {
        line += &format!(", {}", days(first, last));
    }
    let says_something = |&index: &usize| {
        let row = &history[index];
        row.is_quotable() && row.message.role() != Role::Tool && !row.words().trim().is_empty()
    };
    if with_opening && let Some(first) = stretch.take(8).find(says_something) {
        let words = opening(history[first].words(), OPENING_BYTES);
        line += &format!(
            ", from {}: {}",
            history.speaker(first),
            frame::entry(&words)
        );
    }
    line
}
