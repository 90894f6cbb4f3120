//! Getting shipkit onto a machine and keeping it working: install, uninstall, doctor and update.

pub mod command;
pub mod doctor;
mod plugin;
mod release;
pub mod uninstall;
pub mod update;
mod update_stamp;
