-- Marks the conversations that the proxy stored under schema 1 for requests that named no user, among
-- those with an id above :after. It is a part of migration 2, and also runs on an export of version 1.
--
-- They are under these users. Nothing was learned from them, and unlike a hook's they have no project.
INSERT INTO labels
SELECT own.id, 'ctxmem.private', 'true'
FROM conversations AS own JOIN users ON users.id = own.owner
WHERE own.id > :after
  AND (users.name = 'default' OR users.name LIKE 'key:%')
  AND own.project IS NULL
  AND own.id NOT IN (SELECT conversation FROM memory_sources)
  AND EXISTS (
    SELECT 1 FROM labels
    WHERE conversation IN (own.id, own.forked_from) AND name = 'ctxmem.opening'
  );
