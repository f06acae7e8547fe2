//! The spoken lines of the log: the user's words, and the assistant's outcomes and plans.

use ctxmem_extract::Place;
use ctxmem_extract::log::{Entry, Kind, MAX_ENTRY_BYTES};
use ctxmem_extract::picks::Sentence;
use ctxmem_extract::scorer::LIKELY;
use ctxmem_extract::shorten::{
    agreed_part, around_typed, ends, gist, is_short_reply, with_code_on_one_line,
};
use ctxmem_extract::work::Progress;
use ctxmem_text::{one_line, opening};

use super::FactKind;
use super::page::Line;
use super::writer::Writer;
use crate::frame::Heading;
use crate::receipt::Fact;

pub(super) const REQUEST_BELOW: &str = "(in full below; the next lines came after it)";
const UNFINISHED: &str = " (mid-turn)";
const REFUSED: &str = "user refused ";
const WITH_WORDS: &str = ", with";
const ANSWERED: &str = "user answered your questions";
const APPROVED: &str = "plan that the user approved";

/// A message of up to this size is seldom a paste.
const TYPED_BYTES: usize = 800;
/// What a request is cut to where that does not fit, and what it grows to where there is room.
const MIN_REQUEST_BYTES: usize = 240;
const LONG_REQUEST_BYTES: [usize; 2] = [2_400, 6_000];
const PROPOSAL_BYTES: [usize; 4] = [6_000, 4_000, 3_200, 2_000];
const GIST_BYTES: [usize; 5] = [2_400, 1_400, 800, 400, 200];
const AGREED_BYTES: usize = 400;
/// For each of three passes, what the newest outcome may have and what the oldest keep.
const OUTCOME_BYTES: [(usize, usize); 3] = [(160, 160), (1_400, 300), (3_000, 600)];
/// With no task list to tell, a plan counts as under way for this many more requests.
const PLAN_REQUESTS: usize = 3;
const BYTES_PER_TOKEN: usize = 3;
const MAX_OVERFLOW_BYTES: usize = 300;

fn label(kind: &Kind, name: Option<&str>, has_words: bool) -> String {
    match kind {
        Kind::Request => name.unwrap_or("user").to_owned(),
        Kind::Outcome { is_final } => {
            let who = name.map_or("you".into(), |name| format!("you ({name})"));
            who + if *is_final { "" } else { UNFINISHED }
        }
        Kind::Refusal { call } => {
            format!("{REFUSED}{call}{}", if has_words { WITH_WORDS } else { "" })
        }
        Kind::Answer => ANSWERED.into(),
        Kind::Plan => APPROVED.into(),
    }
}

/// The kind, the name and the words of a spoken line.
pub(super) fn read_line(line: &str) -> Option<(Kind, Option<&str>, &str)> {
    if let Some(refused) = line.strip_prefix(REFUSED) {
        let (call, words) = refused.split_once(&format!("{WITH_WORDS}: "))?;
        return Some((Kind::Refusal { call: call.into() }, None, words));
    }
    let (label, words) = line.split_once(": ")?;
    read_label(label).map(|(kind, name)| (kind, name, words))
}

/// The kind and the name behind a [`label`], unless it is a call's or a tool's.
fn read_label(label: &str) -> Option<(Kind, Option<&str>)> {
    let (who, is_final) = (
        label.trim_end_matches(UNFINISHED),
        !label.ends_with(UNFINISHED),
    );
    let named = who
        .strip_prefix("you (")
        .map(|name| name.trim_end_matches(')'));
    Some(match who {
        _ if who == "you" || named.is_some() => (Kind::Outcome { is_final }, named),
        ANSWERED => (Kind::Answer, None),
        APPROVED => (Kind::Plan, None),
        _ if who.starts_with("call ") || who.starts_with("tool ") => return None,
        _ => (Kind::Request, Some(who).filter(|who| *who != "user")),
    })
}

fn fact_kind(kind: &Kind) -> FactKind {
    match kind {
        Kind::Request => FactKind::Request,
        Kind::Outcome { .. } => FactKind::Outcome,
        Kind::Refusal { .. } | Kind::Answer => FactKind::Said,
        Kind::Plan => FactKind::Plan,
    }
}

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
    fn spoken(&self, entry: &Entry, text: &str) -> Line {
        let label = self.relative(&label(&entry.kind, entry.name.as_deref(), !text.is_empty()));
        let fact = self.ledger.fact(
            fact_kind(&entry.kind),
            entry.place,
            if text.is_empty() { &label } else { text },
        );
        let line = if text.is_empty() {
            label
        } else {
            format!("{label}: {text}")
        };
        self.line(entry.place, 0, &line, vec![fact])
    }

    /// The line of the user's words at `place`: its entry cut to `size`, and the `picks` that this
    /// leaves out.
    fn users_line(&self, place: Place, size: Option<usize>, picks: &[&Sentence]) -> Line {
        let entry = self
            .entries
            .iter()
            .find(|e| e.place == place && !e.kind.is_assistants());
        let text = entry
            .zip(size)
            .map(|(entry, size)| with_code_on_one_line(&around_typed(&entry.text, size)));
        let shown = one_line(text.as_deref().unwrap_or_default());
        let mut rest = picks.to_vec();
        rest.retain(|pick| !shown.contains(pick.text.trim_end_matches('…')));
        let said = picks
            .iter()
            .map(|pick| self.ledger.fact(FactKind::Said, place, &pick.text));
        let mut line = match entry.zip(text) {
            Some((entry, text)) => self.spoken(entry, &text),
            None => {
                let name = picks.first().and_then(|pick| pick.name.as_deref());
                let label = label(
                    entry.map_or(&Kind::Request, |entry| &entry.kind),
                    name,
                    true,
                );
                return self.line(
                    place,
                    0,
                    &format!("{label}: {}", joined(picks)),
                    said.collect(),
                );
            }
        };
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

    /// The best sentences of at least this `worth`, each only together with its later ones.
    pub(super) fn picks(&mut self, worth: f32, limit: usize) {
        let picks = &self.ledger.digest.picks;
        let ranked = picks
            .ranked()
            .into_iter()
            .take_while(|pick| pick.worth >= worth);
        for pick in ranked
            .filter(|_| self.keeps(FactKind::Said))
            .collect::<Vec<_>>()
        {
            let is_picked = self
                .picked
                .get(&pick.place.index)
                .is_some_and(|all| all.contains(&pick));
            if is_picked || self.is_in_place(pick.place, &pick.text) || self.page.spent >= limit {
                continue;
            }
            let mut group = picks.with_later(pick);
            // A pin stands before the notes, so it cannot serve as their later word.
            group.retain(|sentence| !self.shows(sentence.place, &sentence.text));
            let by_message = group.chunk_by(|a, b| a.place == b.place).map(|new| {
                let old = self.picked.get(&new[0].place.index).into_iter().flatten();
                let mut all: Vec<&Sentence> = old.chain(new).copied().collect();
                all.sort_by_key(|sentence| sentence.number);
                all.dedup();
                (new[0].place, all)
            });
            let by_message: Vec<(Place, Vec<&Sentence>)> = by_message.collect();
            let line = |(place, all): &(Place, Vec<&Sentence>)| {
                self.users_line(*place, self.sizes.get(&place.index).copied(), all)
            };
            let lines: Vec<Line> = by_message.iter().map(line).collect();
            if self.page.offer(lines, limit) {
                self.picked.extend(
                    by_message
                        .into_iter()
                        .map(|(place, all)| (place.index, all)),
                );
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
        self.entries
            .iter()
            .rev()
            .copied()
            .filter(is_wanted)
            .collect()
    }

    pub(super) fn has_room_for_every_request(&self, room: usize) -> bool {
        let sizes = self
            .users_entries()
            .into_iter()
            .map(|entry| entry.text.len().min(TYPED_BYTES));
        let tokens: usize = sizes.map(|bytes| bytes / BYTES_PER_TOKEN + 8).sum();
        self.ledger.digest.log.is_whole() && tokens < room
    }

    fn offer_request(&mut self, entry: &Entry, size: usize, limit: usize) -> bool {
        let index = entry.place.index;
        if self
            .sizes
            .get(&index)
            .is_some_and(|old| *old >= size.min(entry.text.len()))
        {
            return true;
        }
        let picks = self.picked.get(&index).map_or(&[][..], Vec::as_slice);
        let fits = self
            .page
            .offer([self.users_line(entry.place, Some(size), picks)], limit);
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
            let is_typed = entry.text.len() <= TYPED_BYTES;
            let fits = is_typed && self.offer_request(entry, TYPED_BYTES, limit)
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
        for (size, count) in [
            (TYPED_BYTES, usize::MAX),
            (LONG_REQUEST_BYTES[0], 8),
            (LONG_REQUEST_BYTES[1], 3),
        ] {
            for entry in entries.iter().take(count) {
                self.offer_request(entry, size, limit);
            }
        }
    }

    /// The outcomes that do not stand in place, newest first, each with the request that followed
    /// it. They end where the requests on the page do.
    fn outcomes_and_replies(&self) -> Vec<(&'a Entry, Option<&'a str>)> {
        let (mut found, mut reply) = (Vec::new(), None);
        for entry in self
            .entries
            .iter()
            .rev()
            .filter(|_| self.keeps(FactKind::Outcome))
        {
            let is_gone = !self.stays(entry.place) && !self.is_pinned(entry.place);
            match entry.kind {
                Kind::Request => reply = Some(entry.text.as_str()),
                // The steps tell of a turn that is still going on.
                Kind::Outcome { is_final } if is_gone && (is_final || reply.is_some()) => {
                    found.push((*entry, reply));
                }
                _ => {}
            }
        }
        found
    }

    fn has_its_request(&self, outcome: &Entry) -> bool {
        let mut earlier = self
            .entries
            .iter()
            .rev()
            .skip_while(|e| e.place.index >= outcome.place.index);
        earlier
            .find(|entry| entry.kind == Kind::Request)
            .is_some_and(|request| {
                self.sizes.contains_key(&request.place.index)
                    || self.stays(request.place)
                    || self.is_pinned(request.place)
            })
    }

    /// Offers `text` for an entry of the assistant's, unless the page has a longer form.
    fn offer_form(&mut self, entry: &Entry, text: &str, limit: usize) -> bool {
        let line = self.spoken(entry, text);
        text.is_empty() || self.page.offer_longer(line, limit)
    }

    /// What the current request answers. A short reply means nothing without it, so then it stands
    /// as it was written, where it fits.
    pub(super) fn last_outcome(&mut self, limit: usize) {
        let outcomes = self.outcomes_and_replies();
        let is_final = |(entry, _): &&(&Entry, _)| entry.kind == Kind::Outcome { is_final: true };
        let Some(&(entry, reply)) = outcomes.iter().find(is_final) else {
            return;
        };
        let newer = self
            .entries
            .iter()
            .filter(|other| other.place.index > entry.place.index);
        let is_current = newer.filter(|other| other.kind == entry.kind).count() == 0;
        let proposals = PROPOSAL_BYTES
            .iter()
            .filter(|_| is_current && reply.is_some_and(is_short_reply));
        let proposals = proposals.map(|&size| with_code_on_one_line(&ends(&entry.text, size)));
        let gists = GIST_BYTES.iter().skip(usize::from(!is_current) * 2);
        let gists = gists.map(|&size| gist(&entry.text, reply, size));
        for text in proposals.chain(gists) {
            if self.offer_form(entry, &text, limit) {
                return;
            }
        }
    }

    /// What each reply on the page agreed to or chose.
    pub(super) fn agreements(&mut self, limit: usize) {
        for (entry, reply) in self.outcomes_and_replies() {
            let Some(text) =
                reply.and_then(|reply| agreed_part(&entry.text, reply, AGREED_BYTES / 2))
            else {
                continue;
            };
            if !self.has_its_request(entry) || !self.offer_form(entry, &text, limit) {
                return;
            }
        }
    }

    /// Outcomes from the newest back, each shorter than the one after it. None is skipped, so an old
    /// finding never stands without the one that corrected it.
    pub(super) fn outcomes(&mut self, limit: usize, pass: usize) {
        let (newest, oldest) = OUTCOME_BYTES[pass];
        for (age, (entry, reply)) in self.outcomes_and_replies().into_iter().enumerate() {
            let mut size = (2 * newest / (age + 2)).max(oldest);
            if reply.is_some_and(is_short_reply) && pass > 0 {
                size = size.max(AGREED_BYTES);
            }
            let text = gist(&entry.text, reply, size);
            let is_shown = self
                .page
                .text((Heading::Log, entry.place.index, 0))
                .is_some();
            if !self.has_its_request(entry) || !self.offer_form(entry, &text, limit) && !is_shown {
                return;
            }
        }
    }

    /// The approved plan: as a unit while it is being carried out, and in a line afterwards.
    pub(super) fn plan(&mut self, limit: usize) {
        let plan = self.entries.iter().find(|entry| entry.kind == Kind::Plan);
        let Some(&plan) =
            plan.filter(|plan| self.keeps(FactKind::Plan) && !self.shows(plan.place, &plan.text))
        else {
            return;
        };
        let later = self
            .entries
            .iter()
            .filter(|entry| entry.place.index > plan.place.index);
        let requests = later.filter(|entry| entry.kind == Kind::Request).count();
        let tasks = self.ledger.digest.work.tasks.all().iter();
        let mut tasks = tasks
            .filter(|task| task.place.index > plan.place.index)
            .peekable();
        let is_under_way = match tasks.peek() {
            Some(_) => requests == 0 || tasks.any(|task| task.progress != Progress::Done),
            None => requests <= PLAN_REQUESTS,
        };
        let whole = is_under_way.then(|| with_code_on_one_line(&plan.text));
        let sizes = [MAX_ENTRY_BYTES / 2].into_iter().chain(GIST_BYTES);
        let sizes = sizes.filter(|&size| is_under_way || size <= AGREED_BYTES);
        for text in whole
            .into_iter()
            .chain(sizes.map(|size| gist(&plan.text, None, size)))
        {
            if self.offer_form(plan, &text, limit) {
                return;
            }
        }
    }

    /// The best-scored sentences, and in a log of turns the requests, that the context lacks.
    pub(super) fn overflow(&self, has_turns: bool) -> Vec<Fact> {
        let on_page = |place: Place| self.page.text((Heading::Log, place.index, 0));
        let picks = self.ledger.digest.picks.ranked().into_iter();
        let picks = picks.take_while(|pick| pick.worth >= LIKELY && self.keeps(FactKind::Said));
        let picks = picks.filter(|pick| {
            let is_on_page =
                on_page(pick.place).is_some_and(|line| one_line(line).contains(&pick.text));
            !is_on_page && !self.is_in_place(pick.place, &pick.text)
        });
        let picks = picks.map(|pick| self.ledger.fact(FactKind::Said, pick.place, &pick.text));
        let entries = self.users_entries().into_iter();
        let entries = entries.filter(|entry| has_turns && on_page(entry.place).is_none());
        let entries = entries.map(|entry| {
            self.ledger.fact(
                fact_kind(&entry.kind),
                entry.place,
                &opening(&entry.text, MAX_OVERFLOW_BYTES),
            )
        });
        let mut facts: Vec<Fact> = picks.chain(entries).collect();
        facts.sort_by_key(|fact| fact.handle.range().start);
        facts
    }
}
