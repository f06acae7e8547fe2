//! The working state as a file that a person edits.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ctxmem_context::WorkingState;
use ctxmem_engine::Session;

use crate::{files, terminal};

/// Holds a hash of the state when the file and the store last agreed.
const LABEL: &str = "state file";
const TEMPLATE: &str = "# Goal\n\n# Constraints\n\n# Done\n\n# To do\n\n# Next step\n";

/// A file that is kept the same as a conversation's state. Where both changed, the file wins.
pub(super) struct StateFile {
    path: PathBuf,
    /// The state when the two were last the same.
    agreed: WorkingState,
}

impl StateFile {
    pub(super) async fn new(path: &Path, session: &mut Session) -> Result<Self> {
        let stored = session.state().await?;
        let mut file = Self {
            path: path.to_owned(),
            agreed: stored.clone(),
        };
        let last_agreed = session.conversation().label(LABEL).await?;
        let is_edited =
            |written: &WorkingState| !written.is_empty() && Some(digest(written)) != last_agreed;
        // An untouched file must not undo a settling, or bring back what has been forgotten since.
        match file.read()?.filter(is_edited) {
            None => file.write(&stored)?,
            Some(written) if written != stored && !stored.is_empty() => {
                let kept = session.conversation().checkpoint(None).await?.name;
                let name = path.display();
                terminal::aside(format_args!(
                    "{name} replaces the stored state, which checkpoint {kept} keeps"
                ));
            }
            Some(_) => {}
        }
        file.sync(session).await?;
        Ok(file)
    }

    /// Carries a change on either side over to the other. Returns the goal, if it is a new one.
    pub(super) async fn sync(&mut self, session: &mut Session) -> Result<Option<String>> {
        let mut new_goal = None;
        let written = self.read()?.map(without_bare_headings);
        if let Some(written) = written.filter(|written| *written != self.agreed) {
            new_goal = session
                .set_state(&written)
                .await
                .with_context(|| files::name(&self.path))?;
            self.agreed = written;
        }
        let stored = session.state().await?;
        if stored != self.agreed {
            self.write(&stored)?;
        }
        let (conversation, digest) = (session.conversation(), digest(&stored));
        if conversation.label(LABEL).await?.as_ref() != Some(&digest) {
            conversation.set_label(LABEL, &digest).await?;
        }
        Ok(new_goal)
    }

    fn read(&self) -> Result<Option<WorkingState>> {
        let text = self
            .path
            .exists()
            .then(|| files::text(&self.path))
            .transpose()?;
        Ok(text.as_deref().map(WorkingState::parse))
    }

    fn write(&mut self, state: &WorkingState) -> Result<()> {
        files::replace(&self.path, &or_template(state))?;
        self.agreed = state.clone();
        Ok(())
    }
}

fn digest(state: &WorkingState) -> String {
    format!(
        "{:x}",
        xxhash_rust::xxh3::xxh3_64(state.to_string().as_bytes())
    )
}

fn or_template(state: &WorkingState) -> String {
    if state.is_empty() {
        TEMPLATE.into()
    } else {
        state.to_string()
    }
}

/// The template alone is no state, and not worth its tokens.
fn without_bare_headings(state: WorkingState) -> WorkingState {
    if state.is_empty() {
        WorkingState::default()
    } else {
        state
    }
}

/// Has the user edit the state in their editor. If the result is refused, the draft is kept.
pub(super) async fn edit(session: &mut Session) -> Result<Option<String>> {
    let mut draft = tempfile::Builder::new()
        .prefix("ctxmem-state-")
        .suffix(".md")
        .tempfile()?;
    draft.write_all(or_template(&session.state().await?).as_bytes())?;
    let draft = draft.into_temp_path();
    let mut named = ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok());
    let fallback = if cfg!(windows) { "notepad" } else { "vi" };
    let editor = named
        .find(|editor| !editor.trim().is_empty())
        .unwrap_or_else(|| fallback.into());
    let mut words = shlex::Shlex::new(&editor);
    let status = Command::new(words.next().as_deref().unwrap_or(fallback))
        .args(words)
        .arg(&draft)
        .status();
    let status = status.with_context(|| format!("cannot start `{editor}`: set EDITOR"))?;
    ensure!(
        status.success(),
        "`{editor}` failed, so the state is unchanged"
    );
    let state = without_bare_headings(WorkingState::parse(&files::text(&draft)?));
    match session.set_state(&state).await {
        Err(error) => Err(error).context(format!("your draft is in {}", draft.keep()?.display())),
        Ok(new_goal) => Ok(new_goal),
    }
}
