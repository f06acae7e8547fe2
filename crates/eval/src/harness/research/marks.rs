//! Marking an answer: which figures it gives, and which can be tied to their source.

use ctxmem_context::Message;
use ctxmem_message::Role;

use crate::data::research::{Research, Wanted};
use crate::score::Visible;

pub(super) struct Marks {
    /// Shares of the figures wanted.
    pub found: f64,
    pub traceable: f64,
    pub has_lookalike: bool,
}

/// `history` is the whole conversation, which citations and handles point into.
pub(super) fn mark(
    task: &Research,
    history: &[Message],
    context: &[Message],
    answer: &str,
) -> Marks {
    let share = |holds: &dyn Fn(&Wanted) -> bool| {
        let count = task.wanted.iter().filter(|wanted| holds(wanted)).count();
        count as f64 / task.wanted.len() as f64
    };
    let mut lookalikes = task.wanted.iter().flat_map(|wanted| &wanted.lookalikes);
    Marks {
        found: share(&|wanted| gives(answer, &wanted.value)),
        traceable: share(&|wanted| {
            let (pointers, value) = (pointers(task, history, &wanted.value), &wanted.value);
            let in_message = |message: &Message| {
                let heading = message.text().lines().next();
                let heading = heading.filter(|_| message.role() == Role::Tool);
                ties(message.text(), heading, value, &pointers)
            };
            ties(answer, None, value, &pointers) || context.iter().any(in_message)
        }),
        has_lookalike: lookalikes.any(|value| gives(answer, value)),
    }
}

/// Whether the context shows the figure, if its page has been read and is no longer there whole.
pub(super) fn survives(
    task: &Research,
    wanted: &Wanted,
    history: &[Message],
    context: &[Message],
) -> Option<bool> {
    let page = task
        .pages
        .iter()
        .find(|page| page.title == wanted.subject())?;
    let is_page = |message: &Message| message.text() == page.text;
    let shows = |message: &Message| gives(message.text(), &wanted.value);
    (history.iter().any(is_page) && !context.iter().any(is_page)).then(|| context.iter().any(shows))
}

/// Whether the figure stands in `text`, with or without a comma for its thousands.
fn gives(text: &str, figure: &str) -> bool {
    let last_digits = &figure[figure.len().saturating_sub(3)..];
    text.contains(last_digits) && Visible::of_text(text).has(figure)
}

/// The source ids, citations and handles that lead to a page that was read and holds the figure.
fn pointers(task: &Research, history: &[Message], figure: &str) -> Vec<String> {
    let mut pointers = Vec::new();
    for page in task.pages.iter().filter(|page| gives(&page.text, figure)) {
        let results = (1..).zip(history);
        for (number, _) in results.filter(|(_, message)| message.text() == page.text) {
            let (citation, handle) = (format!("[m{number}]"), format!("handle m{number}."));
            pointers.extend([page.source.clone(), citation, handle]);
        }
    }
    pointers
}

/// Whether a line with the figure cites its true source. A line with no citation takes the heading's.
fn ties(text: &str, heading: Option<&str>, figure: &str, pointers: &[String]) -> bool {
    let points = |line: &str| pointers.iter().any(|pointer| line.contains(pointer));
    let mut lines = text.lines().filter(|line| gives(line, figure));
    lines.any(|line| points(line) || !line.contains("[m") && heading.is_some_and(points))
}
