//! Choosing the memories for one turn's context.

use std::collections::HashSet;
use std::fmt;

use ctxmem_store::{Kind, Memory, Order};
use serde::Serialize;

use super::candidate::INCIDENTAL;
use super::reading::phrases::phrase;
use super::searching::Effort;
use super::{LongTermMemory, Place};
use crate::Error;

/// Of a long message, only the opening and the end are searched with: a paste lies between.
const QUERY_END_BYTES: usize = 1_000;
/// Less important memories, such as purchases and plans, come only when they match.
const WORTH_THE_ROOM: f32 = 0.5;

/// Why a memory is offered for a context.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Reason {
    /// It bears on the query. If it gets in, pass it to [`LongTermMemory::mark_used`].
    Matched,
    /// It is pinned.
    Pinned,
    /// It is a standing rule.
    Rule,
    /// It is among the most important things known of the user.
    Background,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Matched => "matched",
            Self::Pinned => "pinned",
            Self::Rule => "rule",
            Self::Background => "background",
        })
    }
}

/// A memory for a context.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Recalled {
    /// The memory.
    pub memory: Memory,
    /// Why it is offered.
    pub why: Reason,
}

impl LongTermMemory {
    /// Up to `limit` memories for the turn in which the user says `query`, best first.
    ///
    /// Matches, pins and rules take turns, so that none crowds out the others. The most important
    /// facts and preferences take turns too if the query asks for advice or about the user, and
    /// otherwise fill what room is left. Nothing is written.
    pub async fn recall(
        &self,
        place: &Place,
        query: &str,
        limit: usize,
    ) -> Result<Vec<Recalled>, Error> {
        let (visible, query) = (self.visible_from(place), ends_of(query));
        let matches = self.find(&query, &visible, limit, Effort::Bounded).await?;
        let matches: Vec<Memory> = matches.into_iter().map(|hit| hit.memory).collect();
        let matched: HashSet<_> = matches.iter().map(|memory| memory.id).collect();
        let pins = self
            .list(&visible.clone().pinned(true), Order::Newest, 0, limit)
            .await?;
        let of_kind = async |kind| {
            let filter = visible.clone().kind(kind);
            self.list(&filter, Order::MostImportant, 0, limit).await
        };
        let rules = of_kind(Kind::Rule).await?;
        let mut background = Vec::new();
        for kind in [Kind::Preference, Kind::Fact, Kind::Decision] {
            background.extend(of_kind(kind).await?);
        }
        background.sort_by(|a, b| b.importance.total_cmp(&a.importance));

        let mut queues = vec![
            (Reason::Matched, matches),
            (Reason::Pinned, pins),
            (Reason::Rule, rules),
        ];
        let is_about_the_user = phrase!("about_the_user").is_match(&query);
        background.retain(|memory| is_about_the_user || memory.importance > INCIDENTAL);
        if is_about_the_user || phrase!("wants_advice").is_match(&query) {
            queues.push((Reason::Background, std::mem::take(&mut background)));
        }
        background.retain(|memory| memory.importance >= WORTH_THE_ROOM);
        let filling = background
            .into_iter()
            .map(|memory| (Reason::Background, memory));
        let mut seen = HashSet::new();
        let all = in_turns(queues).into_iter().chain(filling);
        let unseen = all.filter(|(_, memory)| seen.insert(memory.id));
        let recalled = unseen.take(limit).map(|(why, memory)| Recalled {
            why: if matched.contains(&memory.id) {
                Reason::Matched
            } else {
                why
            },
            memory,
        });
        Ok(recalled.collect())
    }
}

/// The first of each queue, then the second of each, and so on.
fn in_turns(queues: Vec<(Reason, Vec<Memory>)>) -> Vec<(Reason, Memory)> {
    let ranked = queues.into_iter().flat_map(|(why, memories)| {
        let numbered = memories.into_iter().enumerate();
        numbered.map(move |(rank, memory)| (rank, why, memory))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(rank, ..)| *rank);
    ranked
        .into_iter()
        .map(|(_, why, memory)| (why, memory))
        .collect()
}

fn ends_of(query: &str) -> String {
    if query.len() <= 2 * QUERY_END_BYTES {
        return query.to_owned();
    }
    let head = &query[..query.floor_char_boundary(QUERY_END_BYTES)];
    let tail = &query[query.ceil_char_boundary(query.len() - QUERY_END_BYTES)..];
    format!("{head}\n{tail}")
}
