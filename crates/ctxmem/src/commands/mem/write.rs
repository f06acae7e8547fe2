//! Adding and learning memories.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};
use ctxmem_engine::memory::{Kind, LongTermMemory, MemoryId, Note, Place, Scope};
use ctxmem_llm::{Client, Config};
use ctxmem_message::Message;

use super::{Mem, metadata};
use crate::files;
use crate::flags::{FormatFlags, Learner, project_name};
use crate::terminal::aside;
use crate::views::memories;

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
    /// From 0 to 1 [default: 0.9]
    #[arg(long, value_name = "NUMBER")]
    importance: Option<f32>,
    /// When it stops holding: a span such as 12h or 30d, a date, or never
    #[arg(long, value_name = "WHEN", default_value = "never")]
    expires: String,
    /// The memory that it takes the place of; may be repeated
    #[arg(long, value_name = "ID")]
    replaces: Vec<MemoryId>,
    /// A field of your own, to filter by; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    meta: Vec<String>,
}

impl Add {
    pub(super) async fn run(&self, mem: &Mem) -> Result<()> {
        let memory = mem.memory(mem.database.new_user().await?).await?;
        let mut note = Note::new(&self.text)
            .scope(self.scope.clone())
            .pinned(self.pin)
            .metadata(metadata::parse(&self.meta)?)
            .expires_as(&self.expires, memory.now())?;
        for &id in &self.replaces {
            note = note.replaces(id);
        }
        if let Some(kind) = self.kind {
            note = note.kind(kind);
        }
        if let Some(importance) = self.importance {
            note = note.importance(importance);
        }
        mem.output
            .show(&memory.add(note).await?, ToString::to_string)
    }
}

#[derive(Args)]
#[command(group(ArgGroup::new("source").required(true).args(["file", "conversation", "text", "waiting"])))]
pub(super) struct Learn {
    /// A transcript, or - for standard input; it is not stored
    file: Option<PathBuf>,
    /// The name of a stored conversation
    #[arg(short, long, value_name = "NAME")]
    conversation: Option<String>,
    /// One message from the user
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// The stored messages that the model could not be asked about yet
    #[arg(long)]
    waiting: bool,
    /// The project that the transcript or text is about
    #[arg(long, value_name = "NAME", conflicts_with = "conversation", value_parser = project_name)]
    project: Option<String>,
    #[command(flatten)]
    format_flags: FormatFlags,
}

impl Learn {
    pub(super) async fn run(&self, mem: &Mem) -> Result<()> {
        ensure!(
            mem.memory_flags.learn != Learner::Off,
            "--learn off is for the chat"
        );
        let client = match mem.memory_flags.learn {
            Learner::Auto | Learner::Model => Client::new(Config::from_env()?)?,
            Learner::Rules | Learner::Off => Client::offline(),
        };
        let (options, decisions) = if let Some(name) = &self.conversation {
            let user = mem.database.user().await?;
            let conversation = user.open(name).await?;
            let options = mem.options(&client).await?;
            let memory = LongTermMemory::new(user, options.clone());
            (options, memory.learn_conversation(&conversation).await?)
        } else if self.waiting {
            ensure!(
                !client.is_offline(),
                "--waiting needs a model: set OPENAI_API_KEY or OPENAI_BASE_URL"
            );
            let options = mem.options(&client).await?;
            let memory = LongTermMemory::new(mem.database.user().await?, options.clone());
            (options, memory.learn_waiting().await?)
        } else {
            let messages = self.messages()?;
            let options = mem.options(&client).await?;
            let memory = LongTermMemory::new(mem.database.new_user().await?, options.clone());
            let has_calls = messages.iter().any(|each| !each.tool_calls().is_empty());
            let mut place = Place::default();
            if let Some(project) = &self.project {
                place = place.project(project);
            }
            let learned = memory
                .learn(&place.tool_work(has_calls), 0, &messages)
                .await?;
            (options, learned)
        };
        if let Some(spending) = options.spending() {
            aside(memories::cost(spending));
        }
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
        Ok(self.format_flags.read(file)?.messages().to_vec())
    }
}
