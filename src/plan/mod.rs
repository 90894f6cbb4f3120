//! Plans and task lists, which have one reader. Pure: text in, values out.

pub mod file;
pub mod machine;
pub mod task_list;
