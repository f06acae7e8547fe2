//! What a client would find when it starts.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::Error;

pub(crate) struct Environment {
    pub variables: HashMap<String, String>,
    pub home: PathBuf,
    pub folder: PathBuf,
    /// Where an administrator's settings are.
    pub system: PathBuf,
}

impl Environment {
    pub(crate) fn current() -> Result<Self, Error> {
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Ok(Self {
            variables: variables.collect(),
            home: std::env::home_dir().unwrap_or_default(),
            folder: std::env::current_dir()?,
            system: "/".into(),
        })
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        let value = self.variables.get(name).map(|value| value.trim());
        value.filter(|value| !value.is_empty())
    }

    /// The folder that `variable` names, or else the one of this name in the home folder.
    pub(crate) fn config_folder(&self, variable: &str, name: &str) -> PathBuf {
        let named = self.get(variable).map(|named| self.folder.join(named));
        named.unwrap_or_else(|| self.home.join(name))
    }

    /// A home with these files and a project's folder, under `root`.
    #[cfg(test)]
    pub(crate) fn made_up(root: &Path, files: &[(&str, &str)]) -> Self {
        for (name, text) in files {
            let path = root.join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        Self {
            variables: HashMap::new(),
            home: root.join("home"),
            folder: root.join("project"),
            system: root.into(),
        }
    }
}

/// The text of a settings file, which is empty if there is none.
pub(crate) fn read(path: &Path) -> Result<String, Error> {
    match std::fs::read(path) {
        Ok(bytes) => Ok(ctxmem_message::decode_text(&bytes)
            .map_err(|cause| Error::unreadable(path, cause))?
            .into()),
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(String::new())
        }
        Err(cause) => Err(Error::unreadable(path, cause)),
    }
}
