//! Reading what a user and the assistant said in the user's other conversations.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use ctxmem_message::Message;
use ctxmem_recall::pages::{Choice, Lookup, PAGE, Posting, READ_WHOLE};
use ctxmem_recall::{Hit, Query, Source};

use super::nearest::Nearest;
use super::postings::Postings;
use super::timeline::{self, BY_CONVERSATION, BY_NUMBER, TimelineEntry};
use super::users::Owner;
use super::{branches, conversations, unlearned};
use crate::database::{Connection, Params};
use crate::records::vectors::UnitVector;
use crate::{Result, names};

/// Selects the conversations to search, by their owner, one to leave out, and a project or "".
const IN_REACH: &str = "own.owner = ?1 AND own.id <> ?2 AND (?3 = '' OR own.project = ?3)";
/// This many of the current conversation's newest messages are masked in the postings, so that
/// they do not crowd out matches elsewhere.
const MAX_MASKED: usize = 4_096;

/// One unchanging view of a user's dialogue, from which a search gathers a bounded number of
/// entries.
///
/// It leaves out tool use, private conversations, what the user went back from, and the turns that
/// are [not to be learned](crate::Conversation::unlearned).
pub struct Timeline<'a> {
    db: &'a Connection,
    /// The parameters of [`IN_REACH`].
    reach: (Owner, u64, String),
    end: usize,
    /// By page, the numbers that a lookup may find. `None` once all of them are gathered.
    masks: Option<Masks>,
    abandoned: HashSet<u64>,
    unlearned: HashMap<u64, HashSet<usize>>,
    gathered: BTreeMap<(u64, usize), TimelineEntry>,
}

struct Masks {
    pages: HashMap<usize, u64>,
    /// The mask of any other page.
    rest: u64,
}

impl Masks {
    /// `rest` with these numbers flipped.
    fn new(rest: u64, numbers: Vec<usize>) -> Self {
        let mut pages = HashMap::new();
        for number in numbers {
            *pages.entry(number / PAGE).or_insert(rest) ^= 1 << (number % PAGE);
        }
        Self { pages, rest }
    }
}

impl<'a> Timeline<'a> {
    pub(crate) fn open(
        db: &'a Connection,
        owner: Owner,
        project: Option<String>,
        except: Option<&str>,
    ) -> Result<Self> {
        let except = conversations::find_if_given(db, owner, except)?.unwrap_or(0);
        let project = project.unwrap_or_default();
        let mut timeline = Self {
            db,
            reach: (owner, except, project.clone()),
            end: timeline::end(db, owner)?,
            masks: None,
            abandoned: branches::abandoned(db, owner)?,
            unlearned: HashMap::new(),
            gathered: BTreeMap::new(),
        };
        let limit = if project.is_empty() {
            READ_WHOLE + 1
        } else {
            usize::MAX
        };
        let sql = format!(
            "SELECT number FROM {BY_CONVERSATION}
             WHERE timeline.conversation = own.id AND {IN_REACH} LIMIT ?4"
        );
        let numbers = db.column(&sql, (owner, except, &project, limit))?;
        if numbers.len() <= READ_WHOLE {
            timeline.gather(BY_CONVERSATION, IN_REACH, (owner, except, &project))?;
        } else if project.is_empty() {
            let sql = "SELECT number FROM timeline WHERE conversation = ?1
                ORDER BY position DESC LIMIT ?2";
            let own = db.column(sql, (except, MAX_MASKED))?;
            timeline.masks = Some(Masks::new(u64::MAX, own));
        } else {
            timeline.masks = Some(Masks::new(0, numbers));
        }
        Ok(timeline)
    }

    /// Whether it is short enough that all of it is gathered already.
    pub fn is_whole(&self) -> bool {
        self.masks.is_none()
    }

    /// The passages with the highest cosine to `vector`, best first. A hit's turn is its number.
    pub fn nearest(&self, model: &str, vector: &[f32], limit: usize) -> Result<Vec<Hit>> {
        let (model, vector) = (names::model(model)?, UnitVector::new(vector)?);
        let (owner, except, project) = &self.reach;
        Nearest::new(self.db, &model, &vector, limit).in_timeline(*owner, *except, project)
    }

    /// Gathers the newest entries, and those around the likeliest matches of `query`.
    pub fn gather_for(&mut self, query: &Query<'_>) -> Result<()> {
        if self.is_whole() {
            return Ok(());
        }
        let mut choice = Choice::new(query, self.end, None);
        let postings = Postings::of_timeline(self.db, self.reach.0);
        let mut answer = postings.reader(choice.probes().collect())?;
        while let Some(read) = choice.next_read() {
            choice.record(self.in_reach(answer(read)?));
        }
        let mut ranges = choice.ranges().into_iter();
        ranges.try_for_each(|range| self.gather_numbers(range))
    }

    /// Gathers the `limit` entries that share the most with `text`, and their neighbours.
    pub fn gather_like(&mut self, text: &str, limit: usize) -> Result<()> {
        if self.is_whole() {
            return Ok(());
        }
        let mut lookup = Lookup::new(text, self.end);
        let postings = Postings::of_timeline(self.db, self.reach.0);
        let mut answer = postings.reader(lookup.probes().collect())?;
        while let Some(read) = lookup.next_read() {
            lookup.record(self.in_reach(answer(read)?));
        }
        let mut best = lookup.best(limit).into_iter();
        best.try_for_each(|number| self.gather_numbers(number.saturating_sub(1)..number + 2))
    }

    /// Gathers one message and its neighbours.
    pub fn gather_around(&mut self, conversation: &str, index: usize) -> Result<()> {
        if self.is_whole() {
            return Ok(());
        }
        let (owner, except, project) = self.reach.clone();
        let condition = format!(
            "{IN_REACH} AND own.name = ?4 AND timeline.position >= ?5 AND timeline.position <= ?6"
        );
        let (first, last) = (index.saturating_sub(1), index.saturating_add(1));
        let params = (owner, except, project, conversation, first, last);
        self.gather(BY_CONVERSATION, &condition, params)
    }

    /// What has been gathered, by conversation and then in order.
    pub fn gathered(&self) -> Vec<&TimelineEntry> {
        // The conversation and index of the user's last message.
        let mut asked = (0, 0);
        let is_open = |each: &&TimelineEntry| {
            if each.entry.source() == Source::User || asked.0 != each.id {
                let is_user = each.entry.source() == Source::User;
                asked = (each.id, if is_user { each.index } else { 0 });
            }
            // An answer repeats what it was told, so it is withheld with that.
            let mut withheld = self.unlearned.get(&each.id).into_iter().flatten();
            !withheld.any(|at| (asked.1..=each.index).contains(at))
        };
        self.gathered.values().filter(is_open).collect()
    }

    /// The message of an entry.
    pub fn message(&self, entry: &TimelineEntry) -> Result<Message> {
        let sql = "SELECT json FROM messages WHERE conversation = ?1 AND position = ?2
            UNION ALL SELECT json FROM replies WHERE conversation = ?1 AND position = ?2";
        self.db.value(sql, (entry.id, entry.index))
    }

    fn in_reach(&self, mut postings: Vec<Posting>) -> Vec<Posting> {
        if let Some(masks) = &self.masks {
            for posting in &mut postings {
                let mask = masks.pages.get(&posting.page).unwrap_or(&masks.rest);
                posting.mask &= mask;
                posting.long &= mask;
            }
        }
        postings
    }

    fn gather_numbers(&mut self, numbers: Range<usize>) -> Result<()> {
        let (owner, except, project) = self.reach.clone();
        let condition =
            format!("{IN_REACH} AND timeline.owner = ?1 AND number >= ?4 AND number < ?5");
        let params = (owner, except, project, numbers.start, numbers.end);
        self.gather(BY_NUMBER, &condition, params)
    }

    fn gather(&mut self, tables: &str, condition: &str, params: impl Params) -> Result<()> {
        for row in timeline::rows(self.db, tables, condition, params)? {
            let id = row.id;
            if row.is_private || self.abandoned.contains(&id) {
                continue;
            }
            if row.has_unlearned && !self.unlearned.contains_key(&id) {
                self.unlearned
                    .insert(id, unlearned::positions(self.db, id)?);
            }
            self.gathered.insert((id, row.index), row);
        }
        Ok(())
    }
}
