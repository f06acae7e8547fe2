//! The user's lines of the log: requests, refusals, answers and the scorer's picks.

use ctxmem_extract::Place;
use ctxmem_extract::log::{Entry, Kind};
use ctxmem_extract::picks::Sentence;
use ctxmem_extract::scorer::LIKELY;
use ctxmem_extract::shorten::{around_typed, typed_bytes, with_code_on_one_line};
use ctxmem_text::{one_line, opening};

use super::labels::{fact_kind, label};
use super::page::Line;
use super::writer::Writer;
use crate::types::fact_kind::FactKind;
use crate::types::receipt::Fact;

/// A message of up to this size is seldom a paste.
const TYPED_BYTES: usize = 800;
/// What the pasted parts of a longer message get in the first pass.
const PASTE_BYTES: usize = 160;
/// What a request is cut to where that does not fit.
const MIN_REQUEST_BYTES: usize = 240;
/// The sizes that requests grow to where there is room, and how many of the newest do.
const LONG_REQUESTS: [(usize, usize); 3] = [(TYPED_BYTES, usize::MAX), (2_400, 8), (6_000, 3)];
/// A low estimate, for judging without a count whether all requests fit.
const BYTES_PER_TOKEN: usize = 3;
const MAX_OVERFLOW_BYTES: usize = 300;
/// After this many picks in a row that do not fit, the page is as good as full.
const MAX_MISSES: usize = 20;

/// Sentences of one message, with `…` wherever words are left out.
fn joined(sentences: &[&Sentence]) -> String {
    let mut words: Vec<&str> = Vec::new();
    let mut last: Option<&Sentence> = None;
    for sentence in sentences {
        let follows = last.is_some_and(|last| last.number + 1 == sentence.number);
        words.extend((sentence.has_more[0] && !follows).then_some("…"));
        words.push(&sentence.text);
        last = Some(sentence);
    }
    words.extend(last.filter(|last| last.has_more[1]).map(|_| "…"));
    words.join(" ")
}

impl<'a> Writer<'a> {
    /// The line of the user's words at `place`: its entry cut to `size`, and the `picks` that this
    /// leaves out.
    fn users_line(&self, place: Place, size: Option<usize>, picks: &[&Sentence]) -> Line {
        let is_users = |entry: &&&Entry| entry.place == place && !entry.kind.is_assistants();
        let entry = self.entries.iter().find(is_users);
        let fact = |pick: &&Sentence| self.fact(FactKind::Said, place, &pick.text);
        let said = picks.iter().map(fact);
        let Some((entry, size)) = entry.zip(size) else {
            let kind = entry.map_or(&Kind::Request, |entry| &entry.kind);
            let name = picks.first().and_then(|pick| pick.name.as_deref());
            let text = format!("{}: {}", label(kind, name, true), joined(picks));
            return self.line(place, 0, &text, said.collect());
        };
        let text = with_code_on_one_line(&around_typed(&entry.text, size));
        let (mut line, shown) = (self.spoken(entry, &text), one_line(&text));
        let mut rest = picks.to_vec();
        rest.retain(|pick| !shown.contains(pick.text.trim_end_matches('…')));
        if !rest.is_empty() {
            line.text += &format!("\nAmong what is left out: {}", joined(&rest));
        }
        if line.facts[0].kind == FactKind::Request {
            line.facts.extend(said);
        }
        line
    }

    /// Whether the words of the user's at `place` stand in the context outside the notes.
    fn is_in_place(&self, place: Place, text: &str) -> bool {
        self.shows(place, text) || self.is_pinned(place)
    }

    /// Offers the sentences that score at least `worth`, each together with the later ones on its
    /// subject, so that an old rule never stands without its change.
    pub(super) fn picks(&mut self, worth: f32, limit: usize) {
        let (picks, is_kept) = (&self.ledger.digest.picks, self.keeps(FactKind::Said));
        let (ranked, mut misses) = (picks.ranked().into_iter(), 0);
        for pick in ranked.take_while(|pick| is_kept && pick.worth >= worth) {
            if self.page.spent >= limit || misses == MAX_MISSES {
                return;
            }
            let picked = self.picked.get(&pick.place.index);
            let is_picked = picked.is_some_and(|all| all.contains(&pick));
            if is_picked || self.is_in_place(pick.place, &pick.text) {
                continue;
            }
            let mut group = picks.with_later(pick);
            // A pinned sentence is repeated here: pins stand before the notes, so it would read as older.
            group.retain(|sentence| !self.shows(sentence.place, &sentence.text));
            let (mut lines, mut picked) = (Vec::new(), Vec::new());
            for new in group.chunk_by(|a, b| a.place == b.place) {
                let place = new[0].place;
                let old = self.picked.get(&place.index).into_iter().flatten();
                let mut all: Vec<&Sentence> = old.chain(new).copied().collect();
                all.sort_by_key(|sentence| sentence.number);
                all.dedup();
                lines.push(self.users_line(place, self.sizes.get(&place.index).copied(), &all));
                picked.push((place.index, all));
            }
            if self.page.offer(lines, limit) {
                self.picked.extend(picked);
                misses = 0;
            } else {
                misses += 1;
            }
        }
    }

    /// The user's entries that do not stand in place, newest first.
    fn users_entries(&self) -> Vec<&'a Entry> {
        let is_wanted = |entry: &&Entry| {
            let is_request_in_place = entry.kind == Kind::Request && self.stays(entry.place);
            !entry.kind.is_assistants()
                && self.keeps(fact_kind(&entry.kind))
                && !is_request_in_place
                && !self.is_in_place(entry.place, &entry.text)
        };
        let newest_first = self.entries.iter().rev().copied();
        newest_first.filter(is_wanted).collect()
    }

    pub(super) fn has_room_for_every_request(&self, room: usize) -> bool {
        let entries = self.users_entries().into_iter();
        let sizes = entries.map(|entry| entry.text.len().min(TYPED_BYTES));
        let tokens: usize = sizes.map(|bytes| bytes / BYTES_PER_TOKEN + 8).sum();
        self.ledger.digest.log.is_whole() && tokens < room
    }

    fn offer_request(&mut self, entry: &Entry, size: usize, limit: usize) -> bool {
        let index = entry.place.index;
        let wanted = size.min(entry.text.len());
        if self.sizes.get(&index).is_some_and(|old| *old >= wanted) {
            return true;
        }
        let picks = self.picked.get(&index).map_or(&[][..], Vec::as_slice);
        let line = self.users_line(entry.place, Some(size), picks);
        let fits = self.page.offer([line], limit);
        if fits {
            self.sizes.insert(index, size);
        }
        fits
    }

    /// Requests, refusals and answers from the newest back, with none skipped. Pastes start small,
    /// so that they push out nothing that was typed.
    pub(super) fn requests(&mut self, limit: usize) {
        let entries = self.users_entries();
        for entry in &entries {
            let typed = match entry.text.len() {
                ..=TYPED_BYTES => TYPED_BYTES,
                _ => (typed_bytes(&entry.text) + PASTE_BYTES).min(TYPED_BYTES * 2 / 3),
            };
            let fits = self.offer_request(entry, typed, limit)
                || self.offer_request(entry, MIN_REQUEST_BYTES, limit);
            if !fits {
                return;
            }
        }
    }

    /// More of the long requests that are on the page.
    pub(super) fn long_requests(&mut self, limit: usize) {
        let mut entries = self.users_entries();
        entries.retain(|entry| self.sizes.contains_key(&entry.place.index));
        for (size, count) in LONG_REQUESTS {
            for entry in entries.iter().take(count) {
                self.offer_request(entry, size, limit);
            }
        }
    }

    /// The best-scored sentences, and in a log of turns the requests, that the context lacks.
    pub(super) fn overflow(&self, has_turns: bool) -> Vec<Fact> {
        let mut facts = Vec::new();
        let picks = self.ledger.digest.picks.ranked().into_iter();
        for pick in picks.take_while(|pick| pick.worth >= LIKELY && self.keeps(FactKind::Said)) {
            let line = self.log_text(pick.place);
            let is_on_page = line.is_some_and(|line| one_line(line).contains(&pick.text));
            if !is_on_page && !self.is_in_place(pick.place, &pick.text) {
                facts.push(self.fact(FactKind::Said, pick.place, &pick.text));
            }
        }
        for entry in self.users_entries() {
            if has_turns && self.log_text(entry.place).is_none() {
                let text = opening(&entry.text, MAX_OVERFLOW_BYTES);
                facts.push(self.fact(fact_kind(&entry.kind), entry.place, &text));
            }
        }
        facts.sort_by_key(|fact| fact.handle.range().start);
        facts
    }
}
