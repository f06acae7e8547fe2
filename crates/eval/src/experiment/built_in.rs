//! The experiments and metrics that come with ctxmem.

use serde::Deserialize;

use crate::Error;
use crate::record::Metric;

macro_rules! definitions {
    ($($name:literal,)*) => {
        [$(($name, include_str!(concat!("../../experiments/", $name, ".toml")))),*]
    };
}

pub(super) const DEFINITIONS: &[(&str, &str)] = &definitions![
    "main",
    "sweep",
    "cuts",
    "prompts",
    "retrieval",
    "peers",
    "tools",
    "engineering",
    "recall",
    "checkpoints",
    "lifecycle",
    "isolation",
    "memory",
    "across",
    "decay",
];

/// The metrics that the harness takes for every experiment.
pub(super) fn metrics() -> Result<Vec<Metric>, Error> {
    #[derive(Deserialize)]
    struct Table {
        metric: Vec<Metric>,
    }
    let table = toml::from_str::<Table>(include_str!("../../data/metrics.toml"));
    Ok(table
        .map_err(|error| Error::Setting(error.to_string()))?
        .metric)
}
