//! libpq's settings in the environment. `.ci/postgres` starts the server for this.

use crate::{Desk, Ran};

#[test]
#[ignore = "needs PostgreSQL"]
fn the_environment_and_the_home_folder_count_as_for_psql() {
    let [server, root] = ["CTXMEM_TEST_POSTGRES", "CTXMEM_TEST_POSTGRES_ROOT"]
        .map(|name| std::env::var(name).unwrap());
    let url = server.replace("ctxmem@127.0.0.1", "tls_only@localhost");
    let (desk, stranger) = (Desk::new(), root.replace("root.crt", "stranger.crt"));
    let connects = |options: &str, variables: &[(&str, &str)]| {
        let mut command = desk.command(&format!("stats --db {url}?schema=tls{options}"));
        command
            .env("HOME", desk.0.path())
            .envs(variables.iter().copied());
        Ran::of(&mut command, "").ok
    };
    let (strict, system) = (("PGSSLMODE", "verify-full"), ("PGSSLROOTCERT", "system"));
    assert!(connects("", &[]));
    assert!(!connects("", &[("PGSSLMODE", "disable")]));
    assert!(!connects("", &[("PGSSLMODE", "requier")]));
    assert!(!connects("", &[strict]));
    assert!(connects("&sslmode=require", &[strict]));
    assert!(connects("", &[strict, ("PGSSLROOTCERT", &root)]));
    assert!(connects("", &[system, ("SSL_CERT_FILE", &root)]));
    assert!(!connects("", &[system, ("SSL_CERT_FILE", &stranger)]));

    std::fs::create_dir(desk.0.path().join(".postgresql")).unwrap();
    desk.write(".postgresql/root.crt", std::fs::read(&root).unwrap());
    assert!(connects("", &[strict]));
    desk.write(".postgresql/root.crt", std::fs::read(&stranger).unwrap());
    assert!(!connects("&sslmode=require", &[]));
}
