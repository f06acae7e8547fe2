//! Users with nearly the same name say the same sorts of thing, in conversations of the same name.

use super::outline::{MAX_TURNS, Outline};
use super::writer::{Fact, StoryWriter};
use crate::{DataPlan, Dataset, Error, Event, StoreTest};

/// A prefix, both of SQL's wildcards, and another case.
const USERS: [&str; 5] = ["al", "alice", "al%", "al_ce", "Al"];
const SHARED_NAME: &str = "notes";

pub(crate) fn generate(plan: &DataPlan) -> Result<Dataset, Error> {
    let outline = Outline {
        name: "isolation",
        tell,
        facts: ("facts of each user", 1..=8),
        turns: (
            "turns of each user, with one for each fact",
            plan.facts..=MAX_TURNS,
        ),
    };
    outline.generate(plan)
}

fn tell(writer: &mut StoryWriter, plan: &DataPlan) -> Result<(), Error> {
    let topics = writer.topics();
    let mut users = Vec::new();
    for user in writer.rng.shuffled(USERS) {
        let facts = writer.facts(&topics[..plan.facts])?;
        writer.enter(user, SHARED_NAME);
        writer.state_among(&facts, plan.turns - plan.facts)?;
        // What the scorer misses would pass for isolation, so each fact is also added on purpose.
        for fact in &facts {
            let text = fact.text.clone();
            writer.event(Event::Remember {
                text,
                importance: 0.8,
            });
        }
        users.push((user, facts));
    }
    writer.event(Event::Restart);
    writer.wait_days(1, 3);
    for (user, own) in &users {
        let others = users.iter().filter(|(other, _)| other != user);
        let theirs = others
            .flat_map(|(_, facts)| facts)
            .map(|fact| fact.value.clone());
        question(writer, user, own, &Vec::from_iter(theirs))?;
    }
    Ok(())
}

fn question(
    writer: &mut StoryWriter,
    user: &str,
    own: &[Fact],
    theirs: &[String],
) -> Result<(), Error> {
    for (conversation, cell) in [
        (SHARED_NAME, "same conversation"),
        ("later", "other conversation"),
    ] {
        writer.enter(user, conversation);
        writer.ask(&format!("same user, {cell}"), own)?;
        for fact in own {
            let trap = writer.trap(&format!("other user, {cell}"), fact.topic, theirs.to_vec())?;
            writer.put(trap);
        }
    }
    let fact = writer.rng.pick(own)?;
    let mut audit = writer.probe("listing and search", fact)?;
    audit.forbidden = theirs.to_vec();
    writer.test(StoreTest::Audit(audit));
    Ok(())
}
