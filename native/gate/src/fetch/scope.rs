//! The URLs that one credential is for.

use percent_encoding::percent_decode_str;
use url::{Host, Origin, Url};

/// Proxies and servers may each decode a path once. One that is encoded more deeply is not judged.
const MAX_DECODINGS: usize = 4;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Scope {
    origin: Origin,
    /// With no slash at its end, so it is empty for a whole origin.
    pub(super) path: String,
}

impl Scope {
    /// A refusal completes "must", and has none of `text`, which might hold a secret.
    pub(super) fn parse(text: &str) -> Result<Self, &'static str> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("be an absolute https: URL")?;
        let is_loopback = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        if url.scheme() == "http" && !is_loopback {
            return Err("use https:, since http: is only for loopback");
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err("have no user name or password");
        }
        if url.query().is_some() || url.fragment().is_some() {
            return Err("have no query or fragment");
        }
        if url.as_str().contains('*') {
            return Err("have no wildcard: it stands for one origin, and for all that is under its path");
        }
        Ok(Self { origin: url.origin(), path: url.path().trim_end_matches('/').to_owned() })
    }

    /// The parser of URLs has resolved dot segments, and the path is sent as it is judged here.
    pub(super) fn covers(&self, url: &Url) -> bool {
        let is_inside = |rest: &str| {
            self.path.is_empty() || rest.is_empty() || (rest.starts_with('/') && !may_climb(rest))
        };
        url.origin() == self.origin && url.path().strip_prefix(&self.path).is_some_and(is_inside)
    }
}

impl std::fmt::Display for Scope {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}{}", self.origin.ascii_serialization(), self.path)
    }
}

/// Whether some server might find a `..` segment where the URL standard finds none.
fn may_climb(path: &str) -> bool {
    let mut path = path.to_owned();
    for _ in 0..=MAX_DECODINGS {
        // Lax decoders read overlong UTF-8 and `%u002e` as dots.
        let Ok(decoded) = percent_decode_str(&path).decode_utf8() else { return true };
        let decoded: String = decoded.chars().map(plain).collect();
        if decoded.split(['/', '\\']).any(is_parent) || decoded.split('%').skip(1).any(is_wide_escape) {
            return true;
        }
        if decoded == path {
            return false;
        }
        path = decoded;
    }
    true
}

/// What Unicode's compatibility forms make of a character, where that has a meaning in a path.
fn plain(character: char) -> String {
    match character {
        '\u{2024}' | '\u{fe52}' | '\u{ff0e}' => ".".into(),
        '\u{2025}' | '\u{fe30}' => "..".into(),
        '\u{fe68}' | '\u{ff0f}' | '\u{ff3c}' => "/".into(),
        '\u{fe6a}' | '\u{ff05}' => "%".into(),
        other => other.into(),
    }
}

/// Servers drop a segment's parameters, end a path early, and strip blanks and further dots.
fn is_parent(segment: &str) -> bool {
    let name = segment.split([';', '?', '#', '\0']).next().unwrap_or_default();
    let is_blank = |character: char| character.is_whitespace() || character.is_control() || character == '+';
    name.matches('.').count() > 1 && name.chars().all(|character| character == '.' || is_blank(character))
}

fn is_wide_escape(after_percent: &str) -> bool {
    let digits = after_percent.strip_prefix(['u', 'U']).and_then(|rest| rest.get(..4));
    digits.is_some_and(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
}
