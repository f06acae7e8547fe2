//! More notes than a small memory holds. Each eviction policy has a kind of fact that suits it.

use super::bank::Category;
use super::outline::{Outline, USER, share};
use super::writer::StoryWriter;
use super::writer::with_value;
use crate::{DataPlan, Dataset, Error, Event, Probe, StoreTest};

const VITAL: f32 = 0.9;
const ORDINARY: f32 = 0.5;
const TRIVIAL: f32 = 0.2;
/// The trivia come in this many visits.
const VISITS: usize = 6;

pub(crate) fn generate(plan: &DataPlan) -> Result<Dataset, Error> {
    let outline = Outline {
        name: "decay",
        tell,
        facts: (
            "facts that are often used, and those that are important",
            1..=4,
        ),
        turns: (
            "notes of trivia, with two recent ones for each fact",
            plan.facts.saturating_mul(2)..=40,
        ),
    };
    outline.generate(plan)
}

fn tell(writer: &mut StoryWriter, plan: &DataPlan) -> Result<(), Error> {
    let topics = writer.topics().into_iter();
    let (vital, ordinary): (Vec<_>, Vec<_>) =
        topics.partition(|topic| topic.category == Category::Vital);
    let vital = writer.facts(&vital[..plan.facts])?;
    let used = writer.facts(&ordinary[..plan.facts])?;
    writer.enter(USER, "notes");
    let old = vital
        .iter()
        .map(|fact| (fact, VITAL))
        .chain(used.iter().map(|fact| (fact, ORDINARY)));
    for (fact, importance) in writer.rng.shuffled(old) {
        note(writer, fact.text.clone(), importance);
    }

    // Some stories take two weeks and some three months, since importance fades with time.
    let gap = writer.rng.between(2, 15);
    let mut things = writer.rng.shuffled(&writer.bank.trivia.things).into_iter();
    let mut trivia = Vec::new();
    for visit in 0..VISITS {
        writer.wait_days(gap, gap + 1);
        writer.enter(USER, &format!("visit-{}", visit + 1));
        // A mention names the value, so that a use does not hang on how well search does.
        for fact in writer.rng.shuffled(&used) {
            let mention = with_value(writer.rng.pick(&fact.topic.again)?, &fact.value);
            writer.state(&mention)?;
        }
        for thing in things.by_ref().take(share(plan.turns, VISITS, visit)) {
            trivia.push(note_trivia(writer, thing)?);
        }
    }

    writer.wait_days(1, 2);
    writer.enter(USER, "questions");
    // As many questions as of the other kinds, so that the mean favours no policy.
    let mut probes = writer
        .rng
        .shuffled(trivia.split_off(plan.turns - 2 * plan.facts));
    probes.truncate(plan.facts);
    for (kind, facts) in [("old, often used", used), ("important, never used", vital)] {
        for fact in facts {
            probes.push(writer.probe(kind, &fact)?);
        }
    }
    for probe in probes {
        writer.test(StoreTest::Held {
            kind: probe.kind.clone(),
            once: probe.accept.clone(),
            never: Vec::new(),
        });
        writer.put(probe);
    }
    Ok(())
}

fn note(writer: &mut StoryWriter, text: String, importance: f32) {
    writer.wait_hours(1, 2);
    writer.event(Event::Remember { text, importance });
}

/// Gives the question that asks for the note.
fn note_trivia(writer: &mut StoryWriter, thing: &str) -> Result<Probe, Error> {
    let form = writer.rng.pick(&writer.bank.trivia.forms)?;
    let value = writer.value(&form.values)?;
    note(
        writer,
        with_value(&form.say, &value).replace("<thing>", thing),
        TRIVIAL,
    );
    Ok(writer.probe_for("recent trivia", &form.ask.replace("<thing>", thing), &value))
}
