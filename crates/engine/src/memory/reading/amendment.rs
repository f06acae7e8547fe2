//! Words that take back or correct what was just said.

use super::particular::{Sort, first_value};
use super::parts::parts_of_note;
use super::phrases::phrase;

#[derive(Debug, Clone, Copy)]
pub(in crate::memory) struct Amendment<'a> {
    /// It says "scratch that", and not only "I meant".
    pub retracts: bool,
    /// The right value, if that is all that it goes on to say.
    value: Option<&'a str>,
}

impl<'a> Amendment<'a> {
    /// The amendment that `text` opens with.
    pub(in crate::memory) fn opening(text: &'a str) -> Option<Self> {
        let text = text.trim();
        let retraction = phrase!("retraction").find(text);
        let cue = retraction.or_else(|| phrase!("correction").find(text))?;
        let rest = &text[cue.end()..];
        let lead = phrase!("before_corrected_value").find(rest);
        let value = &rest[lead.map_or(0, |lead| lead.end())..];
        let value = phrase!("after_corrected_value").split(value).next();
        let value = value.filter(|value| sort_of(value).is_some());
        // Not "scratch that itch", or "我说错了吗".
        let stands_alone = rest.is_empty()
            || !cue.as_str().trim_end().ends_with(char::is_alphanumeric)
            || value.is_some()
            || phrase!("opens_clause").is_match(rest);
        let retracts = retraction.is_some() && stands_alone;
        (retracts || value.is_some()).then_some(Self { retracts, value })
    }

    /// `statement` with the right value in place of its only one of that sort.
    pub(in crate::memory) fn applied_to(&self, statement: &str) -> Option<String> {
        let (value, parts) = (self.value?, parts_of_note(statement));
        let (sort, [part]) = (sort_of(value)?, &parts[..]) else {
            return None;
        };
        let read = part.particular.as_ref()?;
        let as_place = || read.value(Sort::Place).filter(|_| sort == Sort::Name);
        let old = &read.value(sort).or_else(as_place)?.text;
        let is_sure = sort_of(old).is_some() && statement.matches(old).count() == 1;
        is_sure.then(|| statement.replace(old, value))
    }
}

/// `None` unless all of `text` is one value.
fn sort_of(text: &str) -> Option<Sort> {
    let (sort, span) = first_value(text)?;
    (span.end == text.len()).then_some(sort)
}
