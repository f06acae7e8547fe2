//! Where the model is, and how patient to be with it.

mod env_file;

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::time::Duration;

use crate::wire::Endpoint;
use crate::{Error, Result};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
const DEFAULT_RETRIES: u32 = 2;
const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_RETRIES: u32 = 100;

/// The settings of a [`Client`](crate::Client). The default has none, which means offline.
///
/// | Variable | Overridden by | Default |
/// |---|---|---|
/// | `OPENAI_BASE_URL` | `CTXMEM_BASE_URL` | `https://api.openai.com/v1` |
/// | `OPENAI_API_KEY` | `CTXMEM_API_KEY` | none, as for a local server |
/// | `OPENAI_MODEL` | `CTXMEM_MODEL` | none |
/// | `CTXMEM_TIMEOUT` | | 600 seconds |
/// | `CTXMEM_MAX_RETRIES` | | 2 |
///
/// An empty value counts as unset, in a variable or given to a builder.
#[derive(Clone, PartialEq, Eq)]
#[must_use]
pub struct Config {
    pub(crate) base_url: Option<String>,
    pub(crate) api_key: Option<String>,
    pub(crate) model: Option<String>,
    pub(crate) timeout: Duration,
    pub(crate) max_retries: u32,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            base_url: None,
            api_key: None,
            model: None,
            timeout: DEFAULT_TIMEOUT,
            max_retries: DEFAULT_RETRIES,
        }
    }
}

impl Config {
    /// Reads the process environment over the file `.env` in the current folder, if there is one.
    /// The environment is not changed.
    pub fn from_env() -> Result<Self> {
        let process = std::env::vars_os().map(|(name, value)| {
            (
                name.to_string_lossy().into_owned(),
                value.to_string_lossy().into_owned(),
            )
        });
        Self::layered(Path::new(".env"), process.collect())
    }

    fn layered(file: &Path, process: HashMap<String, String>) -> Result<Self> {
        // A folder named `.env` is a Python environment.
        let has_file = file.exists() && !file.is_dir();
        let saved = if has_file {
            env_file::read(file)?
        } else {
            HashMap::new()
        };
        Self::from_vars(saved.into_iter().chain(process))
    }

    /// Reads this file, in the format of `.env`. Only its `${NAME}` reads the process environment.
    pub fn from_env_file(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_vars(env_file::read(path.as_ref())?)
    }

    /// Reads these variables alone. Of two with one name, the later wins.
    pub fn from_vars(
        vars: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Self> {
        let vars: HashMap<_, _> = vars
            .into_iter()
            .filter_map(|(name, value)| Some((name.as_ref().to_owned(), filled(value.as_ref())?)))
            .collect();
        let either = |name: &str| {
            ["CTXMEM", "OPENAI"]
                .iter()
                .find_map(|prefix| vars.get(&format!("{prefix}_{name}")))
        };
        let timeout = vars
            .get("CTXMEM_TIMEOUT")
            .map_or(Some(DEFAULT_TIMEOUT), |text| {
                Duration::try_from_secs_f64(text.trim_end_matches('s').parse().ok()?).ok()
            });
        let retries = vars.get("CTXMEM_MAX_RETRIES");
        let config = Self {
            base_url: either("BASE_URL").cloned(),
            api_key: either("API_KEY").cloned(),
            model: either("MODEL").cloned(),
            timeout: timeout.ok_or_else(bad_timeout)?,
            max_retries: retries
                .map_or(Ok(DEFAULT_RETRIES), |n| n.parse())
                .map_err(|_| bad_retries())?,
        };
        config.check_limits()?;
        Ok(config)
    }

    /// Sets the base URL. `/v1` is added unless the path has a version or ends in
    /// `/chat/completions`.
    pub fn with_base_url(mut self, url: impl AsRef<str>) -> Self {
        self.base_url = filled(url.as_ref());
        self
    }

    /// Sets the key.
    pub fn with_api_key(mut self, key: impl AsRef<str>) -> Self {
        self.api_key = filled(key.as_ref());
        self
    }

    /// Sets the model's name.
    pub fn with_model(mut self, model: impl AsRef<str>) -> Self {
        self.model = filled(model.as_ref());
        self
    }

    /// Sets how long one attempt may wait for a whole reply, or for the next event of a stream.
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Sets how many further attempts may follow a failed one.
    pub fn with_max_retries(mut self, retries: u32) -> Self {
        self.max_retries = retries;
        self
    }

    /// The model's name, if one is set.
    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    /// The base URL as it was given, which may hold a password.
    pub fn base_url(&self) -> Option<&str> {
        self.base_url.as_deref()
    }

    /// Whether a key is set.
    pub fn has_api_key(&self) -> bool {
        self.api_key.is_some()
    }

    pub(crate) fn is_offline(&self) -> bool {
        self.base_url.is_none() && self.api_key.is_none() && self.model.is_none()
    }

    pub(crate) fn check_limits(&self) -> Result<()> {
        if self.timeout.is_zero() || self.timeout > MAX_TIMEOUT {
            return Err(bad_timeout());
        }
        if self.max_retries > MAX_RETRIES {
            return Err(bad_retries());
        }
        Ok(())
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |url| Endpoint::parse(url, "").map_or("[invalid]".to_owned(), |url| url.base);
        f.debug_struct("Config")
            .field("base_url", &self.base_url.as_deref().map(shown))
            .field("api_key", &self.api_key.as_ref().map(|_| "[hidden]"))
            .field("model", &self.model)
            .field("timeout", &self.timeout)
            .field("max_retries", &self.max_retries)
            .finish()
    }
}

fn filled(value: &str) -> Option<String> {
    Some(value.trim())
        .filter(|value| !value.is_empty())
        .map(str::to_owned)
}

fn bad_timeout() -> Error {
    let most = MAX_TIMEOUT.as_secs();
    Error::Config(format!(
        "CTXMEM_TIMEOUT must be a number of seconds above 0 and up to {most}"
    ))
}

fn bad_retries() -> Error {
    Error::Config(format!(
        "CTXMEM_MAX_RETRIES must be a whole number from 0 to {MAX_RETRIES}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_process_wins_over_the_file_name_by_name() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(".env");
        let saved = "OPENAI_BASE_URL=file\nCTXMEM_MODEL=file\nOPENAI_API_KEY=${CARGO_PKG_NAME}\n";
        std::fs::write(&file, saved).unwrap();
        let process = [
            ("OPENAI_BASE_URL", "process"),
            ("OPENAI_MODEL", "process"),
            ("OPENAI_API_KEY", ""),
        ];
        let process = HashMap::from(process.map(|(name, value)| (name.into(), value.into())));
        assert_eq!(
            Config::layered(&file, process).unwrap(),
            Config::default()
                .with_base_url("process")
                .with_model("file")
                .with_api_key("ctxmem-llm")
        );
    }

    #[test]
    fn a_missing_file_or_a_folder_sets_nothing() {
        let folder = tempfile::tempdir().unwrap();
        for path in [folder.path(), &folder.path().join(".env")] {
            assert_eq!(
                Config::layered(path, HashMap::new()).unwrap(),
                Config::default()
            );
        }
    }
}
