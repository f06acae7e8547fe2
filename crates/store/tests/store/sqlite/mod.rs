//! What only a file can show.

mod erasure;
mod fixture;
mod opening;
#[cfg(unix)]
mod processes;
mod requests;

use std::path::PathBuf;

use ctxmem_store::{Store, User};
use tempfile::TempDir;

/// A path for a database, in a folder of its own.
struct Place {
    folder: TempDir,
    path: PathBuf,
}

impl Place {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ctxmem.db");
        Self { folder, path }
    }

    async fn user(&self) -> User {
        Store::open(&self.path).await.unwrap().user("ada").unwrap()
    }

    fn connect(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(&self.path).unwrap()
    }

    /// The name and bytes of every file in the folder.
    fn files(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let paths = self
            .folder
            .path()
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = paths
            .map(|path| (path.clone(), std::fs::read(path).unwrap()))
            .collect();
        files.sort();
        files
    }

    fn assert_sound(&self) {
        let db = self.connect();
        let verdict: String = db
            .query_one("PRAGMA integrity_check", [], |row| row.get(0))
            .unwrap();
        assert_eq!(verdict, "ok");
        assert!(
            !db.prepare("PRAGMA foreign_key_check")
                .unwrap()
                .exists([])
                .unwrap()
        );
    }
}
