//! The parts of a sentence that can each be remembered alone.

use std::ops::Range;

use ctxmem_context::sentences::{Stance, typed_by_user};
use ctxmem_recall::text::sentences;
use ctxmem_store::Kind;

use super::claim::Claim;
use super::clauses::{Clause, clauses};
use super::owner::Owner;
use super::phrases::phrase;
use super::predicate::{Predicate, spelled_out};
use super::rule::Rule;
use super::terms::Terms;

/// Nobody states a fact in a longer sentence, and the limit bounds the work on one.
const LONGEST_SENTENCE: usize = 1_000;
const SURE: f32 = 0.7;
const LIKELY: f32 = 0.4;
/// What is left of a note beside its claims is a fact of its own if it has this many terms.
const SHORTEST_REMARK: usize = 3;

#[derive(Debug, Clone)]
pub(in crate::memory) enum Meaning {
    Claim(Box<Claim>),
    Rule(Rule),
    /// Worth keeping, in a wording that the rules cannot take apart.
    Plain(Kind),
}

#[derive(Debug, Clone)]
pub(in crate::memory) struct Part {
    /// The writer's words. A subject carried over from an earlier clause stands before a `…`.
    pub text: String,
    /// Its place in the sentence.
    pub span: Range<usize>,
    pub meaning: Meaning,
}

impl Part {
    /// All of `text`, as a fact that is not taken apart.
    pub(in crate::memory) fn plain(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            span: 0..text.len(),
            meaning: Meaning::Plain(Kind::Fact),
        }
    }

    pub(in crate::memory) fn kind(&self) -> Kind {
        match &self.meaning {
            Meaning::Claim(claim) => claim.slot.kind,
            Meaning::Rule(_) => Kind::Rule,
            Meaning::Plain(kind) => *kind,
        }
    }

    pub(in crate::memory) fn claim(&self) -> Option<&Claim> {
        match &self.meaning {
            Meaning::Claim(claim) => Some(claim),
            _ => None,
        }
    }

    pub(in crate::memory) fn permits(&self) -> bool {
        matches!(&self.meaning, Meaning::Rule(rule) if rule.permits)
    }
}

/// How much benefit of the doubt a text gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::memory) enum Voice {
    /// Said in passing: most of it is not worth keeping.
    Chat,
    /// Given to be kept.
    Note,
}

/// Reads the sentences of one text in order, so that "she" can be the sister just named.
#[derive(Default)]
pub(in crate::memory) struct Reader {
    /// Whom the last clause was about, and the words that named them.
    last: Option<(Owner, String)>,
}

impl Reader {
    pub(in crate::memory) fn parts(&mut self, sentence: &str, voice: Voice) -> Vec<Part> {
        if sentence.len() > LONGEST_SENTENCE {
            return Vec::new();
        }
        let mut parts = Vec::new();
        // Clauses that claim nothing, which together may be a rule.
        let mut run: Option<Range<usize>> = None;
        for (index, clause) in clauses(sentence).into_iter().enumerate() {
            let asks = phrase!("question").is_match(&sentence[clause.core..clause.span.end]);
            let claimed = (!asks).then(|| self.claimed(sentence, &clause, index == 0, voice));
            let claimed = claimed.flatten();
            let opens_rule = |at: usize| phrase!("rule_opening").is_match(&sentence[at..]);
            let is_next_rule = opens_rule(clause.span.start)
                && run.as_ref().is_some_and(|run| opens_rule(run.start));
            if asks || claimed.is_some() || is_next_rule {
                parts.extend(run.take().and_then(|run| unclaimed(sentence, run, voice)));
            }
            if claimed.is_none() && !asks {
                run = Some(run.map_or(clause.span.start, |run| run.start)..clause.span.end);
            }
            parts.extend(claimed);
        }
        parts.extend(run.and_then(|run| unclaimed(sentence, run, voice)));
        parts
    }

    fn claimed(
        &mut self,
        sentence: &str,
        clause: &Clause,
        is_first: bool,
        voice: Voice,
    ) -> Option<Part> {
        let (text, core) = (
            &sentence[clause.span.clone()],
            &sentence[clause.core..clause.span.end],
        );
        let core = without_leading_time(core);
        let form = spelled_out(&core.replace(" … ", " ").replace('…', ""));
        // "Actually," before the clause tells of a change too.
        let cues = &sentence[if is_first { 0 } else { clause.span.start }..clause.span.end];
        let lead_in = &sentence[clause.span.start..clause.core];
        let read = |owner: &Owner, rest: &str| {
            let mut claim = Claim::read(owner, &Predicate::new(rest, cues))?;
            if !claim.has_happened && !phrase!("only_when").is_match(lead_in) {
                claim.setting = Terms::of(lead_in);
            }
            Some(claim)
        };
        let part = |text: String, claim| Part {
            text,
            span: clause.span.clone(),
            meaning: Meaning::Claim(Box::new(claim)),
        };
        let last = self.last.take();
        if let Some((owner, rest)) = subject_of(&form, voice) {
            let named = Owner::opening(core).map_or("", |(_, end)| core[..end].trim());
            let claim = read(&owner, &rest);
            let rest = &core[named.len()..];
            self.last =
                (!phrase!("breaks_carry").is_match(rest)).then(|| (owner, named.to_owned()));
            return claim.map(|claim| part(text.to_owned(), claim));
        }
        let pronoun = phrase!("pronoun").find(&form).map(|found| found.end());
        let gives_examples =
            phrase!("examples").is_match(core) && !sentence[..clause.span.start].ends_with("and ");
        if let Some((owner, named)) = last
            && pronoun.map_or(!is_first && !gives_examples, |_| !owner.relation.is_empty())
            && let Some(claim) = read(&owner, &form[pronoun.unwrap_or(0)..])
            && claim.slot.name != "figure"
        {
            let text = match owner.relation {
                "" => text.to_owned(),
                _ => format!("{named} … {text}"),
            };
            self.last = Some((owner, named));
            return Some(part(text, claim));
        }
        let is_fragment = voice == Voice::Note && !core.starts_with(char::is_uppercase);
        let is_own = is_first && (is_fragment || phrase!("about_oneself").is_match(core));
        let own = is_own.then(|| read(&Owner::default(), &form)).flatten();
        own.or_else(|| read(&Owner::default(), &format!("* {form}")))
            .map(|claim| part(text.to_owned(), claim))
    }
}

/// "Last year I moved" claims what "I moved" does.
fn without_leading_time(clause: &str) -> &str {
    let time = phrase!("leading_time").find(clause);
    let rest = time.map(|time| &clause[time.end()..]);
    rest.filter(|rest| Owner::opening(rest).is_some())
        .unwrap_or(clause)
}

/// The owner that a spelled-out clause opens with, and the rest of it.
fn subject_of(form: &str, voice: Voice) -> Option<(Owner, String)> {
    if let Some((owner, end)) = Owner::opening(form) {
        let rest = &form[end..];
        let pronoun = phrase!("pronoun").find(rest).map_or(0, |found| found.end());
        return Some((owner, rest[pronoun..].to_owned()));
    }
    let (end, owns) = match phrase!("noted_user").captures(form) {
        Some(user) if voice == Voice::Note => (user.get_match().end(), user.name("owns").is_some()),
        _ => (phrase!("possessor").find(form)?.end(), true),
    };
    let mark = if owns { "'s " } else { "" };
    Some((Owner::default(), format!("{mark}{}", &form[end..])))
}

/// The rule, taste or remark in clauses that fill no slot.
fn unclaimed(sentence: &str, span: Range<usize>, voice: Voice) -> Option<Part> {
    let text = &sentence[span.clone()];
    let judged = typed_by_user(text).into_iter().next();
    let (stance, confidence) = judged.map_or((None, 0.0), |s| (s.stance, s.confidence));
    let is_firm = phrase!("standing").is_match(text) || phrase!("binding").is_match(text);
    let is_own = Owner::opening(text).is_some();
    let meaning = match stance {
        _ if phrase!("pleasantry").is_match(text) => None,
        _ if phrase!("permits").is_match(text) && !is_own && confidence >= LIKELY => {
            Some(Meaning::Rule(Rule::read(text, true)))
        }
        Some(Stance::Rule | Stance::Preference)
            if is_own && !phrase!("second_person").is_match(text) =>
        {
            let is_taste = confidence >= LIKELY
                && (stance == Some(Stance::Preference) || phrase!("own_limit").is_match(text));
            let is_taste = is_taste && !phrase!("passing_remark").is_match(text);
            is_taste.then_some(Meaning::Plain(Kind::Preference))
        }
        Some(Stance::Rule) if phrase!("orders").is_match(text) => {
            let needed = if is_firm { LIKELY } else { SURE };
            let lasts = is_firm || voice == Voice::Note || phrase!("manner").is_match(text);
            (lasts && confidence >= needed).then(|| Meaning::Rule(Rule::read(text, false)))
        }
        _ => None,
    };
    let is_remark = || {
        voice == Voice::Note
            && Terms::of(text).len() >= SHORTEST_REMARK
            && !phrase!("vague").is_match(text)
    };
    let kind = match stance {
        Some(Stance::Decision) if confidence >= LIKELY => Kind::Decision,
        Some(Stance::Preference) if confidence >= LIKELY => Kind::Preference,
        _ => Kind::Fact,
    };
    Some(Part {
        meaning: meaning.or_else(|| is_remark().then_some(Meaning::Plain(kind)))?,
        text: text.to_owned(),
        span,
    })
}

/// The parts of a text that is, or is to be, a memory. There is always at least one.
pub(in crate::memory) fn parts_of_note(text: &str) -> Vec<Part> {
    let mut reader = Reader::default();
    let mut parts = Vec::new();
    for span in sentences(text) {
        let sentence = &text[span];
        parts.extend(reader.parts(&sentence[after_remember(sentence)..], Voice::Note));
    }
    if parts.is_empty() {
        parts.push(Part::plain(text));
    }
    parts
}

/// Where a sentence goes on after "Remember that", or 0 if it does not open so.
pub(in crate::memory) fn after_remember(sentence: &str) -> usize {
    let start = phrase!("opening").find(sentence).map_or(0, |o| o.end());
    let found = phrase!("remember").captures(&sentence[start..]);
    found.map_or(0, |found| {
        let kept = found.name("kept").map(|kept| kept.start());
        start + kept.unwrap_or(found.get_match().end())
    })
}

/// What the first clause of `text` claims, even if it is a question.
pub(in crate::memory) fn claim_at_start(text: &str) -> Option<(Claim, usize)> {
    let text = &text[..text.floor_char_boundary(LONGEST_SENTENCE)];
    let clause = clauses(text).into_iter().next()?;
    let part = Reader::default().claimed(text, &clause, true, Voice::Chat)?;
    Some((part.claim()?.clone(), clause.span.end))
}
