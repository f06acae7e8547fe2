//! The passages that may still hold what was forgotten, for the user to judge.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use ctxmem_context::Handle;
use ctxmem_message::{Message, Role};
use ctxmem_text::{NormalForm, WordKind, around, opening, sentences};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::fields::{each_text, in_text};
use super::history::History;
use super::wording::Wording;
use crate::phrases::MARK;
use crate::{Error, LongTermMemory, MemoryId};

const MAX_PASSAGES: usize = 20;
const PASSAGE_BYTES: usize = 240;
/// Words that begin alike are taken for one: "allergy" and "allergic", in any language.
const PREFIX_CHARACTERS: usize = 5;

/// A passage that shares words with what was forgotten, or answers a message that held it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Passage {
    /// Its conversation, unless it is a memory.
    pub conversation: Option<String>,
    /// The handle of its message or artifact. A working state and a memory have none.
    pub handle: Option<String>,
    /// The memory, if it is one.
    pub memory: Option<MemoryId>,
    /// The sentence, shortened if it is long.
    pub text: String,
}

impl fmt::Display for Passage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.conversation, &self.handle, self.memory) {
            (Some(name), Some(handle), _) => write!(f, "{name}/{handle}")?,
            (Some(name), None, _) => write!(f, "the state of {name}")?,
            (None, _, Some(id)) => write!(f, "memory {id}")?,
            (None, _, None) => {}
        }
        write!(f, "  {}", self.text)
    }
}

/// Which of the forgotten text's prefixes a sentence has.
type Shared = BTreeSet<usize>;

#[derive(Default)]
struct Ranking {
    prefixes: FxHashMap<String, usize>,
    /// For each set of prefixes, how many passages have it, and the first of them.
    groups: BTreeMap<Shared, (usize, Vec<Passage>)>,
    texts: usize,
}

impl LongTermMemory {
    /// The likeliest passages, and how many more there are. `changed` are the messages that held
    /// `texts`.
    pub(super) async fn remaining(
        &self,
        texts: &[String],
        changed: &[(String, usize)],
    ) -> Result<(Vec<Passage>, usize), Error> {
        let mut ranking = Ranking::new(texts);
        for memory in self.memories.all().await? {
            let best = ranking.best_in([&*memory.text]);
            ranking.add(best, None, None, Some(memory.id));
        }
        let changed: BTreeSet<_> = changed.iter().map(|(name, at)| (&**name, *at)).collect();
        let (mut history, mut follows_it) = (History::of(&self.user).await?, false);
        while let Some(page) = history.next().await? {
            let name = &*page.info.name;
            for (index, message) in (page.start..).zip(&page.messages) {
                let is_reply = follows_it && index > 0 && message.role() == Role::Assistant;
                let held_it = changed.contains(&(name, index));
                follows_it = held_it && message.role() == Role::User;
                let best = ranking.best_of(message, is_reply && !held_it);
                let handle = || Handle::of(index..index + 1, message, message).to_string();
                let handle = best.is_some().then(handle);
                ranking.add(best, Some(name), handle, None);
            }
            if page.start == 0 {
                let best = ranking.best_in([&*page.info.state]);
                ranking.add(best, Some(name), None, None);
                for info in page.conversation.artifacts().await? {
                    let artifact = page.conversation.artifact(info.number, None).await?;
                    let mut texts = vec![info.description.clone()];
                    in_text(&artifact.content, &mut |text| {
                        texts.push(text.to_owned());
                        None
                    });
                    let best = ranking.best_in(texts.iter().map(String::as_str));
                    let handle = format!("a{}.v{}", info.number, info.version);
                    ranking.add(best, Some(name), Some(handle), None);
                }
            }
        }
        Ok(ranking.finish())
    }
}

impl Ranking {
    fn new(texts: &[String]) -> Self {
        let mut ranking = Self::default();
        for text in texts {
            let wording = Wording::new(text);
            let content: BTreeSet<usize> = wording.content_words().map(|w| w.span.start).collect();
            let is_content = |at: usize| content.contains(&wording.form().words()[at].span.start);
            for (at, prefix) in prefixes(wording.form()) {
                let is_pair = wording.form().words()[at].kind == WordKind::Character;
                if is_content(at) && (!is_pair || is_content(at + 1)) {
                    let next = ranking.prefixes.len();
                    ranking.prefixes.entry(prefix.to_owned()).or_insert(next);
                }
            }
        }
        ranking
    }

    fn best_of(&mut self, message: &Message, is_reply: bool) -> Option<(Shared, String)> {
        let mut texts = Vec::new();
        each_text(message, |text| texts.push(text.to_owned()));
        let best = self.best_in(texts.iter().map(String::as_str));
        if best.is_none() && is_reply && !message.text().is_empty() {
            return Some((Shared::new(), opening(message.text(), PASSAGE_BYTES)));
        }
        best
    }

    /// The sentence with the most prefixes.
    fn best_in<'a>(
        &mut self,
        texts: impl IntoIterator<Item = &'a str>,
    ) -> Option<(Shared, String)> {
        self.texts += 1;
        let mut best: Option<(Shared, String)> = None;
        for sentence in texts
            .into_iter()
            .flat_map(|t| sentences(t).map(|span| &t[span]))
        {
            let (form, mut shared, mut focus) = (NormalForm::of(sentence), Shared::new(), None);
            for (at, prefix) in prefixes(&form) {
                let span = &form.words()[at].span;
                let is_mark = sentence[..span.start].ends_with('[')
                    && sentence[span.start..].starts_with(&MARK[1..]);
                if let Some(&prefix) = self.prefixes.get(prefix).filter(|_| !is_mark) {
                    shared.insert(prefix);
                    focus.get_or_insert(span.clone());
                }
            }
            let is_better = shared.len() > best.as_ref().map_or(0, |(known, _)| known.len());
            if let Some(focus) = focus.filter(|_| is_better) {
                let end = sentence.floor_char_boundary(focus.end.min(focus.start + PASSAGE_BYTES));
                best = Some((shared, around(sentence, focus.start..end, PASSAGE_BYTES)));
            }
        }
        best
    }

    fn add(
        &mut self,
        best: Option<(Shared, String)>,
        conversation: Option<&str>,
        handle: Option<String>,
        memory: Option<MemoryId>,
    ) {
        let Some((shared, text)) = best else { return };
        let (count, passages) = self.groups.entry(shared).or_default();
        *count += 1;
        if passages.len() < MAX_PASSAGES {
            let conversation = conversation.map(str::to_owned);
            passages.push(Passage {
                conversation,
                handle,
                memory,
                text,
            });
        }
    }

    /// Ranks by the summed IDF of the shared prefixes.
    fn finish(self) -> (Vec<Passage>, usize) {
        let mut holders = vec![0; self.prefixes.len()];
        for (shared, (count, _)) in &self.groups {
            for &prefix in shared {
                holders[prefix] += count;
            }
        }
        let idf = |&prefix: &usize| (1.0 + self.texts as f64 / holders[prefix] as f64).ln();
        let total: usize = self.groups.values().map(|(count, _)| count).sum();
        let scored =
            |(shared, (_, passages)): (Shared, _)| (shared.iter().map(idf).sum(), passages);
        let mut groups: Vec<(f64, Vec<Passage>)> = self.groups.into_iter().map(scored).collect();
        groups.sort_by(|a, b| b.0.total_cmp(&a.0));
        let best = groups.into_iter().flat_map(|(_, passages)| passages);
        let best = Vec::from_iter(best.take(MAX_PASSAGES));
        let more = total - best.len();
        (best, more)
    }
}

/// The start of each word, and each pair of characters in a script without spaces.
fn prefixes(form: &NormalForm) -> impl Iterator<Item = (usize, &str)> {
    let words = form.words();
    words.iter().enumerate().filter_map(|(at, word)| {
        let own = form.get(word);
        let prefix = match word.kind {
            WordKind::Digits => own,
            WordKind::Letters => match own.char_indices().nth(PREFIX_CHARACTERS) {
                Some((end, _)) => &own[..end],
                None => own,
            },
            WordKind::Character => {
                let next = words.get(at + 1).filter(|next| next.kind == word.kind)?;
                &form.as_str()[word.normal.start..next.normal.end]
            }
        };
        Some((at, prefix))
    })
}
