//! What a context shows without any kept facts.

use ctxmem_message::Message;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::details::keys;
use crate::facts::said::Said;
use crate::history::History;

/// What the model sees in place, and so need not be told again.
pub(crate) struct Visible {
    whole: FxHashSet<usize>,
    pub(super) shortened: FxHashMap<usize, Message>,
    pub(super) names: FxHashSet<u64>,
}

impl Visible {
    /// From the kept messages before `end`, each with its shorter form if it has one.
    pub(crate) fn new<'a>(
        history: &History,
        end: usize,
        kept: impl Iterator<Item = (usize, Option<&'a Message>)>,
    ) -> Self {
        let mut visible = Self {
            whole: FxHashSet::default(),
            shortened: FxHashMap::default(),
            names: FxHashSet::default(),
        };
        let staying = history
            .staying
            .iter()
            .filter(|&&index| index < end)
            .map(|&index| (index, None));
        for (index, form) in kept
            .filter(|(index, _)| !history[*index].is_orphan())
            .chain(staying)
        {
            let message = form.unwrap_or(&history[index].message);
            visible.names.extend(keys(message.text()));
            for call in message.tool_calls() {
                visible.names.extend(keys(
                    &call.arguments().replace("\\n", " ").replace("\\\"", " "),
                ));
            }
            match form {
                Some(form) => drop(visible.shortened.insert(index, form.clone())),
                None => drop(visible.whole.insert(index)),
            }
        }
        visible
    }

    pub(super) fn shows(&self, message: usize, text: &str) -> bool {
        let holds = |form: &Message| !text.is_empty() && form.text().contains(text);
        self.whole.contains(&message) || self.shortened.get(&message).is_some_and(holds)
    }

    /// A fact from an earlier fit's frame has no span, and is gone with that frame. A pin stands
    /// before the facts, so it cannot serve as their later word.
    pub(super) fn shows_said(&self, said: &Said) -> bool {
        !said.span.is_empty() && !said.is_pinned && self.shows(said.message, &said.text)
    }
}
