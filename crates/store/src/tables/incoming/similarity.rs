//! Whether two messages that differ may be forms of one.

use std::collections::HashSet;

use ctxmem_message::Message;
use ctxmem_text::Analyzer;

/// Clients add documents or the time to the newest message and take them off later, and clear old
/// tool results.
pub(crate) fn is_variant(a: &Message, b: &Message) -> bool {
    let holds = |long: &Message, short: &Message| {
        let short = short.text().trim();
        !short.is_empty() && long.text().contains(short)
    };
    a.role() == b.role()
        && match a.tool_call_id() {
            Some(id) => b.tool_call_id() == Some(id),
            None => holds(a, b) || holds(b, a),
        }
}

/// Whether they have at least half of their terms in common, as an edit mostly has.
pub(crate) fn is_similar(a: &Message, b: &Message) -> bool {
    let mut analyzer = Analyzer::default();
    let [a_terms, b_terms] = [a, b].map(|message| {
        let mut terms = HashSet::new();
        analyzer.terms(message.text(), |term| _ = terms.insert(term.get()));
        terms
    });
    let shared = a_terms.intersection(&b_terms).count();
    a.role() == b.role() && shared > 0 && 4 * shared >= a_terms.len() + b_terms.len()
}

/// Whether they differ in digits alone, as system prompts with the time do.
pub(crate) fn differs_in_digits(a: &Message, b: &Message) -> bool {
    let [a, b] = [a, b].map(|message| message.text().chars().filter(|c| !c.is_ascii_digit()));
    a.eq(b)
}
