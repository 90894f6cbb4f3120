//! Reading folders, several at a time.

use std::io;
use std::path::Path;

use crate::checkpoint::entry::Kind;
use crate::checkpoint::generated::{is_own, is_vcs_folder};
use crate::checkpoint::name::Name;
use crate::checkpoint::parallel::in_parallel;
use crate::sys::files::if_present;
use crate::sys::platform::{self, Stat};

const FOLDERS_FOR_A_THREAD: usize = 8;

#[derive(Clone, Copy)]
pub enum Item {
    Folder,
    Content(Kind, Stat),
    Special,
    Unreadable,
}

#[derive(Default)]
pub struct Listing {
    /// Sorted, and without `.git`, `.jj` and shipkit's own files.
    pub items: Vec<(Name, Item)>,
    pub is_repository: bool,
}

pub fn read_all(root: &Path, folders: &[Name]) -> Vec<io::Result<Listing>> {
    let read_some = |folders: &[Name]| folders.iter().map(|folder| read(root, folder)).collect::<Vec<_>>();
    in_parallel(folders, FOLDERS_FOR_A_THREAD, read_some).into_iter().flatten().collect()
}

fn read(root: &Path, folder: &Name) -> io::Result<Listing> {
    let mut listing = Listing::default();
    for entry in root.join(folder.path()).read_dir()? {
        let entry = entry?;
        let name = entry.file_name();
        if is_vcs_folder(&name) {
            listing.is_repository = true;
        } else if !is_own(&name) {
            let item = if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                Some(Item::Folder)
            } else {
                if_present(entry.metadata()).map_or(Some(Item::Unreadable), |found| found.as_ref().map(Item::of))
            };
            listing.items.extend(item.map(|item| (folder.join(name.as_encoded_bytes()), item)));
        }
    }
    listing.items.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
    Ok(listing)
}

impl Item {
    fn of(metadata: &std::fs::Metadata) -> Self {
        let stat = platform::stat(metadata);
        if metadata.is_file() {
            Self::Content(Kind::File, stat)
        } else if metadata.is_symlink() {
            // A link's mode means nothing, and differs between systems.
            Self::Content(Kind::Link, Stat { mode: 0, ..stat })
        } else if metadata.is_dir() {
            Self::Folder
        } else {
            Self::Special
        }
    }
}
