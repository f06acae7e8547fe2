//! The table of `words/memory/slots.txt`: what can be said of a person, and how.

use std::sync::{LazyLock, OnceLock};

use ctxmem_store::Kind;
use ctxmem_text::is_cjk;
use regex::Regex;

use super::phrases::{compile, sections};

/// How the values of one subject bear on each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::memory) enum Holds {
    One,
    Many,
    Counted,
    Exact,
}

/// How a pattern is meant. The word list explains each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Asks,
    Is,
    Weak,
    Now,
    Not,
    End,
}

#[derive(Debug)]
pub(in crate::memory) struct Slot {
    pub name: &'static str,
    pub kind: Kind,
    pub holds: Holds,
    pub importance: f32,
    pub(super) wordings: Vec<Wording>,
}

#[derive(Debug)]
pub(super) struct Wording {
    pub mode: Mode,
    pub is_chinese: bool,
    /// It is also for clauses that are about nobody.
    pub is_impersonal: bool,
    source: &'static str,
    compiled: OnceLock<Regex>,
}

impl Wording {
    pub(super) fn pattern(&self) -> &Regex {
        self.compiled.get_or_init(|| compile(self.source))
    }
}

const TABLE: &str = include_str!("../../../words/memory/slots.txt");

pub(super) static SLOTS: LazyLock<Vec<Slot>> =
    LazyLock::new(|| sections(TABLE).into_iter().filter_map(slot).collect());

fn slot((heading, lines): (&'static str, Vec<&'static str>)) -> Option<Slot> {
    let [name, kind, holds, importance] = heading.split(' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    Some(Slot {
        name,
        kind: kind.parse().ok()?,
        holds: match holds {
            "one" => Holds::One,
            "many" => Holds::Many,
            "counted" => Holds::Counted,
            "exact" => Holds::Exact,
            _ => return None,
        },
        importance: importance.parse().ok()?,
        wordings: lines.into_iter().map(wording).collect::<Option<_>>()?,
    })
}

fn wording(line: &'static str) -> Option<Wording> {
    let (mode, source) = line.split_once(' ')?;
    Some(Wording {
        mode: match mode {
            "asks" => Mode::Asks,
            "is" => Mode::Is,
            "weak" => Mode::Weak,
            "now" => Mode::Now,
            "not" => Mode::Not,
            "end" => Mode::End,
            _ => return None,
        },
        is_chinese: source.contains(is_cjk),
        is_impersonal: source.contains(r"\*"),
        source,
        compiled: OnceLock::new(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_slot_is_read_and_no_pattern_matches_nothing() {
        assert_eq!(SLOTS.len(), sections(TABLE).len());
        for wording in SLOTS.iter().flat_map(|slot| &slot.wordings) {
            assert!(!wording.pattern().is_match(""), "{}", wording.source);
        }
    }
}
