//! A call from Python, conversion included, beside the same fit in Rust and beside LangChain.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::Path;

use anyhow::{Result, ensure};
use comfy_table::Table;
use ctxmem_context::strategy::by_name;
use ctxmem_context::{Message, Settings};
use serde_json::json;

use super::peer::Peer;
use super::texts::{self, BUDGET};
use super::timing::{ROUNDS, medians, ratio, timed};
use super::turns::fit_cold;

/// `built` is the folder with the package's native module.
pub(super) fn measure(
    built: &Path,
    history: &[Message],
    peer: &mut Peer,
    table: &mut Table,
) -> Result<()> {
    peer.hold(texts::as_json(history))?;
    let native = built.join(format!("{DLL_PREFIX}_native{DLL_SUFFIX}"));
    peer.send(&json!({"native": native}))?;
    for name in ["managed", "truncate"] {
        let settings = Settings::new(BUDGET).with_strategy(by_name(name)?);
        let [python, rust, trim] = medians(ROUNDS, || {
            let (mut fitter, fitting) = fit_cold(&settings, history)?;
            let (called, sent) = (peer.time(name)?, fitter.fit()?.messages.len());
            ensure!(
                called.result == sent,
                "Python and Rust give different contexts"
            );
            // The call from Python frees its fitter too.
            let freeing = timed(|| drop(fitter)).1;
            Ok([
                called.seconds,
                fitting + freeing,
                peer.time("trim")?.seconds,
            ])
        })?;
        let work = format!("`{name}` from Python");
        table.add_row(ratio(&work, python, "the same in Rust", rust));
        table.add_row(ratio(&work, python, "LangChain's `trim_messages`", trim));
    }
    Ok(())
}
