-- What the users with ids from ?1 to ?2 have stored.
WITH own AS (SELECT id, length, tokens FROM conversations WHERE owner BETWEEN ?1 AND ?2)
SELECT count(*),
       CAST(coalesce(sum(length), 0) AS BIGINT),
       CAST(coalesce(sum(tokens), 0) AS BIGINT),
       (SELECT count(*) FROM originals WHERE conversation IN (SELECT id FROM own)),
       (SELECT count(*) FROM checkpoints WHERE conversation IN (SELECT id FROM own)),
       (SELECT count(*) FROM artifacts WHERE conversation IN (SELECT id FROM own) AND version = 1),
       (SELECT count(*) FROM memories WHERE owner BETWEEN ?1 AND ?2)
FROM own
