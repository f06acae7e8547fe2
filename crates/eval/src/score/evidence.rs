//! How much of a labelled message reached a context.

use std::sync::LazyLock;

use ctxmem_context::Message;
use ctxmem_text::one_line;
use regex::Regex;

use super::Visible;

/// A quote's speaker has to be named within this many characters before it.
const NAME_REACH: usize = 1_000;

static DAY: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\d{4}-\d\d-\d\d").ok());

impl Visible {
    /// The share of the message's sentences, by length, that stand verbatim. Unless the message is
    /// among the recent turns, a sentence counts only if the reader can tell who said it and when.
    pub(crate) fn retained(&self, evidence: &Message, is_recent: bool) -> f64 {
        let (mut kept, mut whole) = (0, 0);
        for sentence in sentences(evidence.text()) {
            let length = sentence.chars().count();
            let mut places = self.text.match_indices(&sentence);
            whole += length;
            if places.any(|(at, _)| is_recent || is_attributed(evidence, &self.text[..at])) {
                kept += length;
            }
        }
        kept as f64 / whole.max(1) as f64
    }
}

fn is_attributed(evidence: &Message, before: &str) -> bool {
    let reach = before.char_indices().rev().take(NAME_REACH).last();
    let near = &before[reach.map_or(0, |(at, _)| at)..];
    let is_dated = |time: ctxmem_message::LocalTime| {
        let day = time.date().to_string();
        let days = Vec::from_iter(DAY.iter().flat_map(|pattern| pattern.find_iter(before)));
        // A date inside an earlier quote may stand between the heading and this one.
        days.iter().rev().take(2).any(|found| found.as_str() == day)
    };
    near.contains(evidence.name().unwrap_or_default()) && evidence.local_time().is_none_or(is_dated)
}

/// Each on one line, as [`Visible`] holds them.
pub(super) fn sentences(text: &str) -> impl Iterator<Item = String> {
    ctxmem_text::sentences(text).map(|range| one_line(&text[range]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_sentence_needs_its_speaker_and_its_day() {
        let evidence = Message::user("I got a cat. It is grey!!")
            .with_name("Mel")
            .with_timestamp("2023-05-08T13:00:00Z".parse().unwrap());
        let share = |seen, is_recent| Visible::of_text(seen).retained(&evidence, is_recent);
        assert_eq!(share("2023-05-08\nMel: I got a cat.", false), 0.5);
        assert_eq!(
            share("2023-05-08\nMel: I got a cat.\nIt is grey!!", false),
            1.0
        );
        assert_eq!(share("2023-05-08\nI got a cat.", false), 0.0);
        assert_eq!(
            share("2023-05-08 2023-06-01 2023-06-02 Mel: I got a cat.", false),
            0.0
        );
        assert_eq!(share("I got a cat.", true), 0.5);
        assert_eq!(share("I got a dog.", true), 0.0);
    }
}
