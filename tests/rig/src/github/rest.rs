//! The part of GitHub's REST API that shipkit and `gh release download` use.

use serde_json::{Value, json};

use super::hub::{Hub, IDS_PER_COMMIT};
use super::reviews::VIEWER;
use super::server::{Reply, bytes, header, json_reply};

const API: &str = "http://api.github.localhost/repos/acme/app";

impl Hub {
    /// `None` is a 404.
    pub(super) fn rest(&mut self, method: &str, path: &str, query: &str) -> Option<Reply> {
        let parts: Vec<_> = path.strip_prefix("/repos/acme/app/")?.split('/').collect();
        Some(match (method, &parts[..]) {
            ("GET", ["branches" | "rules", ..]) if self.hidden.contains(&parts[0]) => return None,
            _ if self.forbidden.contains(&parts[0]) => {
                json_reply(403, &json!({"message": "Resource not accessible by personal access token"}))
            }
            ("GET", ["commits", .., "check-runs"]) => json_reply(200, &json!({"total_count": 0, "check_runs": []})),
            ("GET", ["collaborators", login, "permission"]) => {
                let permission = match *login {
                    VIEWER => "admin",
                    "writer" => "write",
                    "reader" => "read",
                    _ => return None,
                };
                json_reply(200, &json!({"permission": permission}))
            }
            ("GET", ["rules", ..]) if self.rate_limited > 0 => {
                self.rate_limited -= 1;
                json_reply(403, &json!({"message": "API rate limit exceeded"}))
            }
            ("GET", ["branches", ..]) => {
                json_reply(200, &json!({"protection": {"required_status_checks": {"contexts": self.required}}}))
            }
            ("GET", ["rules", "branches", ..]) => self.rules(path, query),
            ("GET", ["actions", "jobs", id, "logs"]) => {
                let id: usize = id.parse().ok()?;
                let job = self.looks.get(id / IDS_PER_COMMIT)?.2.get(id % IDS_PER_COMMIT)?;
                let stamped: Vec<_> =
                    job.log.lines().map(|line| format!("2026-01-01T00:00:00.0000000Z {line}\n")).collect();
                bytes("text/plain", format!("\u{feff}{}", stamped.concat()).into())
            }
            ("DELETE", ["git", name @ ..]) => {
                self.git(&["update-ref", "-d", &percent_decoded(&name.join("/"))]).ok()?;
                bytes("text/plain", Vec::new()).with_status_code(204)
            }
            ("GET", ["releases", "latest"] | ["releases", "tags", _]) => {
                let release = self.release.as_ref()?;
                let assets = release.assets.iter().enumerate().map(|(id, (name, contents))| {
                    json!({"name": name, "size": contents.len(), "url": format!("{API}/releases/assets/{id}")})
                });
                json_reply(200, &json!({"id": 1, "tag_name": release.tag, "assets": assets.collect::<Value>()}))
            }
            ("GET", ["releases", "assets", id]) => bytes(
                "application/octet-stream",
                self.release.as_ref()?.assets.get(id.parse::<usize>().ok()?)?.1.clone(),
            ),
            _ => return None,
        })
    }

    /// One rule to a page, however many are asked for.
    fn rules(&self, path: &str, query: &str) -> Reply {
        let Some(checks) = &self.ruleset else { return json_reply(403, &json!({"message": "Upgrade to GitHub Pro"})) };
        let page = query.split('&').find_map(|pair| pair.strip_prefix("page=")?.parse().ok()).unwrap_or(1);
        let rule = |name| json!({"type": "required_status_checks", "parameters": {"required_status_checks": [{"context": name}]}});
        let reply = json_reply(200, &checks.get(page - 1).map(rule).into_iter().collect());
        let next = format!("<http://api.github.localhost{path}?page={}>; rel=\"next\"", page + 1);
        if page < checks.len() { reply.with_header(header("link", &next)) } else { reply }
    }
}

fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut decoded = pieces.next().unwrap().as_bytes().to_vec();
    for piece in pieces {
        decoded.push(u8::from_str_radix(&piece[..2], 16).unwrap());
        decoded.extend(piece[2..].bytes());
    }
    String::from_utf8(decoded).unwrap()
}
