//! A list of the facts in a ledger, to hold a context against.

use ctxmem_extract::log::Kind;
use ctxmem_extract::scorer::SURE;
use ctxmem_extract::work::Progress;
use ctxmem_extract::{IdentifierKind, Place, identifiers};
use rustc_hash::FxHashSet;

use super::{FactKind, Ledger};
use crate::receipt::Fact;

/// A longer message is not expected to stand whole.
const MAX_REQUEST_BYTES: usize = 800;

impl Ledger {
    /// The best-scored sentences with their later ones, in time order.
    pub(crate) fn standing(&self) -> Vec<Fact> {
        let picks = &self.digest.picks;
        let sure = picks
            .ranked()
            .into_iter()
            .take_while(|pick| pick.worth >= SURE);
        let mut sentences: Vec<_> = sure.flat_map(|pick| picks.with_later(pick)).collect();
        sentences.sort_by_key(|sentence| (sentence.place.index, sentence.number));
        sentences.dedup();
        let said = sentences
            .iter()
            .map(|said| self.fact(FactKind::Said, said.place, &said.text));
        said.collect()
    }

    pub(crate) fn inventory(&self) -> Vec<Fact> {
        let work = &self.digest.work;
        let mut found: Vec<(FactKind, Place, &str)> = Vec::new();
        let is_work = work
            .steps
            .recent()
            .chain(work.steps.lasting())
            .next()
            .is_some();
        for entry in self.digest.log.entries() {
            let (place, text) = (entry.place, entry.text.as_str());
            match entry.kind {
                Kind::Request if is_work && text.len() <= MAX_REQUEST_BYTES => {
                    found.push((FactKind::Request, place, text));
                }
                Kind::Refusal { .. } | Kind::Answer => found.push((FactKind::Said, place, text)),
                _ => {}
            }
            let ids = identifiers(text)
                .filter(|id| entry.kind == Kind::Request && id.kind != IdentifierKind::Symbol);
            found.extend(ids.map(|id| (FactKind::Identifier, place, &text[id.span])));
        }
        let name = |path: &'_ str| path.rfind(['/', '\\']).map_or(0, |slash| slash + 1);
        found.extend(
            work.files
                .changed()
                .into_iter()
                .map(|f| (FactKind::File, f.place, &f.path[name(&f.path)..])),
        );
        found.extend(
            work.git
                .commits()
                .into_iter()
                .map(|c| (FactKind::Commit, c.place, &*c.hash)),
        );
        for check in work.checks.newest() {
            found.extend(
                check
                    .errors
                    .iter()
                    .map(|line| (FactKind::Error, check.place, &**line)),
            );
        }
        found.extend(
            work.failures
                .open()
                .into_iter()
                .map(|f| (FactKind::Error, f.place, &*f.error)),
        );
        let open = work
            .tasks
            .all()
            .iter()
            .filter(|task| task.progress != Progress::Done);
        found.extend(open.map(|task| (FactKind::Todo, task.place, &*task.title)));
        found.extend(
            self.matched
                .iter()
                .map(|m| (FactKind::Pattern, m.place, &*m.line)),
        );

        let mut facts = self.standing();
        facts.extend(
            found
                .into_iter()
                .map(|(kind, place, text)| self.fact(kind, place, text)),
        );
        let mut seen = FxHashSet::default();
        facts.retain(|fact| !fact.text.is_empty() && seen.insert(fact.text.clone()));
        facts.sort_by_key(|fact| fact.handle.range().start);
        facts
    }
}
