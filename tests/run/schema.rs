//! The stand-in reflects only our own understanding, so every GraphQL request is also held to GitHub's published schema.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const SCHEMA_VERSION: &str = "16.0.0";
const VALIDATE: &str = "import { validate } from '@octokit/graphql-schema';
    console.log(JSON.stringify(process.argv.slice(1).map((request) => validate(request).join('; '))));";

/// The folder in which the schema's package can be imported.
fn installed_schema() -> PathBuf {
    let gh = rig::tool("gh");
    let tools_folder = gh.ancestors().nth(2).unwrap();
    let folder = tools_folder.join(format!("graphql-schema-{SCHEMA_VERSION}"));
    if !folder.join("node_modules/.package-lock.json").exists() {
        let mut npm = Command::new("npm");
        npm.args(["install", "--silent", "--ignore-scripts", "--prefix"]).arg(&folder);
        assert!(npm.arg(format!("@octokit/graphql-schema@{SCHEMA_VERSION}")).status().unwrap().success());
    }
    folder
}

/// Each query and mutation below `path`, with the fragments of its file that it uses.
fn requests_in(path: &Path) -> Vec<String> {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| requests_in(&entry.unwrap().path())).collect();
    }
    if path.extension().is_none_or(|extension| extension != "rs") {
        return Vec::new();
    }
    let source = fs::read_to_string(path).unwrap();
    let literals: Vec<_> = source.split('"').map(str::trim_start).collect();
    let openings = ["query(", "query {", "mutation(", "mutation {"];
    let requests = literals.iter().filter(|text| openings.iter().any(|opening| text.starts_with(opening)));
    let whole = |request: &&str| {
        let is_used = |text: &&&str| {
            let name = text.strip_prefix("fragment ").and_then(|rest| rest.split(' ').next());
            name.is_some_and(|name| request.contains(&format!("...{name}")))
        };
        [request].into_iter().chain(literals.iter().filter(is_used)).copied().collect::<Vec<_>>().join("\n")
    };
    let found: Vec<_> = requests.map(whole).collect();
    let declared = source.matches("query($").count() + source.matches("mutation($").count();
    assert!(found.len() >= declared, "{} has a request that does not start a string", path.display());
    found
}

#[test]
#[ignore = "needs npm and the test tools"]
fn every_query_and_mutation_is_valid_on_github() {
    let mut requests = requests_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    assert!(requests.len() >= 15, "only {} requests were found", requests.len());
    requests.push("query { viewer { noSuchField } }".into());
    let mut node = Command::new("node");
    node.current_dir(installed_schema()).args(["--input-type=module", "--eval", VALIDATE]).args(&requests);
    let output = node.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut errors: Vec<String> = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(errors.len(), requests.len());
    rig::assert_has(errors.pop().unwrap(), "noSuchField");
    for (request, errors) in requests.iter().zip(errors) {
        assert_eq!(errors, "", "{request}");
    }
}
