//! A list of the facts in a ledger, to hold a context against.

use ctxmem_extract::log::Kind;
use ctxmem_extract::picks::Sentence;
use ctxmem_extract::scorer::SURE;
use ctxmem_extract::work::Progress;
use ctxmem_extract::{IdentifierKind, identifiers};
use rustc_hash::FxHashSet;

use super::ledger::Ledger;
use crate::types::fact_kind::FactKind;
use crate::types::receipt::Fact;

/// A longer message is not expected to stand whole.
const MAX_REQUEST_BYTES: usize = 800;

impl Ledger {
    /// The best-scored sentences with their later ones, in time order.
    pub(crate) fn standing(&self) -> Vec<Fact> {
        let picks = &self.digest.picks;
        let ranked = picks.ranked().into_iter();
        let sure = ranked.take_while(|pick| pick.worth >= SURE);
        let mut sentences: Vec<_> = sure.flat_map(|pick| picks.with_later(pick)).collect();
        sentences.sort_by_key(|sentence| (sentence.place.index, sentence.number));
        sentences.dedup();
        let fact = |said: &Sentence| self.fact(FactKind::Said, said.place, &said.text);
        sentences.into_iter().map(fact).collect()
    }

    /// Every fact that a context might be expected to hold, once each and in time order.
    pub(crate) fn inventory(&self) -> Vec<Fact> {
        let work = &self.digest.work;
        let mut facts = self.standing();
        let mut add = |kind, place, text: &str| facts.push(self.fact(kind, place, text));
        let is_work = work.steps.recent().chain(work.steps.lasting()).count() > 0;
        for entry in self.digest.log.entries() {
            let (place, text) = (entry.place, entry.text.as_str());
            match entry.kind {
                Kind::Request => {
                    if is_work && text.len() <= MAX_REQUEST_BYTES {
                        add(FactKind::Request, place, text);
                    }
                    for id in identifiers(text).filter(|id| id.kind != IdentifierKind::Symbol) {
                        add(FactKind::Identifier, place, &text[id.span]);
                    }
                }
                Kind::Refusal { .. } | Kind::Answer => add(FactKind::Said, place, text),
                _ => {}
            }
        }
        for file in work.files.changed() {
            let name = file.path.rsplit(['/', '\\']).next();
            add(FactKind::File, file.place, name.unwrap_or_default());
        }
        for commit in work.git.commits() {
            add(FactKind::Commit, commit.place, &commit.hash);
        }
        for check in work.checks.newest() {
            for error in &check.errors {
                add(FactKind::Error, check.place, error);
            }
        }
        for failure in work.failures.open() {
            add(FactKind::Error, failure.place, &failure.error);
        }
        for task in work.tasks.all() {
            if task.progress != Progress::Done {
                add(FactKind::Todo, task.place, &task.title);
            }
        }
        for matched in &self.matched {
            add(FactKind::Pattern, matched.place, &matched.line);
        }
        let mut seen = FxHashSet::default();
        facts.retain(|fact| !fact.text.is_empty() && seen.insert(fact.text.clone()));
        facts.sort_by_key(|fact| fact.handle.range().start);
        facts
    }
}
