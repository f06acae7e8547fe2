//! Checkpoints, and the ways to go on after a restart.

use ctxmem_store::Store;

use super::Stored;
use super::options::Restart;
use crate::Error;

const CHECKPOINT: &str = "mark";

impl Stored {
    pub(super) async fn checkpoint(&self) -> Result<(), Error> {
        let conversation = self.conversation().await?;
        conversation.checkpoint(Some(CHECKPOINT)).await?;
        Ok(())
    }

    pub(super) async fn restart(&mut self) -> Result<(), Error> {
        // The session is dropped and not closed, as when a program is killed.
        self.session = None;
        // Lets go of the file before it is opened again.
        self.store = Store::in_memory().await?;
        self.store = self.options.open(self.folder.path()).await?;

        let user = self.store.user(&self.user)?;
        let mut original = self.conversation.clone();
        let next = format!("{original}-next");
        match self.options.restart {
            Restart::Resume | Restart::Lose => {}
            Restart::Separate => self.conversation = next,
            Restart::Back => {
                let conversation = user.open(&original).await?;
                original = conversation.go_back(CHECKPOINT).await?.set_aside;
            }
            Restart::Fork => {
                let conversation = user.open(&original).await?;
                conversation.fork(Some(CHECKPOINT), Some(&next)).await?;
                self.conversation = next;
            }
        }
        self.original = Some((self.user.clone(), original));
        Ok(())
    }

    pub(super) async fn visit_original(&mut self) -> Result<(), Error> {
        match self.original.clone() {
            Some((user, conversation)) => self.enter(user, conversation).await,
            None => Ok(()),
        }
    }
}
