//! `shipkit run` and `shipkit update`, through the real binary.

#![cfg(unix)]

mod arguments;
mod commits;
mod control;
mod halting;
mod iterations;
mod merging;
mod obstacles;
mod other_people;
mod principles;
mod protection;
mod pull_requests;
mod recovery;
mod reviews;
mod schema;
mod screening;
mod storage;
mod update;
mod worktrees;
mod world;
