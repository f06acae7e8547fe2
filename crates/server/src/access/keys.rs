//! API keys, and the users that each is bound to.

use std::collections::{BTreeMap, HashMap};
use std::str::FromStr;
use std::sync::Arc;

use ring::digest::{SHA256, digest};

use crate::Error;

const MIN_KEY_BYTES: usize = 16;
const ANYONE: &str = "*";

/// API keys, read from TOML. Only their digests are held.
///
/// ```
/// let keys: ctxmem_server::Keys = r#"
///     [shop]
///     key = "4c1f0b7d9e2a46e3b8d5"
///     users = ["ana", "bo"]
/// "#
/// .parse()?;
/// # Ok::<(), ctxmem_server::Error>(())
/// ```
#[derive(Clone)]
pub struct Keys(HashMap<Vec<u8>, Arc<Key>>);

pub(crate) struct Key {
    pub name: String,
    /// `None` is anyone.
    pub users: Option<Vec<String>>,
}

impl Keys {
    /// Digests are compared, so the time that this takes says nothing about any key.
    pub(crate) fn find(&self, key: &[u8]) -> Option<&Arc<Key>> {
        self.0.get(digest(&SHA256, key).as_ref())
    }
}

impl FromStr for Keys {
    type Err = Error;

    // The parser's own errors quote the file, so none is passed on.
    fn from_str(text: &str) -> Result<Self, Error> {
        let tables: BTreeMap<String, toml::Table> = toml::from_str(text).map_err(|error| {
            let before = text.get(..error.span().map_or(0, |span| span.start));
            let line = before.unwrap_or_default().matches('\n').count() + 1;
            Error::Input(format!(
                "line {line} is not valid: each key needs a [name] of its own, and under it \
                 key = \"…\" and users = [\"…\"]"
            ))
        })?;
        let mut keys = HashMap::new();
        for (name, table) in tables {
            let invalid = |reason: &str| Error::Input(format!("[{name}] {reason}"));
            let (secret, users) = entry(&table).map_err(invalid)?;
            let key = Arc::new(Key {
                name: name.clone(),
                users,
            });
            if let Some(other) =
                keys.insert(digest(&SHA256, secret.as_bytes()).as_ref().to_vec(), key)
            {
                return Err(invalid(&format!("has the same key as [{}]", other.name)));
            }
        }
        if keys.is_empty() {
            Err(Error::Input("there is no key in it".into()))
        } else {
            Ok(Self(keys))
        }
    }
}

fn entry(table: &toml::Table) -> Result<(&str, Option<Vec<String>>), &'static str> {
    if table.keys().any(|field| field != "key" && field != "users") {
        return Err("has a field other than key and users");
    }
    let key = table
        .get("key")
        .and_then(toml::Value::as_str)
        .ok_or("needs key = \"…\"")?;
    let key = key.trim();
    if key.len() < MIN_KEY_BYTES || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err("needs a key of at least 16 ASCII characters with no spaces");
    }
    let users = match table.get("users") {
        Some(toml::Value::Array(users)) => users.iter().collect(),
        user => Vec::from_iter(user),
    };
    let names = users
        .iter()
        .map(|user| user.as_str().filter(|name| !name.is_empty()));
    let names: Vec<&str> = names
        .collect::<Option<Vec<_>>>()
        .filter(|names| !names.is_empty())
        .ok_or("needs users = [\"…\"], with names or \"*\" for anyone")?;
    let is_bound = !names.contains(&ANYONE);
    Ok((
        key,
        is_bound.then(|| names.into_iter().map(str::to_owned).collect()),
    ))
}
