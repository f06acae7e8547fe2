//! What a message needs of those before it.

use serde::{Deserialize, Serialize};

/// How a message depends on earlier ones, beyond a result's need for the call just before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tie {
    /// It does not.
    #[default]
    None,
    /// It stays or goes with the message before it, as the steps of a hosted program do. A result
    /// with this tie is valid even if no call for it can be seen.
    Previous,
    /// It is the result of an asynchronous call, which may stand any number of turns back.
    AsyncCall,
}
