//! The request log.

use jiff::{SignedDuration, Timestamp};

use super::conversations::{self, Head};
use super::users::Owner;
use crate::database::{Bind, Connection, Row, Value, from_row, stamp};
use crate::limits::{LOGGED_REQUESTS, NAME_BYTES};
use crate::{Error, LoggedRequest, RequestFilter, RequestOrigin, Result, names};

const SELECT: &str = include_str!("sql/requests.sql");
const QUESTION_BYTES: usize = 160;
const ERROR_BYTES: usize = 400;
const LABEL_BYTES: usize = 100;
/// No reply takes this long.
const MAX_RUNNING: SignedDuration = SignedDuration::from_hours(1);

/// Adds a request and drops the oldest beyond the limit.
pub(crate) fn add(
    db: &Connection,
    owner: Owner,
    request: &LoggedRequest,
    origin: Option<RequestOrigin>,
) -> Result<()> {
    let id = names::checked("the request's id", &request.id)?;
    let sql = "SELECT coalesce(max(number), 0) + 1 FROM requests WHERE owner = ?1";
    let number: usize = db.value(sql, [owner])?;
    let (conversation, is_current) = check_origin(db, owner, origin)?;
    let question = request.question.as_deref().filter(|_| is_current);
    db.run(
        "INSERT INTO requests
             (owner, number, name, created, source, outcome, run, project, model, conversation, question)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)",
        (
            owner,
            number,
            id,
            stamp(request.created),
            request.source,
            request.outcome,
            clipped(request.run.as_deref(), LABEL_BYTES),
            clipped(request.project.as_deref(), NAME_BYTES),
            clipped(request.model.as_deref(), LABEL_BYTES),
            conversation,
            clipped(question, QUESTION_BYTES),
        ),
    )?;
    update(db, owner, request, origin)?;
    let sql = "DELETE FROM requests WHERE owner = ?1 AND number <= ?2";
    db.run(sql, (owner, number.saturating_sub(LOGGED_REQUESTS)))
}

/// Sets how a request ended, and its figures.
pub(crate) fn update(
    db: &Connection,
    owner: Owner,
    request: &LoggedRequest,
    origin: Option<RequestOrigin>,
) -> Result<()> {
    let (_, is_current) = check_origin(db, owner, origin)?;
    let usage = request.usage.as_ref().map(serde_json::to_string);
    db.run(
        "UPDATE requests SET outcome = ?3, status = ?4, code = ?5, error = ?6, budget = ?7,
             tokens = ?8, original_tokens = ?9, usage = ?10 WHERE owner = ?1 AND name = ?2",
        (
            owner,
            &request.id,
            request.outcome,
            request.status,
            clipped(request.code.as_deref(), LABEL_BYTES),
            clipped(request.error.as_deref().filter(|_| is_current), ERROR_BYTES),
            request.budget,
            request.tokens,
            request.original_tokens,
            usage.transpose().map_err(Error::damaged)?,
        ),
    )
}

/// The conversation if it still exists, and whether it is as it was.
fn check_origin(
    db: &Connection,
    owner: Owner,
    origin: Option<RequestOrigin>,
) -> Result<(Option<u64>, bool)> {
    let Some(origin) = origin else {
        return Ok((None, false));
    };
    let sql = "SELECT revision FROM conversations WHERE id = ?1 AND owner = ?2";
    let revision: Option<u64> = db.optional(sql, (origin.conversation, owner))?;
    let is_current = revision == Some(origin.revision);
    Ok((revision.map(|_| origin.conversation), is_current))
}

/// A request is logged whatever it holds, so a text is made to fit and is not refused.
fn clipped(text: Option<&str>, max_bytes: usize) -> Option<String> {
    let text = text?;
    let kept = &text[..text.floor_char_boundary(max_bytes)];
    let more = if kept.len() < text.len() { "…" } else { "" };
    Some(kept.replace(char::is_control, " ") + more).filter(|text| !text.is_empty())
}

pub(crate) fn get(db: &Connection, owner: Owner, id: String) -> Result<LoggedRequest> {
    let sql = format!("{SELECT} WHERE id = ?3");
    let found = db.first(&sql, (owner, abandoned_before(), &id), read)?;
    found.ok_or(Error::NoSuchRequest(id))
}

/// Visits a page of the requests that match, newest first.
pub(crate) fn each(
    db: &Connection,
    owner: Owner,
    filter: &RequestFilter,
    [offset, limit]: [usize; 2],
    mut visit: impl FnMut(LoggedRequest),
) -> Result<()> {
    let conversation = match &filter.conversation {
        Some(name) => Some(conversations::named(db, owner, name)?.id),
        None => None,
    };
    let (since, abandoned) = (filter.since.map(stamp), abandoned_before());
    let pattern = filter.text.as_ref().map(|text| {
        let escaped = text.replace('!', "!!").replace('%', "!%");
        format!("%{}%", escaped.replace('_', "!_"))
    });
    let conditions = [
        ("source = ?", filter.source.value()),
        ("outcome = ?", filter.outcome.value()),
        ("run = ?", filter.run.value()),
        ("project = ?", filter.project.value()),
        ("conversation_id = ?", conversation.value()),
        ("created >= ?", since.value()),
        (
            "lower(concat_ws(' ', question, conversation, project, model, error))
             LIKE lower(?) ESCAPE '!'",
            pattern.value(),
        ),
    ];
    let mut sql = format!("{SELECT} WHERE true");
    let mut values = vec![owner.value(), abandoned.value()];
    values.extend([limit.value(), offset.value()]);
    for (condition, value) in conditions {
        if !matches!(value, Value::Null) {
            values.push(value);
            sql += " AND ";
            sql += &condition.replace('?', &format!("?{}", values.len()));
        }
    }
    sql += " ORDER BY number DESC LIMIT ?3 OFFSET ?4";
    db.each(&sql, values, |row| read(row).map(&mut visit))
}

/// The statement that gives a user's whole log to [`read`], oldest first, and its parameters.
pub(super) fn all_of(owner: Owner) -> (String, (Owner, String)) {
    let sql = format!("{SELECT} ORDER BY number");
    (sql, (owner, abandoned_before()))
}

fn abandoned_before() -> String {
    let now = Timestamp::now();
    stamp(now.checked_sub(MAX_RUNNING).unwrap_or(now))
}

pub(super) fn read(row: &Row<'_>) -> Result<LoggedRequest> {
    Ok(from_row!(row => LoggedRequest {
        id, created, source, outcome, status, code, run, project, model, conversation,
        question, error, budget, tokens, original_tokens, usage
    }))
}

/// Takes the user's words out of their whole log.
pub(super) fn clear_texts(db: &Connection, owner: Owner) -> Result<()> {
    let sql = "UPDATE requests SET question = NULL, error = NULL
        WHERE owner = ?1 AND (question IS NOT NULL OR error IS NOT NULL)";
    db.run(sql, [owner])
}

/// Leaves only the figures of a conversation's requests, and their project if it `is_expiring`.
pub(super) fn detach(db: &Connection, head: &Head, is_expiring: bool) -> Result<()> {
    let sql = "UPDATE requests
        SET question = NULL, error = NULL, conversation = NULL, project = CASE WHEN ?2 THEN project END
        WHERE conversation = ?1";
    db.run(sql, (head.id, is_expiring))
}
