//! Checking what a model proposes against what the user said.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use ctxmem_message::LocalTime;
use ctxmem_prompts::Proposal;
use ctxmem_store::{Kind, MemoryId, Scope};
use ctxmem_text::{Analyzer, NormalForm, WordKind};
use jiff::Timestamp;
use jiff::civil::Date;
use regex::Regex;

use super::batch::Batch;
use super::utterance::Utterance;
use crate::Decision;
use crate::cues::holds_secret;
use crate::phrases::Phrases;
use crate::statement::Statement;

/// How a reason in a model's words opens. No other reason repeats anything that the user said.
pub(crate) const MODEL_SAYS: &str = "the model: ";
const MAX_TEXT_BYTES: usize = 1_000;
const MAX_REASON_BYTES: usize = 300;

#[expect(clippy::expect_used, reason = "a constant pattern")]
static DATE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[12][0-9]{3}-[01][0-9](-[0-3][0-9])?").expect("it is valid"));

/// What a proposal comes to.
pub(super) enum Ruling {
    Keep(Box<Statement>),
    /// The scorer's pick, after the model failed.
    Fallback(Box<Statement>),
    Forget {
        ids: Vec<MemoryId>,
        words: Option<String>,
    },
    Withhold,
    Ignore(Box<Decision>),
}

pub(super) fn withheld() -> Decision {
    Decision::ignore("[withheld]", "the user asked not to have it saved")
}

/// Returns the index of the proposal's message and the offset of its quote, to sort by, and the
/// ruling.
pub(super) fn check(
    batch: &Batch,
    proposal: Proposal,
    now: Timestamp,
) -> Result<((usize, usize), Ruling), &'static str> {
    if proposal.quote.len().max(proposal.text.len()) > MAX_TEXT_BYTES {
        return Err("it is too long");
    }
    let mut messages = batch.new.iter();
    let found =
        messages.find_map(|utterance| Some((utterance, quoted(utterance, &proposal.quote)?)));
    let (utterance, span) = found.ok_or("its quote is not in the user's own words")?;
    let (position, quote) = ((utterance.index, span.start), &utterance.text[span.clone()]);
    let reason = &proposal.why[..proposal.why.floor_char_boundary(MAX_REASON_BYTES)];
    let reason = Some(reason).filter(|reason| !reason.is_empty());
    let why = format!("{MODEL_SAYS}{}", reason.unwrap_or("no reason given"));
    let ids = Vec::from_iter(proposal.ids.iter().copied().map(MemoryId::new));
    if !ids.iter().all(|id| batch.offered.contains_key(id)) {
        return Err("it names a memory that was not offered");
    }
    let (known, text) = (batch.all_text(), proposal.text.trim());
    let (repeats, replaces) = match proposal.verdict.as_str() {
        "ignore" => {
            return Ok((
                position,
                Ruling::Ignore(Decision::ignore(quote, why).into()),
            ));
        }
        "withhold" => return Ok((position, Ruling::Withhold)),
        "forget" => {
            let words = Phrases::of([text]).spans(&known).into_iter().next();
            let words = words.map(|at| known[at].to_owned());
            return Ok((position, Ruling::Forget { ids, words }));
        }
        "add" => (Vec::new(), Vec::new()),
        _ if ids.is_empty() => return Err("it names no memory"),
        "merge" => (ids, Vec::new()),
        _ => (Vec::new(), ids),
    };

    // If the model's wording adds a name or a number, the user's own words are stored instead.
    let text = Some(text).filter(|text| is_supported(text, &known) && !holds_secret(text));
    let text = text.unwrap_or(quote);
    let place = &batch.place;
    let scope = match proposal.scope.as_str() {
        "project" => place.project_scope().or(place.conversation_scope()),
        "conversation" => place.conversation_scope(),
        _ => Some(Scope::User),
    };
    let scope = scope.ok_or("it holds for one task only, which is not stored")?;
    let kind = proposal.kind.parse().unwrap_or(Kind::Fact);
    let said = utterance.said.unwrap_or(place.local(now));
    let day = |text: &str| text.parse::<Date>().ok();
    let statement = Statement {
        importance: proposal.importance.unwrap_or(0.5),
        held_from: day(&proposal.from).and_then(|day| start_of(day, said)),
        expires: day(&proposal.expires).and_then(|day| start_of(day.tomorrow().ok()?, said)),
        quote: (text != quote).then(|| quote.to_owned()),
        repeats,
        replaces,
        ..Statement::new(text, kind, scope, why)
    };
    let statement = utterance.says(place, span, statement);
    Ok((position, Ruling::Keep(statement.into())))
}

/// Midnight on the speaker's clock.
fn start_of(day: Date, said: LocalTime) -> Option<Timestamp> {
    said.offset().to_timestamp(day.into()).ok()
}

/// Where `quote` stands among the sentences that the model was shown.
fn quoted(utterance: &Utterance, quote: &str) -> Option<Range<usize>> {
    let shown = utterance.shown();
    let is_shown = |at: usize| shown.iter().any(|span| span.contains(&at));
    let exact = utterance.text.match_indices(quote.trim());
    let exact = exact.map(|(at, text)| at..at + text.len());
    let mut found = exact.chain(Phrases::of([quote]).spans(&utterance.text));
    found.find(|span| {
        let text = &utterance.text[span.clone()];
        text.contains(char::is_alphanumeric)
            && is_shown(span.start)
            && is_shown(span.end - 1)
            && !holds_secret(text)
    })
}

/// Whether `text` has no number or name that `known` lacks. Dates are the model's to work out.
/// Where a script has no capitals, two unknown characters in a row may be a name.
fn is_supported(text: &str, known: &str) -> bool {
    let (text, known_form) = (DATE.replace_all(text, " "), NormalForm::of(known));
    let words: HashSet<&str> = (known_form.words().iter().map(|w| known_form.get(w))).collect();
    let (mut analyzer, mut terms) = (Analyzer::default(), HashSet::new());
    analyzer.terms(known, |term| _ = terms.insert(term));
    let form = NormalForm::of(&text);
    let mut follows_unknown = false;
    let is_new = |word: &ctxmem_text::Word| {
        let (own, mut is_unknown) = (&text[word.span.clone()], false);
        if !words.contains(form.get(word)) {
            analyzer.terms(own, |term| is_unknown |= !terms.contains(&term));
        }
        let is_character = word.kind == WordKind::Character;
        let is_second = std::mem::replace(&mut follows_unknown, is_character && is_unknown);
        match word.kind {
            WordKind::Digits => !words.contains(form.get(word)),
            WordKind::Character => is_unknown && is_second,
            _ => is_unknown && own.starts_with(char::is_uppercase),
        }
    };
    !form.words().is_empty() && !form.words().iter().any(is_new)
}
