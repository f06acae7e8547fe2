-- The log of user ?1. What has been running since before ?2 has lost its server.
SELECT * FROM (
    SELECT own.name AS id, own.created, source,
           CASE WHEN outcome = 'running' AND own.created < ?2 THEN 'unknown' ELSE outcome END AS outcome,
           status, code, run, own.project, model, talk.name AS conversation, question, error,
           budget, own.tokens, original_tokens, usage, number, own.conversation AS conversation_id
    FROM requests AS own LEFT JOIN conversations AS talk ON talk.id = own.conversation
    WHERE own.owner = ?1
) AS logged
