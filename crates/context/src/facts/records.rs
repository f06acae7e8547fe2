//! Ids in JSON tool results, each with the field that says what it is.

use serde_json::{Map, Value};

use super::names::names;

const MOST_RECORDS: usize = 300;
const LONGEST_VALUE: usize = 200;
const LONGEST_NEIGHBOUR: usize = 40;
const MOST_NEIGHBOURS: usize = 6;

pub(super) struct Record {
    /// The last two keys of the path, such as `flights.number`.
    pub field: String,
    pub value: String,
    /// The other short fields of the same object.
    pub neighbours: Option<String>,
}

#[derive(Default)]
pub(super) struct Walk<'a> {
    pub records: Vec<Record>,
    /// Long strings, such as a command's output, which are read as text.
    pub texts: Vec<&'a str>,
}

impl<'a> Walk<'a> {
    pub(super) fn over(json: &'a Value) -> Self {
        let mut walk = Self::default();
        walk.visit(json, "", "");
        walk
    }

    /// The ids and the long strings, one to a line.
    pub(super) fn values(&self) -> String {
        let ids = self.records.iter().map(|record| record.value.as_str());
        ids.chain(self.texts.iter().copied())
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn visit(&mut self, json: &'a Value, parent: &str, key: &str) {
        match json {
            _ if self.records.len() >= MOST_RECORDS => {}
            Value::Array(items) => items.iter().for_each(|item| self.visit(item, parent, key)),
            Value::Object(fields) => self.visit_object(fields, key),
            Value::String(text) if text.len() > LONGEST_VALUE || text.contains('\n') => {
                self.texts.push(text);
            }
            scalar => self.records.extend(id_in(key, scalar).map(|value| Record {
                field: path(parent, key),
                value,
                neighbours: None,
            })),
        }
    }

    fn visit_object(&mut self, fields: &'a Map<String, Value>, key: &str) {
        let mut described = false;
        for (field, value) in fields {
            if let Value::Object(inner) = value
                && is_id(field)
            {
                // A map from ids to their objects.
                let neighbours = neighbours(inner, field);
                self.records.push(Record {
                    field: key.into(),
                    value: field.clone(),
                    neighbours,
                });
                self.visit(value, "", key);
                continue;
            }
            let before = self.records.len();
            self.visit(value, key, field);
            let is_scalar = !value.is_array() && !value.is_object();
            if let Some(record) = self
                .records
                .get_mut(before)
                .filter(|_| is_scalar && !described)
            {
                record.neighbours = neighbours(fields, &record.value);
                described = true;
            }
        }
    }
}

fn path(parent: &str, key: &str) -> String {
    if parent.is_empty() {
        key.to_owned()
    } else {
        format!("{parent}.{key}")
    }
}

fn is_id(text: &str) -> bool {
    let is_whole = names(text)
        .next()
        .is_some_and(|name| name.span.len() == text.len());
    is_whole && text.contains(|c: char| c.is_ascii_digit())
}

/// The value, if it holds a name or its field says that it is one.
fn id_in(key: &str, scalar: &Value) -> Option<String> {
    let text = scalar_text(scalar)?;
    let key = key.to_ascii_lowercase();
    let is_id_field = ["id", "ids", "number", "code", "key", "sku", "ref"]
        .iter()
        .any(|ending| {
            key.strip_suffix(ending)
                .is_some_and(|rest| rest.is_empty() || rest.len() > 2)
        });
    let is_code =
        (5..=12).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_uppercase());
    let is_name = is_code
        || is_id_field && !scalar.is_boolean()
        || scalar.is_string() && names(&text).next().is_some();
    (is_name && !text.is_empty()).then_some(text)
}

fn scalar_text(scalar: &Value) -> Option<String> {
    match scalar {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(scalar.to_string()),
        _ => None,
    }
}

fn neighbours(fields: &Map<String, Value>, id: &str) -> Option<String> {
    let short = |(key, value): (&String, &Value)| {
        let text =
            scalar_text(value).filter(|text| text != id && text.len() <= LONGEST_NEIGHBOUR)?;
        Some(format!("{key} {text}"))
    };
    let pairs: Vec<String> = fields
        .iter()
        .filter_map(short)
        .take(MOST_NEIGHBOURS)
        .collect();
    (!pairs.is_empty()).then(|| pairs.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_comes_with_its_field_and_its_neighbours() {
        let json = serde_json::json!({
            "city": "Oslo",
            "cards": {"card_88213": {"brand": "visa", "limit": 900}},
            "orders": [{"id": 7, "state": "sent"}],
        });
        let shown = |record: &Record| {
            let neighbours = record.neighbours.as_deref().unwrap_or_default();
            format!("{} {} ({neighbours})", record.field, record.value)
        };
        let records: Vec<String> = Walk::over(&json).records.iter().map(shown).collect();
        assert_eq!(
            records,
            [
                "cards card_88213 (brand visa, limit 900)",
                "orders.id 7 (state sent)"
            ]
        );
    }
}
