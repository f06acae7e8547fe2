//! Work done ahead on a second thread, while a long history is read for the first time.

use std::sync::LazyLock;
use std::thread;

use crate::types::options::Options;

/// With less text than this, starting a thread costs about what it saves.
const MIN_BYTES: usize = 64_000;

static HAS_SECOND_CORE: LazyLock<bool> =
    LazyLock::new(|| thread::available_parallelism().is_ok_and(|cores| cores.get() > 1));

/// Whether reading `texts` is worth a thread.
pub(crate) fn pays_for<'a>(options: &Options, texts: impl Iterator<Item = &'a str>) -> bool {
    let is_long = || texts.map(str::len).sum::<usize>() > MIN_BYTES;
    options.second_thread && is_long() && *HAS_SECOND_CORE
}

/// Runs `main` with `ahead` beside it. If no thread can be had, `ahead` is left undone, so it may
/// only fill caches.
pub(crate) fn beside<T>(ahead: impl FnOnce() + Send, main: impl FnOnce() -> T) -> T {
    thread::scope(|scope| {
        _ = thread::Builder::new().spawn_scoped(scope, ahead);
        main()
    })
}
