//! The failed samples of a record, with each question and message written once.

use std::collections::HashMap;
use std::hash::Hash;

use ctxmem_context::Message;

use crate::outcome::Outcome;
use crate::record::{Failure, Question, Row, Shown};
use crate::score::texts;

#[derive(Default)]
pub(super) struct Failures {
    pub keeps_texts: bool,
    pub failures: Vec<Failure>,
    pub questions: Table<Question>,
    pub messages: Table<Shown>,
}

#[derive(Default)]
pub(super) struct Table<T> {
    pub items: Vec<T>,
    places: HashMap<T, usize>,
}

impl<T: Clone + Eq + Hash> Table<T> {
    fn place(&mut self, item: T) -> usize {
        *self.places.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}

impl Failures {
    pub(super) fn add(&mut self, row: &Row, repeat: usize, outcome: &Outcome) {
        let (Some(question), Some(miss)) = (&outcome.question, &outcome.miss) else {
            return;
        };
        let mut question = question.clone();
        if !self.keeps_texts {
            (question.query, question.answer, question.evidence) = Default::default();
        }
        let mut context: Vec<[usize; 2]> = Vec::new();
        for message in miss.context.iter().filter(|_| self.keeps_texts) {
            let place = self.messages.place(shown(message));
            match context.last_mut() {
                Some([_, end]) if *end == place => *end += 1,
                _ => context.push([place, place + 1]),
            }
        }
        self.failures.push(Failure {
            arm: row.arm.clone(),
            budget: row.budget,
            repeat,
            question: self.questions.place(question),
            why: miss.why.clone(),
            is_error: miss.is_error,
            reply: miss.reply.clone().filter(|_| self.keeps_texts),
            context,
        });
    }
}

fn shown(message: &Message) -> Shown {
    let role = message.role().as_str();
    Shown {
        role: message
            .name()
            .map_or_else(|| role.to_owned(), |name| format!("{role} ({name})")),
        text: Vec::from_iter(texts(message).filter(|text| !text.is_empty())).join("\n"),
    }
}
