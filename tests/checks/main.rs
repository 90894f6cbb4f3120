//! Checks, detection, protection and progress, through the real hook.

#![cfg(unix)]

mod progress;
mod protection;
mod running;
