//! The lookup tools over a conversation that a fitter holds whole, with no store.

use std::collections::BTreeSet;

use ctxmem_context::{EXPAND_TOOL, Fitter, Handle, SearchRequest};
use ctxmem_message::{Role, ToolCall};

use super::definitions::{SEARCH_TOOL, arguments, as_result, is_lookup, unknown};
use super::lookup::{
    ExpandArguments, Lookup, MAX_PASSAGES, Passage, SearchArguments, room_for, truncate_lines,
};
use crate::search::{Similar, in_fitter};
use crate::{Engine, Error, Reference};

impl Engine {
    /// The result of a model's call to one of the [lookup tools](super::lookup_definitions). A
    /// mistake of the model's is a result too, so that it can try again.
    pub async fn look_up(&self, fitter: &mut Fitter, call: &ToolCall) -> Result<String, Error> {
        let outcome = async {
            match call.name() {
                SEARCH_TOOL => self.search_held(fitter, arguments(call)?).await,
                EXPAND_TOOL => expand(fitter, &arguments(call)?),
                _ => Err(unknown(call)),
            }
        };
        let text = outcome.await.or_else(as_result)?;
        let (room, counter) = (room_for(fitter.budget()), fitter.settings().counter());
        Ok(truncate_lines(&text, room, counter))
    }

    async fn search_held(
        &self,
        fitter: &mut Fitter,
        SearchArguments { query }: SearchArguments,
    ) -> Result<String, Error> {
        let search = self.search.clone().for_one_fit();
        let request = SearchRequest::of_words(&query, fitter.len());
        let mut similar = Similar::default();
        if search.uses_vectors() {
            similar = Similar::in_fitter(&search, fitter, &self.vectors, &request).await?;
        }
        let hits = in_fitter(&search, fitter, &request, &similar).await?;
        let messages = fitter.messages();
        // The question and the lookups themselves would be the best matches.
        let mut passed_over = BTreeSet::new();
        passed_over.extend(messages.iter().rposition(|m| m.role() == Role::User));
        let mut lookups = BTreeSet::new();
        for (index, message) in messages.iter().enumerate() {
            let own = message.tool_calls().iter().filter(|c| is_lookup(c.name()));
            let before = lookups.len();
            lookups.extend(own.map(ToolCall::id));
            let is_result = message
                .tool_call_id()
                .is_some_and(|id| lookups.contains(id));
            if is_result || lookups.len() > before {
                passed_over.insert(index);
            }
        }
        let lines = hits.iter().filter_map(|hit| {
            let message = messages.get(hit.turn)?;
            let text = message.text().get(hit.span.clone())?;
            let handle = Handle::of(hit.turn..hit.turn + 1, message, message);
            let passage = Passage::of_message(Reference::from(handle), message, text.to_owned());
            passed_over.insert(hit.turn).then(|| passage.to_string())
        });
        let lines = Vec::from_iter(lines.take(MAX_PASSAGES));
        if lines.is_empty() {
            return Ok(Lookup::NOTHING_FOUND.into());
        }
        Ok(lines.join("\n"))
    }
}

fn expand(fitter: &Fitter, asked: &ExpandArguments) -> Result<String, Error> {
    let handle: Handle = asked.handle.parse()?;
    let portion = asked.portion()?;
    let text = portion.of(handle.expand_to_text(fitter.messages())?)?;
    Ok(portion.notice(&text).unwrap_or(text))
}
