//! Keyword search over memories. A memory's id stands where a message's position would.

use std::collections::{BTreeMap, HashSet};

use ctxmem_recall::pages::{Lookup, PAGE};
use ctxmem_recall::{Document, Entry, Matches};
use ctxmem_text::{Analyzer, NormalForm};

use super::read;
use super::selection::Selection;
use crate::database::{Bind, Connection};
use crate::tables::index::PAGES_AT_ONCE;
use crate::tables::postings::Postings;
use crate::tables::search::literal::Literal;
use crate::tables::search::ranking::{candidates_for, literal_first};
use crate::tables::users::{self, Owner};
use crate::{Filter, Memory, MemoryId, Result, Scored};

/// After this many tries for each candidate wanted, it is quicker to list what the filter passes.
const TRIES_PER_CANDIDATE: usize = 16;
/// A word that more memories hold says too little to be worth reading all its postings.
const MAX_HOLDERS: usize = 4_096;
/// No further word is read after this many postings of rarer ones.
const ENOUGH_POSTINGS: usize = 2_048;

pub(crate) fn add<'a>(
    db: &Connection,
    owner: Owner,
    texts: impl IntoIterator<Item = (MemoryId, &'a str)>,
) -> Result<()> {
    in_batches(texts, |entries| {
        Postings::of_memories(db, owner).add(entries)
    })
}

pub(super) fn remove<'a>(
    db: &Connection,
    owner: Owner,
    texts: impl IntoIterator<Item = (MemoryId, &'a str)>,
) -> Result<()> {
    in_batches(texts, |entries| {
        Postings::of_memories(db, owner).remove(entries)
    })
}

/// How search sees the text of a memory.
fn entry(text: &str, analyzer: &mut Analyzer) -> Entry {
    Entry::new(Document::new(text, ctxmem_recall::Source::User), analyzer)
}

fn in_batches<'a>(
    texts: impl IntoIterator<Item = (MemoryId, &'a str)>,
    write: impl Fn(&[(usize, Entry)]) -> Result<()>,
) -> Result<()> {
    let mut analyzer = Analyzer::default();
    let analyse = |(id, text): (MemoryId, _)| (id.get() as usize, entry(text, &mut analyzer));
    let mut entries = texts.into_iter().map(analyse).peekable();
    while entries.peek().is_some() {
        write(&Vec::from_iter(entries.by_ref().take(PAGES_AT_ONCE * PAGE)))?;
    }
    Ok(())
}

pub(crate) fn rebuild(db: &Connection) -> Result<()> {
    db.run("DELETE FROM memory_postings", ())?;
    for owner in db.column::<Owner>("SELECT id FROM users", ())? {
        let sql = "SELECT id, text FROM memories WHERE owner = ?1";
        let texts: Vec<(MemoryId, String)> = db.pairs(sql, [owner])?;
        add(db, owner, texts.iter().map(|(id, text)| (*id, &**text)))?;
    }
    Ok(())
}

pub(crate) fn search(
    db: &Connection,
    owner: Owner,
    text: &str,
    filter: &Filter,
    limit: usize,
    may_scan: bool,
) -> Result<Vec<Scored>> {
    let Some(literal) = Literal::new(text) else {
        return Ok(Vec::new());
    };
    let selection = Selection::new(db, owner, filter)?;
    let mut matches = Matches::new(text);
    let mut exact = Vec::new();
    if may_scan && (!matches.has_terms() || literal.is_symbolic()) {
        exact = scan(db, &selection, limit, |text| literal.find(text).is_some())?;
    }
    let end = users::last_memory(db, owner)? as usize + 1;
    let (postings, wanted) = (Postings::of_memories(db, owner), candidates_for(limit));
    let (mut lookup, is_whole) = look_up_rare(postings, text, end)?;
    let mut found = candidates(db, &selection, &lookup, wanted, may_scan && is_whole)?;
    if found.len() < wanted && !is_whole {
        lookup = postings.look_up(Lookup::new(text, end))?;
        found = candidates(db, &selection, &lookup, wanted, may_scan)?;
    }
    let mut analyzer = Analyzer::default();
    for (id, text) in found {
        matches.push(id, &entry(&text, &mut analyzer));
        exact.extend(literal.find(&text).map(|_| id));
    }
    let ranked = matches.ranked(Some(&lookup)).into_iter();
    let scores: BTreeMap<_, _> = ranked.map(|found| (found.label, found.score)).collect();
    read::get_scored(db, owner, literal_first(scores, exact, limit))
}

/// Looks up `text`, but reads only the newest postings of common words, and says whether that was
/// all of them. Common words still count in ranking what the rare ones find.
fn look_up_rare(postings: Postings<'_>, text: &str, end: usize) -> Result<(Lookup, bool)> {
    let (mut lookup, mut common) = (Lookup::new(text, end), HashSet::new());
    let mut answer = postings.reader(lookup.probes().collect())?;
    let mut total = 0;
    while let Some(read) = lookup.next_read() {
        // Every word is sampled first, and then the rarest are read on.
        if common.contains(&read.key) || total > ENOUGH_POSTINGS {
            return Ok((lookup, false));
        }
        let found = answer(read)?;
        let holders: usize = found.iter().map(|p| p.mask.count_ones() as usize).sum();
        let unread = found.last().map_or(0, |oldest| oldest.page);
        let sampled = read.before.saturating_sub(unread).max(1);
        if holders * unread / sampled > MAX_HOLDERS {
            common.insert(read.key);
        }
        total += found.len();
        lookup.record(found);
    }
    Ok((lookup, true))
}

/// The ids and texts of the best memories of a lookup that pass the filter.
fn candidates(
    db: &Connection,
    selection: &Selection,
    lookup: &Lookup,
    wanted: usize,
    may_scan: bool,
) -> Result<Vec<(usize, String)>> {
    let sql = format!(
        "SELECT id, text FROM memories WHERE {} AND id = ?",
        selection.condition
    );
    let load = |mut ids: &[usize]| -> Result<Vec<_>> {
        let mut found = Vec::new();
        while found.len() < wanted && !ids.is_empty() {
            let (next, rest) = ids.split_at(ids.len().min(wanted - found.len()));
            let params = Vec::from_iter(next.iter().map(|id| selection.params(&[id.value()])));
            let rows = db.all_for_each(&sql, &params, |row| Ok((row.get(0)?, row.get(1)?)))?;
            found.extend(rows.into_iter().flatten());
            ids = rest;
        }
        Ok(found)
    };
    let tries = wanted.saturating_mul(TRIES_PER_CANDIDATE);
    let best = lookup.best(tries);
    let found = load(&best)?;
    if found.len() == wanted || best.len() < tries || !may_scan {
        return Ok(found);
    }
    let sql = format!("SELECT id {}", selection.rows(None));
    let passing: HashSet<usize> = HashSet::from_iter(db.column(&sql, selection.params(&[]))?);
    load(&lookup.best_of(wanted, |id| passing.contains(&id)))
}

pub(crate) fn completing(
    db: &Connection,
    owner: Owner,
    typed: &str,
    filter: &Filter,
    limit: usize,
) -> Result<Vec<Memory>> {
    let typed = NormalForm::of(typed);
    let completes = |text: &str| {
        let form = NormalForm::of(text);
        let mut starts = form.words().iter().map(|word| word.normal.start);
        starts.any(|start| form.as_str()[start..].starts_with(typed.as_str()))
    };
    let mut ids = Vec::new();
    if !typed.as_str().is_empty() {
        ids = scan(db, &Selection::new(db, owner, filter)?, limit, completes)?;
    }
    let ids = ids.into_iter().map(|id| MemoryId::new(id as u64));
    read::get_all(db, owner, ids.collect())
}

/// The newest memories whose text `is_wanted`.
fn scan(
    db: &Connection,
    selection: &Selection,
    limit: usize,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<usize>> {
    let sql = format!("SELECT id, text {} ORDER BY id DESC", selection.rows(None));
    let mut found = Vec::new();
    db.each_while(&sql, selection.params(&[]), |row| {
        if is_wanted(row.get(1)?) {
            found.push(row.get(0)?);
        }
        Ok(found.len() < limit)
    })?;
    Ok(found)
}
