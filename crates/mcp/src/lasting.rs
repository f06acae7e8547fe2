//! Which memories get room without being asked for.

use ctxmem_engine::memory::{Kind, Memory};
use ctxmem_extract::scorer::{has_time_cue, score};
use ctxmem_store::Source;
use ctxmem_text::prose_sentences;

/// The probability of an instruction that a learned sentence needs.
const MIN_INSTRUCTION: f32 = 0.75;
/// The same with a word such as "always": a bare order reads the same for one task and for good.
const MIN_WITH_CUE: f32 = 0.55;
/// The same for the sentence that opened a session, which is nearly always its task.
const MIN_AS_OPENING: f32 = 0.9;
/// The importance that learning gives to what the user asked to have remembered.
const ASKED_FOR: f32 = 0.9;
const MAX_FILLER_BYTES: usize = 8;

/// Whether it was kept on purpose, or scores as a standing instruction. Its stored kind does not
/// count, since version 0.1 took many one-off orders for rules.
pub(crate) fn is_lasting(memory: &Memory) -> bool {
    if memory.pinned || memory.given_text().is_some() || is_asked_for(memory) {
        return true;
    }
    let is_opening = |source: &Source| source.message == 0 && source.span.start == 0;
    let needed = if has_time_cue(&memory.text) {
        MIN_WITH_CUE
    } else if memory.sources.iter().all(is_opening) {
        MIN_AS_OPENING
    } else {
        MIN_INSTRUCTION
    };
    score(&memory.text).instruction >= needed
}

/// Whether it shares its line of the `message` with a request, and nothing says that it outlasts
/// that request: "Review the branch. Do not edit files."
pub(crate) fn is_part_of_request(memory: &Memory, message: &str) -> bool {
    if is_asked_for(memory) || has_time_cue(&memory.text) {
        return false;
    }
    let spans = prose_sentences(message);
    let mut lines = spans.chunk_by(|a, b| !message[a.end..b.start].contains('\n'));
    lines.any(|line| {
        let sentences = line.iter().map(|span| &message[span.clone()]);
        let mut others = sentences.filter(|other| !other.contains(&memory.text));
        // A list's number or an "OK." asks for nothing.
        let asks =
            |other: &str| other.len() > MAX_FILLER_BYTES && score(other).instruction < MIN_WITH_CUE;
        message[line[0].start..line[line.len() - 1].end].contains(&memory.text) && others.any(asks)
    })
}

fn is_asked_for(memory: &Memory) -> bool {
    memory.kind == Kind::Fact && memory.importance >= ASKED_FOR
}
