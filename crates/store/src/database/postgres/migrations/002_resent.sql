-- Messages that a client has edited away or rewritten. They are not searched or learned from.
CREATE TABLE replaced_messages (
    conversation BIGINT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    -- Of the message as it was stored.
    fingerprint BYTEA NOT NULL,
    position BIGINT NOT NULL,
    json TEXT NOT NULL,
    -- The conversation's last revision that had it.
    revision BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (conversation, position, fingerprint)
);

-- A hash is now of one message and its sender, so it may stand in many places. A conversation keeps
-- its hashes of version 1, each of all messages up to one, until its client comes back.
ALTER TABLE trails DROP CONSTRAINT trails_pkey, ADD PRIMARY KEY (conversation, position, hash);
DROP INDEX trails_by_conversation;
CREATE INDEX trails_by_hash ON trails (owner, hash, conversation);
