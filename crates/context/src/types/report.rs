//! A receipt as a few lines for people.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use ctxmem_text::opening;
use strum::IntoEnumIterator;

use super::handle::Handle;
use super::past::Remembered;
use super::receipt::{Fact, Fate, Receipt, Repair, SearchReport};
use super::wording::{counted, thousands};

const MAX_LISTED: usize = 3;

impl Display for Receipt {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let [from, to, budget] = [self.original_tokens, self.tokens, self.budget].map(thousands);
        write!(
            out,
            "{}: {from} -> {to} of {budget} tokens ({}",
            self.strategy, self.tokenizer
        )?;
        if let Some(margin) = self.margin {
            write!(out, ", estimated with a {:.0}% margin", margin * 100.0)?;
        }
        write!(out, ")")?;
        let mut row = |title: &str, items: Vec<String>| {
            if items.is_empty() {
                return Ok(());
            }
            write!(out, "\n  {title:<12} {}", items.join(", "))
        };
        let parts = self.parts.named().filter(|(_, tokens)| *tokens > 0);
        let parts = parts.map(|(name, tokens)| format!("{name} {}", thousands(tokens)));
        row("tokens", parts.collect())?;
        row(
            "messages",
            Fate::iter()
                .filter_map(|fate| self.messages_with(fate))
                .collect(),
        )?;
        row("kept facts", by_kind(&self.facts))?;
        row("no room for", by_kind(&self.overflow))?;
        let ids = |all: &[Remembered]| all.iter().map(|each| format!("#{}", each.id)).collect();
        row("memories", ids(&self.memories))?;
        row("no room for", ids(&self.memories_left_out))?;
        let quotes = |count| Vec::from_iter((count > 0).then(|| counted(count, "quote")));
        row("other chats", quotes(self.past_quotes.len()))?;
        row("recalled", quotes(self.quotes.len()))?;
        row("searched", self.search.map_or(Vec::new(), search_notes))?;
        row("summaries", self.summary_notes())?;
        for Repair { handle, how } in self.repairs.iter().take(MAX_LISTED) {
            row("repaired", vec![format!("{handle}: {how}")])?;
        }
        if self.repairs.len() > MAX_LISTED {
            let more = self.repairs.len() - MAX_LISTED;
            row("repaired", vec![format!("{more} more")])?;
        }
        if self.thinking.removed > 0 {
            let messages = counted(self.thinking.removed, "earlier message");
            row("thinking", vec![format!("removed from {messages}")])?;
        }
        Ok(())
    }
}

fn search_notes(report: SearchReport) -> Vec<String> {
    let mut notes = vec![match report.keyword_only {
        Some(why) => format!("by keyword only: {why}"),
        None => "by meaning".to_owned(),
    }];
    if report.unembedded > 0 {
        let count = thousands(report.unembedded);
        notes.push(format!("{count} not embedded yet and found by keyword"));
    }
    notes
}

impl Receipt {
    fn messages_with(&self, fate: Fate) -> Option<String> {
        let stretches = self.messages.iter().filter(|stretch| stretch.fate == fate);
        let handles: Vec<Handle> = stretches.map(|stretch| stretch.handle).collect();
        let count = thousands(handles.iter().map(|handle| handle.range().len()).sum());
        let listed: Vec<String> = handles.iter().map(Handle::to_string).collect();
        match handles.len() {
            0 => None,
            1..=MAX_LISTED if fate != Fate::Kept => {
                Some(format!("{count} {fate} ({})", listed.join(" ")))
            }
            _ => Some(format!("{count} {fate}")),
        }
    }

    fn summary_notes(&self) -> Vec<String> {
        let summaries = || self.summaries.iter();
        let prompts = tally(summaries().map(|summary| &summary.prompt));
        let mut notes = Vec::from_iter(prompts.map(|(prompt, count)| format!("{count} {prompt}")));
        let degraded = Vec::from_iter(summaries().filter_map(|each| each.degraded.as_ref()));
        if let Some(why) = degraded.first() {
            let why = opening(why, 200);
            notes.push(format!("{} degraded: {why}", degraded.len()));
        }
        let errors = summaries().map(|each| each.introduced_errors.len()).sum();
        if errors > 0 {
            notes.push(format!("{} removed", counted(errors, "unsupported claim")));
        }
        notes
    }
}

fn by_kind(facts: &[Fact]) -> Vec<String> {
    let kinds = tally(facts.iter().map(|fact| fact.kind));
    kinds.map(|(kind, n)| format!("{kind} {n}")).collect()
}

fn tally<T: Ord>(items: impl Iterator<Item = T>) -> impl Iterator<Item = (T, usize)> {
    let mut counts = BTreeMap::new();
    for item in items {
        *counts.entry(item).or_insert(0) += 1;
    }
    counts.into_iter()
}
