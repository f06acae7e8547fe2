-- Messages that a client has edited away or rewritten. They are not searched or learned from.
CREATE TABLE replaced_messages (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    -- Of the message as the client sent it.
    fingerprint BLOB NOT NULL,
    position INTEGER NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (conversation, fingerprint)
) STRICT;
