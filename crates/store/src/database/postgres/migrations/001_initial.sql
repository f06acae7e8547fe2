-- The tables of ../../sqlite/migrations/001_initial.sql, which explains them.
-- TEXT cannot hold a NUL, so free text is BYTEA: read it with convert_from(…, 'UTF8').

CREATE TABLE ctxmem_schema (
    version BIGINT NOT NULL
);
INSERT INTO ctxmem_schema VALUES (0);

-- Stored vectors have length 1, so their inner product is their cosine.
CREATE FUNCTION cosine(a vector, b vector) RETURNS DOUBLE PRECISION
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN inner_product(a, b);

CREATE TABLE search_index (
    version BIGINT NOT NULL
);
INSERT INTO search_index VALUES (0);

CREATE TABLE users (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name TEXT COLLATE "C" NOT NULL UNIQUE,
    last_memory BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE conversations (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    owner BIGINT NOT NULL REFERENCES users,
    name TEXT COLLATE "C" NOT NULL,
    length BIGINT NOT NULL DEFAULT 0,
    tokens BIGINT NOT NULL DEFAULT 0,
    revision BIGINT NOT NULL DEFAULT 0,
    created TEXT COLLATE "C" NOT NULL,
    updated TEXT COLLATE "C" NOT NULL,
    title TEXT NOT NULL DEFAULT '',
    title_position BIGINT,
    project TEXT COLLATE "C",
    forked_from BIGINT REFERENCES conversations ON DELETE SET NULL,
    fresh_start BIGINT NOT NULL DEFAULT 0,
    state BYTEA NOT NULL DEFAULT '',
    UNIQUE (owner, name)
);
CREATE INDEX conversations_by_activity ON conversations (owner, updated);
CREATE INDEX conversations_by_parent ON conversations (forked_from) WHERE forked_from IS NOT NULL;

CREATE TABLE messages (
    conversation BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    position BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    pinned BOOLEAN NOT NULL,
    time TEXT COLLATE "C",
    -- A passage in it is forgotten, so a client's copy must not be used.
    hidden BOOLEAN NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (conversation, position)
);
CREATE INDEX messages_pinned ON messages (conversation, position) WHERE pinned;
CREATE INDEX messages_hidden ON messages (conversation, position) WHERE hidden;
CREATE TABLE originals (
    conversation BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    position BIGINT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (conversation, position)
);

CREATE TABLE checkpoints (
    conversation BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    sequence BIGINT NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    created TEXT COLLATE "C" NOT NULL,
    length BIGINT NOT NULL,
    last_artifact BIGINT NOT NULL,
    last_memory BIGINT NOT NULL,
    fresh_start BIGINT NOT NULL,
    state BYTEA NOT NULL,
    PRIMARY KEY (conversation, sequence),
    UNIQUE (conversation, name)
);

CREATE TABLE artifacts (
    conversation BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    sequence BIGINT NOT NULL,
    number BIGINT NOT NULL,
    version BIGINT NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    description BYTEA NOT NULL,
    lines BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    created TEXT COLLATE "C" NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (conversation, sequence),
    UNIQUE (conversation, number, version),
    UNIQUE (conversation, name, version)
);
CREATE TABLE trails (
    owner BIGINT NOT NULL REFERENCES users,
    hash BYTEA NOT NULL,
    conversation BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    position BIGINT NOT NULL,
    PRIMARY KEY (owner, hash)
);
CREATE INDEX trails_by_conversation ON trails (conversation, position);

CREATE TABLE receipts (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    owner BIGINT NOT NULL REFERENCES users,
    name TEXT COLLATE "C" NOT NULL,
    conversation BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    created TEXT COLLATE "C" NOT NULL,
    body BYTEA NOT NULL,
    UNIQUE (owner, name)
);
CREATE INDEX receipts_by_owner ON receipts (owner, id);
CREATE INDEX receipts_by_conversation ON receipts (conversation, id);
CREATE TABLE leases (
    conversation BIGINT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    holder TEXT COLLATE "C" NOT NULL,
    until TEXT COLLATE "C" NOT NULL
);

CREATE TABLE entries (
    conversation BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    position BIGINT NOT NULL,
    entry BYTEA NOT NULL,
    PRIMARY KEY (conversation, position)
);
CREATE TABLE message_postings (
    owner BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    key BIGINT NOT NULL,
    page BIGINT NOT NULL,
    mask BIGINT NOT NULL,
    long BIGINT NOT NULL,
    PRIMARY KEY (owner, key, page)
);

CREATE TABLE message_vectors (
    conversation BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    model TEXT COLLATE "C" NOT NULL,
    position BIGINT NOT NULL,
    passage BIGINT NOT NULL,
    span_start BIGINT NOT NULL,
    span_end BIGINT NOT NULL,
    dimensions BIGINT NOT NULL,
    vector vector,
    PRIMARY KEY (conversation, model, position, passage)
);
CREATE TABLE messages_embedded (
    conversation BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    model TEXT COLLATE "C" NOT NULL,
    position BIGINT NOT NULL,
    PRIMARY KEY (conversation, model)
);

CREATE TABLE snapshots (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    conversation BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    key BYTEA NOT NULL,
    bytes BYTEA NOT NULL,
    UNIQUE (conversation, key)
);

CREATE TABLE labels (
    conversation BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    name TEXT COLLATE "C" NOT NULL,
    value TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (conversation, name)
);

CREATE TABLE summaries (
    conversation BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    key BYTEA NOT NULL,
    text BYTEA NOT NULL,
    PRIMARY KEY (conversation, key)
);

CREATE TABLE memories (
    owner BIGINT NOT NULL REFERENCES users,
    id BIGINT NOT NULL,
    kind TEXT COLLATE "C" NOT NULL,
    project TEXT COLLATE "C",
    conversation BIGINT REFERENCES conversations,
    subject TEXT COLLATE "C",
    importance DOUBLE PRECISION NOT NULL,
    pinned BOOLEAN NOT NULL,
    said TEXT COLLATE "C" NOT NULL,
    created TEXT COLLATE "C" NOT NULL,
    updated TEXT COLLATE "C" NOT NULL,
    last_used TEXT COLLATE "C" NOT NULL,
    uses BIGINT NOT NULL,
    expires TEXT COLLATE "C",
    superseded_by BIGINT,
    text BYTEA NOT NULL,
    PRIMARY KEY (owner, id),
    CHECK (project IS NULL OR conversation IS NULL)
);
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
    owner BIGINT NOT NULL,
    memory BIGINT NOT NULL,
    sequence BIGINT NOT NULL,
    conversation BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    position BIGINT NOT NULL,
    span_start BIGINT NOT NULL,
    span_end BIGINT NOT NULL,
    PRIMARY KEY (owner, memory, sequence),
    FOREIGN KEY (owner, memory) REFERENCES memories ON DELETE CASCADE
);
CREATE INDEX memory_sources_by_conversation ON memory_sources (conversation);

CREATE TABLE memory_events (
    owner BIGINT NOT NULL,
    memory BIGINT NOT NULL,
    sequence BIGINT NOT NULL,
    at TEXT COLLATE "C" NOT NULL,
    action TEXT COLLATE "C" NOT NULL,
    why BYTEA NOT NULL,
    text BYTEA,
    PRIMARY KEY (owner, memory, sequence),
    FOREIGN KEY (owner, memory) REFERENCES memories ON DELETE CASCADE
);
CREATE TABLE memory_postings (
    owner BIGINT NOT NULL REFERENCES users,
    key BIGINT NOT NULL,
    page BIGINT NOT NULL,
    mask BIGINT NOT NULL,
    long BIGINT NOT NULL,
    PRIMARY KEY (owner, key, page)
);

CREATE TABLE memory_vectors (
    owner BIGINT NOT NULL,
    memory BIGINT NOT NULL,
    model TEXT COLLATE "C" NOT NULL,
    dimensions BIGINT NOT NULL,
    vector vector NOT NULL,
    PRIMARY KEY (owner, memory, model),
    FOREIGN KEY (owner, memory) REFERENCES memories ON DELETE CASCADE
);
CREATE TABLE memories_embedded (
    owner BIGINT NOT NULL REFERENCES users,
    model TEXT COLLATE "C" NOT NULL,
    memory BIGINT NOT NULL,
    PRIMARY KEY (owner, model)
);
CREATE TABLE tombstones (
    owner BIGINT NOT NULL REFERENCES users,
    hash BYTEA NOT NULL,
    at TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (owner, hash)
);
