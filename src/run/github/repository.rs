//! Which GitHub repository an address names.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repository {
    pub host: String,
    pub owner: String,
    pub name: String,
}

impl Repository {
    /// Reads `https://host/owner/name`, `ssh://git@host/owner/name` or `git@host:owner/name`, with or without `.git`.
    pub fn from_url(url: &str) -> Option<Self> {
        let (authority, path) = match url.split_once("://") {
            Some((_, rest)) => rest.split_once('/')?,
            None => url.split_once(':')?,
        };
        let host = authority.rsplit('@').next()?.split(':').next()?;
        let (owner, name) = path.trim_matches('/').split_once('/')?;
        let name = name.strip_suffix(".git").unwrap_or(name);
        // A host of one letter is a Windows drive.
        (host.len() > 1 && [host, owner, name].into_iter().all(is_plain_name))
            .then(|| Self { host: String::new(), owner: owner.into(), name: name.into() }.on(host))
    }

    pub fn on(self, host: &str) -> Self {
        let host = host.to_ascii_lowercase();
        let is_github = matches!(host.as_str(), "ssh.github.com" | "www.github.com");
        Self { host: if is_github { "github.com".into() } else { host }, ..self }
    }

    /// Whether it agrees with what the user gave of the two.
    pub fn is(&self, owner: Option<&str>, name: Option<&str>) -> bool {
        let same = |given: Option<&str>, own: &str| given.is_none_or(|given| given.eq_ignore_ascii_case(own));
        same(owner, &self.owner) && same(name, &self.name)
    }

    /// As gh's `--repo` takes it.
    pub fn with_host(&self) -> String {
        format!("{}/{self}", self.host)
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.owner, self.name)
    }
}

/// Safe as one part of a path or an address, and never read as an option.
pub fn is_plain_name(text: &str) -> bool {
    let plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.'));
    plain && !text.starts_with('-') && !text.trim_matches('.').is_empty()
}

/// `text` as a part of a URL's path.
pub fn url_encoded(text: &str) -> String {
    let encode = |byte: u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_' | b'.' | b'/' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(encode).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_address_names_the_same_repository() {
        for url in [
            "https://github.com/acme/app.js",
            "https://user:secret@GitHub.com/acme/app.js.git/",
            "git@github.com:acme/app.js.git",
            "github.com:/acme/app.js",
            "ssh://git@ssh.github.com:443/acme/app.js.git",
        ] {
            assert_eq!(Repository::from_url(url).unwrap().with_host(), "github.com/acme/app.js", "{url}");
        }
    }

    #[test]
    fn paths_and_deeper_addresses_name_none() {
        for url in ["/srv/app.git", "../a/b", "file:///a/b", "C:/a/b", "https://x.org/a/b/c", "-o:a/b", "x.org:../b"] {
            assert_eq!(Repository::from_url(url), None, "{url}");
        }
    }

    #[test]
    fn a_branch_name_stays_one_path() {
        assert_eq!(url_encoded("fix/#1{é}"), "fix/%231%7B%C3%A9%7D");
    }
}
