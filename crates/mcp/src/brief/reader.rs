//! Making the recap of a session from its messages.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use ctxmem_context::Handle;
use ctxmem_engine::memory::holds_secret;
use ctxmem_extract::log::{Entry, Kind};
use ctxmem_extract::shorten::{agreed_part, around_typed, gist, is_short_reply, typed_bytes};
use ctxmem_extract::work::{Check, Progress, Task, Verdict};
use ctxmem_extract::{Digest, Place, Tools};
use ctxmem_message::{Message, Role, ToolCall, frame};
use ctxmem_store::ConversationInfo;
use ctxmem_text::opening;

use super::recap::{Quote, Ran, Recap, TaskList};
use crate::client_log::is_file;
use crate::project::working_tree;
use crate::quote::quoted;

const REQUEST_BYTES: usize = 240;
const MIN_REQUEST_BYTES: usize = 40;
/// People seldom type more than this.
const MAX_TYPED_BYTES: usize = 1_000;
const ANSWER_BYTES: usize = 320;
const MAX_BRANCH_BYTES: usize = 80;
/// How Claude Code logs the Escape key, in the user's name.
const INTERRUPTION: &str = "[Request interrupted by user";

pub(super) struct Reader<'a> {
    messages: &'a [Message],
    /// Where the session ran, and the top of its working tree.
    folder: PathBuf,
    tree: PathBuf,
    digest: Digest,
    /// A digest keeps only the newest checks.
    commands: Vec<Ran>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(messages: &'a [Message], folder: &Path) -> Self {
        Self {
            messages,
            folder: folder.to_owned(),
            tree: working_tree(folder),
            digest: Digest::new(usize::MAX),
            commands: Vec::new(),
        }
    }

    /// Skips the turns whose request is `withheld`.
    pub(super) fn read(&mut self, withheld: &HashSet<usize>) {
        let (tools, mut is_withheld) = (Tools::default(), false);
        let mut calls: &[ToolCall] = &[];
        for (index, message) in self.messages.iter().enumerate() {
            let (place, text) = (Place::at(index), message.text());
            match message.role() {
                Role::User if is_file(message) || text.starts_with(INTERRUPTION) => {}
                Role::User => {
                    is_withheld = withheld.contains(&index);
                    if !is_withheld {
                        let own = frame::blanked(text);
                        self.digest
                            .user(place, None, own.as_deref().unwrap_or(text));
                    }
                }
                _ if is_withheld => {}
                Role::Assistant => {
                    calls = message.tool_calls();
                    self.digest.assistant(place, None, text, !calls.is_empty());
                }
                Role::Tool => {
                    let id = message.tool_call_id();
                    if let Some(call) = calls.iter().find(|call| Some(call.id()) == id) {
                        self.digest.call(&tools, place, call, message, text);
                        let newest = self.digest.work.checks.newest().pop();
                        if let Some(check) = newest.filter(|new| new.place == place).cloned() {
                            self.count(&check);
                        }
                    }
                }
                _ => {}
            }
        }
    }

    fn count(&mut self, check: &Check) {
        let has_worked = check.verdict != Verdict::Failed;
        // Nothing says which command of a chain failed.
        if !has_worked && check.is_chain() {
            return;
        }
        for command in check.commands() {
            // Half a command would be run as it stands.
            if command.text.ends_with('…') {
                continue;
            }
            let folder = self.in_tree(command.folder.as_deref().unwrap_or_default());
            let is_same = |old: &&mut Ran| old.text == command.text && old.folder == folder;
            if let Some(old) = self.commands.iter_mut().find(is_same) {
                old.has_worked |= has_worked;
                old.last = check.verdict;
                continue;
            }
            self.commands.push(Ran {
                text: command.text.clone(),
                folder,
                kind: command.kind,
                is_whole: command.is_whole(),
                has_worked,
                last: check.verdict,
            });
        }
    }

    /// A path that a call gave, from the top of the working tree if it lies there.
    fn in_tree(&self, path: &str) -> PathBuf {
        let mut full = PathBuf::new();
        for part in self.folder.join(path).components() {
            match part {
                Component::ParentDir => _ = full.pop(),
                part => full.push(part),
            }
        }
        full.strip_prefix(&self.tree).unwrap_or(&full).to_owned()
    }

    fn quote(&self, entry: &Entry) -> Quote {
        let (index, message) = (entry.place.index, &self.messages[entry.place.index]);
        let text = if holds_secret(&entry.text) {
            // A cut could part a key from the words that give it away.
            entry.text.clone()
        } else if entry.kind == Kind::Request {
            // No room is left for logs and code, which are not the user's words.
            let room = typed_bytes(&entry.text).clamp(MIN_REQUEST_BYTES, REQUEST_BYTES);
            opening(&around_typed(&entry.text, room), 2 * REQUEST_BYTES)
        } else {
            gist(&entry.text, None, ANSWER_BYTES)
        };
        Quote {
            handle: Handle::of(index..index + 1, message, message),
            text: quoted(&text),
            may_be_pasted: entry.kind == Kind::Request && entry.text.len() > MAX_TYPED_BYTES,
        }
    }

    fn offer(&self, entries: &[&Entry], reply: &Entry) -> Option<Quote> {
        let is_before = |entry: &&&Entry| entry.place.index < reply.place.index;
        let before = entries.iter().rfind(is_before)?;
        if !before.kind.is_assistants()
            || !is_short_reply(&reply.text)
            || holds_secret(&before.text)
        {
            return None;
        }
        let part = agreed_part(&before.text, &reply.text, REQUEST_BYTES)?;
        let is_choice = reply.text.contains(|c: char| c.is_ascii_digit());
        (is_choice || part.ends_with(['?', '？'])).then(|| Quote {
            text: quoted(&opening(&part, ANSWER_BYTES)),
            ..self.quote(before)
        })
    }

    fn task_list(&self, requests: &[&Entry]) -> Option<TaskList> {
        let tasks = self.digest.work.tasks.all();
        let result = tasks.iter().map(|task| task.place.index).max()?;
        let is_call = |message: &Message| message.role() == Role::Assistant;
        let call = self.messages[..result].iter().rposition(is_call)?;
        let titles = |is_done: bool| {
            let is_wanted = |task: &&Task| (task.progress == Progress::Done) == is_done;
            Vec::from_iter(
                tasks
                    .iter()
                    .filter(is_wanted)
                    .map(|task| task.title.clone()),
            )
        };
        let later = requests.iter().filter(|entry| entry.place.index > result);
        Some(TaskList {
            open: titles(false),
            done: titles(true),
            handle: Handle::of(
                call..result + 1,
                &self.messages[call],
                &self.messages[result],
            ),
            later_requests: later.count(),
        })
    }

    /// `None` if the user asked nothing.
    pub(super) fn recap(&self, info: &ConversationInfo) -> Option<Recap> {
        let (entries, work) = (self.digest.log.entries(), &self.digest.work);
        let mut requests = entries.clone();
        requests.retain(|entry| entry.kind == Kind::Request);
        let (first, rest) = requests.split_first()?;
        let longer = rest.iter().rposition(|entry| !is_short_reply(&entry.text));
        let later = longer.filter(|at| at + 1 < rest.len()).map(|at| rest[at]);
        let asked = rest.last().unwrap_or(first).place.index;
        let answer = entries
            .iter()
            .rev()
            .find(|entry| matches!(entry.kind, Kind::Outcome { .. }) && entry.place.index > asked);

        let (last, length) = (self.messages.last()?, self.messages.len());
        let ended = self.messages.iter().rev().find_map(Message::local_time);
        let ended = ended.unwrap_or(info.updated.into());
        // Git printed the name, so it is taken only in a form that cannot hold a sentence.
        let branch = work.git.branch().map(|branch| branch.name.clone());
        let is_name = |name: &String| name.len() <= MAX_BRANCH_BYTES && !name.contains(' ');
        let changed = work.files.changed().into_iter().rev();
        let mut changed = Vec::from_iter(changed.map(|file| self.in_tree(&file.path)));
        changed.sort_by_key(|path| path.is_absolute());
        let mut failing = work.checks.newest();
        let kind = |check: &Check| check.commands().last().map(|command| command.kind);
        let passed =
            Vec::from_iter(failing.extract_if(.., |check| check.verdict != Verdict::Failed));
        failing.retain(|failed| {
            let is_later = |check: &&&Check| check.place.index > failed.place.index;
            passed
                .iter()
                .filter(is_later)
                .all(|check| kind(check) != kind(failed))
        });
        let mut commits = work.git.commits();
        commits.retain(|commit| !commit.is_from_script && commit.followed_by.is_none());
        Some(Recap {
            name: String::new(),
            end: Handle::of(length - 1..length, last, last),
            ended: ended.timestamp(),
            day: ended.date(),
            requests: requests.len(),
            first: self.quote(first),
            later: later.map(|entry| self.quote(entry)),
            offer: rest.last().and_then(|reply| self.offer(&entries, reply)),
            last: rest.last().map(|entry| self.quote(entry)),
            answer: answer.map(|entry| self.quote(entry)),
            is_answered: answer.is_some_and(|entry| entry.kind == Kind::Outcome { is_final: true }),
            branch: branch.filter(is_name),
            commit: commits.last().map(|commit| commit.hash.clone()),
            changed: changed
                .iter()
                .map(|path| path.display().to_string())
                .collect(),
            failing: failing.iter().map(|check| check.command()).collect(),
            tasks: self.task_list(&requests),
            commands: self.commands.clone(),
        })
    }
}
