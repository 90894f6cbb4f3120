//! Rebuilds whenever the plugin's files change.

fn main() {
    for folder in [".claude-plugin", "agents", "hooks", "skills"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
