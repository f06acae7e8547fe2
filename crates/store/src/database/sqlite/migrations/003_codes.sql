-- Older vectors have no codes, so they are made again.
DELETE FROM message_vectors;
DELETE FROM messages_embedded;
DELETE FROM memory_vectors;
DELETE FROM memories_embedded;

-- Quantised copies of the vectors. The owner is a conversation, and a page is 64 positions.
CREATE TABLE message_codes (
    owner INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    page INTEGER NOT NULL,
    model TEXT NOT NULL,
    dimensions INTEGER NOT NULL,
    -- Whether these messages are in the timeline.
    dialogue INTEGER NOT NULL,
    codes BLOB NOT NULL,
    PRIMARY KEY (owner, page, model, dimensions, dialogue)
) STRICT;

-- The same for memories, none of which is dialogue. A page is 64 ids.
CREATE TABLE memory_codes (
    owner INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    page INTEGER NOT NULL,
    model TEXT NOT NULL,
    dimensions INTEGER NOT NULL,
    dialogue INTEGER NOT NULL,
    codes BLOB NOT NULL,
    PRIMARY KEY (owner, page, model, dimensions, dialogue)
) STRICT;

-- Which process is embedding a user's backlog.
CREATE TABLE embedding_leases (
    owner INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    model TEXT NOT NULL,
    holder TEXT NOT NULL,
    until TEXT NOT NULL,
    PRIMARY KEY (owner, model)
) STRICT, WITHOUT ROWID;
