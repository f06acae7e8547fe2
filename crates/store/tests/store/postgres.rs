//! What only a server can show. `.ci/postgres` starts one for the tests that are ignored here.

use std::process::Command;

use ctxmem_message::Message;
use ctxmem_store::{Error, Store};
use tokio_postgres::{Client, NoTls};

use crate::contract::{ALL, refusal, talk, texts};
use crate::old_branches;
use crate::sample::{self, fixture};

/// The schema that the fixture was dumped from.
const DUMPED: &str = "ctxmem_v1";

/// A schema of its own for one test.
pub(crate) struct Schema {
    server: String,
    name: String,
}

impl Schema {
    pub(crate) fn if_asked_for() -> Option<Self> {
        let server = std::env::var("CTXMEM_TEST_POSTGRES").ok()?;
        Some(Self {
            server,
            name: format!("test_{:016x}", fastrand::u64(..)),
        })
    }

    fn new() -> Self {
        Self::if_asked_for()
            .ok_or("CTXMEM_TEST_POSTGRES is not set")
            .unwrap()
    }

    fn url(&self) -> String {
        format!("{}?schema={1}&application_name={1}", self.server, self.name)
    }

    pub(crate) async fn store(&self) -> Store {
        Store::connect(&self.url()).await.unwrap()
    }

    async fn client(&self) -> Client {
        let (client, connection) = tokio_postgres::connect(&self.server, NoTls).await.unwrap();
        tokio::spawn(connection);
        client
    }

    /// Runs statements in which `SCHEMA_NAME` stands for the schema.
    async fn run(&self, sql: &str) {
        let sql = sql.replace("SCHEMA_NAME", &self.name);
        self.client().await.batch_execute(&sql).await.unwrap();
    }

    async fn columns(&self) -> Vec<String> {
        let sql = "SELECT concat_ws(' ', table_name, column_name, udt_name, is_nullable)
            FROM information_schema.columns WHERE table_schema::text = $1 ORDER BY 1";
        let rows = self.client().await.query(sql, &[&self.name]).await.unwrap();
        rows.iter().map(|row| row.get(0)).collect()
    }
}

#[tokio::test]
#[ignore = "writes the fixture with pg_dump, and must not once its version is released"]
async fn write_dump_v3() {
    let schema = Schema {
        name: DUMPED.into(),
        ..Schema::new()
    };
    sample::fill(&schema.store().await.user("ada").unwrap()).await;
    let flags = [
        "--no-owner",
        "--rows-per-insert=100",
        "--schema",
        DUMPED,
        &schema.server,
    ];
    let dump =
        String::from_utf8(Command::new("pg_dump").args(flags).output().unwrap().stdout).unwrap();
    // Only statements that every supported version of the server runs.
    let is_kept = |line: &&str| {
        !line.is_empty()
            && !["--", "\\", "SET "]
                .iter()
                .any(|start| line.starts_with(start))
    };
    let lines = Vec::from_iter(dump.lines().filter(is_kept));
    assert!(!lines.is_empty());
    std::fs::write(fixture("v3.sql"), lines.join("\n") + "\n").unwrap();
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn v3_is_read_whole() {
    let (old, dump) = (Schema::new(), std::fs::read_to_string(fixture("v3.sql")));
    old.run(&dump.unwrap().replace(DUMPED, "SCHEMA_NAME")).await;
    let user = old.store().await.user("ada").unwrap();
    sample::assert_caches(&user).await;
    sample::assert_request(&user).await;
    sample::assert_whole(&user).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn v2_is_read_whole() {
    let (old, dump) = (Schema::new(), std::fs::read_to_string(fixture("v2.sql")));
    old.run(&dump.unwrap().replace(DUMPED, "SCHEMA_NAME")).await;
    let user = old.store().await.user("ada").unwrap();
    sample::embed_again(&user).await;
    sample::assert_caches(&user).await;
    sample::assert_request_of_receipt(&user).await;
    sample::assert_whole(&user).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn v1_is_read_whole_and_migrates_to_the_schema_of_a_new_store() {
    let (old, new) = (Schema::new(), Schema::new());
    new.store().await;
    old.run(
        &std::fs::read_to_string(fixture("v1.sql"))
            .unwrap()
            .replace(DUMPED, "SCHEMA_NAME"),
    )
    .await;
    let rows = old_branches::sql(|hex| format!("decode('{hex}', 'hex')"));
    old.run(&format!("SET search_path = SCHEMA_NAME; {rows}"))
        .await;
    let store = old.store().await;
    old_branches::assert_marked(&store).await;
    let user = store.user("ada").unwrap();
    assert_eq!(old.columns().await, new.columns().await);
    assert_eq!(user.memories().tombstones().await.unwrap()[&7].version, 1);
    sample::embed_again(&user).await;
    sample::assert_caches(&user).await;
    sample::assert_request_of_receipt(&user).await;
    sample::assert_whole(&user).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn servers_that_start_and_write_at_once_lose_nothing() {
    let (schema, mut writers) = (Schema::new(), tokio::task::JoinSet::new());
    for writer in 0..4 {
        let url = schema.url();
        writers.spawn(async move {
            let user = Store::connect(&url).await.unwrap().user("ada").unwrap();
            let shared = user.open_or_create("t").await.unwrap();
            for number in 0..20 {
                shared
                    .append(None, &[Message::user(format!("{writer}:{number}"))])
                    .await
                    .unwrap();
            }
        });
    }
    writers.join_all().await;
    let shared = schema
        .store()
        .await
        .user("ada")
        .unwrap()
        .open("t")
        .await
        .unwrap();
    let messages = shared.messages(ALL).await.unwrap();
    for writer in 0..4 {
        let own = texts(&messages)
            .into_iter()
            .filter_map(|text| text.strip_prefix(&format!("{writer}:")));
        assert!(own.map(|number| number.parse::<u32>().unwrap()).eq(0..20));
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_connection_that_the_server_closed_is_made_again() {
    let schema = Schema::new();
    let talk = talk(&schema.store().await.user("ada").unwrap(), "t", &["One."]).await;
    schema.run("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'SCHEMA_NAME'").await;
    assert_eq!(
        talk.append(Some(1), &[Message::user("Two.")])
            .await
            .unwrap(),
        2
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_newer_or_foreign_schema_is_left_alone() {
    let (newer, foreign) = (Schema::new(), Schema::new());
    let running = newer.store().await.user("ada").unwrap();
    newer
        .run("UPDATE SCHEMA_NAME.ctxmem_schema SET version = 99")
        .await;
    assert!(
        refusal(Store::connect(&newer.url()))
            .await
            .contains("upgrade ctxmem")
    );
    assert!(matches!(running.create(None).await, Err(Error::TakenOver)));

    foreign
        .run("CREATE SCHEMA SCHEMA_NAME; CREATE TABLE SCHEMA_NAME.users (id INT)")
        .await;
    assert!(
        refusal(Store::connect(&foreign.url()))
            .await
            .contains("another program's tables")
    );
    assert_eq!(foreign.columns().await.len(), 1);
}

/// Each outcome is that of `psql` with the same URL.
#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn every_sslmode_does_what_libpq_does() {
    let root = std::env::var("CTXMEM_TEST_POSTGRES_ROOT").unwrap();
    let (stranger, none) = (root.replace("root.crt", "stranger.crt"), "missing.crt");
    let modes = [
        "disable",
        "allow",
        "prefer",
        "require",
        "verify-ca",
        "verify-full",
    ];
    let schema = Schema::new();
    schema.store().await;
    let cases = [
        ("ctxmem@localhost", none, "plain plain tls tls no no"),
        ("ctxmem@localhost", &root, "plain plain tls tls tls tls"),
        ("ctxmem@127.0.0.1", &root, "plain plain tls tls tls no"),
        ("ctxmem@localhost", &stranger, "plain plain plain no no no"),
        ("ctxmem@localhost", "system", "no no no no no no"),
        ("tls_only@localhost", &root, "no tls tls tls tls tls"),
        ("plain_only@localhost", &root, "plain plain plain no no no"),
    ];
    for (case, (who, roots, expected)) in cases.into_iter().enumerate() {
        let mut outcomes = Vec::new();
        for mode in modes {
            let url = schema.url().replace("ctxmem@127.0.0.1", who);
            let store = Store::connect(&format!(
                "{url}{case}{mode}&sslmode={mode}&sslrootcert={roots}"
            ))
            .await;
            let sql = "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
                WHERE application_name = $1";
            let name = format!("{}{case}{mode}", schema.name);
            let row = schema
                .client()
                .await
                .query_one(sql, &[&name])
                .await
                .unwrap();
            outcomes.push(match (&store, row.get(0)) {
                (Ok(_), Some(true)) => "tls",
                (Ok(_), _) => "plain",
                (Err(_), _) => "no",
            });
        }
        assert_eq!(outcomes.join(" "), expected, "{who} {roots}");
    }
}

#[tokio::test]
async fn a_server_without_tls_hears_nothing_when_it_is_required() {
    use std::io::{Read, Write};
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!(
        "postgres://ada@{}/db?sslmode=require",
        listener.local_addr().unwrap()
    );
    let server = std::thread::spawn(move || {
        let (mut client, _) = listener.accept().unwrap();
        client.read_exact(&mut [0; 8]).unwrap();
        client.write_all(b"N").unwrap();
        client.read(&mut [0; 64]).unwrap()
    });
    assert!(
        refusal(Store::connect(&url))
            .await
            .contains("does not support TLS")
    );
    assert_eq!(server.join().unwrap(), 0);
}

#[tokio::test]
async fn no_error_shows_the_password() {
    // It takes each connection, and closes it.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let faults = [
        (
            format!("{host}/db"),
            "cannot reach the database postgres://127.0.0.1",
        ),
        (format!("{host}/db?schema=a;b"), "`schema` takes"),
        (format!("{host}/db?colour=red"), "cannot be used"),
        (
            format!("{host}/db?sslmode=verify-ca&sslrootcert=missing.pem"),
            "missing.pem does not exist",
        ),
        (format!("{host}x/db"), "cannot be used"),
    ];
    for (rest, cause) in faults {
        let said = refusal(Store::connect(&format!("postgres://ada:hunter2@{rest}"))).await;
        assert!(said.contains(cause) && !said.contains("hunter2"), "{said}");
    }
}
