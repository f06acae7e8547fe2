//! The JSON of other crates' types, described for the OpenAPI document.
//!
//! Deriving the schemas there would make the generator a part of their public interfaces. A test
//! holds real responses against these.
#![expect(dead_code, reason = "only their schemas are used")]

use std::collections::BTreeMap;

use serde_json::Value;
use utoipa::ToSchema;

#[derive(ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub(crate) struct Time(String);

/// Bytes of a message's text.
#[derive(ToSchema)]
pub(crate) struct Span {
    start: usize,
    end: usize,
}

#[derive(ToSchema)]
pub(crate) struct Conversation {
    name: String,
    /// The opening of the first user message.
    title: String,
    messages: usize,
    tokens: usize,
    created: Time,
    updated: Time,
    /// Rises whenever an existing message changes or a memory is forgotten.
    revision: u64,
    /// The working state, in Markdown.
    state: String,
    /// The index at which the context last started afresh.
    fresh_start: usize,
    project: Option<String>,
    forked_from: Option<String>,
    /// The conversation that it was set aside from, and is deleted with.
    branch_of: Option<String>,
    /// A client writes it through the proxy or a hook, so it takes no other messages.
    proxied: bool,
}

#[derive(ToSchema)]
pub(crate) struct Deleted {
    /// The names of the conversations that went, branches included.
    conversations: Vec<String>,
    /// How many memories went.
    memories: usize,
    /// Whether the bytes are known to be gone from the database's files.
    erased: bool,
}

#[derive(ToSchema)]
pub(crate) struct Memory {
    id: u64,
    text: String,
    /// fact, preference, rule or decision.
    kind: String,
    /// user, project:NAME or conversation:NAME.
    scope: String,
    subject: Option<String>,
    /// The name on the message that said it.
    speaker: Option<String>,
    metadata: Metadata,
    importance: f32,
    pinned: bool,
    sources: Vec<MemorySource>,
    said: Time,
    held_from: Option<Time>,
    /// Null unless it is superseded.
    held_until: Option<Time>,
    created: Time,
    updated: Time,
    last_used: Time,
    uses: u32,
    expires: Option<Time>,
    superseded_by: Option<u64>,
    /// Oldest first.
    history: Vec<MemoryEvent>,
}

#[derive(ToSchema)]
pub(crate) struct MemorySource {
    conversation: String,
    message: usize,
    span: Span,
}

#[derive(ToSchema)]
pub(crate) struct MemoryEvent {
    at: Time,
    action: String,
    why: String,
    /// A wording that goes with it, such as the text before an edit.
    text: Option<String>,
}

/// What became of something that might be remembered.
#[derive(ToSchema)]
pub(crate) struct Decision {
    /// add, merge, supersede, ignore or forget.
    verdict: String,
    candidate: String,
    why: String,
    memory: Option<Memory>,
    replaced: Vec<u64>,
    evicted: Vec<u64>,
    /// The memories that match what the user seems to want forgotten. They are still there.
    may_forget: Vec<Memory>,
}

#[derive(ToSchema)]
pub(crate) struct Forgotten {
    memories: Vec<u64>,
    /// The conversation and the index of each message in which a passage was hidden.
    messages: Vec<Vec<Value>>,
    states: usize,
    artifacts: usize,
    /// Whether the bytes are known to be gone from the database's files.
    erased: bool,
    /// The memories that stay, with the words taken out of them.
    reworded: Vec<u64>,
    /// Its names and short numbers that were left, since many other messages have them.
    common: Vec<String>,
    /// The passages that may still hold it, the likeliest first.
    #[schema(inline)]
    remaining: Vec<Remaining>,
    /// How many more such passages there are.
    more_remaining: usize,
}

#[derive(ToSchema)]
pub(crate) struct Remaining {
    /// Null for a memory.
    conversation: Option<String>,
    /// Of its message or artifact. Null for a working state or a memory.
    handle: Option<String>,
    memory: Option<u64>,
    text: String,
}

#[derive(ToSchema)]
pub(crate) struct Stored {
    conversations: usize,
    messages: usize,
    tokens: usize,
    /// Messages with a passage that is forgotten, but not purged.
    hidden: usize,
    checkpoints: usize,
    artifacts: usize,
    /// Superseded and expired ones included.
    memories: usize,
}

#[derive(ToSchema)]
pub(crate) struct MemoryCounts {
    current: usize,
    superseded: usize,
    expired: usize,
    pinned: usize,
    by_kind: BTreeMap<String, usize>,
    /// Messages that wait for a model to learn from them.
    waiting: usize,
    tombstones: usize,
}

/// Tokens, as the model reported them.
#[derive(ToSchema)]
pub(crate) struct Usage {
    prompt: usize,
    cached: usize,
    completion: usize,
}

/// What went into a context, why, and at what cost.
#[derive(ToSchema)]
pub(crate) struct Receipt {
    strategy: String,
    tokenizer: String,
    estimated: bool,
    /// The safety margin that estimated counts include.
    margin: Option<f64>,
    budget: usize,
    tokens: usize,
    original_tokens: usize,
    /// The tokens of each part, in the order of the context. They add up to `tokens`.
    parts: BTreeMap<String, usize>,
    compactions: usize,
    /// How many messages come before the recalled quotes.
    stable_messages: usize,
    /// The fate of every message, in order.
    messages: Vec<Stretch>,
    /// The facts that are kept word for word.
    facts: Vec<Fact>,
    /// Those that found no room.
    overflow: Vec<Fact>,
    memories: Vec<Remembered>,
    /// Those that found no room.
    memories_left_out: Vec<Remembered>,
    /// What was recalled from the user's other conversations.
    past_quotes: Vec<PastQuote>,
    quotes: Vec<Quote>,
    summaries: Vec<Summary>,
    /// What was repaired to make the order valid.
    repairs: Vec<Repair>,
    thinking: Thinking,
    /// How far an embedder took part, if one was to.
    #[schema(required = false, nullable = false)]
    search: Option<SearchReport>,
}

/// How far a search went by meaning. Keywords find the rest.
#[derive(ToSchema)]
pub(crate) struct SearchReport {
    /// The messages and memories that have no vectors yet.
    unembedded: usize,
    /// Why no vectors took part, if none did.
    keyword_only: Option<String>,
}

/// Neighbouring messages that met the same fate.
#[derive(ToSchema)]
pub(crate) struct Stretch {
    handle: String,
    /// kept, pinned, shortened, masked, summarised or left_out.
    fate: String,
    why: String,
    original_tokens: usize,
    tokens: usize,
}

#[derive(ToSchema)]
pub(crate) struct Fact {
    kind: String,
    handle: String,
    text: String,
}

#[derive(ToSchema)]
pub(crate) struct Remembered {
    id: String,
    text: String,
    said: Option<Time>,
    why: String,
}

/// The caller's own fields: at most 32 strings, numbers or booleans.
#[derive(ToSchema)]
#[schema(value_type = Object)]
pub(crate) struct Metadata(BTreeMap<String, serde_json::Value>);

#[derive(ToSchema)]
pub(crate) struct Added {
    conversation: String,
    /// How many messages it has now.
    messages: usize,
    /// What was learned at once. What a model is to decide comes later.
    learned: Vec<Decision>,
}

#[derive(ToSchema)]
pub(crate) struct MemoryBlock {
    /// To put before the user's message. It is empty if nothing bears on the query.
    text: String,
    tokens: usize,
    memories: Vec<Remembered>,
    /// Those that found no room.
    memories_left_out: Vec<Remembered>,
    past_quotes: Vec<PastQuote>,
}

#[derive(ToSchema)]
pub(crate) struct PastQuote {
    conversation: String,
    handle: String,
    bytes: Span,
    text: String,
    score: f32,
    why: String,
}

#[derive(ToSchema)]
pub(crate) struct Quote {
    handle: String,
    bytes: Span,
    text: String,
    score: f32,
    why: String,
}

#[derive(ToSchema)]
pub(crate) struct Summary {
    source: String,
    source_tokens: usize,
    tokens: usize,
    depth: String,
    prompt: String,
    /// Why the extractive summary stands in for the model's.
    degraded: Option<String>,
    introduced_errors: Vec<BTreeMap<String, String>>,
    points: Vec<String>,
}

#[derive(ToSchema)]
pub(crate) struct Repair {
    handle: String,
    how: String,
}

#[derive(ToSchema)]
pub(crate) struct Thinking {
    /// Messages of finished turns whose thinking blocks were left out.
    removed: usize,
    needs_drop_block: bool,
}

/// Tokens are those of the requests with reported usage, and dollars those of the ones whose model
/// also has a price. A loss is a negative saving.
#[derive(ToSchema)]
pub(crate) struct Savings {
    requests: usize,
    /// Failed or refused.
    failed: usize,
    without_usage: usize,
    without_price: usize,
    /// Billed, with replies and lookup rounds.
    tokens: i64,
    baseline_tokens: i64,
    saved_tokens: i64,
    dollars: Option<f64>,
    baseline_dollars: Option<f64>,
    saved_dollars: Option<f64>,
}

#[derive(ToSchema)]
pub(crate) struct DaySavings {
    #[schema(format = Date)]
    day: String,
    #[serde(flatten)]
    savings: Savings,
}

#[derive(ToSchema)]
pub(crate) struct ProjectSavings {
    project: Option<String>,
    #[serde(flatten)]
    savings: Savings,
}

#[derive(ToSchema)]
pub(crate) struct SavingsReport {
    /// What savings are measured against, in words.
    baseline: String,
    /// The total as one line.
    summary: String,
    total: Savings,
    /// Newest first.
    days: Vec<DaySavings>,
    projects: Vec<ProjectSavings>,
}

/// The tokens of one call. None is in two fields.
#[derive(ToSchema)]
pub(crate) struct BilledTokens {
    input: u32,
    cache_read: u32,
    cache_write: u32,
    cache_write_hour: u32,
    output: u32,
}

#[derive(ToSchema)]
pub(crate) struct RequestUsage {
    /// As the provider reported them. All but the last are lookup rounds.
    calls: Vec<BilledTokens>,
    /// The same request uncut, with the cache that it would have had.
    baseline: BilledTokens,
}

#[derive(ToSchema)]
pub(crate) struct LoggedRequest {
    /// Also that of its receipt, while one is stored.
    id: String,
    created: Time,
    /// proxy or chat. Null if it is older than the log.
    source: Option<String>,
    /// running, answered, failed, refused, cancelled or unknown.
    outcome: String,
    /// The HTTP status that its client got.
    status: Option<u32>,
    code: Option<String>,
    run: Option<String>,
    project: Option<String>,
    model: Option<String>,
    conversation: Option<String>,
    /// The opening of the newest user message. It goes with the conversation, and at any forgetting.
    question: Option<String>,
    /// Kept for as long as the question.
    error: Option<String>,
    budget: Option<usize>,
    tokens: Option<usize>,
    original_tokens: Option<usize>,
    usage: Option<RequestUsage>,
}
