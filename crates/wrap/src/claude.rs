//! Where Claude Code sends its requests, and pointing it elsewhere.
//!
//! The `env` of its settings files wins over its environment, and `--settings` wins over those
//! files. So that flag is the only way in that writes nothing.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use tempfile::NamedTempFile;

use crate::environment::{Environment, read};
use crate::{Error, arguments};

const BASE_URL: &str = "ANTHROPIC_BASE_URL";
const DEFAULT_UPSTREAM: &str = "https://api.anthropic.com";
/// With one of these it speaks another protocol, and ignores the base URL.
const OTHER_PROVIDERS: [&str; 6] = [
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_MANTLE",
    "CLAUDE_CODE_USE_ANTHROPIC_AWS",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
];
const MANAGED_SETTINGS: &str = if cfg!(target_os = "macos") {
    "Library/Application Support/ClaudeCode/managed-settings.json"
} else if cfg!(windows) {
    "Program Files/ClaudeCode/managed-settings.json"
} else {
    "etc/claude-code/managed-settings.json"
};

pub(crate) struct Claude {
    /// The user's, without `--settings`.
    arguments: Vec<OsString>,
    /// What they gave to that flag. The client reads only one, so ours has to hold theirs.
    given: Option<Map<String, Value>>,
    base_url: Option<String>,
    /// The file that the base URL is from, if that came with a folder that the user has not trusted.
    untrusted: Option<PathBuf>,
    /// Lives as long as the client runs.
    settings_file: Option<NamedTempFile>,
}

impl Claude {
    pub(crate) fn new(mut arguments: Vec<OsString>, env: &Environment) -> Result<Self, Error> {
        let mut given = None;
        while let Some((place, value)) = arguments::values(&arguments, &["--settings"])
            .into_iter()
            .next()
        {
            arguments.drain(place);
            given = Some(given_settings(&value, env)?);
        }
        let folder = env.config_folder("CLAUDE_CONFIG_DIR", ".claude");
        let state = object_in(
            &env.config_folder("CLAUDE_CONFIG_DIR", "")
                .join(".claude.json"),
        )?;
        let is_trusted = env.folder.ancestors().any(|folder| {
            let project = state
                .get("projects")
                .map(|all| &all[&*folder.to_string_lossy()]);
            project.is_some_and(|project| project["hasTrustDialogAccepted"] == true)
        });

        let mut layers = vec![(state, None)];
        let users = folder.join("settings.json");
        for (source, path) in [
            ("user", users.clone()),
            ("project", env.folder.join(".claude/settings.json")),
            ("local", env.folder.join(".claude/settings.local.json")),
        ] {
            if reads_source(&arguments, source) {
                let is_untrusted = path != users && !is_trusted;
                layers.push((object_in(&path)?, is_untrusted.then_some(path)));
            }
        }
        layers.extend(given.clone().map(|given| (given, None)));
        let managed = env.system.join(MANAGED_SETTINGS);
        let managed_settings = object_in(&managed)?;
        if variable(&managed_settings, BASE_URL).is_some() {
            return Err(Error::Settings(format!(
                "{} sets {BASE_URL}, which nothing can override",
                managed.display()
            )));
        }
        layers.push((managed_settings, None));

        let effective = |name: &str| {
            let mut layers = layers.iter().rev();
            let set = layers.find_map(|(layer, file)| Some((variable(layer, name)?, file.clone())));
            set.or_else(|| Some((env.get(name)?.to_owned(), None)))
        };
        let is_on = |name: &&str| {
            let value = effective(name).map(|(value, _)| value.to_lowercase());
            matches!(value.as_deref(), Some("1" | "true" | "yes" | "on"))
        };
        if let Some(name) = OTHER_PROVIDERS.into_iter().find(is_on) {
            return Err(Error::Settings(format!(
                "with {name} set, Claude Code does not use the Messages API, which the proxy needs"
            )));
        }
        let (base_url, untrusted) = effective(BASE_URL)
            .filter(|(url, _)| !url.is_empty())
            .unzip();
        Ok(Self {
            arguments,
            given,
            base_url,
            untrusted: untrusted.flatten(),
            settings_file: None,
        })
    }

    /// The URL to which it would add `/messages`.
    pub(crate) fn upstream(&self) -> Result<String, Error> {
        if let Some(file) = &self.untrusted {
            return Err(Error::Settings(format!(
                "{} sets {BASE_URL}, and Claude Code does not trust this folder yet: \
                 give --upstream to say where your key may go",
                file.display()
            )));
        }
        let url = self.base_url.as_deref().unwrap_or(DEFAULT_UPSTREAM);
        Ok(format!("{}/v1", url.trim_end_matches('/')))
    }

    /// Whether the session would go on after the command has ended.
    pub(crate) fn outlives_its_command(&self) -> bool {
        arguments::has_flag(&self.arguments, &["--bg", "--background"])
    }

    /// The arguments that send its requests to `/v1` under `base_url`.
    pub(crate) fn arguments(&mut self, base_url: &str) -> Result<Vec<OsString>, Error> {
        let mut settings = self.given.clone().unwrap_or_default();
        let own = settings.entry("env").or_insert(Value::Null);
        if !own.is_object() {
            *own = json!({});
        }
        own[BASE_URL] = base_url.into();
        // With this, a header says which request is the client's own compaction.
        own["CLAUDE_CODE_GATEWAY_HINT_HEADERS"] = "1".into();
        let mut settings = OsString::from(Value::from(settings).to_string());
        // The user's settings may hold a key, and anyone can read a process's arguments.
        if self.given.is_some() {
            let mut file = NamedTempFile::with_suffix(".json")?;
            file.write_all(settings.as_encoded_bytes())?;
            settings = self.settings_file.insert(file).path().into();
        }
        Ok([vec!["--settings".into(), settings], self.arguments.clone()].concat())
    }
}

fn reads_source(arguments: &[OsString], source: &str) -> bool {
    let chosen = arguments::values(arguments, &["--setting-sources"]).pop();
    !arguments::has_flag(arguments, &["--restricted"])
        && chosen.is_none_or(|(_, list)| list.split(',').any(|name| name.trim() == source))
}

fn given_settings(value: &str, env: &Environment) -> Result<Map<String, Value>, Error> {
    if value.trim_start().starts_with('{') {
        let settings = serde_json::from_str(value);
        return settings.map_err(|cause| Error::unreadable(Path::new("--settings"), cause));
    }
    let path = env.folder.join(value);
    if !path.exists() {
        return Err(Error::unreadable(&path, "there is no such file"));
    }
    object_in(&path)
}

fn object_in(path: &Path) -> Result<Map<String, Value>, Error> {
    match read(path)?.trim() {
        "" => Ok(Map::new()),
        text => serde_json::from_str(text).map_err(|cause| Error::unreadable(path, cause)),
    }
}

fn variable(settings: &Map<String, Value>, name: &str) -> Option<String> {
    Some(match settings.get("env")?.get(name)? {
        Value::String(text) => text.trim().to_owned(),
        other => other.to_string(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(host: &str) -> String {
        json!({"env": {BASE_URL: format!("https://{host}/")}}).to_string()
    }

    fn upstream(env: &Environment, arguments: &[&str]) -> String {
        let claude = Claude::new(arguments.iter().map(OsString::from).collect(), env);
        let url = claude.and_then(|claude| claude.upstream());
        url.unwrap_or_else(|error| error.to_string())
    }

    #[test]
    fn the_upstream_is_the_one_that_the_client_would_use() {
        let root = tempfile::tempdir().unwrap();
        let saved = format!("\u{feff}{}\r\n", at("user"));
        let other = at("other");
        let files = [
            ("home/.claude/settings.json", &*saved),
            ("other/settings.json", &*other),
        ];
        let mut env = Environment::made_up(root.path(), &files);
        let without_users = ["--setting-sources", "project"];
        assert_eq!(
            upstream(&env, &without_users),
            "https://api.anthropic.com/v1"
        );
        env.variables
            .insert(BASE_URL.into(), "https://env/v1/claude".into());
        assert_eq!(upstream(&env, &without_users), "https://env/v1/claude/v1");
        assert_eq!(upstream(&env, &[]), "https://user/v1");
        assert_eq!(
            upstream(&env, &["--settings", &at("flag")]),
            "https://flag/v1"
        );
        let other = root.path().join("other").display().to_string();
        env.variables.insert("CLAUDE_CONFIG_DIR".into(), other);
        assert_eq!(upstream(&env, &[]), "https://other/v1");
    }

    #[test]
    fn a_projects_upstream_counts_once_its_folder_is_trusted() {
        let root = tempfile::tempdir().unwrap();
        let env = Environment::made_up(
            root.path(),
            &[("project/.claude/settings.json", &at("repo"))],
        );
        assert!(upstream(&env, &[]).ends_with("give --upstream to say where your key may go"));
        let folder = env.folder.display().to_string();
        let state = json!({"projects": {folder: {"hasTrustDialogAccepted": true}}}).to_string();
        let env = Environment::made_up(root.path(), &[("home/.claude.json", &state)]);
        assert_eq!(upstream(&env, &[]), "https://repo/v1");
    }

    #[test]
    fn settings_that_rule_the_proxy_out_are_named() {
        let users = "home/.claude/settings.json";
        for (file, text, cause) in [
            (
                users,
                r#"{"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}"#,
                "CLAUDE_CODE_USE_BEDROCK",
            ),
            (users, r#"{"env": {"#, "settings.json: EOF"),
            (MANAGED_SETTINGS, &at("firm"), "nothing can override"),
        ] {
            let root = tempfile::tempdir().unwrap();
            let error = upstream(&Environment::made_up(root.path(), &[(file, text)]), &[]);
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn the_users_own_settings_are_kept_and_stay_off_the_command_line() {
        let root = tempfile::tempdir().unwrap();
        let own = r#"{"model": "opus", "env": {"ANTHROPIC_API_KEY": "secret"}}"#;
        let env = Environment::made_up(root.path(), &[("project/own.json", own)]);
        let given = ["-p", "--settings=own.json", "hi"].map(OsString::from);
        let mut claude = Claude::new(given.into(), &env).unwrap();
        let arguments = claude.arguments("http://proxy").unwrap();
        assert_eq!(arguments[2..], ["-p", "hi"]);
        assert_eq!(
            Value::from(object_in(Path::new(&arguments[1])).unwrap()),
            json!({"model": "opus", "env": {
                "ANTHROPIC_API_KEY": "secret",
                BASE_URL: "http://proxy",
                "CLAUDE_CODE_GATEWAY_HINT_HEADERS": "1",
            }})
        );
    }
}
