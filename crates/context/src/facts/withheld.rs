//! The sentences that the shelf-life table keeps out of summaries or quotes.

use std::ops::Range;

use ctxmem_message::Role;
use ctxmem_text::sentences;

use super::{FactKind, error_lines, names, speaker_of};
use crate::shelf_life::{Action, ShelfLife};
use crate::statements;

/// The parts of `text` whose kind has one of these actions, in no order.
pub(crate) fn withheld(
    text: &str,
    role: Role,
    shelf_life: &ShelfLife,
    actions: &[Action],
) -> Vec<Range<usize>> {
    let is_withheld = |kind| actions.contains(&shelf_life.for_kind(kind));
    let mut spans = Vec::new();
    if let Some(speaker) = speaker_of(role).filter(|_| FactKind::SAID.into_iter().any(is_withheld))
    {
        let found = statements::find(text, speaker).into_iter();
        spans.extend(
            found
                .filter(|found| is_withheld(FactKind::of(found.kind)))
                .map(|found| found.span),
        );
    }
    if is_withheld(FactKind::Error) {
        spans.extend(error_lines(text));
    }
    if is_withheld(FactKind::Identifier) {
        spans.extend(
            sentences(text).filter(|sentence| names(&text[sentence.clone()]).next().is_some()),
        );
    }
    spans
}
