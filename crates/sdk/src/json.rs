//! JSON text in and out, with errors that name the field.

use ctxmem_engine::options::Options;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Error, ErrorKind};

pub(crate) fn write(value: &impl Serialize) -> Result<String, Error> {
    serde_json::to_string(value).map_err(|cause| ErrorKind::Input.because(cause))
}

pub(crate) fn read<T: DeserializeOwned>(json: &str) -> Result<T, Error> {
    let mut text = serde_json::Deserializer::from_str(json);
    serde_path_to_error::deserialize(&mut text).map_err(|cause| {
        // The caller never saw this JSON, so a place in it would say nothing.
        let text = cause.to_string();
        let bare = text
            .rsplit_once(" at line ")
            .map_or(&*text, |(bare, _)| bare);
        ErrorKind::Input.because(bare)
    })
}

/// Settings, from which a reader takes its own before the rest are read as those of a fit.
pub(crate) struct Settings(Map<String, Value>);

impl Settings {
    pub(crate) fn read(json: &str) -> Result<Self, Error> {
        let fields = read(json).map_err(|cause| ErrorKind::Setting.because(cause));
        fields.map(Self)
    }

    /// One setting, read as its flag's text would be.
    pub(crate) fn take<T>(&mut self, name: &str) -> Result<Option<T>, Error>
    where
        T: std::str::FromStr<Err: std::fmt::Display>,
    {
        let value = self.0.remove(name).unwrap_or_default();
        ctxmem_engine::options::parsed(value)
            .map_err(|cause| ErrorKind::Setting.because(format_args!("{name}: {cause}")))
    }

    pub(crate) fn rest(self) -> Result<Options, Error> {
        Ok(Options::read(self.0)?)
    }
}
