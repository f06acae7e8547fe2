//! The files that were changed or read, and the folder that they are under.

use std::collections::{BTreeMap, VecDeque};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Run, keep_newest};
use crate::Place;
use crate::tools::{Call, Effect, Status, shell};

const MAX_CHANGED: usize = 400;
const MAX_READ: usize = 60;
const MAX_DEFINITIONS: usize = 12;
const MAX_ROOTS: usize = 32;
const MAX_PATH_BYTES: usize = 500;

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
        self.read
            .retain(|old| path.is_none_or(|path| !is_same(old, path)));
        self.read.extend(path.map(String::from));
        keep_newest(&mut self.read, MAX_READ);
    }

    pub(super) fn edit(&mut self, place: Place, call: &Call) {
        if call.effect == Some(Effect::Edit) {
            let edits = call.arguments["edits"].as_array().into_iter().flatten();
            let edits: Vec<&Value> = edits.chain([&call.arguments]).collect();
            let side = |keys: &[&str]| -> Vec<&str> {
                let values = edits
                    .iter()
                    .flat_map(|edit| keys.iter().map(|key| &edit[key]));
                values.filter_map(Value::as_str).collect()
            };
            let old = side(&["old_string", "old_str", "old"]).join("\n");
            let new = side(&["new_string", "new_str", "new", "content", "file_text"]).join("\n");
            self.read(call.path());
            let is_rewritten = call.first_text(&["content", "file_text"]).is_some();
            if let Some(file) = call.path().and_then(|path| self.change(place, path, false)) {
                file.added.retain(|_| !is_rewritten);
                file.redefine(&old, &new);
            }
            return;
        }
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
                    self.read(
                        last.first()
                            .map(|path| path.as_str())
                            .filter(|path| !is_scratch(path)),
                    );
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
        let (path, mut added) = match old {
            Some(old) if is_absolute(&old.path) => (old.path, old.added),
            old => (
                path.to_owned(),
                old.map(|old| old.added).unwrap_or_default(),
            ),
        };
        added.retain(|_| !is_removed);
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

fn is_file(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or_default();
    let is_plain = |c: char| c.is_alphanumeric() || "._-/~@+".contains(c);
    let has_ending = name
        .rsplit_once('.')
        .is_some_and(|(_, ending)| ending.starts_with(char::is_alphabetic));
    has_ending
        && !word.starts_with('-')
        && word.len() <= MAX_PATH_BYTES
        && word.chars().all(is_plain)
}

/// A command's own temporary files, and git's, are no part of the work.
fn is_scratch(path: &str) -> bool {
    path.starts_with("/tmp/") || path.starts_with(".git/") || path.contains("/.git/")
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '~'])
        || path
            .get(1..3)
            .is_some_and(|drive| matches!(drive, ":\\" | ":/"))
}

/// Whether two paths name one file: they are equal, or one is the other in full.
fn is_same(a: &str, b: &str) -> bool {
    let is_full = |full: &str, part: &str| {
        let folder = full.strip_suffix(part.trim_start_matches("./"));
        is_absolute(full)
            && !is_absolute(part)
            && folder.is_some_and(|folder| folder.ends_with('/'))
    };
    a == b || is_full(a, b) || is_full(b, a)
}

pub(super) fn resolve(folder: Option<&str>, path: &str) -> String {
    let path = path.trim_start_matches("./");
    match folder.filter(|_| !is_absolute(path)) {
        Some(folder) => format!("{}/{path}", folder.trim_end_matches('/')),
        None => path.to_owned(),
    }
}
