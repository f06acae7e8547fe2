//! Cutting a source that is larger than the summariser's window into pieces, with nothing skipped.

use ctxmem_context::Tokenizer;

const MAX_LABEL_BYTES: usize = 80;

/// What is still to be summarised.
#[derive(Clone, Copy)]
pub(crate) struct Remaining<'a> {
    entries: &'a [String],
    /// How many bytes of the first entry are done.
    done: usize,
}

impl<'a> Remaining<'a> {
    pub(crate) fn new(entries: &'a [String]) -> Self {
        Self { entries, done: 0 }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// A piece of about `max_tokens`, and what remains after it. Entries stay whole where they can.
    pub(crate) fn split(mut self, tokenizer: &Tokenizer, max_tokens: usize) -> (String, Self) {
        let mut piece = String::new();
        let mut room = max_tokens;
        while let [entry, later @ ..] = self.entries {
            let rest = &entry[self.done..];
            let mut head = tokenizer.head(rest, room);
            if head.len() < rest.len() {
                if !piece.is_empty() {
                    break;
                }
                let at_a_space = head
                    .rfind(char::is_whitespace)
                    .filter(|&at| at > head.len() / 2);
                head = &rest[..rest.ceil_char_boundary(at_a_space.unwrap_or(head.len()).max(1))];
            }
            if self.done > 0 {
                let label = entry.split_once(": ").map_or("", |(label, _)| label);
                piece += &format!(
                    "{} (continued): ",
                    &label[..label.floor_char_boundary(MAX_LABEL_BYTES)]
                );
            }
            piece += head;
            piece.push('\n');
            if head.len() < rest.len() {
                self.done += head.len();
                break;
            }
            room = room.saturating_sub(tokenizer.count(head) + 1);
            self = Self::new(later);
        }
        (piece, self)
    }
}
