//! Learning from messages, by rules or with a model.

use std::collections::HashSet;
use std::ops::Range;

use ctxmem_context::Searchable;
use ctxmem_message::{Message, Role};
use ctxmem_store::Error::NoSuchConversation;
use ctxmem_store::{Conversation, Source};
use jiff::{SignedDuration, Timestamp};

use super::candidate::{Candidate, candidates};
use super::keeping::Run;
use super::reading::phrases::phrase;
use super::retracting::Taught;
use super::statement::{Said, Statement};
use super::{Decision, LongTermMemory, Place};
use crate::Error;

/// Messages read from the store at a time.
const PAGE: usize = 256;

/// Codex sends a repository's instructions as a user message that starts so.
pub(crate) const AGENTS_FILE: &str = "# AGENTS.md instructions";

/// A user's message, without what ctxmem put into it.
pub(super) struct Heard {
    pub text: String,
    pub said: Said,
    /// Its conversation and index, if it is stored.
    origin: Option<(String, usize)>,
}

impl Heard {
    pub(super) fn source(&self, span: Range<usize>) -> Option<Source> {
        let (conversation, index) = self.origin.as_ref()?;
        Some(Source::new(conversation, *index, span))
    }

    fn is_among(&self, indexes: &HashSet<usize>) -> bool {
        let origin = self.origin.as_ref();
        origin.is_some_and(|(_, index)| indexes.contains(index))
    }

    pub(super) fn passage(&self, span: Range<usize>) -> String {
        self.text.get(span).unwrap_or(&self.text).to_owned()
    }

    pub(super) fn expiry(
        &self,
        lifetime: Option<SignedDuration>,
        now: Timestamp,
    ) -> Option<Timestamp> {
        let said = if let Said::At(time) = self.said {
            time
        } else {
            now
        };
        said.checked_add(lifetime?).ok()
    }
}

/// `undated` is what holds for messages before the first timestamp, and is moved on by each.
fn heard(
    place: &Place,
    first_index: usize,
    messages: &[Message],
    undated: &mut Said,
) -> Vec<Heard> {
    let mut heard = Vec::new();
    for (offset, message) in messages.iter().enumerate() {
        let said = message.timestamp().map_or(*undated, Said::At);
        if *undated != Said::JustNow {
            *undated = said;
        }
        if message.role() == Role::User && !message.text().starts_with(AGENTS_FILE) {
            let index = first_index.saturating_add(offset);
            heard.push(Heard {
                text: Searchable::of(message).text().to_owned(),
                said,
                origin: place.conversation.clone().map(|name| (name, index)),
            });
        }
    }
    heard
}

impl LongTermMemory {
    /// Learns from messages just stored in the place's conversation, the first at `first_index`,
    /// or from a transcript that is not stored if the place has no conversation.
    ///
    /// Only the user's own words count, and small talk gives no decision at all. Something that
    /// was forgotten is learned again only from a message with a later timestamp. Nothing is stored
    /// from a message that has been deleted or edited away in the meantime.
    pub async fn learn(
        &self,
        place: &Place,
        first_index: usize,
        messages: &[Message],
    ) -> Result<Vec<Decision>, Error> {
        let mut undated = match place.conversation {
            Some(_) => Said::JustNow,
            None => Said::Undated,
        };
        let mut heard = heard(place, first_index, messages, &mut undated);
        if let Some(name) = place.conversation.as_ref().filter(|_| !heard.is_empty()) {
            let unlearned = async { self.user.open(name).await?.unlearned().await };
            match unlearned.await {
                Err(NoSuchConversation(_)) => {}
                unlearned => {
                    let unlearned = unlearned?;
                    heard.retain(|message| !message.is_among(&unlearned));
                }
            }
        }
        let mut run = Run::default();
        run.had_user = place.conversation.is_none() && self.user.exists().await?;
        self.learn_from(place, &heard, &mut run).await
    }

    /// Learns from the whole of a stored conversation. A second run adds nothing, and an older
    /// statement never supersedes a newer one.
    pub async fn learn_conversation(
        &self,
        conversation: &Conversation,
    ) -> Result<Vec<Decision>, Error> {
        let info = conversation.info().await?;
        let place = Place::of_conversation(&info);
        let (mut decisions, mut run, mut undated) = (Vec::new(), Run::default(), Said::Undated);
        let unlearned = conversation.unlearned().await?;
        for start in (0..info.messages).step_by(PAGE) {
            let page = conversation
                .messages(start..info.messages.min(start + PAGE))
                .await?;
            let mut heard = heard(&place, start, &page, &mut undated);
            heard.retain(|message| !message.is_among(&unlearned));
            decisions.extend(self.learn_from(&place, &heard, &mut run).await?);
        }
        Ok(decisions)
    }

    async fn learn_from(
        &self,
        place: &Place,
        heard: &[Heard],
        run: &mut Run,
    ) -> Result<Vec<Decision>, Error> {
        match &self.options.model {
            Some(client) => self.learn_with_model(client, place, heard, run).await,
            None => self.learn_by_rules(place, heard, run).await,
        }
    }

    pub(super) async fn learn_by_rules(
        &self,
        place: &Place,
        heard: &[Heard],
        run: &mut Run,
    ) -> Result<Vec<Decision>, Error> {
        let (mut decisions, mut last) = (Vec::new(), None);
        for message in heard.iter().filter(|message| !message.text.is_empty()) {
            let first = decisions.len();
            decisions.extend(self.amend(place, message, last.take(), run).await?);
            for candidate in candidates(&message.text) {
                decisions.push(match candidate.refusal {
                    Some(why) => Decision::ignore(candidate.part.text, why),
                    None => {
                        self.keep(place, self.statement(place, message, candidate), run)
                            .await?
                    }
                });
            }
            last = Some(Taught::by(message, &decisions[first..]));
        }
        Ok(decisions)
    }

    /// Whether the message that `statement` came from, or its user, is no longer stored.
    pub(super) async fn origin_is_gone(
        &self,
        statement: &Statement,
        run: &Run,
    ) -> Result<bool, Error> {
        let Some(source) = &statement.source else {
            return Ok(run.had_user && !self.user.exists().await?);
        };
        let conversation = match self.user.open(&source.conversation).await {
            Err(ctxmem_store::Error::NoSuchConversation(_)) => return Ok(true),
            opened => opened?,
        };
        let index = source.message;
        let stored = conversation
            .messages(index..index.saturating_add(1))
            .await?;
        let says_it = |message: &Message| {
            message.role() == Role::User
                && Searchable::of(message).text().contains(&statement.passage)
        };
        Ok(!stored.iter().any(says_it))
    }

    fn statement(&self, place: &Place, message: &Heard, candidate: Candidate) -> Statement {
        let part = candidate.part;
        Statement {
            kind: part.kind(),
            scope: place.scope(candidate.reach),
            is_confined: phrase!("this_conversation").is_match(&part.text)
                || phrase!("this_project").is_match(&part.text),
            importance: candidate.importance,
            expires: message.expiry(candidate.lifetime, self.now()),
            source: message.source(part.span.clone()),
            passage: message.passage(part.span.clone()),
            ..Statement::new(part.text.clone(), vec![part], message.said)
        }
    }
}
