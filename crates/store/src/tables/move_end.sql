-- Takes the end off a conversation, once its messages are in another.

UPDATE originals SET conversation = :aside, position = position - :length
WHERE conversation = :parent AND position >= :length;

UPDATE memory_sources SET conversation = :aside, position = position - :length
WHERE conversation = :parent AND position >= :length;

UPDATE conversations SET forked_from = :parent WHERE id = :aside;

UPDATE conversations
SET length = :length,
    tokens = tokens - (SELECT sum(tokens) FROM messages WHERE conversation = :parent AND position >= :length)
WHERE id = :parent;

DELETE FROM messages WHERE conversation = :parent AND position >= :length;
DELETE FROM entries WHERE conversation = :parent AND position >= :length;
DELETE FROM trails WHERE conversation = :parent AND position >= :length;
DELETE FROM message_vectors WHERE conversation = :parent AND position >= :length;
UPDATE messages_embedded SET position = least(position, :length) WHERE conversation = :parent;
