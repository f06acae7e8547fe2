//! Seeded random operations, checked against plain vectors and maps.

use std::collections::{BTreeMap, BTreeSet};

use ctxmem_budget::Counter;
use ctxmem_message::Message;
use ctxmem_recall::Query;
use ctxmem_store::{Filter, MemoryId, Order, SearchOptions, User};
use fastrand::Rng;

use super::{ALL, day, fact, forgetting, index, open};

const WORDS: [&str; 8] = [
    "cello", "kiln", "ferry", "walnut", "otter", "basalt", "猫", "雨",
];

#[derive(Clone, Default)]
struct Talk {
    messages: Vec<Message>,
    originals: Vec<Message>,
    state: String,
    /// The name, length and state of each.
    checkpoints: Vec<(String, usize, String)>,
}

impl Talk {
    fn at(&self, checkpoint: usize) -> Self {
        let (_, length, state) = self.checkpoints[checkpoint].clone();
        Self {
            messages: self.messages[..length].to_vec(),
            originals: self.originals[..length].to_vec(),
            state,
            checkpoints: self.checkpoints[..=checkpoint].to_vec(),
        }
    }
}

struct Model {
    user: User,
    rng: Rng,
    talks: BTreeMap<String, Talk>,
    /// The text and the successor of each.
    memories: BTreeMap<MemoryId, (String, Option<MemoryId>)>,
}

fn word(rng: &mut Rng) -> &'static str {
    WORDS[rng.usize(..WORDS.len())]
}

fn text(rng: &mut Rng) -> String {
    format!("{} {}", word(rng), word(rng))
}

impl Model {
    async fn change_conversation(&mut self, step: usize) {
        let (rng, name) = (&mut self.rng, format!("t{}", step % 3));
        let stored = self.user.open_or_create(&name).await.unwrap();
        let talk = self.talks.entry(name.clone()).or_default();
        match rng.usize(..14) {
            0 if !talk.messages.is_empty() => {
                let (at, pinned) = (rng.usize(..talk.messages.len()), rng.bool());
                stored.set_pinned(at, pinned).await.unwrap();
                for list in [&mut talk.messages, &mut talk.originals] {
                    list[at] = list[at].clone().with_pinned(pinned);
                }
            }
            1 | 2 => {
                talk.state = text(rng);
                stored.set_state(&talk.state).await.unwrap();
            }
            3..=5 => {
                let name = stored.checkpoint(None).await.unwrap().name;
                talk.checkpoints
                    .push((name, talk.messages.len(), talk.state.clone()));
            }
            choice @ (6 | 7) if !talk.checkpoints.is_empty() => {
                let at = rng.usize(..talk.checkpoints.len());
                let (checkpoint, then) = (talk.checkpoints[at].0.clone(), talk.at(at));
                let (name, other) = if choice == 6 {
                    let fork = stored.fork(Some(&checkpoint), None).await.unwrap();
                    (fork.name().to_owned(), then)
                } else {
                    let went = stored.go_back(&checkpoint).await.unwrap();
                    (went.set_aside, std::mem::replace(talk, then))
                };
                assert!(self.talks.insert(name, other).is_none());
            }
            8 => {
                stored.delete().await.unwrap();
                let branch = format!("{name}.");
                self.talks
                    .retain(|other, _| *other != name && !other.starts_with(&branch));
            }
            _ => {
                let new = Vec::from_iter((0..rng.usize(..50)).map(|_| Message::user(text(rng))));
                stored
                    .append(Some(talk.messages.len()), &new)
                    .await
                    .unwrap();
                talk.messages.extend(new.clone());
                talk.originals.extend(new);
            }
        }
    }

    async fn change_memories(&mut self) {
        let (rng, stored) = (&mut self.rng, self.user.memories());
        match (rng.usize(..12), rng.choice(self.memories.keys().copied())) {
            (0, Some(id)) => {
                stored.remove(&[id]).await.unwrap();
                let mut gone = vec![id];
                while let Some(id) = gone.pop() {
                    self.memories.remove(&id);
                    gone.extend(
                        self.memories
                            .iter()
                            .filter(|(_, m)| m.1 == Some(id))
                            .map(|(id, _)| id),
                    );
                }
            }
            (1 | 2, Some(id)) => {
                let mut memory = stored.get(id).await.unwrap();
                memory.text = text(rng);
                stored.update(&memory).await.unwrap();
                self.memories.get_mut(&id).unwrap().0 = memory.text;
            }
            (3, Some(id)) => self.forget(id).await,
            (choice, old) => {
                let old = old.filter(|_| choice < 7);
                let new = stored
                    .insert(fact(&text(rng)), old.as_slice())
                    .await
                    .unwrap();
                if let Some(old) = old {
                    self.memories.get_mut(&old).unwrap().1.get_or_insert(new.id);
                }
                assert!(self.memories.insert(new.id, (new.text, None)).is_none());
            }
        }
    }

    async fn forget(&mut self, id: MemoryId) {
        let (word, purge) = (word(&mut self.rng), self.rng.bool());
        self.user
            .memories()
            .forget(forgetting(&[id], word).purge(purge))
            .await
            .unwrap();
        let successor = self.memories.remove(&id).unwrap().1;
        for memory in self
            .memories
            .values_mut()
            .filter(|memory| memory.1 == Some(id))
        {
            memory.1 = successor.or(Some(id));
        }
        let hide = |text: &str| text.replace(word, "[…]");
        for talk in self.talks.values_mut() {
            let originals = talk.originals.iter_mut().filter(|_| purge);
            for message in talk.messages.iter_mut().chain(originals) {
                *message = message.with_text(hide(message.text()));
            }
            for state in talk
                .checkpoints
                .iter_mut()
                .map(|c| &mut c.2)
                .chain([&mut talk.state])
            {
                *state = hide(state);
            }
        }
    }

    async fn check(&mut self) {
        let (word, mut holders) = (word(&mut self.rng), BTreeSet::new());
        assert_eq!(
            self.user.conversations(0, 999).await.unwrap().len(),
            self.talks.len()
        );
        for (name, talk) in &self.talks {
            let stored = self.user.open(name).await.unwrap();
            assert_eq!(stored.messages(ALL).await.unwrap(), talk.messages);
            assert_eq!(stored.originals(ALL).await.unwrap(), talk.originals);
            let those = |keep: &dyn Fn(&Message) -> bool| {
                Vec::from_iter((0..talk.messages.len()).filter(|&at| keep(&talk.messages[at])))
            };
            assert_eq!(stored.pins().await.unwrap(), those(&Message::is_pinned));
            let info = stored.info().await.unwrap();
            let tokens = talk
                .messages
                .iter()
                .map(|m| Counter::default().message(m).total());
            assert_eq!((&info.state, info.tokens), (&talk.state, tokens.sum()));
            assert_eq!(info.title, talk.messages.first().map_or("", Message::text));
            let query = Query::new(word);
            assert_eq!(
                stored.recall(&query, usize::MAX).await.unwrap(),
                index(&talk.messages).search(&query)
            );
            holders.extend(
                those(&|m| m.text().contains(word))
                    .into_iter()
                    .map(|at| (name.clone(), at)),
            );
        }
        let found = self
            .user
            .search(word, &SearchOptions::new(usize::MAX))
            .await
            .unwrap();
        assert_eq!(
            BTreeSet::from_iter(found.into_iter().map(|f| (f.conversation, f.index))),
            holders
        );

        let (stored, now) = (self.user.memories(), Filter::at(day(1)));
        let all = stored
            .list(&now.clone().with_history(), Order::Oldest, 0, 999)
            .await
            .unwrap();
        let all = all.into_iter().map(|m| (m.id, (m.text, m.superseded_by)));
        assert_eq!(BTreeMap::from_iter(all), self.memories);
        let found = stored.search(word, &now, 999).await.unwrap();
        let holders = self
            .memories
            .iter()
            .filter(|(_, m)| m.1.is_none() && m.0.contains(word));
        assert_eq!(
            BTreeSet::from_iter(found.iter().map(|found| &found.memory.id)),
            holders.map(|(id, _)| id).collect()
        );
    }
}

#[tokio::test]
async fn random_operations_match_a_naive_model() {
    for seed in 0..3 {
        let store = open().await;
        let mut models = [("al", seed), ("alice", seed + 100)].map(|(name, seed)| Model {
            user: store.user(name).unwrap(),
            rng: Rng::with_seed(seed),
            talks: BTreeMap::new(),
            memories: BTreeMap::new(),
        });
        for step in 1..=90 {
            for model in &mut models {
                model.change_conversation(step).await;
                model.change_memories().await;
                if step % 15 == 0 {
                    model.check().await;
                }
            }
        }
    }
}
