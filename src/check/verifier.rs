//! Runs a check between two looks at the protected files, for every kind of loop.

use std::collections::HashSet;
use std::path::Path;

use super::protected::ProtectedFiles;
use crate::engine::checks::Checked;
use crate::engine::goal::Evidence;

/// `check` is told whether the protected files are intact, and gives `None` if it runs nothing.
pub fn gather<E>(
    protected: &ProtectedFiles,
    root: &Path,
    check: impl FnOnce(bool) -> Result<Option<Checked>, E>,
) -> Result<Evidence, E> {
    let mut tampered = protected.changed(root);
    let checked = check(tampered.is_empty())?;
    // The check runs the model's code, which could have changed a test on the way.
    if checked.is_some() {
        let known: HashSet<_> = tampered.iter().map(|entry| file_in(entry).to_owned()).collect();
        let new = protected.changed(root).into_iter().filter(|entry| !known.contains(file_in(entry)));
        tampered.extend(new.map(|entry| entry + " by the check itself"));
    }
    Ok(Evidence { checked, tampered, trees: None })
}

fn file_in(entry: &str) -> &str {
    entry.rsplit_once(" (").map_or(entry, |(file, _)| file)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::check::guard::Guard;

    #[test]
    fn the_check_is_blamed_only_for_files_that_were_intact_before_it() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name, text| fs::write(folder.path().join(name), text);
        ["a", "b", "c"].into_iter().try_for_each(|name| write(name, "old")).unwrap();
        let protected = ProtectedFiles::take(folder.path(), &[Guard::Glob("*".into())]).unwrap();
        write("a", "new").and(write("c", "new")).unwrap();
        let evidence = gather(&protected, folder.path(), |is_intact| {
            assert!(!is_intact);
            fs::remove_file(folder.path().join("a")).and(write("b", "new")).and(write("c", "old"))?;
            std::io::Result::Ok(Some(Checked::Passed))
        });
        assert_eq!(evidence.unwrap().tampered, ["a (changed)", "c (changed)", "b (changed) by the check itself"]);
    }
}
