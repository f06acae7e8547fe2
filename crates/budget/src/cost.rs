//! Where the tokens of a message go.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

use serde::Serialize;

/// The tokens of one or more messages, by what they are spent on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// Roles, names, call ids, and the markers around messages and calls.
    pub framing: usize,
    /// Text, that of tool results included.
    pub text: usize,
    /// The names and arguments of tool calls.
    pub calls: usize,
    /// Images.
    pub images: usize,
    /// Reasoning, readable or encrypted.
    pub thinking: usize,
    /// Documents, audio and parts of unknown kinds.
    pub other: usize,
}

impl Cost {
    /// All the tokens.
    pub const fn total(&self) -> usize {
        self.framing + self.text + self.calls + self.images + self.thinking + self.other
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        Self {
            framing: self.framing + more.framing,
            text: self.text + more.text,
            calls: self.calls + more.calls,
            images: self.images + more.images,
            thinking: self.thinking + more.thinking,
            other: self.other + more.other,
        }
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, more: Self) {
        *self = *self + more;
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), Add::add)
    }
}
