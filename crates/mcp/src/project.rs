//! Which project a folder belongs to.

use std::fs;
use std::path::{Path, PathBuf};

/// The name of the project that `folder` belongs to.
///
/// It is the path of the repository's main working tree, from any of its worktrees and sub-folders.
/// A folder in no git repository is a project of its own. Only files are read: git is not run.
pub fn project_of(folder: &Path) -> String {
    let tree = working_tree(folder);
    main_tree(&tree).unwrap_or(tree).display().to_string()
}

/// The top of the git working tree that holds `folder`, or else `folder`.
pub(crate) fn working_tree(folder: &Path) -> PathBuf {
    let home = std::env::home_dir().map(|home| resolved(&home));
    working_tree_below(&resolved(folder), home.as_deref())
}

/// A repository of dotfiles in the home folder must not make one project of all that is under it.
fn working_tree_below(folder: &Path, home: Option<&Path>) -> PathBuf {
    let mut above = folder.ancestors().take_while(|&above| Some(above) != home);
    let tree = above.find(|above| above.is_absolute() && above.join(".git").exists());
    tree.unwrap_or(folder).to_owned()
}

/// `path` without links, or as it is if it is gone.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// A linked worktree's `.git` is a file. It names a folder whose `commondir` leads to the
/// repository. A submodule has such a file too, but no `commondir`.
fn main_tree(tree: &Path) -> Option<PathBuf> {
    let link = fs::read_to_string(tree.join(".git")).ok()?;
    let own = tree.join(link.strip_prefix("gitdir:")?.trim());
    let common = fs::read_to_string(own.join("commondir")).ok()?;
    let mut common = own.join(common.trim()).canonicalize().ok()?;
    // A bare repository has no main tree, and stands for itself.
    if common.ends_with(".git") {
        common.pop();
    }
    Some(common)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_in_the_home_folder_claims_nothing_under_it() {
        let home = tempfile::tempdir().unwrap();
        let (home, notes) = (home.path(), home.path().join("notes"));
        fs::create_dir(home.join(".git")).unwrap();
        assert_eq!(working_tree_below(&notes, Some(home)), notes);
        assert_eq!(working_tree_below(home, Some(home)), home);
        assert_eq!(working_tree_below(&notes, None), home);
    }
}
