//! The requests that the page makes, over HTTP on loopback.

use std::convert::Infallible;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::http::request::Parts;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;

use super::desk::Desk;
use super::gate::Gate;
use super::memory::Memory;
use crate::store::digest::Digest;

/// A change that gives a mark to 10,000 students fits.
const LARGEST_BODY: usize = 4 << 20;
/// How soon an edit of the marks file reaches the results while no page is asking.
const IDLE_CHECK: Duration = Duration::from_secs(1);

pub struct Server {
    listener: TcpListener,
    gate: Gate,
}

type Answer = Response<Full<Bytes>>;

fn with_header(mut answer: Answer, name: &'static str, value: &str) -> Answer {
    answer.headers_mut().extend(value.parse().map(|value| (hyper::header::HeaderName::from_static(name), value)));
    answer
}

fn answer(status: u16, media_type: &str, body: impl Into<Bytes>) -> Answer {
    let headers = [
        ("content-type", &*format!("{media_type}; charset=utf-8")),
        ("cache-control", "no-store"),
        ("x-content-type-options", "nosniff"),
        ("x-frame-options", "DENY"),
        ("cross-origin-resource-policy", "same-origin"),
        ("referrer-policy", "same-origin"),
    ];
    let bare = Response::builder().status(status).body(Full::new(body.into())).unwrap_or_default();
    headers.into_iter().fold(bare, |answer, (name, value)| with_header(answer, name, value))
}

fn plain(status: u16, text: impl Into<Bytes>) -> Answer {
    answer(status, "text/plain", text)
}

impl Server {
    /// Without a `port` it takes that of the last review, where open tabs look for it, or else any that is free.
    pub fn bind(port: Option<u16>, memory: &mut Memory) -> Result<Self> {
        let listen = |port: u16| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = match port {
            Some(port) => listen(port)
                .with_context(|| format!("cannot listen on port {port}; choose another, or leave out --port"))?,
            None => listen(memory.port).or_else(|_| listen(0)).context("cannot listen on any port")?,
        };
        memory.keep_port(listener.local_addr()?.port());
        Ok(Self { listener, gate: Gate::new(memory.port, memory.key)? })
    }

    pub fn address(&self) -> String {
        self.gate.address()
    }

    /// Runs until the process is ended. Every file is replaced in one step, so that may be at any moment.
    pub fn run(self, desk: Desk) -> Result<()> {
        let (gate, desk) = (Arc::new(self.gate), Arc::new(Mutex::new(desk)));
        let watched = desk.clone();
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(IDLE_CHECK);
                watched.lock().follow_files();
            }
        });
        self.listener.set_nonblocking(true)?;
        tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            loop {
                let (stream, _) = listener.accept().await.context("cannot take requests")?;
                let (gate, desk) = (gate.clone(), desk.clone());
                let service = service_fn(move |request| serve(request, gate.clone(), desk.clone()));
                tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
            }
        })
    }
}

async fn serve(request: Request<Incoming>, gate: Arc<Gate>, desk: Arc<Mutex<Desk>>) -> Result<Answer, Infallible> {
    let (request, body) = request.into_parts();
    let path = match gate.admit(&request) {
        Ok(path) => path.to_owned(),
        Err(refusal) => return Ok(with_header(plain(403, refusal), "grader-salt", &gate.salt.to_string())),
    };
    let is_announced_large = body.size_hint().lower() > LARGEST_BODY as u64;
    let body = if is_announced_large { None } else { Limited::new(body, LARGEST_BODY).collect().await.ok() };
    let Some(body) = body.map(|body| body.to_bytes()) else { return Ok(plain(413, "The change is too large.")) };
    // The work goes on to its end even if the client leaves meanwhile.
    Ok(match tokio::task::spawn_blocking(move || route(&request, &path, &body, &desk)).await {
        Ok(answer) => answer.unwrap_or_else(|error| plain(409, format!("{error:#}."))),
        Err(_) => plain(500, "The server failed. Its terminal says why."),
    })
}

fn route(request: &Parts, path: &str, body: &[u8], desk: &Mutex<Desk>) -> Result<Answer> {
    let details = path.strip_prefix("/details/").and_then(|name| name.strip_suffix(".js"));
    Ok(match (&request.method, path) {
        (&Method::GET, "") => with_header(plain(307, ""), "location", &format!("{}/", request.uri.path())),
        (&Method::GET, "/" | "/index.html") => answer(200, "text/html", desk.lock().page()?),
        (&Method::GET, "/marks") => {
            let state = desk.lock().state();
            match request.uri.query().and_then(|query| query.strip_prefix("since=")) {
                Some(revision) if state["revision"] == revision => plain(204, ""),
                _ => answer(200, "application/json", state.to_string()),
            }
        }
        (&Method::POST, "/marks") => match serde_json::from_slice(body) {
            Ok(request) => answer(200, "application/json", desk.lock().carry_out(&request)?.to_string()),
            Err(error) => plain(400, format!("That is not a change of marks: {error}.")),
        },
        // The file's name is made from the digest, so no part of the request reaches a path.
        (&Method::GET, _) => match details
            .and_then(|name| Digest::try_from(name.to_owned()).ok())
            .and_then(|name| desk.lock().details(name))
        {
            Some(script) => answer(200, "text/javascript", script),
            None => plain(404, "There is no such page."),
        },
        _ => plain(405, "That is not something that this server does."),
    })
}
