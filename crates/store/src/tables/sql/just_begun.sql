-- Among user ?1's ?2 newest conversations, those whose label ?3 is ?4, with at most ?5 messages.
SELECT id
FROM (SELECT id, length, updated FROM conversations WHERE owner = ?1 ORDER BY updated DESC LIMIT ?2) AS recent
JOIN labels ON conversation = id AND name = ?3 AND value = ?4
WHERE length <= ?5
ORDER BY updated DESC
