//! Link settings, and a rebuild whenever the plugin's files change.

fn main() {
    for folder in [".claude-plugin", "agents", "hooks", "skills"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    // Relocating the program at each start is a large part of what a stop with no loop costs.
    // Only the program's own code gets a fixed address; the stack, heap and libraries are still placed at random.
    let setting = |name| std::env::var(name).unwrap_or_default();
    if setting("TARGET") == "x86_64-unknown-linux-gnu" && !setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
