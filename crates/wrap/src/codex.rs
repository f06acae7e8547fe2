//! Where Codex sends its requests, and pointing it elsewhere.
//!
//! Only the URL of the user's own provider is overridden, so their sign-in, its features and the
//! list of sessions to resume stay as they are.

use std::ffi::OsString;
use std::path::Path;

use toml::{Table, Value};

use crate::environment::{Environment, read};
use crate::{Error, arguments};

const DEFAULT_UPSTREAM: &str = "https://api.openai.com/v1";
const OPENAI_URL_KEY: &str = "openai_base_url";
/// Signed in with ChatGPT, it would send bodies that the proxy cannot read.
const NO_COMPRESSION: &str = "features.enable_request_compression=false";

pub(crate) struct Codex {
    arguments: Vec<OsString>,
    /// The setting that holds its provider's URL.
    url_key: String,
    base_url: Option<String>,
    /// Where our overrides go: after any of the user's that they have to win over.
    place: usize,
}

impl Codex {
    pub(crate) fn new(arguments: Vec<OsString>, env: &Environment) -> Result<Self, Error> {
        let home = env.config_folder("CODEX_HOME", ".codex");
        let mut layers = vec![table_in(&env.system.join("etc/codex/config.toml"))?];
        if !arguments::has_flag(&arguments, &["--ignore-user-config"]) {
            layers.push(table_in(&home.join("config.toml"))?);
        }
        if let Some((_, name)) = arguments::values(&arguments, &["-p", "--profile"]).pop() {
            layers.push(table_in(&home.join(format!("{name}.config.toml")))?);
        }
        let mut place = 0;
        for (range, setting) in arguments::values(&arguments, &["-c", "--config"]) {
            let (key, value) = setting.split_once('=').unwrap_or_default();
            if key.trim() == OPENAI_URL_KEY || key.trim().starts_with("model_providers") {
                place = range.end;
            }
            // A value that is not TOML is taken as text.
            let as_text = |_| format!("{key}={}", Value::from(value.trim())).parse::<Table>();
            layers.extend(setting.parse::<Table>().or_else(as_text));
        }
        let effective = |key: &str| layers.iter().rev().find_map(|layer| get(layer, key));

        let provider = match effective("model_provider").and_then(Value::as_str) {
            _ if arguments::has_flag(&arguments, &["--oss"]) => "oss",
            named => named.unwrap_or("openai"),
        };
        let own_table = format!("model_providers.{provider}");
        let url_key = match provider {
            "openai" => OPENAI_URL_KEY.to_owned(),
            _ if effective(&own_table).is_some() => format!("{own_table}.base_url"),
            _ => {
                return Err(Error::Settings(format!(
                    "the URL of Codex's provider `{provider}` cannot be changed: define one of \
                     your own under [model_providers.NAME] in {}",
                    home.join("config.toml").display()
                )));
            }
        };
        Ok(Self {
            base_url: effective(&url_key).and_then(Value::as_str).map(Into::into),
            arguments,
            url_key,
            place,
        })
    }

    /// The URL to which it would add `/responses`.
    pub(crate) fn upstream(&self) -> String {
        let url = self.base_url.as_deref().filter(|url| !url.is_empty());
        url.unwrap_or(DEFAULT_UPSTREAM).trim_end_matches('/').into()
    }

    /// The arguments that send its requests to `/v1` under `base_url`.
    pub(crate) fn arguments(&self, base_url: &str) -> Vec<OsString> {
        let url = format!("{}={}", self.url_key, Value::from(format!("{base_url}/v1")));
        let ours = ["-c", &url, "-c", NO_COMPRESSION].map(OsString::from);
        let (before, after) = self.arguments.split_at(self.place);
        [before, &ours, after].concat()
    }
}

fn table_in(path: &Path) -> Result<Table, Error> {
    // The error's own text would quote the line, which may hold a key.
    let table = read(path)?.parse::<Table>();
    table.map_err(|cause| Error::unreadable(path, cause.message()))
}

fn get<'a>(table: &'a Table, key: &str) -> Option<&'a Value> {
    match key.split_once('.') {
        Some((first, rest)) => get(table.get(first)?.as_table()?, rest),
        None => table.get(key),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONFIG: &str =
        "model_provider = 'firm'\n[model_providers.firm]\nbase_url = 'https://firm/ai/'";

    fn codex(arguments: &str) -> Result<Codex, Error> {
        let root = tempfile::tempdir().unwrap();
        let profile = "model_provider = 'openai'\nopenai_base_url = 'https://eu/v1'";
        let files = [
            ("home/.codex/config.toml", CONFIG),
            ("home/.codex/eu.config.toml", profile),
        ];
        let arguments = arguments.split(' ').map(OsString::from).collect();
        Codex::new(arguments, &Environment::made_up(root.path(), &files))
    }

    #[test]
    fn the_upstream_is_that_of_the_provider_in_force() {
        for (arguments, key, upstream) in [
            (
                "exec hi",
                "model_providers.firm.base_url",
                "https://firm/ai",
            ),
            (
                "exec --ignore-user-config",
                OPENAI_URL_KEY,
                DEFAULT_UPSTREAM,
            ),
            ("-p eu", OPENAI_URL_KEY, "https://eu/v1"),
            ("-c model_provider=openai", OPENAI_URL_KEY, DEFAULT_UPSTREAM),
            (
                "-peu --config=openai_base_url=https://us/v1",
                OPENAI_URL_KEY,
                "https://us/v1",
            ),
        ] {
            let codex = codex(arguments).unwrap();
            assert_eq!((&*codex.url_key, &*codex.upstream()), (key, upstream));
        }
    }

    #[test]
    fn our_url_follows_the_users() {
        let theirs = "model_providers.firm.base_url='https://other'";
        let codex = codex(&format!("exec -c {theirs} hi")).unwrap();
        let ours = r#"model_providers.firm.base_url="http://proxy/v1""#;
        assert_eq!(
            codex.arguments("http://proxy"),
            ["exec", "-c", theirs, "-c", ours, "-c", NO_COMPRESSION, "hi"]
        );
    }

    #[test]
    fn a_built_in_provider_with_a_fixed_url_is_named() {
        let error = codex("-c model_provider=ollama").err().unwrap().to_string();
        assert!(
            error.contains("provider `ollama` cannot be changed"),
            "{error}"
        );
    }
}
