-- Hands a fork the memories that were scoped to its parent at a checkpoint, and the sources in the
-- messages that the two share.

UPDATE memories SET conversation = :fork WHERE conversation = :parent AND id <= :last_memory;

UPDATE memory_sources SET conversation = :fork WHERE conversation = :parent AND position < :length;

-- What replaced a memory after the checkpoint stays behind, so the memory holds again.
UPDATE memories SET superseded_by = NULL
WHERE conversation = :fork
  AND superseded_by IN (SELECT id FROM memories WHERE conversation = :parent);
