//! Running transactions on one user's data.

use std::sync::Arc;

use crate::Result;
use crate::database::{Connection, Database};
use crate::tables::users::{self, Owner};

/// The user's id is looked up in each transaction, since the user may be created or deleted
/// meanwhile.
#[derive(Clone, Debug)]
pub(super) struct Account {
    pub database: Database,
    pub name: Arc<str>,
}

impl Account {
    pub(super) async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection, Owner) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let name = self.name.clone();
        let work = move |db: &_| work(db, users::find(db, &name)?);
        self.database.read(work).await
    }

    pub(super) async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection, Owner) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let name = self.name.clone();
        let work = move |db: &_| work(db, users::find(db, &name)?);
        self.database.write(work).await
    }

    /// A write that creates the user if it is their first.
    pub(super) async fn add<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection, Owner) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let name = self.name.clone();
        let work = move |db: &_| work(db, users::ensure(db, &name)?);
        self.database.write(work).await
    }
}
