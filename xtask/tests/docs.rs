//! The manual against the tree.

use std::fs;
use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The Markdown files in `docs`.
fn pages() -> Vec<PathBuf> {
    let entries = root().join("docs").read_dir().unwrap();
    entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .collect()
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let title = heading.trim_start_matches('#').trim().to_lowercase();
    let kept: String = title
        .chars()
        .filter(|&character| character.is_alphanumeric() || " -_".contains(character))
        .collect();
    kept.replace(' ', "-")
}

fn has_heading(page: &Path, wanted_anchor: &str) -> bool {
    let text = fs::read_to_string(page).unwrap();
    text.lines()
        .any(|line| line.starts_with('#') && anchor(line) == wanted_anchor)
}

/// The targets of a page's links to files of this repository.
fn local_links(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    // Code is left out, since a call such as `kernels[0](x)` looks like a link.
    let prose: String = text.split('`').step_by(2).collect();
    let mut links = Vec::new();
    for after_label in prose.split("](").skip(1) {
        let target = after_label.split(')').next().unwrap();
        if !target.contains("://") {
            links.push(target.to_owned());
        }
    }
    links
}

#[test]
fn every_link_has_its_file_and_heading() {
    let mut all_pages = pages();
    all_pages.push(root().join("README.md"));
    for page in all_pages {
        for link in local_links(&page) {
            let (file, heading) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            assert!(target.exists(), "{page:?}: {link} leads to no file");
            if !heading.is_empty() {
                assert!(
                    has_heading(&target, heading),
                    "{page:?}: {link} leads to no heading"
                );
            }
        }
    }
}

#[test]
fn the_readme_lists_every_page() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    for page in pages() {
        let link = format!("(docs/{})", page.file_name().unwrap().display());
        assert!(readme.contains(&link), "{link}");
    }
}
