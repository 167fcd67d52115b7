//! The requests that the page makes, over HTTP on loopback.

use std::io::{Cursor, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use parking_lot::Mutex;
use tiny_http::{Header, Method, Request, Response};

use super::desk::Desk;
use super::gate::Gate;
use crate::store::digest::Digest;

/// A change that gives a mark to 10,000 students fits.
const LARGEST_BODY: usize = 4 << 20;
/// How soon an edit of the marks file reaches the results while no page is asking.
const IDLE_CHECK: Duration = Duration::from_secs(1);

pub struct Server {
    http: tiny_http::Server,
    gate: Gate,
}

type Answer = Response<Cursor<Vec<u8>>>;

fn with_header(answer: Answer, name: &str, value: &str) -> Answer {
    Header::from_bytes(name, value).into_iter().fold(answer, Response::with_header)
}

fn answer(status: u16, media_type: &str, body: impl Into<Vec<u8>>) -> Answer {
    let headers = [
        ("Content-Type", &*format!("{media_type}; charset=utf-8")),
        ("Cache-Control", "no-store"),
        ("X-Content-Type-Options", "nosniff"),
        ("X-Frame-Options", "DENY"),
        ("Cross-Origin-Resource-Policy", "same-origin"),
        ("Referrer-Policy", "same-origin"),
    ];
    let bare = Response::from_data(body).with_status_code(status).with_chunked_threshold(usize::MAX);
    headers.into_iter().fold(bare, |answer, (name, value)| with_header(answer, name, value))
}

fn plain(status: u16, text: &str) -> Answer {
    answer(status, "text/plain", text)
}

impl Server {
    /// Port 0 takes any that is free.
    pub fn bind(port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot listen on port {port}; choose another, or leave out --port"))?;
        let gate = Gate::new(listener.local_addr()?.port())?;
        Ok(Self { http: tiny_http::Server::from_listener(listener, None).map_err(|error| anyhow!(error))?, gate })
    }

    pub fn address(&self) -> String {
        self.gate.address()
    }

    /// Runs until the process is ended. Every file is replaced in one step, so that may be at any moment.
    pub fn run(&self, desk: Desk) -> Result<()> {
        let desk = &Mutex::new(desk);
        std::thread::scope(|scope| {
            loop {
                match self.http.recv_timeout(IDLE_CHECK).context("cannot take requests")? {
                    // Each has a thread, so that a client that stalls holds up nobody else.
                    Some(request) => drop(scope.spawn(move || self.serve(request, desk))),
                    None => desk.lock().follow_files(),
                }
            }
        })
    }

    fn serve(&self, mut request: Request, desk: &Mutex<Desk>) {
        if request.body_length().is_some_and(|length| length > LARGEST_BODY) {
            // On dropping a request, tiny_http allocates the length that it claims. Taking the stream avoids that.
            return std::mem::forget(request.upgrade("", plain(413, "The change is too large.")));
        }
        let answer = match self.gate.admit(&request).map(String::from) {
            Ok(path) => route(&mut request, &path, desk).unwrap_or_else(|error| plain(409, &format!("{error:#}."))),
            Err(refusal) => plain(403, refusal),
        };
        // A client that has gone needs no answer.
        let _ = request.respond(answer);
    }
}

fn route(request: &mut Request, path: &str, desk: &Mutex<Desk>) -> Result<Answer> {
    let (path, query) = path.split_once('?').unwrap_or((path, ""));
    let details = path.strip_prefix("/details/").and_then(|name| name.strip_suffix(".js"));
    Ok(match (request.method(), path) {
        (Method::Get, "") if query.is_empty() => {
            with_header(plain(307, ""), "Location", &format!("{}/", request.url()))
        }
        (Method::Get, "/" | "/index.html") => answer(200, "text/html", desk.lock().page()?),
        (Method::Get, "/marks") => {
            match desk.lock().state_since(query.strip_prefix("since=").and_then(|number| number.parse().ok())) {
                Some(state) => answer(200, "application/json", state.to_string()),
                None => plain(204, ""),
            }
        }
        (Method::Post, "/marks") => {
            let mut body = Vec::new();
            request.as_reader().take(LARGEST_BODY as u64).read_to_end(&mut body)?;
            match serde_json::from_slice(&body) {
                Ok(change) => answer(200, "application/json", desk.lock().change(&change)?.to_string()),
                Err(error) => plain(400, &format!("That is not a change of marks: {error}.")),
            }
        }
        // The file's name is made from the digest, so no part of the request reaches a path.
        (Method::Get, _) => match details
            .and_then(|name| Digest::try_from(name.to_owned()).ok())
            .and_then(|name| desk.lock().details(name))
        {
            Some(script) => answer(200, "text/javascript", script),
            None => plain(404, "There is no such page."),
        },
        _ => plain(405, "That is not something that this server does."),
    })
}
