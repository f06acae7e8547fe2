//! A record as a file.

use serde::Deserialize;
use serde_json::Value;

use super::Run;
use crate::Error;

impl Run {
    pub(crate) const FORMAT: u32 = 1;

    /// Reads a record that [`to_json`](Self::to_json) wrote, in this or any earlier release.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Head {
            format: u32,
        }
        let unreadable = |cause: &dyn std::fmt::Display| {
            Error::Record(format!("this is not a run record: {cause}"))
        };
        let text = ctxmem_message::decode_text(bytes).map_err(|error| unreadable(&error))?;
        let head: Head = serde_json::from_str(&text).map_err(|error| unreadable(&error))?;
        if head.format > Self::FORMAT {
            return Err(Error::Record(format!(
                "the record has format {}, and this release reads up to {}: upgrade ctxmem",
                head.format,
                Self::FORMAT
            )));
        }
        serde_json::from_str(&text).map_err(|error| unreadable(&error))
    }

    /// JSON with a line for each row and each sample, so that two records diff well.
    pub fn to_json(&self) -> String {
        let Ok(Value::Object(fields)) = serde_json::to_value(self) else {
            return String::new();
        };
        let field = |(name, value): (&String, &Value)| match value {
            Value::Array(items) if !items.is_empty() => {
                let lines: Vec<String> = items.iter().map(|item| format!("  {item}")).collect();
                format!("\"{name}\": [\n{}\n]", lines.join(",\n"))
            }
            value => format!("\"{name}\": {value}"),
        };
        let fields: Vec<String> = fields.iter().map(field).collect();
        format!("{{\n{}\n}}\n", fields.join(",\n"))
    }
}
