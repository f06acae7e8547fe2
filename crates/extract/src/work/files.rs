//! The files that were changed or read, and the folder that they are under.

use std::collections::{BTreeMap, VecDeque};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::paths::{MAX_PATH_BYTES, is_absolute, is_file, is_same, is_scratch, resolve};
use super::run::{Run, keep_newest};
use crate::Place;
use crate::tools::{Call, Status, shell};
use crate::words::{NEW_TEXT_KEYS, OLD_TEXT_KEYS, WHOLE_FILE_KEYS};

// These keep the size of the digest bounded, however long the work goes on.
const MAX_CHANGED: usize = 400;
const MAX_READ: usize = 60;
const MAX_DEFINITIONS: usize = 12;
const MAX_ROOTS: usize = 32;

/// The name that a line of code defines, in the usual languages.
static DEFINITION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let modifiers = r"(?:(?:pub(?:\([a-z]+\))?|export|default|async|public|private|static) )*";
    let keyword =
        r"(?:func(?: \([^)\n]*\))?|fn|def|function|class|struct|enum|trait|interface|type)";
    let pattern = format!(
        r"(?m)^[ \t]*{modifiers}{keyword} ([A-Za-z_][A-Za-z0-9_]{{2,80}}) ?(?:[(<:={{\[]|struct|interface)"
    );
    Regex::new(&pattern).ok()
});

/// A file that a call changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changed {
    /// As the call gave it, or with the folder that the command ran in.
    pub path: String,
    /// The newest change.
    pub place: Place,
    /// Whether that change removed it.
    pub is_removed: bool,
    /// The newest functions and types that edits added, and that none took out again.
    pub added: Vec<String>,
}

/// The files that calls touched.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Files {
    changed: VecDeque<Changed>,
    read: VecDeque<String>,
    /// How often each folder was seen to be the one that commands run in.
    roots: BTreeMap<String, usize>,
}

impl Files {
    /// The changed files, from the oldest change to the newest.
    pub fn changed(&self) -> Vec<&Changed> {
        self.changed.iter().collect()
    }

    /// The files that were read or edited lately, as the calls gave them, the newest last.
    pub fn opened(&self) -> Vec<&str> {
        self.read.iter().map(String::as_str).collect()
    }

    /// The message of the newest change to `path`.
    fn changed_at(&self, path: &str) -> Option<usize> {
        let file = self.changed.iter().find(|file| is_same(&file.path, path))?;
        Some(file.place.index)
    }

    /// The message of the newest change to any file.
    pub fn last_edit(&self) -> Option<usize> {
        self.changed.back().map(|file| file.place.index)
    }

    /// The folder that commands run in or, failing that, the deepest that holds most of the files.
    pub fn root(&self) -> Option<&str> {
        if let Some((root, _)) = self.roots.iter().max_by_key(|(_, seen)| **seen) {
            return Some(root);
        }
        let paths: Vec<&str> = self.paths().filter(|path| is_absolute(path)).collect();
        let mut holding: BTreeMap<&str, usize> = BTreeMap::new();
        for path in &paths {
            for (end, _) in path.match_indices(['/', '\\']).filter(|(end, _)| *end > 2) {
                *holding.entry(&path[..end]).or_default() += 1;
            }
        }
        holding.retain(|_, count| *count * 10 > paths.len() * 9);
        holding.into_keys().max_by_key(|folder| folder.len())
    }

    fn paths(&self) -> impl Iterator<Item = &str> {
        let changed = self.changed.iter().map(|file| &file.path);
        changed.chain(&self.read).map(String::as_str)
    }

    /// A relative path in a command shows where it ran, if a tool gave a full path that holds it.
    pub(super) fn find_root(&mut self, given: Option<&str>, steps: &[shell::Step]) {
        let in_place = steps.iter().filter(|step| step.folder.is_none());
        let words = in_place.flat_map(|step| &step.words).take(MAX_READ);
        let mut relative = words.filter(|word| word.contains('/') && !is_absolute(word));
        let implied = || {
            relative.find_map(|word| {
                let mut full = self.paths().filter(|path| is_absolute(path));
                full.find_map(|path| {
                    let inner = format!("/{}/", word.trim_matches(['.', '/']));
                    let start = format!("{path}/")
                        .find(&inner)
                        .filter(|_| !word.starts_with(".."))?;
                    Some(&path[..start])
                })
            })
        };
        let root = given.filter(|folder| is_absolute(folder)).or_else(implied);
        let root = root.map(|root| root.trim_end_matches('/').to_owned());
        if let Some(root) = root.filter(|root| (1..=MAX_PATH_BYTES).contains(&root.len()))
            && (self.roots.len() < MAX_ROOTS || self.roots.contains_key(&root))
        {
            *self.roots.entry(root).or_default() += 1;
        }
    }

    pub(super) fn read(&mut self, path: Option<&str>) {
        if let Some(path) = path {
            self.read.retain(|old| !is_same(old, path));
            self.read.push_back(path.into());
            keep_newest(&mut self.read, MAX_READ);
        }
    }

    pub(super) fn edit(&mut self, place: Place, call: &Call) {
        let edits = call.arguments["edits"].as_array().into_iter().flatten();
        let edits: Vec<&Value> = edits.chain([&call.arguments]).collect();
        let side = |keys: &[&str]| -> Vec<&str> {
            let values = edits
                .iter()
                .flat_map(|edit| keys.iter().map(|key| &edit[key]));
            values.filter_map(Value::as_str).collect()
        };
        let old = side(&OLD_TEXT_KEYS).join("\n");
        let new = side(&NEW_TEXT_KEYS).join("\n");
        self.read(call.path());
        let is_rewritten = call.first_text(&WHOLE_FILE_KEYS).is_some();
        if let Some(file) = call.path().and_then(|path| self.change(place, path, false)) {
            if is_rewritten {
                file.added.clear();
            }
            file.redefine(&old, &new);
        }
    }

    pub(super) fn patch(&mut self, place: Place, call: &Call) {
        let hunks: Vec<&str> = call.patch().split("\n*** ").collect();
        for (path, is_removed) in call.patched().into_iter().take(MAX_CHANGED) {
            let is_its =
                |hunk: &&&str| hunk.lines().next().is_some_and(|line| line.ends_with(path));
            let lines = hunks.iter().filter(is_its).flat_map(|hunk| hunk.lines());
            let side =
                |sign| Vec::from_iter(lines.clone().filter_map(|line| line.strip_prefix(sign)));
            if let Some(file) = self.change(place, path, is_removed) {
                file.redefine(&side('-').join("\n"), &side('+').join("\n"));
            }
        }
    }

    /// The plain cases only: redirections, `tee`, `sed -i`, `mv` and `rm`; `cat` and the like.
    pub(super) fn run(&mut self, run: &Run) {
        for (number, step) in run.steps.iter().enumerate() {
            // Of a command that failed, a step ran if it is not the last and did not complain.
            let complaint = format!("{}: ", step.program());
            let has_run = matches!(run.status, Status::Done(_))
                || number + 1 < run.steps.len() && number == 0 && !run.output.contains(&complaint);
            if !has_run {
                continue;
            }
            let words = step.after("git").unwrap_or(&step.words);
            let Some((program, arguments)) = words.split_first() else {
                continue;
            };
            let is_in_place = arguments.iter().any(|word| word.starts_with("-i"));
            let files: Vec<&String> = arguments.iter().filter(|word| is_file(word)).collect();
            let last = &files[files.len().saturating_sub(1)..];
            let full = |path: &str| resolve(step.folder.as_deref(), path);
            let (changed, removed): (&[&String], &[&String]) = match program.as_str() {
                "tee" => (&files, &[]),
                "sed" if is_in_place => (last, &[]),
                "rm" if !arguments.iter().any(|word| word == "--cached") => (&[], &files),
                "mv" if files.len() == 2 => (last, &files[..1]),
                "cat" | "sed" | "nl" | "head" | "tail" => {
                    let path = last.first().map(|path| path.as_str());
                    self.read(path.filter(|path| !is_scratch(path)));
                    (&[], &[])
                }
                _ => (&[], &[]),
            };
            let written = step.writes.iter().filter(|path| is_file(path));
            let changed = changed
                .iter()
                .copied()
                .chain(written)
                .map(|path| (path, false));
            for (path, is_removed) in removed.iter().map(|path| (*path, true)).chain(changed) {
                let path = full(path);
                if !is_scratch(&path) || self.changed_at(&path).is_some() {
                    self.change(run.place, &path, is_removed);
                }
            }
        }
    }

    fn change(&mut self, place: Place, path: &str, is_removed: bool) -> Option<&mut Changed> {
        let known = self
            .changed
            .iter()
            .position(|file| is_same(&file.path, path));
        let old = known.and_then(|at| self.changed.remove(at));
        let (mut path, mut added) = (path.to_owned(), Vec::new());
        if let Some(old) = old {
            if is_absolute(&old.path) {
                path = old.path;
            }
            if !is_removed {
                added = old.added;
            }
        }
        self.changed.push_back(Changed {
            path,
            place,
            is_removed,
            added,
        });
        keep_newest(&mut self.changed, MAX_CHANGED);
        self.changed.back_mut()
    }
}

impl Changed {
    fn redefine(&mut self, old: &str, new: &str) {
        if self.path.ends_with(".md") {
            return;
        }
        self.added
            .retain(|name| !old.contains(name) || new.contains(name));
        let (old, new) = (definitions(old), definitions(new));
        for name in new.into_iter().filter(|name| !old.contains(name)) {
            self.added.retain(|known| known != name);
            self.added.push(name.to_owned());
        }
        self.added
            .drain(..self.added.len().saturating_sub(MAX_DEFINITIONS));
    }
}

fn definitions(code: &str) -> Vec<&str> {
    let found = DEFINITION
        .iter()
        .flat_map(|regex| regex.captures_iter(code));
    let names = found.filter_map(|found| Some(found.get(1)?.as_str()));
    names.take(10 * MAX_DEFINITIONS).collect()
}
