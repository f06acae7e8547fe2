//! Several calls that are stored together or not at all.

use std::sync::Arc;

use super::account::Account;
use crate::database::OpenWrite;
use crate::{Result, User};

/// Makes one write of all the calls to [`user`](Self::user) and to the handles that come from it.
/// If it is dropped without a commit, or a write in it fails, nothing is stored.
///
/// From its first call on it holds the write lock. So keep it short, and use no other handle on the
/// store until it ends, since that would wait for it. After the commit its handles are ordinary
/// ones.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> ctxmem_store::Result<()> {
/// let user = ctxmem_store::Store::in_memory().await?.user("ada")?;
/// let transaction = user.transaction()?;
/// let talk = transaction.user().create(Some("trip")).await?;
/// talk.set_project(Some("travel")).await?;
/// transaction.commit().await?;
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
#[must_use]
pub struct Transaction {
    user: User,
    /// `None` once it is committed.
    write: Option<Arc<OpenWrite>>,
    is_nested: bool,
}

impl User {
    /// Starts a transaction. Inside another one, it is a part of that.
    pub fn transaction(&self) -> Result<Transaction> {
        let outer = self.0.database.open_write();
        let (database, write) = match outer {
            Some(outer) => (self.0.database.clone(), outer.clone()),
            None => self.0.database.begin()?,
        };
        let name = self.0.name.clone();
        Ok(Transaction {
            user: Self(Account { database, name }),
            write: Some(write),
            is_nested: outer.is_some(),
        })
    }
}

impl Transaction {
    /// The user, as seen from inside the transaction.
    pub fn user(&self) -> &User {
        &self.user
    }

    /// Stores all that was written.
    pub async fn commit(mut self) -> Result<()> {
        match self.write.take() {
            Some(write) if !self.is_nested => write.commit().await,
            _ => Ok(()),
        }
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if let Some(write) = &self.write {
            write.roll_back();
        }
    }
}
