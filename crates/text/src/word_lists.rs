//! The one syntax of the workspace's word-list files.

/// A file of named lists. A line `[name]` opens a list, and each line after it is an entry. Blank
/// lines and lines that start with `#` are skipped.
///
/// ```
/// use ctxmem_text::WordLists;
///
/// let file = WordLists::new("# Greetings.\n[words]\nhi hello\n\n[phrases]\ngood day\n");
/// assert!(file.words("words").eq(["hi", "hello"]));
/// assert!(file.lines("phrases").eq(["good day"]));
/// ```
#[derive(Debug, Clone, Copy)]
pub struct WordLists(&'static str);

impl WordLists {
    /// The lists in `file`, which is read anew on each call: keep what you build from it.
    pub const fn new(file: &'static str) -> Self {
        Self(file)
    }

    /// Every entry with the name of its list, in the file's order.
    pub fn entries(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let mut list = "";
        self.0.lines().filter_map(move |line| {
            if let Some(name) = heading(line) {
                list = name;
                return None;
            }
            (!line.is_empty() && !line.starts_with('#')).then_some((list, line))
        })
    }

    /// The entries of one list, untrimmed, such as patterns or rows.
    pub fn lines(self, name: &str) -> impl Iterator<Item = &'static str> {
        self.entries()
            .filter_map(move |(list, line)| (list == name).then_some(line))
    }

    /// The words in the entries of one list.
    pub fn words(self, name: &str) -> impl Iterator<Item = &'static str> {
        self.lines(name).flat_map(str::split_whitespace)
    }

    /// The comma-separated phrases in the entries of one list.
    pub fn phrases(self, name: &str) -> impl Iterator<Item = &'static str> {
        self.lines(name)
            .flat_map(|line| line.split(',').map(str::trim))
    }
}

/// Only a plain name counts, since a regular expression may stand in brackets too.
fn heading(line: &str) -> Option<&str> {
    let name = line.strip_prefix('[')?.strip_suffix(']')?;
    let is_plain = |c: char| c.is_ascii_lowercase() || matches!(c, '_' | '-');
    name.chars().all(is_plain).then_some(name)
}
