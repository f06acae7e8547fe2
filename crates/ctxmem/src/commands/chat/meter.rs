//! The line under each answer: how full the context was, and with what.

use ctxmem_context::Receipt;

use crate::views::counted;

const CELLS: usize = 20;

pub(super) fn line(receipt: &Receipt) -> String {
    let (tokens, budget) = (receipt.tokens, receipt.budget);
    let full = (tokens * CELLS).div_ceil(budget.max(1)).min(CELLS);
    let about = if receipt.estimated { "~" } else { "" };
    let bar = "█".repeat(full) + &"░".repeat(CELLS - full);
    let mut line = format!("{bar} {about}{tokens}/{budget} tokens");
    if receipt.original_tokens > tokens {
        line += &format!(" of {} said", receipt.original_tokens);
    }
    let held = [
        (receipt.facts.len(), "kept fact", "kept facts"),
        (receipt.memories.len(), "memory", "memories"),
        (receipt.quotes.len(), "quote", "quotes"),
    ];
    for (count, one, many) in held.into_iter().filter(|(count, ..)| *count > 0) {
        line += &format!(", {}", counted(count, one, many));
    }
    line
}
