//! The lines of the state of the work.

use ctxmem_extract::Place;
use ctxmem_extract::log::Kind;
use ctxmem_extract::work::{Changed, Check, Commit, Progress, Task, Verdict};

use super::labels::{BRANCH, CHANGED, FAILURE, REMINDER, ROOT, TASKS, WorkRow};
use super::page::Line;
use super::writer::Writer;
use crate::types::fact_kind::FactKind;
use crate::types::frame::Heading;
use crate::types::receipt::Fact;
use crate::types::wording::shrinking;

/// The newest commits and checks get room in the first pass, and older ones only from what is left.
const FIRST_COMMITS: usize = 8;
const FIRST_CHECKS: usize = 3;
const MAX_OPENED: usize = 16;

fn line(row: WorkRow, order: usize, text: String, facts: Vec<Fact>) -> Line {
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

        if let Some(root) = root.filter(|_| self.keeps(FactKind::File)) {
            let text = format!("{ROOT}: {root}");
            self.offer_first([line(WorkRow::Root, 0, text, Vec::new())], limit);
        }
        let root = root.filter(|_| self.shows_row(WorkRow::Root));
        self.offer_first(self.branch(root), limit);
        let tasks = [self.tasks(false), self.tasks(true)];
        self.offer_first(tasks.into_iter().flatten(), third(self));
        self.offer_first(self.tasks(true), limit);
        for (order, check) in checks.iter().enumerate().rev().take(FIRST_CHECKS) {
            let forms = [true, false].map(|errors| self.check(order, check, errors, root));
            self.offer_first(forms.into_iter().flatten(), third(self));
        }
        self.offer_first(self.commits(FIRST_COMMITS, 0), limit);
        let counts = shrinking(work.files.changed().len());
        let forms = counts.filter_map(|count| self.changed(root, count, true));
        self.offer_first(forms.collect::<Vec<_>>(), limit);
        for (order, failure) in work.failures.open().into_iter().enumerate().rev() {
            let (place, error) = (failure.place, &failure.error);
            if self.keeps(FactKind::Error) && !self.shows(place, error) {
                let text = format!("{FAILURE}: {}{}: {error}", failure.call, self.at(place));
                let fact = self.fact(FactKind::Error, place, error);
                self.offer_first([line(WorkRow::Failures, order, text, vec![fact])], limit);
            }
        }
        self.offer_first(self.commits(FIRST_COMMITS, FIRST_COMMITS / 2), limit);
        self.carried_state(limit);
    }

    /// The longer forms and the extra rows, which save the model from reading or searching again.
    pub(super) fn state_in_full(&mut self, limit: usize) {
        let work = &self.ledger.digest.work;
        let root = self.root.filter(|_| self.shows_row(WorkRow::Root));
        let changed = work.files.changed();
        if !changed.is_empty() && self.keeps(FactKind::File) {
            self.offer_first(
                [line(WorkRow::Reminder, 0, REMINDER.into(), Vec::new())],
                limit,
            );
        }
        self.offer_first(self.changed(root, changed.len(), false), limit);
        self.offer_first(self.tasks(false), limit);
        for (order, check) in work.checks.newest().into_iter().enumerate().rev() {
            self.offer_first(self.check(order, check, true, root), limit);
        }
        for (order, file) in changed.iter().enumerate().rev() {
            if file.added.is_empty() || !self.keeps(FactKind::Identifier) {
                continue;
            }
            let name = file.path.rsplit(['/', '\\']).next().unwrap_or_default();
            let text = format!("added to {name}: {}", file.added.join(", "));
            let fact = |name: &String| self.fact(FactKind::Identifier, file.place, name);
            let facts = file.added.iter().map(fact).collect();
            self.offer_first([line(WorkRow::Added, order, text, facts)], limit);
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

    /// A citation such as ` (m80)`.
    fn at(&self, place: Place) -> String {
        self.cite(place)
            .map_or(String::new(), |handle| format!(" ({handle})"))
    }

    fn branch(&self, root: Option<&str>) -> Option<Line> {
        let git = &self.ledger.digest.work.git;
        let branch = git.branch().filter(|_| self.keeps(FactKind::Commit))?;
        let folder = elsewhere(branch.folder.as_deref(), root);
        let text = format!("{BRANCH}: {}{folder}{}", branch.name, self.at(branch.place));
        let fact = self.fact(FactKind::Commit, branch.place, &branch.name);
        Some(line(WorkRow::Branch, 0, text, vec![fact]))
    }

    /// The `count` newest commits, of which the newest `subjects` show their subject.
    fn commits(&self, count: usize, subjects: usize) -> Option<Line> {
        let git = &self.ledger.digest.work.git;
        let commits = git.commits();
        let commits = &commits[commits.len().saturating_sub(count)..];
        let remark = |commit: &Commit| {
            if commit.is_from_script {
                return "printed by a script, perhaps of another repository".to_owned();
            }
            let mut remark = String::new();
            if git.branch().is_some_and(|now| now.name != commit.branch) {
                remark = format!("on {}, ", commit.branch);
            }
            match &commit.followed_by {
                Some(how) => remark += &format!("from before a git {how}"),
                None if commit.is_pushed => remark += "pushed",
                None => remark += "no push seen",
            }
            remark + &elsewhere(commit.folder.as_deref(), self.root)
        };
        let with_subject = &commits[commits.len().saturating_sub(subjects)..];
        let named = |commit: &&Commit| {
            if with_subject.contains(commit) {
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
        let fact = |commit: &&Commit| self.fact(FactKind::Commit, commit.place, &commit.hash);
        let facts = commits.iter().map(fact);
        (!commits.is_empty() && self.keeps(FactKind::Commit))
            .then(|| line(WorkRow::Commits, 0, text, facts.collect()))
    }

    /// The `count` files changed last, and which of them changed after the last commit.
    fn changed(&self, root: Option<&str>, count: usize, by_folder: bool) -> Option<Line> {
        let work = &self.ledger.digest.work;
        let all = work.files.changed();
        let files = &all[all.len() - count..];
        let commits = work.git.commits();
        let last = commits.iter().rfind(|commit| !commit.is_from_script);
        let is_earlier = |file: &&Changed| last.is_none_or(|c| file.place.index <= c.place.index);
        let (before, after) = files.split_at(files.partition_point(is_earlier));
        let listed = |files| paths(files, root, by_folder);
        let mut text = if before.is_empty() {
            format!("{CHANGED}: after the last commit, {}", listed(after))
        } else {
            format!("{CHANGED}: {}", listed(before))
        };
        if count < all.len() {
            text += &format!(" and {} older", all.len() - count);
        }
        if !before.is_empty() && !after.is_empty() {
            text += &format!("\nand after the last commit: {}", listed(after));
        }
        let fact = |f: &&Changed| self.fact(FactKind::File, f.place, relative(&f.path, root));
        let facts = files.iter().map(fact);
        (count > 0 && self.keeps(FactKind::File))
            .then(|| line(WorkRow::Changed, 0, text, facts.collect()))
    }

    /// The `count` files opened last, in the form that the tools take, which is often not relative.
    fn opened(&self, count: usize) -> Option<Line> {
        let mut paths = self.ledger.digest.work.files.opened();
        paths.retain(|path| !self.visible.has_argument(path));
        let paths = &paths[paths.len().saturating_sub(count)..];
        let text = format!("files opened lately: {}", paths.join(", "));
        (!paths.is_empty() && self.keeps(FactKind::File))
            .then(|| line(WorkRow::Opened, 0, text, Vec::new()))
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
        let at = self.at(check.place);
        let mut text = format!("`{command}`{folder}: {verdict}{at}{since}");
        let mut facts = vec![self.fact(FactKind::Check, check.place, &command)];
        let shows_errors = with_errors && self.keeps(FactKind::Error);
        for error in check.errors.iter().filter(|_| shows_errors) {
            text += &format!("\n> {error}");
            facts.push(self.fact(FactKind::Error, check.place, error));
        }
        self.keeps(FactKind::Check)
            .then(|| line(WorkRow::Checks, order, text, facts))
    }

    fn tasks(&self, only_open: bool) -> Option<Line> {
        let all = self.ledger.digest.work.tasks.all();
        let is_open = |task: &&Task| task.progress != Progress::Done;
        // A list that is all done shows only its count, since the turn's outcome names the work.
        let only_open = only_open || !all.iter().any(|task| is_open(&task));
        let tasks = Vec::from_iter(all.iter().filter(|task| !only_open || is_open(task)));
        let newest = all.iter().max_by_key(|task| task.place.index)?;
        let done = all.len() - all.iter().filter(is_open).count();
        if done == all.len() && self.count_after(newest.place, &Kind::Request) > 0 {
            return None;
        }
        let (count, at) = (all.len(), self.at(newest.place));
        let mut text = format!("{TASKS}: {done} of {count} done when last updated{at}");
        let mut facts = Vec::new();
        for task in &tasks {
            let mark = match task.progress {
                Progress::Open => "[ ]",
                Progress::Active => "[in_progress]",
                Progress::Done => "[x]",
            };
            let id = task.id.as_ref().map(|id| format!("#{id} "));
            text += &format!("\n{mark} {}{}", id.unwrap_or_default(), task.title);
            facts.push(self.fact(FactKind::Todo, task.place, &task.title));
        }
        // A hand-off has parts of its own for tasks.
        (self.keeps(FactKind::Todo) && self.visible.cut.is_some())
            .then(|| line(WorkRow::Tasks, 0, text, facts))
    }

    /// An earlier fit's rows stay until a new one of the same name replaces them. Its files and
    /// commits are still true, so they stay beside the new ones; its checks and errors go with the
    /// next check, which may have cleared them.
    fn carried_state(&mut self, limit: usize) {
        let work = &self.ledger.digest.work;
        let has_moved_on = !work.checks.newest().is_empty() || work.files.last_edit().is_some();
        for (order, (row, text)) in self.ledger.carried.state.iter().enumerate().rev() {
            let is_replaced = match row {
                WorkRow::Root | WorkRow::Branch | WorkRow::Tasks => self.shows_row(*row),
                WorkRow::Checks | WorkRow::Failures => has_moved_on,
                WorkRow::Reminder => true,
                _ => false,
            };
            if !is_replaced && !self.page.entries(Heading::Work).contains(text) {
                let text = text.replace("\n  ", "\n");
                let carried = line(WorkRow::Carried, order, text, Vec::new());
                self.page.offer([carried], limit);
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
        let is_joined = |known: &str| by_folder && known == folder && !folder.is_empty();
        match folders.iter_mut().find(|(known, _)| is_joined(known)) {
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
