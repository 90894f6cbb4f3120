//! A task list: headings start groups, and each top-level list item is a task.

use crate::text::markdown::{Block, Document, Status};

/// Log names number the tasks with three digits.
pub const MOST_TASKS: usize = 999;
const GROUP_LEVEL: u8 = 2;
const FORMAT: &str = "A task list looks like this:

    ## Group
    - A task
    - Another task,
      with indented lines that belong to it";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    pub group: Group,
    /// The subheading that it stands under within its group, or empty.
    pub section: String,
    pub text: String,
    /// Its box is ticked or struck out.
    pub ticked: bool,
}

/// Tasks that share a session.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Group {
    /// Empty before the first heading.
    pub name: String,
    /// Tells apart two groups of one name.
    pub place: usize,
}

/// At least one task, or a message that can follow the file's name.
pub fn parse(source: &str) -> Result<Vec<Task>, String> {
    if source.contains('\0') {
        return Err("holds NUL bytes, so it is not text; save it as UTF-8".into());
    }
    let document = Document::parse(source);
    if let Some(place) = document.unclosed {
        let line = document.line_number(place);
        return Err(format!("has a code fence or comment on line {line} that is never closed, and hides the rest"));
    }
    let (mut tasks, mut group, mut section, mut in_group) = (Vec::new(), Group::default(), String::new(), false);
    for block in &document.blocks {
        match block {
            Block::Heading { level, text } if *level > GROUP_LEVEL && in_group => section = document.text(text).into(),
            Block::Heading { level, text } => {
                group = Group { name: document.text(text).into(), place: tasks.len() };
                section = String::new();
                in_group = *level == GROUP_LEVEL;
            }
            Block::Item(item) if item.depth == 0 => {
                let text = document.whole_text(item);
                let status = item.checkbox.as_ref().map(|checkbox| checkbox.status);
                let ticked = matches!(status, Some(Status::Complete | Status::Skipped));
                if !text.is_empty() {
                    tasks.push(Task { group: group.clone(), section: section.clone(), text, ticked });
                }
                if tasks.len() > MOST_TASKS {
                    return Err(format!("has more than the limit of {MOST_TASKS} tasks; split it"));
                }
            }
            Block::Item(_) | Block::Line(_) => {}
        }
    }
    if tasks.is_empty() { Err(format!("has no tasks. {FORMAT}")) } else { Ok(tasks) }
}

/// Whether two lists ask for the same work, whatever is ticked.
pub fn same_work(left: &[Task], right: &[Task]) -> bool {
    left.iter().map(|task| (&task.group, &task.text)).eq(right.iter().map(|task| (&task.group, &task.text)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::engine::seeded;

    fn outline(source: &str) -> String {
        let show = |task: &Task| format!("{}/{}{}", task.group.name, task.text, if task.ticked { "!" } else { "" });
        parse(source).unwrap().iter().map(show).collect::<Vec<_>>().join("|")
    }

    #[test]
    fn lists_are_read_as_people_write_them() {
        let cases = [
            ("## A\n- one\n- two\n\n## B\n- three", "A/one|A/two|B/three"),
            ("- first\n# Title\n* a\n+ b\n1. c\n2) d", "/first|Title/a|Title/b|Title/c|Title/d"),
            ("- [ ] a\n- [x] b\n- [X] c\n- [-] d\n- [a](link)", "/a|/b!|/c!|/d!|/[a](link)"),
            ("- a\n  more\n  - nested\n    - deeper\nprose\n- b", "/a\nmore\n- nested\n  - deeper|/b"),
            ("- a\n  ```\n  - code\n  ```\n- b", "/a\n```\n- code\n```|/b"),
            ("```\n- sample\n```\n<!--\n- sample\n-->\n> - quoted\n\n- real", "/real"),
            ("## 設定\n- 依存関係を更新\n-\n- /clear it", "設定/依存関係を更新|設定//clear it"),
            ("## A\n### Part\n- a\n# T\n### B\n- b", "A/a|B/b"),
        ];
        for (source, expected) in cases {
            assert_eq!(outline(source), expected, "{source:?}");
        }
    }

    #[test]
    fn a_repeated_heading_starts_a_new_group_and_a_subheading_does_not() {
        let tasks = parse("## A\n- a\n### Part\n- b\n## A\n- c").unwrap();
        assert!(tasks[0].group == tasks[1].group && tasks[1].group != tasks[2].group);
        assert_eq!([&tasks[1].section, &tasks[2].section], ["Part", ""]);
    }

    #[test]
    fn what_cannot_be_run_names_its_cause() {
        let cases = [
            ("# Notes\nprose", "## Group"),
            ("- a\n\n```\n- b", "line 3"),
            ("-\0 \0a\0", "UTF-8"),
            (&"- a\n".repeat(1000), "999"),
        ];
        for (source, cause) in cases {
            assert!(parse(source).unwrap_err().contains(cause), "{cause}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn markers_and_line_ends_change_nothing(
            texts in prop::collection::vec("[a-zé漢][a-z ,]{0,20}[a-z]", 1..8),
            marker in prop::sample::select(vec!["- ", "* ", "+ ", "7. ", "- [ ] ", "-\t", " - "]),
            end in prop::sample::select(vec!["\n", "\r\n", "\r", "  \n\n"]),
        ) {
            let written = |marker: &str, end: &str| {
                let items = texts.iter().map(|text| [marker, text, end].concat());
                parse(&format!("## G{end}{}", items.collect::<String>()))
            };
            prop_assert_eq!(written(marker, end), written("- ", "\n"));
        }
    }
}
