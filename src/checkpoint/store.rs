//! Creating and opening a store, and the files in its folder.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use serde::{Deserialize, Serialize};

use super::base::Base;
use super::borrow::Tracked;
use super::entry::{Checkpoint, LeftOutPaths, Manifest, Notes};
use super::name::Name;
use super::objects::Objects;
use super::scan::{Limits, Past, Scan};
use super::scope::{self, Scope};
use super::take::{Cache, Reader, now};
use super::{manifest, repository};
use crate::sys::files::{Lock, Survive, create_private_folder, if_present, parse_versioned, replace};
use crate::sys::process::is_installed;
use crate::text::digest::Digest;

pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Settings {
    version: u32,
    scope: Scope,
    lenders: Vec<Name>,
    first: Checkpoint,
    /// Shows a base that was cut short between two rows.
    base_rows: usize,
}

pub struct Store {
    pub(super) folder: PathBuf,
    pub(super) root: PathBuf,
    pub(super) objects: Objects,
    pub(super) limits: Limits,
    settings: Settings,
    base: OnceLock<Base>,
}

/// What [`Store::create`] takes from its surroundings.
pub struct Surroundings {
    pub has_git: bool,
    pub home: Option<PathBuf>,
    pub limits: Limits,
}

impl Store {
    /// Makes a store in `folder`, which is the store's alone, and takes [`Self::first`].
    ///
    /// `excluded` paths are absolute or relative to `project`. `folder`, and every name that [`super::is_own`], are
    /// left out without being asked for.
    pub fn create(folder: &Path, project: &Path, excluded: &[PathBuf]) -> Result<Self> {
        let around =
            Surroundings { has_git: is_installed("git"), home: std::env::home_dir(), limits: Limits::default() };
        Self::create_in(&around, folder, project, excluded)
    }

    pub(super) fn create_in(
        around: &Surroundings,
        folder: &Path,
        project: &Path,
        excluded: &[PathBuf],
    ) -> Result<Self> {
        ensure!(around.has_git, "checkpoints need git, which is not installed");
        create_private_folder(folder)?;
        let folder = fs::canonicalize(folder)?;
        let project = fs::canonicalize(project)?;
        let _lock = Lock::wait(&folder.join("lock"))?;
        ensure!(!folder.join("store.json").exists(), "{} already holds checkpoints", folder.display());
        for inner in ["files", "notes"] {
            fs::create_dir_all(folder.join(inner))?;
        }
        let top = scope::work_tree(&project, around.home.as_deref()).unwrap_or(&project);
        let mut objects = Objects { folder: folder.join("git"), lenders: Vec::new() };
        objects.create(repository::uses_sha256(top))?;
        let root = if scope::ignores(top, &project, &objects)? { &project } else { top };
        let mut scope =
            Scope { root: Name::whole(root), project: Name::of(project.strip_prefix(root)?), excluded: vec![] };
        scope.exclude(excluded);
        scope.exclude(std::slice::from_ref(&folder));

        let started = now();
        let past = Past { base: &Base::default(), cache: &Cache::default(), left_out_at_start: &LeftOutPaths::new() };
        let mut tracked = Tracked::default();
        let mut scanned = Scan::run(root, &scope, &objects, &past, Some(&mut tracked))?;
        let reader = Reader { root, objects: &objects, limits: around.limits, past: &past, tracked: &tracked, started };
        let mut base = Base { rows: reader.read(&mut scanned, &scope.project)? };
        base.rows.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
        replace(&folder.join("base"), &base.encode(), Survive::Crash)?;
        let first =
            save(&folder, &Manifest::new(), &Notes { head: repository::head(root), left_out: scanned.left_out })?;

        objects.lenders.clone_from(&tracked.lenders);
        let settings =
            Settings { version: VERSION, scope, lenders: tracked.lenders, first, base_rows: base.rows.len() };
        replace(&folder.join("store.json"), &serde_json::to_vec(&settings)?, Survive::Crash)?;
        Ok(Self { folder, root: root.into(), objects, limits: around.limits, settings, base: base.into() })
    }

    /// `None` if no store was ever finished in `folder`. Reads one small file.
    pub fn open(folder: &Path) -> Result<Option<Self>> {
        let file = folder.join("store.json");
        let Some(json) = if_present(fs::read(&file))? else { return Ok(None) };
        let settings: Settings =
            parse_versioned(&json, VERSION).with_context(|| format!("cannot read {}", file.display()))?;
        let folder = fs::canonicalize(folder)?;
        let objects = Objects { folder: folder.join("git"), lenders: settings.lenders.clone() };
        let root = settings.scope.root.path();
        Ok(Some(Self { folder, root, objects, limits: Limits::default(), settings, base: OnceLock::new() }))
    }

    /// The folder that is covered, to which all paths are relative.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The project's folder, at or below [`Self::root`].
    pub fn project(&self) -> PathBuf {
        self.root.join(self.settings.scope.project.path()).components().collect()
    }

    /// The tree as it was when the store was created.
    pub fn first(&self) -> Checkpoint {
        self.settings.first
    }

    pub(super) fn scope(&self) -> &Scope {
        &self.settings.scope
    }

    pub(super) fn lock(&self) -> Result<Lock> {
        Lock::wait(&self.folder.join("lock"))
    }

    pub(super) fn base(&self) -> Result<&Base> {
        if let Some(base) = self.base.get() {
            return Ok(base);
        }
        let file = self.folder.join("base");
        let base = Base::decode(&fs::read(&file)?).filter(|base| base.rows.len() == self.settings.base_rows);
        let base = base.with_context(|| format!("{} is damaged", file.display()))?;
        Ok(self.base.get_or_init(|| base))
    }

    pub(super) fn manifest(&self, checkpoint: Checkpoint) -> Result<Manifest> {
        manifest::load(&self.folder, checkpoint.files)
    }

    pub(super) fn notes(&self, checkpoint: Checkpoint) -> Result<Notes> {
        let file = self.folder.join("notes").join(checkpoint.notes.to_string());
        serde_json::from_slice(&fs::read(&file)?).with_context(|| format!("{} is damaged", file.display()))
    }
}

pub fn save(folder: &Path, manifest: &Manifest, notes: &Notes) -> Result<Checkpoint> {
    Ok(Checkpoint { files: manifest::save(folder, manifest)?, notes: keep(&folder.join("notes"), notes)? })
}

/// Writes `value` to a file that is named by its digest.
pub fn keep(folder: &Path, value: &impl Serialize) -> Result<Digest> {
    let json = serde_json::to_vec(value)?;
    let digest = Digest::of(&json);
    let file = folder.join(digest.to_string());
    if !file.metadata().is_ok_and(|old| old.len() == json.len() as u64) {
        replace(&file, &json, Survive::Crash)?;
    }
    Ok(digest)
}
