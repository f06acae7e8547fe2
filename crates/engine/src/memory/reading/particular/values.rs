//! The concrete values in what is said of a subject.

use std::ops::Range;

use regex::Regex;

use super::frame::{Form, Frame};
use super::subject::Subject;
use crate::memory::reading::phrases::phrase;
use crate::memory::reading::terms::Terms;

/// A value that comes later than this many terms is an aside, and not what the clause states.
const LONGEST_RUN_UP: usize = 2;
/// Likewise in an event, which names what was done first.
const LONGEST_RUN_UP_IN_EVENT: usize = 6;
/// Chinese has a term for each character and each pair.
const TERMS_IN_CHINESE_WORD: usize = 4;

/// Values of different sorts never contradict each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::memory) enum Sort {
    /// A URL, a path or a host.
    Address,
    Date,
    Clock,
    /// An amount or a code.
    Number,
    Place,
    Name,
}

#[derive(Debug, Clone)]
pub(in crate::memory) struct Value {
    pub sort: Sort,
    pub text: String,
    pub terms: Terms,
}

impl Value {
    /// Whether `other` says all that this does. 3/5 is not 5/3, and 9am is not 9pm.
    pub(in crate::memory) fn is_within(&self, other: &Self) -> bool {
        let marks = |value: &Self| -> Vec<String> {
            let found = phrase!("ordered_mark").find_iter(&value.text);
            found.map(|mark| mark.as_str().to_lowercase()).collect()
        };
        let mut theirs = marks(other).into_iter();
        self.terms.is_within(&other.terms)
            && marks(self).iter().all(|mark| theirs.any(|m| m == *mark))
    }
}

/// In the order of looking, so that the 3 of "March 3" is not also a number.
fn patterns() -> [(Sort, &'static Regex); 4] {
    [
        (Sort::Address, phrase!("address")),
        (Sort::Date, phrase!("date")),
        (Sort::Clock, phrase!("clock")),
        (Sort::Number, phrase!("number")),
    ]
}

/// The sort and place of the value that `text` opens with.
pub(in crate::memory) fn first_value(text: &str) -> Option<(Sort, Range<usize>)> {
    let all = patterns()
        .into_iter()
        .chain([(Sort::Name, phrase!("name"))]);
    let mut found = all.filter_map(|(sort, pattern)| Some((sort, pattern.find(text)?.range())));
    found.find(|(_, span)| span.start == 0)
}

/// A text from which values are taken one by one.
struct Taking {
    left: String,
    values: Vec<Value>,
    first: usize,
}

impl Taking {
    fn take(&mut self, sort: Sort, span: Range<usize>) {
        let text = self.left[span.clone()].to_owned();
        self.first = self.first.min(span.start);
        self.left
            .replace_range(span.clone(), &" ".repeat(span.len()));
        // The unit of "50mg" is a word like that of "50 mg".
        let text = match phrase!("dose")
            .captures(&text)
            .filter(|_| sort == Sort::Number)
        {
            Some(dose) => {
                self.left += &format!(" {}", &dose["unit"]);
                dose["amount"].to_owned()
            }
            None => text,
        };
        match self.values.iter_mut().find(|value| value.sort == sort) {
            Some(value) => {
                value.text += &format!(" {text}");
                value.terms = Terms::of(&value.text);
            }
            None => self.values.push(Value {
                sort,
                terms: Terms::of(&text),
                text,
            }),
        }
    }

    /// Takes each match, or its group `at` if it has one.
    fn take_all(&mut self, sort: Sort, pattern: &Regex) {
        let found = pattern.captures_iter(&self.left);
        let found = found.map(|found| found.name("at").unwrap_or(found.get_match()));
        let spans: Vec<_> = found
            .filter(|found| !phrase!("figurative_place").is_match(found.as_str()))
            .map(|found| found.range())
            .collect();
        for span in spans {
            self.take(sort, span);
        }
    }
}

/// The values that `frame` gives, and its other terms.
pub(super) fn of(frame: &Frame<'_>, subject: &Subject<'_>, lead_in: &str) -> (Vec<Value>, Terms) {
    let said = phrase!("light_participle").replace(frame.said, "");
    let said = phrase!("after_value").split(&said).next().unwrap_or("");
    let naming = phrase!("naming").find(said).map(|found| found.end());
    let said = &said[naming.unwrap_or(0)..];
    let mut taking = Taking {
        left: said.to_owned(),
        values: Vec::new(),
        first: said.len(),
    };
    if naming.is_some() || phrase!("naming").is_match(frame.verb) || frame.form == Form::Role {
        if !phrase!("not_a_subject").is_match(said) {
            taking.take(Sort::Name, 0..said.len());
        }
    } else {
        for (sort, pattern) in patterns() {
            taking.take_all(sort, pattern);
        }
        match frame.is_chinese {
            true => take_chinese(&mut taking, frame, subject),
            false => take_english(&mut taking, frame, subject),
        }
    }
    let is_event = frame.subject.is_empty();
    let longest = match is_event {
        true => LONGEST_RUN_UP_IN_EVENT,
        false => LONGEST_RUN_UP,
    };
    let per_word = if frame.is_chinese {
        TERMS_IN_CHINESE_WORD
    } else {
        1
    };
    if Terms::of(said.get(..taking.first).unwrap_or(said)).len() > longest * per_word {
        taking.values.clear();
    }
    let rest = Terms::of(&taking.left);
    if let Some(date) = phrase!("date").find(lead_in).filter(|_| is_event) {
        taking.left = date.as_str().to_owned();
        taking.take(Sort::Date, 0..date.len());
    }
    taking.values.retain(|value| !value.terms.is_empty());
    (taking.values, rest)
}

fn take_english(taking: &mut Taking, frame: &Frame<'_>, subject: &Subject<'_>) {
    let is_event = frame.subject.is_empty();
    if !is_event {
        taking.take_all(Sort::Name, phrase!("technology_name"));
    }
    let locates = phrase!("light_verb").is_match(frame.verb) && !is_event
        || phrase!("put_away").is_match(frame.verb);
    if locates {
        taking.take_all(Sort::Place, phrase!("place"));
    } else if frame.form == Form::Changed && taking.values.is_empty() {
        taking.take_all(Sort::Place, phrase!("destination"));
    }
    taking.take_all(Sort::Place, phrase!("named_place"));
    taking.take_all(Sort::Name, phrase!("name"));
    if taking.values.is_empty() && is_named_by(subject, frame, &taking.left) {
        taking.take(Sort::Name, 0..taking.left.len());
    }
}

fn take_chinese(taking: &mut Taking, frame: &Frame<'_>, subject: &Subject<'_>) {
    if frame.subject.is_empty() {
        return taking.take_all(Sort::Place, phrase!("put_away_zh"));
    }
    let left = taking.left.clone();
    let has = |sorts: &[Sort]| taking.values.iter().any(|v| sorts.contains(&v.sort));
    let is_place = frame.verb.ends_with(['在', '于', '到', '至'])
        && !has(&[Sort::Address, Sort::Date, Sort::Clock])
        && phrase!("place_zh").is_match(left.trim())
        && !phrase!("activity_zh").is_match(left.trim());
    let is_name = taking.values.is_empty()
        && frame.verb != "有"
        && (phrase!("person_zh").is_match(&left) || is_named_by(subject, frame, &left));
    match () {
        () if is_place => taking.take(Sort::Place, 0..left.len()),
        () if is_name => taking.take(Sort::Name, 0..left.len()),
        () => taking.take_all(Sort::Name, phrase!("name")),
    }
}

/// Whether `said` is a name because of what it is said of: "the branch is develop".
fn is_named_by(subject: &Subject<'_>, frame: &Frame<'_>, said: &str) -> bool {
    let equates = phrase!("light_verb").is_match(frame.verb) || frame.form == Form::Changed;
    equates
        && phrase!("named_by").is_match(subject.head)
        && phrase!("one_name").is_match(said)
        && !phrase!("quality").is_match(said)
}
