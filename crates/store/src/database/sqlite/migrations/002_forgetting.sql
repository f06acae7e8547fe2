-- How a tombstone's hash was made. Those from before this column are of version 1.
ALTER TABLE tombstones ADD COLUMN version INTEGER NOT NULL DEFAULT 1;
