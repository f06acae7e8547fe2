-- The conversation that this one was set aside from, and is deleted with.
ALTER TABLE conversations ADD COLUMN branch_of BIGINT REFERENCES conversations ON DELETE SET NULL;
CREATE INDEX conversations_by_branch ON conversations (branch_of) WHERE branch_of IS NOT NULL;

-- How a tombstone's hash was made. Those from before this column are of version 1.
ALTER TABLE tombstones ADD COLUMN version BIGINT NOT NULL DEFAULT 1;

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

-- In place of the body, which is then empty. Fifty plain ones can outweigh their conversation.
ALTER TABLE receipts ADD COLUMN deflated BYTEA;
