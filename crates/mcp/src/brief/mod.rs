//! What a coding agent is told when a session starts, or starts again.
//!
//! The clients give this text the system's authority. So it stands in a frame that nothing quoted
//! can close, and a new session's brief quotes no tool's output.

mod commands;
mod instructions;
mod reader;
mod recap;
mod recent;
mod section;
mod sessions;

use ctxmem_message::frame;
use ctxmem_store::Conversation;

use self::section::section;
use crate::Error;
use crate::quote::inert;
use crate::states::{State, other_tasks};
use crate::view::View;

/// Claude Code takes 10,000 characters, and Codex about 2,500 tokens. The rest is for the frame.
const MAX_BYTES: usize = 9_900;
// The most that each part takes. The sessions, or a compacted session's facts, get what is left.
const STATE_BYTES: usize = 1_500;
const COMPACTED_STATE_BYTES: usize = 3_500;
const OTHER_TASKS_BYTES: usize = 800;
const ARTIFACT_BYTES: usize = 400;
/// The kept facts start with so many tokens, and get fewer until their bytes fit.
const FACT_TOKENS: usize = 2_400;
const MIN_FACT_TOKENS: usize = 200;

pub(crate) async fn for_new_session(view: &View<'_>) -> Result<Option<String>, Error> {
    let (intro, recaps) = (include_str!("new_session.md"), recent::newest(view).await?);
    let states = view.states().await?;
    let own = states
        .iter()
        .find(|state| state.is_here && !state.is_held());
    let rest = [
        sessions::open_tasks(&recaps),
        state_sections(view, &states, own, STATE_BYTES).await?,
        commands::commands(&recaps),
        instructions::instructions(view).await?,
    ];
    let rest = rest.concat();
    let room = MAX_BYTES.saturating_sub(intro.len() + rest.len());
    Ok(framed(intro, &(sessions::sessions(&recaps, room) + &rest)))
}

/// The facts of the `session`, then its state and the project's memories.
pub(crate) async fn after_compaction(
    view: &View<'_>,
    id: &str,
    session: Option<&Conversation>,
) -> Result<Option<String>, Error> {
    let (intro, states) = (include_str!("compacted.md"), view.states().await?);
    let is_free = |state: &&State| state.is_here && (state.callers.is_empty() || !state.is_held());
    let own = used_by(&states, id, session).await?;
    let own = own.or_else(|| states.iter().find(is_free));
    let mut text = state_sections(view, &states, own, COMPACTED_STATE_BYTES).await?;
    text += &instructions::instructions(view).await?;
    if let Some(session) = session {
        let room = MAX_BYTES.saturating_sub(intro.len() + text.len());
        text.insert_str(0, &kept_facts(view, session, room).await?);
    }
    Ok(framed(intro, &text))
}

/// A resumed session has its history. But its new MCP server may not know which task was its own.
pub(crate) async fn on_resuming(
    view: &View<'_>,
    id: &str,
    session: Option<&Conversation>,
) -> Result<Option<String>, Error> {
    let states = view.states().await?;
    if states.len() < 2 {
        return Ok(None);
    }
    let own = used_by(&states, id, session).await?;
    Ok(own.and_then(|own| {
        let name = inert(&own.info.name);
        let text = format!(
            "To carry on this session's working state, call get_state with the task {name}."
        );
        framed("", &text)
    }))
}

fn framed(intro: &str, body: &str) -> Option<String> {
    let text = format!("{}{body}", intro.trim_end());
    (!body.is_empty()).then(|| format!("<ctxmem brief>\n{text}\n</ctxmem>"))
}

/// The state that this session was the last to use.
async fn used_by<'a>(
    states: &'a [State<'a>],
    id: &str,
    session: Option<&Conversation>,
) -> Result<Option<&'a State<'a>>, Error> {
    let mut ids = vec![id.to_owned()];
    if let Some(session) = session.filter(|_| !states.is_empty()) {
        for message in session.messages(0..usize::MAX).await? {
            ids.extend(message.tool_calls().iter().map(|call| call.id().to_owned()));
        }
    }
    let is_own = |state: &&State| state.callers.iter().any(|id| ids.contains(id));
    Ok(states.iter().find(is_own))
}

async fn state_sections(
    view: &View<'_>,
    states: &[State<'_>],
    own: Option<&State<'_>>,
    room: usize,
) -> Result<String, Error> {
    let mut text = String::new();
    if let Some(State { info, .. }) = own {
        let day = info.updated.strftime("%F");
        let heading = format!("The working state, as an agent saved it on {day}");
        text += &section(&heading, &nested_lines(&info.state), room);
    }
    let others = other_tasks(states, own.map(|own| own.info.name.as_str()));
    let heading = "Other tasks' working states, which get_state opens by name";
    text += &section(heading, &others, OTHER_TASKS_BYTES);
    let artifacts = view.artifact_lines().await?;
    let artifacts = Vec::from_iter(artifacts.iter().map(|line| inert(line)));
    Ok(text + &section("Put aside", &artifacts, ARTIFACT_BYTES))
}

async fn kept_facts(view: &View<'_>, session: &Conversation, room: usize) -> Result<String, Error> {
    let (agent, heading) = (&view.workspace.agent, "This session");
    let (engine, counter) = (agent.engine(), agent.settings().counter());
    let mut tokens = FACT_TOKENS;
    loop {
        let hand_off = engine.hand_off_stored(session, counter, tokens).await?;
        let lines = nested_lines(&hand_off.state.to_string());
        let whole = section(heading, &lines, usize::MAX);
        if whole.len() <= room {
            return Ok(whole);
        }
        if tokens <= MIN_FACT_TOKENS {
            return Ok(section(heading, &lines, room));
        }
        tokens = (tokens * room / whole.len() * 9 / 10).max(MIN_FACT_TOKENS);
    }
}

/// The lines of a state, with its headings below ours.
fn nested_lines(state: &str) -> Vec<String> {
    let nested = |line: &str| match line.strip_prefix('#') {
        Some(title) => format!("###{}", title.trim_start_matches('#')),
        None => line.to_owned(),
    };
    let state = frame::escape(state);
    let lines = state.lines().filter(|line| !line.trim().is_empty());
    lines.map(nested).collect()
}
