//! The text of one turn.

use super::bank::{Bank, Pair, Scene, Source, Tool};
use super::clock::clock_face;
use super::overlap::shared_words;
use super::plan::Statement;
use super::values::Finder;
use crate::Error;
use crate::generate::rng::{Rng, bank_exhausted};
use crate::generate::template::{Scope, expand};

/// Stands for `<v>` until the text around it is known to hold no value.
const HOLE: &str = "\u{E000}";
const TRIES: usize = 30;

pub(super) struct Exchange {
    pub user: String,
    pub round: Option<Round>,
    pub reply: String,
}

pub(super) struct Round {
    pub remark: String,
    pub call_id: String,
    pub name: &'static str,
    pub arguments: String,
    pub output: String,
}

/// A filler pair, and the sentences that may close its reply.
type Card = (&'static Pair, &'static [String]);

pub(super) struct Author<'a> {
    pub rng: Rng,
    bank: &'static Bank,
    values: &'a Finder,
    /// Filler that the plan has placed already.
    placed: Vec<&'static Pair>,
    filler: Vec<Card>,
    chores: Vec<&'static Scene>,
    noted: Vec<&'static String>,
}

impl<'a> Author<'a> {
    pub(super) fn new(
        bank: &'static Bank,
        values: &'a Finder,
        placed: Vec<&'static Pair>,
        rng: Rng,
    ) -> Self {
        Self {
            rng,
            bank,
            values,
            placed,
            filler: Vec::new(),
            chores: Vec::new(),
            noted: Vec::new(),
        }
    }

    pub(super) fn filler(&mut self) -> Result<Exchange, Error> {
        if self.filler.is_empty() {
            self.filler = self.filler_in_runs();
        }
        let (pair, more) = self.filler.pop().ok_or_else(bank_exhausted)?;
        let mut exchange = self.pair(pair)?;
        if !more.is_empty() && self.rng.percent(45) {
            let closing = self.one_of(more, "")?;
            exchange.reply = self.joined(&exchange.reply, &closing);
        }
        Ok(exchange)
    }

    /// All filler, shuffled in runs of a few turns on one topic.
    fn filler_in_runs(&mut self) -> Vec<Card> {
        let mut runs: Vec<Vec<Card>> = Vec::new();
        for topic in &self.bank.topics {
            let cards = topic.pairs.iter().map(|pair| (pair, &topic.more[..]));
            let cards = self.rng.shuffled(cards);
            runs.extend(cards.chunks(self.rng.between(2, 4)).map(<[_]>::to_vec));
        }
        let near = self.bank.subjects.iter().filter_map(|s| s.near.as_ref());
        let unplaced = near.filter(|pair| !self.placed.contains(pair));
        runs.extend(unplaced.map(|pair| vec![(pair, &[][..])]));
        self.rng.shuffled(runs).concat()
    }

    pub(super) fn pair(&mut self, [user, reply]: &Pair) -> Result<Exchange, Error> {
        let (talk, mut scope) = (&self.bank.talk, Scope::new());
        Ok(Exchange {
            user: talk.capitalised(&self.fill(user, &mut scope)?),
            round: None,
            reply: talk.capitalised(&self.fill(reply, &mut scope)?),
        })
    }

    pub(super) fn chore(&mut self) -> Result<Exchange, Error> {
        let scene = self.rng.deal(&mut self.chores, &self.bank.talk.chores)?;
        self.scene(scene, None, "")
    }

    /// Filler with `sentence` before, between or after its own sentences.
    pub(super) fn with_sentence(&mut self, sentence: &str) -> Result<Exchange, Error> {
        let mut exchange = self.filler()?;
        let pieces = match self.bank.talk.space.as_str() {
            "" => exchange.user.split_inclusive(['。', '？']).collect(),
            _ => exchange.user.split_inclusive(". ").collect::<Vec<_>>(),
        };
        let (before, after) = pieces.split_at(self.rng.between(0, pieces.len()));
        exchange.user = self.joined(&self.joined(&before.concat(), sentence), &after.concat());
        Ok(exchange)
    }

    /// Gives a value. The user's message shares no content word with `unlike`.
    pub(super) fn statement(
        &mut self,
        statement: &Statement,
        is_change: bool,
        unlike: &str,
    ) -> Result<Exchange, Error> {
        let (subject, talk) = (statement.subject, &self.bank.talk);
        let (who, value) = (&subject.sides[statement.side], &statement.value.written);
        if subject.source() != Source::User {
            let scene = self.rng.pick(&subject.scenes)?;
            return self.scene(scene, Some(who), value);
        }
        let phrasings = if is_change {
            &subject.change
        } else {
            &subject.say
        };
        let remark = self.one_of(phrasings, who)?.replace(HOLE, value);
        if self.rng.percent(80) {
            let mut exchange = self.filler()?;
            exchange.user = if self.rng.percent(40) {
                self.joined(&talk.capitalised(&remark), &exchange.user)
            } else {
                let aside = self.one_of(&talk.asides, "")?;
                self.joined(&exchange.user, &(aside + &remark))
            };
            if shared_words(unlike, &exchange.user, &talk.function_words).is_empty() {
                return Ok(exchange);
            }
        }
        let noted = self.rng.deal(&mut self.noted, &talk.noted)?;
        Ok(Exchange {
            user: talk.capitalised(&remark),
            round: None,
            reply: self.sentence(noted, "")?,
        })
    }

    pub(super) fn scene(
        &mut self,
        scene: &'static Scene,
        who: Option<&str>,
        value: &str,
    ) -> Result<Exchange, Error> {
        let tool = scene.tool.as_ref().map(|name| self.bank.tools.get(name));
        let tool = tool
            .map(|found| found.ok_or_else(bank_exhausted))
            .transpose()?;
        let mut scope = scope_for(who.unwrap_or_default());
        if let (Some(tool), Some(who)) = (tool, who) {
            scope.insert(tool.about.clone(), who.to_owned());
        }
        let user = self.fill(&scene.user, &mut scope)?;
        let mut round = tool
            .map(|tool| self.round(tool, scene.row.as_ref(), &mut scope))
            .transpose()?;
        if let Some(round) = &mut round {
            round.output = round.output.replace(HOLE, value);
        }
        Ok(Exchange {
            user: user.replace(HOLE, value),
            round,
            reply: self.fill(&scene.reply, &mut scope)?.replace(HOLE, value),
        })
    }

    fn round(
        &mut self,
        tool: &'static Tool,
        planted: Option<&String>,
        scope: &mut Scope,
    ) -> Result<Round, Error> {
        let count = self.rng.between(tool.count[0], tool.count[1]);
        scope.insert("rows".into(), count.to_string());
        let arguments = self.fill(&tool.arguments, scope)?;
        let head = self.fill(&tool.head, scope)?;
        let planted_at = self.rng.below(count);
        let mut second = self.rng.below(80_000);
        let mut rows = Vec::new();
        for index in 0..count {
            let template = match planted {
                Some(row) if index == planted_at => row,
                _ => self.rng.pick(&tool.rows)?,
            };
            second += self.rng.between(1, 40);
            while self.values.count(&clock_face(second)) > 0 {
                second += 7;
            }
            let mut own = scope.clone();
            own.insert("now".into(), clock_face(second));
            own.insert("row".into(), (index + 1).to_string());
            rows.push(self.fill(template, &mut own)?);
        }
        Ok(Round {
            remark: self.one_of(&self.bank.talk.calling, "")?,
            call_id: self.sentence("call_<hex*10>", "")?,
            name: &tool.name,
            arguments,
            output: head + &rows.join(&tool.between) + &self.fill(&tool.tail, scope)?,
        })
    }

    pub(super) fn postscript(&mut self, path: &str) -> Result<String, Error> {
        let sentence = self.sentence(&self.bank.talk.postscript, "")?;
        Ok(sentence.replace(HOLE, path))
    }

    pub(super) fn one_of(&mut self, templates: &[String], who: &str) -> Result<String, Error> {
        let template = self.rng.pick(templates)?;
        self.sentence(template, who)
    }

    pub(super) fn sentence(&mut self, template: &str, who: &str) -> Result<String, Error> {
        self.fill(template, &mut scope_for(who))
    }

    pub(super) fn joined(&self, first: &str, second: &str) -> String {
        let text = [first.trim(), second.trim()].join(&self.bank.talk.space);
        text.trim().to_owned()
    }

    /// Fills the template so that it holds no value. If every try holds one, `script::write` rejects
    /// the draft.
    fn fill(&mut self, template: &str, scope: &mut Scope) -> Result<String, Error> {
        for _ in 0..TRIES {
            let mut tried = scope.clone();
            let text = expand(template, &self.bank.slots, &mut tried, &mut self.rng)?;
            if self.values.count(&text) == 0 {
                *scope = tried;
                return Ok(text);
            }
        }
        expand(template, &self.bank.slots, scope, &mut self.rng)
    }
}

fn scope_for(who: &str) -> Scope {
    Scope::from([("v".into(), HOLE.into()), ("who".into(), who.into())])
}
