//! The request that the options describe, and those that follow from redirects.

use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::ByteSlice;
use percent_encoding::{percent_decode_str, utf8_percent_encode};
use url::{Position, Url};

use super::body::{self, Body, Data};
use super::options::Options;
use super::trouble::{self, Trouble};
use crate::call::Call;

/// Servers choose what to send by this. It is the release that the flags follow.
pub const VERSION: &str = "7.88.1";

const FORM_TYPE: &str = "application/x-www-form-urlencoded";
const JSON_TYPE: &str = "application/json";

#[derive(Clone, Default)]
pub struct Headers(pub Vec<(String, Vec<u8>)>);

impl Headers {
    pub fn get(&self, wanted: &str) -> Option<&[u8]> {
        self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| &**value)
    }

    /// With the empty line that ends a head.
    pub fn text(&self) -> Vec<u8> {
        let lines = self.0.iter().flat_map(|(name, value)| [name.as_bytes(), b": ", value, b"\r\n"]);
        bstr::concat(lines.chain([b"\r\n".as_slice()]))
    }
}

/// What the options say of every URL. Their files are read once.
pub struct Template<'a> {
    options: &'a Options,
    /// One with no value only keeps curl from adding its own.
    headers: Vec<(String, Option<Vec<u8>>)>,
    query: Option<String>,
    content: Option<(Body, String)>,
}

#[derive(Clone)]
pub struct Request {
    pub method: String,
    pub url: Url,
    pub headers: Headers,
    pub body: Option<Body>,
    /// The URL that was typed, with any user and password. Only its origin gets credentials.
    first: Url,
    is_upload: bool,
}

impl<'a> Template<'a> {
    pub fn new(call: &Call, options: &'a Options) -> Result<Self, Trouble> {
        let mut headers = Vec::new();
        for given in &options.headers {
            let text =
                given.strip_prefix('@').map_or(Ok(given.clone().into()), |name| body::read(call, name))?;
            for line in text.lines().filter(|line| !line.trim().is_empty()) {
                headers.push(header(line)?);
            }
        }
        let (mut query, mut content) = (None, None);
        if !options.form.is_empty() {
            content = Some(Body::form(call, &options.form)?);
        }
        if !options.data.is_empty() {
            let data = body::joined(call, &options.data)?;
            if options.has("get") {
                query = Some(String::from_utf8(data).map_err(|_| bad_url("the query is not UTF-8"))?);
            } else {
                content =
                    Some((data.into(), if is_json(options) { JSON_TYPE } else { FORM_TYPE }.to_owned()));
            }
        }
        Ok(Self { options, headers, query, content })
    }

    pub fn request(&self, call: &Call, typed: &str, upload: Option<&String>) -> Result<Request, Trouble> {
        let mut url = parse_url(typed, self.options.has("globoff"))?;
        if let Some(added) = &self.query {
            let query = url.query().map_or_else(|| added.clone(), |query| format!("{query}&{added}"));
            url.set_query(Some(&query));
        }
        if let Some(name) = upload.filter(|name| *name != "-" && url.path().ends_with('/')) {
            url.set_path(&format!(
                "{}{}",
                url.path(),
                utf8_percent_encode(body::base_name(name), body::RESERVED)
            ));
        }
        let body = match upload {
            Some(operand) => Some(Body::upload(call, operand)?),
            None => self.content.as_ref().map(|(body, _)| body.clone()),
        };
        self.hop(url.clone(), url, body, upload.is_some())
    }

    pub fn redirected(&self, from: &Request, status: u16, url: Url) -> Result<Request, Trouble> {
        let keeps_body = status > 303 || (from.is_upload && status != 303);
        self.hop(from.first.clone(), url, from.body.clone().filter(|_| keeps_body), from.is_upload)
    }

    fn hop(&self, first: Url, mut url: Url, body: Option<Body>, is_upload: bool) -> Result<Request, Trouble> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(Trouble::new(
                trouble::PROTOCOL,
                format!("Protocol \"{}\" not supported", url.scheme()),
            ));
        }
        let options = self.options;
        let is_trusted = url.origin() == first.origin();
        let login = options.user.clone().map(String::into_bytes).or_else(|| login_of(&first));
        let login = login.filter(|_| is_trusted).or_else(|| login_of(&url));
        _ = url.set_username("").and(url.set_password(None));
        let bearer = options.bearer.as_ref().filter(|_| is_trusted).map(|token| format!("Bearer {token}"));
        let content_type = self.content.as_ref().filter(|_| body.is_some()).map(|(_, kind)| kind.clone());
        let own = [
            (
                "Authorization",
                bearer.or(login.map(|login| format!("Basic {}", BASE64_STANDARD.encode(login)))),
            ),
            ("Range", options.range.as_ref().map(|range| format!("bytes={range}"))),
            ("User-Agent", Some(options.agent.clone().unwrap_or_else(|| format!("curl/{VERSION}")))),
            ("Accept", Some(if is_json(options) { JSON_TYPE } else { "*/*" }.to_owned())),
            ("Accept-Encoding", options.has("compressed").then(|| "deflate, gzip".to_owned())),
            ("Referer", options.referer.clone()),
            ("Cookie", is_trusted.then(|| options.cookies.join(";"))),
            ("Content-Type", content_type.clone()),
        ];
        let mut headers = Vec::new();
        for (name, value) in own {
            let is_replaced = self.headers.iter().any(|(given, _)| given.eq_ignore_ascii_case(name));
            headers.extend(
                value
                    .filter(|value| !value.is_empty() && !is_replaced)
                    .map(|value| (name.to_owned(), value.into())),
            );
        }
        for (name, value) in &self.headers {
            let Some(mut value) = value.clone() else { continue };
            // The gate decides these two by itself.
            let is_honoured = match &*name.to_lowercase() {
                "authorization" | "cookie" | "host" if !is_trusted => continue,
                "host" => value == url[Position::BeforeHost..Position::AfterPort].as_bytes(),
                "content-length" => body
                    .as_ref()
                    .map_or(Some(0), Body::length)
                    .is_some_and(|length| value == length.to_string().as_bytes()),
                "content-type" => {
                    let boundary =
                        content_type.as_ref().and_then(|kind| kind.strip_prefix("multipart/form-data"));
                    value.extend(boundary.unwrap_or_default().bytes());
                    true
                }
                _ => true,
            };
            if !is_honoured {
                return Err(Trouble::new(
                    trouble::USAGE,
                    format!("option -H: a {name} that differs from the request's is not supported"),
                ));
            }
            headers.push((name.clone(), value));
        }
        let usual = match body {
            Some(_) if is_upload => "PUT",
            Some(_) => "POST",
            None if options.has("head") => "HEAD",
            None => "GET",
        };
        let method = options.method.as_deref().unwrap_or(usual).to_owned();
        Ok(Request { method, url, headers: Headers(headers), body, first, is_upload })
    }
}

fn is_json(options: &Options) -> bool {
    options.data.iter().any(|(kind, _)| *kind == Data::Json)
}

fn header(line: &[u8]) -> Result<(String, Option<Vec<u8>>), Trouble> {
    let (name, value) = match (line.split_once_str(":"), line.trim_ascii().strip_suffix(b";")) {
        (Some((name, value)), _) => {
            (name, Some(value.trim_ascii().to_vec()).filter(|value| !value.is_empty()))
        }
        (None, Some(name)) => (name, Some(Vec::new())),
        (None, None) => return Err(Trouble::new(trouble::USAGE, "option -H needs \"Name: value\"")),
    };
    Ok((name.to_str_lossy().into_owned(), value))
}

fn login_of(url: &Url) -> Option<Vec<u8>> {
    let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    (login != ":").then(|| percent_decode_str(&login).collect())
}

fn bad_url(reason: impl std::fmt::Display) -> Trouble {
    Trouble::new(trouble::BAD_URL, format!("URL rejected: {reason}"))
}

fn parse_url(typed: &str, is_literal: bool) -> Result<Url, Trouble> {
    if typed.contains(|character: char| character == ' ' || character.is_ascii_control()) {
        return Err(bad_url("it has a space or a control character"));
    }
    let has_scheme = typed.split_once("://").is_some_and(|(scheme, _)| !scheme.contains(['/', '?', '#']));
    let url = Url::parse(&format!("{}{typed}", if has_scheme { "" } else { "http://" })).map_err(bad_url)?;
    let has_range = url[Position::BeforePath..].replace("[]", "").contains(['[', ']']);
    if !is_literal && (has_range || typed.contains(['{', '}'])) {
        return Err(bad_url("globs with {} or [] are not supported. With -g, they are sent as they are."));
    }
    Ok(url)
}
