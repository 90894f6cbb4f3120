//! Everything that shipkit keeps on disk.

pub mod caw;
pub mod evidence;
pub mod files;
pub mod home;
pub mod inbox;
pub mod journal;
pub mod plan_loop;
pub mod plugin;
pub mod project_files;
pub mod protected;
pub mod prune;
pub mod pulls;
pub mod run_record;
pub mod session_loop;
pub mod sessions;
pub mod state_files;
pub mod survey;
pub mod tasks;
pub mod transcript;
pub mod updates;
