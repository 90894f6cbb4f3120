//! A Messages API server that answers from a script.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

#[derive(Clone, Debug)]
pub enum Reply {
    /// Content blocks. Every reply uses 1,000 input and 100 output tokens.
    Content(Vec<Value>),
    /// A reply that reports another usage.
    Using(Usage, Box<Self>),
    Error {
        status: u16,
        kind: String,
        headers: Vec<(String, String)>,
    },
}

impl Reply {
    /// The same reply, as if the conversation had grown to `tokens`.
    pub fn using_tokens(self, tokens: u64) -> Self {
        Self::Using(Usage { input: tokens, ..Usage::USUAL }, self.into())
    }
}

/// The tokens of one request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    pub input: u64,
    pub cache_read: u64,
    pub cache_written: u64,
    pub output: u64,
}

impl Usage {
    const USUAL: Self = Self { input: 1000, cache_read: 0, cache_written: 0, output: 100 };
}

fn unique(prefix: &str) -> String {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    format!("{prefix}_{:020}", NEXT.fetch_add(1, Ordering::Relaxed))
}

pub fn say(text: &str) -> Reply {
    Reply::Content(vec![json!({"type": "text", "text": text})])
}

pub fn call(tool: &str, input: &Value) -> Reply {
    Reply::Content(vec![json!({"type": "tool_use", "id": unique("toolu"), "name": tool, "input": input})])
}

pub fn bash(command: &str) -> Reply {
    call("Bash", &json!({"command": command, "description": "scripted step"}))
}

pub fn fail(status: u16, kind: &str, headers: &[(&str, &str)]) -> Reply {
    let headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    Reply::Error { status, kind: kind.into(), headers }
}

/// The body of one request to the model.
#[derive(Clone, Debug)]
pub struct Request(pub Value);

impl Request {
    /// Whether it is a turn of an agent, rather than a side call such as naming the session.
    pub fn is_turn(&self) -> bool {
        self.0["tools"].as_array().is_some_and(|tools| !tools.is_empty())
    }

    /// What the model was told since its own last reply.
    pub fn newest_input(&self) -> String {
        let newest = self.messages().rsplit(|message| message["role"] == "assistant").next().unwrap_or_default();
        newest.iter().map(text_of).collect::<Vec<_>>().join("\n")
    }

    /// The whole conversation, without the system prompt.
    pub fn conversation(&self) -> String {
        self.messages().iter().map(text_of).collect::<Vec<_>>().join("\n")
    }

    /// The tools that the model has called since it last ended a reply, oldest first.
    pub fn calls_in_this_turn(&self) -> Vec<String> {
        let mut calls = Vec::new();
        for reply in self.messages().iter().filter(|message| message["role"] == "assistant") {
            let mut blocks = reply["content"].as_array().into_iter().flatten();
            match blocks.find(|block| block["type"] == "tool_use") {
                Some(block) => calls.push(block["name"].as_str().unwrap().to_owned()),
                None => calls.clear(),
            }
        }
        calls
    }

    fn messages(&self) -> &[Value] {
        self.0["messages"].as_array().map_or(&[], Vec::as_slice)
    }
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks.iter().map(text_of).collect::<Vec<_>>().join("\n"),
        _ => value.get("content").or_else(|| value.get("text")).map(text_of).unwrap_or_default(),
    }
}

pub struct Model {
    server: Arc<Server>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Model {
    /// Gives the replies in order, one for each turn, and then says "ok".
    pub fn scripted(replies: impl IntoIterator<Item = Reply>) -> Self {
        let replies = Mutex::new(replies.into_iter().collect::<Vec<_>>().into_iter());
        Self::answering(move |request| {
            request.is_turn().then(|| replies.lock().unwrap().next()).flatten().unwrap_or_else(|| say("ok"))
        })
    }

    /// Asks `answer` about every request, side calls included, each on a thread of its own.
    pub fn answering(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let model = Self { server: Arc::new(Server::http("127.0.0.1:0").unwrap()), requests: Arc::default() };
        let (server, requests, answer) = (model.server.clone(), model.requests.clone(), Arc::new(answer));
        thread::spawn(move || {
            for http in server.incoming_requests() {
                let (requests, answer) = (requests.clone(), answer.clone());
                thread::spawn(move || serve(http, &requests, &*answer));
            }
        });
        model
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn turns(&self) -> Vec<Request> {
        self.requests().into_iter().filter(Request::is_turn).collect()
    }

    /// The newest input of each turn.
    pub fn prompts(&self) -> Vec<String> {
        self.turns().iter().map(Request::newest_input).collect()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn serve(mut http: tiny_http::Request, requests: &Mutex<Vec<Request>>, answer: &dyn Fn(&Request) -> Reply) {
    let mut body = Vec::new();
    let parsed = http.as_reader().read_to_end(&mut body).ok().and_then(|_| serde_json::from_slice(&body).ok());
    let is_message = http.url().split('?').next().is_some_and(|path| path.ends_with("/v1/messages"));
    let response = match parsed.map(Request).filter(|_| is_message) {
        Some(request) => {
            requests.lock().unwrap().push(request.clone());
            render(&request, answer(&request), Usage::USUAL)
        }
        None => typed("application/json", json!({"input_tokens": 1}).to_string()),
    };
    // The CLI hangs up on a request that it cancels.
    let _ = http.respond(response);
}

type TextResponse = Response<std::io::Cursor<Vec<u8>>>;

fn typed(content_type: &str, body: String) -> TextResponse {
    Response::from_string(body).with_header(Header::from_bytes("content-type", content_type).unwrap())
}

fn render(request: &Request, reply: Reply, usage: Usage) -> TextResponse {
    let blocks = match reply {
        Reply::Content(blocks) => blocks,
        Reply::Using(usage, reply) => return render(request, *reply, usage),
        Reply::Error { status, kind, headers } => {
            let body = json!({"type": "error", "error": {"type": kind, "message": "scripted failure"}});
            let response = typed("application/json", body.to_string()).with_status_code(status);
            let headers = headers.into_iter().map(|(name, value)| Header::from_bytes(name, value).unwrap());
            return headers.fold(response, Response::with_header);
        }
    };
    let stop_reason = if blocks.iter().any(|block| block["type"] == "tool_use") { "tool_use" } else { "end_turn" };
    let usage = json!({"input_tokens": usage.input, "cache_read_input_tokens": usage.cache_read,
                       "cache_creation_input_tokens": usage.cache_written, "output_tokens": usage.output});
    let message = |content: &[Value], stop_reason: Option<&str>| {
        json!({"id": unique("msg"), "type": "message", "role": "assistant", "model": request.0["model"],
               "content": content, "stop_reason": stop_reason, "usage": usage})
    };
    if request.0["stream"] != true {
        return typed("application/json", message(&blocks, Some(stop_reason)).to_string());
    }
    let mut events = vec![json!({"type": "message_start", "message": message(&[], None)})];
    for (index, mut block) in blocks.into_iter().enumerate() {
        let delta = if block["type"] == "text" {
            json!({"type": "text_delta", "text": std::mem::replace(&mut block["text"], json!(""))})
        } else {
            json!({"type": "input_json_delta", "partial_json": std::mem::replace(&mut block["input"], json!({})).to_string()})
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    let frames: Vec<_> =
        events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).collect();
    typed("text/event-stream", frames.concat())
}
