-- The request log. A row outlasts its receipt and its conversation, so that savings add up.
CREATE TABLE requests (
    owner INTEGER NOT NULL REFERENCES users,
    -- Counts the owner's requests, so that the oldest can be told.
    number INTEGER NOT NULL,
    -- Also that of its receipt.
    name TEXT NOT NULL,
    created TEXT NOT NULL,
    source TEXT,
    outcome TEXT NOT NULL,
    status INTEGER,
    code TEXT,
    run TEXT,
    project TEXT,
    model TEXT,
    conversation INTEGER REFERENCES conversations ON DELETE SET NULL,
    -- These two may hold the user's words. They go with the conversation, and at any forgetting.
    question TEXT,
    error TEXT,
    budget INTEGER,
    tokens INTEGER,
    original_tokens INTEGER,
    -- JSON: the reported usage of each call, and the baseline.
    usage TEXT,
    PRIMARY KEY (owner, number),
    UNIQUE (owner, name)
) STRICT;
CREATE INDEX requests_by_conversation ON requests (conversation, number) WHERE conversation IS NOT NULL;

-- Of the requests before the log, only their receipts are known.
INSERT INTO requests (owner, number, name, created, outcome, conversation)
SELECT owner, row_number() OVER (PARTITION BY owner ORDER BY id), name, created, 'unknown', conversation
FROM receipts;
