//! Taking in many messages at once, while a second thread indexes and counts ahead.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{OnceLock, mpsc};

use ctxmem_message::{Message, Role};

use crate::compaction::finished_turns::MAX_TURNS;
use crate::history::log::History;
use crate::search::Keywords;
use crate::second_thread;
use crate::settings::Settings;

/// A history with more bytes than this for each token of the budget is unlikely to fit.
const BYTES_PER_TOKEN: usize = 5;

/// Pushes all of `messages`. If they are long, a second thread indexes those that a search will
/// need, and then counts from the end until the two threads meet.
pub(crate) fn extend(
    history: &mut History,
    keywords: &mut Keywords,
    messages: Vec<Message>,
    settings: &Settings,
) {
    let options = &settings.options;
    history.reserve(messages.len());
    if !second_thread::pays_for(options, messages.iter().map(Message::text)) {
        for message in messages {
            history.push(message, options);
        }
        return;
    }
    let to_index = match history.len() {
        0 => sure_to_be_searched(&messages, settings),
        _ => 0,
    };
    if to_index > 0 {
        *keywords = Keywords::default();
    }
    let costs = vec![OnceLock::new(); messages.len()];
    let (counter, reached) = (history.counter.clone(), AtomicUsize::new(0));
    // Only intake can tell whether a message may be quoted.
    let (sender, quotable) = mpsc::channel();
    let ahead = || {
        let is_behind = |_: &_| reached.load(Ordering::Relaxed) < messages.len();
        let pairs = messages[..to_index].iter().zip(quotable);
        for (message, is_quotable) in pairs.take_while(is_behind) {
            keywords.push(message, is_quotable);
        }
        let is_ahead = |&place: &usize| place > reached.load(Ordering::Relaxed);
        for place in (0..messages.len()).rev().take_while(is_ahead) {
            costs[place].get_or_init(|| counter.message(&messages[place]));
        }
    };
    second_thread::beside(ahead, || {
        // It moves here so that a panic closes it too, and the other thread is not left waiting.
        let sender = sender;
        for (place, message) in messages.iter().enumerate() {
            history.push_counted(message.clone(), costs[place].get().copied(), options);
            reached.store(place + 1, Ordering::Relaxed);
            if let Some(row) = history.quoted(place).filter(|_| place < to_index) {
                _ = sender.send(row.action.is_quotable());
            }
        }
    });
    if to_index > 0 {
        keywords.mark_covered(history);
    }
}

/// How many of the first `messages` every search of the next fit will cover. The index cannot go
/// back, and a fit may search for the requests of some finished turns too.
fn sure_to_be_searched(messages: &[Message], settings: &Settings) -> usize {
    let options = &settings.options;
    let bytes: usize = messages.iter().map(|message| message.text().len()).sum();
    let searches = settings.strategy.searches()
        && options.allows_recall()
        && !options.outside_search
        && bytes / BYTES_PER_TOKEN > options.budget;
    let mut requests = (0..messages.len()).filter(|&place| messages[place].role() == Role::User);
    let earliest = requests.nth_back(MAX_TURNS).filter(|_| searches);
    earliest.unwrap_or(0)
}
