//! A fitter's work as bytes, from which it resumes without the old messages.

use std::ops::Range;

use ctxmem_budget::Tokenizer;
use ctxmem_message::Message;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::compaction::progress::Progress;
use crate::fitter::Fitter;
use crate::history::log::History;
use crate::history::partial::Extract;
use crate::search::CONTEXT_MESSAGES;
use crate::settings::Settings;
use crate::types::options::Summaries;

/// Raise this when what is saved changes within a release.
const FORMAT: u32 = 6;
/// Strategies that only cut read back this many budgets of talk, at most.
const BUDGETS_HELD: usize = 2;

/// What a [`Fitter`] had worked out: cut points, kept facts and the rolling summary. Its size is
/// bounded, whatever the length of the conversation.
///
/// It is a cache. If [`Snapshot::read`] or [`Snapshot::resume`] gives nothing, push the whole
/// conversation into a new fitter.
///
/// ```
/// use ctxmem_context::{Fitter, Message, Settings, Snapshot};
///
/// let log: Vec<Message> = (0..5_000).map(|n| Message::user(format!("Note {n}."))).collect();
/// let mut fitter = Fitter::new(Settings::new(500));
/// fitter.extend(log.clone());
/// fitter.fit()?;
/// let bytes = fitter.snapshot();
///
/// let snapshot = Snapshot::read(&bytes, Settings::new(500)).ok_or("other settings")?;
/// let runs = snapshot.runs().iter().map(|run| log[run.clone()].to_vec()).collect();
/// let resumed = snapshot.resume(runs).ok_or("other messages")?;
/// assert_eq!(resumed.len(), 5_000);
/// assert!(resumed.messages().len() < 1_000);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Snapshot {
    settings: Settings,
    saved: Saved<Progress>,
}

#[derive(Serialize, Deserialize)]
struct Saved<P> {
    /// An estimating tokenizer's margin, as reported usage has corrected it.
    margin: Option<f64>,
    summaries: Summaries,
    extract: Extract,
    progress: P,
}

impl Snapshot {
    /// A name for the snapshots that can be read under these settings, to keep several apart.
    pub fn key(settings: &Settings) -> u64 {
        let options = &settings.options;
        let mut counter = options.counter.clone();
        // An estimate's margin is saved, and so left out here.
        if counter.tokenizer().margin().is_some() {
            counter = counter.with_tokenizer(Tokenizer::estimate(0.0));
        }
        let made_under = (
            (env!("CARGO_PKG_VERSION"), FORMAT),
            (&counter, counter.tokenizer().identity(), &options.tools),
            (options.budget, options.memory_room, options.shares),
            (options.compact_at, options.compact_to, options.stand_in),
            (settings.strategy.name(), &options.shelf_life),
            (options.shows_handles, options.instruction_bytes),
        );
        xxh3_64(format!("{made_under:?}").as_bytes())
    }

    /// The snapshot in `bytes`, unless they are damaged, from another release, or were made under
    /// other settings. The working state, the date and the fresh start may differ.
    pub fn read(bytes: &[u8], mut settings: Settings) -> Option<Self> {
        let (body, seal) = bytes.split_last_chunk()?;
        if *seal != self::seal(body, &settings) {
            return None;
        }
        let saved: Saved<Progress> = postcard::from_bytes(body).ok()?;
        let options = &mut settings.options;
        if let Some(tokenizer) = saved.margin.map(Tokenizer::estimate) {
            options.counter = options.counter.clone().with_tokenizer(tokenizer);
        }
        options.summaries = saved.summaries;
        Some(Self { settings, saved })
    }

    /// The messages that resuming needs, counted from 0. The last run ends where the conversation
    /// did.
    pub fn runs(&self) -> &[Range<usize>] {
        &self.saved.extract.runs
    }

    /// A fitter from the messages of each of the [`runs`](Self::runs), unless they have changed.
    /// Push any newer messages, and fit it with [`Fitter::step`]: it asks for searches, for the
    /// old messages that it quotes, and on rare occasions for the whole history.
    pub fn resume(self, runs: Vec<Vec<Message>>) -> Option<Fitter> {
        let history = History::restore(self.saved.extract, runs, &self.settings.options)?;
        let mut fitter = Fitter::new(self.settings);
        fitter.history = history;
        fitter.memo.progress = self.saved.progress;
        Some(fitter)
    }
}

impl Fitter {
    /// The work of the fits so far, for [`Snapshot::read`]. It holds pieces of the conversation's
    /// text.
    pub fn snapshot(&self) -> Vec<u8> {
        // `Snapshot::read` refuses empty bytes, so the caller falls back to the whole history.
        let Some(mut bytes) = self.saved().and_then(|s| postcard::to_stdvec(&s).ok()) else {
            return Vec::new();
        };
        bytes.extend(seal(&bytes, &self.settings));
        bytes
    }

    fn saved(&self) -> Option<Saved<&Progress>> {
        let (history, options) = (&self.history, &self.settings.options);
        if history.is_stale {
            return None;
        }
        let (progress, len) = (&self.memo.progress, history.len());
        let reach = options.budget.saturating_mul(BUDGETS_HELD);
        let is_enough = |&start: &usize| history.talk_in(start..len).is_ok_and(|talk| talk > reach);
        let recent = (history.base()..len).rfind(is_enough).unwrap_or(0);
        let horizon = recent.min(progress.horizon().unwrap_or(len));
        let horizon = horizon.saturating_sub(CONTEXT_MESSAGES);
        Some(Saved {
            margin: options.counter.tokenizer().margin(),
            summaries: options.summaries,
            extract: history.extract(horizon, &progress.boundaries()).ok()?,
            progress,
        })
    }
}

/// A checksum that also covers all that the work depends on.
fn seal(body: &[u8], settings: &Settings) -> [u8; 8] {
    xxh3_64_with_seed(body, Snapshot::key(settings)).to_le_bytes()
}
