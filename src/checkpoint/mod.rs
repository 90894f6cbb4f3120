//! Byte-exact checkpoints of a working tree, kept outside the user's repository.
//!
//! The first checkpoint lists every file, and is the *base*. Each later one is a manifest of the paths that differ
//! from it, so that cost does not grow with the number of checkpoints. shipkit walks the tree itself and reads only
//! the files whose `lstat` changed. git is asked which new paths are ignored, and stores new content as raw blobs.
//! Committed content is borrowed from the user's objects, which are only ever read. Trees are built only for a diff.
//!
//! A checkpoint holds files and links. It does not hold empty folders, the modes of folders, owners or extended
//! attributes. Paths are relative to [`Store::root`].
//!
//! The store's folder, in version 1:
//!
//! | Path | Holds |
//! |---|---|
//! | `store.json` | The version, what is covered, whose objects are borrowed, and the first checkpoint. Written last |
//! | `base` | The first checkpoint's files, as `base.rs` describes. Never rewritten |
//! | `files/DIGEST` | A manifest: JSON pairs of a path and its entry, or `null` for a deleted file. A long one is `{"parts": [DIGEST…]}` |
//! | `notes/DIGEST` | HEAD, the branch and what was left out, as JSON |
//! | `cache.json` | The `lstat` of files that changed since the base. Safe to delete |
//! | `git/` | A bare repository with the blobs. It has no refs, so `git gc` must never run in it |
//! | `restore.json` | The intent of a restore that is under way or was cut short |
//! | `lock` | Held while a checkpoint is taken or restored |

mod base;
mod borrow;
mod compare;
mod content_id;
mod diff;
mod entry;
mod generated;
mod import;
mod manifest;
mod name;
mod objects;
mod parallel;
mod repository;
mod restore;
mod revert;
mod scan;
mod scope;
mod store;
mod take;
mod writers;

pub use compare::LeftOutChange;
pub use diff::DiffFormat;
pub use entry::{Change, Checkpoint, Entry, Head, Kind, Reason, Tracking};
pub use generated::{is_generated, is_own, is_vcs_folder};
pub use repository::head;
pub use restore::{Conflict, Conflicts, Recovery};
pub use scope::work_tree;
pub use store::Store;

#[cfg(all(test, unix))]
mod tests;
