//! The tools that search the past and expand a handle.

use std::fmt;

use ctxmem_context::{Counter, EXPAND_TOOL};
use ctxmem_message::{Message, Role, ToolCall};
use ctxmem_store::Error::NoSuchConversation;
use ctxmem_store::{Conversation, Found, User};
use ctxmem_text::one_line;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::definitions::{SEARCH_TOOL, TOOL_PART, arguments, as_result, unknown};
use crate::memory::{LongTermMemory, Place};
use crate::reading::matching_lines;
use crate::{Error, Portion, Reference, Search};

const MAX_MEMORIES: usize = 5;
pub(super) const MAX_PASSAGES: usize = 10;
const LINES_PER_ARTIFACT: usize = 3;

/// Searches and reads what a user has stored, on a model's behalf.
pub struct Lookup<'a> {
    pub(crate) user: &'a User,
    pub(crate) search: &'a Search,
    pub(crate) counter: &'a Counter,
    /// Where handles lead that name no conversation, and whose artifacts are searched.
    pub(crate) conversation: Option<&'a Conversation>,
    pub(crate) memory: Option<(&'a LongTermMemory, &'a Place)>,
    pub(crate) scope: Scope<'a>,
}

/// How far a lookup may reach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope<'a> {
    /// All the user's conversations.
    User,
    /// This conversation: these parts of it, or all if there are none.
    Conversation(&'a [Reference]),
}

impl Scope<'_> {
    pub(crate) fn covers(self, reference: &Reference) -> bool {
        match self {
            Self::User => true,
            Self::Conversation([]) => reference.conversation().is_none(),
            Self::Conversation(parts) => parts.iter().any(|part| part.covers(reference)),
        }
    }
}

#[derive(Deserialize)]
pub(super) struct SearchArguments {
    pub query: String,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[expect(
    missing_docs,
    reason = "a comment would go into the schema that models read"
)]
pub struct ExpandArguments {
    /// A handle as it was shown, such as NAME/m12.kqa or a2.v1.
    pub handle: String,
    /// Only these lines, such as "20-60".
    #[serde(default, deserialize_with = "line_range")]
    lines: Option<String>,
    /// Only the lines that match these words.
    search: Option<String>,
}

impl ExpandArguments {
    pub(super) fn portion(&self) -> Result<Portion, Error> {
        Portion::chosen(self.lines.as_deref(), self.search.as_deref())
    }
}

/// Models also write a range as a number, or as a list of two.
fn line_range<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    let lines = Option::<Value>::deserialize(from)?;
    Ok(lines.map(|lines| lines.to_string().replace(['"', '[', ']'], "")))
}

/// A piece of earlier text. It displays as one line that starts with its handle.
pub struct Passage {
    pub(crate) reference: Reference,
    pub(crate) label: String,
    pub(crate) text: String,
}

impl Passage {
    pub(super) fn of_message(reference: Reference, message: &Message, text: String) -> Self {
        let role = message.role();
        let label = match message.local_time() {
            Some(time) => format!("{} {role}", time.date()),
            None => role.to_string(),
        };
        Self {
            reference,
            label,
            text,
        }
    }
}

impl fmt::Display for Passage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = one_line(&self.text);
        write!(out, "[{}] {}: {text}", self.reference, self.label)
    }
}

impl<'a> Lookup<'a> {
    /// What a search with no match tells the model.
    pub const NOTHING_FOUND: &'static str = "Nothing was found. Try other words.";
    /// No result is longer, whatever the budget.
    pub const MAX_TOKENS: usize = 8_000;

    /// Reaches all the user's conversations. A handle that names none leads into `conversation`.
    pub fn new(
        user: &'a User,
        conversation: Option<&'a Conversation>,
        search: &'a Search,
        counter: &'a Counter,
    ) -> Self {
        Self {
            user,
            search,
            counter,
            conversation,
            memory: None,
            scope: Scope::User,
        }
    }

    /// The results of the calls in a model's message, for a context of `budget` tokens.
    pub async fn results(&self, said: &Message, budget: usize) -> Result<Vec<Message>, Error> {
        let (calls, mut results) = (said.tool_calls(), Vec::new());
        for (place, call) in calls.iter().enumerate() {
            let result = self.run(call, calls.len(), budget).await?;
            results.push(said.result_for(place, &result));
        }
        Ok(results)
    }

    /// The result of one of a round's `calls`, which share the room.
    pub(crate) async fn run(
        &self,
        call: &ToolCall,
        calls: usize,
        budget: usize,
    ) -> Result<String, Error> {
        let room = room_for(budget) / calls.max(1);
        let outcome = async {
            match call.name() {
                SEARCH_TOOL => {
                    let found = self.search_all(arguments(call)?).await?;
                    Ok(truncate_lines(&found, room, self.counter))
                }
                EXPAND_TOOL => self.expand(&arguments(call)?, room).await,
                _ => Err(unknown(call)),
            }
        };
        outcome.await.or_else(as_result)
    }

    async fn search_all(
        &self,
        SearchArguments { query }: SearchArguments,
    ) -> Result<String, Error> {
        let mut lines = Vec::new();
        if let Some((memory, place)) = self.memory {
            let visible = memory.visible_from(place);
            for found in memory.search(&query, &visible, MAX_MEMORIES).await? {
                let (day, text) = (found.memory.said.strftime("%F"), &found.memory.text);
                lines.push(format!("[memory] {day}: {}", one_line(text)));
            }
        }
        lines.extend(self.passages(&query).await?.iter().map(Passage::to_string));
        if lines.is_empty() {
            return Ok(Self::NOTHING_FOUND.into());
        }
        Ok(lines.join("\n"))
    }

    /// Matches in what was put aside, then in messages.
    pub(crate) async fn passages(&self, query: &str) -> Result<Vec<Passage>, Error> {
        let own = self.conversation.filter(|_| self.scope != Scope::User);
        let within = own.map(Conversation::name);
        let mut passages = self.search_artifacts(query, MAX_PASSAGES).await?;
        passages.extend(self.search_messages(query, within, MAX_PASSAGES).await?);
        Ok(passages)
    }

    /// Up to `limit` matching lines of what the conversation has put aside, newest first.
    pub async fn search_artifacts(&self, query: &str, limit: usize) -> Result<Vec<Passage>, Error> {
        let mut passages = Vec::new();
        let Some(conversation) = self.conversation else {
            return Ok(passages);
        };
        for info in conversation.artifacts().await?.iter().rev() {
            let reference = Reference::of_artifact(info);
            if passages.len() >= limit || !self.scope.covers(&reference) {
                continue;
            }
            let artifact = conversation.artifact(info.number, Some(info.version));
            let lines = matching_lines(&artifact.await?.content, query, LINES_PER_ARTIFACT);
            passages.extend(lines.into_iter().map(|(number, text)| Passage {
                reference: reference.clone(),
                label: format!("{}, line {number}", info.name),
                text,
            }));
        }
        passages.truncate(limit);
        Ok(passages)
    }

    /// Up to `limit` passages of messages, best first, from all conversations or the one named.
    pub async fn search_messages(
        &self,
        query: &str,
        within: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Passage>, Error> {
        let own = match self.conversation {
            Some(own) => Some(own.info().await?),
            None => None,
        };
        let found = self
            .search
            .conversations_for_model(self.user, self.conversation, within, query, 2 * limit)
            .await?;
        // The question that led to the search would be its best match.
        let is_question = |found: &Found| {
            own.as_ref().is_some_and(|own| {
                found.conversation == own.name
                    && found.index + 1 == own.messages
                    && found.message.role() == Role::User
            })
        };
        let passage = |found: Found| {
            let here = own.as_ref().map_or("", |own| &own.name);
            let reference = Reference::of_found(&found).seen_from(here);
            Passage::of_message(reference, &found.message, found.text)
        };
        let earlier = found.into_iter().filter(|found| !is_question(found));
        let passages = earlier.take(limit).map(passage);
        Ok(passages
            .filter(|passage| self.scope.covers(&passage.reference))
            .collect())
    }

    /// The original behind a handle, cut to `max_tokens` with a note of how to get the rest.
    pub async fn expand(
        &self,
        asked: &ExpandArguments,
        max_tokens: usize,
    ) -> Result<String, Error> {
        let reference: Reference = asked.handle.parse()?;
        if !self.scope.covers(&reference) {
            return Err(Error::Input(format!("{reference} is outside the scope")));
        }
        let conversation = match reference.conversation() {
            Some(name) => {
                let named = self.user.open(name).await?;
                // A private conversation is stored under the user, but is someone else's.
                if named.is_private().await? {
                    return Err(NoSuchConversation(name.to_owned()).into());
                }
                named
            }
            None => self.conversation.cloned().ok_or_else(|| {
                let cause = "nothing was put aside here, and a message's handle starts with NAME/";
                Error::Input(cause.into())
            })?,
        };
        let portion = asked.portion()?;
        let reading = reference.read(self.user, &conversation, &portion).await?;
        let notice = reading.notice.map(|notice| format!("[{notice}]\n"));
        let text = notice.unwrap_or_default() + &reading.text;
        Ok(truncate_lines(&text, max_tokens, self.counter))
    }
}

/// The tokens that the results of one round may take.
pub(super) fn room_for(budget: usize) -> usize {
    (budget / TOOL_PART).min(Lookup::MAX_TOKENS)
}

/// The first lines of `text` that fit in `room`, and a note of the rest.
pub(crate) fn truncate_lines(text: &str, room: usize, counter: &Counter) -> String {
    let head = counter.tokenizer().head(text, room);
    if head.len() == text.len() {
        return text.to_owned();
    }
    let Some((head, _)) = head.rsplit_once('\n') else {
        return format!("{head}\n[cut within a long line: search for a part of it]");
    };
    let (shown, all) = (head.lines().count(), text.lines().count());
    format!("{head}\n[cut after {shown} of {all} lines: ask for fewer lines, or search]")
}
