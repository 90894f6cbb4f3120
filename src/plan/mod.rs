//! Task lists and plans, read from Markdown. Pure: text in, values out.

pub mod file;
pub mod machine;
pub mod task_list;
