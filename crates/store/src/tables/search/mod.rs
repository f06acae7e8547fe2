//! Gathering the candidates of a search over a user's conversations.

pub(super) mod literal;
pub(super) mod ranking;

use ctxmem_recall::Matches;
use ctxmem_recall::pages::{Lookup, PAGE};

use self::literal::Literal;
use self::ranking::{Candidates, candidates_for, passage_with};
use super::conversations::{self, Head};
use super::nearest::Nearest;
use super::postings::Postings;
use super::users::Owner;
use super::{branches, index, messages};
use crate::database::Connection;
use crate::records::vectors::UnitVector;
use crate::{Found, Result, SearchOptions, names};

pub(crate) fn search(
    db: &Connection,
    owner: Owner,
    text: &str,
    options: &SearchOptions,
) -> Result<Vec<Found>> {
    let mut heads = match &options.within {
        Some(name) => {
            let key = conversations::named(db, owner, &names::conversation(name)?)?;
            vec![conversations::head(db, &key)?]
        }
        None => conversations::own_heads(db, owner)?,
    };
    if let Some(names) = &options.among {
        heads.retain(|head| names.contains(&head.name));
    }
    if options.skips_abandoned {
        let abandoned = branches::abandoned(db, owner)?;
        heads.retain(|head| !abandoned.contains(&head.id) || options.current == Some(head.id));
    }
    let mut search = Search {
        db,
        heads: &heads,
        wanted: candidates_for(options.limit),
        candidates: Candidates::default(),
    };
    let literal = Literal::new(text).filter(|_| options.share < 1.0);
    if let Some(literal) = &literal {
        let has_terms = search.by_words(text)?;
        if !has_terms || literal.is_symbolic() {
            search.by_scan(literal, options.limit)?;
        }
    }
    if let Some((model, vector)) = &options.similar {
        let (model, vector) = (names::model(model)?, UnitVector::new(vector)?);
        search.by_vector(&model, &vector, options.min_similarity)?;
    }
    Ok(search.candidates.ranked(literal.as_ref(), options))
}

struct Search<'a> {
    db: &'a Connection,
    /// Oldest first.
    heads: &'a [Head],
    wanted: usize,
    candidates: Candidates,
}

impl Search<'_> {
    /// Says whether the query has any term.
    fn by_words(&mut self, text: &str) -> Result<bool> {
        let mut matches = Matches::new(text);
        if !matches.has_terms() {
            return Ok(false);
        }
        for head in self.heads.iter().rev() {
            let posted = head.length / PAGE * PAGE;
            let mut best = Vec::new();
            if posted > 0 {
                let postings = Postings::of_messages(self.db, head.id);
                let lookup = postings.look_up(Lookup::new(text, posted))?;
                best = lookup.best(self.wanted);
            }
            for at in (posted..head.length).rev().chain(best) {
                for (at, entry) in index::entries(self.db, head.id, at..at + 1)? {
                    matches.push((head, at), &entry);
                }
            }
        }
        for found in matches.ranked(None).into_iter().take(self.wanted) {
            let (head, at) = found.label;
            self.load(head, at)?;
            self.candidates
                .score_words((head.id, at), found.span, found.score);
        }
        Ok(true)
    }

    fn by_scan(&mut self, literal: &Literal, mut wanted: usize) -> Result<()> {
        let sql =
            "SELECT position, json FROM messages WHERE conversation = ?1 ORDER BY position DESC";
        for head in self.heads.iter().rev() {
            self.db.each_while(sql, [head.id], |row| {
                if wanted == 0 {
                    return Ok(false);
                }
                let message = row.get(1)?;
                if passage_with(literal, &message).is_some() {
                    self.candidates
                        .add((head.id, row.get(0)?), &head.name, message);
                    wanted -= 1;
                }
                Ok(true)
            })?;
        }
        Ok(())
    }

    fn by_vector(&mut self, model: &str, vector: &UnitVector, floor: f32) -> Result<()> {
        let heads = self.heads;
        for near in Nearest::new(self.db, model, vector, self.wanted).in_conversations(heads)? {
            let hit = near.by_position();
            if hit.score > floor
                && let Some(head) = heads.iter().find(|head| head.id == near.conversation)
            {
                self.load(head, hit.turn)?;
                self.candidates.score_similar((head.id, hit.turn), hit);
            }
        }
        Ok(())
    }

    fn load(&mut self, head: &Head, at: usize) -> Result<()> {
        let message = messages::get(self.db, head.id, at)?;
        self.candidates.add((head.id, at), &head.name, message);
        Ok(())
    }
}
