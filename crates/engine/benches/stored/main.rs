//! How the time of a stored turn and of a memory search grows with the data. No model is involved.
//!
//! Each size has a database file of its own, and the sizes take turns, so that a busy machine slows
//! them alike. Every turn lengthens its conversation, so the number of turns is fixed, where
//! criterion would choose it.

mod talk;

use std::path::Path;
use std::time::{Duration, Instant};

use ctxmem_context::Settings;
use ctxmem_engine::memory::{Kind, LongTermMemory, Memory, MemoryOptions, Place};
use ctxmem_engine::{Agent, Engine, Session};
use ctxmem_llm::Client;
use ctxmem_message::Message;
use ctxmem_store::{Conversation, Store, User};

use crate::talk::Talk;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SIZES: [usize; 3] = [1_000, 10_000, 100_000];
const CONVERSATIONS: [usize; 3] = [10, 100, 1_000];
const MESSAGES_IN_EACH: usize = 40;
const BUDGET: usize = 3_000;
const TURNS: usize = 96;
const SEARCHES: usize = 200;
const VECTOR_SEARCHES: usize = 20;
const DIMENSIONS: usize = 384;
/// As many passages as a turn asks for.
const NEAREST: usize = 400;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let sizes = SIZES.map(|size| format!("{size:>10}")).concat();
    println!(
        "{:<34}{sizes}   growth for each tenfold",
        "mean milliseconds"
    );
    turns(folder.path()).await?;
    memories(folder.path()).await?;
    passages(folder.path()).await?;
    let counts = CONVERSATIONS.map(|count| format!("{count:>10}")).concat();
    println!("{:<34}{counts}", "conversations");
    across(folder.path()).await
}

/// Times `work` on each subject in turn, and prints the means with their ratios.
async fn row<T>(
    title: &str,
    subjects: &mut [T],
    repeats: usize,
    work: impl AsyncFn(&mut T) -> Result<()>,
) -> Result<()> {
    let mut spent = vec![Duration::ZERO; subjects.len()];
    for _ in 0..repeats {
        for (subject, spent) in subjects.iter_mut().zip(&mut spent) {
            let start = Instant::now();
            work(subject).await?;
            *spent += start.elapsed();
        }
    }
    let means: Vec<f64> = spent
        .iter()
        .map(|all| all.as_secs_f64() * 1e3 / repeats as f64)
        .collect();
    let times: String = means.iter().map(|mean| format!("{mean:>10.2}")).collect();
    let ratios: String = means
        .windows(2)
        .map(|two| format!("{:>7.1}x", two[1] / two[0]))
        .collect();
    println!("{title:<34}{times}{ratios}");
    Ok(())
}

struct Chat {
    agent: Agent,
    session: Session,
    talk: Talk,
}

impl Chat {
    /// Stores a question, assembles its context, and stores an answer.
    async fn turn(&mut self) -> Result<()> {
        self.session.append(&[self.talk.message()]).await?;
        std::hint::black_box(self.session.context().await?);
        Ok(self.session.append(&[self.talk.message()]).await?)
    }
}

async fn turns(folder: &Path) -> Result<()> {
    let mut chats = Vec::new();
    for size in SIZES {
        let store = Store::open(folder.join(format!("turns-{size}.db"))).await?;
        let mut talk = Talk::new(1);
        // The turns that are timed add twice this many.
        let messages = (0..size - 2 * TURNS).map(|_| talk.message()).collect();
        store.user("ana")?.import(Some("long"), messages).await?;
        let agent = Agent::new(Engine::new(Client::offline()), store, Settings::new(BUDGET));
        let session = agent.resume("ana", "long").await?;
        chats.push(Chat {
            agent,
            session,
            talk,
        });
    }
    row("first turn after an import", &mut chats, 1, Chat::turn).await?;
    row("a turn", &mut chats, TURNS, Chat::turn).await?;
    let restarted = async |chat: &mut Chat| {
        chat.session = chat.agent.resume("ana", "long").await?;
        chat.turn().await
    };
    row("a turn in a new session", &mut chats, TURNS, restarted).await
}

async fn across(folder: &Path) -> Result<()> {
    let mut chats = Vec::new();
    for count in CONVERSATIONS {
        let store = Store::open(folder.join(format!("across-{count}.db"))).await?;
        let (user, mut talk) = (store.user("ana")?, Talk::new(4));
        for _ in 0..count {
            let messages = (0..MESSAGES_IN_EACH).map(|_| talk.message()).collect();
            user.import(None, messages).await?;
        }
        let agent = Agent::new(Engine::new(Client::offline()), store, Settings::new(BUDGET));
        let session = agent.start("ana", None).await?;
        chats.push(Chat {
            agent,
            session,
            talk,
        });
    }
    row(
        "a turn that recalls from them all",
        &mut chats,
        TURNS,
        Chat::turn,
    )
    .await
}

/// A turn's two searches by vector: in its own conversation, and in the user's others.
async fn passages(folder: &Path) -> Result<()> {
    let mut histories = Vec::new();
    for size in SIZES {
        let store = Store::open(folder.join(format!("passages-{size}.db"))).await?;
        let (user, mut talk) = (store.user("ana")?, Talk::new(5));
        let messages = vec![Message::user("a"); size];
        let conversation = user.import(None, messages).await?;
        let vectors = (0..size).map(|at| (at, vec![(0..1, talk.vector(DIMENSIONS))]));
        conversation
            .put_vectors("random", 0, vectors.collect())
            .await?;
        histories.push((user, conversation, talk));
    }
    let within = async |(_, conversation, talk): &mut (User, Conversation, Talk)| {
        let vector = talk.vector(DIMENSIONS);
        std::hint::black_box(
            conversation
                .nearest("random", &vector, usize::MAX, NEAREST)
                .await?,
        );
        Ok(())
    };
    row(
        "a conversation by vector",
        &mut histories,
        VECTOR_SEARCHES,
        within,
    )
    .await?;
    let across = async |(user, _, talk): &mut (User, Conversation, Talk)| {
        let vector = talk.vector(DIMENSIONS);
        let hits = user.timeline(None, None, move |all| {
            all.nearest("random", &vector, NEAREST)
        });
        std::hint::black_box(hits.await?);
        Ok(())
    };
    row(
        "other conversations by vector",
        &mut histories,
        VECTOR_SEARCHES,
        across,
    )
    .await
}

struct Mind {
    user: User,
    memory: LongTermMemory,
    talk: Talk,
}

async fn memories(folder: &Path) -> Result<()> {
    let mut minds = Vec::new();
    for size in SIZES {
        let user = Store::open(folder.join(format!("memories-{size}.db")))
            .await?
            .user("ana")?;
        let (memory, mut talk) = (
            LongTermMemory::new(user.clone(), MemoryOptions::default()),
            Talk::new(2),
        );
        let texts: Vec<String> = (0..size).map(|_| talk.words(9)).collect();
        let facts = texts
            .iter()
            .map(|text| Memory::new(text, Kind::Fact, memory.now()));
        let ids = user.memories().import(facts.collect()).await?;
        let vectors = ids
            .into_iter()
            .zip(texts)
            .map(|(id, text)| (id, text, talk.vector(DIMENSIONS)));
        user.memories()
            .put_vectors("random", vectors.collect())
            .await?;
        minds.push(Mind {
            user,
            memory,
            talk: Talk::new(3),
        });
    }
    let by_keyword = async |Mind { memory, talk, .. }: &mut Mind| {
        std::hint::black_box(memory.search(&talk.words(4), &memory.current(), 10).await?);
        Ok(())
    };
    row("memory search by keyword", &mut minds, SEARCHES, by_keyword).await?;
    let for_a_turn = async |Mind { memory, talk, .. }: &mut Mind| {
        std::hint::black_box(memory.recall(&Place::default(), &talk.words(8), 40).await?);
        Ok(())
    };
    row("the memories for a turn", &mut minds, SEARCHES, for_a_turn).await?;
    let by_vector = async |Mind { user, memory, talk }: &mut Mind| {
        let (vector, current) = (talk.vector(DIMENSIONS), memory.current());
        std::hint::black_box(
            user.memories()
                .nearest("random", &vector, &current, 10)
                .await?,
        );
        Ok(())
    };
    row(
        "memory search by vector",
        &mut minds,
        VECTOR_SEARCHES,
        by_vector,
    )
    .await
}
