//! The embedded text banks of one language.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::generate::template::Slots;
use crate::{Error, Language};

/// The key in `slots.toml` under which a kind of value lists its spellings.
pub(super) type ValueKind = String;

pub(super) struct Bank {
    pub slots: Slots,
    pub values: BTreeMap<ValueKind, Vec<String>>,
    pub subjects: Vec<Subject>,
    pub topics: Vec<Topic>,
    pub talk: Talk,
    pub tools: BTreeMap<String, Tool>,
    /// All templates in lower case. A value that stands in them could not be kept unique.
    pub fixed_text: String,
}

/// Something that a question can be about.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Subject {
    pub value: ValueKind,
    /// Two neighbours that fill `<who>`: one is asked about, and the other is its look-alike.
    pub sides: [String; 2],
    /// Sentences in which the user gives the value.
    #[serde(default)]
    pub say: Vec<String>,
    #[serde(default)]
    pub change: Vec<String>,
    /// Exchanges in which the assistant or a tool gives it instead.
    #[serde(default)]
    pub scenes: Vec<Scene>,
    pub ask: Vec<String>,
    /// Questions about the first side that share no content word with `say`.
    #[serde(default)]
    pub reworded: Vec<String>,
    /// Filler that shares the subject's words and answers none of its questions.
    pub near: Option<Pair>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    User,
    Assistant,
    Tool,
}

/// A user's message and the reply.
pub(super) type Pair = [String; 2];

/// A whole turn.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Scene {
    pub user: String,
    pub reply: String,
    pub tool: Option<String>,
    /// A row to put among those of the tool's output.
    pub row: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Topic {
    pub pairs: Vec<Pair>,
    /// Sentences that can close any reply on the topic.
    pub more: Vec<String>,
}

/// A turn that gives an identifier for later use.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Mention {
    pub value: ValueKind,
    pub scene: Scene,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Talk {
    pub code: String,
    /// What stands between two sentences.
    pub space: String,
    /// Whether a sentence starts with a capital letter.
    pub capitals: bool,
    pub function_words: String,
    pub system: Vec<String>,
    /// Openers of a remark that is off the topic.
    pub asides: Vec<String>,
    /// Replies to a fact that was said on its own.
    pub noted: Vec<String>,
    pub calling: Vec<String>,
    pub rules: Vec<String>,
    /// Gives a path at the end of any reply, when no turn is left for an identifier.
    pub postscript: String,
    pub chores: Vec<Scene>,
    pub mentions: Vec<Mention>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Tool {
    pub name: String,
    /// The slot that a subject's side fills.
    pub about: String,
    pub arguments: String,
    pub head: String,
    pub rows: Vec<String>,
    pub count: [usize; 2],
    pub between: String,
    pub tail: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Words {
    slots: Slots,
    values: BTreeMap<ValueKind, Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct List<T> {
    #[serde(alias = "subject", alias = "topic")]
    entries: Vec<T>,
}

macro_rules! text {
    ($($part:literal),+) => {
        include_str!(concat!("../../../templates/conversation/", $($part),+, ".toml"))
    };
}

macro_rules! bank {
    ($code:literal) => {
        LazyLock::new(|| {
            Bank::parse(
                text!($code, "/slots"),
                text!($code, "/subjects"),
                text!($code, "/filler"),
                text!($code, "/talk"),
            )
        })
    };
}

static ENGLISH: LazyLock<Result<Bank, String>> = bank!("en");
static CHINESE: LazyLock<Result<Bank, String>> = bank!("zh");

impl Bank {
    pub(super) fn of(language: Language) -> Result<&'static Self, Error> {
        let bank = match language {
            Language::English => &*ENGLISH,
            Language::Chinese => &*CHINESE,
        };
        bank.as_ref().map_err(|cause| Error(cause.clone()))
    }

    fn parse(slots: &str, subjects: &str, filler: &str, talk: &str) -> Result<Self, String> {
        fn read<T: DeserializeOwned>(text: &str) -> Result<T, String> {
            toml::from_str(text).map_err(|error| format!("a text bank is malformed: {error}"))
        }
        let (shared, own): (Words, Words) = (read(text!("slots"))?, read(slots)?);
        let tools = text!("tools");
        Ok(Self {
            slots: shared.slots.into_iter().chain(own.slots).collect(),
            values: shared.values.into_iter().chain(own.values).collect(),
            subjects: read::<List<_>>(subjects)?.entries,
            topics: read::<List<_>>(filler)?.entries,
            talk: read(talk)?,
            tools: read(tools)?,
            fixed_text: [subjects, filler, talk, tools].concat().to_lowercase(),
        })
    }
}

impl Subject {
    pub(super) fn source(&self) -> Source {
        match self.scenes.first() {
            None => Source::User,
            Some(scene) if scene.tool.is_none() => Source::Assistant,
            Some(_) => Source::Tool,
        }
    }
}

impl Talk {
    pub(super) fn capitalised(&self, text: &str) -> String {
        let mut text = text.to_owned();
        if self.capitals
            && let Some(first) = text.get_mut(..1)
        {
            first.make_ascii_uppercase();
        }
        text
    }
}
