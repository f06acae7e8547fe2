//! Kills, races and a full disk, with this test binary run again as the other process.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use ctxmem_message::Message;
use ctxmem_store::{SearchOptions, Store};

use super::Place;
use crate::contract::ALL;

const READY: &str = "ready";
const ACKNOWLEDGED: &str = "acknowledged ";
const FAILED: &str = "failed ";

fn pair(writer: &str, number: usize) -> [Message; 2] {
    let answer = format!("{writer} {number} {}", "word ".repeat(number % 7 * 100));
    [
        Message::user(format!("{writer} {number}")),
        Message::assistant(answer),
    ]
}

/// Appends pairs of messages, and prints the length after each.
#[tokio::test]
#[ignore = "the other process of the tests here"]
async fn writer() {
    let Ok(path) = std::env::var("WRITER_DB") else {
        return;
    };
    let [name, pairs] = ["WRITER_NAME", "WRITER_PAIRS"].map(|key| std::env::var(key).unwrap());
    println!("\n{READY}");
    std::io::stdin().read_line(&mut String::new()).unwrap();
    let store = Store::open(path).await.unwrap();
    let user = store.user("ada").unwrap();
    let talk = user.open_or_create("t").await.unwrap();
    for number in 0..pairs.parse().unwrap() {
        match talk.append(None, &pair(&name, number)).await {
            Ok(length) => println!("{ACKNOWLEDGED}{length}"),
            Err(error) => return println!("{FAILED}{error}; {:?}", store.check().await),
        }
    }
}

struct Writer {
    child: Child,
    lines: Box<dyn Iterator<Item = String>>,
}

impl Writer {
    /// A writer that waits for [`Writer::go`], in a shell that first runs `setup`.
    fn new(place: &Place, name: &str, pairs: usize, setup: &str) -> Self {
        let mut child = Command::new("sh")
            .args(["-c", &format!("{setup} exec \"$0\" \"$@\"")])
            .arg(std::env::current_exe().unwrap())
            .args([
                "--exact",
                "sqlite::processes::writer",
                "--ignored",
                "--nocapture",
            ])
            .env("WRITER_DB", &place.path)
            .envs([("WRITER_NAME", name), ("WRITER_PAIRS", &pairs.to_string())])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .map(Result::unwrap);
        assert!(lines.any(|line| line == READY));
        let lines = Box::new(lines);
        Self { child, lines }
    }

    fn go(&mut self) {
        writeln!(self.child.stdin.take().unwrap()).unwrap();
    }

    fn lengths(&mut self) -> impl Iterator<Item = usize> {
        (&mut self.lines).filter_map(|line| line.strip_prefix(ACKNOWLEDGED)?.parse().ok())
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// The log, once it is shown to hold each pair at the length that was acknowledged for it.
async fn log_with(place: &Place, writer: &str, lengths: &[usize]) -> Vec<Message> {
    let user = place.user().await;
    let log = user.open("t").await.unwrap().messages(ALL).await.unwrap();
    for (number, &length) in lengths.iter().enumerate() {
        assert_eq!(log[length - 2..length], pair(writer, number));
    }
    let indexed = user
        .search(writer, &SearchOptions::new(usize::MAX))
        .await
        .unwrap();
    assert_eq!(
        indexed.len(),
        log.iter().filter(|m| m.text().starts_with(writer)).count()
    );
    place.assert_sound();
    log
}

#[tokio::test]
async fn a_kill_loses_nothing_acknowledged_and_leaves_no_half() {
    let (place, mut rng) = (Place::new(), fastrand::Rng::with_seed(5));
    for name in ["otter", "heron", "badger", "lynx", "marten"] {
        let mut writer = Writer::new(&place, name, usize::MAX, "");
        writer.go();
        let mut lengths: Vec<_> = writer.lengths().take(rng.usize(1..30)).collect();
        std::thread::sleep(std::time::Duration::from_micros(rng.u64(..3000)));
        writer.child.kill().unwrap();
        lengths.extend(writer.lengths());
        let unacknowledged = log_with(&place, name, &lengths).await.len() - lengths.last().unwrap();
        assert!(matches!(unacknowledged, 0 | 2));
    }
}

#[tokio::test]
async fn processes_create_and_write_one_file_at_once() {
    for pairs in [1, 1, 1, 1, 30] {
        let (place, names) = (Place::new(), ["otter", "heron", "badger"]);
        let mut writers = names.map(|name| Writer::new(&place, name, pairs, ""));
        writers.iter_mut().for_each(Writer::go);
        let lengths = writers
            .each_mut()
            .map(|writer| Vec::from_iter(writer.lengths()));
        for (name, lengths) in names.iter().zip(lengths) {
            assert_eq!(lengths.len(), pairs);
            assert_eq!(
                log_with(&place, name, &lengths).await.len(),
                2 * pairs * names.len()
            );
        }
    }
}

#[tokio::test]
async fn on_a_full_disk_the_write_that_fails_says_so() {
    let place = Place::new();
    let mut writer = Writer::new(&place, "otter", 100_000, "trap '' XFSZ; ulimit -f 2000;");
    writer.go();
    let lines: Vec<_> = writer.lines.by_ref().collect();
    let failure = lines
        .iter()
        .find_map(|line| line.strip_prefix(FAILED))
        .unwrap();
    assert!(
        failure.contains("check that its disk is not full"),
        "{failure}"
    );
    assert!(failure.contains("; Err(Disk("), "{failure}");

    writer.lines = Box::new(lines.into_iter());
    let lengths: Vec<_> = writer.lengths().collect();
    assert_eq!(
        Some(&log_with(&place, "otter", &lengths).await.len()),
        lengths.last()
    );
    let talk = place.user().await.open("t").await.unwrap();
    talk.append(lengths.last().copied(), &pair("heron", 0))
        .await
        .unwrap();
}
