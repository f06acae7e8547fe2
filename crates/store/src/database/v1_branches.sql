-- Fills in branch_of for what schema 1 stored, among the conversations with an id above :after.
-- It is a part of migration 2, and also runs on an export of version 1.
--
-- Schema 1 kept no mark, and a user may name a conversation NAME.1 too. So the name is not enough:
-- each way of setting one aside is known by the traces that it left.

WITH RECURSIVE stems AS MATERIALIZED (
    SELECT id, owner, name, forked_from, rtrim(name, '0123456789') AS stem
    FROM conversations WHERE id > :after
), numbered AS MATERIALIZED (
    SELECT own.id, own.forked_from, trunk.id AS trunk, trunk.forked_from AS trunk_parent,
           CAST('0' || substr(own.name, length(own.stem) + 1, 9) AS BIGINT) AS number,
           EXISTS (SELECT 1 FROM trails WHERE conversation = own.id) AS is_resent
    FROM stems AS own JOIN conversations AS trunk
      ON trunk.owner = own.owner AND trunk.name = substr(own.stem, 1, abs(length(own.stem) - 1))
    WHERE own.stem LIKE '%.' AND substr(own.name, length(own.stem) + 1, 1) NOT IN ('', '0')
), gone_back AS (
    -- Going back forks the old conversation under its old name, so NAME descends from all of them.
    SELECT id, trunk, forked_from FROM numbered WHERE id = trunk_parent
    UNION
    SELECT own.id, own.trunk, own.forked_from
    FROM gone_back JOIN numbered AS own ON own.id = gone_back.forked_from AND own.trunk = gone_back.trunk
), branches AS (
    SELECT id, trunk FROM gone_back
    UNION
    -- The proxy's fork of an older branch has hashes of its own, which a user's fork has not.
    SELECT id, trunk FROM numbered WHERE forked_from IS NOT NULL AND is_resent
        AND forked_from IN (SELECT id FROM numbered)
    UNION
    -- An end that the proxy took off lacks the label of its parent, which a fork would have copied.
    SELECT own.id, own.trunk FROM numbered AS own
    WHERE EXISTS (SELECT 1 FROM labels WHERE conversation = own.forked_from AND name = 'ctxmem.opening')
      AND NOT EXISTS (SELECT 1 FROM labels WHERE conversation = own.id AND name = 'ctxmem.opening')
    UNION
    -- A history that had nothing in common with an older NAME got the next free number.
    SELECT id, trunk FROM numbered
    WHERE forked_from IS NULL AND is_resent AND (trunk < id OR trunk_parent IS NOT NULL)
      AND (number = 1 OR (trunk, number - 1) IN (SELECT trunk, number FROM numbered))
)
UPDATE conversations SET branch_of = branches.trunk FROM branches WHERE conversations.id = branches.id;

-- A source in a message that the trunk has too belongs to the trunk, and outlasts the branch.
UPDATE memory_sources
SET conversation = (SELECT branch_of FROM conversations WHERE id = memory_sources.conversation)
WHERE conversation > :after AND EXISTS (
    SELECT 1 FROM conversations AS branch
    JOIN messages AS own ON own.conversation = branch.id AND own.position = memory_sources.position
    JOIN messages AS same ON same.conversation = branch.branch_of AND same.position = own.position
    WHERE branch.id = memory_sources.conversation AND same.json = own.json
);
