//! Settings as data. The command's flags, the HTTP API and the packages all become these, and a
//! setting has the name of its flag.

mod fit;
mod search;
mod summary;
mod values;

use serde::Deserialize;
use serde_json::{Map, Value};

pub use self::fit::{FitOptions, Handles, tokenizer};
pub use self::search::{SearchMode, SearchOptions};
pub use self::summary::{Summariser, SummaryOptions};
use self::values::invalid;
pub use self::values::parsed;
use crate::Error;

/// Every setting of a fit.
#[derive(Debug, Clone, Default, Deserialize)]
#[non_exhaustive]
pub struct Options {
    /// The budget, and what has to stay within it.
    #[serde(flatten)]
    pub fit: FitOptions,
    /// Who writes the summaries.
    #[serde(flatten)]
    pub summary: SummaryOptions,
    /// How the past is searched.
    #[serde(flatten)]
    pub search: SearchOptions,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

impl Options {
    /// Reads the fields of a JSON object. A `null` leaves its setting at the default.
    pub fn read(mut fields: Map<String, Value>) -> Result<Self, Error> {
        fields.retain(|_, value| !value.is_null());
        let read = |fields: &Map<String, Value>| Self::deserialize(fields);
        let mut options = read(&fields).map_err(|cause| {
            // Serde does not say which field it could not read.
            let alone = |(name, value): (&String, &Value)| {
                let cause = read(&Map::from_iter([(name.clone(), value.clone())])).err()?;
                Some(invalid(format_args!("{name}: {cause}")))
            };
            let named = fields.iter().find_map(alone);
            named.unwrap_or_else(|| invalid(cause))
        })?;
        if let Some(name) = options.unknown.keys().next() {
            return Err(invalid(format_args!("unknown setting `{name}`")));
        }
        options.search.offline = options.summary.offline;
        Ok(options)
    }
}
