//! The user's likely standing instructions, and the notes that were kept on purpose.

use std::collections::{BTreeMap, HashMap};

use ctxmem_context::{Handle, PastPassage};
use ctxmem_engine::memory::{Memory, MemoryId, Place};

use super::section::{first_of, section};
use crate::Error;
use crate::lasting::{is_lasting, is_part_of_request};
use crate::quote::{inert, quoted};
use crate::view::View;

const MAX_QUOTES: usize = 12;
/// Of the later statements on a quote's subject, so many of the newest stand under it.
const MAX_LATER: usize = 3;
const QUOTE_BYTES: usize = 2_200;
const NOTE_BYTES: usize = 1_500;

/// A memory, and the message that says it word for word.
struct Said {
    memory: Memory,
    conversation: String,
    handle: Handle,
}

pub(super) async fn instructions(view: &View<'_>) -> Result<String, Error> {
    let (mut quotes, mut notes, mut unread) = (Vec::new(), Vec::new(), 0);
    for memory in view.memories().await?.into_iter().filter(is_lasting) {
        if memory.given_text().is_some() || memory.pinned {
            let (id, day) = (memory.id, memory.said.strftime("%F"));
            notes.push(format!("- {day} {} (memory {id})", inert(&memory.text)));
        } else if quotes.len() < MAX_QUOTES {
            // It may have been learned under two of the project's names.
            if quotes
                .iter()
                .all(|old: &Said| old.memory.text != memory.text)
            {
                quotes.extend(said(view, memory).await?);
            }
        } else {
            unread += 1;
        }
    }
    let later = later_statements(view, &quotes).await?;
    let entry = |said: &Said| {
        let Memory { id, text, .. } = &said.memory;
        let (day, name) = (said.memory.said.strftime("%F"), inert(&said.conversation));
        let (text, handle) = (quoted(text), said.handle);
        let mut entry = format!("- {day} user: {text} [{name}/{handle}] (memory {id})");
        let later = later.get(id).map_or(&[][..], Vec::as_slice);
        for passage in &later[later.len().saturating_sub(MAX_LATER)..] {
            entry += &later_line(passage);
        }
        entry
    };
    let heading = "The user's words that may be meant to last (picked by a score: some may have been for one task only)";
    let entries = Vec::from_iter(quotes.iter().map(entry));
    let text = first_of(entries.len() + unread, heading, &entries, QUOTE_BYTES);
    Ok(text + &section("Notes that the user or an agent saved", &notes, NOTE_BYTES))
}

/// `None` if a model put it in other words, which must not pass for the user's, or if it was said
/// for one request.
async fn said(view: &View<'_>, memory: Memory) -> Result<Option<Said>, Error> {
    let mut sources = memory.sources.iter().rev();
    let Some(source) = sources.find(|source| !view.is_in_other_project(&source.conversation))
    else {
        return Ok(None);
    };
    let Some(conversation) = view.workspace.find(&source.conversation).await? else {
        return Ok(None);
    };
    let range = source.message..source.message + 1;
    let message = conversation.messages(range.clone()).await?.pop();
    let message = message.filter(|message| {
        message.text().contains(&memory.text) && !is_part_of_request(&memory, message.text())
    });
    Ok(message.map(|message| Said {
        conversation: conversation.name().to_owned(),
        handle: Handle::of(range, &message, &message),
        memory,
    }))
}

/// By the memory's id, what the user said later on its subject, oldest first.
async fn later_statements(
    view: &View<'_>,
    quotes: &[Said],
) -> Result<HashMap<MemoryId, Vec<PastPassage>>, Error> {
    // Each is followed where it was said, and where this project's sessions are stored now.
    let mut by_project: BTreeMap<Option<&String>, Vec<Memory>> = BTreeMap::new();
    for said in quotes {
        let (then, now) = (
            view.project_name(&said.conversation),
            &view.workspace.project,
        );
        by_project
            .entry(then)
            .or_default()
            .push(said.memory.clone());
        if then.is_some_and(|then| then != now) {
            let memories = by_project.entry(Some(now)).or_default();
            memories.push(said.memory.clone());
        }
    }
    let mut later: HashMap<MemoryId, Vec<PastPassage>> = HashMap::new();
    for (project, memories) in by_project {
        let ids = Vec::from_iter(memories.iter().map(|memory| memory.id));
        let place = project.map_or_else(Place::default, |name| Place::default().project(name));
        let followed = view.workspace.memory.follow(&place, memories).await?;
        for (id, found) in ids.into_iter().zip(followed) {
            let passages = later.entry(id).or_default();
            for passage in found {
                let is_new = passages.iter().all(|old| old.handle != passage.handle);
                if is_new && !view.is_in_other_project(&passage.conversation) {
                    passages.push(passage);
                }
            }
            passages.sort_by_key(|passage| passage.time.map(|time| time.timestamp()));
        }
    }
    Ok(later)
}

fn later_line(passage: &PastPassage) -> String {
    let day = passage.time.map(|time| format!(" {}", time.date()));
    let (day, text) = (day.unwrap_or_default(), quoted(&passage.text));
    let (name, handle) = (inert(&passage.conversation), passage.handle);
    format!("\n  later,{day} user: {text} [{name}/{handle}]")
}
