//! The memories that a turn might show.

use ctxmem_recall::Asks;
use ctxmem_store::{Filter, Kind, Memory, MemoryId, Order};

use super::Reason;
use crate::query_expansion::related_words;
use crate::{Error, LongTermMemory, Meaning, Place};

// The limits bound the reads of one turn. The budget then decides what is shown.
const MAX_PINS: usize = 40;
const MAX_RULES: usize = 24;
/// Memories that share a word with the query. Ranking decides which of them bear on it.
const MAX_SHARING: usize = 24;
/// Memories that only a vector, or only a related word, ties to the query. They are shown without
/// ranking, so they are few.
const MAX_NEAR: usize = 4;
const MAX_RELATED: usize = 4;
const MAX_FOR_A_SUGGESTION: usize = 8;
const MAX_FOR_A_PROFILE: usize = 40;
/// See [`Candidate::is_reserve`].
const MAX_RESERVE: usize = 24;
/// Less important memories, such as purchases, come only when they match.
const MIN_BACKGROUND_IMPORTANCE: f32 = 0.5;
/// A chain of successors is followed this far.
const MAX_SUCCESSORS: usize = 100;

pub(super) struct Candidate {
    pub memory: Memory,
    /// Why it is shown whatever the ranking says.
    pub reason: Option<Reason>,
    /// If it is superseded, the memory that holds now, which is a candidate too.
    pub current: Option<MemoryId>,
    /// It is shown if no memory answers a question about the user, which may be in other words.
    pub is_reserve: bool,
}

impl LongTermMemory {
    /// The candidates, those with the first claim to room first.
    pub(super) async fn candidates(
        &self,
        place: &Place,
        query: &str,
        asks: Asks,
        meaning: &Meaning,
    ) -> Result<Vec<Candidate>, Error> {
        let visible = self.visible_from(place);
        let pinned = visible.clone().pinned(true);
        let rules = visible.clone().kind(Kind::Rule);
        let pins = self.list(&pinned, Order::Newest, 0, MAX_PINS).await?;
        let rules = self
            .list(&rules, Order::MostImportant, 0, MAX_RULES)
            .await?;
        let (mut matched, mut sharing) = (Vec::new(), Vec::new());
        if asks.subject {
            let near = self.by_vector(meaning, &visible, MAX_NEAR).await?;
            matched.extend(near.into_iter().map(|hit| hit.memory));
            let mut related = self.sharing(&related_words(query), &visible).await?;
            related.sort_by_key(|memory| std::cmp::Reverse(memory.said));
            matched.extend(related.into_iter().take(MAX_RELATED));
            sharing = self.sharing(query, &visible).await?;
            sharing.extend(self.sharing(query, &visible.clone().with_history()).await?);
        }
        let (for_background, min_importance) = if asks.profile {
            (MAX_FOR_A_PROFILE, 0.0)
        } else if asks.suggestion {
            (MAX_FOR_A_SUGGESTION, MIN_BACKGROUND_IMPORTANCE)
        } else {
            (0, 0.0)
        };
        let for_reserve = if asks.own_fact { MAX_RESERVE } else { 0 };
        let mut reserve = Vec::new();
        let limit = for_background.max(for_reserve);
        if limit > 0 {
            reserve = self.most_important(&visible, limit).await?;
        }
        let leading = reserve.iter().take(for_background);
        let background =
            Vec::from_iter(leading.filter(|m| m.importance >= min_importance).cloned());
        reserve.truncate(for_reserve);
        let reserved = Vec::from_iter(reserve.iter().map(|memory| memory.id));

        // Matches, rules and the background take turns, so that none crowds out the others.
        let queues = [
            (Reason::Matched, matched),
            (Reason::Rule, rules),
            (Reason::Background, background),
        ];
        let mut ranked = Vec::new();
        for (reason, memories) in queues {
            ranked.extend((1..).zip(memories).map(|(rank, m)| (rank, Some(reason), m)));
        }
        ranked.extend(pins.into_iter().map(|m| (0, Some(Reason::Pinned), m)));
        let last = reserve.into_iter().chain(sharing);
        ranked.extend(last.map(|m| (usize::MAX, None, m)));
        ranked.sort_by_key(|(rank, ..)| *rank);
        let ranked = ranked
            .into_iter()
            .map(|(_, reason, m)| (reason, m))
            .collect();
        self.with_successors(ranked, &reserved).await
    }

    /// Each memory once, followed by the one that holds in its place. A memory is dropped if
    /// nothing holds in its place any more.
    async fn with_successors(
        &self,
        ranked: Vec<(Option<Reason>, Memory)>,
        reserved: &[MemoryId],
    ) -> Result<Vec<Candidate>, Error> {
        let (mut candidates, now) = (Vec::<Candidate>::new(), self.now());
        for (reason, memory) in ranked {
            let current = self.last_successor(&memory).await?;
            let newest = current.as_ref().unwrap_or(&memory);
            if newest.superseded_by.is_some() || newest.expires.is_some_and(|at| at <= now) {
                continue;
            }
            let own = Candidate {
                current: current.as_ref().map(|current| current.id),
                is_reserve: reserved.contains(&memory.id),
                memory,
                reason,
            };
            let successor = current.map(|memory| Candidate {
                is_reserve: reserved.contains(&memory.id),
                memory,
                reason: None,
                current: None,
            });
            for new in [own].into_iter().chain(successor) {
                if candidates.iter().all(|old| old.memory.id != new.memory.id) {
                    candidates.push(new);
                }
            }
        }
        Ok(candidates)
    }

    async fn sharing(&self, words: &str, filter: &Filter) -> Result<Vec<Memory>, Error> {
        if words.is_empty() {
            return Ok(Vec::new());
        }
        let found = self.memories.search_indexed(words, filter, MAX_SHARING);
        Ok(found.await?.into_iter().map(|hit| hit.memory).collect())
    }

    /// The most important memories other than rules and pins.
    async fn most_important(&self, visible: &Filter, limit: usize) -> Result<Vec<Memory>, Error> {
        let mut found = Vec::new();
        for kind in [Kind::Preference, Kind::Fact, Kind::Decision] {
            let filter = visible.clone().kind(kind).pinned(false);
            found.extend(self.list(&filter, Order::MostImportant, 0, limit).await?);
        }
        found.sort_by(|a, b| b.importance.total_cmp(&a.importance));
        found.truncate(limit);
        Ok(found)
    }

    /// The end of the chain of memories that superseded this one, as far as they still exist.
    async fn last_successor(&self, memory: &Memory) -> Result<Option<Memory>, Error> {
        let mut last: Option<Memory> = None;
        for _ in 0..MAX_SUCCESSORS {
            let Some(id) = last.as_ref().unwrap_or(memory).superseded_by else {
                break;
            };
            let Some(successor) = self.find(id).await? else {
                break;
            };
            last = Some(successor);
        }
        Ok(last)
    }
}
