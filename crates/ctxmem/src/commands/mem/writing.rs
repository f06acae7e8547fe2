//! Adding and learning memories.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};
use ctxmem_engine::memory::{Kind, Note, Place, Scope, parse_expiry};
use ctxmem_message::Message;

use super::Mem;
use crate::files;
use crate::flags::{Input, Learner, Reading, project_name};

#[derive(Args)]
pub(super) struct Add {
    /// What to remember
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// fact, preference, rule or decision [default: guessed]
    #[arg(long)]
    kind: Option<Kind>,
    /// Where it applies: user, project:NAME or conversation:NAME
    #[arg(long, default_value = "user")]
    scope: Scope,
    /// Put it in every context, and keep it under any capacity
    #[arg(long, alias = "pinned")]
    pin: bool,
    /// From 0 to 1 [default: guessed]
    #[arg(long, value_name = "NUMBER")]
    importance: Option<f32>,
    /// When it stops holding: a span such as 12h or 30d, or a date
    #[arg(long, value_name = "WHEN")]
    expires: Option<String>,
}

impl Add {
    pub(super) async fn run(&self, mem: &Mem) -> Result<()> {
        let memory = mem
            .memory(mem.database.new_user().await?, &self.text)
            .await?;
        let expires = self
            .expires
            .as_ref()
            .map(|when| parse_expiry(when, memory.now()));
        let mut note = Note::new(&self.text)
            .scope(self.scope.clone())
            .pinned(self.pin);
        note = self.kind.into_iter().fold(note, Note::kind);
        note = self.importance.into_iter().fold(note, Note::importance);
        note = expires.transpose()?.into_iter().fold(note, Note::expires);
        mem.output
            .show(&memory.add(note).await?, ToString::to_string)
    }
}

#[derive(Args)]
#[command(group(ArgGroup::new("source").required(true).args(["file", "conversation", "text"])))]
pub(super) struct Learn {
    /// A transcript, or - for standard input; it is not stored
    file: Option<PathBuf>,
    /// The name of a stored conversation
    #[arg(short, long, value_name = "NAME")]
    conversation: Option<String>,
    /// One message from the user
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// The project that the transcript or text is about
    #[arg(long, value_name = "NAME", conflicts_with = "conversation", value_parser = project_name)]
    project: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

impl Learn {
    pub(super) async fn run(&self, mem: &Mem) -> Result<()> {
        ensure!(
            mem.remembering.learn != Learner::Off,
            "--learn off is for the chat"
        );
        let decisions = match &self.conversation {
            Some(name) => {
                let user = mem.database.user().await?;
                let conversation = user.open(name).await?;
                let memory = mem.memory(user, &conversation.info().await?.title).await?;
                memory.learn_conversation(&conversation).await?
            }
            None => {
                let messages = self.messages()?;
                let memory = mem
                    .memory(mem.database.new_user().await?, &Input::sample(&messages))
                    .await?;
                let place = self.project.iter().fold(Place::default(), Place::project);
                memory.learn(&place, 0, &messages).await?
            }
        };
        mem.output.list(
            &decisions,
            "nothing in it is worth remembering",
            ToString::to_string,
        )
    }

    fn messages(&self) -> Result<Vec<Message>> {
        let Some(file) = &self.file else {
            let said = |text| Message::user(text).with_timestamp(ctxmem_message::Timestamp::now());
            return Ok(self.text.iter().map(said).collect());
        };
        ensure!(
            file.exists() || files::is_stdin(file),
            "there is no file {}: for a stored conversation use --conversation, and for a message --text",
            file.display()
        );
        Ok(self.reading.read(file)?.messages().to_vec())
    }
}
