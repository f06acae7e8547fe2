//! Finding the proxied conversation that a handle was shown in.

use ctxmem_store::{Conversation, User};

use super::ExpandArguments;
use crate::{Error, Reference};

/// On a private conversation that the user has sent themselves. This is a stored format.
const OWN_LABEL: &str = "ctxmem.own";
/// A session that calls a tool has just been active, so it is among the newest.
const MAX_CONVERSATIONS: usize = 200;

/// Lets [`proxied_conversation`] find a private conversation, since the user has sent it.
pub async fn mark_proxied(conversation: &Conversation) -> Result<(), Error> {
    if conversation.label(OWN_LABEL).await?.is_none() {
        conversation.set_label(OWN_LABEL, "true").await?;
    }
    Ok(())
}

/// The user's own proxied conversation of `project` that holds the messages asked for. Only a
/// handle's letters tell one session's message from another's, so it has to have them.
pub async fn proxied_conversation(
    user: &User,
    project: &str,
    asked: &ExpandArguments,
) -> Result<Option<Conversation>, Error> {
    let reference: Reference = asked.handle.parse()?;
    let handle = reference
        .messages()
        .filter(|handle| reference.conversation().is_none() && handle.to_string().contains('.'));
    let Some(handle) = handle else {
        return Ok(None);
    };
    for info in user.conversations(0, MAX_CONVERSATIONS).await? {
        if info.project.as_deref() != Some(project) {
            continue;
        }
        let conversation = user.open(&info.name).await?;
        if conversation.label(OWN_LABEL).await?.is_some()
            && (handle.check(&conversation.messages(handle.range()).await?)).is_ok()
        {
            return Ok(Some(conversation));
        }
    }
    Ok(None)
}
