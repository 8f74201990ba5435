//! The manual holds together: its links lead somewhere, and the READMEs list its pages.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::repository;

const READMES: [&str; 2] = ["README.md", "README.zh-CN.md"];

#[test]
fn every_relative_link_and_anchor_resolves() {
    let (mut count, mut broken) = (0, Vec::new());
    for page in pages_in(repository()).into_iter().chain(pages_in(&repository().join("docs"))) {
        for link in links(&page).iter().filter(|link| !link.contains("://")) {
            count += 1;
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !anchor.is_empty() && !anchors(&target).iter().any(|known| known == anchor) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(count > 100 && broken.is_empty(), "of {count} links, these lead nowhere:\n{}", broken.join("\n"));
}

#[test]
fn both_readmes_link_to_every_page() {
    for readme in READMES {
        let links = links(&repository().join(readme));
        for page in pages_in(&repository().join("docs")) {
            let link = format!("docs/{}", page.file_name().unwrap().display());
            assert!(links.contains(&link), "{readme} has no link to {link}");
        }
    }
}

fn pages_in(folder: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|kind| kind == "md")).collect()
}

/// A page without its blocks of code.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

fn links(page: &Path) -> Vec<String> {
    prose(page).split("](").skip(1).map(|rest| rest.split(')').next().unwrap().to_owned()).collect()
}

/// The anchors that GitHub makes of a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|letter| letter.is_alphanumeric() || "-_".contains(*letter)).collect()
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}
