//! The lossless serde form of a message. Stores keep it, so fields may be added but not changed.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

use crate::message::{Envelope, Placement};
use crate::{Dialect, LocalTime, Message, Tie};

#[derive(Serialize, Deserialize)]
struct Stored {
    dialect: Dialect,
    wire: Value,
    #[serde(default, skip_serializing_if = "is_default")]
    placement: Placement,
    #[serde(default, skip_serializing_if = "is_default")]
    name: Option<Box<str>>,
    #[serde(default, skip_serializing_if = "is_default")]
    timestamp: Option<LocalTime>,
    #[serde(default, skip_serializing_if = "is_default")]
    pinned: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    failed: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    tie: Tie,
    #[serde(default, skip_serializing_if = "is_default")]
    unbound: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let envelope = self.envelope();
        let stored = Stored {
            dialect: envelope.dialect,
            wire: self.to_json(),
            placement: envelope.placement,
            name: envelope.name.clone(),
            timestamp: envelope.timestamp,
            pinned: envelope.pinned,
            failed: envelope.failed,
            tie: envelope.tie,
            unbound: envelope.unbound,
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Message {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored::deserialize(deserializer)?;
        if !stored.wire.is_object() && !stored.wire.is_array() {
            return Err(de::Error::custom("`wire` does not hold a message"));
        }
        let envelope = Envelope {
            dialect: stored.dialect,
            placement: stored.placement,
            name: stored.name,
            timestamp: stored.timestamp,
            pinned: stored.pinned,
            failed: stored.failed,
            tie: stored.tie,
            unbound: stored.unbound,
        };
        Ok(Self::from_wire(envelope, &stored.wire))
    }
}
