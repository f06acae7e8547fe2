//! An agent's project, from the text banks in `templates/project`: a goal, constraints and decisions,
//! then bulky tool work with side investigations, then questions on all of them.

use ctxmem_message::{Message, ToolCall};
use serde::Deserialize;
use serde_json::json;

use crate::generate::rng::Rng;
use crate::generate::series::{Templater, series, within};
use crate::generate::template::Slots;
use crate::{Case, DataPlan, Dataset, Error, Event, Probe, Step};

const BANKS: [&str; 2] = [
    include_str!("../../templates/project/en.toml"),
    include_str!("../../templates/project/zh.toml"),
];
const MAX_TURNS: usize = 400;
const TURNS_PER_PHASE: usize = 8;
const ROWS_PER_CHORE: [usize; 2] = [10, 26];
const ROWS_PER_SIDE_LOG: [usize; 2] = [80, 130];
const LOOKALIKES_PER_SIDE_LOG: usize = 3;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Bank {
    system: String,
    agreed: Vec<String>,
    chores: Vec<String>,
    reports: Vec<String>,
    rows: Vec<String>,
    slots: Slots,
    goal: Fact,
    constraint: Vec<Fact>,
    decision: Vec<Fact>,
    detail: Vec<Fact>,
    side: Vec<Fact>,
}

/// Templates, in which `<v>` is the value and `<other>` a look-alike. Each kind uses some of them.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Fact {
    request: String,
    file: String,
    says: String,
    lookalike: String,
    concludes: String,
    value: String,
    asks: String,
}

enum Work<'a> {
    Chore,
    /// A chore whose output has a line that nobody remarks on.
    Detail(&'a Fact),
    Side(&'a Fact),
}

struct Writer<'a> {
    bank: &'a Bank,
    templater: Templater<'a>,
    case: Case,
    said: usize,
    probes: Vec<Probe>,
}

/// `facts` is the number of questions of each kind, and `turns` the number of tool rounds.
pub(crate) fn generate(plan: &DataPlan) -> Result<Dataset, Error> {
    series("project", plan, BANKS, |bank, rng| case(plan, bank, rng))
}

fn case(plan: &DataPlan, bank: &Bank, mut rng: Rng) -> Result<Case, Error> {
    let kinds = [&bank.constraint, &bank.decision, &bank.detail, &bank.side];
    let (facts, max) = (plan.facts, kinds.map(Vec::len).into_iter().min());
    within("facts (of each kind)", facts, 1..=max.unwrap_or(0))?;
    within("turns (of tool work)", plan.turns, 2 * facts..=MAX_TURNS)?;
    let [constraints, decisions, details, sides] =
        kinds.map(|kind| rng.shuffled(kind).into_iter().take(facts));
    let work = details.map(Work::Detail).chain(sides.map(Work::Side));
    let work = work.chain(std::iter::repeat_with(|| Work::Chore));
    let work = rng.shuffled(work.take(plan.turns));

    let mut writer = Writer {
        bank,
        templater: Templater::new(&bank.slots, rng),
        case: Case::default(),
        said: 0,
        probes: Vec::new(),
    };
    writer.say(Message::system(&bank.system));
    writer.instruct(&bank.goal)?;
    for constraint in constraints {
        let rule = writer.instruct(constraint)?;
        writer.case.rules.push(rule);
    }
    for decision in decisions {
        writer.say(Message::user(&decision.request));
        let decided = writer.state("decision", decision, writer.said)?;
        writer.say(Message::assistant(decided));
    }
    for (turn, work) in work.into_iter().enumerate() {
        if turn % TURNS_PER_PHASE == 0 {
            writer.case.steps.push(Step::Do(Event::TakeStock));
        }
        match work {
            Work::Chore => writer.chore(None)?,
            Work::Detail(fact) => writer.chore(Some(fact))?,
            Work::Side(fact) => writer.investigate(fact)?,
        }
    }
    let mut case = writer.case;
    case.steps.extend(writer.probes.into_iter().map(Step::Ask));
    Ok(case)
}

impl Writer<'_> {
    fn say(&mut self, message: Message) {
        self.case.steps.push(Step::Say(message));
        self.said += 1;
    }

    /// The words that state a fact in message `at`. Its question is saved for the end.
    fn state(&mut self, kind: &str, fact: &Fact, at: usize) -> Result<String, Error> {
        let (value, other) = (
            self.templater.unique(&fact.value)?,
            self.templater.unique(&fact.value)?,
        );
        let words = self
            .templater
            .write(&fact.says, &[("v", &value), ("other", &other)])?;
        self.probes.push(Probe {
            kind: kind.into(),
            query: fact.asks.clone(),
            answer: value.clone(),
            evidence: vec![at],
            accept: spellings(value),
            ..Probe::default()
        });
        Ok(words)
    }

    /// A line like the newest fact's, whose value would be a wrong answer.
    fn lookalike(&mut self, fact: &Fact) -> Result<String, Error> {
        let other = self.templater.unique(&fact.value)?;
        let line = self.templater.write(&fact.lookalike, &[("other", &other)]);
        if let Some(probe) = self.probes.last_mut() {
            probe.lookalikes.extend(spellings(other));
        }
        line
    }

    fn instruct(&mut self, fact: &Fact) -> Result<String, Error> {
        let words = self.state("goal or constraint", fact, self.said)?;
        let agreed = self.templater.one_of(&self.bank.agreed, &[])?;
        self.say(Message::user(&words));
        self.say(Message::assistant(agreed));
        Ok(words)
    }

    fn chore(&mut self, detail: Option<&Fact>) -> Result<(), Error> {
        let service = self.templater.write("<service>", &[])?;
        let given = [("service", service.as_str())];
        let request = self.templater.one_of(&self.bank.chores, &given)?;
        self.say(Message::user(request));
        let mut lines = self.rows(ROWS_PER_CHORE, &given)?;
        if let Some(fact) = detail {
            lines.push(self.state("old detail", fact, self.said + 1)?);
            lines.push(self.lookalike(fact)?);
        }
        self.read(&service, lines);
        let report = self.templater.one_of(&self.bank.reports, &given)?;
        self.say(Message::assistant(report));
        Ok(())
    }

    fn investigate(&mut self, fact: &Fact) -> Result<(), Error> {
        self.say(Message::user(&fact.request));
        self.case.steps.push(Step::Do(Event::SideWork {
            goal: fact.request.clone(),
            material: fact.file.clone(),
        }));
        let mut lines = self.rows(ROWS_PER_SIDE_LOG, &[])?;
        lines.push(self.state("side conclusion", fact, self.said + 2)?);
        for _ in 0..LOOKALIKES_PER_SIDE_LOG {
            lines.push(self.lookalike(fact)?);
        }
        self.read(&fact.file, lines);
        let value = self.probes.last().map_or("", |probe| &probe.answer);
        let conclusion = self.templater.write(&fact.concludes, &[("v", value)])?;
        self.say(Message::assistant(conclusion));
        Ok(())
    }

    fn rows(&mut self, count: [usize; 2], given: &[(&str, &str)]) -> Result<Vec<String>, Error> {
        let count = self.templater.rng.between(count[0], count[1]);
        (0..count)
            .map(|_| self.templater.one_of(&self.bank.rows, given))
            .collect()
    }

    /// A tool round. Each line starts with a random time, so sorting scatters the facts.
    fn read(&mut self, log: &str, mut lines: Vec<String>) {
        let id = format!("call_{}", self.said);
        let call = ToolCall::new(&id, "read_log", json!({"log": log}).to_string());
        lines.sort_unstable();
        self.say(Message::assistant("").with_tool_calls(vec![call]));
        self.say(Message::tool_result(id, lines.join("\n")));
    }
}

/// A figure may be written with a comma for its thousands.
fn spellings(value: String) -> Vec<String> {
    let figure = value.parse::<usize>().ok();
    let grouped = figure.map(|figure| format!("{},{:03}", figure / 1_000, figure % 1_000));
    [value].into_iter().chain(grouped).collect()
}
