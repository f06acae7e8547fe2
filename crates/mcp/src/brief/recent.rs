//! The project's newest sessions. Each is read once, and its recap is cached beside it.

use std::path::Path;

use ctxmem_context::Handle;
use ctxmem_store::{Conversation, ConversationInfo};
use xxhash_rust::xxh3::xxh3_64;

use super::reader::Reader;
use super::recap::{CACHE_KEY, Recap};
use crate::Error;
use crate::client_log::FOLDER;
use crate::view::View;

/// Only so many sessions are read, however many there are.
const MAX_SESSIONS: usize = 20;

/// The recaps of the project's newest sessions, newest first.
pub(super) async fn newest(view: &View<'_>) -> Result<Vec<Recap>, Error> {
    let mut recaps = Vec::new();
    for info in &view.conversations {
        if recaps.len() == MAX_SESSIONS {
            break;
        }
        // A private one is the proxy's copy of a session, and a branch is what the user took back.
        if info.messages > 0
            && info.branch_of.is_none()
            && let Some(conversation) = view.workspace.find(&info.name).await?
            && !conversation.is_private().await?
            && let Some(recap) = cached(&conversation, info).await?
        {
            let name = info.name.clone();
            recaps.push(Recap { name, ..recap });
        }
    }
    recaps.sort_by_key(|recap| std::cmp::Reverse(recap.ended));
    let mut distinct = Vec::new();
    for recap in recaps {
        if !is_continued(view, &recap, &distinct).await? {
            distinct.push(recap);
        }
    }
    Ok(distinct)
}

/// Whether one of the `newer` sessions holds all of this one, as a fork does.
async fn is_continued(view: &View<'_>, recap: &Recap, newer: &[Recap]) -> Result<bool, Error> {
    for other in newer {
        if other.first.handle == recap.first.handle
            && let Some(session) = view.workspace.find(&other.name).await?
            && let [message] = &session.messages(recap.end.range()).await?[..]
            && Handle::of(recap.end.range(), message, message) == recap.end
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The store drops a snapshot when a message is changed, forgotten or erased.
async fn cached(session: &Conversation, info: &ConversationInfo) -> Result<Option<Recap>, Error> {
    let (key, withheld) = (xxh3_64(CACHE_KEY.as_bytes()), session.unlearned().await?);
    let size = [info.messages, withheld.len()];
    if let Some(bytes) = session.snapshot(key).await?
        && let Ok((then, recap)) = serde_json::from_slice::<([usize; 2], _)>(&bytes)
        && then == size
    {
        return Ok(recap);
    }
    let messages = session.messages(0..info.messages).await?;
    let folder = session.label(FOLDER).await?.or(info.project.clone());
    let mut reader = Reader::new(&messages, Path::new(&folder.unwrap_or_default()));
    reader.read(&withheld);
    let recap = reader.recap(info);
    if let Ok(bytes) = serde_json::to_vec(&(size, &recap)) {
        session.put_snapshot(info.revision, key, bytes).await?;
    }
    Ok(recap)
}
