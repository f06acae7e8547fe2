//! The passages that the shelf-life table keeps out of summaries or quotes.

use std::ops::Range;

use ctxmem_extract::{error_lines, identifiers};
use ctxmem_message::Role;
use ctxmem_text::sentences;

use super::FactKind;
use crate::shelf_life::{Action, ShelfLife};

/// The parts of `text` whose kind has one of these actions, in no order.
pub(crate) fn withheld(
    text: &str,
    role: Role,
    shelf_life: &ShelfLife,
    actions: &[Action],
) -> Vec<Range<usize>> {
    let is_withheld = |kind| actions.contains(&shelf_life.for_kind(kind));
    let is_all_withheld = match role {
        Role::User => is_withheld(FactKind::Request),
        Role::Assistant => is_withheld(FactKind::Outcome),
        _ => false,
    };
    let mut spans = Vec::from_iter(is_all_withheld.then_some(0..text.len()));
    if is_withheld(FactKind::Error) {
        spans.extend(error_lines(text));
    }
    if is_withheld(FactKind::Identifier) {
        let has_one = |span: &Range<usize>| identifiers(&text[span.clone()]).next().is_some();
        spans.extend(sentences(text).filter(has_one));
    }
    spans
}
