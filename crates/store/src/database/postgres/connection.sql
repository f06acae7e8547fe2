-- Settings that last as long as a connection.
SET synchronous_commit = on;
SET lock_timeout = '60s';
-- A server that freezes does not keep its user locked for good.
SET idle_in_transaction_session_timeout = '5min';
SET jit = off;
