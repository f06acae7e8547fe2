//! Ids in the JSON of calls and results, each with the field that says what it is.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::identifiers;
use crate::words::ID_FIELDS;

// These bound what one result can add to the digest.
const MAX_RECORDS: usize = 100;
const MAX_VALUE_BYTES: usize = 200;
const MAX_NEIGHBOUR_BYTES: usize = 40;
const MAX_NEIGHBOURS: usize = 6;

/// An id, with the field that says what it is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// The last two keys of the path, such as `orders.id`.
    pub field: String,
    /// The id.
    pub value: String,
    /// The other short fields of the same object.
    pub neighbours: Option<String>,
}

/// The ids in `json`, in order.
pub(crate) fn records(json: &Value) -> Vec<Record> {
    let mut walk = Walk::default();
    walk.visit(json, "", "");
    walk.records
}

#[derive(Default)]
struct Walk {
    records: Vec<Record>,
}

impl Walk {
    fn visit(&mut self, json: &Value, parent: &str, key: &str) {
        match json {
            _ if self.records.len() >= MAX_RECORDS => {}
            Value::Array(items) => items.iter().for_each(|item| self.visit(item, parent, key)),
            Value::Object(fields) => self.visit_object(fields, key),
            Value::String(text) if text.len() > MAX_VALUE_BYTES || text.contains('\n') => {}
            scalar => self.records.extend(id_in(key, scalar).map(|value| Record {
                field: path(parent, key),
                value,
                neighbours: None,
            })),
        }
    }

    fn visit_object(&mut self, fields: &Map<String, Value>, key: &str) {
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
    is_one_identifier(text) && text.contains(|c: char| c.is_ascii_digit())
}

fn is_one_identifier(text: &str) -> bool {
    identifiers(text)
        .next()
        .is_some_and(|found| found.span.len() == text.len())
}

/// The value, if it is a name or its field says that it is one.
fn id_in(key: &str, scalar: &Value) -> Option<String> {
    let text = scalar_text(scalar)?;
    let key = key.to_ascii_lowercase();
    let is_id_field = ID_FIELDS.iter().any(|ending| {
        key.strip_suffix(ending)
            .is_some_and(|rest| rest.is_empty() || rest.len() > 2)
    });
    // Booking references and vouchers often have no digit.
    let is_code =
        (5..=12).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_uppercase());
    let is_name = is_code
        || is_id_field && !scalar.is_boolean()
        || scalar.is_string() && is_one_identifier(&text);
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
            scalar_text(value).filter(|text| text != id && text.len() <= MAX_NEIGHBOUR_BYTES)?;
        Some(format!("{key} {text}"))
    };
    let pairs: Vec<String> = fields
        .iter()
        .filter_map(short)
        .take(MAX_NEIGHBOURS)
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
        let found: Vec<String> = records(&json).iter().map(shown).collect();
        assert_eq!(
            found,
            [
                "cards card_88213 (brand visa, limit 900)",
                "orders.id 7 (state sent)"
            ]
        );
    }
}
