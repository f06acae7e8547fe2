-- When a message that has no time of its own, or before it, was stored.
ALTER TABLE messages ADD COLUMN received TEXT COLLATE "C";

-- The model's answer to a proxied request, until the client sends it back as a message.
CREATE TABLE replies (
    conversation BIGINT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    position BIGINT NOT NULL,
    received TEXT COLLATE "C" NOT NULL,
    entry BYTEA NOT NULL,
    json TEXT NOT NULL
);

-- What a user and the assistant said in all the user's conversations, in the order of storing.
CREATE TABLE timeline (
    owner BIGINT NOT NULL REFERENCES users,
    number BIGINT NOT NULL,
    conversation BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    position BIGINT NOT NULL,
    PRIMARY KEY (owner, number)
);
CREATE INDEX timeline_by_conversation ON timeline (conversation, position, number);

-- A page is 64 consecutive numbers of the timeline.
CREATE TABLE timeline_postings (
    owner BIGINT NOT NULL REFERENCES users,
    key BIGINT NOT NULL,
    page BIGINT NOT NULL,
    mask BIGINT NOT NULL,
    long BIGINT NOT NULL,
    PRIMARY KEY (owner, key, page)
);

-- The other conversations that a receipt quotes. It goes with any of them.
CREATE TABLE receipt_sources (
    receipt BIGINT NOT NULL REFERENCES receipts ON DELETE CASCADE,
    conversation BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    PRIMARY KEY (receipt, conversation)
);
CREATE INDEX receipt_sources_by_conversation ON receipt_sources (conversation);

-- Messages that a model is yet to be asked about, oldest first.
CREATE TABLE learning_queue (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    owner BIGINT NOT NULL REFERENCES users,
    conversation BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    position BIGINT NOT NULL,
    said TEXT NOT NULL,
    dated BOOLEAN NOT NULL,
    metadata TEXT NOT NULL,
    UNIQUE (conversation, position)
);
CREATE INDEX learning_queue_by_owner ON learning_queue (owner, id);

ALTER TABLE memories ADD COLUMN speaker BYTEA;
-- Where these are null, the times at which it and its successor were said stand in.
ALTER TABLE memories ADD COLUMN held_from TEXT COLLATE "C";
ALTER TABLE memories ADD COLUMN held_until TEXT COLLATE "C";
DROP INDEX memories_by_subject;

CREATE TABLE memory_metadata (
    owner BIGINT NOT NULL,
    memory BIGINT NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (owner, memory, name),
    FOREIGN KEY (owner, memory) REFERENCES memories ON DELETE CASCADE
);
