//! The index: a line for each stretch that was put aside, with its handle.

use super::cut_points::Plan;
use super::outline::{Outline, Stretch};
use crate::history::log::{History, Loaded};
use crate::types::frame::Heading;
use crate::types::handle::Handle;
use crate::types::wording::{counted, days, shrinking};

/// About what a line with dates and opening words costs.
const TOKENS_PER_LINE: usize = 55;

/// The most detailed index of the messages before the plan's cut that fits in its slot.
pub(super) fn section(
    history: &History,
    outline: &Outline,
    plan: &Plan,
    has_log: bool,
) -> Loaded<String> {
    if !history.row(history.len().saturating_sub(1))?.shows_handle {
        return Ok(String::new());
    }
    let (cut, slot) = (plan.cut, plan.slots.index);
    let (handles, carried): (Vec<Handle>, Vec<String>) =
        history.carried.index.iter().cloned().unzip();
    let anchor = history.anchor(cut)?.map(|anchor| anchor.index);
    let put_aside = match &outline.stretches[..] {
        [first, rest @ ..] if Some(first.messages().start) == anchor => rest,
        all => all,
    };
    let fitting = |lines: Vec<String>| {
        let text = Heading::Index.over(&lines);
        (history.counter.text(&text) < slot).then_some(text)
    };
    let Some(whole) = Stretch::joined(put_aside) else {
        return Ok(fitting(carried).unwrap_or_default());
    };
    // The request stays below the notes, although these steps came after it. A log says so itself.
    let request = anchor.map(|at| at + 1).filter(|&at| at < cut && !has_log);
    let steps = Vec::from_iter(request.map(|request| {
        format!("m{request} is the request below; the steps up to m{cut} came after it")
    }));
    let max_lines = (slot / TOKENS_PER_LINE).saturating_sub(carried.len());
    let detailed = shrinking(max_lines.max(1)).map(|lines| {
        let own = stretches(put_aside, &whole, lines).into_iter();
        let own: Vec<String> = own.map(|stretch| line(&stretch, lines > 1)).collect();
        [&carried[..], &own, &steps].concat()
    });
    let handles = handles.into_iter().chain([whole.handle()]);
    let handles: Vec<String> = handles.map(|handle| handle.to_string()).collect();
    // The oldest handles go first, since the newest leads to the context that holds them.
    let bare = (0..handles.len()).map(|gone| handles[gone..].to_vec());
    let mut forms = detailed
        .chain([[&handles[..], &steps].concat()])
        .chain(bare);
    Ok(forms.find_map(fitting).unwrap_or_default())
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
