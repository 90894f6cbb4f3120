//! Checks, detection, protection and progress, through the real hook.

#![cfg(unix)]

mod originals;
mod progress;
mod protection;
mod running;
mod steps;
mod swapping;
mod toolchains;
