//! Taking one turn, alone in its conversation.

use ctxmem_engine::memory::Decision;
use ctxmem_engine::{Agent, Event, Session};
use ctxmem_llm::{Finish, Usage};
use ctxmem_store::User;
use serde::Serialize;
use tokio::sync::mpsc::UnboundedSender;
use utoipa::ToSchema;

use super::{ChatRequest, repeats};
use crate::api::history::Call;
use crate::api::shapes;
use crate::app::App;
use crate::failure::{Code, Outcome};
use crate::lease;
use crate::receipts::{Account, Source};

pub(super) enum Progress {
    /// It is this turn's go in the conversation of this name.
    Started(String),
    Text(String),
    Tool(Call),
    Ended(Outcome<Box<Turn>>),
}

/// What came of one message.
#[derive(Default, Serialize, ToSchema)]
pub(crate) struct Turn {
    conversation: String,
    reply: String,
    /// Why the model stopped, such as stop or length.
    #[schema(value_type = Option<String>)]
    finish: Option<Finish>,
    /// The `id` had been answered before. The reply is the stored one, and the rest is null.
    repeated: bool,
    /// The id for `/api/receipts/{id}`.
    receipt: Option<String>,
    /// The size of the context.
    tokens: Option<usize>,
    /// The size of the whole conversation.
    original_tokens: Option<usize>,
    budget: Option<usize>,
    #[schema(value_type = Option<shapes::Usage>)]
    usage: Option<Usage>,
    /// What was learned or ignored, and why.
    #[schema(value_type = Vec<shapes::Decision>)]
    learned: Vec<Decision>,
    /// A goal that the user seems to have turned to, which would do better in a new conversation.
    new_goal: Option<String>,
}

pub(super) async fn take(
    app: &App,
    agent: &Agent,
    user: &User,
    asked: &ChatRequest,
    progress: &UnboundedSender<Progress>,
) -> Outcome<Turn> {
    let opened = match &asked.conversation {
        Some(name) => agent.open(user.name(), name).await?,
        None => agent.start(user.name(), None).await?,
    };
    let (conversation, mut session) = (opened.conversation().clone(), opened);
    if conversation.is_private().await? {
        return Err(Code::Forbidden.because(super::PRIVATE));
    }
    let alone = async {
        if let Some(project) = &asked.project {
            conversation.set_project(Some(project)).await?;
        }
        app.sessions
            .swap_in(&app.admission, agent, &mut session)
            .await?;
        _ = progress.send(Progress::Started(conversation.name().to_owned()));
        answer(app, &mut session, asked, progress).await
    };
    let outcome = lease::holding(&conversation, progress.closed(), alone).await;
    match outcome {
        Ok(_) => app.sessions.keep(agent, session),
        // A refused first message is to leave no empty conversation behind.
        Err(_) => _ = session.close().await,
    }
    outcome
}

async fn answer(
    app: &App,
    session: &mut Session,
    asked: &ChatRequest,
    progress: &UnboundedSender<Progress>,
) -> Outcome<Turn> {
    let before = session.conversation().info().await?;
    if let Some(id) = &asked.id
        && let Some(reply) =
            repeats::earlier_reply(session.conversation(), id, &asked.message).await?
    {
        _ = progress.send(Progress::Text(reply.clone()));
        return Ok(Turn {
            conversation: before.name,
            reply,
            repeated: true,
            ..Turn::default()
        });
    }
    let pass_on = |event: Event<'_>| match event {
        Event::Text(text) => _ = progress.send(Progress::Text(text.to_owned())),
        Event::Tool(call) => _ = progress.send(Progress::Tool(call.into())),
        _ => {}
    };
    let turn = session.say(&asked.message, pass_on).await?;
    let (receipt, reply) = (turn.context.receipt, turn.reply);
    let mut account = Account::new(
        Source::Chat,
        Some(app.agent.engine().client().model()),
        &receipt,
    );
    account.details.reply = Some(reply.text.clone());
    account.details.usage = reply
        .usage
        .and_then(|usage| serde_json::to_value(usage).ok());
    account.count_in(&app.metrics);
    account.store(session.conversation(), before.revision).await;
    Ok(Turn {
        conversation: before.name,
        reply: reply
            .refusal
            .filter(|_| reply.text.is_empty())
            .unwrap_or(reply.text),
        finish: Some(reply.finish),
        repeated: false,
        receipt: Some(account.id),
        tokens: Some(receipt.tokens),
        original_tokens: Some(receipt.original_tokens),
        budget: Some(receipt.budget),
        usage: reply.usage,
        learned: turn.learned,
        new_goal: turn.new_goal,
    })
}
