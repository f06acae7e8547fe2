-- Memories of schema 1 have no held_from or held_until, so those are worked out here.
SELECT text, kind, project, (SELECT name FROM conversations WHERE id = conversation),
       subject, importance, pinned, said, created, updated, last_used, uses, expires,
       superseded_by, speaker,
       coalesce(held_from, CASE WHEN said < created THEN said ELSE created END),
       CASE WHEN superseded_by IS NOT NULL THEN coalesce(held_until, (
           SELECT said FROM memories AS next
           WHERE next.owner = ?1 AND next.id = memories.superseded_by
       ), updated) END
FROM memories WHERE owner = ?1 AND id = ?2
