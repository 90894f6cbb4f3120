//! `shipkit run` and `shipkit update`, through the real binary.

mod arguments;
mod commits;
mod control;
mod iterations;
mod merging;
mod principles;
mod pull_requests;
mod recovery;
mod update;
mod worktrees;
mod world;
