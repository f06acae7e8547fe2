-- The conversation that this one was set aside from, and is deleted with.
ALTER TABLE conversations ADD COLUMN branch_of BIGINT REFERENCES conversations ON DELETE SET NULL;
CREATE INDEX conversations_by_branch ON conversations (branch_of) WHERE branch_of IS NOT NULL;
