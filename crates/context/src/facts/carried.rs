//! The entries of an earlier fit or hand-off, which compete for room again.
//!
//! They reach us only as text, so this is the one place that reads an entry back.

use ctxmem_extract::log::Kind;
use ctxmem_extract::{Digest, Place};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::turns;
use crate::Handle;
use crate::frame::Heading;

const MAX_DATE_BYTES: usize = "2026-03-10 Tue".len();

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Carried {
    /// The message that held the frame.
    pub holder: Option<Handle>,
    /// By place, the handle that each entry of the log had. A bare number is dropped, since it would
    /// name the wrong message here.
    pub handles: Vec<Option<String>>,
    /// Entries of the log that nobody spoke, such as calls.
    pub calls: Vec<(Place, String)>,
    /// The state of the work as it was.
    pub state: Vec<String>,
}

impl Carried {
    /// What was spoken goes into `digest`, as if it were said again.
    pub(super) fn read<'a>(
        entries: impl Iterator<Item = &'a (Heading, String)>,
        holder: Option<Handle>,
        digest: &mut Digest,
    ) -> Self {
        let mut carried = Self {
            holder,
            ..Self::default()
        };
        let mut day = None;
        for (heading, entry) in entries {
            match (heading, date(entry)) {
                (Heading::Work, _) => carried.state.push(entry.clone()),
                (Heading::Log, Some(date)) => day = Some(date),
                (Heading::Log, None) => carried.read_entry(entry, day, digest),
                _ => {}
            }
        }
        carried
    }

    pub(super) fn len(&self) -> usize {
        self.handles.len()
    }

    fn read_entry(&mut self, entry: &str, day: Option<Date>, digest: &mut Digest) {
        let place = Place {
            day,
            ..Place::at(self.len())
        };
        let cited = entry
            .split_once(' ')
            .filter(|(first, _)| first.parse::<Handle>().is_ok());
        let handle = cited
            .map(|(handle, _)| handle)
            .filter(|handle| handle.contains('.'));
        self.handles.push(handle.map(String::from));
        let entry = cited.map_or(entry, |(_, rest)| rest).replace("\n  ", "\n");
        if entry.ends_with(turns::REQUEST_BELOW) {
            return;
        }
        match turns::read_line(&entry) {
            Some((Kind::Request, name, text)) => digest.user(place, name, text),
            Some((kind, name, text)) => digest.record(place, name, kind, text),
            None => self.calls.push((place, entry)),
        }
    }
}

fn date(entry: &str) -> Option<Date> {
    let is_alone = entry.len() <= MAX_DATE_BYTES;
    entry.split(' ').next().filter(|_| is_alone)?.parse().ok()
}
