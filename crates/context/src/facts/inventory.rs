//! A list of the facts in a ledger, to hold a context against.

use rustc_hash::FxHashSet;

use super::names::{name_key, names};

use super::{FactKind, Ledger};
use crate::history::History;
use crate::receipt::Fact;
use crate::statements::LIKELY;

impl Ledger {
    pub(crate) fn inventory(&self, history: &History) -> Vec<Fact> {
        let fact = |kind, message, text: &str| Fact::new(history, kind, message, text);
        let stated = self.statements.entries.iter().map(|entry| &entry.said);
        let stated = stated.filter(|said| said.confidence >= LIKELY && !said.only_amends());
        let mut facts: Vec<Fact> = stated
            .map(|said| fact(said.kind, said.message, &said.text))
            .collect();
        let mut seen = FxHashSet::default();
        for detail in &self.details.pool {
            if matches!(
                detail.kind,
                FactKind::Error | FactKind::Todo | FactKind::Pattern
            ) {
                facts.push(fact(detail.kind, detail.message, &detail.text));
                continue;
            }
            for text in [&detail.text, &detail.origin.header] {
                let found = names(text).map(|name| &text[name.span]);
                let used = found
                    .filter(|name| self.details.is_in_use(name_key(name)) && seen.insert(*name));
                facts.extend(used.map(|name| fact(FactKind::Identifier, detail.message, name)));
            }
        }
        facts.sort_by_key(|fact| fact.handle.range().start);
        facts
    }
}
