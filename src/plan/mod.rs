//! Task lists and plans, read from Markdown. Pure: text in, values out.

pub mod markdown;
pub mod steps;
pub mod task_list;
