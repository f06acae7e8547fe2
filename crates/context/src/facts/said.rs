//! Facts that someone stated in a sentence, and which later ones amend them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use ctxmem_budget::Counter;
use ctxmem_message::Role;
use serde::{Deserialize, Serialize};

use super::FactKind;
use super::names::name_key;
use crate::history::History;
use crate::statements::{self, Sketch, Speaker, StatementKind, Topic};
use crate::{Handle, frame};

const POOL: usize = 600;

#[derive(Serialize, Deserialize)]
pub(super) struct Said {
    #[serde(with = "super::kind::numbered")]
    pub kind: FactKind,
    /// For the kinds that can amend one another.
    pub statement: Option<(StatementKind, Topic)>,
    pub message: usize,
    pub handle: Handle,
    pub span: Range<usize>,
    pub by_user: bool,
    pub is_pinned: bool,
    pub label: String,
    pub text: String,
    pub confidence: f32,
    #[serde(skip)]
    pub tokens: OnceLock<usize>,
}

impl Said {
    pub(super) fn new(
        history: &History,
        message: usize,
        kind: FactKind,
        span: Range<usize>,
        confidence: f32,
    ) -> Self {
        let row = &history[message];
        Self {
            kind,
            statement: None,
            message,
            handle: history.handle_of(message),
            by_user: row.message.role() == Role::User,
            is_pinned: row.pin.is_some(),
            label: format!("{} ({kind})", history.speaker(message)),
            text: frame::entry(&row.words()[span.clone()]),
            span,
            confidence,
            tokens: OnceLock::new(),
        }
    }

    /// An entry that an earlier fit wrote, such as `user (rule): …`.
    pub(super) fn carried(handle: Handle, entry: &str) -> Option<Self> {
        let (label, text) = entry.split_once("): ")?;
        let (speaker, kind) = label.rsplit_once(" (").filter(|_| !label.contains(':'))?;
        let kind = match kind {
            "done" => FactKind::Todo,
            "note" => FactKind::Rule,
            _ => FactKind::SAID
                .into_iter()
                .find(|known| known.as_str() == kind)?,
        };
        let by_user = speaker != "assistant" && !speaker.starts_with("tool ");
        let found = statements::find(
            text,
            if by_user {
                Speaker::User
            } else {
                Speaker::Assistant
            },
        );
        let found = found.first().filter(|_| kind != FactKind::Task);
        Some(Self {
            kind,
            statement: found.map(|statement| (statement.kind, Topic::of(text))),
            message: handle.range().start,
            handle,
            span: 0..0,
            by_user,
            is_pinned: false,
            label: format!("{label})"),
            text: text.to_owned(),
            // It has won its place once already.
            confidence: found.map_or(0.8, |statement| statement.confidence.max(0.5)),
            tokens: OnceLock::new(),
        })
    }

    pub(super) fn entry(&self) -> String {
        format!("{}: {}", self.label, self.text)
    }

    /// What the entry costs as a line of a list.
    pub(super) fn cost(&self, counter: &Counter) -> usize {
        *self.tokens.get_or_init(|| counter.text(&self.entry()) + 2)
    }

    /// Word that work is finished matters only beside the to-do that it closes, and a pinned
    /// sentence only needs repeating after the rule that it lifts.
    pub(super) fn only_amends(&self) -> bool {
        self.is_pinned || matches!(self.statement, Some((StatementKind::Done, _)))
    }

    fn is_amended_by(&self, later: &Self) -> bool {
        let (Some((kind, topic)), Some((later_kind, later_topic))) =
            (&self.statement, &later.statement)
        else {
            return false;
        };
        // The assistant cannot lift what the user has laid down.
        (later.by_user || !self.kind.binds())
            && statements::amends((*kind, topic), (*later_kind, later_topic))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub id: usize,
    pub said: Arc<Said>,
    /// The ids of later entries that lift, change or close this one.
    pub amended_by: Vec<usize>,
    key: u64,
    /// Spares most entries a look at their topic when a later one is added.
    sketch: Sketch,
}

/// Stated facts in the order they were said, without repeats.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Statements {
    pub entries: Vec<Entry>,
    next_id: usize,
}

impl Statements {
    pub(super) fn add(&mut self, said: Said) {
        let id = self.next_id;
        self.next_id += 1;
        let words = said.text.to_lowercase();
        let key =
            name_key(words.trim_matches(|c: char| !c.is_alphanumeric())) ^ u64::from(said.by_user);
        // The later of two equal sentences stays, since a rule may have been lifted in between.
        let repeats = |entry: &Entry| entry.key == key && entry.said.kind == said.kind;
        let repeated = self
            .entries
            .iter()
            .position(repeats)
            .map(|place| self.entries.remove(place).id);
        let sketch = said.statement.as_ref().map(|(_, topic)| topic.sketch());
        let sketch = sketch.unwrap_or_default();
        for entry in &mut self.entries {
            let before = entry.amended_by.len();
            if let Some(repeated) = repeated {
                entry.amended_by.retain(|&amender| amender != repeated);
            }
            if entry.amended_by.len() < before
                || sketch.may_amend(entry.sketch) && entry.said.is_amended_by(&said)
            {
                entry.amended_by.push(id);
            }
        }
        if said.kind == FactKind::Permission && statements::retracts_last(&said.text) {
            let last = self
                .entries
                .iter()
                .rfind(|e| e.said.by_user && e.said.statement.is_some());
            let last_message = last.map(|entry| entry.said.message);
            let retracted = self
                .entries
                .iter_mut()
                .filter(|entry| Some(entry.said.message) == last_message);
            retracted.for_each(|entry| entry.amended_by.push(id));
        }
        self.entries.push(Entry {
            id,
            said: Arc::new(said),
            amended_by: Vec::new(),
            key,
            sketch,
        });
        if self.entries.len() > POOL + POOL / 4 {
            self.prune();
        }
    }

    /// Keeps the most valuable entries. One whose amendment is lost goes too.
    fn prune(&mut self) {
        let worth = |entry: &Entry| {
            let lasting = entry.said.kind.binds() || entry.said.kind == FactKind::Task;
            let age = (self.next_id - entry.id) as f32 / POOL as f32;
            if lasting {
                1.0 + entry.said.confidence
            } else {
                entry.said.confidence / (1.0 + age)
            }
        };
        let mut ranked: Vec<(f32, usize)> = self
            .entries
            .iter()
            .map(|entry| (worth(entry), entry.id))
            .collect();
        // Of equals, the task and the first rules are as likely to matter as the newest.
        let from_an_end = |id: usize| id.min(self.next_id - id);
        ranked.sort_by(|a, b| {
            b.0.total_cmp(&a.0)
                .then(from_an_end(a.1).cmp(&from_an_end(b.1)))
        });
        let mut kept: rustc_hash::FxHashSet<usize> =
            ranked.iter().take(POOL).map(|(_, id)| *id).collect();
        for entry in self.entries.iter().rev() {
            if entry
                .amended_by
                .iter()
                .any(|amender| !kept.contains(amender))
            {
                kept.remove(&entry.id);
            }
        }
        self.entries.retain(|entry| kept.contains(&entry.id));
    }

    /// The place of entry `place` and of all that amend it, directly or not.
    pub(super) fn with_amendments(&self, place: usize) -> Vec<usize> {
        self.amendments_while(place, |_| true).unwrap_or_default()
    }

    /// The same, or nothing as soon as one of them is not `accepted`. Among many like rules, each
    /// leads to most of the others.
    pub(super) fn amendments_while(
        &self,
        place: usize,
        mut accepted: impl FnMut(usize) -> bool,
    ) -> Option<Vec<usize>> {
        let mut places = accepted(place).then(|| vec![place])?;
        let mut is_reached = vec![false; self.entries.len()];
        let mut next = 0;
        while let Some(&current) = places.get(next) {
            for id in &self.entries[current].amended_by {
                if let Ok(found) = self.entries.binary_search_by_key(id, |entry| entry.id)
                    && !std::mem::replace(&mut is_reached[found], true)
                {
                    places.push(accepted(found).then_some(found)?);
                }
            }
            next += 1;
        }
        Some(places)
    }
}

pub(crate) fn speaker_of(role: Role) -> Option<Speaker> {
    match role {
        Role::User => Some(Speaker::User),
        Role::Assistant => Some(Speaker::Assistant),
        _ => None,
    }
}

/// The part of a message after the blocks that a client puts in front, such as `<environment>`.
pub(crate) fn own_words(text: &str) -> Range<usize> {
    let mut rest = text.trim();
    while let Some((tag, after)) = rest
        .strip_prefix('<')
        .and_then(|tagged| tagged.split_once('>'))
        && tag.len() < 40
        && tag.contains(['-', '_'])
        && !["task", "request", "query", "description", "instruction"]
            .iter()
            .any(|word| tag.ends_with(word))
        && let Some((_, after)) = after.split_once(&format!("</{tag}>"))
    {
        rest = after.trim_start();
    }
    let end = text.trim_end().len();
    end - rest.len()..end
}
