//! The lists under `words/`, each read on first use.

use std::sync::LazyLock;

use ctxmem_text::WordLists;

pub(crate) const TOOLS: WordLists = WordLists::new(include_str!("../words/tools.txt"));
pub(crate) const COMMANDS: WordLists = WordLists::new(include_str!("../words/commands.txt"));
pub(crate) const SCORER: WordLists = WordLists::new(include_str!("../words/scorer.txt"));
const TEXT: WordLists = WordLists::new(include_str!("../words/text.txt"));

macro_rules! lists {
    ($($name:ident = $entries:expr;)+) => {
        $(pub(crate) static $name: LazyLock<Vec<&str>> = LazyLock::new(|| $entries.collect());)+

        #[test]
        fn every_list_is_in_its_file() {
            $(assert!(!$name.is_empty(), stringify!($name));)+
        }
    };
}

lists! {
    SILENT_SUCCESS = TOOLS.words("silent_success");
    PATH_KEYS = TOOLS.words("path_keys");
    COMMAND_KEYS = TOOLS.words("command_keys");
    FOLDER_KEYS = TOOLS.words("folder_keys");
    PATCH_KEYS = TOOLS.words("patch_keys");
    OLD_TEXT_KEYS = TOOLS.words("old_text_keys");
    NEW_TEXT_KEYS = TOOLS.words("new_text_keys");
    WHOLE_FILE_KEYS = TOOLS.words("whole_file_keys");
    TASK_LIST_KEYS = TOOLS.words("task_list_keys");
    TASK_ID_KEYS = TOOLS.words("task_id_keys");
    REFUSALS = TOOLS.lines("refusals");
    FAILURES = TOOLS.lines("failures");
    READ_ONLY = COMMANDS.phrases("read_only");
    LAUNCHERS = COMMANDS.phrases("launchers");
    TASK_RUNNERS = COMMANDS.phrases("task_runners");
    INJECTED_TAGS = TEXT.words("injected_tags");
    REQUEST_TAGS = TEXT.words("request_tags");
    LOG_LEVELS = TEXT.words("log_levels");
    ID_FIELDS = TEXT.words("id_fields");
    EXTENSIONS = TEXT.words("extensions");
    ERROR_CUES = TEXT.lines("error_cues");
    CHECK_FAILURES = TEXT.lines("check_failures");
}
