//! Lists the files of the web page, so that they are built in.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=web");
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("web");
    let mut list = String::from("&[\n");
    for file in files(&root)? {
        let name = file
            .strip_prefix(&root)?
            .to_string_lossy()
            .replace('\\', "/");
        writeln!(list, "({name:?}, include_bytes!({file:?})),")?;
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("web.rs"), list + "]")?;
    Ok(())
}

fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        match entry.path() {
            _ if entry.file_name().to_string_lossy().starts_with('.') => {}
            path if path.is_dir() => found.extend(files(&path)?),
            path => found.push(path),
        }
    }
    found.sort();
    Ok(found)
}
