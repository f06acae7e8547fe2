-- The table of ../../sqlite/migrations/003_requests.sql, which explains it. Its texts are stored
-- without control characters, so they can be TEXT.
CREATE TABLE requests (
    owner BIGINT NOT NULL REFERENCES users,
    number BIGINT NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    created TEXT COLLATE "C" NOT NULL,
    source TEXT,
    outcome TEXT NOT NULL,
    status BIGINT,
    code TEXT,
    run TEXT,
    project TEXT,
    model TEXT,
    conversation BIGINT REFERENCES conversations ON DELETE SET NULL,
    question TEXT,
    error TEXT,
    budget BIGINT,
    tokens BIGINT,
    original_tokens BIGINT,
    usage TEXT,
    PRIMARY KEY (owner, number),
    UNIQUE (owner, name)
);
CREATE INDEX requests_by_conversation ON requests (conversation, number) WHERE conversation IS NOT NULL;

-- Of the requests before the log, only their receipts are known.
INSERT INTO requests (owner, number, name, created, outcome, conversation)
SELECT owner, row_number() OVER (PARTITION BY owner ORDER BY id), name, created, 'unknown', conversation
FROM receipts;
