//! More notes than a small memory holds. Each eviction policy has a kind of fact that suits it.

use super::bank::Sort;
use super::teller::with_value;
use super::{Outline, Teller, USER, share};
use crate::Error;
use crate::data::{Dataset, Event, Probe, StoreTest};
use crate::experiment::DataPlan;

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

fn tell(teller: &mut Teller, plan: &DataPlan) -> Result<(), Error> {
    let topics = teller.topics().into_iter();
    let (vital, ordinary): (Vec<_>, Vec<_>) = topics.partition(|topic| topic.sort == Sort::Vital);
    let vital = teller.facts(&vital[..plan.facts])?;
    let used = teller.facts(&ordinary[..plan.facts])?;
    teller.enter(USER, "notes");
    let old =
        (vital.iter().map(|fact| (fact, VITAL))).chain(used.iter().map(|fact| (fact, ORDINARY)));
    for (fact, importance) in teller.chance.shuffled(old) {
        note(teller, fact.text.clone(), importance);
    }

    // Some stories take two weeks and some three months, since importance fades with time.
    let gap = teller.chance.between(2, 15);
    let mut things = teller
        .chance
        .shuffled(&teller.bank.trivia.things)
        .into_iter();
    let mut trivia = Vec::new();
    for visit in 0..VISITS {
        teller.wait_days(gap, gap + 1);
        teller.enter(USER, &format!("visit-{}", visit + 1));
        // A mention names the value, so that a use does not hang on how well search does.
        for fact in teller.chance.shuffled(&used) {
            let mention = with_value(teller.chance.pick(&fact.topic.again)?, &fact.value);
            teller.state(&mention)?;
        }
        for thing in things.by_ref().take(share(plan.turns, VISITS, visit)) {
            trivia.push(note_trivia(teller, thing)?);
        }
    }

    teller.wait_days(1, 2);
    teller.enter(USER, "questions");
    // As many questions as of the other kinds, so that the mean favours no policy.
    let mut probes = teller
        .chance
        .shuffled(trivia.split_off(plan.turns - 2 * plan.facts));
    probes.truncate(plan.facts);
    for (kind, facts) in [("old, often used", used), ("important, never used", vital)] {
        for fact in facts {
            probes.push(teller.probe(kind, &fact)?);
        }
    }
    for probe in probes {
        teller.test(StoreTest::Held {
            kind: probe.kind.clone(),
            once: probe.accept.clone(),
            never: Vec::new(),
        });
        teller.put(probe);
    }
    Ok(())
}

fn note(teller: &mut Teller, text: String, importance: f32) {
    teller.wait_hours(1, 2);
    teller.event(Event::Remember { text, importance });
}

/// Gives the question that asks for the note.
fn note_trivia(teller: &mut Teller, thing: &str) -> Result<Probe, Error> {
    let form = teller.chance.pick(&teller.bank.trivia.forms)?;
    let value = teller.value(&form.values)?;
    note(
        teller,
        with_value(&form.say, &value).replace("<thing>", thing),
        TRIVIAL,
    );
    Ok(teller.probe_for("recent trivia", &form.ask.replace("<thing>", thing), &value))
}
