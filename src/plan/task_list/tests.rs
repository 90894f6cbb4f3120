use proptest::prelude::*;

use super::*;
use crate::engine::seeded;

const SECTIONS: &str = "# Cart
> Never use floats.

## Work
Keep it small.
### Task 1: Add totals
**Files:**
- `cart.py`
- [x] **Step 1: Test**
```
- [ ] a sample
```
#### Then
- [ ] **Step 2: Build**

### Task 2: Add tax
**Depends on:** Task 1
- [ ] Build

## Success criteria
- [ ] It adds up
";
const STORIES: &str = r#"{"project": "Cart", "userStories": [
  {"id": "US-2", "title": "Tax", "priority": 2, "passes": false, "dependsOn": ["US-1"], "notes": "Soon"},
  {"id": "US-1", "title": "Totals", "acceptanceCriteria": ["It adds up"], "priority": 1, "passes" :false}]}"#;
const TAGGED: &str = r#"{"master": {"tasks": [
  {"id": 1, "title": "a", "status": "done", "subtasks": [{"id": 1, "title": "part", "status": "done"}]},
  {"id": 2, "title": "b", "status": "pending", "dependencies": ["1.1"]},
  {"id": 3, "title": "c", "status": "cancelled", "dependencies": []}]}, "other": {"tasks": []}}"#;

fn list(source: &str) -> TaskList {
    TaskList::parse(source.as_bytes(), None).unwrap()
}

fn outline(source: &str, show: impl Fn(&Task) -> String) -> String {
    let shown = |task: &Task| format!("{}{}", show(task), if task.ticked { "!" } else { "" });
    list(source).tasks.iter().map(shown).collect::<Vec<_>>().join("|")
}

#[test]
fn plain_lists_are_read_as_people_write_them() {
    let cases = [
        ("## A\n- one\n- two\n\n## B\n- three", "A/one|A/two|B/three"),
        ("- first\n# Title\n* a\n+ b\n1. c\n2) d", "/first|Title/a|Title/b|Title/c|Title/d"),
        ("- a\n- [x] b\n- [X] c\n- [-] d\n- [a](link)", "/a|/b!|/c!|/d!|/[a](link)"),
        ("- a\n  more\n  - nested\n    - deeper\nprose\n- b", "/a\nmore\n- nested\n  - deeper|/b"),
        ("- a\n  ```\n  - code\n  ```\n- b", "/a\n```\n- code\n```|/b"),
        ("```\n- sample\n```\n<!--\n- sample\n-->\n> - quoted\n\n- real", "/real"),
        ("## 設定\n- 依存関係を更新\n-\n- /clear it", "設定/依存関係を更新|設定//clear it"),
        ("## A\n### Part\n- a\n# T\n### B\n- b", "A/a|B/b"),
        ("- a\n  - [ ] b\n- c", "/a\n- [ ] b|/c"),
        ("## Phase 1\n- a\n## Phase 2\n- b\n## Validation\n- c", "Phase 1/a|Phase 2/b|Validation/c"),
    ];
    for (source, expected) in cases {
        assert_eq!(outline(source, |task| format!("{}/{}", task.group.name, task.text)), expected, "{source:?}");
    }
}

#[test]
fn only_the_work_in_a_plan_is_a_task() {
    let cases = [
        ("- **Status:** done\n- [ ] a\n- None yet\n## More\n- [P] tasks = different files", ":a"),
        (SECTIONS, "1:Add totals|2:Add tax"),
        ("## Phase 1: A ✅\nWords.\n- a\n## Milestone 2 - B\n- b\n## Phase 3\nStatus: done", "1:A!|2:B|3:!"),
        ("## Phase 1: A\nWords.\n- [ ] a\n## Phase 2: Validation\n- [ ] b", ":a|:b"),
        ("- [ ] 1. a\n- [x] 1.1 b\n- [ ]* 1.2 c\n- [ ] 2. d\n  - [ ] 2.1 e\n- [ ] 3. f", "1.1:b!|1.2:c|2.1:e|3:f"),
        ("- [ ] a\n  - [ ] b\n- [ ] c\n  - [x] d", ":a|:c!"),
        ("- [ ] a\n\n**Acceptance criteria:**\n- [ ] no\n## Validation\n- [ ] no\n- [ ] T9 b", ":a|T9:b"),
        ("# TODO\n- a\n# DONE\n- no\n## May\n- no", ":a"),
        ("|#|Step|Status|\n|-|-|-|\n|1|a|✅|\n|2|b|⏳|\n\n- no", "1:a!|2:b"),
        ("- [ ] T01 [P] a\n- [ ] T01 b\n- [ ] S3 c", "T01:[P] a|T01:b|:S3 c"),
        ("## Task 1: Show ✅ by name\n## Task 2: B ✅ DONE", "1:Show ✅ by name|2:B DONE!"),
        ("## Why\n- x\n- y\n- z\n## Phase 1: A\n- a\n## Phase 2: B\n- b", "1:A|2:B"),
        (STORIES, "US-1:Totals|US-2:Tax"),
        (TAGGED, "1:a!|2:b|3:c!"),
        ("- [x] a\n- Note: deploy on Friday\n## Later\n- deploy", ":a!"),
    ];
    for (source, expected) in cases {
        let show = |task: &Task| format!("{}:{}", task.id.as_deref().unwrap_or(""), task.title);
        assert_eq!(outline(source, show), expected, "{source}");
    }
}

#[test]
fn a_task_comes_with_its_words_and_those_around_it() {
    let sections = list(SECTIONS);
    let first = &sections.tasks[0];
    assert_eq!([&sections.introduction, &first.notes], ["# Cart\n> Never use floats.", "## Work\nKeep it small."]);
    assert!(first.text.starts_with("### Task 1") && first.text.ends_with("#### Then\n- [ ] **Step 2: Build**"));
    assert_eq!(list("- [ ] 1. Models\n  - in SQL\n  - [ ] 1.1 Users").tasks[0].notes, "1. Models\n  - in SQL");
    assert_eq!(list("|#|Step|Status|Notes|\n|-|-|-|-|\n|1|a|⏳|gently|").tasks[0].text, "1 a\nNotes: gently");
    let stories = list(STORIES);
    assert_eq!(stories.tasks[0].text, "US-1: Totals\nacceptanceCriteria:\n- It adds up\npriority: 1");
    assert_eq!([&stories.introduction, &stories.tasks[1].notes], ["project: Cart", "Soon"]);
}

#[test]
fn a_repeated_heading_starts_a_new_group_and_a_subheading_does_not() {
    let tasks = parse("## A\n- a\n### Part\n- b\n## A\n- c").unwrap();
    assert!(tasks[0].group == tasks[1].group && tasks[1].group != tasks[2].group);
    assert_eq!([&tasks[1].section, &tasks[2].section], ["Part", ""]);
}

#[test]
fn what_cannot_be_run_or_is_left_out_is_named() {
    let cases = [
        ("# Notes\nprose", "## Group"),
        ("- a\n\n```\n- b", "line 3"),
        ("-\0 \0a\0", "UTF-8"),
        (&"- a\n".repeat(1000), "999"),
        ("- one\n-two\n- three", "line 2: `-two` looks like a task"),
        ("- one\n\x1b[31m- two\x1b[0m\n- three", "line 2: "),
        ("1. one\n2.two\n3. three", "line 2: `2.two`"),
        ("- one\n\n• two\n\n- three", "line 3: `• two`"),
        ("- [ ] one\n• two\n- [ ] three", "line 2: this looks like a list item"),
        ("- [ ] one\n- two\n- three", "line 2 and 1 other: a plain bullet"),
        ("- [ ] T1 a (depends on T7)", "line 1: the dependency `T7`"),
        ("- [ ] T1 a (depends on US7)", "line 1: a dependency is ignored"),
        ("- [ ] T1 a (depends on T2)\n- [ ] T2 b (depends on T1)", "cycle"),
        ("{\"tasks\": [\n{\"title\": \"a\",}]}", "line 2"),
        ("{\"tasks\": [\n{\"title\": \"a\", \"status\": \"odd\"}]}", "line 2: `\"odd\"` is not a status"),
        ("- [ ] 2.1 a\n- [ ] 2.1a b", "line 1: a task like 2.1 is not run"),
        ("// Mine\n{\"tasks\": []}", "not valid JSON"),
        (TAGGED, "only the tasks under the tag `master`"),
    ];
    for (source, cause) in cases {
        let said = TaskList::parse(source.as_bytes(), None).map_or_else(|fault| fault, |list| list.warnings.concat());
        assert!(said.contains(cause), "{source}: {said}");
    }
}

#[test]
fn order_is_a_dependency_unless_the_plan_says_otherwise() {
    let groups = "## A\n- a\n- b\n## B\n- c\n- d";
    let cases = [
        (groups, None, "|0|1|2"),
        (groups, Some(Independent::Groups), "|0||2"),
        (groups, Some(Independent::Tasks), "|||"),
        ("- [ ] a\n- [x] b\n- [ ] c", None, "||0"),
        ("- [ ] T1 a\n- [ ] T2 [P] b\n- [ ] T3 [P] c\n- [ ] T4 d", None, "|0|0|12"),
        ("## A\n- [ ] T1 [P] a\n## B\n- [ ] T2 [P] b", None, "|0"),
        ("- [ ] T1 [P] a\n- [ ] T2 [P] b\n- [ ] T3 [P] c (depends on T1-T2 for types)", None, "||01"),
        ("- [ ] 1.1 a (deps: 1.2)\n- [ ] 1.2 b\n- [ ] 1.3 c\n  - _Depends: 1.2_", None, "1||1"),
        ("# Phase 1\n- [ ] T1 a\n- [ ] T2 b\n# Phase 2\n- [ ] T3 c (depends on T1)", None, "|0|1"),
        ("# Phase 1\n- [ ] a\n# Phase 2\nPhase Deps: -\n- [ ] b\n- [ ] c\n# Phase 3\n- [ ] d", None, "||1|02"),
        ("## Phase 1: a\nWords.\n## Phase 2: b\n## Phase 3: c\nDepends on: Phase 1", None, "|0|0"),
        (
            r#"[{"id": "phase one", "title": "a"}, {"id": "b", "title": "b", "deps": []}, {"title": "c", "deps": ["phase one"]}]"#,
            None,
            "||0",
        ),
        (SECTIONS, Some(Independent::Tasks), "|0"),
    ];
    for (source, independent, expected) in cases {
        let waits = prerequisites(&list(source).tasks, independent);
        let waits: Vec<String> = waits.iter().map(|own| own.iter().map(usize::to_string).collect()).collect();
        assert_eq!(waits.join("|"), expected, "{source}");
    }
}

#[test]
fn a_tick_keeps_every_other_byte_and_the_tasks_identity() {
    let cases = [
        (SECTIONS, 0, "[ ] **Step 2", "[x] **Step 2"),
        (STORIES, 0, ":false}", ":true}"),
        (TAGGED, 1, "\"pending\"", "\"done\""),
        ("- [ ] a\r\n  - [ ] b\r\n", 0, "[ ]", "[x]"),
        ("- [ ] 1. a\n- [ ] 1.1 b", 0, "[ ]", "[x]"),
        ("|#|Step|Status|\n|-|-|-|\n|1|a|⏳|", 0, "⏳", "✅"),
        ("## Task 1: a\n- **Status:** pending\n", 0, "pending", "Complete"),
    ];
    for (source, index, old, new) in cases {
        let (before, expected) = (list(source), source.replace(old, new));
        let tick = before.tasks[index].tick.as_ref().unwrap();
        assert_eq!(tick.set(source.as_bytes(), true).unwrap(), expected.as_bytes(), "{source}");
        assert!(list(&expected).tasks[index].ticked && same_work(&before.tasks, &list(&expected).tasks));
        let undone = TaskList::parse(&tick.set(expected.as_bytes(), false).unwrap(), None).unwrap();
        assert!(!undone.tasks[index].ticked && same_work(&before.tasks, &undone.tasks));
    }
    for source in ["- a", "## Task 1: a\nWords.", r#"[{"title": "a"}]"#] {
        assert_eq!(list(source).tasks[0].tick, None);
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
        let items: String = texts.iter().map(|text| [marker, text, end].concat()).collect();
        prop_assert_eq!(outline(&format!("## G{end}{items}"), |task| task.text.clone()), texts.join("|"));
    }

    #[test]
    fn any_plan_can_be_ticked_off_in_the_order_of_its_prerequisites(
        source in r"((( {2})?- (\[[ x]\] )?(T[12] |[12]\. |1\.[12] )?(\[P\] )?[aé]( \(deps: (T1|2|1\.1)\))?|#{1,3} (Phase [12]|Task [12]|Notes)|é|Status: todo)\n){1,8}"
    ) {
        let Ok(before) = TaskList::parse(source.as_bytes(), None) else { return Ok(()) };
        let waits = prerequisites(&before.tasks, None);
        let mut done: Vec<_> = before.tasks.iter().map(|task| task.ticked).collect();
        let mut bytes = source.into_bytes();
        while let Some(next) = (0..done.len()).find(|&at| !done[at] && waits[at].iter().all(|&other| done[other])) {
            prop_assert!(before.tasks[next].needs.iter().all(|&need| done[need]));
            done[next] = true;
            if let Some(tick) = &before.tasks[next].tick {
                bytes = tick.set(&bytes, true).unwrap();
            }
        }
        let after = TaskList::parse(&bytes, Some(before.shape)).unwrap();
        prop_assert!(done.iter().all(|&done| done) && same_work(&before.tasks, &after.tasks));
        prop_assert!(after.tasks.iter().all(|task| task.ticked || task.tick.is_none()));
    }
}
