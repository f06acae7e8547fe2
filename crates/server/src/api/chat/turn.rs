//! Taking one turn, alone in its conversation.

use ctxmem_engine::memory::Decision;
use ctxmem_engine::{Agent, Event, SentContext, Session, with_lease};
use ctxmem_llm::{Finish, Usage};
use ctxmem_store::{ConversationInfo, User};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::UnboundedSender;
use utoipa::ToSchema;

use super::log::TurnLog;
use super::repeats;
use crate::api::history::Call;
use crate::api::shapes;
use crate::app::App;
use crate::failure::{Code, Outcome};

pub(crate) const PRIVATE: &str = "this conversation is of a proxy client that named no user: it can be read, but not continued; \
     POST /api/history/NAME/fork makes a copy that can";

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ChatRequest {
    pub message: String,
    /// It is started if there is none of this name. With no name, a new one is.
    pub conversation: Option<String>,
    /// The client's own name for this message, which makes a retry safe.
    pub id: Option<String>,
    /// Answers with the events start, text, tool, and then done or error.
    pub stream: Option<bool>,
    pub budget: Option<usize>,
    pub strategy: Option<String>,
    /// Puts the conversation in this project, to which recall then keeps.
    pub project: Option<String>,
    /// A name such as Europe/Lisbon, or an offset such as -08:00.
    pub timezone: Option<String>,
}

pub(super) enum Progress {
    /// The turn holds the lease of the conversation of this name.
    Started(String),
    Text(String),
    Tool(Call),
    Ended(Outcome<Box<ChatReply>>),
}

/// What came of one message.
#[derive(Default, Serialize, ToSchema)]
#[schema(as = Turn)]
pub(crate) struct ChatReply {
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
) -> Outcome<ChatReply> {
    let opened = match &asked.conversation {
        Some(name) => agent.open(user.name(), name).await?,
        None => agent.start(user.name(), None).await?,
    };
    let (conversation, mut session) = (opened.conversation().clone(), opened);
    if conversation.is_private().await? {
        return Err(Code::Forbidden.because(PRIVATE));
    }
    let found = conversation.info().await?;
    found.check_not_proxied()?;
    let model = app.agent.engine().client().model();
    let new_log = |before: &ConversationInfo| {
        TurnLog::new(user, conversation.id(), before, model, &asked.message)
    };
    let alone = async {
        if let Some(project) = &asked.project {
            conversation.set_project(Some(project)).await?;
        }
        app.sessions
            .swap_in(&app.admission, agent, &mut session)
            .await?;
        _ = progress.send(Progress::Started(conversation.name().to_owned()));
        answer(app, &mut session, asked, progress, &new_log).await
    };
    let hung_up = async {
        progress.closed().await;
        Code::RequestTimeout.because("the client hung up")
    };
    let outcome = with_lease(&conversation, hung_up, alone).await;
    match &outcome {
        Ok(_) => app.sessions.keep(agent, session),
        Err(failure) => {
            new_log(&found).failed(failure).await;
            // A refused first message is to leave no empty conversation behind.
            _ = session.close().await;
        }
    }
    outcome
}

async fn answer(
    app: &App,
    session: &mut Session,
    asked: &ChatRequest,
    progress: &UnboundedSender<Progress>,
    new_log: impl Fn(&ConversationInfo) -> TurnLog,
) -> Outcome<ChatReply> {
    let before = session.conversation().info().await?;
    let log = new_log(&before);
    if let Some(id) = &asked.id
        && let Some(reply) =
            repeats::earlier_reply(session.conversation(), id, &asked.message).await?
    {
        _ = progress.send(Progress::Text(reply.clone()));
        return Ok(ChatReply {
            conversation: before.name,
            reply,
            repeated: true,
            ..ChatReply::default()
        });
    }
    let pass_on = |event: Event<'_>| match event {
        Event::Text(text) => _ = progress.send(Progress::Text(text.to_owned())),
        Event::Tool(call) => _ = progress.send(Progress::Tool(call.into())),
        _ => {}
    };
    let turn = session.say(&asked.message, pass_on).await?;
    let (reply, model) = (turn.reply, app.agent.engine().client().model());
    let mut sent = SentContext::new("chat", Some(model), turn.context.receipt);
    sent.reply = Some(reply.text.clone());
    sent.usage = reply.usage.map(|usage| serde_json::json!(usage));
    app.metrics.count_tokens(&sent);
    sent.store(session.conversation(), before.revision).await;
    log.answered(&sent).await;
    let receipt = sent.receipt;
    Ok(ChatReply {
        conversation: before.name,
        reply: reply
            .refusal
            .filter(|_| reply.text.is_empty())
            .unwrap_or(reply.text),
        finish: Some(reply.finish),
        repeated: false,
        receipt: Some(sent.id),
        tokens: Some(receipt.tokens),
        original_tokens: Some(receipt.original_tokens),
        budget: Some(receipt.budget),
        usage: reply.usage,
        learned: turn.learned,
        new_goal: turn.new_goal,
    })
}
