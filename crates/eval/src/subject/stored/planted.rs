//! The experiments' bounds can fail: a store that breaks a promise is caught.

use std::collections::BTreeSet;

use ctxmem_llm::Client;

use super::*;
use crate::record::Run;
use crate::{Experiment, Harness};

type Plant = fn(Box<dyn Subject>) -> Box<dyn Subject>;

/// A subject that changes or drops events before it acts on them.
struct Faulty(Box<dyn Subject>, fn(Event) -> Option<Event>);

#[async_trait]
impl Subject for Faulty {
    async fn push(&mut self, message: &Message) -> Result<(), Error> {
        self.0.push(message).await
    }

    async fn context(&mut self) -> Result<Seen, Error> {
        self.0.context().await
    }

    async fn context_for(&mut self, query: &str) -> Result<Seen, Error> {
        self.0.context_for(query).await
    }

    async fn perform(&mut self, event: &Event) -> Result<Option<Outcome>, Error> {
        match self.1(event.clone()) {
            Some(event) => self.0.perform(&event).await,
            None => Ok(None),
        }
    }
}

fn filed_under(mut event: Event, name: fn(&str) -> String) -> Option<Event> {
    if let Event::Enter { user, .. } = &mut event {
        *user = name(user);
    }
    Some(event)
}

async fn run(name: &str, arm: &str, plant: Plant) -> Run {
    let experiment = Experiment::built_in(name)
        .unwrap()
        .with_sessions(2)
        .with_facts(1);
    let mut harness = Harness::new(Client::offline());
    harness.plant = plant;
    harness
        .run(&experiment.only_arms(&[arm]).unwrap())
        .await
        .unwrap()
}

/// The kinds of the samples that failed for forbidden text.
fn leaks(run: &Run) -> Vec<&str> {
    let leaks = run
        .failures
        .iter()
        .filter(|failure| failure.why.contains("forbidden"));
    let kinds = leaks.map(|failure| run.questions[failure.question].kind.as_str());
    Vec::from_iter(BTreeSet::from_iter(kinds))
}

#[tokio::test]
async fn a_leaking_store_is_caught_and_the_honest_one_is_not() {
    let honest = run("isolation", "memory on", |subject| subject).await;
    assert_eq!((honest.faults.len(), leaks(&honest).len()), (0, 0));

    let by_prefix: Plant = |subject| {
        Box::new(Faulty(subject, |event| {
            filed_under(event, |user| user[..2].into())
        }))
    };
    let by_lower_case: Plant = |subject| {
        Box::new(Faulty(subject, |event| {
            filed_under(event, str::to_lowercase)
        }))
    };
    for plant in [by_prefix, by_lower_case] {
        let run = run("isolation", "memory on", plant).await;
        assert_eq!(
            leaks(&run),
            [
                "listing and search",
                "other user, other conversation",
                "other user, same conversation"
            ]
        );
        let faults = run.faults.iter().filter(|fault| fault.contains("`leaked`"));
        assert_eq!(faults.count(), 3, "{:?}", run.faults);
    }
}

#[tokio::test]
async fn a_store_that_does_not_forget_is_caught() {
    let heedless: Plant = |subject| {
        Box::new(Faulty(subject, |event| {
            Some(event).filter(|event| !matches!(event, Event::Forget { .. }))
        }))
    };
    let run = run("lifecycle", "every message", heedless).await;
    assert!(run.faults[0].contains("`leaked`"), "{:?}", run.faults);
    assert_eq!(
        leaks(&run),
        [
            "forgotten, in the store",
            "forgotten, new conversation",
            "forgotten, old conversation"
        ]
    );
}

#[tokio::test]
async fn a_fork_that_shares_its_original_is_caught() {
    let unforked: Plant = |subject| {
        Box::new(Faulty(subject, |event| {
            Some(event).filter(|event| *event != Event::Restart)
        }))
    };
    let run = run("checkpoints", "forking", unforked).await;
    assert_eq!(
        run.faults,
        [
            "forking at 3000: `fact` for `after the checkpoint` is 1, over 0",
            "forking at 3000: `fact` for `original: after the break` is 1, over 0",
        ]
    );
}
