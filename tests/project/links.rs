//! The manual's links lead somewhere, and every page can be reached.

use std::path::Path;

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::{files_in, pages, root};

fn links(page: &str) -> Vec<String> {
    let destination = |event| match event {
        Event::Start(Tag::Link { dest_url, .. }) => Some(dest_url.into_string()),
        _ => None,
    };
    Parser::new_ext(page, Options::ENABLE_TABLES).filter_map(destination).collect()
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let headings = Parser::new(page).into_offset_iter().filter_map(|(event, range)| {
        matches!(event, Event::Start(Tag::Heading { .. })).then(|| page[range].trim_start_matches('#').trim())
    });
    let is_dropped = |c: char| !c.is_alphanumeric() && !"-_".contains(c);
    headings.map(|heading| heading.to_lowercase().replace(' ', "-").replace(is_dropped, "")).collect()
}

fn leads_somewhere(from: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { from.into() } else { from.with_file_name(file) };
    let has_anchor = || anchors(&std::fs::read_to_string(&target).unwrap()).iter().any(|found| found == anchor);
    target.exists() && (anchor.is_empty() || has_anchor())
}

#[test]
fn every_relative_link_and_anchor_leads_somewhere() {
    let mut broken = Vec::new();
    for (path, page) in [pages(), files_in("CHANGELOG.md", "md")].concat() {
        for link in links(&page) {
            if !link.starts_with("https://") && !leads_somewhere(&path, &link) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn a_missing_page_or_heading_is_noticed() {
    let readme = root().join("README.md");
    assert!(leads_somewhere(&readme, "docs/safety.md#what-verified-proves"));
    for link in ["docs/nothing.md", "docs/safety.md#nothing", "#nothing"] {
        assert!(!leads_somewhere(&readme, link), "{link}");
    }
}

#[test]
fn the_readme_links_to_every_page() {
    let linked = links(include_str!("../../README.md"));
    for (path, _) in files_in("docs", "md") {
        assert!(linked.iter().any(|link| root().join(link) == path), "{}", path.display());
    }
}
