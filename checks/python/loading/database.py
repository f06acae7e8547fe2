"""A schema that lasts for one run."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from psycopg import sql


@contextmanager
def throwaway_schema(url: str) -> Iterator[str]:
    """Gives the value for `--db`."""
    schema = f"load_{uuid.uuid4().hex[:12]}"
    with psycopg.connect(url, autocommit=True) as connection:
        try:
            yield f"{url}{'&' if '?' in url else '?'}schema={schema}"
        finally:
            drop = sql.SQL("DROP SCHEMA IF EXISTS {} CASCADE").format(sql.Identifier(schema))
            connection.execute(drop)
