//! Taking back or correcting the statement just made: "Scratch that", "我说错了，是 4471".

use ctxmem_context::Searchable;
use ctxmem_message::Role;
use ctxmem_store::{Action, Event, Memory, MemoryId, Order};

use super::candidate::{TAKEN_BACK, holds_secret};
use super::keeping::Run;
use super::learning::Heard;
use super::reading::phrases::phrase;
use super::reading::{Amendment, Terms, after_remember, bare, parts_of_note};
use super::statement::{Ruling, Statement};
use super::{Decision, LongTermMemory, Place, Verdict};
use crate::Error;

/// How many messages back the user's last one is looked for, past replies and tool calls.
const MOST_BETWEEN: usize = 32;
/// What that message taught is among this many of the newest memories.
const NEWEST: usize = 16;

/// A user's message, and the memories that it made.
pub(super) struct Taught {
    text: String,
    memories: Vec<MemoryId>,
}

impl Taught {
    pub(super) fn by(message: &Heard, decisions: &[Decision]) -> Self {
        let is_new = |d: &&Decision| matches!(d.verdict, Verdict::Add | Verdict::Supersede);
        let new = decisions.iter().filter(is_new);
        Self {
            text: message.text.clone(),
            memories: new.flat_map(|d| &d.memory).map(|m| m.id).collect(),
        }
    }
}

impl LongTermMemory {
    /// Takes back or corrects what the user's last message taught, if `message` asks for that and
    /// can mean only one memory. `last` is `None` if that message was not heard in this call.
    pub(super) async fn amend(
        &self,
        place: &Place,
        message: &Heard,
        last: Option<Taught>,
        run: &mut Run,
    ) -> Result<Option<Decision>, Error> {
        let Some(amendment) = Amendment::opening(&message.text) else {
            return Ok(None);
        };
        let last = match last {
            None => self.taught_before(place, message).await?,
            known => known,
        };
        let Some((last, &[id])) = last.as_ref().map(|last| (last, &last.memories[..])) else {
            return Ok(None);
        };
        let old = match self.memories.get(id).await {
            Err(ctxmem_store::Error::NoSuchMemory(_)) => return Ok(None),
            found => found?,
        };
        // After "I'm vegan, suggest a dinner", it may be the request that is taken back.
        if old.superseded_by.is_some() || !is_all_of(&last.text, &old.text) {
            return Ok(None);
        }
        let text = amendment.applied_to(&old.text);
        match text.filter(|text| !holds_secret(text)) {
            Some(text) => {
                let statement = correction(text, &old, message);
                self.keep(place, statement, run).await.map(Some)
            }
            None if amendment.retracts => self.retract(&old).await.map(Some),
            None => Ok(None),
        }
    }

    async fn taught_before(&self, place: &Place, message: &Heard) -> Result<Option<Taught>, Error> {
        let Some(here) = message.source(0..0) else {
            return Ok(None);
        };
        let start = here.message.saturating_sub(MOST_BETWEEN);
        let conversation = match self.user.open(&here.conversation).await {
            Err(ctxmem_store::Error::NoSuchConversation(_)) => return Ok(None),
            opened => opened?,
        };
        let earlier = conversation.messages(start..here.message).await?;
        let typed = earlier.iter().enumerate().rev().find_map(|(offset, one)| {
            let text = Searchable::of(one).text().to_owned();
            (one.role() == Role::User && !text.is_empty()).then_some((start + offset, text))
        });
        let Some((index, text)) = typed else {
            return Ok(None);
        };
        let is_from_it = |memory: &&Memory| match &memory.sources[..] {
            [only] => only.conversation == here.conversation && only.message == index,
            _ => false,
        };
        let visible = self.visible_from(place);
        let newest = self.list(&visible, Order::Newest, 0, NEWEST).await?;
        let memories = newest.iter().filter(is_from_it).map(|m| m.id).collect();
        Ok(Some(Taught { text, memories }))
    }

    /// Deletes `memory`, and makes what it replaced current again.
    async fn retract(&self, memory: &Memory) -> Result<Decision, Error> {
        let _writing = self.writing.lock().await;
        let transaction = self.user.transaction()?;
        let memories = transaction.user().memories();
        for mut former in memories.predecessors(memory.id).await? {
            if former.superseded_by == Some(memory.id) {
                let why = format!("holds again, since memory {} was taken back", memory.id);
                let event = Event::new(self.now(), Action::Merged, why);
                former.history.push(event);
                (former.superseded_by, former.updated) = (None, self.now());
                memories.update(&former).await?;
            }
        }
        memories.remove(&[memory.id]).await?;
        transaction.commit().await?;
        Ok(Decision {
            verdict: Verdict::Supersede,
            replaced: vec![memory.id],
            ..Decision::ignore(&memory.text, TAKEN_BACK)
        })
    }
}

/// Whether `message` says nothing besides `statement`.
fn is_all_of(message: &str, statement: &str) -> bool {
    let message = phrase!("opening").replace(message.trim(), "");
    let message = &message[after_remember(&message)..];
    bare(message) == bare(statement) || Terms::of(message).is_within(&Terms::of(statement))
}

fn correction(text: String, old: &Memory, message: &Heard) -> Statement {
    let parts = parts_of_note(&text);
    Statement {
        kind: old.kind,
        scope: Some(old.scope.clone()),
        importance: old.importance,
        expires: old.expires,
        source: message.source(0..message.text.len()),
        passage: message.text.clone(),
        quote: Some(message.text.trim().to_owned()),
        ruling: Some(Ruling {
            offered: vec![old.id],
            replaces: vec![old.id],
            why: "it corrects what was just said".to_owned(),
            ..Ruling::default()
        }),
        ..Statement::new(text, parts, message.said)
    }
}
