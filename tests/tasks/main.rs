//! `shipkit tasks`, through the real binary.

#![cfg(unix)]

mod command_line;
mod events;
mod interruption;
mod isolation;
mod limits;
mod own_work;
mod permissions;
mod recovery;
mod repositories;
mod sessions;
mod support;
