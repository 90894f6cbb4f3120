//! Takes requests from gh, and from git as its proxy.

use std::io::{Cursor, Write};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use super::graphql;
use super::hub::Hub;

pub(super) type Reply = Response<Cursor<Vec<u8>>>;

pub(super) fn serve(server: Arc<Server>, hub: Arc<Mutex<Hub>>) {
    thread::spawn(move || {
        for mut request in server.incoming_requests() {
            let mut body = Vec::new();
            if request.as_reader().read_to_end(&mut body).is_ok() {
                let reply = route(&mut hub.lock().unwrap(), &request, &body);
                // A client that was killed takes no answer.
                let _ = request.respond(reply);
            }
        }
    });
}

fn route(hub: &mut Hub, request: &Request, body: &[u8]) -> Reply {
    let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
    let method = request.method().as_str();
    if let Some(inside) = path.strip_prefix(super::URL).and_then(|rest| rest.strip_prefix(".git")) {
        let mut backend = hub.git_command();
        backend.envs([("REQUEST_METHOD", method), ("PATH_INFO", inside), ("QUERY_STRING", query)]);
        return git_backend(backend, request, body);
    }
    hub.requests.push(format!("{method} {path}"));
    if hub.outage > 0 {
        hub.outage -= 1;
        return json_reply(502, &json!({"message": "Bad Gateway"}));
    }
    let body = serde_json::from_slice(body).unwrap_or_default();
    if path == "/graphql" {
        return json_reply(200, &graphql::answer(hub, &body));
    }
    hub.rest(method, path, query).unwrap_or_else(|| json_reply(404, &json!({"message": "Not Found"})))
}

fn git_backend(mut backend: Command, request: &Request, body: &[u8]) -> Reply {
    for (name, variable) in [("content-type", "CONTENT_TYPE"), ("content-encoding", "HTTP_CONTENT_ENCODING")] {
        let found = request.headers().iter().find(|header| header.field.equiv(name));
        backend.envs(found.map(|header| (variable, header.value.as_str())));
    }
    backend.arg("http-backend").env("GIT_HTTP_EXPORT_ALL", "1").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = backend.spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(body);
    let output = child.wait_with_output().unwrap().stdout;
    let end_of_head = output.windows(4).position(|window| window == b"\r\n\r\n").unwrap();
    let head = String::from_utf8_lossy(&output[..end_of_head]);
    let content_type = head.lines().find_map(|line| line.strip_prefix("Content-Type: ")).unwrap_or("text/plain");
    bytes(content_type, output[end_of_head + 4..].to_vec())
}

pub(super) fn header(name: &str, value: &str) -> Header {
    Header::from_bytes(name, value).unwrap()
}

pub(super) fn bytes(content_type: &str, body: Vec<u8>) -> Reply {
    Response::from_data(body).with_header(header("content-type", content_type))
}

pub(super) fn json_reply(status: u16, body: &Value) -> Reply {
    bytes("application/json", body.to_string().into()).with_status_code(status)
}
