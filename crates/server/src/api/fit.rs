//! Fitting a transcript that comes with the request. Nothing is stored.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use ctxmem_context::receipt::Fact;
use ctxmem_context::{Context, Fitter, Message, Receipt, Settings, Tokenizer, strategy};
use ctxmem_engine::{Comparison, Engine, render};
use ctxmem_llm::Client;
use ctxmem_message::{Rendered, Transcript};
use ctxmem_proxy::Options;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::extract::{Body, ChatChoice, HeaderOptions, transcript};
use super::fit_request::{Described, Fields, FitRequest};
use super::history::Call;
use super::shapes;
use crate::app::App;
use crate::failure::{Failure, Outcome};

const DEFAULT_STRATEGIES: [&str; 3] = ["truncate", "summary", "managed"];

#[derive(Serialize, ToSchema)]
pub(super) struct Fitted {
    /// The conversation that fits, in the transcript's own shape.
    #[schema(value_type = Value)]
    context: Rendered,
    #[schema(value_type = shapes::Receipt)]
    receipt: Receipt,
    /// What the reader skipped or repaired, and what the sender has to do.
    notes: Vec<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CompareRequest {
    /// As for `/api/fit`.
    #[schema(value_type = Value)]
    transcript: Box<RawValue>,
    /// Which chat to read, of an export that holds several.
    chat: Option<ChatChoice>,
    budget: Option<usize>,
    /// The default is truncate, summary and managed.
    strategies: Option<Vec<String>>,
    tokenizer: Option<String>,
    query: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Compared {
    /// How many messages the conversation has.
    messages: usize,
    original_tokens: usize,
    budget: usize,
    notes: Vec<String>,
    /// The facts that code finds in the whole conversation, oldest first.
    #[schema(value_type = Vec<shapes::Fact>)]
    facts: Vec<Fact>,
    arms: Vec<Arm>,
}

/// One strategy's result.
#[derive(Default, Serialize, ToSchema)]
pub(super) struct Arm {
    strategy: String,
    /// Why it could not fit the conversation.
    error: Option<String>,
    #[schema(value_type = Option<shapes::Receipt>)]
    receipt: Option<Receipt>,
    /// For each fact, whether it stands in the context word for word.
    kept: Vec<bool>,
    #[schema(inline)]
    context: Vec<Said>,
}

#[derive(Serialize, ToSchema)]
struct Said {
    role: String,
    text: String,
    tool_calls: Vec<Call>,
}

/// Fit a transcript into a budget
#[utoipa::path(post, path = "/api/fit", request_body = Described, responses((status = OK, description = "The context and its receipt.", body = Fitted)))]
pub(super) async fn fit(
    State(app): State<Arc<App>>,
    HeaderOptions(headers): HeaderOptions,
    Body(fields): Body<Fields>,
) -> Outcome<Json<Fitted>> {
    let shared = app.clone();
    let fit = async move || {
        let asked = FitRequest::read(fields)?;
        let engine = asked.engine(shared.agent.engine())?;
        let (transcript, options) = (asked.transcript, asked.options.fit);
        let settings = options.apply_to(settings(&shared, &headers, &transcript, None)?)?;
        let mut fitter = Fitter::new(settings);
        options.set_tools(&mut fitter, transcript.tools());
        fitter.extend(messages(
            &options.pinned(transcript.messages())?,
            asked.query,
        ));
        let context = engine.fit(&mut fitter).await?;
        let output = render(&transcript, &context);
        let notes = transcript
            .notes()
            .iter()
            .cloned()
            .chain(output.notice)
            .collect();
        Ok(Json(Fitted {
            context: output.request,
            receipt: context.receipt,
            notes,
        }))
    };
    app.workers.fit(fit).await
}

/// Set strategies side by side, with the facts that each loses. No model is called
#[utoipa::path(post, path = "/api/compare", request_body = CompareRequest, responses((status = OK, description = "Each strategy's result.", body = Compared)))]
pub(super) async fn compare(
    State(app): State<Arc<App>>,
    HeaderOptions(mut options): HeaderOptions,
    Body(asked): Body<CompareRequest>,
) -> Outcome<Json<Compared>> {
    options.budget = asked.budget.or(options.budget);
    let names = asked
        .strategies
        .unwrap_or_else(|| DEFAULT_STRATEGIES.map(String::from).into());
    let most = strategy::all().len();
    if !(1..=most).contains(&names.len()) {
        return Err(Failure::invalid(format_args!(
            "give from 1 to {most} strategies"
        )));
    }
    let strategies = names
        .iter()
        .map(|name| strategy::by_name(name))
        .collect::<Result<Vec<_>, _>>()?;
    let shared = app.clone();
    let compare = async move || {
        let transcript = transcript(&asked.transcript, asked.chat.as_ref())?;
        let settings = settings(&shared, &options, &transcript, asked.tokenizer.as_deref())?;
        let messages = messages(transcript.messages(), asked.query);
        let fitter = |settings| {
            let mut fitter = Fitter::new(settings);
            fitter.extend(messages.iter().cloned());
            fitter
        };
        let (facts, mut arms) = (fitter(settings.clone()).facts(), Vec::new());
        // A slider sends many of these, so none may cost money.
        let engine = Engine::new(Client::offline());
        for strategy in strategies {
            let name = strategy.name().to_owned();
            let fitted = engine
                .fit(&mut fitter(settings.clone().with_strategy(strategy)))
                .await;
            arms.push(Arm::new(name, fitted, &facts));
        }
        Ok(Json(Compared {
            messages: messages.len(),
            original_tokens: settings.counter().request(&messages, transcript.tools()),
            budget: settings.budget(),
            notes: transcript.notes().to_vec(),
            facts,
            arms,
        }))
    };
    app.workers.fit(compare).await
}

impl Arm {
    fn new(
        strategy: String,
        fitted: Result<Context, ctxmem_engine::Error>,
        facts: &[Fact],
    ) -> Self {
        let said = |message: &Message| Said {
            role: message.role().to_string(),
            text: message.text().to_owned(),
            tool_calls: message.tool_calls().iter().map(Call::from).collect(),
        };
        match fitted {
            Ok(context) => Self {
                strategy,
                error: None,
                kept: Comparison::kept(facts, &context.messages),
                context: context.messages.iter().map(said).collect(),
                receipt: Some(context.receipt),
            },
            Err(cause) => Self {
                strategy,
                error: Some(cause.to_string()),
                ..Self::default()
            },
        }
    }
}

/// A tokenizer is chosen by name alone, so that no request can make the server read a file.
fn settings(
    app: &App,
    options: &Options,
    transcript: &Transcript,
    tokenizer: Option<&str>,
) -> Outcome<Settings> {
    let mut counter = app.relay.counter_for(transcript);
    if let Some(name) = tokenizer {
        counter = counter.with_tokenizer(Tokenizer::by_name(name).map_err(Failure::invalid)?);
    }
    let settings = options.apply_to(&app.agent).settings().clone();
    Ok(settings
        .with_counter(counter)
        .with_tools(transcript.tools().to_vec()))
}

pub(super) fn messages(earlier: &[Message], query: Option<String>) -> Vec<Message> {
    let query = query
        .filter(|query| !query.trim().is_empty())
        .map(Message::user);
    earlier.iter().cloned().chain(query).collect()
}
