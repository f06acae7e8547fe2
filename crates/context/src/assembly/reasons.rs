//! Why messages met their fate. What is left out beside free tokens says why those are not used.

use std::ops::Range;

use crate::types::draft::{Draft, Limit};
use crate::types::receipt::Fate;

const COMPACTED: &str = "older than the last compaction, which left room free for recall and for \
    the next turns, so that they do not break the prompt cache";

pub(super) fn why(
    fate: Fate,
    messages: &Range<usize>,
    draft: &Draft,
    fresh_start: usize,
) -> &'static str {
    match fate {
        Fate::Kept => "an instruction, or recent enough to stay",
        Fate::Pinned => "pinned, or kept by the shelf-life table",
        Fate::Shortened => "it has to stay, but is too large or holds the notes of an earlier fit",
        Fate::Masked => "an old tool round, or isolated by the shelf-life table",
        Fate::Summarised => COMPACTED,
        Fate::LeftOut => left_out(messages, draft, fresh_start),
    }
}

fn left_out(messages: &Range<usize>, draft: &Draft, fresh_start: usize) -> &'static str {
    if draft.kept.iter().any(|kept| kept.contains(&messages.start)) {
        return "a tool result with no call, which a provider would refuse";
    }
    if messages.end <= fresh_start {
        return "before the point where the context started afresh, whatever room is free";
    }
    if draft.compactions > 0 {
        return COMPACTED;
    }
    match draft.limit {
        Some(Limit::Room) => {
            "the newest of these, with what must go with it, is larger than the room that is free, \
             and older ones would leave a gap"
        }
        Some(Limit::Turns) => {
            "older than the turns that this strategy keeps, whatever room is free"
        }
        None => "the strategy did not choose it, whatever room is free",
    }
}
