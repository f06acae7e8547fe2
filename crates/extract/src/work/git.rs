//! Branches, commits and pushes, read from what git printed.

use std::collections::VecDeque;

use ctxmem_text::opening;
use serde::{Deserialize, Serialize};

use super::run::{Run, keep_newest};
use crate::Place;
use crate::tools::{Status, shell};

// These keep the size of the digest bounded, however long the work goes on.
const MAX_COMMITS: usize = 12;
const MAX_SUBJECT_BYTES: usize = 100;
const MAX_NAME_BYTES: usize = 200;

/// The branch that git last named.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Branch {
    /// Its name.
    pub name: String,
    /// The folder that the command went to, if it went anywhere.
    pub folder: Option<String>,
    /// The result that named it.
    pub place: Place,
}

/// A commit that a call made.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    /// As git printed it.
    pub hash: String,
    /// The first line of its message.
    pub subject: String,
    /// Its branch.
    pub branch: String,
    /// The folder that the command went to, if it went anywhere.
    pub folder: Option<String>,
    /// The result that reported it.
    pub place: Place,
    /// Whether a script printed it, which may have made it in any repository.
    pub is_from_script: bool,
    /// Whether git has since shown its branch pushed, or level with the remote.
    pub is_pushed: bool,
    /// `amend`, `rebase` or `reset`, if one followed on its branch. The hash may then be gone.
    pub followed_by: Option<String>,
}

/// What git has reported.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Git {
    branch: Option<Branch>,
    commits: VecDeque<Commit>,
}

impl Git {
    /// The branch that git last named.
    pub fn branch(&self) -> Option<&Branch> {
        self.branch.as_ref()
    }

    /// The newest commits, oldest first.
    pub fn commits(&self) -> Vec<&Commit> {
        self.commits.iter().collect()
    }

    pub(super) fn run(&mut self, run: &Run) {
        let commands: Vec<Command> = run.steps.iter().filter_map(Command::of).collect();
        let Some(last) = commands.last() else {
            return self.script(run);
        };
        let ran = |names: &[&str]| commands.iter().any(|command| names.contains(&command.name));
        let has_flag = |flag: &str| {
            commands
                .iter()
                .any(|c| c.arguments.iter().any(|word| word == flag))
        };
        let is_done = matches!(run.status, Status::Done(_));
        if is_done && commands.iter().any(Command::moves_head) {
            self.rewrite(None, "reset");
        }
        let switch = |git: &mut Self, name: &str| {
            git.branch = Some(Branch {
                name: opening(name, MAX_NAME_BYTES),
                folder: last.folder.map(|folder| opening(folder, MAX_NAME_BYTES)),
                place: run.place,
            });
        };
        let names_branch = ran(&["status", "checkout", "switch", "stash", "commit"]);
        let commits = ran(&["commit", "cherry-pick", "revert", "merge", "rebase"]);
        let lines = run.output.split(['\n', '\r']);
        for line in lines.filter(|line| !line.is_empty()) {
            if let Some((branch, hash, subject)) = committed(line).filter(|_| commits) {
                if has_flag("--amend")
                    && let Some(old) = self.commits.iter_mut().rfind(|old| old.branch == branch)
                {
                    old.followed_by = Some("amend".into());
                }
                self.commit(run.place, (branch, hash, subject), Some(last));
                switch(self, branch);
            } else if let Some(rest) = line
                .split("Successfully rebased and updated refs/heads/")
                .nth(1)
            {
                self.rewrite(Some(rest.trim_end_matches('.')), "rebase");
                switch(self, rest.trim_end_matches('.'));
            } else if let Some((name, is_level)) = current(line).filter(|_| names_branch) {
                switch(self, name);
                if is_level {
                    self.push(None);
                }
            } else if line.starts_with("Your branch is up to date with") && names_branch
                || line == "Everything up-to-date" && ran(&["push"])
            {
                self.push(None);
            } else if let Some(branch) = pushed(line).filter(|_| ran(&["push"])) {
                self.push(Some(branch).filter(|branch| *branch != "HEAD"));
            }
        }
        let asks_name = has_flag("--show-current") || has_flag("--abbrev-ref");
        if asks_name
            && is_done
            && run.steps.len() == 1
            && !has_flag("@{u}")
            && let Some(name) = run.output.split_whitespace().next()
        {
            switch(self, name);
        }
    }

    fn script(&mut self, run: &Run) {
        if !run.steps.iter().all(shell::Step::is_read_only) {
            for found in run.output.lines().filter_map(committed) {
                self.commit(run.place, found, None);
            }
        }
    }

    fn commit(
        &mut self,
        place: Place,
        (branch, hash, subject): (&str, &str, &str),
        command: Option<&Command>,
    ) {
        self.commits.push_back(Commit {
            hash: hash.to_owned(),
            subject: opening(subject, MAX_SUBJECT_BYTES),
            branch: opening(branch, MAX_NAME_BYTES),
            place,
            folder: command
                .and_then(|command| command.folder)
                .map(|folder| opening(folder, MAX_NAME_BYTES)),
            is_from_script: command.is_none(),
            is_pushed: false,
            followed_by: None,
        });
        keep_newest(&mut self.commits, MAX_COMMITS);
    }

    /// The commits of `branch`, or of the current one.
    fn on(&mut self, branch: Option<&str>) -> impl Iterator<Item = &mut Commit> {
        let current = self.branch.as_ref().map(|branch| branch.name.as_str());
        let name = branch.or(current).map(String::from);
        self.commits
            .iter_mut()
            .filter(move |commit| Some(&commit.branch) == name.as_ref())
    }

    fn push(&mut self, branch: Option<&str>) {
        self.on(branch).for_each(|commit| commit.is_pushed = true);
    }

    fn rewrite(&mut self, branch: Option<&str>, how: &str) {
        for commit in self.on(branch) {
            commit.followed_by.get_or_insert_with(|| how.to_owned());
            commit.is_pushed = false;
        }
    }
}

/// A git subcommand.
struct Command<'a> {
    name: &'a str,
    arguments: &'a [String],
    folder: Option<&'a str>,
}

impl<'a> Command<'a> {
    fn of(step: &'a shell::Step) -> Option<Self> {
        let (mut words, mut folder) = (step.after("git")?, step.folder.as_deref());
        loop {
            words = match words {
                [flag, value, rest @ ..] if flag == "-C" || flag == "-c" => {
                    folder = if flag == "-C" { Some(value) } else { folder };
                    rest
                }
                [flag, rest @ ..] if flag.starts_with('-') => rest,
                _ => break,
            };
        }
        let (name, arguments) = words.split_first()?;
        Some(Self {
            name,
            arguments,
            folder,
        })
    }

    /// A reset to another commit, and not one that unstages files or drops changes.
    fn moves_head(&self) -> bool {
        let has_mode = self
            .arguments
            .iter()
            .any(|word| word == "--hard" || word == "--soft");
        let mut targets = self.arguments.iter().filter(|word| !word.starts_with('-'));
        let is_elsewhere =
            |target: &String| target.starts_with("HEAD~") || has_mode && target != "HEAD";
        self.name == "reset" && targets.next().is_some_and(is_elsewhere)
    }
}

/// `[main 4f2a91c] subject`, as its branch, hash and subject.
fn committed(line: &str) -> Option<(&str, &str, &str)> {
    let (inside, subject) = line.strip_prefix('[')?.split_once("] ")?;
    let (branch, hash) = inside.rsplit_once(' ')?;
    let is_hash = (7..=64).contains(&hash.len()) && hash.bytes().all(|b| b.is_ascii_hexdigit());
    is_hash.then_some((branch.trim_end_matches(" (root-commit)"), hash, subject))
}

/// The branch that `line` says is checked out, and whether it says that nothing is left to push.
fn current(line: &str) -> Option<(&str, bool)> {
    if let Some(rest) = line.strip_prefix("## ") {
        let (name, remote) = rest.split_once("...").unwrap_or((rest, "[no remote"));
        // A Markdown heading in the same output has spaces or capitals, as few branches do.
        let is_name = !name.contains(' ') && !name.starts_with(char::is_uppercase);
        return is_name.then_some((name, !remote.contains('[') || remote.contains("[behind")));
    }
    if line.starts_with("You are in 'detached HEAD' state") || line.starts_with("HEAD detached ") {
        return Some(("detached HEAD", false));
    }
    let openings = [
        "On branch ",
        "Switched to a new branch ",
        "Switched to branch ",
        "Already on ",
    ];
    let name = openings
        .iter()
        .find_map(|opening| line.strip_prefix(opening))?;
    Some((name.trim().trim_matches('\''), false))
}

/// The local branch in a line such as `   0f186b8..25f4652  fix -> fix`.
fn pushed(line: &str) -> Option<&str> {
    let (before, after) = line.split_once(" -> ")?;
    let is_update = before.contains("..") || before.contains("[new branch]");
    // A fetch prints the same lines, with the remote's name in front of the second branch.
    let branch = before.rsplit(' ').next()?;
    let is_fetched = after
        .split(' ')
        .next()?
        .strip_suffix(branch)
        .is_some_and(|remote| !remote.is_empty());
    (is_update && !is_fetched && !before.trim_start().starts_with('!')).then_some(branch)
}
