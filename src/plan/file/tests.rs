use proptest::prelude::*;

use super::*;
use crate::engine::seeded;

const CHECKED: Option<Shape> = Some(Shape::Checklist);

const TABLES: &str = "# Task Plan: Auth

| Field | Value |
|---|---|
| **Status** | In Progress |

### Phase 1: Setup
**Phase Deps**: -
| # | Step | Status | Agent | Deps | Notes |
|---|------|--------|-------|------|-------|
| 1.1 | Add `a || b` | ✅ Complete | Builder | - | café |
| 1.2 | Validate | ⏳ | Builder | 1.1, !2.1 | |

### Phase 2: Core
**Phase Deps**: phase 1

| Status | # | Step |
|:-:|---|---|
| pending | 2.1 | Log in |

## Validation Checklist
- [ ] Tests pass
";

const CHECKLIST: &str = "# Auth
## Phase 1
- [x] 1.1 Add `a || b`
-[ ] **1.2** Validate (deps: 1.1)
<!-- - [ ] not this, café -->
## Phase 2
**Phase Deps:** 1
* [pending] Step 2.1: Log in
";

fn plan(text: &str) -> Plan {
    Plan::parse(text.as_bytes(), CHECKED).unwrap()
}

fn steps(plan: &Plan) -> String {
    let steps = plan.parts().iter().filter(|part| part.is_step());
    steps.map(|step| format!("{} {:?}", step.name, step.status)).collect::<Vec<_>>().join("; ")
}

/// The order in which the open steps come up.
fn order(text: &str) -> String {
    let mut plan = plan(text);
    let mut order = Vec::new();
    while let Some(place) = plan.next_ready() {
        plan.set(place, Status::Complete);
        order.push(plan.parts[place].number().unwrap_or(&plan.parts[place].name).to_owned());
    }
    order.join(" ")
}

fn as_saved(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{text}");
    vec![
        text.into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        text.replace('\n', " \t\n").into(),
        text.replace('\n', "\n\n").into(),
        text.split('é').map(str::as_bytes).collect::<Vec<_>>().join(&0xe9),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
    ]
}

#[test]
fn tables_and_checklists_read_the_same_however_they_are_saved() {
    for bytes in [TABLES, CHECKLIST].into_iter().flat_map(as_saved) {
        let expected = "1.1 Add `a || b` Complete; 1.2 Validate Pending; 2.1 Log in Pending";
        let plan = Plan::parse(&bytes, CHECKED).unwrap();
        assert_eq!(steps(&plan), expected, "{}", String::from_utf8_lossy(&bytes));
        assert_eq!(plan.dependent_of(plan.next_ready().unwrap()).unwrap().name, "phase 2");
    }
}

#[test]
fn an_edit_keeps_every_other_byte_and_the_manner_of_the_status() {
    let cases = [
        (TABLES, "1.1", Status::Pending, "✅ Complete", "⏳ Pending"),
        (TABLES, "1.2", Status::Skipped, "⏳", "⏭️"),
        (TABLES, "2.1", Status::Blocked, "pending", "Blocked"),
        (CHECKLIST, "1.2", Status::Complete, "-[ ]", "-[x]"),
        (CHECKLIST, "2.1", Status::Skipped, "[pending]", "[skipped]"),
        ("|#|Step|Status|\n|-|-|-|\n|1|a|Done (see #7)|", "1", Status::Pending, "Done", "Pending"),
        ("|#|Step|Status|\n|-|-|-|\n|1|a||", "1", Status::Skipped, "a|", "a|⏭️"),
    ];
    for (text, number, status, old, new) in cases {
        for (before, after) in as_saved(text).iter().zip(as_saved(&text.replace(old, new))) {
            assert_eq!(
                edited(before, Shape::Checklist, &[Edit { key: Key::of_number(number), status }]),
                Ok(after),
                "{number} {new}"
            );
        }
    }
}

#[test]
fn steps_come_up_in_the_order_that_their_dependencies_allow() {
    let cases = [
        ("- [ ] 1.1 a (deps: 1.2)\n- [ ] 1.2 b (depends on 2.*)\n- [ ] 2.1 c\n- [ ] 2.2 d", "2.1 2.2 1.2 1.1"),
        ("# Phase 1\nPhase Deps: phase 2, 3\n- [ ] a\n# Phase 2\n- [ ] b\n# Phase 3\n## More\n- [ ] c", "b c a"),
        ("# Fase 1\nPhase Deps: 2\n- [ ] 1.1 a\n# Fase 2\nPhase Deps: -\n- [ ] 2.1 b", "2.1 1.1"),
        ("- [ ] 1.1 a (deps: 1.2)\n- [!] 1.2 b\n- [ ] 1.2a c (deps: 1.2)\n- [ ] 1.2b d", "1.2a 1.2b 1.1"),
        ("- [ ] 1.1 a (deps: 1.2)\n- [ ] 1.2a c", "1.2a 1.1"),
        ("- [ ] 1.1 a (deps: 2.1)\n- [ ] 1.1a c\n- [ ] 2.1 b", "2.1 1.1a"),
        ("- [x] a\n  - note\n    - [ ] b\n  - [x] c\n- [-] d\n- [~] e\n- [ ]", "b e"),
        ("- [ ] 3 retries\n- [ ] 2FA codes\n- [ ] x (depends on the OS)", "3 retries 2FA codes x (depends on the OS)"),
        ("- [ ] a\n# Risks\n|#|Risk|Status|\n|-|-|-|\n|1|r|Open|", "a"),
        ("# Phase 1\n|#|Step|Status|\n|-|-|-|\n|1|a|⏳|\n- [ ] verify\n# Phase 2\n- [ ] b", "1 b"),
        ("Task | Status\n--|--\na | todo\nb | Done\nnote\nc | d", "a"),
        ("|Step|Description|Status|\n|-|-|-|\n|1|a|⏳|\n|-|-|-|\n||||\n|2|b|🌳|", "1 2"),
    ];
    for (text, expected) in cases {
        assert_eq!(order(text), expected, "{text}");
    }
}

#[test]
fn a_plan_that_cannot_be_used_names_the_cause() {
    let cases = [
        ("# Plan\n- a\n```\n- [ ] b\n```", "it has no steps"),
        ("- [ ] 1.1 a\n- [ ] 1.2 b (deps: 9.9)", "line 2: the dependency `9.9` is not a step"),
        ("# Phase 1\n**Phase Deps**: phase 4\n- [ ] a", "line 2: the dependency `4` is not a step"),
        ("- [ ] 1.1 a (deps: 1.2)\n- [ ] 1.2 b (deps: 1.1)", "cycle: 1.2 waits for 1.1, which waits for 1.2"),
        ("- [ ] 1.1 a (deps: 1.1)", "cycle: 1.1 waits for 1.1"),
        ("- [ ] 1.1 a (deps: 2.1)\n# Phase 2\nPhase Deps: 1\n- [ ] 2.1 b", "cycle"),
        ("- [ ] 1.1 a\n- [ ] 1.1 b\n- [ ] c (deps: 1.1)", "line 3: the dependency `1.1` fits several"),
        ("- [ ] a\n- [?] b", "line 2: `[?]` is not a status"),
        ("- [ ] a\n```\n- [ ] b", "line 2: a code fence"),
        ("|#|Step|Status|\n|-|-|-|\n|1|a|Not done|", "line 3: `Not done` is not a status"),
        ("|#|Step|Status|\n|-|-|-|\n|1|a|✅ Pending|", "line 3: `✅ Pending` is not a status"),
        ("|#|Step|Status|\n|-|-|-|\n|1|a|", "line 3: the row has no Status cell"),
        ("# Phase 1\n|#|Step|\n|-|-|\n|1|a|\n- [ ] b", "line 2: a table of steps needs columns headed"),
        ("|#|步骤|状态|\n|-|-|-|\n|1.1|a|⏳|\n- [ ] b", "line 3: a table of steps needs columns headed"),
    ];
    for (text, expected) in cases {
        let error = Plan::parse(text.as_bytes(), CHECKED).unwrap_err().to_string();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

#[test]
fn a_step_keeps_its_key_when_others_are_added_or_moved() {
    let before = plan("1. [ ] Add login\n2. [ ] Test\n3. [ ] Test");
    let after = plan("1. [ ] New\n2. [x] Test\n3. [x] **Add  login.** ✅\n4. [ ] Test");
    assert_eq!(before.parts.iter().map(|part| after.find(part.key)).collect::<Vec<_>>(), [Some(2), Some(1), Some(3)]);
}

#[test]
fn a_chain_as_long_as_the_plan_needs_no_deep_stack() {
    let lines: Vec<_> = (0..20_000).map(|n| format!("- [ ] 1.{n} a (deps: 1.{})", (n + 1) % 20_000)).collect();
    assert!(matches!(Plan::parse(lines.join("\n").as_bytes(), CHECKED), Err(PlanError::Cycle(_))));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_readable_plan_can_be_worked_to_its_end(
        text in r"(( {0,4}- \[[ x!]\] ([12]\.[12]a? )?[aé]( \(deps: [12]\.[12*]\))?|# Phase [12]|Phase Deps: [12]|\|#\|Step\|Status\|\n\|-\|-\||\|[12]a?\|[é`|]\|[⏳✅ ]\|)\n){1,7}"
    ) {
        let Ok(mut plan) = Plan::parse(text.as_bytes(), CHECKED) else { return Ok(()) };
        let mut edits = Vec::new();
        while let Some(place) = plan.next_ready() {
            edits.push(plan.set(place, Status::Complete));
        }
        prop_assert!(!plan.parts.iter().any(Part::is_open));
        let reread = Plan::parse(&edited(text.as_bytes(), Shape::Checklist, &edits).unwrap(), CHECKED).unwrap();
        prop_assert_eq!(steps(&reread), steps(&plan));
    }
}
