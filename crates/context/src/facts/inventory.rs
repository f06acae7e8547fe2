//! A list of the facts in a ledger, to hold a context against.

use rustc_hash::FxHashSet;

use super::names::{name_key, names};

use super::{FactKind, Ledger};

use crate::receipt::Fact;
use crate::statements::LIKELY;

impl Ledger {
    pub(crate) fn inventory(&self) -> Vec<Fact> {
        let stated = self.statements.entries.iter().map(|entry| &entry.said);
        let stated = stated.filter(|said| said.confidence >= LIKELY && !said.only_amends());
        let mut facts: Vec<Fact> = stated
            .map(|said| Fact::new(said.kind, said.handle, &said.text))
            .collect();
        let mut seen = FxHashSet::default();
        for detail in &self.details.pool {
            if matches!(
                detail.kind,
                FactKind::Error | FactKind::Todo | FactKind::Pattern
            ) {
                facts.push(Fact::new(detail.kind, detail.handle, &detail.text));
                continue;
            }
            for text in [&detail.text, &detail.origin.header] {
                let found = names(text).map(|name| &text[name.span]);
                let used = found
                    .filter(|name| self.details.is_in_use(name_key(name)) && seen.insert(*name));
                facts.extend(used.map(|name| Fact::new(FactKind::Identifier, detail.handle, name)));
            }
        }
        facts.sort_by_key(|fact| fact.handle.range().start);
        facts
    }
}
