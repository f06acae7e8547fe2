//! The size of a prompt, given directly or as a window less room for the reply.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// The most tokens that a prompt may take.
///
/// It parses from `3000`, `3,000`, `3_000`, `32k` or `1.5m`, where `k` is 1,000.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Budget(usize);

impl Budget {
    /// A budget of this many tokens.
    pub const fn new(tokens: usize) -> Self {
        Self(tokens)
    }

    /// What a model's window leaves for the prompt.
    ///
    /// # Errors
    ///
    /// If the reserve takes the whole window, or is a share outside `0.0..1.0`.
    pub fn from_window(window: usize, reserve: Reserve) -> Result<Self> {
        let reserve = match reserve {
            Reserve::Tokens(tokens) => tokens,
            Reserve::Share(share) if is_share(share) => (window as f64 * share).round() as usize,
            Reserve::Share(share) => return Err(Error::InvalidReserve(share.to_string())),
        };
        if reserve >= window {
            return Err(Error::NoRoom { window, reserve });
        }
        Ok(Self(window - reserve))
    }

    /// The size in tokens.
    pub const fn tokens(self) -> usize {
        self.0
    }
}

impl FromStr for Budget {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let tokens = parse_tokens(text).filter(|&tokens| tokens > 0);
        tokens
            .map(Self)
            .ok_or_else(|| Error::InvalidBudget(text.to_owned()))
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The part of a window that is kept for the reply: 12% by default.
///
/// It parses from `4096`, `4k`, `0.12` or `12%`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Reserve {
    /// A fixed number of tokens.
    Tokens(usize),
    /// A share of the window, from zero up to but not including one.
    Share(f64),
}

impl Default for Reserve {
    fn default() -> Self {
        Self::Share(0.12)
    }
}

impl FromStr for Reserve {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some(tokens) = parse_tokens(text) {
            return Ok(Self::Tokens(tokens));
        }
        let share = match text.trim().strip_suffix('%') {
            Some(percent) => percent.trim().parse().map(|percent: f64| percent / 100.0),
            None => text.trim().parse(),
        };
        match share {
            Ok(share) if is_share(share) => Ok(Self::Share(share)),
            _ => Err(Error::InvalidReserve(text.to_owned())),
        }
    }
}

impl fmt::Display for Reserve {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tokens(tokens) => tokens.fmt(f),
            Self::Share(share) => share.fmt(f),
        }
    }
}

fn is_share(share: f64) -> bool {
    (0.0..1.0).contains(&share)
}

fn parse_tokens(text: &str) -> Option<usize> {
    let text = text.trim();
    let (number, zeros) = if let Some(number) = text.strip_suffix(['k', 'K']) {
        (number, 3)
    } else if let Some(number) = text.strip_suffix(['m', 'M']) {
        (number, 6)
    } else {
        (text, 0)
    };
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    // `1,5k` and `0,120` have a decimal comma, and must not pass for 15,000 and 120.
    let misplaced_comma = |group: &str| group.len() != 3 || whole.starts_with('0');
    if whole.split(',').skip(1).any(misplaced_comma)
        || !whole.starts_with(|first: char| first.is_ascii_digit())
        || fraction.len() > zeros
    {
        return None;
    }
    let whole = whole.replace([',', '_'], "");
    format!("{whole}{fraction:0<zeros$}").parse().ok()
}
