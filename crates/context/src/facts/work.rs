//! The lines of the state of the work.

use ctxmem_extract::Place;
use ctxmem_extract::log::{Entry, Kind};
use ctxmem_extract::work::{Changed, Check, Commit, Progress, Task, Verdict};

use super::FactKind;
use super::page::Line;
use super::writer::Writer;
use crate::frame::Heading;
use crate::receipt::Fact;

const REMINDER: &str = "File contents are not kept here: read a file again before you edit it.";
const CHANGED: &str = "files changed";
const FIRST_COMMITS: usize = 8;
const FIRST_CHECKS: usize = 3;
const MAX_OPENED: usize = 16;

/// The rows of the section, in their order.
#[derive(Clone, Copy)]
enum Row {
    Carried,
    Root,
    Branch,
    Commits,
    Changed,
    Added,
    Opened,
    Checks,
    Failures,
    Tasks,
    Reminder,
}

fn line(row: Row, order: usize, text: String, facts: Vec<Fact>) -> Line {
    Line {
        key: (Heading::Work, row as usize, order),
        text,
        day: None,
        facts,
    }
}

/// `path` relative to `root`, if it is under it.
fn relative<'a>(path: &'a str, root: Option<&str>) -> &'a str {
    let rest = root.and_then(|root| path.strip_prefix(root));
    rest.and_then(|rest| rest.strip_prefix(['/', '\\']))
        .unwrap_or(path)
}

impl Writer<'_> {
    /// What the next step depends on, each row in the fullest form that leaves room for the others.
    pub(super) fn state(&mut self, limit: usize) {
        let work = &self.ledger.digest.work;
        let root = self.root;
        let checks = work.checks.newest();
        let third = |writer: &Self| writer.page.spent + limit.saturating_sub(writer.page.spent) / 3;

        let row =
            root.map(|root| line(Row::Root, 0, format!("paths are under: {root}"), Vec::new()));
        self.offer_first(row.filter(|_| self.keeps(FactKind::File)), limit);
        let root = root.filter(|_| self.shows_root());
        self.offer_first(self.branch(root), limit);
        self.offer_first(
            [false, true]
                .map(|only_open| self.tasks(only_open))
                .into_iter()
                .flatten(),
            third(self),
        );
        self.offer_first(self.tasks(true), limit);
        for (order, check) in checks.iter().enumerate().rev().take(FIRST_CHECKS) {
            self.offer_first(
                [true, false]
                    .map(|errors| self.check(order, check, errors, root))
                    .into_iter()
                    .flatten(),
                third(self),
            );
        }
        self.offer_first(self.commits(FIRST_COMMITS, 0), limit);
        let count = work.files.changed().len();
        let counts =
            std::iter::successors(Some(count), |&count| (count > 1).then_some(count * 2 / 3));
        let forms = counts.filter_map(|count| self.changed(root, count, true));
        self.offer_first(forms.collect::<Vec<_>>(), limit);
        for (order, failure) in work.failures.open().into_iter().enumerate().rev() {
            if self.keeps(FactKind::Error) && !self.shows(failure.place, &failure.error) {
                let text = format!(
                    "not yet retried with success: {}{}: {}",
                    failure.call,
                    self.at(failure.place),
                    failure.error
                );
                let fact = self
                    .ledger
                    .fact(FactKind::Error, failure.place, &failure.error);
                self.offer_first([line(Row::Failures, order, text, vec![fact])], limit);
            }
        }
        self.offer_first(self.commits(FIRST_COMMITS, FIRST_COMMITS / 2), limit);
        self.carried_state(limit);
    }

    pub(super) fn shows_root(&self) -> bool {
        self.page
            .text((Heading::Work, Row::Root as usize, 0))
            .is_some()
    }

    /// What saves a look or a search.
    pub(super) fn state_in_full(&mut self, limit: usize) {
        let work = &self.ledger.digest.work;
        let (root, changed) = (
            self.root.filter(|_| self.shows_root()),
            work.files.changed(),
        );
        if !changed.is_empty() && self.keeps(FactKind::File) {
            self.offer_first([line(Row::Reminder, 0, REMINDER.into(), Vec::new())], limit);
        }
        self.offer_first(self.changed(root, changed.len(), false), limit);
        self.offer_first(self.tasks(false), limit);
        for (order, check) in work.checks.newest().into_iter().enumerate().rev() {
            self.offer_first(self.check(order, check, true, root), limit);
        }
        let files = changed
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, file)| !file.added.is_empty());
        for (order, file) in files
            .filter(|_| self.keeps(FactKind::Identifier))
            .collect::<Vec<_>>()
        {
            let name = file.path.rsplit(['/', '\\']).next().unwrap_or_default();
            let text = format!("added to {name}: {}", file.added.join(", "));
            let facts = file
                .added
                .iter()
                .map(|name| self.ledger.fact(FactKind::Identifier, file.place, name));
            self.offer_first([line(Row::Added, order, text, facts.collect())], limit);
        }
        let opened = [MAX_OPENED, MAX_OPENED / 2, MAX_OPENED / 4].map(|count| self.opened(count));
        self.offer_first(opened.into_iter().flatten(), limit);
        self.offer_first(self.commits(usize::MAX, usize::MAX), limit);
    }

    /// Offers the forms of one row in turn, until one is taken or the page has a longer one.
    fn offer_first(&mut self, forms: impl IntoIterator<Item = Line>, limit: usize) {
        for form in forms {
            if self.page.offer_longer(form, limit) {
                return;
            }
        }
    }

    /// ` (m80)`.
    fn at(&self, place: Place) -> String {
        self.cite(place)
            .map_or(String::new(), |handle| format!(" ({handle})"))
    }

    fn branch(&self, root: Option<&str>) -> Option<Line> {
        let branch = self
            .ledger
            .digest
            .work
            .git
            .branch()
            .filter(|_| self.keeps(FactKind::Commit))?;
        let folder = elsewhere(branch.folder.as_deref(), root);
        let text = format!("branch: {}{folder}{}", branch.name, self.at(branch.place));
        Some(line(
            Row::Branch,
            0,
            text,
            vec![
                self.ledger
                    .fact(FactKind::Commit, branch.place, &branch.name),
            ],
        ))
    }

    /// The `count` newest, and for the newest of those their `subjects`.
    fn commits(&self, count: usize, subjects: usize) -> Option<Line> {
        let git = &self.ledger.digest.work.git;
        let commits = git.commits();
        let commits = &commits[commits.len().saturating_sub(count)..];
        let remark = |commit: &Commit| {
            if commit.is_from_script {
                return "printed by a script, perhaps of another repository".to_owned();
            }
            let is_elsewhere = git
                .branch()
                .is_some_and(|branch| branch.name != commit.branch);
            let branch = if is_elsewhere {
                format!("on {}, ", commit.branch)
            } else {
                String::new()
            };
            let fate = match &commit.followed_by {
                Some(how) => format!("from before a git {how}"),
                None if commit.is_pushed => "pushed".into(),
                None => "no push seen".into(),
            };
            format!(
                "{branch}{fate}{}",
                elsewhere(commit.folder.as_deref(), self.root)
            )
        };
        let named = |commit: &&Commit| {
            if commits
                .iter()
                .rev()
                .take(subjects)
                .any(|newer| newer == commit)
            {
                format!("{} \"{}\"", commit.hash, commit.subject)
            } else {
                commit.hash.clone()
            }
        };
        let mut text = String::from("commits, oldest first:");
        for alike in commits.chunk_by(|a, b| remark(a) == remark(b)) {
            let names: Vec<String> = alike.iter().map(named).collect();
            text += &format!("\n{}: {}", remark(alike[0]), names.join(", "));
        }
        let facts = commits.iter().map(|commit| {
            self.ledger
                .fact(FactKind::Commit, commit.place, &commit.hash)
        });
        (!commits.is_empty() && self.keeps(FactKind::Commit))
            .then(|| line(Row::Commits, 0, text, facts.collect()))
    }

    /// The `count` newest, and which of them changed after the last commit.
    fn changed(&self, root: Option<&str>, count: usize, by_folder: bool) -> Option<Line> {
        let work = &self.ledger.digest.work;
        let all = work.files.changed();
        let files = &all[all.len() - count..];
        let committed = work
            .git
            .commits()
            .into_iter()
            .rfind(|commit| !commit.is_from_script)
            .map(|commit| commit.place.index);
        let is_earlier = |file: &&Changed| committed.is_none_or(|at| file.place.index <= at);
        let (before, after) = files.split_at(files.partition_point(is_earlier));
        let mut text = format!("{CHANGED}: {}", paths(before, root, by_folder));
        if before.is_empty() {
            text = format!(
                "{CHANGED}: after the last commit, {}",
                paths(after, root, by_folder)
            );
        }
        if count < all.len() {
            text += &format!(" and {} older", all.len() - count);
        }
        if !before.is_empty() && !after.is_empty() {
            text += &format!(
                "\nand after the last commit: {}",
                paths(after, root, by_folder)
            );
        }
        let facts = files.iter().map(|file| {
            self.ledger
                .fact(FactKind::File, file.place, relative(&file.path, root))
        });
        (count > 0 && self.keeps(FactKind::File))
            .then(|| line(Row::Changed, 0, text, facts.collect()))
    }

    /// In the form that the tools take, which is often not relative.
    fn opened(&self, count: usize) -> Option<Line> {
        let mut paths = self.ledger.digest.work.files.opened();
        paths.retain(|path| !self.visible.has_argument(path));
        let paths = &paths[paths.len().saturating_sub(count)..];
        let text = format!("files opened lately: {}", paths.join(", "));
        (!paths.is_empty() && self.keeps(FactKind::File))
            .then(|| line(Row::Opened, 0, text, Vec::new()))
    }

    fn check(
        &self,
        order: usize,
        check: &Check,
        with_errors: bool,
        root: Option<&str>,
    ) -> Option<Line> {
        let verdict = match check.verdict {
            Verdict::Passed => "passed",
            Verdict::NoFailureShown => "showed no failure",
            Verdict::Failed if check.is_chain() => "one of these failed",
            Verdict::Failed => "failed",
        };
        let since = match self.ledger.digest.work.files.last_edit() {
            Some(edit) if edit > check.place.index => ", and edits followed",
            Some(_) => ", after the last edit",
            None => "",
        };
        let (command, folder) = (check.command(), elsewhere(check.folder(), root));
        let mut text = format!(
            "`{command}`{folder}: {verdict}{}{since}",
            self.at(check.place)
        );
        let mut facts = vec![self.ledger.fact(FactKind::Check, check.place, &command)];
        for error in check
            .errors
            .iter()
            .filter(|_| with_errors && self.keeps(FactKind::Error))
        {
            text += &format!("\n> {error}");
            facts.push(self.ledger.fact(FactKind::Error, check.place, error));
        }
        self.keeps(FactKind::Check)
            .then(|| line(Row::Checks, order, text, facts))
    }

    fn tasks(&self, only_open: bool) -> Option<Line> {
        let all = self.ledger.digest.work.tasks.all();
        let is_open = |task: &&Task| task.progress != Progress::Done;
        // Once all are done, the turn's outcome tells of them.
        let only_open = only_open || !all.iter().any(|task| is_open(&task));
        let tasks: Vec<&Task> = all
            .iter()
            .filter(|task| !only_open || is_open(task))
            .collect();
        let newest = all.iter().max_by_key(|task| task.place.index)?;
        let done = all.len() - all.iter().filter(is_open).count();
        let is_later_request =
            |entry: &&Entry| entry.kind == Kind::Request && entry.place.index > newest.place.index;
        if done == all.len() && self.entries.iter().any(is_later_request) {
            return None;
        }
        let mut text = format!(
            "tasks: {done} of {} done when last updated{}",
            all.len(),
            self.at(newest.place)
        );
        for task in &tasks {
            let mark = match task.progress {
                Progress::Open => "[ ]",
                Progress::Active => "[in_progress]",
                Progress::Done => "[x]",
            };
            let id = task
                .id
                .as_ref()
                .map_or(String::new(), |id| format!("#{id} "));
            text += &format!("\n{mark} {id}{}", task.title);
        }
        let facts = tasks
            .iter()
            .map(|task| self.ledger.fact(FactKind::Todo, task.place, &task.title));
        // A hand-off has parts of its own for tasks.
        (self.keeps(FactKind::Todo) && self.visible.cut.is_some())
            .then(|| line(Row::Tasks, 0, text, facts.collect()))
    }

    /// An earlier fit's rows stay until a new one of the same name replaces them. Its files and
    /// commits are still true, so they stay beside the new ones; its checks and errors go with the
    /// next check, which may have cleared them.
    fn carried_state(&mut self, limit: usize) {
        let name = |row: &str| row.split([':', ',']).next().unwrap_or_default().to_owned();
        let carried = &self.ledger.carried.state;
        let mut own = self.page.entries(Heading::Work);
        own.retain(|row| !carried.contains(row));
        let work = &self.ledger.digest.work;
        let has_moved_on = !work.checks.newest().is_empty() || work.files.last_edit().is_some();
        for (order, row) in carried.iter().enumerate().rev() {
            let is_replaced = match name(row).as_str() {
                CHANGED | "commits" => false,
                _ if row.starts_with('`') || row.starts_with("not yet") => has_moved_on,
                named => row == REMINDER || own.iter().any(|own| name(own) == named),
            };
            let is_repeated = self.page.entries(Heading::Work).contains(row);
            if !is_replaced && !is_repeated {
                self.page.offer(
                    [line(
                        Row::Carried,
                        order,
                        row.replace("\n  ", "\n"),
                        Vec::new(),
                    )],
                    limit,
                );
            }
        }
    }
}

/// ` in FOLDER`, unless that is the root.
fn elsewhere(folder: Option<&str>, root: Option<&str>) -> String {
    let folder = folder.filter(|folder| Some(folder.trim_end_matches('/')) != root);
    folder.map_or(String::new(), |folder| {
        format!(" in {}", relative(folder, root))
    })
}

/// `a/x.go, a/y.go`, or `a/{x.go, y.go}` if `by_folder`.
fn paths(files: &[&Changed], root: Option<&str>, by_folder: bool) -> String {
    let mut folders: Vec<(&str, Vec<String>)> = Vec::new();
    for file in files {
        let path = relative(&file.path, root);
        let (folder, name) = path.split_at(path.rfind(['/', '\\']).map_or(0, |slash| slash + 1));
        let name = format!("{name}{}", if file.is_removed { " (removed)" } else { "" });
        match folders
            .iter_mut()
            .find(|(known, _)| by_folder && *known == folder && !folder.is_empty())
        {
            Some((_, names)) => names.push(name),
            None => folders.push((folder, vec![name])),
        }
    }
    let listed = folders.iter().map(|(folder, names)| match &names[..] {
        [only] => format!("{folder}{only}"),
        _ => format!("{folder}{{{}}}", names.join(", ")),
    });
    listed.collect::<Vec<_>>().join(", ")
}
