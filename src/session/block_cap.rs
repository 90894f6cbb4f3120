//! Claude Code overrules a Stop hook, without telling it, after so many continuations with no tool call between them.

pub const VARIABLE: &str = "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP";
pub const USUAL: u32 = 8;

/// The cap that a value of [`VARIABLE`] sets. Zero lifts it.
pub fn parse(value: &str) -> u32 {
    value.trim().parse().unwrap_or(USUAL)
}
