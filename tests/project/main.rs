//! The project's own rules: its docs are true, its imports point one way, and stored records keep opening.

#![cfg(unix)]

mod docs;
mod flags;
mod layers;
mod links;
mod meter;
mod stored;
mod stored_checkpoints;
mod tutorial;

use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The files below `folder` that end in `extension`, with their text.
fn files_in(folder: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let paths = walkdir::WalkDir::new(root().join(folder))
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let paths = paths.filter(|path| path.extension().is_some_and(|found| found == extension));
    let files: Vec<_> = paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect();
    assert!(!files.is_empty(), "{folder} has no .{extension} file");
    files
}

/// The manual's pages, with their text.
fn pages() -> Vec<(PathBuf, String)> {
    [files_in("README.md", "md"), files_in("docs", "md")].concat()
}

/// Each fenced block's language and text, in order.
fn code_blocks(page: &str) -> Vec<(String, String)> {
    let mut blocks = Vec::new();
    let mut events = Parser::new(page);
    while let Some(event) = events.next() {
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) = event {
            let text = events
                .by_ref()
                .map_while(|event| if let Event::Text(text) = event { Some(text.into_string()) } else { None });
            blocks.push((language.into_string(), text.collect()));
        }
    }
    blocks
}
