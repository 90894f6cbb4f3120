//! What `shipkit run` keeps on disk.

pub mod project_files;
pub mod trees;
pub mod unfinished;
