//! A plain statement with a concrete value, on any subject: "The gate code is 4417".

mod frame;
mod subject;
mod values;

use self::frame::{Form, Frame};
use self::subject::Subject;
pub(in crate::memory) use self::values::{Sort, Value, first_value};
use super::phrases::phrase;
use super::predicate::spelled_out;
use super::terms::Terms;

/// What a later statement on the same subject does to this one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::memory) enum Lasts {
    /// Another value replaces it.
    UntilRestated,
    /// Others may hold beside it, so only a value that is said to be a change replaces it.
    UntilChanged,
    /// It is the speaker's count or habit, which the same words with another figure replace.
    UntilRecounted,
    /// It is an event, of which there can be many.
    Always,
}

#[derive(Debug, Clone)]
pub(in crate::memory) struct Particular {
    /// Empty if it is the speaker.
    pub subject: Terms,
    /// The noun that the rest of the subject narrows down.
    pub head: Terms,
    /// Empty if it says no more than "is".
    pub verb: Terms,
    /// At least one, and at most one of each sort.
    pub values: Vec<Value>,
    /// What it says besides, such as "port" in "runs on port 80".
    pub rest: Terms,
    pub lasts: Lasts,
    /// It says "I", "we", "my" or "our".
    pub is_own: bool,
    /// The value follows "is" with no preposition between.
    pub is_equation: bool,
    pub is_past: bool,
    pub is_denied: bool,
    pub is_change: bool,
    pub is_addition: bool,
}

impl Particular {
    /// `lead_in` stands before `clause`, and cues of change are looked for in all of `cues`.
    pub(super) fn read(lead_in: &str, clause: &str, cues: &str) -> Option<Self> {
        let open = phrase!("door_code").replace_all(clause, " ");
        if phrase!("fault").is_match(clause) || phrase!("secret_word").is_match(&open) {
            return None;
        }
        let form = spelled_out(clause);
        let form = phrase!("adverb").replace_all(&form, "");
        let form = phrase!("ending").replace(form.trim(), "");
        let mut read = Frame::all(&form).find_map(|frame| Self::of(&frame, lead_in))?;
        read.is_change |= phrase!("change").is_match(cues);
        read.is_addition = phrase!("addition").is_match(cues);
        // "The port is not 80" corrects the assistant, and gives no value.
        (read.is_change || !read.is_denied).then_some(read)
    }

    fn of(frame: &Frame<'_>, lead_in: &str) -> Option<Self> {
        let subject = Subject::of(frame, lead_in)?;
        let (values, rest) = values::of(frame, &subject, lead_in);
        if values.is_empty() || !subject.can_have(frame, &values) {
            return None;
        }
        let is_light = phrase!("light_verb").is_match(frame.verb)
            || frame.verb.is_empty()
            || frame.form == Form::Changed;
        Some(Self {
            verb: Terms::of(if is_light { "" } else { frame.verb }),
            values,
            rest,
            lasts: match frame.form {
                Form::Event | Form::Intention => Lasts::Always,
                Form::Habit => Lasts::UntilRecounted,
                _ if frame.is_past => Lasts::Always,
                Form::Role => Lasts::UntilChanged,
                _ if subject.is_one_of_many => Lasts::UntilChanged,
                _ => Lasts::UntilRestated,
            },
            is_own: subject.is_own,
            is_equation: is_light && !phrase!("opens_with_preposition").is_match(frame.said),
            is_past: frame.is_past,
            is_denied: frame.is_denied,
            is_change: frame.form == Form::Changed,
            is_addition: false,
            subject: subject.terms,
            head: Terms::of(subject.head),
        })
    }

    pub(in crate::memory) fn value(&self, sort: Sort) -> Option<&Value> {
        self.values.iter().find(|value| value.sort == sort)
    }

    /// The terms of its values, less the date of an event that has others: a retelling drops that.
    pub(in crate::memory) fn gist(&self) -> Terms {
        let needs_date = !self.subject.is_empty() || self.values.len() == 1;
        let values = self.values.iter();
        let telling = values.filter(|value| needs_date || value.sort != Sort::Date);
        Terms::union(telling.map(|value| &value.terms))
    }

    /// The terms of all but its values.
    pub(in crate::memory) fn topic(&self) -> Terms {
        Terms::union([&self.subject, &self.verb, &self.rest])
    }
}
