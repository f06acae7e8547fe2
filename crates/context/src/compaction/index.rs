//! The index: a line for each stretch that was put aside, with its handle.

use super::outline::{Outline, Stretch};
use crate::Handle;
use crate::frame::Heading;
use crate::history::History;
use crate::wording::{counted, days};

const TOKENS_PER_LINE: usize = 55;

/// The most detailed index of the messages before `cut` that fits in `slot`.
pub(super) fn section(
    history: &History,
    outline: &Outline,
    cut: usize,
    slot: usize,
    has_log: bool,
) -> String {
    let handle_in = |line: &str| line.split(':').next()?.parse::<Handle>().ok();
    let carried = history
        .carried
        .under(Heading::Index)
        .filter(|line| handle_in(line).is_some());
    let carried: Vec<String> = carried.map(String::from).collect();
    let anchor = history.anchor(cut);
    let put_aside = match &outline.stretches[..] {
        [first, rest @ ..] if Some(first.messages().start) == anchor => rest,
        all => all,
    };
    let fitting = |lines: Vec<String>| {
        let text = Heading::Index.over(&lines);
        (history.counter.text(&text) < slot).then_some(text)
    };
    let Some(whole) = Stretch::joined(put_aside) else {
        return fitting(carried).unwrap_or_default();
    };
    // The request stays below the notes, although these steps came after it. A log says so itself.
    let steps = anchor
        .filter(|anchor| anchor + 1 < cut && !has_log)
        .map(|anchor| {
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
        let own = stretches(put_aside, &whole, lines).into_iter();
        let own = own.map(|stretch| line(&stretch, lines > 1));
        carried
            .iter()
            .cloned()
            .chain(own)
            .chain(steps.clone())
            .collect()
    });
    let handle = whole.handle().to_string();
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
fn stretches(fine: &[Stretch], whole: &Stretch, count: usize) -> Vec<Stretch> {
    let talk = whole.talk();
    let mut starts = vec![0];
    for part in 1..count {
        let mark = talk.start + talk.len() * part / count;
        let middle = fine.partition_point(|stretch| stretch.talk().end <= mark);
        let later = starts.last().map_or(0, |last| last + 1)..fine.len().min(middle + 1);
        let turn = later.clone().rfind(|&place| fine[place].opens_turn);
        starts.extend(turn.or(later.last()));
    }
    starts.push(fine.len());
    let joined = starts.windows(2).map(|ends| &fine[ends[0]..ends[1]]);
    joined.filter_map(Stretch::joined).collect()
}

fn line(stretch: &Stretch, with_opening: bool) -> String {
    let size = counted(stretch.given_tokens(), "token");
    let mut line = format!("{}: {size}", stretch.handle());
    if let Some((first, last)) = stretch.times() {
        line += &format!(", {}", days(first, last));
    }
    if let Some(opening) = stretch.opening.as_ref().filter(|_| with_opening) {
        line += &format!(", from {opening}");
    }
    line
}
