-- Takes the end off a conversation.

UPDATE conversations
SET length = :length,
    fresh_start = least(fresh_start, :length),
    tokens = tokens - (SELECT sum(tokens) FROM messages WHERE conversation = :id AND position >= :length)
WHERE id = :id;

UPDATE conversations SET title = '', title_position = NULL WHERE id = :id AND title_position >= :length;

DELETE FROM messages WHERE conversation = :id AND position >= :length;
DELETE FROM originals WHERE conversation = :id AND position >= :length;
DELETE FROM entries WHERE conversation = :id AND position >= :length;
DELETE FROM learning_queue WHERE conversation = :id AND position >= :length;
DELETE FROM trails WHERE conversation = :id AND position >= :length;
DELETE FROM message_vectors WHERE conversation = :id AND position >= :length;
UPDATE messages_embedded SET position = least(position, :length) WHERE conversation = :id;
