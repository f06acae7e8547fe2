//! Who writes the summaries. A key in the environment is not a request for a model.

use ctxmem_budget::Budget;
use ctxmem_llm::{Client, Config};
use ctxmem_prompts::SummaryPrompt;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::values::{invalid, parsed};
use crate::{Engine, Error};

/// Who writes the summaries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = unknown_summariser)]
pub enum Summariser {
    /// Code picks sentences, and no model is called.
    Extractive,
    /// The engine's model.
    Model,
}

fn unknown_summariser(name: &str) -> Error {
    invalid(format_args!(
        "unknown summariser `{name}`: choose extractive or model"
    ))
}

/// The settings of summaries.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct SummaryOptions {
    /// The default is the model if there is a prompt.
    #[serde(alias = "summarizer", deserialize_with = "parsed")]
    pub summariser: Option<Summariser>,
    /// The model's prompt.
    #[serde(deserialize_with = "prompt")]
    pub prompt: Option<SummaryPrompt>,
    /// The summariser's own window. Longer sources are summarised in pieces.
    #[serde(deserialize_with = "parsed")]
    pub summary_window: Option<Budget>,
    /// The built-in offline model answers, and no connection is opened.
    pub offline: bool,
}

/// One ASCII word is the name of a built-in prompt, and anything else is a prompt's own text.
fn prompt<'de, D: Deserializer<'de>>(from: D) -> Result<Option<SummaryPrompt>, D::Error> {
    let text = String::deserialize(from)?;
    let prompt = if text.bytes().all(|byte| byte.is_ascii_graphic()) {
        SummaryPrompt::builtin(&text)
    } else {
        SummaryPrompt::custom("custom", &text)
    };
    prompt.map(Some).map_err(D::Error::custom)
}

impl SummaryOptions {
    /// The prompt that a model is to summarise with, if one is.
    pub fn model_prompt(&self) -> Result<Option<SummaryPrompt>, Error> {
        match (self.summariser, &self.prompt) {
            (Some(Summariser::Extractive), Some(_)) => {
                Err(invalid("a prompt is for the summariser `model`"))
            }
            (Some(Summariser::Model), None) => Ok(Some(SummaryPrompt::default())),
            (_, prompt) => Ok(prompt.clone()),
        }
    }

    /// The model in the environment, under another name if one is given.
    pub fn client(&self, model: Option<&str>) -> Result<Client, Error> {
        if self.offline {
            return Ok(Client::offline());
        }
        let mut config = Config::from_env()?;
        if let Some(model) = model {
            config = config.with_model(model);
        }
        Ok(Client::new(config)?)
    }

    /// The model in the environment if it is to write the summaries, and otherwise none.
    pub fn client_if_needed(&self) -> Result<Client, Error> {
        match self.model_prompt()? {
            Some(_) => self.client(None),
            None => Ok(Client::offline()),
        }
    }

    /// `engine` with the summariser that is set, or else with its own.
    pub fn apply_to(&self, mut engine: Engine) -> Result<Engine, Error> {
        if self.offline {
            engine.client = Client::offline();
        }
        let window = self.summary_window.map(Budget::tokens);
        match self.model_prompt()? {
            Some(prompt) => engine = engine.with_summaries(prompt, window),
            None if self.summariser.is_some() => engine.summariser = None,
            None if window.is_some() => {
                return Err(invalid("a summary window is for the summariser `model`"));
            }
            None => {}
        }
        Ok(engine)
    }
}
