//! A filter as SQL.

use crate::database::{Bind, Connection, Value, stamp};
use crate::records::filter::Standing;
use crate::tables::conversations;
use crate::tables::users::Owner;
use crate::{Filter, Order, Result, Scope};

/// A condition on the table `memories`. Its text is made of constants, and all else is bound.
pub(super) struct Selection {
    pub(super) condition: String,
    values: Vec<Box<dyn Bind>>,
    /// The index that leaves the fewest rows to look at, if the filter is narrow.
    narrow_index: Option<&'static str>,
    has_kind: bool,
}

impl Selection {
    pub(super) fn new(db: &Connection, owner: Owner, filter: &Filter) -> Result<Self> {
        let mut selection = Self {
            condition: "memories.owner = ?".into(),
            values: vec![Box::new(owner)],
            narrow_index: None,
            has_kind: filter.kind.is_some(),
        };
        // Comparing with the null of an unknown conversation matches nothing.
        let conversation = |name: Option<&String>| -> Result<Box<dyn Bind>> {
            let id = name
                .map(|name| conversations::find(db, owner, name))
                .transpose()?;
            Ok(Box::new(id.flatten()))
        };
        // From the broadest index to the narrowest, since the last one counts.
        let now = Box::new(stamp(filter.now));
        match filter.standing {
            Standing::Any => {}
            Standing::Expired => selection.and_by("memories_by_expiry", "expires <= ?", [now]),
            Standing::Current => {
                selection.and(
                    "superseded_by IS NULL AND (expires IS NULL OR expires > ?)",
                    [now],
                );
            }
        }
        if let Some(kind) = filter.kind {
            selection.and("kind = ?", [Box::new(kind)]);
        }
        if let Some(reach) = &filter.reach {
            selection.and(
                "(project IS NULL AND conversation IS NULL OR project = ? OR conversation = ?)",
                [
                    Box::new(reach.project.clone()),
                    conversation(reach.conversation.as_ref())?,
                ],
            );
        }
        match &filter.scope {
            None => {}
            Some(Scope::User) => selection.and("project IS NULL AND conversation IS NULL", []),
            Some(Scope::Project(name)) => {
                selection.and_by(
                    "memories_by_project",
                    "project = ?",
                    [Box::new(name.clone())],
                );
            }
            Some(Scope::Conversation(name)) => {
                let id = conversation(Some(name))?;
                selection.and_by("memories_by_conversation", "conversation = ?", [id]);
            }
        }
        match filter.pinned {
            None => {}
            Some(false) => selection.and("NOT pinned", []),
            Some(true) => selection.and_by("memories_pinned", "pinned", []),
        }
        for (name, value) in filter.metadata.iter() {
            let bare = value.as_str().map_or(value.to_string(), str::to_owned);
            let quoted = serde_json::Value::from(bare.as_str()).to_string();
            selection.and(
                "EXISTS (SELECT 1 FROM memory_metadata AS fields WHERE fields.owner = memories.owner
                     AND fields.memory = memories.id AND name = ? AND json IN (?, ?))",
                [Box::new(name.to_owned()), Box::new(bare), Box::new(quoted)],
            );
        }
        Ok(selection)
    }

    fn and<const N: usize>(&mut self, condition: &str, values: [Box<dyn Bind>; N]) {
        self.condition = format!("{} AND {condition}", self.condition);
        self.values.extend(values);
    }

    fn and_by<const N: usize>(
        &mut self,
        index: &'static str,
        condition: &str,
        values: [Box<dyn Bind>; N],
    ) {
        self.narrow_index = Some(index);
        self.and(condition, values);
    }

    /// `FROM … WHERE …`, through the best index. With no statistics, SQLite would choose by the
    /// order alone.
    pub(super) fn rows(&self, order: Option<Order>) -> String {
        let index = self.narrow_index.or(match (order, self.has_kind) {
            (Some(Order::MostImportant), true) => Some("memories_by_kind_and_importance"),
            (_, true) => Some("memories_by_kind"),
            (Some(Order::MostImportant), false) => Some("memories_by_importance"),
            (Some(Order::LeastRecentlyUsed), false) => Some("memories_by_use"),
            (Some(Order::Newest | Order::Oldest), false) => Some("memories_by_age"),
            (None, false) => None,
        });
        let index = index.map(|index| format!("INDEXED BY {index}"));
        format!(
            "FROM memories {} WHERE {}",
            index.unwrap_or_default(),
            self.condition
        )
    }

    /// The condition's values, and then those of the placeholders after it.
    pub(super) fn params<'a>(&'a self, later: &[Value<'a>]) -> Vec<Value<'a>> {
        let own = self.values.iter().map(|value| (**value).value());
        own.chain(later.iter().copied()).collect()
    }
}
