//! The parts of a sentence that can each be remembered alone.

use std::ops::Range;

use ctxmem_store::Kind;
use ctxmem_text::sentences;

use super::claim::Claim;
use super::clauses::{Clause, clauses};
use super::owner::Owner;
use super::particular::Particular;
use super::phrases::phrase;
use super::predicate::{Predicate, spelled_out};
use super::rule::Rule;
use super::terms::Terms;
use super::unclaimed::unclaimed;

/// Nobody states a fact in a longer sentence, and the limit bounds the work on one.
const LONGEST_SENTENCE: usize = 1_000;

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
    /// Its subject and value, if it plainly states one, whether or not it fills a slot.
    pub particular: Option<Box<Particular>>,
}

impl Part {
    /// All of `text`, as a fact that is not taken apart.
    pub(in crate::memory) fn plain(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            span: 0..text.len(),
            meaning: Meaning::Plain(Kind::Fact),
            particular: None,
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

    /// Its particular, if that is the only reason to keep it.
    pub(in crate::memory) fn only_particular(&self) -> Option<&Particular> {
        let is_plain = matches!(self.meaning, Meaning::Plain(Kind::Fact));
        self.particular.as_deref().filter(|_| is_plain)
    }

    /// Whether it says that something is no longer as it was.
    pub(in crate::memory) fn tells_of_change(&self) -> bool {
        self.permits()
            || self.claim().is_some_and(|claim| claim.is_change)
            || self.particular.as_ref().is_some_and(|read| read.is_change)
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
            let claimed = (!asks).then(|| self.stated(sentence, &clause, index == 0, voice));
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

    /// The clause as a claim, as a particular, or as both.
    fn stated(
        &mut self,
        sentence: &str,
        clause: &Clause,
        is_first: bool,
        voice: Voice,
    ) -> Option<Part> {
        let claimed = self.claimed(sentence, clause, is_first, voice);
        let span = clause.span.clone();
        let core = clause.core + leading_time(&sentence[clause.core..span.end]);
        let cues = &sentence[if is_first { 0 } else { span.start }..span.end];
        let (lead_in, core) = (&sentence[span.start..core], &sentence[core..span.end]);
        let Some(particular) = Particular::read(lead_in, core, cues) else {
            return claimed;
        };
        let part = claimed.or_else(|| unclaimed(sentence, span.clone(), voice));
        let part = part.unwrap_or_else(|| Part {
            span: span.clone(),
            ..Part::plain(&sentence[span])
        });
        // A rule may go on over the next clauses.
        (!matches!(part.meaning, Meaning::Rule(_))).then(|| Part {
            particular: Some(Box::new(particular)),
            ..part
        })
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
        let core = &core[leading_time(core)..];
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
            particular: None,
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

/// The length of "Last year " in "Last year I moved", which claims what "I moved" does.
fn leading_time(clause: &str) -> usize {
    let end = phrase!("leading_time").find(clause).map(|time| time.end());
    let has_subject = |rest| Owner::opening(rest).is_some() || phrase!("definite").is_match(rest);
    end.filter(|&end| has_subject(&clause[end..])).unwrap_or(0)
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
