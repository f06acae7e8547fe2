//! The task list, with its updates folded in.

use ctxmem_text::opening;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Place;
use crate::tools::Call;
use crate::words::{TASK_ID_KEYS, TASK_LIST_KEYS};

// These keep the size of the digest bounded, however long the work goes on.
const MAX_TASKS: usize = 100;
const MAX_TITLE_BYTES: usize = 200;
const TITLE_KEYS: [&str; 5] = ["subject", "content", "step", "title", "description"];

/// How far a task is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Progress {
    /// Not started.
    Open,
    /// Started.
    Active,
    /// Finished.
    Done,
}

/// One task.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    /// What the tool calls it, where updates go by id.
    pub id: Option<String>,
    /// What is to be done.
    pub title: String,
    /// How far it is.
    pub progress: Progress,
    /// Its newest update.
    pub place: Place,
}

/// The agent's own list.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Tasks(Vec<Task>);

impl Tasks {
    /// In the list's order.
    pub fn all(&self) -> &[Task] {
        &self.0
    }

    /// A call sets the whole list, updates the task with an id, or adds one.
    pub(super) fn apply(&mut self, place: Place, call: &Call, output: &str) {
        let arguments = &call.arguments;
        let list = TASK_LIST_KEYS
            .iter()
            .find_map(|key| arguments[key].as_array());
        let Some(list) = list else {
            return self.update(place, arguments, output);
        };
        if arguments["merge"] != true {
            self.0.clear();
        }
        for item in list.iter().take(MAX_TASKS) {
            self.update(place, item, "");
        }
    }

    fn update(&mut self, place: Place, item: &Value, output: &str) {
        // A new task's id is in the result, as in `Task #3 created`.
        let assigned = output
            .split('#')
            .nth(1)
            .and_then(|rest| rest.split([' ', ':']).next());
        let mut ids = TASK_ID_KEYS.iter().map(|key| &item[key]);
        let id = match ids.find(|id| !id.is_null()) {
            Some(Value::String(id)) => Some(opening(id, MAX_TITLE_BYTES)),
            Some(Value::Number(id)) => Some(id.to_string()),
            _ => assigned.map(|id| opening(id, MAX_TITLE_BYTES)),
        };
        let known = self.0.iter().position(|task| id.is_some() && task.id == id);
        // An update's description is the task's long text, not a new title.
        let keys = &TITLE_KEYS[..TITLE_KEYS.len() - usize::from(known.is_some())];
        let title = keys.iter().find_map(|key| item[key].as_str());
        let title = title.map(|title| opening(title, MAX_TITLE_BYTES));
        let status = item["status"].as_str();
        if matches!(status, Some("deleted" | "cancelled")) {
            return self.0.retain(|task| id.is_none() || task.id != id);
        }
        let progress = status.map(|status| match status {
            "completed" | "done" => Progress::Done,
            "in_progress" => Progress::Active,
            _ => Progress::Open,
        });
        match (known, title) {
            (Some(at), title) => {
                let task = &mut self.0[at];
                task.title = title.unwrap_or_else(|| task.title.clone());
                (task.progress, task.place) = (progress.unwrap_or(task.progress), place);
            }
            (None, Some(title)) => self.0.push(Task {
                id,
                title,
                progress: progress.unwrap_or(Progress::Open),
                place,
            }),
            (None, None) => {}
        }
        if self.0.len() > MAX_TASKS {
            let done = self
                .0
                .iter()
                .position(|task| task.progress == Progress::Done);
            self.0.remove(done.unwrap_or(0));
        }
    }
}
