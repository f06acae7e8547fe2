//! Writing one story: drawing its facts, keeping its time and collecting its steps.

use ctxmem_message::{Message, Timestamp};
use jiff::SignedDuration;

use super::bank::{Bank, Chat, Topic};
use crate::generate::rng::{Rng, bank_exhausted};
use crate::generate::template::{Scope, Slots, expand};
use crate::{Error, Event, Probe, Step, StoreTest};

/// Stories begin within 300 days of the morning of 6 January 2025.
const EARLIEST: Timestamp = Timestamp::constant(1_736_150_400, 0);
const DRAWS: usize = 500;

/// A topic with a value.
#[derive(Clone)]
pub(super) struct Fact<'a> {
    pub topic: &'a Topic,
    pub value: String,
    /// The sentence that states it.
    pub text: String,
}

pub(super) struct StoryWriter<'a> {
    pub bank: &'a Bank,
    pub rng: Rng,
    pub steps: Vec<Step>,
    now: Timestamp,
    /// The values so far, in lower case.
    values: Vec<String>,
    chats: Vec<&'a Chat>,
}

impl<'a> StoryWriter<'a> {
    pub(super) fn new(bank: &'a Bank, seed: &str) -> Self {
        let mut writer = Self {
            bank,
            rng: Rng::new(seed),
            steps: Vec::new(),
            now: EARLIEST,
            values: Vec::new(),
            chats: Vec::new(),
        };
        writer.pass(0, 300, SignedDuration::from_hours(24));
        writer
    }

    /// A value that is no part of an earlier one and holds none, so that a sighting has one source.
    pub(super) fn value(&mut self, template: &str) -> Result<String, Error> {
        for _ in 0..DRAWS {
            let value = expand(template, &Slots::new(), &mut Scope::new(), &mut self.rng)?;
            let new = value.to_lowercase();
            if !self
                .values
                .iter()
                .any(|old| old.contains(&new) || new.contains(old))
            {
                self.values.push(new);
                return Ok(value);
            }
        }
        Err(bank_exhausted())
    }

    /// Every topic, in a random order.
    pub(super) fn topics(&mut self) -> Vec<&'a Topic> {
        self.rng.shuffled(&self.bank.topics)
    }

    pub(super) fn fact(&mut self, topic: &'a Topic) -> Result<Fact<'a>, Error> {
        self.worded(topic, &topic.say)
    }

    pub(super) fn facts(&mut self, topics: &[&'a Topic]) -> Result<Vec<Fact<'a>>, Error> {
        topics.iter().map(|topic| self.fact(topic)).collect()
    }

    /// A new value for the topic, in one of these wordings.
    pub(super) fn worded(
        &mut self,
        topic: &'a Topic,
        wordings: &[String],
    ) -> Result<Fact<'a>, Error> {
        let value = self.value(&topic.values)?;
        let text = with_value(self.rng.pick(wordings)?, &value);
        Ok(Fact { topic, value, text })
    }

    pub(super) fn say(&mut self, message: Message) {
        self.steps.push(Step::Say(message.with_timestamp(self.now)));
    }

    /// The user speaks, a little later than the last time.
    pub(super) fn open_turn(&mut self, text: &str) {
        self.pass(1, 4, SignedDuration::from_mins(1));
        self.say(Message::user(text));
    }

    pub(super) fn turn(&mut self, text: &str, replies: &[String]) -> Result<(), Error> {
        self.open_turn(text);
        let reply = self.rng.pick(replies)?;
        self.say(Message::assistant(reply));
        Ok(())
    }

    pub(super) fn state(&mut self, text: &str) -> Result<(), Error> {
        self.turn(text, &self.bank.noted)
    }

    pub(super) fn chat(&mut self, turns: usize) -> Result<(), Error> {
        for _ in 0..turns {
            let chat = self.rng.deal(&mut self.chats, &self.bank.chats)?;
            self.turn(&chat.user, std::slice::from_ref(&chat.assistant))?;
        }
        Ok(())
    }

    /// States each text in a turn of its own, shuffled among `chats` other turns.
    pub(super) fn state_among(
        &mut self,
        texts: impl IntoIterator<Item = impl AsRef<str>>,
        chats: usize,
    ) -> Result<(), Error> {
        let turns = texts.into_iter().map(Some).chain((0..chats).map(|_| None));
        for turn in self.rng.shuffled(turns) {
            match turn {
                Some(text) => self.state(text.as_ref())?,
                None => self.chat(1)?,
            }
        }
        Ok(())
    }

    pub(super) fn event(&mut self, event: Event) {
        self.steps.push(Step::Do(event));
    }

    pub(super) fn test(&mut self, test: StoreTest) {
        self.event(Event::Test(test));
    }

    pub(super) fn enter(&mut self, user: &str, conversation: &str) {
        let (user, conversation) = (user.into(), conversation.into());
        self.event(Event::Enter { user, conversation });
    }

    pub(super) fn wait_hours(&mut self, min: usize, max: usize) {
        self.pass(min, max, SignedDuration::from_hours(1));
        self.event(Event::WaitUntil(self.now));
    }

    pub(super) fn wait_days(&mut self, min: usize, max: usize) {
        self.wait_hours(24 * min, 24 * max);
    }

    fn pass(&mut self, min: usize, max: usize, unit: SignedDuration) {
        self.now += unit * self.rng.between(min, max) as i32;
    }

    /// A question whose answer is the fact's value.
    pub(super) fn probe(&mut self, kind: &str, fact: &Fact) -> Result<Probe, Error> {
        let query = self.rng.pick(&fact.topic.ask)?;
        Ok(self.probe_for(kind, query, &fact.value))
    }

    pub(super) fn probe_for(&self, kind: &str, query: &str, value: &str) -> Probe {
        let messages = self.steps.iter().filter_map(Step::message);
        let sources = messages
            .enumerate()
            .filter(|(_, message)| message.text().contains(value));
        Probe {
            kind: kind.into(),
            query: query.into(),
            answer: value.into(),
            accept: vec![value.into()],
            evidence: sources.map(|(index, _)| index).collect(),
            ..Probe::default()
        }
    }

    /// A question on the topic that must bring none of these values, and so has no answer.
    pub(super) fn trap(
        &mut self,
        kind: &str,
        topic: &Topic,
        forbidden: Vec<String>,
    ) -> Result<Probe, Error> {
        Ok(Probe {
            kind: kind.into(),
            query: self.rng.pick(&topic.ask)?.clone(),
            forbidden,
            ..Probe::default()
        })
    }

    pub(super) fn put(&mut self, probe: Probe) {
        self.steps.push(Step::Ask(probe));
    }

    pub(super) fn ask(&mut self, kind: &str, facts: &[Fact]) -> Result<(), Error> {
        for fact in facts {
            let probe = self.probe(kind, fact)?;
            self.put(probe);
        }
        Ok(())
    }
}

impl AsRef<str> for Fact<'_> {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

pub(super) fn with_value(template: &str, value: &str) -> String {
    template.replace("<value>", value)
}
