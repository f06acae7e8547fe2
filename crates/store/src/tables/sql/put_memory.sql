INSERT INTO memories
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19)
ON CONFLICT (owner, id) DO UPDATE SET
    kind = ?3, project = ?4, conversation = ?5, subject = ?6, importance = ?7, pinned = ?8,
    said = ?9, created = ?10, updated = ?11, last_used = ?12, uses = ?13, expires = ?14,
    superseded_by = ?15, text = ?16, speaker = ?17, held_from = ?18, held_until = ?19
