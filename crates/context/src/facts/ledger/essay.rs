//! The parts of a long answer that may hold facts.
//!
//! In a chat, most of such an answer explains and advises. Reading it all would take longer than
//! the rest of a fit, and recall finds it when it is asked for.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use ctxmem_message::Role;
use memchr::memmem;

use crate::history::History;
use crate::wording::listed;

const LONGEST_READ_WHOLE: usize = 1_000;

static CUES: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let cues = listed(include_str!("essay_cues.txt")).flat_map(str::split_whitespace);
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(cues.map(|cue| cue.replace('_', " ")))
        .ok()
});

/// Whether message `index` is a long answer in a chat with no tools.
pub(super) fn is_essay(history: &History, index: usize) -> bool {
    let row = &history[index];
    row.message.role() != Role::User
        && row.words().trim_end().len() > LONGEST_READ_WHOLE
        && history.totals(index + 1).tool_use == 0
}

/// The first and last line, and those outside code that have a cue, in order.
pub(super) fn telling_parts(text: &str) -> Option<Vec<Range<usize>>> {
    let text = text.trim_end();
    let cued = CUES.as_ref()?.find_iter(text).map(|cue| cue.start());
    let fences: Vec<usize> = memmem::find_iter(text.as_bytes(), "```").collect();
    let mut parts: Vec<Range<usize>> = Vec::new();
    for at in [0].into_iter().chain(cued).chain([text.len()]) {
        let is_code = fences.partition_point(|&fence| fence < at) % 2 == 1;
        if !is_code
            && parts
                .last()
                .is_none_or(|last| last.end <= at && last.end < text.len())
        {
            let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
            parts.push(start..end_of_line(text, start));
        }
    }
    Some(parts)
}

/// A cue in the lead-in to a list takes the list with it.
fn end_of_line(text: &str, start: usize) -> usize {
    let line = text[start..].split('\n').next().unwrap_or_default();
    let end = start + line.len();
    let leads_in = line.starts_with('#')
        || line
            .trim_end_matches(['*', ' ', '\r'])
            .ends_with([':', '：']);
    if !leads_in || !CUES.as_ref().is_some_and(|cues| cues.is_match(line)) {
        return end;
    }
    let list = text[end..].trim_start();
    let lines = list.split_inclusive('\n');
    let items = lines.take_while(|item| !item.trim().is_empty());
    text.len() - list.len() + items.map(str::len).sum::<usize>()
}
