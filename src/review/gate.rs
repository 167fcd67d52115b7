//! Who may talk to the server: only a page that was opened from the address that it printed.

use std::fs::File;
use std::io::Read;

use anyhow::{Context, Result};
use tiny_http::{Method, Request};

use crate::store::digest::Digest;

pub struct Gate {
    port: u16,
    /// It is the first part of every path, and not a cookie, which a browser would send to other ports too.
    secret: String,
}

impl Gate {
    pub fn new(port: u16) -> Result<Self> {
        let mut random = [0; 32];
        File::open("/dev/urandom")
            .and_then(|mut source| source.read_exact(&mut random))
            .context("cannot make a secret")?;
        Ok(Self { port, secret: Digest::of(&random).to_string() })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.secret)
    }

    /// What follows the secret in the request's address, or else why the request is refused.
    pub fn admit<'a>(&self, request: &'a Request) -> Result<&'a str, &'static str> {
        let values = |name: &'static str| -> Vec<&str> {
            let headers = request.headers().iter().filter(|header| header.field.equiv(name));
            headers.map(|header| header.value.as_str()).collect()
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
            [] => *request.method() == Method::Get,
            [origin] => origin.strip_prefix("http://") == Some(host),
            _ => false,
        };
        if !is_same_origin {
            return Err("This server answers only its own page.");
        }
        let path = request.url().strip_prefix('/').unwrap_or_default();
        let (secret, rest) = path.split_at(path.find(['/', '?']).unwrap_or(path.len()));
        // Comparing digests takes the same time however much of a guess is right.
        if Digest::of(secret.as_bytes()) != Digest::of(self.secret.as_bytes()) {
            return Err("Open the whole address that `grader review` printed. It is new each time it starts.");
        }
        Ok(rest)
    }
}
