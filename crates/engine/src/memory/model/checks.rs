//! Checking what a model proposes against what the user said.

use std::collections::BTreeMap;

use ctxmem_prompts::Proposal;
use ctxmem_store::{Kind, MemoryId};
use ctxmem_text::is_cjk;

use super::MODEL_SAYS;
use super::shown::Shown;
use crate::memory::candidate::{self, Reach, holds_secret};
use crate::memory::reading::{Part, Terms, parts_of_note};
use crate::memory::statement::{Ruling, Statement};
use crate::memory::{Decision, LongTermMemory, Place};

const LONGEST_TEXT: usize = 1_000;
const LONGEST_REASON: usize = 300;

pub(super) enum Ruled {
    Keep(Box<Statement>),
    Ignore(Box<Decision>),
}

impl LongTermMemory {
    /// What a proposal comes to, with the position of its quote.
    pub(super) fn check(
        &self,
        place: &Place,
        proposal: Proposal,
        shown: &[Shown<'_>],
        offered: &BTreeMap<MemoryId, String>,
    ) -> Result<((usize, usize), Ruled), String> {
        if proposal.quote.len().max(proposal.text.len()) > LONGEST_TEXT {
            return Err("a decision is too long".into());
        }
        let mut messages = shown.iter().enumerate();
        let found =
            messages.find_map(|(at, shown)| Some((at, shown, shown.find(&proposal.quote)?)));
        let (at, shown, span) = found.ok_or("a quote is not in the user's own words")?;
        let (message, position) = (shown.message, (at, span.start));
        let quote = &message.text[span.clone()];
        if holds_secret(quote) || Terms::of(quote).is_empty() {
            return Err("a quote states nothing that may be kept".into());
        }
        let reason = &proposal.why[..proposal.why.floor_char_boundary(LONGEST_REASON)];
        let why = format!(
            "{MODEL_SAYS}{}",
            Some(reason)
                .filter(|r| !r.is_empty())
                .unwrap_or("no reason given")
        );
        let ids: Vec<MemoryId> = proposal.ids.iter().copied().map(MemoryId::new).collect();
        if !ids.iter().all(|id| offered.contains_key(id)) {
            return Err("a decision names a memory that was not offered".into());
        }
        let mut ruling = Ruling {
            offered: offered.keys().copied().collect(),
            why,
            ..Ruling::default()
        };
        match proposal.verdict.as_str() {
            "ignore" => {
                return Ok((
                    position,
                    Ruled::Ignore(Decision::ignore(quote, ruling.why).into()),
                ));
            }
            "merge" | "supersede" if ids.is_empty() => {
                return Err("a decision names no memory".into());
            }
            "merge" => ruling.repeats = ids,
            "supersede" => ruling.replaces = ids,
            _ => {}
        }
        let text = supported(proposal.text.trim(), &shown.words)?.unwrap_or(quote);
        let parts = parts_of_note(text);
        let reach = match proposal.scope.as_str() {
            "project" => Reach::Task,
            "conversation" => Reach::Conversation,
            _ => Reach::Everywhere,
        };
        let guessed = parts.first().map_or(Kind::Fact, Part::kind);
        let lifetime = parts_of_note(quote).iter().find_map(candidate::lifetime);
        let statement = Statement {
            kind: proposal.kind.parse().unwrap_or(guessed),
            scope: place.scope(reach),
            importance: parts.iter().map(candidate::importance).fold(0.0, f32::max),
            expires: message.expiry(lifetime, self.now()),
            source: message.source(span),
            passage: quote.to_owned(),
            quote: (text != quote).then(|| quote.to_owned()),
            ruling: Some(ruling),
            ..Statement::new(text.to_owned(), parts, message.said)
        };
        Ok((position, Ruled::Keep(statement.into())))
    }
}

/// The model's wording, if `source` bears it out. `None` where that cannot be told, as with a
/// first word or a Chinese one, which may or may not be a name.
fn supported<'a>(text: &'a str, source: &str) -> Result<Option<&'a str>, String> {
    let known = Terms::of(source);
    let is_new = |word: &str| !Terms::of(word).words.is_subset(&known.words);
    let mut words = text.split_whitespace();
    let first = words.next().filter(|word| !word.contains(is_cjk));
    let mut names =
        words.filter(|word| word.contains(char::is_uppercase) && !word.contains(is_cjk));
    if !Terms::of(text).figures.is_subset(&known.figures) || names.any(is_new) {
        return Err("a decision has a name or number that the user did not say".into());
    }
    let is_unheard = |c: char| is_cjk(c) && !source.contains(c) && is_new(&c.to_string());
    let is_doubtful = text.is_empty() || first.is_some_and(is_new) || text.contains(is_unheard);
    Ok((!is_doubtful).then_some(text))
}
