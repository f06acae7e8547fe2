//! The trait that every strategy implements.

use std::sync::Arc;

use super::view::View;
use crate::need::Stop;
use crate::types::draft::Draft;

/// Chooses what a context holds. The budget, a valid order and the receipt are seen to afterwards.
///
/// ```
/// use ctxmem_context::{Draft, Fitter, Message, Settings, Stop, Strategy, View};
///
/// /// The first message, and as many of the newest as fit.
/// struct HeadAndTail;
///
/// impl Strategy for HeadAndTail {
///     fn name(&self) -> &str {
///         "head-and-tail"
///     }
///
///     fn draft(&self, view: &mut View) -> Result<Draft, Stop> {
///         let end = view.message_count();
///         let room = view.room().saturating_sub(view.cost(0..1));
///         let fits = (1..end).rev().take_while(|&start| view.cost(start..end) <= room);
///         Ok(Draft::new().keep(0..1).keep(fits.last().unwrap_or(end)..end))
///     }
/// }
///
/// let mut fitter = Fitter::new(Settings::new(40).with_strategy(HeadAndTail));
/// fitter.extend((1..=20).map(|n| Message::user(format!("Message {n}"))));
/// let context = fitter.fit()?;
/// assert_eq!(context.messages[0].text(), "Message 1");
/// assert_eq!(context.messages[1].text(), "Message 17");
/// # Ok::<(), ctxmem_context::Error>(())
/// ```
pub trait Strategy: Send + Sync {
    /// The name on the receipt.
    fn name(&self) -> &str;

    /// Chooses messages and notes that together spend at most [`View::room`].
    fn draft(&self, view: &mut View) -> Result<Draft, Stop>;

    /// Whether a draft of a history that is over the budget [searches](View::search) it. A long one
    /// is then indexed while it is counted.
    fn searches(&self) -> bool {
        false
    }
}

impl Strategy for Arc<dyn Strategy> {
    fn name(&self) -> &str {
        self.as_ref().name()
    }

    fn draft(&self, view: &mut View) -> Result<Draft, Stop> {
        self.as_ref().draft(view)
    }

    fn searches(&self) -> bool {
        self.as_ref().searches()
    }
}
