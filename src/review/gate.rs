//! Who may talk to the server: only a page that was opened from the address that it printed.

use anyhow::Result;
use hyper::Method;
use hyper::http::request::Parts;
use sha2::{Digest as _, Sha256};

use super::memory::random;
use crate::store::digest::Digest;

pub struct Gate {
    port: u16,
    /// It is the first part of every path, and not a cookie, which a browser would send to other ports too.
    secret: String,
    /// It is new at each start, and anyone may know it. Only a page that has the key can make the secret of it, so
    /// what an open tab sends to this port while no review runs is of no use to whoever listens there.
    pub salt: Digest,
}

impl Gate {
    pub fn new(port: u16, key: Digest) -> Result<Self> {
        let salt = random()?;
        // `templates/report/connection.js` does the same, with the one hash that every browser has.
        let secret = Sha256::digest(format!("{key}{salt}"))[..16].iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(Self { port, secret, salt })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.secret)
    }

    /// What follows the secret in the request's address, or else why the request is refused.
    pub fn admit<'a>(&self, request: &'a Parts) -> Result<&'a str, &'static str> {
        let values = |name: &'static str| -> Vec<&str> {
            request.headers.get_all(name).iter().map(|value| value.to_str().unwrap_or_default()).collect()
        };
        // Another name for this address is how a web site would make itself the page's own origin.
        let is_ours = |host: &str| {
            let (name, port) = host.split_once(':').unwrap_or((host, "80"));
            ["127.0.0.1", "localhost"].contains(&name) && port == self.port.to_string()
        };
        let host = match values("Host")[..] {
            [host] if is_ours(host) => host,
            _ => return Err("This server answers only at the address that `grader review` printed."),
        };
        let is_same_origin = match values("Origin")[..] {
            [] => request.method == Method::GET,
            [origin] => origin.strip_prefix("http://") == Some(host),
            _ => false,
        };
        if !is_same_origin {
            return Err("This server answers only its own page.");
        }
        let path = request.uri.path().strip_prefix('/').unwrap_or_default();
        let (secret, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
        // Comparing digests takes the same time however much of a guess is right.
        if Digest::of(secret.as_bytes()) != Digest::of(self.secret.as_bytes()) {
            return Err("Open the whole address that `grader review` printed. It is new each time it starts.");
        }
        Ok(rest)
    }
}
