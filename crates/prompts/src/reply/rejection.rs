//! Recognising a reply that is no summary at all.

use std::collections::HashSet;
use std::sync::LazyLock;

use ctxmem_text::code_fence;
use strum::VariantArray;

use super::markup;
use crate::builtin::{Builtin, SYSTEM};
use crate::frame;
use crate::pattern::{any_of, pattern};

/// Why a reply is not a summary.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Rejection {
    /// It says nothing, once reasoning and pleasantries are taken away.
    #[error("the reply is empty")]
    Empty,
    /// The model declined, or asked for the text that it was given.
    #[error("the reply is a refusal")]
    Refusal,
    /// A service sent its own failure as though the model had written it.
    #[error("the reply is an error message")]
    ErrorText,
    /// It repeats the instructions or the transcript.
    #[error("the reply repeats the prompt")]
    Echo,
}

/// A service's notice is short. A longer reply that opens like one is a summary of an error.
const MAX_NOTICE_LINES: usize = 3;
/// Shorter lines of a template are headings, which a summary is meant to repeat.
const MIN_INSTRUCTION_BYTES: usize = 30;

pattern!(REFUSAL, any_of("refusal"));
pattern!(ERROR_PAGE, any_of("error_page"));
pattern!(ERROR_NOTICE, any_of("error_notice"));
pattern!(NARRATION, any_of("narration"));
pattern!(REPORTED_SPEECH, r"\b(said|replied|answered)\b|\[m\d+\]");
pattern!(SOURCE_LINE, r"^\[m\d+\] [^\s:]+( [^\s:]+)?: ");

static INSTRUCTIONS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    Builtin::VARIANTS
        .iter()
        .map(|builtin| builtin.template())
        .chain([SYSTEM])
        .flat_map(|template| template.english.lines().chain(template.chinese.lines()))
        .map(unmarked)
        .filter(|line| line.len() >= MIN_INSTRUCTION_BYTES)
        .collect()
});

/// Refusals and errors are judged by how the reply opens, since a summary may well tell of either.
pub(super) fn screen(reply: &str) -> Result<(), Rejection> {
    let lines: Vec<_> = reply
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && code_fence(line).is_none())
        .collect();
    let Some(&first) = lines.first() else {
        return Err(Rejection::Empty);
    };
    if is_echo(&lines) {
        return Err(Rejection::Echo);
    }
    let text = lines.join(" ");
    let is_notice = lines.len() <= MAX_NOTICE_LINES
        && lines.iter().all(|line| markup::list_item(line).is_none())
        && ERROR_NOTICE.is_match(first)
        && !NARRATION.is_match(&text);
    if is_notice || ERROR_PAGE.is_match(&text) {
        return Err(Rejection::ErrorText);
    }
    let opening = if lines.len() == 1 {
        unmarked(first)
    } else {
        &text
    };
    if REFUSAL.is_match(opening) && !REPORTED_SPEECH.is_match(first) {
        return Err(Rejection::Refusal);
    }
    Ok(())
}

fn is_echo(lines: &[&str]) -> bool {
    let instructions = lines
        .iter()
        .filter(|line| INSTRUCTIONS.contains(unmarked(line)))
        .count();
    let copied = lines
        .iter()
        .filter(|line| SOURCE_LINE.is_match(line))
        .count();
    lines.iter().any(|line| frame::is_tag(line))
        || instructions >= 2
        || (instructions + copied) * 2 > lines.len()
}

fn unmarked(line: &str) -> &str {
    markup::list_item(line).unwrap_or(line)
}
