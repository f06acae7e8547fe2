WITH RECURSIVE family (id) AS (
    SELECT CAST(?1 AS BIGINT)
    UNION
    SELECT conversations.id FROM family JOIN conversations ON branch_of = family.id
)
SELECT id FROM family ORDER BY id DESC
