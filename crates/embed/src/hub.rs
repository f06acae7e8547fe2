//! Where models come from, and where they are kept.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use etcetera::BaseStrategy;

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";

/// A Hugging Face hub, and the folder that keeps what was downloaded from it.
///
/// A model is downloaded once, and later uses open no connection. Processes may share the folder.
#[derive(Clone)]
#[must_use]
pub struct Hub {
    pub(crate) cache: Option<PathBuf>,
    pub(crate) endpoint: String,
    pub(crate) token: Option<String>,
    pub(crate) offline: bool,
    pub(crate) on_progress: Arc<dyn Fn(Progress) + Send + Sync>,
}

/// How far the download of one file has come.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The model, as `owner/name`.
    pub model: String,
    /// The file, such as `model.safetensors`.
    pub file: String,
    /// The bytes so far. A file's first report has 0, as has that of a fresh attempt.
    pub done: u64,
    /// The file's size, if the server gave it. A file's last report has it, equal to `done`.
    pub total: Option<u64>,
}

impl Hub {
    /// The public hub, with its models kept in `cache_dir`. No variable is read.
    pub fn new(cache_dir: impl Into<PathBuf>) -> Self {
        Self::with_cache(Some(cache_dir.into()))
    }

    /// Reads the process environment. An empty value counts as unset.
    ///
    /// | Variable | Default |
    /// |---|---|
    /// | `CTXMEM_MODELS` | `ctxmem/models` in the platform's cache folder |
    /// | `HF_ENDPOINT` | the public hub |
    /// | `HF_TOKEN` | none |
    /// | `HF_HUB_OFFLINE` | off; `1`, `true`, `yes` or `on` forbids downloads |
    pub fn from_env() -> Self {
        Self::from_vars(|name| std::env::var_os(name))
    }

    fn from_vars(variable: impl Fn(&str) -> Option<std::ffi::OsString>) -> Self {
        let filled = |name| variable(name).filter(|value| !value.is_empty());
        let text = |name| Some(filled(name)?.to_string_lossy().into_owned());
        let cache = filled("CTXMEM_MODELS").map(PathBuf::from).or_else(|| {
            let platform = etcetera::base_strategy::choose_native_strategy().ok()?;
            Some(platform.cache_dir().join("ctxmem").join("models"))
        });
        let offline = text("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
        Self::with_cache(cache)
            .with_endpoint(text("HF_ENDPOINT").unwrap_or_else(|| DEFAULT_ENDPOINT.into()))
            .with_token(text("HF_TOKEN").unwrap_or_default())
            .with_offline(matches!(offline.trim(), "1" | "true" | "yes" | "on"))
    }

    fn with_cache(cache: Option<PathBuf>) -> Self {
        Self {
            cache,
            endpoint: DEFAULT_ENDPOINT.to_owned(),
            token: None,
            offline: false,
            on_progress: Arc::new(|_| {}),
        }
    }

    /// Downloads from this URL, such as a mirror's.
    pub fn with_endpoint(mut self, url: impl AsRef<str>) -> Self {
        self.endpoint = url.as_ref().trim().trim_end_matches('/').to_owned();
        self
    }

    /// Sends this token to the endpoint, and to no other origin.
    pub fn with_token(mut self, token: impl AsRef<str>) -> Self {
        self.token = Some(token.as_ref().trim().to_owned()).filter(|token| !token.is_empty());
        self
    }

    /// Makes it an error to need a download.
    pub fn with_offline(mut self, offline: bool) -> Self {
        self.offline = offline;
        self
    }

    /// Calls `on_progress` as the bytes of a download arrive.
    pub fn with_progress(mut self, on_progress: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.on_progress = Arc::new(on_progress);
        self
    }
}

impl fmt::Debug for Hub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The rest of the URL may hold a password.
        let origin =
            reqwest::Url::parse(&self.endpoint).map(|url| url.origin().ascii_serialization());
        f.debug_struct("Hub")
            .field("cache", &self.cache)
            .field("endpoint", &origin.as_deref().unwrap_or("[invalid]"))
            .field("token", &self.token.as_ref().map(|_| "[hidden]"))
            .field("offline", &self.offline)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hub(vars: &[(&str, &str)]) -> Hub {
        Hub::from_vars(|name| Some(vars.iter().find(|(key, _)| *key == name)?.1.into()))
    }

    #[test]
    fn the_variables_are_read_and_their_secrets_are_not_shown() {
        let hub = hub(&[
            ("CTXMEM_MODELS", "kept"),
            ("HF_ENDPOINT", "https://ana:sesame@mirror.example/"),
            ("HF_TOKEN", "hf_sesame\n"),
            ("HF_HUB_OFFLINE", "True"),
        ]);
        assert_eq!(hub.token.as_deref(), Some("hf_sesame"));
        assert_eq!(
            format!("{hub:?}"),
            "Hub { cache: Some(\"kept\"), endpoint: \"https://mirror.example\", \
             token: Some(\"[hidden]\"), offline: true, .. }"
        );
    }

    #[test]
    fn empty_variables_are_unset() {
        let names = ["CTXMEM_MODELS", "HF_ENDPOINT", "HF_TOKEN", "HF_HUB_OFFLINE"];
        let hub = hub(&names.map(|name| (name, "")));
        assert!(hub.cache.unwrap().ends_with("ctxmem/models"));
        assert_eq!(hub.endpoint, DEFAULT_ENDPOINT);
        assert_eq!((hub.token, hub.offline), (None, false));
    }
}
