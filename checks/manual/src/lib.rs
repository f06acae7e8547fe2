//! The manual's pages as doc comments, so that `cargo test` runs their Rust examples.

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/guides/rust.md")]
struct RustGuide;

#[cfg(test)]
mod tests {
    use std::path::Path;

    fn pages_with_rust(folder: &Path, found: &mut Vec<String>) {
        for entry in folder.read_dir().unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                pages_with_rust(&path, found);
            } else if std::fs::read_to_string(&path).is_ok_and(|page| page.contains("```rust")) {
                found.push(path.to_str().unwrap().replace('\\', "/"));
            }
        }
    }

    #[test]
    fn every_page_with_a_rust_example_is_included() {
        let mut pages = Vec::new();
        pages_with_rust(Path::new("../../docs"), &mut pages);
        assert!(!pages.is_empty());
        for page in pages {
            let included = format!("include_str!(\"../{page}\")");
            assert!(include_str!("lib.rs").contains(&included), "{page}");
        }
    }
}
