//! Headers that the application adds to direct requests. It keeps their values, and is asked for each request.

use std::sync::Arc;
use std::time::Duration;

use hyper::HeaderMap;
use hyper::header::{HeaderName, HeaderValue};
use url::Url;
use workcell_protocol::Fault;

use super::gateway::{Calls, GatewayAnswer, GatewayNotice};
use super::message::{MAX_HEAD_BYTES, MAX_HEADERS, Outgoing, is_barred_method, parse_headers};
use super::scope::Scope;
use crate::Host;
use crate::options::{duration, invalid};

/// Less than a run has by default, so that a guest hears of a function that hangs.
const MAX_WAIT: Duration = Duration::from_secs(30);

/// Servers and proxies may take the host or the path from these, in place of the URL that was matched.
const REROUTING: [&str; 10] = [
    "forwarded",
    "x-forwarded-host",
    "x-forwarded-prefix",
    "x-forwarded-server",
    "x-forwarded-uri",
    "x-host",
    "x-http-host-override",
    "x-original-uri",
    "x-original-url",
    "x-rewrite-url",
];

/// With these a request could still be a `TRACE`, which is answered with its own headers.
const METHOD_OVERRIDES: [&str; 3] = ["x-http-method", "x-http-method-override", "x-method-override"];

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Credentials {
    /// In the order of the option.
    scopes: Vec<Scope>,
    patience: Duration,
}

impl Credentials {
    pub(crate) fn new(urls: &[String], max_host_call_ms: f64) -> Result<Self, Fault> {
        let mut scopes = Vec::new();
        for (index, url) in urls.iter().enumerate() {
            let refuse = |rule: &str| {
                invalid(format!("The backend option egress.credentials[{index}].url must {rule}."))
            };
            let scope = Scope::parse(url).map_err(refuse)?;
            if let Some(twin) = scopes.iter().position(|earlier| *earlier == scope) {
                return Err(refuse(&format!("differ from that of egress.credentials[{twin}]")));
            }
            scopes.push(scope);
        }
        Ok(Self { scopes, patience: duration(max_host_call_ms).min(MAX_WAIT) })
    }

    /// Tells a model where it needs no key.
    pub(crate) fn describe(&self) -> Option<String> {
        let urls = self.scopes.iter().map(|scope| format!("`{scope}`")).collect::<Vec<_>>().join(", ");
        (!urls.is_empty()).then(|| {
            format!(
                "Credentials are added for you to requests to these URLs, and to paths under them: {urls}."
            )
        })
    }

    pub(super) fn covers(&self, url: &Url) -> bool {
        self.scopes.iter().any(|scope| scope.covers(url))
    }

    pub(super) fn find(&self, url: &Url, host: Arc<dyn Host>) -> Option<Credential> {
        let covering = self.scopes.iter().zip(0..).filter(|(scope, _)| scope.covers(url));
        let (scope, index) = covering.max_by_key(|(scope, _)| scope.path.len())?;
        Some(Credential { index, url: scope.to_string(), patience: self.patience, host })
    }
}

/// The entry that a request has matched.
pub(super) struct Credential {
    index: u32,
    url: String,
    patience: Duration,
    host: Arc<dyn Host>,
}

impl Credential {
    pub(super) async fn add_to(self, request: &mut Outgoing, calls: &Calls) -> Result<(), Fault> {
        let Self { index, url, patience, host } = self;
        let fail = |reason: &str| {
            let message = format!("fetch could not get the credentials for {url}: {reason}.");
            Fault::type_error("ERR_CREDENTIALS", message)
        };
        let (method, url) = (request.method.to_string(), request.url.to_string());
        let answer = calls.ask(host, GatewayNotice::Credential { index, method, url });
        let fields = match tokio::time::timeout(patience, answer).await {
            Ok(Some(GatewayAnswer::Credential(fields))) => fields,
            Ok(Some(GatewayAnswer::Failed(fault))) => return Err(fail(&fault.message)),
            _ => return Err(fail(&format!("the application gave none in {} ms", patience.as_millis()))),
        };
        let size: usize = fields.iter().map(String::len).sum();
        let fits = size <= MAX_HEAD_BYTES && fields.len() <= 2 * MAX_HEADERS;
        let added = fits.then(|| parse_headers(&fields).ok()).flatten();
        replace(&mut request.headers, added.ok_or_else(|| fail("their headers are too large"))?);
        Ok(())
    }
}

fn replace(headers: &mut HeaderMap, added: HeaderMap) {
    // CGI and its heirs do not tell `_` from `-`.
    let spelling = |name: &HeaderName| name.as_str().replace('_', "-");
    let replaced: Vec<_> = added.keys().map(spelling).collect();
    let is_barred = |value: &HeaderValue| {
        value.to_str().ok().is_none_or(|text| text.split(',').any(|method| is_barred_method(method.trim())))
    };
    let is_dropped = |(name, value): &(&HeaderName, &HeaderValue)| {
        let name = spelling(name);
        replaced.contains(&name)
            || REROUTING.contains(&name.as_str())
            || (METHOD_OVERRIDES.contains(&name.as_str()) && is_barred(value))
    };
    let kept = headers.iter().filter(|field| !is_dropped(field));
    *headers = kept.map(|(name, value)| (name.clone(), value.clone())).collect();
    headers.extend(added);
}
