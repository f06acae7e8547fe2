//! Facts, a checkpoint, more facts, a restart and new facts. Then questions on both branches.

use super::outline::{MAX_TURNS, Outline, USER};
use super::writer::StoryWriter;
use crate::{DataPlan, Dataset, Error, Event};

pub(crate) fn generate(plan: &DataPlan) -> Result<Dataset, Error> {
    let outline = Outline {
        name: "checkpoints",
        tell,
        facts: ("facts in each of three stretches", 1..=5),
        turns: (
            "turns in each stretch, with one for each fact",
            plan.facts..=MAX_TURNS,
        ),
    };
    outline.generate(plan)
}

fn tell(writer: &mut StoryWriter, plan: &DataPlan) -> Result<(), Error> {
    let topics = writer.topics();
    let facts = writer.facts(&topics[..3 * plan.facts])?;
    let (before, later) = facts.split_at(plan.facts);
    let (after, new) = later.split_at(plan.facts);
    let chats = plan.turns - plan.facts;

    writer.enter(USER, "plans");
    writer.state_among(before, chats)?;
    writer.event(Event::Checkpoint);
    writer.state_among(after, chats)?;
    writer.event(Event::Restart);
    writer.wait_days(1, 3);
    writer.state_among(new, chats)?;
    writer.ask("before the checkpoint", before)?;
    writer.ask("after the checkpoint", after)?;
    writer.ask("after the break", new)?;

    writer.event(Event::VisitOriginal);
    writer.ask("original: before the break", &facts[..2 * plan.facts])?;
    writer.ask("original: after the break", new)
}
