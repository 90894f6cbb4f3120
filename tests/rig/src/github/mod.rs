//! A stand-in GitHub on loopback for the real gh and git, with one repository, `acme/app`.
//!
//! Merges really change its repository. Its answers follow GitHub's schema, but it tests gh and its caller, not GitHub.

mod checks;
mod graphql;
mod hub;
mod resolve;
mod rest;
mod reviews;
mod server;

use std::fs;
use std::sync::{Arc, Mutex, MutexGuard};

use tiny_http::Server;

pub use self::checks::{Check, Look};
pub use self::hub::{Hub, Pull, Queue, Release};
pub use self::reviews::{Comment, Reviews, Thread, VIEWER};
use crate::Sandbox;

/// The one host name to which gh speaks plain HTTP.
pub const HOST: &str = "github.localhost";
pub const URL: &str = "http://github.localhost/acme/app";

pub struct GitHub {
    hub: Arc<Mutex<Hub>>,
    servers: [Arc<Server>; 2],
}

impl GitHub {
    /// Puts the pinned `gh` (or `gh-distribution`) on PATH, and points it and git here and nowhere else.
    pub fn serving(sandbox: &mut Sandbox, gh: &str) -> Self {
        let (config, socket) = (sandbox.root.join("gh"), sandbox.root.join("gh.socket"));
        fs::create_dir(&config).unwrap();
        fs::write(config.join("config.yml"), format!("version: \"1\"\nhttp_unix_socket: {}\n", socket.display()))
            .unwrap();
        let servers = [Server::http("127.0.0.1:0").unwrap(), Server::http_unix(&socket).unwrap()].map(Arc::new);
        sandbox.link("gh", crate::tool(gh));
        sandbox.set("GH_CONFIG_DIR", config);
        sandbox.set("GH_HOST", HOST);
        sandbox.set("GH_TOKEN", "made-up");
        sandbox.set("GH_TELEMETRY", "false");
        sandbox.set("GH_NO_UPDATE_NOTIFIER", "1");
        // A proxy rather than `insteadOf`, so that the remote's address still names the repository.
        sandbox.sh(&format!("git config --global http.proxy http://{}", servers[0].server_addr()));
        let hub = Arc::new(Mutex::new(Hub::new(sandbox.root.join("remote.git"))));
        for server in &servers {
            server::serve(server.clone(), hub.clone());
        }
        Self { hub, servers }
    }

    /// Pushes the sandbox's project here, as `origin`.
    pub fn host(&self, sandbox: &Sandbox) {
        sandbox.sh(&format!("git remote add origin {URL}.git; git push -q -u origin main"));
    }

    /// No request is answered while this is held.
    pub fn hub(&self) -> MutexGuard<'_, Hub> {
        self.hub.lock().unwrap()
    }

    pub fn set_ci(&self, ci: impl FnMut(&Look) -> Vec<Check> + Send + 'static) {
        self.hub().ci = Box::new(ci);
    }

    pub fn pulls(&self) -> Vec<Pull> {
        self.hub().pulls.clone()
    }

    /// The state of each pull request, oldest first.
    pub fn states(&self) -> Vec<&'static str> {
        self.pulls().iter().map(|pull| pull.state).collect()
    }

    /// Runs git in the repository on the server.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let output = self.hub().git(arguments);
        output.unwrap()
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        for server in &self.servers {
            server.unblock();
        }
    }
}
