//! Data sets from files: the probe format, LoCoMo and LongMemEval.

mod fields;
mod locomo;
mod longmemeval;
mod probes;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use ctxmem_message::decode_text;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use self::fields::{Notes, cause, from_json};
use crate::{Case, Dataset, Error};

impl Dataset {
    /// The largest file that [`parse`](Self::parse) reads: 512 MiB. LongMemEval-S has about 280 MB.
    pub(crate) const MAX_BYTES: usize = 512 << 20;

    /// Reads the probe format, LoCoMo or LongMemEval, and tells which from the content.
    ///
    /// Questions that cannot be scored are left out, and counted in [`notes`](Self::notes).
    ///
    /// ```
    /// use ctxmem_datasets::Dataset;
    ///
    /// let line = concat!(
    ///     r#"{"messages": [{"role": "user", "content": "My locker is 41."}], "#,
    ///     r#""probes": [{"query": "Which locker is mine?", "answer": 41, "evidence": [0]}]}"#,
    /// );
    /// assert_eq!(Dataset::parse("lockers", line.as_bytes())?.len(), 1);
    /// # Ok::<(), ctxmem_datasets::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the file is too large, is malformed or has nothing to score. The text names the line or
    /// the item.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        let (cases, notes) = read(bytes).map_err(Error)?;
        Ok(Self {
            name: name.to_owned(),
            cases,
            notes: notes.lines(),
        })
    }
}

/// Reads one line or item. A case that has no id is given an empty one.
type Reader = fn(&str, &mut Notes) -> Result<Case, String>;

fn read(bytes: &[u8]) -> Result<(Vec<Case>, Notes), String> {
    if bytes.len() > Dataset::MAX_BYTES {
        let (size, limit) = (bytes.len(), Dataset::MAX_BYTES >> 20);
        return Err(format!(
            "the file has {size} bytes, and the limit is {limit} MiB"
        ));
    }
    let text = decode_text(bytes).map_err(|error| error.to_string())?;
    let (unit, records) = records(&text)?;
    let &(first_number, first) = records.first().ok_or("the file holds no conversation")?;
    let reader = reader_of(first).map_err(|cause| format!("{unit} {first_number}: {cause}"))?;

    let (mut cases, mut notes, mut seen) = (Vec::new(), Notes::default(), HashMap::new());
    for (number, record) in records {
        let at = |cause| format!("{unit} {number}: {cause}");
        let mut case = reader(record, &mut notes).map_err(at)?;
        if case.id.is_empty() {
            case.id = number.to_string();
        }
        if let Some(earlier) = seen.insert(case.id.clone(), number) {
            let id = &case.id;
            return Err(at(format!("the id {id:?} is that of {unit} {earlier} too")));
        }
        if case.probes().next().is_some() || !case.rules.is_empty() || !case.identifiers.is_empty()
        {
            cases.push(case);
        }
    }
    if cases.is_empty() {
        let why = notes.lines().join("; ");
        return Err(format!("no question can be scored ({why})"));
    }
    Ok((cases, notes))
}

/// The text of a line or an item, after its number from 1.
type Record<'a> = (usize, &'a str);

/// The items of an array or else the lines, and the word for them.
fn records(text: &str) -> Result<(&'static str, Vec<Record<'_>>), String> {
    if !text.trim_start().starts_with('[') {
        let lines = (1..).zip(text.lines());
        let filled = lines.filter(|(_, line)| !line.trim().is_empty());
        return Ok(("line", filled.collect()));
    }
    let items: Vec<&RawValue> = serde_json::from_str(text)
        .map_err(|error| format!("line {}: {}", error.line(), cause(&error)))?;
    let items = items.into_iter().map(RawValue::get);
    Ok(("item", (1..).zip(items).collect()))
}

fn reader_of(record: &str) -> Result<Reader, String> {
    let fields: HashMap<String, IgnoredAny> = from_json(record)?;
    let has = |names: [&str; 2]| names.iter().any(|&name| fields.contains_key(name));
    if has(["messages", "probes"]) {
        Ok(probes::case)
    } else if has(["conversation", "qa"]) {
        Ok(locomo::case)
    } else if has(["haystack_sessions", "question_id"]) {
        Ok(longmemeval::case)
    } else {
        Err("not a data set: expected `messages` and `probes`, LoCoMo or LongMemEval".into())
    }
}
