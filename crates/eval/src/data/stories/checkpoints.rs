//! Facts, a checkpoint, more facts, a restart and new facts. Then questions on both branches.

use super::{MOST_TURNS, Outline, Teller, USER};
use crate::Error;
use crate::data::{Dataset, Event};
use crate::experiment::DataPlan;

pub(crate) fn generate(plan: &DataPlan) -> Result<Dataset, Error> {
    let outline = Outline {
        name: "checkpoints",
        tell,
        facts: ("facts in each of three stretches", 1..=5),
        turns: (
            "turns in each stretch, with one for each fact",
            plan.facts..=MOST_TURNS,
        ),
    };
    outline.generate(plan)
}

fn tell(teller: &mut Teller, plan: &DataPlan) -> Result<(), Error> {
    let topics = teller.topics();
    let facts = teller.facts(&topics[..3 * plan.facts])?;
    let (before, later) = facts.split_at(plan.facts);
    let (after, new) = later.split_at(plan.facts);
    let chats = plan.turns - plan.facts;

    teller.enter(USER, "plans");
    teller.state_among(before, chats)?;
    teller.event(Event::Checkpoint);
    teller.state_among(after, chats)?;
    teller.event(Event::Restart);
    teller.wait_days(1, 3);
    teller.state_among(new, chats)?;
    teller.ask("before the checkpoint", before)?;
    teller.ask("after the checkpoint", after)?;
    teller.ask("after the break", new)?;

    teller.event(Event::VisitOriginal);
    teller.ask("original: before the break", &facts[..2 * plan.facts])?;
    teller.ask("original: after the break", new)
}
