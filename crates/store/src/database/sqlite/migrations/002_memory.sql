-- When a message that has no time of its own, or before it, was stored.
ALTER TABLE messages ADD COLUMN received TEXT;

-- The model's answer to a proxied request, until the client sends it back as a message.
CREATE TABLE replies (
    conversation INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    position INTEGER NOT NULL,
    received TEXT NOT NULL,
    entry BLOB NOT NULL,
    json TEXT NOT NULL
) STRICT;

-- What a user and the assistant said in all the user's conversations, in the order of storing.
CREATE TABLE timeline (
    owner INTEGER NOT NULL REFERENCES users,
    number INTEGER NOT NULL,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    position INTEGER NOT NULL,
    PRIMARY KEY (owner, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX timeline_by_conversation ON timeline (conversation, position, number);

-- A page is 64 consecutive numbers of the timeline.
CREATE TABLE timeline_postings (
    owner INTEGER NOT NULL REFERENCES users,
    key INTEGER NOT NULL,
    page INTEGER NOT NULL,
    mask INTEGER NOT NULL,
    long INTEGER NOT NULL,
    PRIMARY KEY (owner, key, page)
) STRICT, WITHOUT ROWID;

-- The other conversations that a receipt quotes. It goes with any of them.
CREATE TABLE receipt_sources (
    receipt INTEGER NOT NULL REFERENCES receipts ON DELETE CASCADE,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    PRIMARY KEY (receipt, conversation)
) STRICT, WITHOUT ROWID;
CREATE INDEX receipt_sources_by_conversation ON receipt_sources (conversation);

-- Messages that a model is yet to be asked about, oldest first.
CREATE TABLE learning_queue (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    owner INTEGER NOT NULL REFERENCES users,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    position INTEGER NOT NULL,
    said TEXT NOT NULL,
    dated INTEGER NOT NULL,
    metadata TEXT NOT NULL,
    UNIQUE (conversation, position)
) STRICT;
CREATE INDEX learning_queue_by_owner ON learning_queue (owner, id);

ALTER TABLE memories ADD COLUMN speaker TEXT;
-- Where these are null, the times at which it and its successor were said stand in.
ALTER TABLE memories ADD COLUMN held_from TEXT;
ALTER TABLE memories ADD COLUMN held_until TEXT;
DROP INDEX memories_by_subject;

CREATE TABLE memory_metadata (
    owner INTEGER NOT NULL,
    memory INTEGER NOT NULL,
    name TEXT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (owner, memory, name),
    FOREIGN KEY (owner, memory) REFERENCES memories ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
