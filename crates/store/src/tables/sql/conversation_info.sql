SELECT own.name, own.title, own.length, own.tokens, own.created, own.updated, own.revision,
       own.state, own.fresh_start, own.project, parent.name, trunk.name,
       EXISTS (SELECT 1 FROM trails WHERE trails.conversation = own.id)
FROM conversations AS own
LEFT JOIN conversations AS parent ON parent.id = own.forked_from
LEFT JOIN conversations AS trunk ON trunk.id = own.branch_of
