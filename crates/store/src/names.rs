//! Checking the names that callers give, and making up those they leave out.

use crate::limits::{self, NAME_BYTES};
use crate::{Error, Result};

const CONSONANTS: &[u8] = b"bdfgklmnprstvz";
const VOWELS: &[u8] = b"aeiou";

/// `name`, if it is fit to be one.
pub(crate) fn checked(what: &'static str, name: &str) -> Result<String> {
    limits::check_bytes(what, name.len(), NAME_BYTES)?;
    if name.is_empty() {
        return Err(Error::invalid(what, "is empty"));
    }
    if name.contains(char::is_control) {
        let reason = format!("{name:?} holds a control character");
        return Err(Error::invalid(what, reason));
    }
    Ok(name.to_owned())
}

pub(crate) fn checked_if_given(what: &'static str, name: Option<&str>) -> Result<Option<String>> {
    name.map(|name| checked(what, name)).transpose()
}

pub(crate) fn conversation(name: &str) -> Result<String> {
    checked("the conversation's name", name)
}

pub(crate) fn model(name: &str) -> Result<String> {
    checked("the model's name", name)
}

/// A name that is easy to say and type, such as `kelo-42`. Each failed `attempt` makes it longer.
pub(crate) fn made_up(attempt: usize) -> String {
    let pick = |letters: &[u8]| char::from(letters[fastrand::usize(..letters.len())]);
    let syllables = (0..2 + attempt / 4).flat_map(|_| [pick(CONSONANTS), pick(VOWELS)]);
    format!("{}-{}", String::from_iter(syllables), fastrand::u8(10..100))
}

/// `NAME.number`, with the name cut short if the whole would be over the limit.
pub(crate) fn numbered(name: &str, number: usize) -> String {
    let suffix = format!(".{number}");
    let kept = name.floor_char_boundary(NAME_BYTES - suffix.len());
    format!("{}{suffix}", &name[..kept])
}

/// The first of `candidate(1)`, `candidate(2)`… that is not taken.
pub(crate) fn first_free(
    candidate: impl Fn(usize) -> String,
    is_taken: impl Fn(&str) -> Result<bool>,
) -> Result<String> {
    let mut attempt = 1;
    loop {
        let name = candidate(attempt);
        if !is_taken(&name)? {
            return Ok(name);
        }
        attempt += 1;
    }
}
