-- Conversations last used before ?1, with no branch used since: any if ?2, or else those labelled ?3.
SELECT id FROM conversations AS own
WHERE updated < ?1
  AND NOT EXISTS (SELECT 1 FROM conversations WHERE branch_of = own.id AND updated >= ?1)
  AND (?2 OR EXISTS (SELECT 1 FROM labels WHERE conversation = id AND labels.name = ?3))
LIMIT ?4
