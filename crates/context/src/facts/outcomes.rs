//! The assistant's lines of the log: outcomes, what the user agreed to, and the approved plan.

use ctxmem_extract::log::{Entry, Kind, MAX_ENTRY_BYTES};
use ctxmem_extract::shorten::{agreed_part, ends, gist, is_short_reply, with_code_on_one_line};
use ctxmem_extract::work::Progress;

use super::writer::Writer;
use crate::types::fact_kind::FactKind;

/// The sizes that are tried in turn for a proposal as it was written, and for the gist of a text.
const PROPOSAL_BYTES: [usize; 4] = [6_000, 4_000, 3_200, 2_000];
const GIST_BYTES: [usize; 5] = [2_400, 1_400, 800, 400, 200];
/// What an outcome keeps if a short reply, such as "yes", agreed to it.
const AGREED_BYTES: usize = 400;
/// For each of three passes, what the newest outcome may have and what the oldest keep.
const OUTCOME_BYTES: [(usize, usize); 3] = [(160, 160), (1_400, 300), (3_000, 600)];
/// Where no task list shows its progress, a plan counts as under way for this many more requests.
const PLAN_REQUESTS: usize = 3;

impl<'a> Writer<'a> {
    /// The outcomes that do not stand in place, newest first, each with the request that followed
    /// it. They end where the requests on the page do.
    fn outcomes_and_replies(&self) -> Vec<(&'a Entry, Option<&'a str>)> {
        let (mut found, mut reply) = (Vec::new(), None);
        let is_kept = self.keeps(FactKind::Outcome);
        for entry in self.entries.iter().rev().filter(|_| is_kept) {
            let is_gone = !self.stays(entry.place) && !self.is_pinned(entry.place);
            match entry.kind {
                Kind::Request => reply = Some(entry.text.as_str()),
                // A turn that is still going on is told by its steps instead.
                Kind::Outcome { is_final } if is_gone && (is_final || reply.is_some()) => {
                    found.push((*entry, reply));
                }
                _ => {}
            }
        }
        found
    }

    fn has_its_request(&self, outcome: &Entry) -> bool {
        let is_earlier =
            |e: &&&Entry| e.kind == Kind::Request && e.place.index < outcome.place.index;
        self.entries
            .iter()
            .rfind(is_earlier)
            .is_some_and(|request| {
                let place = request.place;
                self.sizes.contains_key(&place.index) || self.stays(place) || self.is_pinned(place)
            })
    }

    /// Offers `text` for an entry of the assistant's, unless the page has a longer form.
    fn offer_form(&mut self, entry: &Entry, text: &str, limit: usize) -> bool {
        let line = self.spoken(entry, text);
        text.is_empty() || self.page.offer_longer(line, limit)
    }

    /// Offers the assistant's last answer. A short reply to it, such as "do 2", means nothing
    /// alone, so then the answer stands as it was written if that fits.
    pub(super) fn last_outcome(&mut self, limit: usize) {
        let outcomes = self.outcomes_and_replies();
        let is_final = |(entry, _): &&(&Entry, _)| entry.kind == Kind::Outcome { is_final: true };
        let Some(&(entry, reply)) = outcomes.iter().find(is_final) else {
            return;
        };
        let is_current = self.count_after(entry.place, &entry.kind) == 0;
        let is_proposal = is_current && reply.is_some_and(is_short_reply);
        let proposals = PROPOSAL_BYTES.iter().filter(|_| is_proposal);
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
            let is_shown = self.log_text(entry.place).is_some();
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
        let requests = self.count_after(plan.place, &Kind::Request);
        let tasks = self.ledger.digest.work.tasks.all().iter();
        let tasks = Vec::from_iter(tasks.filter(|task| task.place.index > plan.place.index));
        let is_under_way = if tasks.is_empty() {
            requests <= PLAN_REQUESTS
        } else {
            requests == 0 || tasks.iter().any(|task| task.progress != Progress::Done)
        };
        let whole = is_under_way.then(|| with_code_on_one_line(&plan.text));
        let sizes = [MAX_ENTRY_BYTES / 2].into_iter().chain(GIST_BYTES);
        let sizes = sizes.filter(|&size| is_under_way || size <= AGREED_BYTES);
        let gists = sizes.map(|size| gist(&plan.text, None, size));
        for text in whole.into_iter().chain(gists) {
            if self.offer_form(plan, &text, limit) {
                return;
            }
        }
    }
}
