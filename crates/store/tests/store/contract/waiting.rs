//! Writers beside a slow one.

use std::io::{BufReader, Read};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use ctxmem_message::Message;
use ctxmem_store::{Error, Store};
use tempfile::TempDir;
use tokio::sync::oneshot;

use super::{ALL, forgetting, talk, texts};
use crate::postgres::Schema;

/// A store with several connections, whose writers soon give up.
async fn impatient() -> (Store, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let store = match Schema::if_asked_for() {
        Some(schema) => schema.store().await,
        None => Store::open(folder.path().join("ctxmem.db")).await.unwrap(),
    };
    store.set_write_timeout(Duration::from_millis(200));
    (store, folder)
}

/// Stops the first thread that passes, until the sender is dropped.
struct Pause(Mutex<Option<(oneshot::Sender<()>, mpsc::Receiver<()>)>>);

impl Pause {
    fn new() -> (Self, oneshot::Receiver<()>, mpsc::Sender<()>) {
        let ((reach, reached), (resume, resumed)) = (oneshot::channel(), mpsc::channel());
        (Self(Mutex::new(Some((reach, resumed)))), reached, resume)
    }

    fn pass(&self) {
        let first = self.0.lock().unwrap().take();
        if let Some((reach, resumed)) = first {
            reach.send(()).unwrap();
            _ = resumed.recv();
        }
    }
}

impl Read for Pause {
    fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
        self.pass();
        Ok(0)
    }
}

#[tokio::test]
async fn behind_a_stuck_writer_writes_and_the_check_fail_and_reads_go_on() {
    let (store, _folder) = impatient().await;
    let bo = store.user("bo").unwrap();
    let talk = talk(&bo, "t", &["Hello."]).await;
    let (pause, reached, resume) = Pause::new();
    let beside = async {
        reached.await.unwrap();
        assert!(matches!(
            talk.set_state("Goal: wait").await,
            Err(Error::Busy)
        ));
        assert!(matches!(store.check().await, Err(Error::Busy)));
        assert_eq!(texts(&talk.messages(ALL).await.unwrap()), ["Hello."]);
        drop(resume);
    };
    let (imported, ()) = tokio::join!(store.import(BufReader::new(pause)), beside);
    assert!(matches!(imported, Err(Error::Transfer(_))));
    store.check().await.unwrap();
    talk.set_state("Goal: go on").await.unwrap();
}

#[tokio::test]
async fn others_write_while_a_forgetting_reads_and_it_misses_none_of_that() {
    let (store, _folder) = impatient().await;
    let ada = store.user("ada").unwrap();
    let growing = talk(&ada, "growing", &["Porto first", "Nothing."]).await;
    let pinned = talk(&ada, "pinned", &["Porto pinned"]).await;
    growing.put_artifact("clean", "", "Lisbon").await.unwrap();
    let (pause, reached, resume) = Pause::new();
    let slow = forgetting(&[], "Porto").messages(move |_, _, message| {
        pause.pass();
        Some(message.with_text(message.text().replace("Porto", "[…]")))
    });
    let beside = async {
        reached.await.unwrap();
        talk(&store.user("bo").unwrap(), "t", &["Porto"]).await;
        let later = [Message::user("Porto later")];
        growing.append(None, &later).await.unwrap();
        growing.put_artifact("map", "", "Porto").await.unwrap();
        pinned.set_pinned(0, true).await.unwrap();
        talk(&ada, "new", &["Porto anew"]).await;
        drop(resume);
    };
    let memories = ada.memories();
    let (forgotten, ()) = tokio::join!(memories.forget(slow), beside);
    let forgotten = forgotten.unwrap();
    assert_eq!((forgotten.messages.len(), forgotten.artifacts), (4, 1));
    assert_eq!(
        texts(&growing.messages(ALL).await.unwrap()),
        ["[…] first", "Nothing.", "[…] later"]
    );
    let message = &pinned.messages(ALL).await.unwrap()[0];
    assert_eq!((message.text(), message.is_pinned()), ("[…] pinned", true));
}

#[tokio::test]
async fn the_size_of_a_range_is_that_of_its_json() {
    let (store, _folder) = impatient().await;
    let talk = talk(&store.user("ada").unwrap(), "t", &["A", "预算", "C"]).await;
    let json = serde_json::to_string(&Message::user("预算")).unwrap();
    assert_eq!(talk.bytes(1..2).await.unwrap(), json.len());
    assert_eq!(talk.bytes(3..9).await.unwrap(), 0);
}
