//! A receipt as a few lines for people.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use crate::receipt::{Fact, Fate, Receipt};
use crate::wording::{counted, thousands};
use ctxmem_text::opening;

const MOST_LISTED: usize = 3;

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
        let parts = self.parts.named().filter(|(_, tokens)| *tokens > 0);
        row(
            out,
            "tokens",
            parts.map(|(name, tokens)| format!("{name} {}", thousands(tokens))),
        )?;
        row(out, "messages", self.fates())?;
        row(out, "kept facts", by_kind(&self.facts))?;
        row(out, "no room for", by_kind(&self.overflow))?;
        let number = |memory: &crate::Remembered| format!("#{}", memory.id);
        row(out, "memories", self.memories.iter().map(number))?;
        row(
            out,
            "no room for",
            self.memories_left_out.iter().map(number),
        )?;
        let elsewhere = self.past_quotes.len();
        let elsewhere = (elsewhere > 0).then(|| counted(elsewhere, "quote"));
        row(out, "other chats", elsewhere)?;
        row(
            out,
            "recalled",
            (!self.quotes.is_empty()).then(|| counted(self.quotes.len(), "quote")),
        )?;
        row(out, "summaries", self.summary_notes())?;
        for repair in self.repairs.iter().take(MOST_LISTED) {
            row(
                out,
                "repaired",
                [format!("{}: {}", repair.handle, repair.how)],
            )?;
        }
        let more = self
            .repairs
            .len()
            .checked_sub(MOST_LISTED)
            .filter(|&more| more > 0);
        row(out, "repaired", more.map(|more| format!("{more} more")))?;
        let removed = self.thinking.removed;
        row(
            out,
            "thinking",
            (removed > 0).then(|| format!("removed from {}", counted(removed, "earlier message"))),
        )
    }
}

impl Receipt {
    fn fates(&self) -> impl Iterator<Item = String> {
        let names = [
            (Fate::Kept, "kept"),
            (Fate::Pinned, "pinned"),
            (Fate::Shortened, "shortened"),
            (Fate::Masked, "masked"),
            (Fate::Summarised, "summarised"),
            (Fate::LeftOut, "left out"),
        ];
        names.into_iter().filter_map(|(fate, name)| {
            let handles: Vec<_> = self
                .messages
                .iter()
                .filter(|s| s.fate == fate)
                .map(|s| s.handle)
                .collect();
            let count = thousands(handles.iter().map(|handle| handle.range().len()).sum());
            let listed: Vec<String> = handles.iter().map(ToString::to_string).collect();
            match handles.len() {
                0 => None,
                1..=MOST_LISTED if fate != Fate::Kept => {
                    Some(format!("{count} {name} ({})", listed.join(" ")))
                }
                _ => Some(format!("{count} {name}")),
            }
        })
    }

    fn summary_notes(&self) -> Vec<String> {
        let mut prompts: BTreeMap<&str, usize> = BTreeMap::new();
        for summary in &self.summaries {
            *prompts.entry(&summary.prompt).or_default() += 1;
        }
        let mut notes: Vec<String> = prompts
            .iter()
            .map(|(prompt, count)| format!("{count} {prompt}"))
            .collect();
        let degraded: Vec<&String> = self
            .summaries
            .iter()
            .filter_map(|summary| summary.degraded.as_ref())
            .collect();
        notes.extend(
            degraded
                .first()
                .map(|why| format!("{} degraded: {}", degraded.len(), opening(why, 200))),
        );
        let errors: usize = self
            .summaries
            .iter()
            .map(|summary| summary.introduced_errors.len())
            .sum();
        notes.extend(
            (errors > 0).then(|| format!("{} removed", counted(errors, "unsupported claim"))),
        );
        notes
    }
}

fn by_kind(facts: &[Fact]) -> impl Iterator<Item = String> {
    let mut counts = BTreeMap::new();
    for fact in facts {
        *counts.entry(fact.kind).or_insert(0) += 1;
    }
    counts
        .into_iter()
        .map(|(kind, count)| format!("{kind} {count}"))
}

fn row(
    out: &mut Formatter<'_>,
    title: &str,
    items: impl IntoIterator<Item = String>,
) -> fmt::Result {
    let items: Vec<String> = items.into_iter().collect();
    if items.is_empty() {
        return Ok(());
    }
    write!(out, "\n  {title:<12} {}", items.join(", "))
}
