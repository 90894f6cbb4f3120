//! `shipkit tasks`, through the real binary.

#![cfg(unix)]

mod command_line;
mod commits;
mod events;
mod interruption;
mod isolation;
mod jobs;
mod limits;
mod own_work;
mod permissions;
mod progress;
mod recovery;
mod repositories;
mod sessions;
mod support;
