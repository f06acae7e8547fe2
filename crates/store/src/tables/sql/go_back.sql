-- Puts a fork in the place of its parent, which becomes its branch. It gets the memories that were
-- scoped to the parent at a checkpoint, and the sources in the messages that the two share.

UPDATE conversations SET branch_of = (SELECT branch_of FROM conversations WHERE id = :parent)
WHERE id = :fork;
UPDATE conversations SET branch_of = :fork WHERE id = :parent OR branch_of = :parent;

UPDATE memories SET conversation = :fork WHERE conversation = :parent AND id <= :last_memory;

UPDATE memory_sources SET conversation = :fork WHERE conversation = :parent AND position < :length;

UPDATE learning_queue SET conversation = :fork WHERE conversation = :parent AND position < :length;
DELETE FROM learning_queue WHERE conversation = :parent;

-- What replaced a memory after the checkpoint stays behind, so the memory holds again.
UPDATE memories SET superseded_by = NULL
WHERE conversation = :fork
  AND superseded_by IN (SELECT id FROM memories WHERE conversation = :parent);
