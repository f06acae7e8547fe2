//! What stays in every context of a transcript.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use ctxmem_engine::options::FitOptions;

use crate::files;

#[derive(Args)]
#[command(next_help_heading = "Keeping")]
pub(crate) struct PinFlags {
    /// A file with the working state, which every context starts with
    #[arg(long, value_name = "FILE")]
    pub state: Option<PathBuf>,
    /// Messages that always stay, counted from 1, such as 3,17
    #[arg(long, value_name = "NUMBERS", value_delimiter = ',')]
    pin: Vec<usize>,
}

impl PinFlags {
    /// `options` with the state and the pins.
    pub(crate) fn add_to(&self, options: FitOptions) -> Result<FitOptions> {
        Ok(FitOptions {
            state: self.state.as_deref().map(files::text).transpose()?,
            pin: self.pin.clone(),
            ..options
        })
    }
}
