//! The tool by which the model forgets what the user asks it to.

use ctxmem_context::Message;
use ctxmem_message::{Role, ToolCall};
use ctxmem_recall::Searchable;
use ctxmem_text::NormalForm;
use serde::Deserialize;

use crate::Error;
use crate::agent::Session;
use crate::tools::definitions::{FORGET_TOOL, arguments};

const FORGOTTEN: &str = "It is forgotten.";
const WITHHELD: &str =
    "This message will not be learned from, nor recalled in other conversations.";
/// A shorter quote could be found in any message.
const MIN_REQUEST_BYTES: usize = 6;

#[derive(Deserialize)]
struct ForgetCall {
    request: String,
    #[serde(default)]
    words: Option<String>,
}

impl ForgetCall {
    fn words(&self) -> Option<&str> {
        let words = self.words.as_deref().map(str::trim);
        words.filter(|words| !words.is_empty())
    }
}

impl Session {
    /// The request must be the user's own, so that no recalled or fetched text can erase anything.
    pub(super) async fn forget_for_model(&self, call: &ToolCall) -> Result<String, Error> {
        let asked: ForgetCall = arguments(call)?;
        let (held, request) = (self.fitter.messages(), NormalForm::of(&asked.request));
        let has_request = |at: &usize| {
            let said = NormalForm::of(Searchable::of(&held[*at]).text());
            request.as_str().len() >= MIN_REQUEST_BYTES && said.as_str().contains(request.as_str())
        };
        let newest = held.iter().rposition(|each| each.role() == Role::User);
        let (Some(at), Some(memory)) = (newest.filter(has_request), self.memory()) else {
            let cause = "the request must be copied from the user's newest message";
            return Err(Error::Input(cause.into()));
        };
        let index = self.fitter.len() - held.len() + at;
        self.conversation().withhold(vec![index]).await?;
        let mut told = WITHHELD.to_owned();
        if let Some(words) = asked.words() {
            memory.forget_words(words).await?;
            told = FORGOTTEN.to_owned();
            let visible = memory.visible_from(&self.place);
            for found in memory.search(words, &visible, 3).await? {
                told += &format!("\nStill remembered: {}", found.memory.text);
            }
        }
        self.conversation().dequeue(index).await?;
        Ok(told)
    }

    /// Hides forgotten words in the stored call itself, which is stored only after it has run.
    pub(in crate::agent) async fn forget_in_calls(&self, group: &[Message]) -> Result<(), Error> {
        let (Some(memory), [said, results @ ..]) = (self.memory(), group) else {
            return Ok(());
        };
        for (call, result) in said.tool_calls().iter().zip(results) {
            if call.name() == FORGET_TOOL
                && result.text().starts_with(FORGOTTEN)
                && let Some(words) = arguments::<ForgetCall>(call)?.words()
            {
                memory.hide_words(words).await?;
            }
        }
        Ok(())
    }
}
