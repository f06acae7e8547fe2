//! What a model's JSON files say, and whether this crate can run it.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::Value;

use super::folder::{CONFIG, Folder, MODULES, POOLING, PROMPTS, SENTENCE_CONFIG, TOKENIZER_CONFIG};
use crate::Result;

/// Attention takes memory in the square of this.
const MAX_TOKENS: usize = 8192;
/// Room for the special tokens of a pair, and some text.
const MIN_TOKENS: usize = 8;

pub(super) struct Settings {
    pub(super) shape: Shape,
    /// The row of the position table that the first token takes.
    pub(super) first_position: usize,
    pub(super) max_tokens: usize,
    pub(super) lower_case: bool,
    pub(super) pooling: Pooling,
    pub(super) query_prompt: String,
    pub(super) passage_prompt: String,
}

#[derive(Deserialize)]
pub(super) struct Shape {
    pub(super) hidden_size: usize,
    pub(super) intermediate_size: usize,
    pub(super) num_attention_heads: usize,
    pub(super) num_hidden_layers: usize,
    pub(super) max_position_embeddings: usize,
    pub(super) layer_norm_eps: Option<f32>,
    pad_token_id: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pooling {
    Mean,
    FirstToken,
}

#[derive(Deserialize)]
struct Module {
    path: String,
    r#type: String,
}

#[derive(Default, Deserialize)]
struct Prompts {
    #[serde(default)]
    prompts: HashMap<String, Option<String>>,
    default_prompt_name: Option<String>,
}

impl Settings {
    pub(super) fn read(folder: &Folder) -> Result<Self> {
        let (shape, first_position) =
            architecture(folder.json(CONFIG)?).map_err(|cause| folder.error(CONFIG, cause))?;
        let modules: Vec<Module> = folder.json_or_default(MODULES)?;
        check_modules(&modules).map_err(|cause| folder.error(MODULES, cause))?;
        if !folder.has(POOLING) && modules.iter().any(|module| module.path == "1_Pooling") {
            let cause = format!("it is missing, though {MODULES} lists it");
            return Err(folder.error(POOLING, cause));
        }

        let sentence: Value = folder.json_or_default(SENTENCE_CONFIG)?;
        let tokenizer: Value = folder.json_or_default(TOKENIZER_CONFIG)?;
        let stated = sentence["max_seq_length"]
            .as_u64()
            .or(tokenizer["model_max_length"].as_u64())
            .and_then(|limit| usize::try_from(limit).ok());
        let positions = shape.max_position_embeddings.saturating_sub(first_position);
        let max_tokens = stated.unwrap_or(MAX_TOKENS).min(MAX_TOKENS).min(positions);
        if max_tokens < MIN_TOKENS {
            let cause = format!("the model reads {max_tokens} tokens, fewer than {MIN_TOKENS}");
            return Err(folder.error(CONFIG, cause));
        }

        let prompts: Prompts = folder.json_or_default(PROMPTS)?;
        let query_prompt = prompts.first_of(&["query"]);
        let passage_prompt = prompts.first_of(&["document", "passage", "corpus"]);
        let has_prompts = !query_prompt.is_empty() || !passage_prompt.is_empty();
        Ok(Self {
            shape,
            first_position,
            max_tokens,
            lower_case: sentence["do_lower_case"] == true,
            pooling: pooling(&folder.json_or_default(POOLING)?, has_prompts)
                .map_err(|cause| folder.error(POOLING, cause))?,
            query_prompt,
            passage_prompt,
        })
    }
}

impl Prompts {
    fn first_of(&self, names: &[&str]) -> String {
        names
            .iter()
            .copied()
            .chain(self.default_prompt_name.as_deref())
            .find_map(|name| {
                self.prompts
                    .get(name)?
                    .clone()
                    .filter(|text| !text.is_empty())
            })
            .unwrap_or_default()
    }
}

fn architecture(config: Value) -> Result<(Shape, usize), String> {
    let kind = config["model_type"].as_str().unwrap_or("unknown");
    if !matches!(kind, "bert" | "roberta" | "xlm-roberta") {
        return Err(format!(
            "the architecture {kind:?} is not supported: use a bert, roberta or xlm-roberta \
             model, or serve this one at an endpoint"
        ));
    }
    for (key, supported) in [
        ("hidden_act", "gelu"),
        ("position_embedding_type", "absolute"),
    ] {
        let value = &config[key];
        if !value.is_null() && value != supported {
            return Err(format!(
                "{key} {value} is not supported, only {supported:?}"
            ));
        }
    }
    let shape = Shape::deserialize(&config).map_err(|error| format!("it is malformed: {error}"))?;
    let sizes = [
        shape.hidden_size,
        shape.intermediate_size,
        shape.num_hidden_layers,
    ];
    if sizes.contains(&0) || !shape.hidden_size.is_multiple_of(shape.num_attention_heads) {
        return Err("a size is zero, or num_attention_heads does not divide hidden_size".into());
    }
    // RoBERTa numbers its positions from just after the padding token's id.
    let first_position = match kind {
        "bert" => 0,
        _ => shape.pad_token_id.unwrap_or(1).saturating_add(1),
    };
    Ok((shape, first_position))
}

/// A step that was passed over would give vectors that look right and are not.
fn check_modules(modules: &[Module]) -> Result<(), String> {
    for Module { path, r#type } in modules {
        match (r#type.rsplit('.').next(), path.as_str()) {
            (Some("Transformer"), "") | (Some("Pooling"), "1_Pooling") | (Some("Normalize"), _) => {
            }
            _ => {
                return Err(format!(
                    "the module {type:?} in {path:?} is not supported, only a Transformer at the \
                     top, Pooling in 1_Pooling, and Normalize"
                ));
            }
        }
    }
    Ok(())
}

fn pooling(config: &BTreeMap<String, Value>, has_prompts: bool) -> Result<Pooling, String> {
    if has_prompts && config.get("include_prompt") == Some(&Value::Bool(false)) {
        return Err("pooling that leaves out the prompt is not supported".into());
    }
    // Older files have a flag for each mode, and newer ones name the modes.
    let modes: Vec<&str> = match config.get("pooling_mode") {
        Some(Value::String(mode)) => vec![mode],
        Some(Value::Array(modes)) => modes.iter().filter_map(Value::as_str).collect(),
        _ => config
            .iter()
            .filter(|(_, on)| **on == true)
            .filter_map(|(key, _)| key.strip_prefix("pooling_mode_"))
            .collect(),
    };
    match modes[..] {
        [] | ["mean" | "mean_tokens"] => Ok(Pooling::Mean),
        ["cls" | "cls_token"] => Ok(Pooling::FirstToken),
        _ => Err(format!(
            "pooling by {modes:?} is not supported, only mean or cls"
        )),
    }
}
