//! ctxmem's entry among a client's MCP servers.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::CstInputValue;
use serde_json::Value;
use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::client::Client;
use super::edit::{Edit, read, read_json, unusable};
use super::launch::{Launch, shown};
use crate::error::Error;

const NAME: &str = "ctxmem";

/// Codex hides the environment from a server. These choose its database, user and project, which
/// must be those of the hooks.
const PASSED_ON: [&str; 7] = [
    "CTXMEM_DB",
    "CTXMEM_USER",
    "CTXMEM_PROJECT",
    "XDG_DATA_HOME",
    "PGPASSWORD",
    "PGSSLMODE",
    "PGSSLROOTCERT",
];

/// Registers `ctxmem mcp`, or with no `launch` takes it out.
pub(super) fn edit(client: Client, launch: Option<&Launch>) -> Result<Edit, Error> {
    let (path, old) = (client.servers_file()?, registered(client)?);
    let words = launch.map(|launch| launch.words("mcp", old.as_deref().unwrap_or_default()));
    let (text, has_changed) = match client {
        Client::Claude => (edit_json(&path, words.as_deref())?, false),
        Client::Codex => edit_toml(&path, words.as_deref())?,
    };
    let step = match (&old, &words) {
        _ if old == words && !has_changed => None,
        (None, Some(words)) => Some(format!("add the MCP server {NAME}: {}", shown(words))),
        (Some(_), Some(words)) => Some(format!("update the MCP server {NAME}: {}", shown(words))),
        (_, None) => Some(format!("remove the MCP server {NAME}")),
    };
    Ok(Edit {
        path,
        steps: Vec::from_iter(step),
        text,
    })
}

/// The command line that is registered, if any.
pub(super) fn registered(client: Client) -> Result<Option<Vec<String>>, Error> {
    let path = client.servers_file()?;
    let entry = match client {
        Client::Claude => {
            read_json(&path)?.0.to_serde_value().unwrap_or_default()["mcpServers"][NAME].clone()
        }
        Client::Codex => codex_config(&path)?["mcp_servers"][NAME].clone(),
    };
    if entry.is_null() {
        return Ok(None);
    }
    let arguments = entry["args"].as_array().into_iter().flatten();
    let words = [&entry["command"]]
        .into_iter()
        .chain(arguments)
        .filter_map(Value::as_str);
    let words = Vec::from_iter(words.map(String::from));
    if !super::launch::runs(&words, "mcp") {
        return Err(unusable(
            &path,
            format!(
                "its MCP server `{NAME}` does not run `ctxmem mcp`: rename or remove that entry"
            ),
        ));
    }
    Ok(Some(words))
}

/// Whether the user has told Codex to trust the hook at each of these positions.
pub(super) fn codex_trusts(hooks_file: PathBuf, positions: &[String]) -> Result<bool, Error> {
    let config = codex_config(&Client::Codex.servers_file()?)?;
    Ok(positions.iter().all(|position| {
        let state = &config["hooks"]["state"][format!("{}:{position}", hooks_file.display())];
        state["trusted_hash"].is_string() && state["enabled"] != false
    }))
}

fn edit_json(path: &Path, words: Option<&[String]>) -> Result<String, Error> {
    let (root, settings) = read_json(path)?;
    let servers = settings.object_value_or_create("mcpServers");
    let servers = servers.ok_or_else(|| unusable(path, "`mcpServers` is not an object"))?;
    if let Some([program, arguments @ ..]) = words {
        let entry = servers.object_value_or_set(NAME);
        let fields: [(&str, CstInputValue); 3] = [
            ("type", "stdio".into()),
            ("command", program.into()),
            ("args", arguments.to_vec().into()),
        ];
        for (name, value) in fields {
            match entry.get(name) {
                Some(field) => field.set_value(value),
                None => _ = entry.append(name, value),
            }
        }
    } else {
        if let Some(entry) = servers.get(NAME) {
            entry.remove();
        }
        if let Some(empty) = settings
            .get("mcpServers")
            .filter(|_| servers.properties().is_empty())
        {
            empty.remove();
        }
    }
    Ok(root.to_string())
}

/// Also says whether the variables that are passed on have changed.
fn edit_toml(path: &Path, words: Option<&[String]>) -> Result<(String, bool), Error> {
    let old_text = read(path)?;
    let mut config = parse_toml(path, &old_text)?;
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = config
        .entry("mcp_servers")
        .or_insert(implicit.into())
        .as_table_like_mut();
    let servers = servers.ok_or_else(|| unusable(path, "`mcp_servers` is not a table"))?;
    let mut has_changed = false;
    if let Some([program, arguments @ ..]) = words {
        if !servers.contains_key(NAME) {
            servers.insert(NAME, toml_edit::table());
        }
        let entry = servers.get_mut(NAME).and_then(Item::as_table_like_mut);
        let entry =
            entry.ok_or_else(|| unusable(path, format!("`mcp_servers.{NAME}` is not a table")))?;
        let mut passed_on = entry
            .get("env_vars")
            .and_then(Item::as_array)
            .cloned()
            .unwrap_or_default();
        for name in PASSED_ON {
            if !passed_on.iter().any(|known| known.as_str() == Some(name)) {
                passed_on.push(name);
                has_changed = true;
            }
        }
        entry.insert("command", value(program));
        entry.insert("args", value(Array::from_iter(arguments)));
        entry.insert("env_vars", value(passed_on));
    } else {
        servers.remove(NAME);
    }
    // The library writes every line end as LF.
    let line_end = if old_text.contains("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let text = config
        .to_string()
        .replace("\r\n", "\n")
        .replace('\n', line_end);
    Ok((text, has_changed))
}

fn codex_config(path: &Path) -> Result<Value, Error> {
    let config = parse_toml(path, &read(path)?)?;
    toml_edit::de::from_document(config).map_err(|cause| unusable(path, cause.message()))
}

/// The parser's own error quotes the line, which may hold a key.
fn parse_toml(path: &Path, text: &str) -> Result<DocumentMut, Error> {
    text.parse().map_err(|cause: toml_edit::TomlError| {
        let before = text
            .get(..cause.span().map_or(0, |span| span.start))
            .unwrap_or(text);
        unusable(
            path,
            format!(
                "line {}: {}",
                before.matches('\n').count() + 1,
                cause.message()
            ),
        )
    })
}
