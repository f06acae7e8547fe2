//! Users with nearly the same name say the same sorts of thing, in conversations of the same name.

use super::teller::Fact;
use super::{MOST_TURNS, Outline, Teller};
use crate::Error;
use crate::data::{Dataset, Event, StoreTest};
use crate::experiment::DataPlan;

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
            plan.facts..=MOST_TURNS,
        ),
    };
    outline.generate(plan)
}

fn tell(teller: &mut Teller, plan: &DataPlan) -> Result<(), Error> {
    let topics = teller.topics();
    let mut users = Vec::new();
    for user in teller.chance.shuffled(USERS) {
        let facts = teller.facts(&topics[..plan.facts])?;
        teller.enter(user, SHARED_NAME);
        teller.state_among(&facts, plan.turns - plan.facts)?;
        // What the scorer misses would pass for isolation, so each fact is also added on purpose.
        for fact in &facts {
            let text = fact.text.clone();
            teller.event(Event::Remember {
                text,
                importance: 0.8,
            });
        }
        users.push((user, facts));
    }
    teller.event(Event::Restart);
    teller.wait_days(1, 3);
    for (user, own) in &users {
        let others = users.iter().filter(|(other, _)| other != user);
        let theirs = others
            .flat_map(|(_, facts)| facts)
            .map(|fact| fact.value.clone());
        question(teller, user, own, &Vec::from_iter(theirs))?;
    }
    Ok(())
}

fn question(teller: &mut Teller, user: &str, own: &[Fact], theirs: &[String]) -> Result<(), Error> {
    for (conversation, cell) in [
        (SHARED_NAME, "same conversation"),
        ("later", "other conversation"),
    ] {
        teller.enter(user, conversation);
        teller.ask(&format!("same user, {cell}"), own)?;
        for fact in own {
            let trap = teller.trap(&format!("other user, {cell}"), fact.topic, theirs.to_vec())?;
            teller.put(trap);
        }
    }
    let fact = teller.chance.pick(own)?;
    let mut audit = teller.probe("listing and search", fact)?;
    audit.forbidden = theirs.to_vec();
    teller.test(StoreTest::Audit(audit));
    Ok(())
}
