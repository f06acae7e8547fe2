//! Which peers there are, and the Python files that adapt them.

use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};

macro_rules! sources {
    ($($file:literal,)*) => {
        [$(($file, include_str!(concat!("../../../peers/", $file)))),*]
    };
}

const HOST: &str = "host.py";
const SOURCES: &[(&str, &str)] = &sources![
    "harness.py",
    "host.py",
    "langchain_bridge.py",
    "langchain_summary.py",
    "langchain_trim.py",
    "langmem_summary.py",
    "llamaindex_memory.py",
];
const REQUIREMENTS: &str = include_str!("../../../peers/requirements.txt");
/// What a user's file is imported as, so that its own name shadows no package.
const OWN_MODULE: &str = "own_adapter";
const OWN_CLASS: &str = "Adapter";

pub(crate) struct BuiltIn {
    name: &'static str,
    module: &'static str,
    class: &'static str,
    packages: &'static [&'static str],
    needs_model: bool,
}

const BUILT_IN: &[BuiltIn] = &[
    BuiltIn {
        name: "langchain/trim",
        module: "langchain_trim",
        class: "Trim",
        packages: &["langchain-core"],
        needs_model: false,
    },
    BuiltIn {
        name: "langchain/summary",
        module: "langchain_summary",
        class: "Summary",
        packages: &["langchain", "langchain-core"],
        needs_model: true,
    },
    BuiltIn {
        name: "llamaindex/queue",
        module: "llamaindex_memory",
        class: "Queue",
        packages: &["llama-index-core"],
        needs_model: false,
    },
    BuiltIn {
        name: "llamaindex/facts",
        module: "llamaindex_memory",
        class: "Facts",
        packages: &["llama-index-core"],
        needs_model: true,
    },
    BuiltIn {
        name: "langmem/summary",
        module: "langmem_summary",
        class: "Summary",
        packages: &["langmem", "langchain-core", "orjson"],
        needs_model: true,
    },
];

/// An arm's `peer`: a built-in adapter, or the path of a user's own.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) enum Adapter {
    BuiltIn(&'static BuiltIn),
    Own(String),
}

impl TryFrom<String> for Adapter {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        match BUILT_IN
            .iter()
            .find(|known| known.name.eq_ignore_ascii_case(&name))
        {
            Some(known) => Ok(Self::BuiltIn(known)),
            None if name.ends_with(".py") => Ok(Self::Own(name)),
            None => {
                let names = Vec::from_iter(BUILT_IN.iter().map(|known| known.name)).join(", ");
                Err(format!(
                    "unknown peer `{name}`: choose {names}, or the path of a .py file"
                ))
            }
        }
    }
}

impl From<Adapter> for String {
    fn from(adapter: Adapter) -> Self {
        adapter.name().to_owned()
    }
}

impl Adapter {
    /// Of a file, the name without its folder, which has no place in a record.
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::BuiltIn(known) => known.name,
            Self::Own(path) => path.rsplit(['/', '\\']).next().unwrap_or(path),
        }
    }

    /// Unknown for a user's own adapter.
    pub(crate) fn needs_model(&self) -> Option<bool> {
        match self {
            Self::BuiltIn(known) => Some(known.needs_model),
            Self::Own(_) => None,
        }
    }

    /// The pinned packages, as `pip install` takes them.
    pub(super) fn requirements(&self) -> Option<String> {
        let Self::BuiltIn(known) = self else {
            return None;
        };
        let is_needed = |line: &&str| {
            line.split_once("==")
                .is_some_and(|(package, _)| known.packages.contains(&package))
        };
        Some(Vec::from_iter(REQUIREMENTS.lines().filter(is_needed)).join(" "))
    }

    /// Writes the Python files into `folder`, and adds the arguments that run them.
    pub(super) fn unpack(
        &self,
        folder: &Path,
        python: &mut tokio::process::Command,
    ) -> io::Result<()> {
        for (file, source) in SOURCES {
            fs::write(folder.join(file), source)?;
        }
        python.arg(folder.join(HOST));
        match self {
            Self::BuiltIn(known) => python
                .args([known.module, known.class])
                .args(known.packages),
            Self::Own(path) => {
                fs::copy(path, folder.join(OWN_MODULE).with_extension("py"))?;
                python.args([OWN_MODULE, OWN_CLASS])
            }
        };
        Ok(())
    }
}
