//! `shipkit tasks`, through the real binary.

mod command_line;
mod events;
mod interruption;
mod isolation;
mod limits;
mod permissions;
mod recovery;
mod repositories;
mod sessions;
mod support;
