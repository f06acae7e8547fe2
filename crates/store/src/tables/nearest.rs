//! Finding the passages that are nearest to a vector: a scan of their codes, and then the exact
//! cosines of the best.

use std::collections::HashSet;
use std::ops::Range;

use ctxmem_recall::Hit;

use super::codes::{Codes, read_page};
use super::conversations::Head;
use super::users::Owner;
use crate::Result;
use crate::database::{Bind, Connection, Value};
use crate::records::codes::{Probe, Shortlist};
use crate::records::vectors::UnitVector;

/// Keys in one statement. It is fixed, so that the statement is prepared once.
pub(super) const KEYS_AT_ONCE: usize = 64;
/// Up to this many conversations are scanned one by one. For more, one statement reads the user's.
const FEW: usize = 32;

/// A conversation's id, a message's position and a passage's number.
type Key = (u64, u64, u32);

/// A passage with its cosine.
pub(super) struct Near {
    pub(super) conversation: u64,
    position: usize,
    /// Its message's place in the timeline, if that is dialogue.
    number: Option<usize>,
    span: Range<usize>,
    score: f32,
}

impl Near {
    pub(super) fn by_position(&self) -> Hit {
        Hit::new(self.position, self.span.clone(), self.score)
    }
}

/// One search. Its results come best first, and of equals the newest.
pub(crate) struct Nearest<'a> {
    db: &'a Connection,
    model: &'a str,
    query: &'a UnitVector,
    limit: usize,
    shortlist: Shortlist<Key>,
}

impl<'a> Nearest<'a> {
    pub(crate) fn new(
        db: &'a Connection,
        model: &'a str,
        query: &'a UnitVector,
        limit: usize,
    ) -> Self {
        Self {
            db,
            model,
            query,
            limit,
            shortlist: Shortlist::new(Shortlist::<Key>::len_for(limit)),
        }
    }

    /// Among the messages `0..before` of one conversation.
    pub(crate) fn in_conversation(mut self, head: &Head, before: usize) -> Result<Vec<Hit>> {
        self.scan_one(head, before)?;
        Ok(self.rescore()?.iter().map(Near::by_position).collect())
    }

    /// Among these conversations, which are one user's.
    pub(super) fn in_conversations(mut self, heads: &[Head]) -> Result<Vec<Near>> {
        if heads.len() <= FEW {
            for head in heads {
                self.scan_one(head, head.length)?;
            }
        } else {
            let ids: HashSet<u64> = heads.iter().map(|head| head.id).collect();
            self.scan_many(heads[0].owner, "", &[], |id| ids.contains(&id))?;
        }
        self.rescore()
    }

    /// Among the dialogue of a project's conversations, or with "" of all, but for the conversation
    /// `except`. A hit's turn is its number in the timeline.
    pub(super) fn in_timeline(
        mut self,
        owner: Owner,
        except: u64,
        project: &str,
    ) -> Result<Vec<Hit>> {
        let condition = "AND dialogue AND own.id <> ?4 AND (?5 = '' OR own.project = ?5)";
        let values = [except.value(), project.value()];
        self.scan_many(owner, condition, &values, |_| true)?;
        let hit = |near: Near| Some(Hit::new(near.number?, near.span, near.score));
        Ok(self.rescore()?.into_iter().filter_map(hit).collect())
    }

    fn scan_one(&mut self, head: &Head, before: usize) -> Result<()> {
        let visit = |at, passage, score| self.shortlist.push(score, (head.id, at, passage));
        Codes::of_messages(self.db, head.id).scan(self.model, self.query, 0..before as u64, visit)
    }

    fn scan_many(
        &mut self,
        owner: Owner,
        condition: &str,
        values: &[Value<'_>],
        is_wanted: impl Fn(u64) -> bool,
    ) -> Result<()> {
        let sql = format!(
            "SELECT own.id, page, codes FROM conversations AS own CROSS JOIN message_codes
             WHERE own.owner = ?1 AND message_codes.owner = own.id
               AND model = ?2 AND dimensions = ?3 {condition}"
        );
        let (probe, dimensions) = (Probe::new(self.query), self.query.dimensions());
        let own = [owner.value(), self.model.value(), dimensions.value()];
        self.db.each(&sql, [&own, values].concat(), |row| {
            let id = row.get(0)?;
            if is_wanted(id) {
                for (at, code) in read_page(row.get(1)?, row.get(2)?, dimensions) {
                    let key = (id, at, code.passage);
                    self.shortlist.push(probe.score(&code), key);
                }
            }
            Ok(())
        })
    }

    fn rescore(self) -> Result<Vec<Near>> {
        let key = "(CAST(? AS BIGINT), CAST(? AS BIGINT), CAST(? AS BIGINT))";
        let sql = include_str!("sql/rescore.sql").replace("{keys}", &[key; KEYS_AT_ONCE].join(","));
        let mut found = Vec::new();
        for keys in self.shortlist.into_keys().chunks(KEYS_AT_ONCE) {
            let mut params = Vec::new();
            for (conversation, position, passage) in keys {
                params.extend([conversation.value(), position.value(), passage.value()]);
            }
            params.resize(3 * KEYS_AT_ONCE, Value::Null);
            params.extend([self.query.value(), self.model.value()]);
            found.extend(self.db.all(&sql, params, |row| {
                Ok(Near {
                    conversation: row.get(0)?,
                    position: row.get(1)?,
                    number: row.get(2)?,
                    span: row.get(3)?..row.get(4)?,
                    score: row.get(5)?,
                })
            })?);
        }
        let place = |near: &Near| (near.conversation, near.position);
        found.sort_by(|a, b| {
            let by_score = b.score.total_cmp(&a.score).then(place(b).cmp(&place(a)));
            by_score.then(a.span.start.cmp(&b.span.start))
        });
        found.truncate(self.limit);
        Ok(found)
    }
}
