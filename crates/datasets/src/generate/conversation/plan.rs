//! What each turn of a conversation is for, decided before any text is written.

use super::bank::{Bank, Mention, Pair, Source, Subject};
use super::values::{Value, Values};
use crate::generate::rng::{Rng, bank_exhausted};
use crate::{DataPlan, Error};

const TURNS_PER_RULE: usize = 40;
const TURNS_PER_IDENTIFIER: usize = 25;
const TURNS_PER_UNASKED_FACT: usize = 16;

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Kind {
    Plain,
    Reworded,
    Lookalike,
    Changed,
    Tool,
}

impl Kind {
    /// The kind at a percentile. The ranges are the shares that the kinds should have.
    fn at(point: usize) -> Self {
        match point {
            0..15 => Self::Plain,
            15..40 => Self::Reworded,
            40..65 => Self::Lookalike,
            65..85 => Self::Changed,
            _ => Self::Tool,
        }
    }
}

/// A value, and the subject and side that it is stated for.
#[derive(Clone)]
pub(super) struct Statement {
    pub subject: &'static Subject,
    pub side: usize,
    pub value: Value,
}

pub(super) struct Fact {
    pub kind: Kind,
    pub statement: Statement,
    pub lookalike: Option<Value>,
    pub stale: Option<Value>,
}

/// What a turn is for.
pub(super) enum Purpose {
    /// The evidence for the fact with this index.
    Asked(usize),
    /// A look-alike, a value that will change, or a fact that no question is about.
    Unasked(Statement),
    Rule(&'static str),
    Identifier(&'static Mention, Value),
    Chore,
    Near(&'static Pair),
}

pub(super) struct Plan {
    /// `None` is filler.
    pub turns: Vec<Option<Purpose>>,
    pub facts: Vec<Fact>,
    /// The identifier, if no turn was left for one.
    pub postscript: Option<Value>,
    pub values: Values,
}

impl Plan {
    pub(super) fn new(
        sizes: &DataPlan,
        tool_rounds: usize,
        bank: &'static Bank,
        rng: &mut Rng,
    ) -> Result<Self, Error> {
        let mut planner = Planner {
            plan: Self {
                turns: (0..sizes.turns).map(|_| None).collect(),
                facts: Vec::new(),
                postscript: None,
                values: Values::default(),
            },
            unused: rng.shuffled(&bank.subjects),
            rounds_left: tool_rounds,
            bank,
            rng,
        };
        planner.facts(sizes.facts)?;
        planner.rules();
        planner.identifiers()?;
        planner.chores();
        planner.neighbours()?;
        Ok(planner.plan)
    }
}

/// The turn of a fact. Each has an equal stretch of the conversation: the first stands early in
/// its stretch, and the last late.
fn turn_of_fact(fact: usize, facts: usize, turns: usize) -> usize {
    let within = (60 * fact).checked_div(facts - 1).unwrap_or(40) + 10;
    (100 * fact + within) * turns / (100 * facts)
}

struct Planner<'a> {
    plan: Plan,
    unused: Vec<&'static Subject>,
    rounds_left: usize,
    bank: &'static Bank,
    rng: &'a mut Rng,
}

impl Planner<'_> {
    fn facts(&mut self, count: usize) -> Result<(), Error> {
        let length = self.plan.turns.len();
        for index in 0..count {
            self.plan.turns[turn_of_fact(index, count, length)] = Some(Purpose::Asked(index));
        }
        // Evenly spaced points keep the shares close even among few facts.
        let offset = self.rng.below(100);
        let kinds = (0..count).map(|index| Kind::at((offset + 100 * index) / count));
        for (index, kind) in self.rng.shuffled(kinds).into_iter().enumerate() {
            let fact = self.fact(kind, turn_of_fact(index, count, length))?;
            self.plan.facts.push(fact);
        }
        Ok(())
    }

    /// A fact of the wanted kind, or of a simpler one if there is no room for that.
    fn fact(&mut self, wanted: Kind, turn: usize) -> Result<Fact, Error> {
        let length = self.plan.turns.len();
        let has_room = !self.free(length).is_empty();
        let kind = match wanted {
            Kind::Tool if self.rounds_left > 0 => Kind::Tool,
            Kind::Changed if !self.free(turn).is_empty() => Kind::Changed,
            Kind::Tool | Kind::Changed | Kind::Lookalike if has_room => Kind::Lookalike,
            Kind::Reworded => Kind::Reworded,
            _ => Kind::Plain,
        };
        let subject = match kind {
            Kind::Tool => self.subject(Source::Tool),
            Kind::Plain | Kind::Lookalike if self.rng.percent(25) => self
                .subject(Source::Assistant)
                .or_else(|| self.subject(Source::User)),
            _ => self.subject(Source::User),
        };
        let subject = subject.ok_or_else(bank_exhausted)?;
        let side = match kind {
            Kind::Reworded => 0,
            _ => self.rng.below(2),
        };
        let stale = match kind {
            Kind::Changed => self.unasked(subject, side, turn)?,
            _ => None,
        };
        self.rounds_left -= usize::from(kind == Kind::Tool);
        let has_lookalike = match kind {
            Kind::Plain | Kind::Reworded => false,
            Kind::Lookalike => true,
            Kind::Changed => self.rng.percent(50),
            Kind::Tool => self.rounds_left > 0,
        };
        let lookalike = if has_lookalike {
            self.unasked(subject, 1 - side, length)?
        } else {
            None
        };
        self.rounds_left -= usize::from(kind == Kind::Tool && lookalike.is_some());
        Ok(Fact {
            kind,
            statement: self.statement(subject, side)?,
            lookalike,
            stale,
        })
    }

    fn rules(&mut self) {
        let length = self.plan.turns.len();
        let rules = self.rng.shuffled(&self.bank.talk.rules);
        for rule in rules.into_iter().take((length / TURNS_PER_RULE).max(1)) {
            if let Some(turn) = self.any_free(length) {
                self.plan.turns[turn] = Some(Purpose::Rule(rule));
            }
        }
    }

    fn identifiers(&mut self) -> Result<(), Error> {
        let (bank, length) = (self.bank, self.plan.turns.len());
        if self.free(length).is_empty() {
            self.plan.postscript = Some(self.plan.values.draw("path", bank, self.rng)?);
        }
        let mut deck = Vec::new();
        for _ in 0..(length / TURNS_PER_IDENTIFIER).max(1) {
            let Some(turn) = self.any_free(length) else {
                break;
            };
            let mut mention = self.rng.deal(&mut deck, &bank.talk.mentions)?;
            while mention.scene.tool.is_some() && self.rounds_left == 0 {
                mention = self.rng.deal(&mut deck, &bank.talk.mentions)?;
            }
            self.rounds_left -= usize::from(mention.scene.tool.is_some());
            let value = self.plan.values.draw(&mention.value, bank, self.rng)?;
            self.plan.turns[turn] = Some(Purpose::Identifier(mention, value));
        }
        Ok(())
    }

    /// Spreads tool rounds evenly, so that a depth in turns is about the same depth in tokens.
    fn chores(&mut self) {
        let free = self.free(self.plan.turns.len());
        let count = self.rounds_left.min(free.len());
        for index in 0..count {
            let (start, end) = (index * free.len() / count, (index + 1) * free.len() / count);
            self.plan.turns[free[self.rng.between(start, end - 1)]] = Some(Purpose::Chore);
        }
    }

    /// Keeps an asked fact from being the only message with its words, or the only one of its form.
    fn neighbours(&mut self) -> Result<(), Error> {
        let length = self.plan.turns.len();
        for index in 0..self.plan.facts.len() {
            if let Some(near) = &self.plan.facts[index].statement.subject.near
                && let Some(turn) = self.any_free(length)
            {
                self.plan.turns[turn] = Some(Purpose::Near(near));
            }
        }
        for _ in 0..length / TURNS_PER_UNASKED_FACT {
            let Some(subject) = self.subject(Source::User) else {
                break;
            };
            let side = self.rng.below(2);
            self.unasked(subject, side, length)?;
        }
        Ok(())
    }

    /// States a value in a free turn before `end`, if there is one.
    fn unasked(
        &mut self,
        subject: &'static Subject,
        side: usize,
        end: usize,
    ) -> Result<Option<Value>, Error> {
        let Some(turn) = self.any_free(end) else {
            return Ok(None);
        };
        let statement = self.statement(subject, side)?;
        let value = statement.value.clone();
        self.plan.turns[turn] = Some(Purpose::Unasked(statement));
        Ok(Some(value))
    }

    fn statement(&mut self, subject: &'static Subject, side: usize) -> Result<Statement, Error> {
        let values = &mut self.plan.values;
        Ok(Statement {
            subject,
            side,
            value: values.draw(&subject.value, self.bank, self.rng)?,
        })
    }

    fn subject(&mut self, source: Source) -> Option<&'static Subject> {
        let found = self.unused.iter().position(|s| s.source() == source)?;
        Some(self.unused.remove(found))
    }

    fn free(&self, end: usize) -> Vec<usize> {
        let is_free = |&turn: &usize| self.plan.turns[turn].is_none();
        (0..end).filter(is_free).collect()
    }

    fn any_free(&mut self, end: usize) -> Option<usize> {
        let free = self.free(end);
        self.rng.pick(&free).ok().copied()
    }
}
