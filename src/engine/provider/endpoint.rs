//! Where a server is, and how to post to it.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Url};
use serde_json::Value;

use super::response::Response;
use super::{Connection, Failure, FailureKind, Family, Request, fault, secret};
use crate::plan::model::split_header;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// What sets one HTTP API apart from another, before any request body.
pub(super) struct Service<'a> {
    /// `None` makes `--base-url` necessary.
    pub default_url: Option<&'a str>,
    /// Turns the path that the user gave into the one that routes are added to.
    pub root: fn(&str) -> String,
    /// The route for a call. A `--base-url` may already end in it.
    pub route: &'static str,
    pub key_variable: &'static str,
    /// The default URL serves nobody without a key.
    pub needs_key: bool,
    /// The header for the key, and what goes before the key in it.
    pub key_header: (&'static str, &'static str),
    pub headers: &'static [(&'static str, &'static str)],
}

pub(super) const BEARER: (&str, &str) = ("authorization", "Bearer ");

/// The root of an API in OpenAI's style: `/v1`, unless the user gave a path.
pub(super) fn v1_by_default(path: &str) -> String {
    if path.is_empty() { "/v1" } else { path }.to_owned()
}

pub(super) struct Endpoint {
    /// Holds the key and the pool of connections that all calls share.
    client: Client,
    root: Url,
    key_variable: &'static str,
    timeout: Duration,
    /// It serves an open model from this machine or its network, and is no gateway to a hosted one.
    pub is_local: bool,
    pub secrets: Vec<String>,
}

impl Endpoint {
    pub fn new(service: &Service, connection: &Connection) -> Result<Self> {
        let Some(base) = connection.base_url.as_deref().or(service.default_url) else {
            bail!(
                "{} needs --base-url, such as http://127.0.0.1:8080/v1",
                connection.model
            );
        };
        let mut root = parse_url(base)?;
        let path = root.path().trim_end_matches('/');
        let path = (service.root)(path.strip_suffix(service.route).unwrap_or(path));
        root.set_path(&path);

        let variable = service.key_variable;
        let key = std::env::var(variable).unwrap_or_default();
        let key = Some(key.trim()).filter(|key| !key.is_empty());
        let is_direct = connection.base_url.is_none() && connection.headers.is_empty();
        if key.is_none() && service.needs_key && is_direct {
            bail!(
                "{} needs an API key in the environment variable {variable}. Set it, or name a model \
                 that needs none, such as ollama/qwen3:4b",
                connection.model
            );
        }
        let mut secrets = secret::in_url(&root);
        secrets.extend(key.map(String::from));
        let mut headers = headers(service, key)?;
        for setting in &connection.headers {
            let (name, value) = users_header(setting)?;
            // A server may echo the token of "Bearer TOKEN" by itself.
            secrets.extend(value.rsplit(' ').next().map(String::from));
            headers.insert(
                name.clone(),
                sensitive(&value, &format!("the header {name}"))?,
            );
            secrets.push(value);
        }
        let is_gateway =
            Family::of(&connection.model) != Family::Unknown || !connection.headers.is_empty();
        Ok(Self {
            is_local: is_private(&root) && !is_gateway,
            client: client(&root, headers, connection.timeout)?,
            root,
            key_variable: variable,
            timeout: connection.timeout,
            secrets,
        })
    }

    /// Local servers enforce a reply schema with a grammar, which would forbid tool calls too.
    pub fn takes_schema(&self, request: &Request) -> bool {
        request.tools.is_empty() || !self.is_local
    }

    /// Any status but success comes back as a classified failure.
    pub async fn post(&self, route: &str, body: &Value) -> Result<Response, Failure> {
        let mut url = self.root.clone();
        url.set_path(&format!("{}{route}", url.path().trim_end_matches('/')));
        let body = serde_json::to_vec(body).expect("a JSON value serialises");
        let sent = self.client.post(url.clone()).body(body).send().await;
        let shown = || secret::redact_url(url.as_str());
        let response = sent.map_err(|error| fault::of_transport(error, &shown(), self.timeout))?;
        let status = response.status();
        if status.is_success() {
            return Ok(Response::new(response, self.timeout));
        }
        if status.is_redirection() {
            return Err(Failure::unbilled(
                FailureKind::Fatal,
                format!(
                    "{} redirects, and a key is never sent on; give the final address as --base-url",
                    shown()
                ),
            ));
        }
        let headers = response.headers().clone();
        // The status decides even when the body is lost.
        let body = Response::new(response, self.timeout).bytes(&|| ()).await;
        let mut failure = fault::of_status(status.as_u16(), &headers, &body.unwrap_or_default());
        match status.as_u16() {
            401 => failure.message += &format!(" (check {})", self.key_variable),
            404 | 405 => failure.message += &format!(" (check the model's name and {})", shown()),
            _ => {}
        }
        Err(failure)
    }
}

pub(super) fn parse_url(base: &str) -> Result<Url> {
    let url = Url::parse(base).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    let shown = secret::redact_url(base);
    let url = url.ok_or_else(|| anyhow!("{shown:?} is not an http:// or https:// URL"))?;
    ensure!(url.has_host(), "{shown:?} names no host");
    Ok(url)
}

fn headers(service: &Service, key: Option<&str>) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    for &(name, value) in service.headers {
        headers.insert(name, HeaderValue::from_static(value));
    }
    if let Some(key) = key {
        let (name, prefix) = service.key_header;
        headers.insert(
            name,
            sensitive(&format!("{prefix}{key}"), service.key_variable)?,
        );
    }
    Ok(headers)
}

fn sensitive(value: &str, source: &str) -> Result<HeaderValue> {
    let mut value =
        HeaderValue::from_str(value).map_err(|_| anyhow!("{source} holds a control character"))?;
    value.set_sensitive(true);
    Ok(value)
}

fn users_header(setting: &str) -> Result<(HeaderName, String)> {
    let (name, variable) = split_header(setting)?;
    let value = std::env::var(variable).unwrap_or_default();
    ensure!(
        !value.trim().is_empty(),
        "the environment variable named for the header {name} is not set"
    );
    Ok((name.parse()?, value.trim().to_owned()))
}

fn client(root: &Url, headers: HeaderMap, timeout: Duration) -> Result<Client> {
    // Fails only when an earlier connection has installed it.
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds quickly"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = Client::builder()
        .user_agent(concat!("fanaudit/", env!("CARGO_PKG_VERSION")))
        .default_headers(headers)
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(timeout);
    if is_loopback(root) {
        builder = builder.no_proxy();
        if root.scheme() == "http" {
            // Loading the system's certificates is slow, and fails in a bare container.
            builder = builder.tls_certs_only([]);
        }
    }
    builder.build().context("cannot set up an HTTP client")
}

fn address(url: &Url) -> Option<IpAddr> {
    url.host_str()?.trim_matches(['[', ']']).parse().ok()
}

fn is_private(url: &Url) -> bool {
    is_loopback(url) || matches!(address(url), Some(IpAddr::V4(address)) if address.is_private())
}

fn is_loopback(url: &Url) -> bool {
    url.host_str() == Some("localhost")
        || address(url).is_some_and(|address| address.is_loopback() || address.is_unspecified())
}
