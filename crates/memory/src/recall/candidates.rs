//! The memories that a turn might show.

use ctxmem_recall::Asks;
use ctxmem_store::Error::NoSuchMemory;
use ctxmem_store::{Filter, Kind, Memory, MemoryId, Order};

use super::{Reason, related_words};
use crate::{Error, LongTermMemory, Place};

const MAX_PINS: usize = 40;
const MAX_RULES: usize = 24;
/// Of those that share a word with the query. Ranking decides which of them bear on it.
const MAX_SHARING: usize = 24;
/// Of those that only a vector, or only a related word, ties to it.
const MAX_NEAR: usize = 4;
const MAX_RELATED: usize = 4;
const MAX_FOR_A_SUGGESTION: usize = 8;
const MAX_FOR_A_PROFILE: usize = 40;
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
    /// The candidates, those with the first claim to room first, and the query's vector.
    pub(super) async fn candidates(
        &self,
        place: &Place,
        query: &str,
        asks: Asks,
    ) -> Result<(Vec<Candidate>, Option<Vec<f32>>), Error> {
        let visible = self.visible_from(place);
        let (pinned, rules) = (
            visible.clone().pinned(true),
            visible.clone().kind(Kind::Rule),
        );
        let pins = self.list(&pinned, Order::Newest, 0, MAX_PINS).await?;
        let rules = self
            .list(&rules, Order::MostImportant, 0, MAX_RULES)
            .await?;
        let (mut matched, mut sharing, mut vector) = (Vec::new(), Vec::new(), None);
        if asks.subject {
            if let Some((own, near)) = self.by_vector(query, &visible, MAX_NEAR).await? {
                matched.extend(near.into_iter().map(|(memory, _)| memory));
                vector = Some(own);
            }
            let mut related = self.sharing(&related_words(query), &visible).await?;
            related.sort_by_key(|memory| std::cmp::Reverse(memory.said));
            matched.extend(related.into_iter().take(MAX_RELATED));
            sharing = self.sharing(query, &visible).await?;
            sharing.extend(self.sharing(query, &visible.clone().with_history()).await?);
        }
        let (for_background, least) = match (asks.profile, asks.suggestion) {
            (true, _) => (MAX_FOR_A_PROFILE, 0.0),
            (false, true) => (MAX_FOR_A_SUGGESTION, MIN_BACKGROUND_IMPORTANCE),
            (false, false) => (0, 0.0),
        };
        let for_reserve = if asks.own_fact { MAX_RESERVE } else { 0 };
        let mut reserve = Vec::new();
        if let limit @ 1.. = for_background.max(for_reserve) {
            reserve = self.most_important(&visible, limit).await?;
        }
        let leading = reserve.iter().take(for_background);
        let background = Vec::from_iter(leading.filter(|m| m.importance >= least).cloned());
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

        let (mut candidates, now) = (Vec::<Candidate>::new(), self.now());
        for (_, reason, memory) in ranked {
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
        Ok((candidates, vector))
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

    /// The last that is left of the memories that have taken this one's place in turn.
    async fn last_successor(&self, memory: &Memory) -> Result<Option<Memory>, Error> {
        let mut last: Option<Memory> = None;
        for _ in 0..MAX_SUCCESSORS {
            let Some(id) = last.as_ref().unwrap_or(memory).superseded_by else {
                break;
            };
            match self.memories.get(id).await {
                Err(NoSuchMemory(_)) => break,
                found => last = Some(found?),
            }
        }
        Ok(last)
    }
}
