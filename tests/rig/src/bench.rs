//! Times whole processes against a baseline. The two take turns, so a busy machine slows both alike.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

/// How long `work` takes.
pub fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let started = Instant::now();
    std::hint::black_box(work());
    started.elapsed()
}

/// Prints both medians and the median ratio of `runs` pairs, beside the `target` ratio if there is one.
/// Each closure sets itself up and returns the time that counts.
pub fn compare(
    name: &str,
    target: Option<f64>,
    runs: usize,
    mut baseline: impl FnMut() -> Duration,
    mut subject: impl FnMut() -> Duration,
) {
    if !is_selected(name) {
        return;
    }
    let pairs: Vec<_> = (0..=runs).map(|_| (baseline().as_secs_f64(), subject().as_secs_f64())).skip(1).collect();
    let median = |pick: fn(&(f64, f64)) -> f64| {
        let mut values: Vec<_> = pairs.iter().map(pick).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    let (base, own, ratio) = (median(|pair| pair.0), median(|pair| pair.1), median(|pair| pair.1 / pair.0));
    println!("{name:<62}{:>10.2} ms /{:>10.2} ms = {ratio:>6.2}{}", own * 1e3, base * 1e3, verdict(ratio, target));
}

/// Whether `name` holds the filter in `cargo bench -- FILTER`, if there is one.
pub fn is_selected(name: &str) -> bool {
    std::env::args().skip(1).find(|word| !word.starts_with('-')).is_none_or(|filter| name.contains(&filter))
}

/// Prints a figure that is not a ratio, beside its target.
pub fn figure(name: &str, value: f64, unit: &str, target: Option<f64>) {
    println!("{name:<62}{value:>10.2} {unit}{}", verdict(value, target));
}

fn verdict(value: f64, target: Option<f64>) -> String {
    target.map_or_else(String::new, |target| {
        format!("  (target {target}: {})", if value <= target { "met" } else { "MISSED" })
    })
}

/// The command line that runs a program under GNU time, which then writes its peak memory to `report`.
pub fn under_gnu_time(report: &Path) -> [String; 4] {
    ["-f".into(), "%M".into(), "-o".into(), report.display().to_string()]
}

/// The peak memory in MiB that [`under_gnu_time`] wrote.
pub fn peak_mib(report: &Path) -> f64 {
    fs::read_to_string(report).unwrap().lines().last().unwrap().parse::<f64>().unwrap() / 1024.0
}

/// Builds an empty Rust program in `folder`, with the settings of the release profile.
pub fn build_floor(folder: &Path) -> PathBuf {
    let (source, program) = (folder.join("floor.rs"), folder.join("floor"));
    fs::write(&source, "fn main() {}").unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["-Copt-level=s", "-Clto=fat", "-Ccodegen-units=1", "-Cpanic=abort", "-Cstrip=symbols"]);
    if cfg!(target_feature = "crt-static") {
        rustc.arg("-Ctarget-feature=+crt-static");
    }
    assert!(rustc.arg(source).arg("-o").arg(&program).status().unwrap().success());
    program
}
