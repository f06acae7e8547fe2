//! The schema that holds ctxmem's tables, and its version.

use ctxmem_recall::Entry;

use crate::database::Connection;
use crate::database::backend::{Reindex, SCHEMA_VERSION, UPGRADE_V1};
use crate::database::writers::DEFAULT_TIMEOUT;
use crate::{Error, Result};

/// The scripts that lead to each version.
const MIGRATIONS: [&[&str]; SCHEMA_VERSION as usize] = [
    &[include_str!("migrations/001_initial.sql")],
    &[
        include_str!("migrations/002_users.sql"),
        UPGRADE_V1,
        include_str!("migrations/002_memory.sql"),
    ],
    &[
        include_str!("migrations/003_requests.sql"),
        include_str!("migrations/003_codes.sql"),
    ],
];
/// The extension belongs to the whole database, so the stores of all schemas take turns to add it.
const EXTENSION_LOCK: u32 = u32::from_be_bytes(*b"ctxm");

/// Sets a connection up. The tables are looked for in `schema`, and pgvector wherever it is.
pub(super) fn enter(db: &Connection, schema: &str) -> Result<()> {
    db.run_script(include_str!("connection.sql"), &[])?;
    db.value::<String>(
        "SELECT set_config('search_path', concat_ws(', ', quote_ident(?1),
             (SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector')
         ), false)",
        [schema],
    )?;
    Ok(())
}

pub(super) fn is_current(db: &Connection) -> Result<bool> {
    let sql = "SELECT ctxmem_schema.version = ?1 AND search_index.version = ?2
        FROM ctxmem_schema, search_index";
    db.value(sql, (SCHEMA_VERSION, Entry::VERSION))
}

/// Migrates the schema and rebuilds the search index, if they need it, in one transaction.
pub(super) fn update(db: &Connection, schema: &str, server: &str, reindex: Reindex) -> Result<()> {
    let refusal = |reason: String| Error::Open {
        place: server.to_owned(),
        reason,
    };
    let encoding: String = db.value("SELECT current_setting('server_encoding')", ())?;
    if !matches!(&*encoding, "UTF8" | "SQL_ASCII") {
        return Err(refusal(format!("its encoding is {encoding}, not UTF8")));
    }
    if version(db, schema, server)? == SCHEMA_VERSION && is_current(db)? {
        return Ok(());
    }
    add_extension(db).map_err(|error| {
        refusal(format!(
            "it needs pgvector: install that, and have a superuser run `CREATE EXTENSION vector` ({error})"
        ))
    })?;
    enter(db, schema)?;
    db.0.begin_writing(None, DEFAULT_TIMEOUT)?;
    let migrated = migrate(db, schema, server, reindex).and_then(|()| db.commit());
    migrated.map_err(|error| match error {
        Error::Database(reason) => refusal(reason),
        other => other,
    })
}

fn add_extension(db: &Connection) -> Result<()> {
    db.run_script(
        "BEGIN; SELECT pg_advisory_xact_lock(:lock); SET LOCAL search_path TO DEFAULT;
         CREATE EXTENSION IF NOT EXISTS vector; COMMIT",
        &[(":lock", EXTENSION_LOCK.into())],
    )
}

fn migrate(db: &Connection, schema: &str, server: &str, reindex: Reindex) -> Result<()> {
    // `IF NOT EXISTS` would ask for the right to create one even where it does.
    if !db.value::<bool>(
        "SELECT to_regnamespace(quote_ident(?1)) IS NOT NULL",
        [schema],
    )? {
        db.run_script(&format!("CREATE SCHEMA \"{schema}\""), &[])?;
    }
    // Another server may have done the same, so the version is read under the lock.
    for migration in &MIGRATIONS[version(db, schema, server)? as usize..] {
        db.run_script(&migration.concat(), &[(":after", 0)])?;
    }
    db.run("UPDATE ctxmem_schema SET version = ?1", [SCHEMA_VERSION])?;
    reindex(db)
}

/// The schema's version, which is 0 if it is empty or missing.
fn version(db: &Connection, schema: &str, server: &str) -> Result<u32> {
    let sql = "SELECT tablename::text FROM pg_tables WHERE schemaname::text = ?1";
    let (tables, place) = (db.column::<String>(sql, [schema])?, server.to_owned());
    if tables.is_empty() {
        return Ok(0);
    }
    if !tables.iter().any(|table| table == "ctxmem_schema") {
        let reason = format!(
            "the schema {schema} holds another program's tables: name another with ?schema=NAME"
        );
        return Err(Error::Open { place, reason });
    }
    if !db.value::<bool>(
        "SELECT has_schema_privilege(CAST(?1 AS TEXT), 'USAGE')",
        [schema],
    )? {
        let reason = format!(
            "this role may not use the schema {schema}: grant it USAGE, and rights on the tables"
        );
        return Err(Error::Open { place, reason });
    }
    match db.value("SELECT version FROM ctxmem_schema", ())? {
        known @ ..=SCHEMA_VERSION => Ok(known),
        found => Err(Error::NewerSchema {
            place,
            found,
            known: SCHEMA_VERSION,
        }),
    }
}
