-- Times are RFC 3339 in UTC with nine decimals, so they sort as text.
-- A position is a message's index in its conversation, from 0.

CREATE TABLE search_index (
    version INTEGER NOT NULL
) STRICT;
INSERT INTO search_index VALUES (0);

CREATE TABLE users (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    last_memory INTEGER NOT NULL DEFAULT 0
) STRICT;

-- Conversations

CREATE TABLE conversations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    owner INTEGER NOT NULL REFERENCES users,
    name TEXT NOT NULL,
    length INTEGER NOT NULL DEFAULT 0,
    tokens INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0,
    created TEXT NOT NULL,
    updated TEXT NOT NULL,
    title TEXT NOT NULL DEFAULT '',
    title_position INTEGER,
    project TEXT,
    forked_from INTEGER REFERENCES conversations ON DELETE SET NULL,
    fresh_start INTEGER NOT NULL DEFAULT 0,
    state TEXT NOT NULL DEFAULT '',
    UNIQUE (owner, name)
) STRICT;
CREATE INDEX conversations_by_activity ON conversations (owner, updated);
CREATE INDEX conversations_by_parent ON conversations (forked_from) WHERE forked_from IS NOT NULL;

CREATE TABLE messages (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    position INTEGER NOT NULL,
    tokens INTEGER NOT NULL,
    pinned INTEGER NOT NULL,
    -- Its own time, or else the nearest earlier one.
    time TEXT,
    -- A passage in it is forgotten, so a client's copy must not be used.
    hidden INTEGER NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (conversation, position)
) STRICT;
CREATE INDEX messages_pinned ON messages (conversation, position) WHERE pinned;
CREATE INDEX messages_hidden ON messages (conversation, position) WHERE hidden;

-- Messages as they were before a passage was hidden.
CREATE TABLE originals (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    position INTEGER NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (conversation, position)
) STRICT;

CREATE TABLE checkpoints (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    sequence INTEGER NOT NULL,
    name TEXT NOT NULL,
    created TEXT NOT NULL,
    length INTEGER NOT NULL,
    last_artifact INTEGER NOT NULL,
    last_memory INTEGER NOT NULL,
    fresh_start INTEGER NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (conversation, sequence),
    UNIQUE (conversation, name)
) STRICT;

CREATE TABLE artifacts (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    -- Counts every version of every artifact, so that a checkpoint can say which it had.
    sequence INTEGER NOT NULL,
    number INTEGER NOT NULL,
    version INTEGER NOT NULL,
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    lines INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    created TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (conversation, sequence),
    UNIQUE (conversation, number, version),
    UNIQUE (conversation, name, version)
) STRICT;

-- For each message that a client resends: a hash of who sent it, and of all up to it.
CREATE TABLE trails (
    owner INTEGER NOT NULL REFERENCES users,
    hash BLOB NOT NULL,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    position INTEGER NOT NULL,
    PRIMARY KEY (owner, hash)
) STRICT, WITHOUT ROWID;
CREATE INDEX trails_by_conversation ON trails (conversation, position);

CREATE TABLE receipts (
    -- Rises with every new receipt.
    id INTEGER PRIMARY KEY,
    owner INTEGER NOT NULL REFERENCES users,
    name TEXT NOT NULL,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    created TEXT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (owner, name)
) STRICT;
CREATE INDEX receipts_by_owner ON receipts (owner, id);
CREATE INDEX receipts_by_conversation ON receipts (conversation, id);

-- Who is taking a turn in a conversation.
CREATE TABLE leases (
    conversation INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    holder TEXT NOT NULL,
    until TEXT NOT NULL
) STRICT;

-- What can be made again from the messages

CREATE TABLE entries (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    position INTEGER NOT NULL,
    entry BLOB NOT NULL,
    PRIMARY KEY (conversation, position)
) STRICT;

-- The owner is a conversation. Only full pages have postings.
CREATE TABLE message_postings (
    owner INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    key INTEGER NOT NULL,
    page INTEGER NOT NULL,
    mask INTEGER NOT NULL,
    long INTEGER NOT NULL,
    PRIMARY KEY (owner, key, page)
) STRICT, WITHOUT ROWID;

CREATE TABLE message_vectors (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    model TEXT NOT NULL,
    position INTEGER NOT NULL,
    passage INTEGER NOT NULL,
    span_start INTEGER NOT NULL,
    span_end INTEGER NOT NULL,
    -- A message with no passage has one row, with no dimensions and no vector.
    dimensions INTEGER NOT NULL,
    -- Of length 1, as little-endian f32.
    vector BLOB,
    PRIMARY KEY (conversation, model, position, passage)
) STRICT;

-- Every message before the position has its vectors.
CREATE TABLE messages_embedded (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    model TEXT NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (conversation, model)
) STRICT, WITHOUT ROWID;

CREATE TABLE snapshots (
    -- Rises with every write, so that the oldest can be told.
    id INTEGER PRIMARY KEY,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    key BLOB NOT NULL,
    bytes BLOB NOT NULL,
    UNIQUE (conversation, key)
) STRICT;

CREATE TABLE labels (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (conversation, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE summaries (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    key BLOB NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (conversation, key)
) STRICT;

-- Memories

CREATE TABLE memories (
    owner INTEGER NOT NULL REFERENCES users,
    id INTEGER NOT NULL,
    kind TEXT NOT NULL,
    -- With neither of these two, the scope is the user.
    project TEXT,
    conversation INTEGER REFERENCES conversations,
    subject TEXT,
    importance REAL NOT NULL,
    pinned INTEGER NOT NULL,
    said TEXT NOT NULL,
    created TEXT NOT NULL,
    updated TEXT NOT NULL,
    last_used TEXT NOT NULL,
    uses INTEGER NOT NULL,
    expires TEXT,
    -- No foreign key: forgetting a memory does not bring back what it replaced.
    superseded_by INTEGER,
    text TEXT NOT NULL,
    PRIMARY KEY (owner, id),
    CHECK (project IS NULL OR conversation IS NULL)
) STRICT, WITHOUT ROWID;
CREATE INDEX memories_by_age ON memories (owner, created);
CREATE INDEX memories_by_use ON memories (owner, last_used);
CREATE INDEX memories_by_importance ON memories (owner, importance, created);
CREATE INDEX memories_by_kind ON memories (owner, kind, created);
CREATE INDEX memories_by_kind_and_importance ON memories (owner, kind, importance, created);
CREATE INDEX memories_by_subject ON memories (owner, subject, created) WHERE subject IS NOT NULL;
CREATE INDEX memories_by_project ON memories (owner, project, created) WHERE project IS NOT NULL;
CREATE INDEX memories_by_conversation ON memories (conversation, created) WHERE conversation IS NOT NULL;
CREATE INDEX memories_pinned ON memories (owner, created) WHERE pinned;
CREATE INDEX memories_by_expiry ON memories (owner, expires) WHERE expires IS NOT NULL;
CREATE INDEX memories_by_successor ON memories (owner, superseded_by) WHERE superseded_by IS NOT NULL;

CREATE TABLE memory_sources (
    owner INTEGER NOT NULL,
    memory INTEGER NOT NULL,
    sequence INTEGER NOT NULL,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    position INTEGER NOT NULL,
    span_start INTEGER NOT NULL,
    span_end INTEGER NOT NULL,
    PRIMARY KEY (owner, memory, sequence),
    FOREIGN KEY (owner, memory) REFERENCES memories ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
CREATE INDEX memory_sources_by_conversation ON memory_sources (conversation);

CREATE TABLE memory_events (
    owner INTEGER NOT NULL,
    memory INTEGER NOT NULL,
    sequence INTEGER NOT NULL,
    at TEXT NOT NULL,
    action TEXT NOT NULL,
    why TEXT NOT NULL,
    text TEXT,
    PRIMARY KEY (owner, memory, sequence),
    FOREIGN KEY (owner, memory) REFERENCES memories ON DELETE CASCADE
) STRICT, WITHOUT ROWID;

-- A page is 64 consecutive memory ids.
CREATE TABLE memory_postings (
    owner INTEGER NOT NULL REFERENCES users,
    key INTEGER NOT NULL,
    page INTEGER NOT NULL,
    mask INTEGER NOT NULL,
    long INTEGER NOT NULL,
    PRIMARY KEY (owner, key, page)
) STRICT, WITHOUT ROWID;

CREATE TABLE memory_vectors (
    owner INTEGER NOT NULL,
    memory INTEGER NOT NULL,
    model TEXT NOT NULL,
    dimensions INTEGER NOT NULL,
    vector BLOB NOT NULL,
    PRIMARY KEY (owner, memory, model),
    FOREIGN KEY (owner, memory) REFERENCES memories ON DELETE CASCADE
) STRICT;

-- Every memory with a lower id has its vector.
CREATE TABLE memories_embedded (
    owner INTEGER NOT NULL REFERENCES users,
    model TEXT NOT NULL,
    memory INTEGER NOT NULL,
    PRIMARY KEY (owner, model)
) STRICT, WITHOUT ROWID;

-- Hashes of what was forgotten, so that it is not learned again from older messages.
CREATE TABLE tombstones (
    owner INTEGER NOT NULL REFERENCES users,
    hash BLOB NOT NULL,
    at TEXT NOT NULL,
    PRIMARY KEY (owner, hash)
) STRICT, WITHOUT ROWID;
