//! The fixed words that the lines of the log and of the state of the work start with.

use ctxmem_extract::log::Kind;
use serde::{Deserialize, Serialize};

use crate::types::fact_kind::FactKind;

pub(super) const REQUEST_BELOW: &str = "(in full below; the next lines came after it)";
pub(super) const UNFINISHED: &str = " (mid-turn)";
pub(super) const REFUSED: &str = "user refused ";
pub(super) const WITH_WORDS: &str = ", with";
pub(super) const ANSWERED: &str = "user answered your questions";
pub(super) const APPROVED: &str = "plan that the user approved";

pub(super) const REMINDER: &str =
    "File contents are not kept here: read a file again before you edit it.";
pub(super) const CHANGED: &str = "files changed";
pub(super) const ROOT: &str = "paths are under";
pub(super) const BRANCH: &str = "branch";
pub(super) const FAILURE: &str = "not yet retried with success";
pub(super) const TASKS: &str = "tasks";

/// The rows of the state of the work, in their order.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum WorkRow {
    Carried,
    Root,
    Branch,
    Commits,
    Changed,
    Added,
    Opened,
    Checks,
    Failures,
    Tasks,
    Reminder,
}

/// Who spoke an entry of the log, and in what way.
pub(super) fn label(kind: &Kind, name: Option<&str>, has_words: bool) -> String {
    match kind {
        Kind::Request => name.unwrap_or("user").to_owned(),
        Kind::Outcome { is_final } => {
            let who = name.map_or("you".into(), |name| format!("you ({name})"));
            who + if *is_final { "" } else { UNFINISHED }
        }
        Kind::Refusal { call } => {
            format!("{REFUSED}{call}{}", if has_words { WITH_WORDS } else { "" })
        }
        Kind::Answer => ANSWERED.into(),
        Kind::Plan => APPROVED.into(),
    }
}

pub(super) fn fact_kind(kind: &Kind) -> FactKind {
    match kind {
        Kind::Request => FactKind::Request,
        Kind::Outcome { .. } => FactKind::Outcome,
        Kind::Refusal { .. } | Kind::Answer => FactKind::Said,
        Kind::Plan => FactKind::Plan,
    }
}
