//! What the parts of the state share.

use std::collections::VecDeque;

use crate::Place;
use crate::tools::{Status, shell};

/// A shell command that has ended.
pub(super) struct Run<'a> {
    pub(super) place: Place,
    pub(super) steps: Vec<shell::Step>,
    pub(super) status: Status,
    pub(super) output: &'a str,
}

pub(super) fn keep_newest<T>(items: &mut VecDeque<T>, max: usize) {
    items.drain(..items.len().saturating_sub(max));
}
