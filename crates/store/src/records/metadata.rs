//! The caller's own fields on a memory.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::limits::{self, METADATA_BYTES, METADATA_FIELDS};
use crate::{Error, Result, names};

/// Named strings, numbers and booleans, which ctxmem stores and filters by, and never shows a
/// model.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<String, Value>")]
pub struct Metadata(BTreeMap<String, Value>);

impl Metadata {
    /// Sets a field, or says why it cannot be one.
    pub fn insert(&mut self, name: &str, value: impl Into<Value>) -> Result<()> {
        let (name, value) = (
            names::checked("a metadata field's name", name)?,
            value.into(),
        );
        if value.is_array() || value.is_object() || value.is_null() {
            let reason = format!("{name:?} must be a string, a number or a boolean");
            return Err(Error::invalid("the metadata field", reason));
        }
        limits::check_bytes("a metadata value", value.to_string().len(), METADATA_BYTES)?;
        let fields = self.0.len() + usize::from(!self.0.contains_key(&name));
        limits::check("metadata", fields, METADATA_FIELDS, "fields")?;
        self.0.insert(name, value);
        Ok(())
    }

    /// Whether it has no field.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The fields, by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    /// The fields of both, unless they give one field two values or are too many.
    pub fn union(&self, other: &Self) -> Option<Self> {
        let mut all = self.clone();
        for (name, value) in other.iter() {
            if all.0.get(name).is_some_and(|own| own != value) {
                return None;
            }
            all.insert(name, value.clone()).ok()?;
        }
        Some(all)
    }
}

impl TryFrom<BTreeMap<String, Value>> for Metadata {
    type Error = Error;

    fn try_from(fields: BTreeMap<String, Value>) -> Result<Self> {
        let mut metadata = Self::default();
        for (name, value) in fields {
            metadata.insert(&name, value)?;
        }
        Ok(metadata)
    }
}
