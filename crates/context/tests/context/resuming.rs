//! A fitter that resumes from a snapshot, without the old messages.

use ctxmem_context::{
    Context, Draft, Error, Fitter, Message, Need, Settings, Snapshot, Step, Stop, Strategy, View,
    strategy,
};
use ctxmem_message::Role;

use crate::conversations::{buried, busywork, fitter, small_talk, text};

/// A log, and a fitter that is put away and resumed before every fit.
pub(crate) struct Stored {
    settings: Settings,
    /// Holds every message, and stands in for a store's index.
    pub(crate) whole: Fitter,
    snapshot: Vec<u8>,
    pub(crate) rereads: usize,
    pub(crate) held: usize,
}

impl Stored {
    pub(crate) fn new(settings: Settings) -> Self {
        Self {
            whole: Fitter::new(settings.clone()),
            settings,
            snapshot: Vec::new(),
            rereads: 0,
            held: 0,
        }
    }

    fn resume(&mut self) -> Fitter {
        let log = self.whole.messages();
        let Some(snapshot) = Snapshot::read(&self.snapshot, self.settings.clone()) else {
            assert!(self.snapshot.is_empty());
            return fitter(self.settings.clone(), log);
        };
        let runs: Vec<_> = snapshot
            .runs()
            .iter()
            .map(|run| log[run.clone()].to_vec())
            .collect();
        self.held = runs.iter().map(Vec::len).sum();
        let mut resumed = snapshot.resume(runs).unwrap();
        resumed.extend(log[resumed.len()..].iter().cloned());
        resumed
    }

    pub(crate) fn fit(&mut self) -> Result<Context, Error> {
        self.fit_after(|_| {})
    }

    fn fit_after(&mut self, change: impl Fn(&mut Fitter)) -> Result<Context, Error> {
        let mut resumed = self.resume();
        change(&mut resumed);
        loop {
            match resumed.step()? {
                Step::Done(context) => {
                    self.snapshot = resumed.snapshot();
                    return Ok(*context);
                }
                Step::Need(Need::Search(request)) => {
                    resumed.supply_hits(&request, self.whole.search(&request, &[], 0.0));
                }
                Step::Need(Need::Messages(wanted)) => {
                    let log = self.whole.messages();
                    let opener =
                        |index| (0..=index).rfind(|&i: &usize| log[i].role() != Role::Tool);
                    let groups = wanted.iter().flat_map(|&i| opener(i).unwrap_or(0)..=i);
                    let indexes: std::collections::BTreeSet<usize> = groups.collect();
                    let time =
                        |index: usize| log[..=index].iter().rev().find_map(Message::local_time);
                    resumed
                        .supply_messages(indexes.into_iter().map(|i| (i, log[i].clone(), time(i))));
                }
                Step::Need(Need::History) => {
                    self.rereads += 1;
                    resumed.supply_history(self.whole.messages().to_vec());
                }
                Step::Need(need) => panic!("{need:?}"),
            }
        }
    }
}

fn long_talk() -> Vec<Message> {
    let mut messages = vec![Message::system("Be careful.")];
    messages.extend(buried(
        &["Never touch db/migrations.", "The gate code is 4417."],
        "Build it.",
    ));
    messages[40] = messages[40].clone().with_pinned(true);
    messages.extend(busywork(60));
    messages.extend(small_talk(600));
    messages.push(Message::user("What is the gate code?"));
    messages
}

#[test]
fn every_strategy_resumes_to_the_same_context_from_few_messages() {
    let messages = long_talk();
    for strategy in strategy::all().into_iter().filter(|s| s.name() != "buffer") {
        let settings = Settings::new(1_200).with_strategy(strategy.clone());
        let mut stored = Stored::new(settings);
        for batch in messages.chunks(23) {
            stored.whole.extend(batch.iter().cloned());
            let (resumed, whole) = (stored.fit().unwrap(), stored.whole.fit().unwrap());
            assert_eq!(text(&resumed), text(&whole), "{}", strategy.name());
            let json = |context: &Context| serde_json::to_value(&context.receipt).unwrap();
            assert_eq!(json(&resumed), json(&whole), "{}", strategy.name());
        }
        assert_eq!(stored.rereads, 0, "{}", strategy.name());
        assert!(
            stored.held < 500,
            "{} held {}",
            strategy.name(),
            stored.held
        );
    }
}

fn stored_talk() -> Stored {
    let mut stored = Stored::new(Settings::new(1_200));
    stored.whole.extend(long_talk());
    stored.fit().unwrap();
    stored
}

#[test]
fn a_new_budget_has_the_history_read_once() {
    let mut stored = stored_talk();
    let context = stored.fit_after(|fitter| fitter.set_budget(900)).unwrap();
    stored.whole.set_budget(900);
    assert_eq!(text(&context), text(&stored.whole.fit().unwrap()));
    assert_eq!(stored.rereads, 1);
}

/// Copies one old message into a note.
struct OldMessage(usize);

impl Strategy for OldMessage {
    fn name(&self) -> &str {
        "old-message"
    }

    fn draft(&self, view: &mut View) -> Result<Draft, Stop> {
        let words = view.message(self.0).map_or("not loaded", Message::text);
        Ok(Draft::new().note(words))
    }
}

#[test]
fn a_strategy_that_reads_a_message_that_is_not_loaded_is_called_again_with_all() {
    let messages = long_talk();
    let index = messages.len() / 2;
    let mut stored = Stored::new(Settings::new(1_200).with_strategy(OldMessage(index)));
    stored.whole.extend(messages.clone());
    stored.fit().unwrap();
    let resumed = text(&stored.fit().unwrap());
    assert_eq!(stored.rereads, 1);
    assert!(resumed.contains(messages[index].text()), "{resumed}");
}

#[test]
fn a_new_state_and_a_fresh_start_need_no_old_messages() {
    let mut stored = stored_talk();
    let state = format!("# Goal\n{}", "Ship the gate. ".repeat(80));
    let context = stored.fit_after(|fitter| fitter.set_state(&state)).unwrap();
    assert!(text(&context).contains(state.trim()) && context.receipt.tokens <= 1_200);

    let start = stored.whole.len();
    stored
        .whole
        .push(Message::user("Remind me of the gate code."));
    stored.whole.start_afresh(start);
    for _ in 0..30 {
        let context = stored
            .fit_after(|fitter| fitter.start_afresh(start))
            .unwrap();
        assert_eq!(text(&context), text(&stored.whole.fit().unwrap()));
        stored.whole.extend(small_talk(10));
    }
    assert_eq!(stored.rereads, 0);
}

#[test]
fn a_snapshot_is_refused_when_it_is_damaged_or_made_for_something_else() {
    let Stored {
        snapshot, whole, ..
    } = stored_talk();
    let read = |bytes: &[u8], budget| Snapshot::read(bytes, Settings::new(budget));
    assert!(read(&snapshot, 1_201).is_none());
    assert!(read(&snapshot[1..], 1_200).is_none());
    assert!(read(&[], 1_200).is_none());

    let snapshot = read(&snapshot, 1_200).unwrap();
    let mut log = whole.messages().to_vec();
    log[0] = Message::system("Be careless.");
    let runs = snapshot
        .runs()
        .iter()
        .map(|run| log[run.clone()].to_vec())
        .collect();
    assert!(snapshot.resume(runs).is_none());
}
