//! The body of `/api/fit`: a transcript, and the settings of the `fit` command.

use std::collections::BTreeMap;

use ctxmem_context::Tokenizer;
use ctxmem_engine::options::{Options, SearchMode, SearchOptions};
use ctxmem_engine::{Engine, Search};
use ctxmem_message::Transcript;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::extract::{ChatChoice, transcript_as};
use crate::failure::{Failure, Outcome};

pub(super) type Fields = BTreeMap<String, Box<RawValue>>;

pub(super) struct FitRequest {
    pub transcript: Transcript,
    pub query: Option<String>,
    pub options: Options,
}

impl FitRequest {
    pub(super) fn read(mut fields: Fields) -> Outcome<Self> {
        let json = fields.remove("transcript");
        let json = json.ok_or_else(|| Failure::invalid("missing field `transcript`"))?;
        let (mut chat, mut query, mut settings) = (None::<ChatChoice>, None, Map::new());
        for (name, value) in fields {
            match name.as_str() {
                "chat" => chat = field(&name, &value)?,
                "query" => query = field(&name, &value)?,
                _ => _ = settings.insert(name.clone(), field(&name, &value)?),
            }
        }
        let options = Options::read(settings)?;
        check_stays_inside(&options)?;
        Ok(Self {
            transcript: transcript_as(&json, chat.as_ref(), options.fit.format)?,
            query,
            options,
        })
    }

    /// The server's engine, with the summariser and the search that the request chooses.
    pub(super) fn engine(&self, own: &Engine) -> Outcome<Engine> {
        let engine = self.options.summary.apply_to(own.clone())?;
        let SearchOptions {
            embedder, search, ..
        } = &self.options.search;
        let own = own.search().embedder().filter(|_| embedder.is_none());
        let search = match (search, own.cloned()) {
            (None, _) if embedder.is_none() => return Ok(engine),
            (None | Some(SearchMode::Keyword), _) => Search::keyword(),
            (Some(SearchMode::Vector), Some(embedder)) => Search::vector(embedder),
            (Some(SearchMode::Both), Some(embedder)) => Search::both(embedder),
            (Some(_), None) => {
                return Err(Failure::invalid(
                    "a search by vector needs a server that has an embedder",
                ));
            }
        };
        Ok(engine.with_search(search))
    }
}

fn field<T: DeserializeOwned>(name: &str, value: &RawValue) -> Outcome<T> {
    serde_json::from_str(value.get())
        .map_err(|cause| Failure::invalid(format_args!("cannot read `{name}`: {cause}")))
}

/// No request may make the server read a file, download a model or call another host.
fn check_stays_inside(options: &Options) -> Outcome<()> {
    if let Some(name) = &options.fit.tokenizer {
        Tokenizer::by_name(name).map_err(Failure::invalid)?;
    }
    let search = &options.search;
    let outside = [
        (
            "embedder",
            search.embedder.as_ref().is_some_and(|name| name != "none"),
        ),
        ("embedding_model", search.embedding_model.is_some()),
        ("embedding_url", search.embedding_url.is_some()),
        ("rerank", search.rerank),
        ("rerank_model", search.rerank_model.is_some()),
    ];
    match outside.into_iter().find(|&(_, is_set)| is_set) {
        Some((name, _)) => Err(Failure::invalid(format_args!(
            "`{name}` loads a model or names a host, so it is chosen when the server starts"
        ))),
        None => Ok(()),
    }
}

/// A setting has the name of its flag in `ctxmem fit`. One that is not given is the server's.
#[derive(serde::Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = FitRequest)]
#[allow(
    dead_code,
    reason = "it describes the fields that `FitRequest::read` takes"
)]
pub(super) struct Described {
    /// A conversation in any format that ctxmem reads, as JSON or as the text of a file.
    transcript: Value,
    /// Which chat to read, of an export that holds several.
    chat: Option<ChatChoice>,
    /// The transcript's format, if it should not be told from the content.
    format: Option<String>,
    /// A user message to append first.
    query: Option<String>,
    /// The most tokens that the prompt may have, such as 3000 or "32k".
    budget: Option<Size>,
    /// The model's whole window: the budget is this less the reserve.
    window: Option<Size>,
    /// Room in the window for the reply, as tokens or a share.
    reserve: Option<Size>,
    strategy: Option<String>,
    /// How many turns the window strategy keeps.
    turns: Option<usize>,
    /// The model that the context is for. The default is the transcript's own.
    model: Option<String>,
    /// o200k_base, cl100k_base or estimate. The default is that of the model.
    tokenizer: Option<String>,
    /// Tool definitions that are sent beside the transcript's own, and count against the budget.
    tools: Option<Vec<Value>>,
    /// A working state, in Markdown.
    state: Option<String>,
    /// Messages that always stay, counted from 1.
    pin: Option<Vec<usize>>,
    /// The shelf-life table, as TOML text or as an object.
    shelf_life: Option<Value>,
    /// Today's date. The default is the newest message's timestamp.
    now: Option<String>,
    compact_at: Option<f64>,
    compact_to: Option<f64>,
    /// Shares of the room, such as "recall=0.5,facts=0.2" or {"recall": 0.5}.
    shares: Option<Value>,
    /// stub, excerpt, summary or batch-summary.
    stand_in: Option<String>,
    /// always, never, or auto: only if the tools include `ctxmem_expand`.
    handles: Option<String>,
    /// extractive, or model: the server's.
    summariser: Option<String>,
    /// The name of a built-in summary prompt, or the text of your own.
    prompt: Option<String>,
    summary_window: Option<Size>,
    /// Has the offline model write the summaries that a model is asked for.
    offline: Option<bool>,
    /// keyword, or with the server's embedder, vector or both.
    search: Option<String>,
    /// Only none. Models are chosen when the server starts.
    embedder: Option<String>,
}

/// A number, or text such as "32k" or "12%".
#[derive(serde::Deserialize, ToSchema)]
#[serde(untagged)]
#[allow(dead_code, reason = "it only describes a field")]
pub(super) enum Size {
    Number(f64),
    Text(String),
}
