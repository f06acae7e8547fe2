-- The tables of ../../sqlite/migrations/003_codes.sql, which explains them.
TRUNCATE message_vectors, messages_embedded, memory_vectors, memories_embedded;

CREATE TABLE message_codes (
    owner BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    page BIGINT NOT NULL,
    model TEXT COLLATE "C" NOT NULL,
    dimensions BIGINT NOT NULL,
    dialogue BOOLEAN NOT NULL,
    codes BYTEA NOT NULL,
    PRIMARY KEY (owner, page, model, dimensions, dialogue)
);
CREATE TABLE memory_codes (
    owner BIGINT NOT NULL REFERENCES users ON DELETE CASCADE,
    page BIGINT NOT NULL,
    model TEXT COLLATE "C" NOT NULL,
    dimensions BIGINT NOT NULL,
    dialogue BOOLEAN NOT NULL,
    codes BYTEA NOT NULL,
    PRIMARY KEY (owner, page, model, dimensions, dialogue)
);
-- Codes do not compress.
ALTER TABLE message_codes ALTER codes SET STORAGE EXTERNAL;
ALTER TABLE memory_codes ALTER codes SET STORAGE EXTERNAL;

CREATE TABLE embedding_leases (
    owner BIGINT NOT NULL REFERENCES users ON DELETE CASCADE,
    model TEXT COLLATE "C" NOT NULL,
    holder TEXT COLLATE "C" NOT NULL,
    until TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (owner, model)
);
