//! The tool with which the model keeps the working state.

use ctxmem_context::StatePart;
use ctxmem_extract::typed::{is_in_paste, sentences};
use ctxmem_message::{Role, ToolCall};
use ctxmem_recall::Searchable;
use serde::Deserialize;

use super::arguments;
use crate::Error;
use crate::agent::{Session, goal};
use crate::spacing::one_line;

/// A constraint has to quote at least this part of the user's sentence.
const LEAST_PART: usize = 3;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Update {
    goal: Items,
    constraints: Items,
    findings: Items,
    done: Items,
    todo: Items,
    next: Items,
}

/// Models give a string for a list, a list for a string, and null for neither.
#[derive(Default, Deserialize)]
#[serde(untagged)]
enum Items {
    #[default]
    None,
    One(String),
    Many(Vec<String>),
}

impl Items {
    fn iter(&self) -> impl Iterator<Item = &str> {
        let items = match self {
            Self::None => &[],
            Self::One(item) => std::slice::from_ref(item),
            Self::Many(items) => &items[..],
        };
        items
            .iter()
            .map(|item| item.trim())
            .filter(|item| !item.is_empty())
    }
}

impl Session {
    pub(super) async fn update_state(
        &mut self,
        call: &ToolCall,
        new_goal: &mut Option<String>,
    ) -> Result<String, Error> {
        let update: Update = arguments(call)?;
        let old = self.state().await?;
        let mut state = old.clone();
        for (part, items) in [
            (StatePart::Goal, &update.goal),
            (StatePart::Next, &update.next),
        ] {
            if items.iter().next().is_some() {
                state.set(part, &items.iter().collect::<Vec<_>>().join(" "));
            }
        }
        let mut result = String::from("The state is updated.");
        if let Some(goal) = goal::replaced(&old, &state) {
            state.set(StatePart::Goal, &old.items(StatePart::Goal).join(" "));
            result += "\nThe goal is unchanged, since that seems another one: suggest a new conversation.";
            *new_goal = Some(goal);
        }
        for rule in update.constraints.iter() {
            match self.users_sentence(rule) {
                Some(sentence) => _ = state.add(StatePart::Constraints, &sentence),
                None => result += &format!("\nLeft out, since the user did not say it: {rule}"),
            }
        }
        for (part, items) in [
            (StatePart::Findings, &update.findings),
            (StatePart::Todo, &update.todo),
        ] {
            items.iter().for_each(|item| _ = state.add(part, item));
        }
        update.done.iter().for_each(|item| state.finish(item));
        self.set_state(&state).await?;
        Ok(result)
    }

    /// The user's whole sentence that holds `words`. Only the user makes rules, and half a
    /// sentence can say the opposite of the whole.
    fn users_sentence(&self, words: &str) -> Option<String> {
        let bare = |text: &str| one_line(text).to_lowercase();
        let wanted = bare(words.trim_end_matches(['.', '。', '!', '！']));
        let from_user = self
            .fitter
            .messages()
            .iter()
            .rev()
            .filter(|m| m.role() == Role::User);
        let mut typed = from_user.flat_map(|message| {
            let searchable = Searchable::of(message);
            let mut spans = sentences(searchable.text());
            spans.retain(|span| !is_in_paste(searchable.text(), span));
            spans
                .into_iter()
                .map(|span| message.text()[span].to_owned())
        });
        let holds = |sentence: &String| {
            let sentence = bare(sentence);
            sentence.contains(&wanted)
                && wanted.len() * LEAST_PART >= sentence.len()
                && !sentence.ends_with(['?', '？'])
        };
        typed
            .find(holds)
            .or_else(|| self.fitter.rules().into_iter().find(holds))
    }
}
