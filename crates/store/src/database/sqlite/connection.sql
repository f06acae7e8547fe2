-- Settings that last as long as a connection.
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;
-- In KiB. It holds the entries that one search reads.
PRAGMA cache_size = -16384;
-- A large import does not leave a large log behind.
PRAGMA journal_size_limit = 16777216;
-- Nobody's text goes to a temporary file.
PRAGMA temp_store = MEMORY;
