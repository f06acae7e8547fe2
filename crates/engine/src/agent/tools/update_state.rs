//! The tool with which the model keeps the working state.

use ctxmem_context::StatePart;
use ctxmem_extract::typed::{is_in_paste, sentences};
use ctxmem_message::{Role, ToolCall};
use ctxmem_recall::Searchable;
use ctxmem_text::one_line;

use crate::Error;
use crate::agent::{Session, goal};
use crate::tools::StateUpdate;
use crate::tools::definitions::arguments;

/// A constraint must quote one part in this many of the user's sentence, so that a word or two
/// cannot pick out any sentence.
const MIN_PART: usize = 3;

impl Session {
    pub(super) async fn update_state(
        &mut self,
        call: &ToolCall,
        new_goal: &mut Option<String>,
    ) -> Result<String, Error> {
        let mut update: StateUpdate = arguments(call)?;
        // Only the user lifts a rule, and a rule is added only in the user's words.
        if update.remove.is_some() {
            return Err(Error::Input("entries cannot be removed".into()));
        }
        let rules = update.constraints.take().unwrap_or_default();
        let old = self.state().await?;
        let mut state = old.clone();
        update.apply(&mut state)?;
        let mut result = String::from("The state is updated.");
        if let Some(goal) = goal::replaced(&old, &state) {
            state.set(StatePart::Goal, &old.items(StatePart::Goal).join(" "));
            result += "\nThe goal is unchanged, since that seems another one: suggest a new conversation.";
            *new_goal = Some(goal);
        }
        for rule in &rules {
            match self.users_sentence(rule) {
                Some(sentence) => _ = state.add(StatePart::Constraints, &sentence),
                None => result += &format!("\nLeft out, since the user did not say it: {rule}"),
            }
        }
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
                && wanted.len() * MIN_PART >= sentence.len()
                && !sentence.ends_with(['?', '？'])
        };
        typed
            .find(holds)
            .or_else(|| self.fitter.rules().into_iter().find(holds))
    }
}
