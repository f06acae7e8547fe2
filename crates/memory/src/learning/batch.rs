//! What one call to the model is about: new messages, the turns before them, and related memories.

use std::collections::{BTreeMap, HashSet};

use ctxmem_message::{Message, Role};
use ctxmem_prompts::{LearningLine, Prompt, learning_prompt};
use ctxmem_recall::Searchable;
use ctxmem_store::{Memory, MemoryId, Order};
use ctxmem_text::{opening, sentences};

use super::utterance::Utterance;
use crate::cues::holds_secret;
use crate::{Error, LongTermMemory, Place};

pub(super) const MAX_MESSAGES: usize = 8;
/// So many messages before each new one are shown with it.
pub(super) const TURNS_BEFORE: usize = 3;
/// How much of a new message is shown. People seldom type more.
const MESSAGE_BYTES: usize = 2_000;
/// How much of each end of an earlier message is shown.
const EARLIER_BYTES: usize = 300;
/// The memories that the model may merge with or supersede. More would cost tokens on every call.
const MAX_OFFERED: usize = 40;
const OFFERED_BYTES: usize = 500;

pub(super) struct Batch {
    pub place: Place,
    pub new: Vec<Utterance>,
    /// Who said what before them, by index.
    earlier: BTreeMap<usize, (String, String)>,
    pub offered: BTreeMap<MemoryId, Memory>,
}

/// How many of the next messages go in one call. A request to forget goes alone, so that what was
/// said before it has become a memory by then.
pub(super) fn next_len(waiting: &[Utterance]) -> usize {
    let together = waiting.iter().take_while(|each| !each.asks_to_forget());
    together
        .take(MAX_MESSAGES)
        .count()
        .max(1)
        .min(waiting.len())
}

impl Utterance {
    /// The sentences that a model is shown.
    pub(super) fn shown(&self) -> Vec<std::ops::Range<usize>> {
        let mut bytes = 0;
        let mut shown = self.sentences.clone();
        shown.retain(|span| {
            bytes += span.len();
            bytes <= MESSAGE_BYTES && !holds_secret(&self.text[span.clone()])
        });
        shown
    }

    /// Those sentences, with the text's own spacing between neighbours.
    pub(super) fn words(&self) -> String {
        let (mut words, mut done) = (String::new(), None);
        for span in self.shown() {
            let gap = done.map_or("", |done| &self.text[done..span.start]);
            words += if gap.trim().is_empty() { gap } else { " … " };
            done = Some(span.end);
            words += &self.text[span];
        }
        words
    }
}

impl Batch {
    /// `before` are numbered messages around the `new` ones, of which `withheld` ones are not
    /// shown.
    pub(super) fn new<'a>(
        place: &Place,
        new: Vec<Utterance>,
        before: impl IntoIterator<Item = (usize, &'a Message)>,
        withheld: &HashSet<usize>,
    ) -> Self {
        let is_wanted = |index: usize| {
            let leads_up =
                |new: &Utterance| (index + 1..=index + TURNS_BEFORE).contains(&new.index);
            // An answer repeats what it was told.
            let is_open = !withheld.contains(&index) && !withheld.contains(&index.wrapping_sub(1));
            is_open && new.iter().any(leads_up) && new.iter().all(|new| new.index != index)
        };
        let earlier = before.into_iter().filter(|(index, message)| {
            matches!(message.role(), Role::User | Role::Assistant) && is_wanted(*index)
        });
        let line = |(index, message): (usize, &Message)| {
            let speaker = speaker(&message.role().to_string(), message.name());
            (index, (speaker, ends(Searchable::of(message).text())))
        };
        Self {
            place: place.clone(),
            earlier: earlier.map(line).collect(),
            new,
            offered: BTreeMap::new(),
        }
    }

    /// Whether the new messages neither say anything nor answer a question.
    pub(super) fn is_small_talk(&self) -> bool {
        self.new.iter().all(|utterance| {
            let before = self.earlier.get(&utterance.index.wrapping_sub(1));
            let answers = before.is_some_and(|(_, text)| text.ends_with(['?', '？']));
            let words = utterance.words();
            words.is_empty() || !answers && !ctxmem_recall::Asks::read(&words).subject
        })
    }

    /// All the text that the model is shown.
    pub(super) fn all_text(&self) -> String {
        let earlier = self.earlier.values().flat_map(|(who, text)| [who, text]);
        let offered = self.offered.values().map(|memory| &memory.text);
        let speakers = self
            .new
            .iter()
            .filter_map(|utterance| utterance.speaker.as_ref());
        let new = self.new.iter().map(Utterance::words);
        let texts = earlier.chain(offered).chain(speakers).cloned().chain(new);
        Vec::from_iter(texts).join("\n")
    }

    fn prompt(&self, now: ctxmem_message::LocalTime) -> Prompt {
        let mut said = BTreeMap::new();
        for (index, (speaker, text)) in &self.earlier {
            said.insert(*index, (speaker.clone(), None, text.clone()));
        }
        for utterance in &self.new {
            let day = utterance.said.unwrap_or(now).date().strftime("%F %a");
            let speaker = speaker("user", utterance.speaker.as_deref());
            said.insert(
                utterance.index,
                (speaker, Some(day.to_string()), utterance.words()),
            );
        }
        said.retain(|_, (.., text)| !text.is_empty());
        let lines = said.values().map(|(speaker, day, text)| LearningLine {
            speaker,
            day: day.as_deref(),
            text,
        });
        let memories = Vec::from_iter(self.offered.values().map(|memory| {
            let who = speaker("user", memory.speaker.as_deref());
            let day = memory.said.strftime("%F");
            let text = opening(&memory.text, OFFERED_BYTES);
            (memory.id.get(), format!("{day}, {who}: {text}"))
        }));
        let memories = Vec::from_iter(memories.iter().map(|(id, text)| (*id, text.as_str())));
        learning_prompt(&Vec::from_iter(lines), &memories)
    }
}

fn speaker(role: &str, name: Option<&str>) -> String {
    name.map_or(role.to_owned(), |name| {
        format!("{role} {}", opening(name, 64))
    })
}

/// The first and last sentences of `text`, without those that hold a secret.
fn ends(text: &str) -> String {
    let is_near =
        |start: usize, end: usize| end <= EARLIER_BYTES || text.len() - start <= EARLIER_BYTES;
    let kept = sentences(text).filter(|span| is_near(span.start, span.end));
    let kept = kept.map(|span| &text[span]).filter(|s| !holds_secret(s));
    Vec::from_iter(kept).join(" ")
}

impl LongTermMemory {
    /// Offers the memories that the messages may bear on, then the newest and the most important.
    pub(super) async fn prompt_for(&self, batch: &mut Batch) -> Result<Prompt, Error> {
        let filter = self.visible_from(&batch.place);
        let mut queries = Vec::from_iter(batch.new.iter().map(Utterance::words));
        let earlier = batch.earlier.values().map(|(_, text)| text.as_str());
        queries.push(Vec::from_iter(earlier).join("\n"));
        let (share, mut found) = (MAX_OFFERED * 3 / 5 / queries.len(), Vec::new());
        for query in &queries {
            let hits = self.by_keyword(query, &filter, share, false).await?;
            found.extend(hits.into_iter().map(|hit| hit.memory));
        }
        found.extend(
            self.list(&filter, Order::Newest, 0, MAX_OFFERED / 5)
                .await?,
        );
        found.extend(
            self.list(&filter, Order::MostImportant, 0, MAX_OFFERED)
                .await?,
        );
        for memory in found {
            if batch.offered.len() < MAX_OFFERED && !holds_secret(&memory.text) {
                batch.offered.insert(memory.id, memory);
            }
        }
        Ok(batch.prompt(batch.place.local(self.now())))
    }
}
