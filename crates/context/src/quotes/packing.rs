//! Spending the room. A hit goes in with all that it needs to be read rightly, or not at all.

use std::collections::BTreeMap;
use std::ops::Range;

use ctxmem_recall::Hit;
use ctxmem_text::one_line;
use jiff::civil::Date;

use super::referent::Referent;
use super::{Passage, Scene, overlap, quotable, writing};
use crate::history::History;
use crate::{View, frame};

const LATER: &str = "later on the same subject";
const REFERENT: &str = "what a quote replies to";
const REPLY: &str = "the reply to a quote";

pub(super) struct Packing<'a> {
    view: &'a View<'a>,
    scene: &'a Scene<'a>,
    /// What went in together, best first. A group needs none of those after it.
    groups: Vec<Vec<Passage>>,
    left: usize,
    /// By message, the later statements of the hits so far.
    later: BTreeMap<usize, Vec<Passage>>,
    /// The kept facts on one line, since they break lines in other places than the originals.
    noted: String,
}

impl<'a> Packing<'a> {
    pub(super) fn new(view: &'a View<'a>, scene: &'a Scene<'a>, room: usize) -> Self {
        Self {
            view,
            scene,
            groups: Vec::new(),
            left: room,
            later: BTreeMap::new(),
            noted: one_line(&scene.notes.facts),
        }
    }

    pub(super) fn left(&self) -> usize {
        self.left
    }

    pub(super) fn passages(&self) -> impl Iterator<Item = &Passage> {
        self.groups.iter().flatten()
    }

    /// Takes out the last group, if there is one.
    pub(super) fn pop(&mut self) -> bool {
        self.groups.pop().is_some()
    }

    /// Adds `hit` and the later statements on its subject. If they do not all fit, the oldest give
    /// way. Says whether any found room.
    pub(super) fn add(&mut self, hit: &Hit) -> bool {
        let passage = |turn, span: &Range<usize>, why: String| Passage {
            turn,
            span: span.clone(),
            score: hit.score,
            why,
        };
        let mut chain = vec![passage(hit.turn, &hit.span, hit.reason.to_string())];
        chain.extend(
            hit.later
                .iter()
                .map(|(turn, span)| passage(*turn, span, LATER.into())),
        );
        self.later
            .entry(hit.turn)
            .or_default()
            .extend(chain[1..].iter().cloned());
        // Once an earlier statement is quoted, the later ones follow it even if the notes hold them.
        let first_new = chain
            .iter()
            .position(|each| self.is_new(each.turn, &each.span));
        chain.drain(..first_new.unwrap_or(chain.len()));
        if self.repeats(&chain) {
            chain.remove(0);
        }
        chain.is_empty()
            || (0..chain.len()).any(|oldest| {
                [true, false].into_iter().any(|is_generous| {
                    let group = self.group(&chain[oldest..], is_generous);
                    let Some(left) = self.left.checked_sub(self.cost(&group)) else {
                        return false;
                    };
                    self.left = left;
                    self.groups.push(group);
                    true
                })
            })
    }

    /// Whether the passage may be quoted, and would do more than repeat the notes. In a chat a
    /// quote adds its date, and a short reply adds what it replies to.
    pub(super) fn is_new(&self, turn: usize, span: &Range<usize>) -> bool {
        let Some(text) = quotable(self.view, self.scene, turn, span) else {
            return false;
        };
        let is_noted = self.noted.contains(&one_line(text));
        let adds_more = self.view.history[turn].time.is_some() || self.needs_referent(turn);
        !is_noted || adds_more && !self.scene.is_work
    }

    fn needs_referent(&self, turn: usize) -> bool {
        Referent::of(self.view.history, turn).is_some_and(|referent| referent.is_needed)
    }

    /// Whether the first of `chain` is said again that day, in a passage that is quoted anyway.
    /// A second "yes" is no repeat, since it answers something else.
    fn repeats(&self, chain: &[Passage]) -> bool {
        let history = self.view.history;
        let said = |passage: &Passage| {
            let row = &history[passage.turn];
            (
                &row.searched()[passage.span.clone()],
                date(history, passage),
                row.message.name(),
            )
        };
        let [first, later @ ..] = chain else {
            return false;
        };
        self.passages()
            .chain(later)
            .any(|other| said(other) == said(first))
            && !self.needs_referent(first.turn)
    }

    /// `chain` with the other half of each short exchange, less what is quoted already. Unless it
    /// `is_generous`, a reply that may stand alone does.
    fn group(&self, chain: &[Passage], is_generous: bool) -> Vec<Passage> {
        let history = self.view.history;
        let mut group = Vec::new();
        for passage in chain {
            self.extend(&mut group, passage.clone());
            let beside = |turn, span, why: &str| Passage {
                turn,
                span,
                score: passage.score,
                why: why.into(),
            };
            let referent =
                |turn| Referent::of(history, turn).filter(|r| is_generous || r.is_needed);
            for span in referent(passage.turn).into_iter().flat_map(|r| r.spans) {
                self.extend(&mut group, beside(passage.turn - 1, span, REFERENT));
                for later in self.later.get(&(passage.turn - 1)).into_iter().flatten() {
                    self.extend(&mut group, later.clone());
                }
            }
            // A question or a list of options, without what was chosen, would read as still open.
            let reply = passage.turn + 1;
            let is_quoted =
                |r: &Referent| r.is_open && r.spans.iter().any(|s| overlap(s, &passage.span));
            if reply < self.scene.question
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
        let mut taken: Vec<Range<usize>> = (self.passages().chain(&*group))
            .filter(|other| other.turn == turn && overlap(&other.span, span))
            .map(|other| other.span.clone())
            .collect();
        taken.sort_by_key(|other| other.start);
        let mut start = span.start;
        for other in taken.into_iter().chain(std::iter::once(span.end..span.end)) {
            let span = start..other.start.max(start);
            if quotable(self.view, self.scene, turn, &span).is_some() {
                group.push(Passage {
                    span,
                    ..passage.clone()
                });
            }
            start = other.end;
        }
    }

    fn cost(&self, group: &[Passage]) -> usize {
        let history = self.view.history;
        let counter = &history.counter;
        let mut tokens = 0;
        for (place, passage) in group.iter().enumerate() {
            let before = || self.passages().chain(&group[..place]);
            let text = &history[passage.turn].searched()[passage.span.clone()];
            let mut label = writing::GAP.to_owned();
            if before().all(|other| other.turn != passage.turn) {
                label = writing::label(self.view, self.scene, passage.turn);
            }
            tokens += counter.text(&format!("{label} {}\n", frame::entry(text)));
            if before().all(|other| other.turn.abs_diff(passage.turn) > 1) {
                tokens += counter.text(writing::GAP);
            }
            if before().all(|other| date(history, other) != date(history, passage)) {
                let line = writing::date_line(history, passage.turn);
                tokens += line.map_or(0, |line| counter.text(&line) + 1);
            }
        }
        tokens
    }
}

fn date(history: &History, passage: &Passage) -> Option<Date> {
    history[passage.turn].time.map(|time| time.date())
}
