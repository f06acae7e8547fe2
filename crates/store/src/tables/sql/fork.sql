-- Fills a new conversation with the start of another.

INSERT INTO messages
SELECT :fork, position, tokens, pinned, time, hidden, json, received
FROM messages WHERE conversation = :parent AND position < :length;

INSERT INTO originals
SELECT :fork, position, json FROM originals WHERE conversation = :parent AND position < :length;

INSERT INTO entries
SELECT :fork, position, entry FROM entries WHERE conversation = :parent AND position < :length;

INSERT INTO message_postings
SELECT :fork, key, page, mask, long FROM message_postings WHERE owner = :parent AND page < :pages;

INSERT INTO message_vectors
SELECT :fork, model, position, passage, span_start, span_end, dimensions, vector
FROM message_vectors WHERE conversation = :parent AND position < :length;

INSERT INTO messages_embedded
SELECT :fork, model, least(position, :length) FROM messages_embedded WHERE conversation = :parent;

INSERT INTO summaries
SELECT :fork, key, text FROM summaries WHERE conversation = :parent;

INSERT INTO snapshots (conversation, key, bytes)
SELECT :fork, key, bytes FROM snapshots
WHERE conversation = :parent AND :length = (SELECT length FROM conversations WHERE id = :parent);

INSERT INTO labels
SELECT :fork, name, value FROM labels
WHERE conversation = :parent
  -- A fork is made on purpose, so it does not expire, and a client's requests do not continue it.
  AND name NOT IN ('ctxmem.no-account', 'ctxmem.client');

INSERT INTO artifacts
SELECT :fork, sequence, number, version, name, description, lines, bytes, created, content
FROM artifacts WHERE conversation = :parent AND sequence <= :last_artifact;

INSERT INTO checkpoints
SELECT :fork, sequence, name, created, length, last_artifact, last_memory, fresh_start, state
FROM checkpoints WHERE conversation = :parent AND sequence <= :last_checkpoint;

UPDATE conversations
SET forked_from = :parent,
    length = :length,
    tokens = (SELECT coalesce(sum(tokens), 0) FROM messages WHERE conversation = :fork),
    revision = (SELECT revision FROM conversations WHERE id = :parent),
    project = (SELECT project FROM conversations WHERE id = :parent)
WHERE id = :fork;

UPDATE conversations
SET title = parent.title, title_position = parent.title_position
FROM conversations AS parent
WHERE conversations.id = :fork AND parent.id = :parent AND parent.title_position < :length;
