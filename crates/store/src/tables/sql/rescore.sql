WITH wanted (own, message, part) AS (VALUES {keys})
SELECT own, message,
       (SELECT number FROM timeline WHERE timeline.conversation = own AND timeline.position = message),
       span_start, span_end, cosine(vector, ?)
FROM wanted CROSS JOIN message_vectors
WHERE conversation = own AND model = ? AND position = message AND passage = part
