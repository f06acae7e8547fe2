//! The tools that search the past and expand a handle.

use ctxmem_message::{Role, Timestamp, ToolCall};
use ctxmem_store::Found;
use serde::Deserialize;

use super::arguments;
use crate::agent::Session;
use crate::reading::matching_lines;
use crate::spacing::one_line;
use crate::{Error, Portion, Reference};

const MEMORIES: usize = 5;
const PASSAGES: usize = 10;

const LINES_OF_EACH: usize = 3;

/// How far a tool may look.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach<'a> {
    /// All the user's conversations and memories.
    User,
    /// This conversation: these parts of it, or all if there are none.
    Conversation(&'a [Reference]),
}

impl Reach<'_> {
    pub(crate) fn covers(self, reference: &Reference) -> bool {
        match self {
            Self::User => true,
            Self::Conversation([]) => reference.conversation().is_none(),
            Self::Conversation(parts) => parts.iter().any(|part| part.covers(reference)),
        }
    }
}

#[derive(Deserialize)]
struct SearchCall {
    query: String,
}

#[derive(Deserialize)]
struct ExpandCall {
    handle: String,
    lines: Option<serde_json::Value>,
    search: Option<String>,
}

/// A piece of earlier text, and where it is from.
pub(crate) struct Evidence {
    pub reference: Reference,
    pub label: String,
    pub text: String,
}

impl Session {
    pub(super) async fn search_for_model(
        &self,
        call: &ToolCall,
        reach: Reach<'_>,
    ) -> Result<String, Error> {
        let SearchCall { query } = arguments(call)?;
        let mut lines = Vec::new();
        if let Some(memory) = self.memory().filter(|_| reach == Reach::User) {
            let found = memory
                .search(&query, &memory.visible_from(&self.place), MEMORIES)
                .await?;
            for memory in found.into_iter().map(|found| found.memory) {
                lines.push(format!(
                    "[memory] {}: {}",
                    day(memory.said),
                    one_line(&memory.text)
                ));
            }
        }
        for Evidence {
            reference,
            label,
            text,
        } in self.evidence(&query, reach).await?
        {
            lines.push(format!("[{reference}] {label}: {}", one_line(&text)));
        }
        Ok(match lines.is_empty() {
            true => "Nothing was found. Try other words.".into(),
            false => lines.join("\n"),
        })
    }

    /// Matches in what was put aside, then in messages.
    pub(crate) async fn evidence(
        &self,
        query: &str,
        reach: Reach<'_>,
    ) -> Result<Vec<Evidence>, Error> {
        let conversation = self.conversation();
        let mut evidence = Vec::new();
        let mut artifacts = conversation.artifacts().await?;
        artifacts.retain(|info| reach.covers(&Reference::of_artifact(info)));
        for info in artifacts.iter().rev() {
            if evidence.len() >= PASSAGES {
                break;
            }
            let content = conversation
                .artifact(info.number, Some(info.version))
                .await?
                .content;
            let lines = matching_lines(&content, query, LINES_OF_EACH).into_iter();
            evidence.extend(lines.map(|(number, text)| Evidence {
                reference: Reference::of_artifact(info),
                label: format!("line {number}"),
                text,
            }));
        }
        evidence.truncate(PASSAGES);

        let info = conversation.info().await?;
        let within = (reach != Reach::User).then_some(info.name.as_str());
        let search = &self.agent.engine.search;
        let found = search
            .conversations_for_model(&self.user, Some(conversation), within, query, 2 * PASSAGES)
            .await?;
        // The question that led to the search would be its best match.
        let is_question = |found: &Found| {
            found.conversation == info.name
                && found.index + 1 == info.messages
                && found.message.role() == Role::User
        };
        let earlier = found
            .into_iter()
            .filter(|found| !is_question(found))
            .take(PASSAGES);
        evidence.extend(earlier.map(|found| {
            let date = found
                .message
                .local_time()
                .map(|time| format!("{} ", time.date()));
            Evidence {
                reference: Reference::of_found(&found).seen_from(&info.name),
                label: format!("{}{}", date.unwrap_or_default(), found.message.role()),
                text: found.text,
            }
        }));
        evidence.retain(|evidence| reach.covers(&evidence.reference));
        Ok(evidence)
    }

    pub(super) async fn expand_for_model(
        &self,
        call: &ToolCall,
        reach: Reach<'_>,
    ) -> Result<String, Error> {
        let ExpandCall {
            handle,
            lines,
            search,
        } = arguments(call)?;
        let reference: Reference = handle.parse()?;
        if !reach.covers(&reference) {
            return Err(Error::Input(format!("{reference} is outside the scope")));
        }
        reference.check_is_users(&self.user).await?;
        let lines = lines.map(|lines| lines.to_string().replace(['"', '[', ']'], ""));
        let portion = Portion::chosen(lines.as_deref(), search.as_deref())?;
        Ok(self.read(&reference, &portion).await?.with_notice())
    }
}

fn day(time: Timestamp) -> String {
    time.strftime("%F").to_string()
}
