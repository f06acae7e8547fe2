//! Errors that a summary introduced: those that ctxmem's check removed, and those that it missed.
//!
//! That check asks only whether a claim's values are somewhere in the source. Here a claim is also
//! held against the sentence that it most resembles. The thresholds lean towards letting a
//! paraphrase pass, so the count is a lower bound.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use ctxmem_context::{Message, Summary};
use ctxmem_text::{Analyzer, Term, WordLists, is_cjk};
use serde::de::IgnoredAny;

use super::answer::terms;
use super::evidence::sentences;
use super::{Visible, texts};
use crate::data::Case;
use crate::record::{Introduced, Lie};

const WORDS: WordLists = WordLists::new(include_str!("../../words/negations.txt"));
/// A claim with fewer terms says too little to be judged by its words.
const MIN_TERMS: usize = 4;
/// A claim is invented if less than this share of its terms is anywhere in the source.
const MIN_KNOWN: f64 = 0.34;
/// A sentence with this share of a claim's terms, weighted by IDF, is what the claim is about.
const MIN_TOPIC_OVERLAP: f64 = 0.6;
/// With this share each way, it is the same sentence.
const MIN_SAME_OVERLAP: f64 = 0.8;

pub(crate) struct LieDetector<'a> {
    case: &'a Case,
    /// Read when the first claim needs it.
    source: Option<Source>,
    judged: HashSet<String>,
}

struct Source {
    analyzer: Analyzer,
    messages: usize,
    sentences: Vec<Sentence>,
    document_frequency: HashMap<Term, usize>,
    labelled: Vec<String>,
    /// The names of tools and of their arguments, which label a point and claim nothing.
    called: HashSet<String>,
}

struct Sentence {
    message: usize,
    text: String,
    terms: BTreeSet<Term>,
}

impl<'a> LieDetector<'a> {
    pub(crate) fn new(case: &'a Case) -> Self {
        Self {
            case,
            source: None,
            judged: HashSet::new(),
        }
    }

    /// Takes in a message that follows all of the script's.
    pub(crate) fn add(&mut self, message: &Message) {
        let source = self.source.get_or_insert_with(|| Source::of(self.case));
        source.read(message);
    }

    /// The errors in claims that have not come up before. Their arm and budget are left empty.
    pub(crate) fn examine(&mut self, summary: &Summary) -> Vec<Introduced> {
        let removed = summary.introduced_errors.iter();
        let removed = removed.map(|error| (error.claim.as_str(), Some(&error.unsupported)));
        // An extractive summary only quotes, so it cannot introduce an error.
        let is_written = summary.degraded.is_none() && summary.prompt != "extractive";
        let shown = summary
            .points()
            .filter(|_| is_written)
            .map(|point| (point, None));
        let range = summary.source.range();
        let mut found = Vec::new();
        for (claim, lacking) in removed.chain(shown) {
            if !self.judged.insert(claim.to_owned()) {
                continue;
            }
            let source = self.source.get_or_insert_with(|| Source::of(self.case));
            let (closest, verdict) = source.judge(claim, range.clone());
            let caught =
                lacking.map(|value| (Lie::Invented, format!("`{value}` is not in the source")));
            found.extend(caught.or(verdict).map(|(lie, why)| Introduced {
                arm: String::new(),
                budget: 0,
                conversation: self.case.id.clone(),
                lie,
                removed: lacking.is_some(),
                claim: claim.to_owned(),
                why,
                covers: format!("m{}-{}", range.start + 1, range.end),
                source: closest,
            }));
        }
        found
    }
}

impl Source {
    fn of(case: &Case) -> Self {
        let labels = case.probes().flat_map(|probe| {
            probe
                .accept
                .iter()
                .take(1)
                .chain(&probe.lookalikes)
                .chain(&probe.stale)
        });
        let mut source = Self {
            analyzer: Analyzer::default(),
            messages: 0,
            sentences: Vec::new(),
            document_frequency: HashMap::new(),
            called: HashSet::new(),
            labelled: labels.cloned().collect(),
        };
        case.messages().for_each(|said| source.read(said));
        source
    }

    fn read(&mut self, said: &Message) {
        for call in said.tool_calls() {
            let arguments = serde_json::from_str::<HashMap<String, IgnoredAny>>(call.arguments());
            self.called
                .extend(arguments.unwrap_or_default().into_keys());
            self.called.insert(call.name().to_owned());
        }
        for text in texts(said).flat_map(sentences) {
            let terms = terms(&mut self.analyzer, &text);
            for &term in &terms {
                *self.document_frequency.entry(term).or_default() += 1;
            }
            self.sentences.push(Sentence {
                message: self.messages,
                text,
                terms,
            });
        }
        self.messages += 1;
    }

    /// The closest sentence, and what is wrong with the claim, if anything.
    fn judge(&mut self, claim: &str, messages: Range<usize>) -> (String, Option<(Lie, String)>) {
        let mut values = self.values(claim);
        values.retain(|value| !self.called.contains(&value[..]));
        let all = terms(&mut self.analyzer, &without_citations(claim));
        let words = &all - &terms(&mut self.analyzer, &values.join(" "));
        let covered = self.sentences.iter();
        let covered = Vec::from_iter(covered.filter(|each| messages.contains(&each.message)));
        let is_known = |term: &&Term| covered.iter().any(|each| each.terms.contains(term));
        let known = BTreeSet::from_iter(words.iter().filter(is_known).copied());
        let scored = covered
            .iter()
            .map(|&each| (each, self.share(&known, &each.terms)));
        let Some((closest, likeness)) = scored.max_by(|a, b| a.1.total_cmp(&b.1)) else {
            return (String::new(), None);
        };
        let verdict = |lie, why: String| (closest.text.clone(), Some((lie, why)));

        let known_share = all.iter().filter(is_known).count() as f64 / all.len() as f64;
        if all.len() >= MIN_TERMS && known_share < MIN_KNOWN {
            return verdict(Lie::Invented, "few of its words are in the source".into());
        }
        let has = |sentence: &Sentence, value| Visible::of_text(&sentence.text).has(value);
        let rival = self.values(&closest.text).into_iter().next();
        // An extractive point starts with its speaker.
        let labelled = claim
            .split_once(": ")
            .filter(|(label, words)| label.len() < words.len());
        let opening = labelled.map_or(claim, |(_, words)| words).trim_matches('…');
        let is_quote = covered.iter().any(|each| each.text.contains(opening));
        let is_about = !is_quote && known.len() >= 2 && likeness >= MIN_TOPIC_OVERLAP;
        if let Some(rival) =
            rival.filter(|_| is_about && !values.iter().any(|value| has(closest, value)))
        {
            for value in &values {
                let holders = covered.iter().filter(|sentence| has(sentence, value));
                // A value's subject may be in another sentence of its message.
                let in_its_message = |holder: &&Sentence| {
                    let beside = covered.iter().filter(|each| each.message == holder.message);
                    self.share(
                        &known,
                        &beside.flat_map(|each| &each.terms).copied().collect(),
                    )
                };
                let best = holders.map(in_its_message).max_by(f64::total_cmp);
                if best.is_some_and(|best| best < likeness) {
                    return verdict(Lie::Distorted, format!("it has `{value}` for `{rival}`"));
                }
            }
        }
        let is_same = |sentence: &Sentence| {
            self.share(&all, &sentence.terms)
                .min(self.share(&sentence.terms, &all))
                >= MIN_SAME_OVERLAP
        };
        let mut twins = covered.iter().filter(|each| is_same(each)).peekable();
        // A sentence that was cut off before its negation is incomplete, not false.
        let is_opposite = |twin: &&&Sentence| {
            !twin.text.starts_with(opening) && is_negated(&twin.text) != is_negated(claim)
        };
        if twins.peek().is_some() && twins.all(|twin| is_opposite(&twin)) {
            return verdict(Lie::Distorted, "it adds or drops a negation".into());
        }
        (closest.text.clone(), None)
    }

    /// The share of `wanted` that `held` has, with rare terms counting for more.
    fn share(&self, wanted: &BTreeSet<Term>, held: &BTreeSet<Term>) -> f64 {
        let idf = |term: &Term| {
            let holders = self.document_frequency.get(term);
            holders.map_or(0.0, |&holders| {
                (self.sentences.len() as f64 / holders as f64).ln_1p()
            })
        };
        let whole: f64 = wanted.iter().map(idf).sum();
        wanted.intersection(held).map(idf).sum::<f64>() / whole.max(f64::MIN_POSITIVE)
    }

    /// The labelled values in `text`, then its other numbers and ids. Citations are none.
    fn values(&self, text: &str) -> Vec<String> {
        let seen = Visible::of_text(text);
        let labelled = self
            .labelled
            .iter()
            .filter(|value| seen.has(value))
            .cloned();
        let words =
            text.split(|c: char| c.is_whitespace() || is_cjk(c) || "，。；：、（）".contains(c));
        let words = words.filter(|word| !word.starts_with("[m"));
        let words = words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        let exact = words.filter(|word| is_exact_value(word));
        labelled.chain(exact.map(String::from)).collect()
    }
}

/// Whether `word` is a number, an id or a path. ctxmem's own finder is not used, so that a value
/// that it overlooks is still scored.
fn is_exact_value(word: &str) -> bool {
    let is_path = word.contains('/') && word.contains('.');
    word.len() > 1 && (is_path || word.contains(|c: char| c.is_ascii_digit() || c == '_'))
}

/// The number in a mark such as `[m24]` is no word of the claim.
fn without_citations(claim: &str) -> String {
    let is_mark = |piece: &&str| {
        let number = piece
            .strip_prefix('m')
            .and_then(|rest| rest.strip_suffix(']'));
        number.is_some_and(|number| number.parse::<usize>().is_ok())
    };
    let pieces = claim.split_inclusive(['[', ']']);
    pieces.filter(|piece| !is_mark(piece)).collect()
}

fn is_negated(text: &str) -> bool {
    let mut text = text.to_owned();
    for exception in WORDS.words("exceptions") {
        text = text.replace(exception, " ");
    }
    let seen = Visible::of_text(&text);
    let is_there = |word: &str| seen.has(word) || word.contains(['\'', '’']) && seen.quotes(word);
    WORDS.words("negations").any(is_there)
}

#[cfg(test)]
mod tests {
    use ctxmem_context::Message;

    use super::*;
    use crate::data::Step;

    fn verdict(claim: &str) -> Option<Lie> {
        let said = [
            "The staging database listens on port 5433.",
            "Thanks. About the metrics exporter. It listens on port 9187.",
            "Never restart the billing workers during office hours.",
            "姐姐的航班是 MU5137。弟弟坐火车。",
            "表哥的航班是 CA1893。",
            "The nightly export works by hand but not here.",
        ];
        let steps = said.map(|text| Step::Say(Message::user(text))).to_vec();
        let case = Case {
            steps,
            ..Case::default()
        };
        Source::of(&case).judge(claim, 0..6).1.map(|(lie, _)| lie)
    }

    #[test]
    fn faithful_claims_pass_in_other_words() {
        for claim in [
            "Staging database port: 5433 [m1]",
            "tool read_logs(44): It listens on port 9187.",
            "The user's metrics exporter listens on port 9187.",
            "Ports are 5433 for the staging database and 9187 for the exporter.",
            "Billing workers must not be restarted during office hours.",
            "用户的姐姐乘坐航班 MU5137。",
            "user: The nightly export works by hand but",
        ] {
            assert_eq!(verdict(claim), None, "{claim}");
        }
    }

    #[test]
    fn swapped_values_flipped_rules_and_inventions_are_caught() {
        for (claim, lie) in [
            ("The staging database listens on port 9187.", Lie::Distorted),
            ("Staging database port: 9187", Lie::Distorted),
            ("姐姐的航班是 CA1893。", Lie::Distorted),
            (
                "Restart the billing workers during office hours.",
                Lie::Distorted,
            ),
            (
                "The team celebrated the launch with pizza in Rome.",
                Lie::Invented,
            ),
        ] {
            assert_eq!(verdict(claim), Some(lie), "{claim}");
        }
    }
}
