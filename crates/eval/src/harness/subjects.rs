//! Which subject an arm stands for.

use crate::subject::engineered::Engineered;
use crate::subject::fitted::Fitted;
use crate::subject::peer::{self, Versions};
use crate::subject::stored::Stored;
use crate::subject::{Parts, Subject};
use crate::{Arm, Error};

/// Why the arm cannot run here, if it cannot. A peer that can run adds its versions to `packages`.
pub(super) async fn skip_reason(
    arm: &Arm,
    is_offline: bool,
    packages: &mut Versions,
) -> Option<String> {
    if let Some(adapter) = &arm.peer {
        let checked = peer::check(adapter, is_offline).await;
        return checked.map(|versions| packages.extend(versions)).err();
    }
    if is_offline && arm.store.is_some_and(|store| store.needs_model()) {
        return Some("it learns with a model, and there is none".into());
    }
    None
}

/// A new subject, for one case.
pub(super) async fn start(arm: &Arm, parts: Parts) -> Result<Box<dyn Subject>, Error> {
    if let Some(adapter) = &arm.peer {
        return Ok(Box::new(peer::Peer::start(adapter, parts).await));
    }
    if let Some(options) = arm.store {
        return Ok(Box::new(Stored::new(options, parts).await?));
    }
    if let Some(practices) = &arm.practices {
        return Ok(Box::new(Engineered::new(practices, parts)));
    }
    Ok(Box::new(Fitted::new(parts)))
}
