//! Spending the room. A hit goes in with all that it needs to be read rightly, or not at all.

use std::collections::BTreeMap;
use std::ops::Range;

use ctxmem_budget::Counter;
use ctxmem_message::Role;
use ctxmem_recall::{Hit, Mentions, Reason};
use jiff::civil::Date;

use super::lines::GAP;
use super::referent::{Referent, answered};
use super::source::{Passage, Source};
use super::{heading, tally};
use crate::types::frame;
use crate::types::wording::day;

const LATER: &str = "later on the same subject";
const REFERENT: &str = "what a quote replies to";
const HEADING: &str = "what a quote stands under";
const REPLY: &str = "the reply to a quote";

/// Recall gains little beyond this many tokens, and is paid for afresh on every user turn.
pub(crate) const MAX_RECALL_ROOM: usize = 4_000;
/// After this many hits in a row that do not fit, the room is as good as full.
const MAX_MISSES: usize = 40;
/// No quote with its speaker is shorter.
const MIN_QUOTE: usize = 8;
/// Up to this many tokens, a weak hit is worth the chance that it is the evidence.
const ROOM_FOR_WEAK_HITS: usize = 2_500;
/// Past that, and in all tool work, a hit needs this part of the best one's score.
const STRONG: f32 = 0.55;
/// When every mention is wanted, the best hits stay whole in this part of the room.
const WHOLE_SHARE: f32 = 0.6;
/// In a smaller room, the notice of what is left out would take the place of too much.
const MIN_ROOM_FOR_NOTICE: usize = 100;

pub(crate) struct Packing<'a> {
    source: &'a dyn Source,
    counter: &'a Counter,
    /// What went in together, best first. A group needs none of those after it.
    groups: Vec<Vec<Passage>>,
    room: usize,
    left: usize,
    /// By message, the later statements of the hits so far.
    later: BTreeMap<usize, Vec<Passage>>,
    misses: usize,
    /// The score of the best match.
    best: Option<f32>,
    /// The subject, if the question wants every mention of it.
    mentions: Option<&'a Mentions>,
    /// The hits that went in without some of their sentences, best first.
    shortened: Vec<Hit>,
}

impl<'a> Packing<'a> {
    /// `heading` is what the frame takes of `room` without any quote.
    pub(crate) fn new(
        source: &'a dyn Source,
        counter: &'a Counter,
        room: usize,
        heading: usize,
    ) -> Self {
        Self {
            source,
            counter,
            groups: Vec::new(),
            room,
            left: room.saturating_sub(heading),
            later: BTreeMap::new(),
            misses: 0,
            best: None,
            mentions: None,
            shortened: Vec::new(),
        }
    }

    /// Packs for a question that wants every mention of a subject, if there is one. Later hits are
    /// then shortened, and room is held back for the [`notice`](Self::notice).
    pub(crate) fn with_mentions(mut self, mentions: Option<&'a Mentions>) -> Self {
        self.mentions = mentions.filter(|_| self.room >= MIN_ROOM_FOR_NOTICE);
        if self.mentions.is_some() {
            let longest = self.counter.text(&tally::notice(999));
            self.left = self.left.saturating_sub(longest + 1);
        }
        self
    }

    /// The line that says how many matches among `hits` are left out, if every mention is wanted.
    pub(crate) fn notice(&self, hits: &[Hit]) -> Option<String> {
        self.mentions?;
        let quoted = Vec::from_iter(self.passages());
        Some(tally::notice(tally::left_out(self.source, hits, &quoted)))
    }

    /// Gives the shortened hits their other sentences, as far as the room allows.
    pub(crate) fn restore_shortened(&mut self) {
        for hit in std::mem::take(&mut self.shortened) {
            let mut group = Vec::new();
            self.extend(&mut group, Passage::of(&hit, &hit.reason.to_string()));
            self.push(group);
        }
    }

    pub(crate) fn spent(&self) -> usize {
        self.room - self.left
    }

    pub(crate) fn is_full(&self) -> bool {
        self.left < MIN_QUOTE || self.misses == MAX_MISSES
    }

    pub(crate) fn passages(&self) -> impl Iterator<Item = &Passage> {
        self.groups.iter().flatten()
    }

    /// Takes out the last group, if there is one.
    pub(crate) fn pop(&mut self) -> bool {
        self.groups.pop().is_some()
    }

    /// Adds the next hit of a search, if it is worth its room.
    pub(crate) fn offer(&mut self, hit: &Hit, is_work: bool) {
        // A hit that is shown elsewhere, or withheld, still brings what was said later.
        let is_new = self.source.is_new(hit.turn, &hit.span);
        if !is_new && hit.later.is_empty() {
            return;
        }
        let is_matched = matches!(hit.reason, Reason::Words | Reason::Similar | Reason::Date);
        if is_matched && is_new {
            self.best.get_or_insert(hit.score);
        }
        let is_strong = is_matched && self.best.is_none_or(|best| hit.score >= best * STRONG);
        // Tool output is quoted only if it matches, never for standing near a match.
        let said = self.source.said(hit.turn);
        let is_bulk = !is_matched && is_new && said.is_some_and(|s| s.message.role() == Role::Tool);
        if is_bulk || !is_strong && (is_work || self.spent() > ROOM_FOR_WEAK_HITS) {
            return;
        }
        let is_short = self.spent() as f32 > self.room as f32 * WHOLE_SHARE;
        let mentions = self.mentions.filter(|_| is_short && is_new);
        let is_added = self.add_as(hit, &hit.reason.to_string(), mentions);
        self.misses = if is_added { 0 } else { self.misses + 1 };
    }

    /// Adds `hit` and the later statements on its subject. If they do not all fit, the oldest give
    /// way. Says whether any found room.
    pub(crate) fn add(&mut self, hit: &Hit, why: &str) -> bool {
        self.add_as(hit, why, None)
    }

    /// As [`add`](Self::add), with `hit` cut down to its `mentions`. Later statements stay whole,
    /// since a correction need not name the subject.
    fn add_as(&mut self, hit: &Hit, why: &str, mentions: Option<&Mentions>) -> bool {
        let mut chain = vec![Passage::of(hit, why)];
        for (turn, span) in &hit.later {
            chain.push(chain[0].beside(*turn, span.clone(), LATER));
        }
        let later = self.later.entry(hit.turn).or_default();
        later.extend_from_slice(&chain[1..]);
        // Once an earlier statement is quoted, the later ones follow it even if the notes hold them.
        let is_new = |each: &Passage| self.source.is_new(each.turn, &each.span);
        chain.drain(..chain.iter().position(is_new).unwrap_or(chain.len()));
        if self.repeats(&chain) {
            chain.remove(0);
        }
        for oldest in 0..chain.len() {
            for is_generous in [true, false] {
                let mentions = mentions.filter(|_| chain[oldest].turn == hit.turn);
                if self.push(self.group(&chain[oldest..], is_generous, mentions)) {
                    self.shortened.extend(mentions.map(|_| hit.clone()));
                    return true;
                }
            }
        }
        chain.is_empty()
    }

    /// Adds `group`, if it fits.
    fn push(&mut self, group: Vec<Passage>) -> bool {
        let Some(left) = self.left.checked_sub(self.cost(&group)) else {
            return false;
        };
        self.left = left;
        self.groups.push(group);
        true
    }

    /// Whether the first of `chain` is said again that day, in a passage that is quoted anyway.
    /// A second "yes" is no repeat, since it answers something else.
    fn repeats(&self, chain: &[Passage]) -> bool {
        let said = |passage: &Passage| {
            let speaker = self.source.said(passage.turn).map(|s| s.message.name());
            let text = self.source.text(passage.turn, &passage.span);
            (text, self.date(passage), speaker)
        };
        let [first, later @ ..] = chain else {
            return false;
        };
        self.passages()
            .chain(later)
            .any(|other| said(other) == said(first))
            && !Referent::is_needed(self.source, first.turn)
    }

    /// `chain` with the other half of each exchange, less what is quoted already. Unless it
    /// `is_generous`, headings are left out, and the other half where the reply can be understood
    /// without it. The first passage is cut down to its `mentions`.
    fn group(
        &self,
        chain: &[Passage],
        is_generous: bool,
        mut mentions: Option<&Mentions>,
    ) -> Vec<Passage> {
        let mut group = Vec::new();
        for passage in chain {
            let (turn, span) = (passage.turn, passage.span.clone());
            let Some(said) = self.source.said(turn) else {
                continue;
            };
            let parts = match mentions.take() {
                Some(mentions) => mentions.snippet(said.text, span),
                None => vec![span],
            };
            for span in parts {
                self.extend(&mut group, passage.beside(turn, span, &passage.why));
            }
            let mut asked = None;
            if is_generous && !group.is_empty() && said.message.role() == Role::Assistant {
                for span in heading::above(said.text, passage.span.start) {
                    self.extend(&mut group, passage.beside(turn, span, HEADING));
                }
                asked = answered(self.source, turn, passage.span.start);
            }
            let beside = |turn, span, why| passage.beside(turn, span, why);
            let referent =
                |turn| Referent::of(self.source, turn).filter(|r| is_generous || r.is_needed);
            let replied_to = referent(turn).into_iter().flat_map(|r| r.spans);
            for span in replied_to.chain(asked) {
                self.extend(&mut group, beside(passage.turn - 1, span, REFERENT));
                for later in self.later.get(&(passage.turn - 1)).into_iter().flatten() {
                    self.extend(&mut group, later.clone());
                }
            }
            // A question or a list of options, without what was chosen, would read as still open.
            let reply = passage.turn + 1;
            let is_quoted = |r: &Referent| r.is_open && r.spans.iter().any(|s| passage.overlaps(s));
            if self.source.is_earlier(reply)
                && let Some(asked) = referent(reply).filter(is_quoted)
            {
                self.extend(&mut group, beside(reply, asked.reply, REPLY));
                for span in asked.spans {
                    self.extend(&mut group, beside(passage.turn, span, REFERENT));
                }
            }
        }
        group
    }

    /// Adds the parts of `passage` that may be quoted, and that are not yet.
    fn extend(&self, group: &mut Vec<Passage>, passage: Passage) {
        let Passage { turn, ref span, .. } = passage;
        let quoted = self.passages().chain(&*group);
        let mut taken: Vec<Range<usize>> = quoted
            .filter(|other| other.turn == turn && other.overlaps(span))
            .map(|other| other.span.clone())
            .collect();
        taken.sort_by_key(|other| other.start);
        let mut start = span.start;
        for other in taken.into_iter().chain(std::iter::once(span.end..span.end)) {
            let span = start..other.start.max(start);
            if self.source.quotable(turn, &span).is_some() {
                group.push(Passage {
                    span,
                    ..passage.clone()
                });
            }
            start = other.end;
        }
    }

    fn cost(&self, group: &[Passage]) -> usize {
        let (source, counter) = (self.source, self.counter);
        let mut tokens = 0;
        for (place, passage) in group.iter().enumerate() {
            let before = || self.passages().chain(&group[..place]);
            let text = source.text(passage.turn, &passage.span);
            let mut label = GAP.to_owned();
            if before().all(|other| other.turn != passage.turn) {
                label = source.label(passage.turn);
            }
            tokens += counter.text(&format!("{label} {}\n", frame::entry(text)));
            if before().all(|other| other.turn.abs_diff(passage.turn) > 1) {
                tokens += counter.text(GAP);
            }
            if before().all(|other| self.date(other) != self.date(passage)) {
                let line = source.time(passage.turn).map(day);
                tokens += line.map_or(0, |line| counter.text(&line) + 1);
            }
        }
        tokens
    }

    fn date(&self, passage: &Passage) -> Option<Date> {
        self.source.time(passage.turn).map(|time| time.date())
    }
}
