//! A filter as SQL.

use crate::database::{Bind, Connection, Value, stamp};
use crate::records::filter::Standing;
use crate::tables::conversations;
use crate::tables::users::Owner;
use crate::{Filter, Order, Result, Scope};

const HAS_FIELD: &str = "EXISTS (SELECT 1 FROM memory_metadata AS fields
    WHERE fields.owner = memories.owner AND fields.memory = memories.id AND name = ? AND json IN (?, ?))";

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
        let mut query = Self {
            condition: "memories.owner = ?".into(),
            values: vec![Box::new(owner)],
            narrow_index: None,
            has_kind: filter.kind.is_some(),
        };
        // From the broadest index to the narrowest, since the last one counts.
        if filter.standing == Standing::Current {
            let condition = "superseded_by IS NULL AND (expires IS NULL OR expires > ?)";
            query.and(condition).bind(stamp(filter.now));
        } else if filter.standing == Standing::Expired {
            query.and("expires <= ?").bind(stamp(filter.now));
            query.narrow_index = Some("memories_by_expiry");
        }
        if let Some(kind) = filter.kind {
            query.and("kind = ?").bind(kind);
        }
        // The id of an unknown conversation is null, which equals nothing.
        if let Some(reach) = &filter.reach {
            let id = conversations::find_if_given(db, owner, reach.conversation.as_deref())?;
            let condition =
                "(project IS NULL AND conversation IS NULL OR project = ? OR conversation = ?)";
            query.and(condition).bind(reach.project.clone()).bind(id);
        }
        match &filter.scope {
            None => {}
            Some(Scope::User) => {
                query.and("project IS NULL AND conversation IS NULL");
            }
            Some(Scope::Project(name)) => {
                query.and("project = ?").bind(name.clone());
                query.narrow_index = Some("memories_by_project");
            }
            Some(Scope::Conversation(name)) => {
                let id = conversations::find(db, owner, name)?;
                query.and("conversation = ?").bind(id);
                query.narrow_index = Some("memories_by_conversation");
            }
        }
        if filter.pinned == Some(true) {
            query.and("pinned");
            query.narrow_index = Some("memories_pinned");
        } else if filter.pinned == Some(false) {
            query.and("NOT pinned");
        }
        for (name, value) in filter.metadata.iter() {
            let bare = value.as_str().map_or(value.to_string(), str::to_owned);
            let quoted = serde_json::Value::from(bare.as_str()).to_string();
            query
                .and(HAS_FIELD)
                .bind(name.to_owned())
                .bind(bare)
                .bind(quoted);
        }
        Ok(query)
    }

    fn and(&mut self, condition: &str) -> &mut Self {
        self.condition = format!("{} AND {condition}", self.condition);
        self
    }

    fn bind(&mut self, value: impl Bind + 'static) -> &mut Self {
        self.values.push(Box::new(value));
        self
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
        let hint = index.map_or(String::new(), |index| format!("INDEXED BY {index}"));
        format!("FROM memories {hint} WHERE {}", self.condition)
    }

    /// The condition's values, and then those of the placeholders after it.
    pub(super) fn params<'a>(&'a self, later: &[Value<'a>]) -> Vec<Value<'a>> {
        let own = self.values.iter().map(|value| (**value).value());
        own.chain(later.iter().copied()).collect()
    }
}
