//! Remembers the protected files as they were when a loop started, and names those that have changed since.

mod ignored;
mod tampering;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};

use self::ignored::unignored_sources;
pub use self::tampering::{Tampered, blame_the_check, named};
use super::guard::{Guard, Part, Pattern, is_test_file};
use super::tree;
use crate::sys::files::{if_present, read_limited, slashed};
use crate::sys::platform;
use crate::text::decode;
use crate::text::digest::Digest;

const LARGEST_MANIFEST_MEGABYTES: u64 = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProtectedFiles {
    items: Vec<Item>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    vacancies: Vec<Vacancy>,
    /// Where the vacancies are. Kept apart, since an item for each name in each folder would be too many.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    folders: Vec<Name>,
    /// The files that a linter would pass over if git ignored them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unignored: Vec<Name>,
}

/// Settings that may not appear in a new file of this name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Vacancy {
    name: String,
    part: Part,
    /// The files of this name that were there at the start.
    taken: BTreeSet<Name>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Item {
    file: Name,
    part: Part,
    /// `None` for what was missing, and must stay so.
    digest: Option<Digest>,
}

/// A path from the project's top. JSON cannot hold one that is not UTF-8 as text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
enum Name {
    Text(String),
    Bytes(Vec<u8>),
}

impl Name {
    fn of(path: &Path) -> Self {
        match path.to_str() {
            Some(_) => Self::Text(slashed(path)),
            None => Self::Bytes(path.as_os_str().as_encoded_bytes().into()),
        }
    }

    fn path(&self) -> PathBuf {
        match self {
            Self::Text(text) => text.into(),
            Self::Bytes(bytes) => platform::path_from_bytes(bytes),
        }
    }
}

impl ProtectedFiles {
    /// Fails if one of the user's own patterns matches nothing, since that is a slip that would protect nothing.
    pub fn take(root: &Path, guards: &[Guard]) -> Result<Self> {
        let needs_listing = guards.iter().any(|guard| !matches!(guard, Guard::Exact { .. }));
        let sources = if needs_listing { tree::sources(root)? } else { Vec::new() };
        let sources: Vec<_> = sources.into_iter().map(|path| (slashed(&path), path)).collect();
        let mut wanted = BTreeMap::<Name, BTreeSet<&Part>>::new();
        let mut baseline = Self::default();
        for guard in guards {
            let (files, part) = baseline.cover(root, guard, &sources)?;
            for file in files {
                wanted.entry(Name::of(&file)).or_default().insert(part);
            }
        }
        for (file, parts) in wanted {
            for part in parts {
                match digest(&root.join(file.path()), part) {
                    Ok(digest) => baseline.items.push(Item { file: file.clone(), part: part.clone(), digest }),
                    Err(error) if *part == Part::Whole => {
                        return Err(error).with_context(|| format!("cannot protect {}", file.path().display()));
                    }
                    // A manifest that cannot be parsed defines nothing yet, and fixing it may be the task.
                    Err(_) => {}
                }
            }
        }
        Ok(baseline)
    }

    /// How many existing files are protected, wholly or in part.
    pub fn len(&self) -> usize {
        self.files().len()
    }

    pub fn files(&self) -> BTreeSet<PathBuf> {
        self.items.iter().filter(|item| item.digest.is_some()).map(|item| item.file.path()).collect()
    }

    /// Takes each file as it is now.
    pub fn rebase_all(&mut self, root: &Path) {
        for item in &mut self.items {
            item.digest = digest(&root.join(item.file.path()), &item.part).unwrap_or(item.digest);
        }
    }

    /// Takes `bytes` for what `file` held at the start, since someone other than the model has changed it.
    pub fn rebase(&mut self, file: &Path, bytes: Option<&[u8]>) {
        let name = Name::of(file);
        for vacancy in self.vacancies.iter_mut().filter(|vacancy| bytes.is_some() && file.ends_with(&vacancy.name)) {
            if vacancy.taken.insert(name.clone()) {
                self.items.push(Item { file: name.clone(), part: vacancy.part.clone(), digest: None });
            }
        }
        for item in self.items.iter_mut().filter(|item| item.file == name) {
            match (bytes, &item.part) {
                (None, _) => item.digest = None,
                (Some(bytes), Part::Whole) => item.digest = Some(Digest::of(bytes)),
                (Some(bytes), part) => {
                    if let Ok(found) = part.read(&file.to_string_lossy(), &decode(bytes)) {
                        item.digest = found.map(Digest::of);
                    }
                }
            }
        }
    }

    /// Each item that differs below `root`.
    pub fn changed(&self, root: &Path) -> Vec<Tampered> {
        let mut changes: Vec<_> = self.items.iter().filter_map(|item| item.change(root)).collect();
        for Vacancy { name, part, taken } in &self.vacancies {
            let new = self.files_named(root, name).map(|file| Name::of(&file)).filter(|file| !taken.contains(file));
            changes.extend(new.filter_map(|file| Item { file, part: part.clone(), digest: None }.change(root)));
        }
        changes.extend(self.newly_ignored(root));
        changes.dedup();
        changes
    }

    fn newly_ignored(&self, root: &Path) -> Vec<Tampered> {
        if self.unignored.is_empty() {
            return Vec::new();
        }
        let Ok(seen) = unignored_sources(root) else { return vec![Tampered::new(".gitignore".into(), "unreadable")] };
        let hidden =
            self.unignored.iter().map(Name::path).filter(|file| !seen.contains(file) && root.join(file).is_file());
        hidden.map(|file| Tampered::new(file, "now ignored by git")).collect()
    }

    fn files_named(&self, root: &Path, name: &str) -> impl Iterator<Item = PathBuf> {
        self.folders.iter().map(move |folder| folder.path().join(name)).filter(move |file| root.join(file).is_file())
    }

    /// Gives the files whose content `guard` protects, and notes what else it asks for.
    fn cover<'a>(
        &mut self,
        root: &Path,
        guard: &'a Guard,
        sources: &[(String, PathBuf)],
    ) -> Result<(Vec<PathBuf>, &'a Part)> {
        let matching = |matches: &dyn Fn(&str) -> bool| -> Vec<_> {
            sources.iter().filter(|(name, _)| matches(name)).map(|(_, path)| path.clone()).collect()
        };
        let parse = |pattern| Pattern::parse(pattern).map_err(|error| anyhow!(error));
        Ok(match guard {
            Guard::Exact { file, part } => (vec![file.into()], part),
            Guard::TestFiles => (matching(&is_test_file), &Part::Whole),
            Guard::Each { pattern, part } => {
                let pattern = parse(pattern)?;
                (matching(&|name| pattern.matches(name)), part)
            }
            Guard::Throughout { name, part } => {
                if self.folders.is_empty() {
                    let folders = sources.iter().flat_map(|(_, path)| path.ancestors().skip(1)).chain([Path::new("")]);
                    self.folders = folders.collect::<BTreeSet<_>>().into_iter().map(Name::of).collect();
                }
                let files: Vec<_> = self.files_named(root, name).collect();
                let taken = files.iter().map(|file| Name::of(file)).collect();
                self.vacancies.push(Vacancy { name: name.clone(), part: part.clone(), taken });
                (files, part)
            }
            Guard::Unignored(pattern) => {
                let pattern = parse(pattern)?;
                let seen = unignored_sources(root)?;
                self.unignored
                    .extend(seen.iter().filter(|file| pattern.matches(&slashed(file))).map(|file| Name::of(file)));
                (Vec::new(), &Part::Whole)
            }
            Guard::Glob(typed) => {
                let inside = Path::new(typed).strip_prefix(root).map(|inside| format!("/{}", slashed(inside)));
                let pattern = Pattern::parse(inside.as_ref().unwrap_or(typed)).map_err(|error| anyhow!(error))?;
                let mut files = matching(&|name| pattern.matches(name));
                // A pattern that matches no source file is aimed at ignored ones, such as `.env`.
                if files.is_empty() {
                    files = tree::walk(root, &|name| name.to_str().is_some_and(|name| pattern.names(name)))?;
                    files.retain(|path| pattern.matches(&slashed(path)));
                }
                if files.is_empty() {
                    bail!("--protect `{typed}` matches no file in {}; check its spelling", root.display());
                }
                (files, &Part::Whole)
            }
        })
    }
}

impl Item {
    fn change(&self, root: &Path) -> Option<Tampered> {
        let file = self.file.path();
        let label = || self.part.label().map(|label| format!("{label} ")).unwrap_or_default();
        let how = match (self.digest, digest(&root.join(&file), &self.part)) {
            (before, Ok(now)) if before == now => return None,
            (_, Err(_)) => "unreadable".into(),
            (_, Ok(None)) if !root.join(&file).exists() => "deleted".into(),
            (_, Ok(None)) => format!("{}deleted", label()),
            (None, Ok(_)) => format!("{}added", label()),
            (Some(_), Ok(_)) => format!("{}changed", label()),
        };
        Some(Tampered::new(file, &how))
    }
}

/// `None` if the file, or that part of it, is missing.
fn digest(path: &Path, part: &Part) -> Result<Option<Digest>> {
    if *part != Part::Whole {
        let Some(bytes) = read_limited(path, LARGEST_MANIFEST_MEGABYTES)? else { return Ok(None) };
        let found = part.read(&path.to_string_lossy(), &decode(&bytes)).map_err(|error| anyhow!(error))?;
        Ok(found.map(Digest::of))
    } else if path.is_file() {
        Ok(Some(tree::content_digest(path)?))
    } else {
        // A link that leads to no file is known by where it points. A pipe is never opened.
        let target = || path.read_link().unwrap_or_default().into_os_string().into_encoded_bytes();
        Ok(if_present(path.symlink_metadata())?.map(|_| Digest::of([b"\0", &target()[..]].concat())))
    }
}

#[cfg(test)]
mod tests;
#[cfg(test)]
mod tool_tests;
