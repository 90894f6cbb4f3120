//! `--dry-run`: checks what a run would check here, and shows what it would do.

use std::path::Path;

use anyhow::Result;

use super::own_files::OwnFiles;
use super::pick_up::work_to_pick_up;
use super::preflight::Preflight;
use super::project_files::{read_notes, read_principles};
use super::prompts::Brief;
use super::screen::Screen;
use super::settings::Settings;
use crate::check::Verifier;
use crate::runner::claude::Forwarded;
use crate::sys::terminal::{DIM, Styled, say};
use crate::text::units::{counted, format_dollars, format_duration};

const MOST_SHOWN: u32 = 3;

pub fn dry_run(settings: &Settings, forwarded: &Forwarded, folder: &Path) -> Result<()> {
    let preflight = Preflight::check(settings, folder)?;
    let principles = read_principles(&preflight.folder.join(&settings.principles_file))?;
    say("Dry run: nothing is called, written or pushed.");
    match (&preflight.tree, &settings.worktree) {
        (Some(tree), Some(worktree)) => say(format!("Would work in {}", worktree.path_from(&tree.root).display())),
        (Some(tree), None) => {
            if let Some(work) =
                work_to_pick_up(settings, &preflight, tree, &mut OwnFiles::of(settings, tree, &preflight.folder))?
            {
                say(format!("Would first pick up the unfinished work on {}", work.branch));
            }
        }
        (None, _) => {}
    }
    for iteration in 1..=settings.limits.iterations.unwrap_or(1).min(MOST_SHOWN) {
        for step in steps(settings, forwarded, &preflight, iteration) {
            Screen { iteration }.tell(format!("Would {step}"));
        }
    }
    say(format!("Would stop at the first of: {}.", endings(settings).join(", ")));
    let notes = read_notes(&preflight.folder.join(settings.notes_path()))?;
    let verifier = Verifier::preview(settings.spec.clone(), &preflight.folder)?;
    let prompt = Brief { settings, principles: principles.as_ref(), messages: "", verifier: &verifier }
        .work(notes.as_deref(), &[]);
    say(Styled::from("\nThe first prompt:\n\n").and(DIM, prompt.trim_end()));
    Ok(())
}

fn steps(settings: &Settings, forwarded: &Forwarded, preflight: &Preflight, iteration: u32) -> Vec<String> {
    let words: Vec<_> = forwarded.words().iter().map(|word| word.to_string_lossy()).collect();
    let mut steps = Vec::new();
    // What is not merged stays on one branch, in one pull request.
    let has_own_branch = iteration == 1 || preflight.hosting.as_ref().is_some_and(|at| at.rules.strategy.is_some());
    if let Some(hosting) = preflight.hosting.as_ref().filter(|_| has_own_branch) {
        steps.push(format!("branch from {} as {}…", hosting.base, settings.branch_prefix));
    }
    steps.push(format!("run claude {}", words.join(" ")).trim_end().into());
    steps.extend(settings.review.as_ref().map(|_| "run the reviewer".into()));
    steps.extend(settings.spec.commands().iter().map(|check| format!("check `{check}`")));
    steps.push(if settings.commits() { "commit the changes" } else { "leave the changes uncommitted" }.into());
    if let Some(hosting) = &preflight.hosting {
        steps.push(if has_own_branch {
            format!("push, open a pull request on {} and wait for its checks", hosting.remote.repository)
        } else {
            "push to the same pull request and wait for its checks".into()
        });
        if hosting.rules.review_fixes > 0 {
            steps.push("answer its review comments".into());
        }
        steps.push(match hosting.rules.strategy {
            Some(strategy) => format!("merge it by {strategy}"),
            None => "leave merging to you".into(),
        });
    }
    steps
}

fn endings(settings: &Settings) -> Vec<String> {
    let limits = settings.limits;
    let endings = [
        limits.iterations.map(|iterations| counted(iterations, "iteration")),
        limits.dollars.map(format_dollars),
        limits.time.map(format_duration),
        Some(format!("{} in a row", counted(settings.completion.threshold, "completion signal"))),
    ];
    endings.into_iter().flatten().collect()
}
