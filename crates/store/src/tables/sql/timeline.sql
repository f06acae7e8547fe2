SELECT number, own.id, own.name, timeline.position, coalesce(entries.entry, replies.entry),
       messages.time, coalesce(messages.received, replies.received, own.created),
       EXISTS (SELECT 1 FROM labels WHERE conversation = own.id AND labels.name = 'ctxmem.private'),
       EXISTS (SELECT 1 FROM labels WHERE conversation = own.id
               AND labels.name > 'ctxmem.unlearned-at.' AND labels.name < 'ctxmem.unlearned-at.~')
FROM {tables}
LEFT JOIN messages ON messages.conversation = own.id AND messages.position = timeline.position
LEFT JOIN entries ON entries.conversation = own.id AND entries.position = timeline.position
LEFT JOIN replies ON replies.conversation = own.id AND replies.position = timeline.position
WHERE timeline.conversation = own.id AND {condition}
