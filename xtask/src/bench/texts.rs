//! What is counted and fitted. Texts to count are the project's own files, so nothing in them is
//! repeated to make them long.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ctxmem_context::{Counter, Message};
use ctxmem_datasets::{Language, Recipe};
use ctxmem_message::{Rendered, Role, Transcript};
use serde_json::Value;

pub(super) const BUDGET: usize = 3_000;
const HISTORY_TOKENS: usize = 110_000;

pub(super) fn to_count(root: &Path) -> Result<[(&'static str, String); 3]> {
    let labelled = files(&root.join("data/sentences"), "tsv")?;
    let sentences = labelled.lines().filter_map(|line| line.split_once('\t'));
    let chinese = sentences.map(|(_, sentence)| sentence).filter(|sentence| {
        sentence.chars().filter(char::is_ascii).count() * 4 < sentence.chars().count()
    });
    Ok([
        ("English", files(&root.join("docs"), "md")?),
        ("code", files(&root.join("crates/context/src"), "rs")?),
        ("Chinese", chinese.collect()),
    ])
}

/// The text of the files with this ending, in the folder and below it.
pub(super) fn files(folder: &Path, ending: &str) -> Result<String> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths: Vec<_> = paths.collect::<Result<_>>()?;
    paths.sort();
    let mut text = String::new();
    for path in paths {
        if path.is_dir() {
            text += &files(&path, ending)?;
        } else if path.extension().is_some_and(|own| own == ending) {
            text += &fs::read_to_string(path)?;
        }
    }
    Ok(text)
}

/// A chat that ends with a user's message.
pub(super) fn history(file: Option<&Path>) -> Result<Vec<Message>> {
    let mut messages = match file {
        Some(file) => {
            let bytes =
                fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
            Transcript::parse(&bytes)?.messages().to_vec()
        }
        None => generated()?,
    };
    let asked = messages.iter().rposition(|m| m.role() == Role::User);
    messages.truncate(asked.map_or(0, |last| last + 1));
    ensure!(
        messages.iter().all(|m| m.tool_calls().is_empty()) && tokens(&messages) > BUDGET,
        "the history must be a chat over the budget, with no tool calls"
    );
    Ok(messages)
}

fn generated() -> Result<Vec<Message>> {
    let recipe = Recipe::new(1).with_sessions(1).with_turns(3_000);
    let recipe = recipe.with_tool_share(0.0);
    let data = recipe.with_language(Some(Language::English)).generate()?;
    let mut spent = 0;
    let fits = |message: &&Message| {
        spent += Counter::default().message(message).total();
        spent <= HISTORY_TOKENS
    };
    Ok(data.cases()[0]
        .messages()
        .take_while(fits)
        .cloned()
        .collect())
}

pub(super) fn tokens(messages: &[Message]) -> usize {
    Counter::default().request(messages, &[])
}

/// As OpenAI messages, with their timestamps.
pub(super) fn as_json(messages: &[Message]) -> Value {
    let dialect = ctxmem_message::Dialect::OpenAiChat;
    let stamped = |message: &Message| {
        let mut json =
            Rendered::array(std::slice::from_ref(message), dialect).into_value()[0].take();
        if let Some(time) = message.timestamp() {
            json["timestamp"] = time.to_string().into();
        }
        json
    };
    messages.iter().map(stamped).collect()
}

pub(super) fn read(messages: &Value) -> Result<Vec<Message>> {
    let transcript = Transcript::parse(messages.to_string().as_bytes())?;
    Ok(transcript.messages().to_vec())
}
