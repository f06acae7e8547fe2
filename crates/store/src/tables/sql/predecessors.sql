-- All that memory ?2 of user ?1 superseded, directly or not.
WITH RECURSIVE chain (id) AS (
    SELECT CAST(?2 AS BIGINT)
    UNION
    SELECT memories.id FROM chain CROSS JOIN memories INDEXED BY memories_by_successor
    WHERE owner = ?1 AND superseded_by = chain.id
)
SELECT id FROM chain WHERE id <> ?2 ORDER BY id DESC
