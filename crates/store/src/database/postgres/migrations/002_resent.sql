-- Messages that a client has edited away or rewritten. They are not searched or learned from.
CREATE TABLE replaced_messages (
    conversation BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    -- Of the message as the client sent it.
    fingerprint BYTEA NOT NULL,
    position BIGINT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (conversation, fingerprint)
);
