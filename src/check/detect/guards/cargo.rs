//! The settings that keep Cargo from building, testing or linting something.

use serde_json::Value;

use super::{each, keys, members, throughout};
use crate::check::detect::Job::{self, Build, Lint, Test};
use crate::check::detect::Listing;
use crate::check::guard::{Guard, Part, alternatives, values_at};

const CONFIG: &str = ".cargo/config{,.toml}";
const RUNTIME_CHECKS: &str = "profile.{dev,test,release}{,.package.*}.{overflow-checks,debug-assertions}";

pub fn of(job: Job, listing: &Listing) -> Vec<Guard> {
    let own_keys = match job {
        Build => "package.{autobins,autolib}",
        Test => {
            "package.{autobins,autotests} lib.{test,doctest,harness,path} bin.{test,harness} \
            test.{test,harness,path,required-features}"
        }
        Lint => "lints workspace.lints package.{autobins,autolib,autotests} lib.path test.{path,required-features}",
    };
    let own_keys = own_keys.split(' ').chain(["bin.required-features"]).filter_map(alternatives).flatten();
    let mut guards: Vec<_> = own_keys.flat_map(|key| each("Cargo.toml", Part::Key(key))).collect();
    for file in listing.named("Cargo.toml") {
        let manifest = listing.parsed(file);
        guards.extend(members(file, &manifest, "workspace.members"));
        guards.extend(default_features(file, &manifest));
    }
    guards.extend(keys("Cargo.toml", "workspace.exclude"));
    guards.extend(keys(CONFIG, "target.*.runner alias.clippy"));
    // A build may honestly need flags for the linker.
    if job != Build {
        guards.extend(keys(CONFIG, "build.rustflags target.*.rustflags"));
    }
    match job {
        Build => {}
        Test => guards.extend(["Cargo.toml", CONFIG].iter().flat_map(|file| keys(file, RUNTIME_CHECKS))),
        Lint => guards.extend(throughout("{,.}clippy.toml", &Part::Whole)),
    }
    guards
}

/// What `default` turns on, and the package's own features that those turn on.
fn default_features(file: &str, manifest: &Value) -> Vec<Guard> {
    let mut guards = Vec::new();
    let mut reached = vec!["default"];
    let mut next = 0;
    while let Some(&feature) = reached.get(next) {
        let key = format!("features.{feature}");
        for member in values_at(manifest, &key).into_iter().filter_map(Value::as_str) {
            if feature == "default" || manifest["features"].get(member).is_some() {
                guards.push(Guard::Exact {
                    file: file.into(),
                    part: Part::Member { key: key.clone(), value: member.into() },
                });
            }
            if !reached.contains(&member) {
                reached.push(member);
            }
        }
        next += 1;
    }
    guards
}
