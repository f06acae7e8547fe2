SELECT own.name, own.title, own.length, own.tokens, own.created, own.updated, own.revision,
       own.state, own.fresh_start, own.project, parent.name, trunk.name
FROM conversations AS own
LEFT JOIN conversations AS parent ON parent.id = own.forked_from
LEFT JOIN conversations AS trunk ON trunk.id = own.branch_of
