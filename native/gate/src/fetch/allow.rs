//! The rule of `"direct"` egress: which hosts a guest may name, and which addresses they may lead to.

use std::net::IpAddr;

use url::{Host, Url};
use workcell_protocol::Fault;

use super::address::is_public;
use crate::options::invalid;

/// Ports of other protocols, which the Fetch standard keeps HTTP away from.
const BAD_PORTS: [u16; 83] = [
    0, 1, 7, 9, 11, 13, 15, 17, 19, 20, 21, 22, 23, 25, 37, 42, 43, 53, 69, 77, 79, 87, 95, 101, 102, 103,
    104, 109, 110, 111, 113, 115, 117, 119, 123, 135, 137, 139, 143, 161, 179, 389, 427, 465, 512, 513, 514,
    515, 526, 530, 531, 532, 540, 548, 554, 556, 563, 587, 601, 636, 989, 990, 993, 995, 1719, 1720, 1723,
    2049, 3659, 4045, 4190, 5060, 5061, 6000, 6566, 6665, 6666, 6667, 6668, 6669, 6679, 6697, 10080,
];

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct AllowEntry {
    host: Host,
    /// It stands for the names under `host`, and not for `host` itself.
    is_wildcard: bool,
    port: Option<u16>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Policy {
    pub(crate) allow: Option<Vec<AllowEntry>>,
}

/// A server that a guest may name. Its addresses have yet to be checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Target {
    pub(super) host: Host,
    pub(super) port: u16,
    pub(super) is_secure: bool,
    is_listed_exactly: bool,
}

fn without_root(name: &str) -> &str {
    name.strip_suffix('.').unwrap_or(name)
}

fn is_label(label: &str) -> bool {
    !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

impl AllowEntry {
    /// The host is read as a URL's is, so that both have one spelling.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (name, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((name, port)) => (name, Some(port.parse().ok().filter(|port| *port != 0)?)),
            None => (text, None),
        };
        let domain = name.strip_prefix("*.");
        let host = Host::parse(domain.unwrap_or(name)).ok()?;
        let is_valid = match &host {
            Host::Domain(name) => without_root(name).split('.').all(is_label),
            _ => domain.is_none(),
        };
        is_valid.then_some(Self { host, is_wildcard: domain.is_some(), port })
    }

    fn covers(&self, host: &Host, port: u16) -> bool {
        let is_host = match (&self.host, host) {
            (Host::Domain(listed), Host::Domain(name)) => without_root(name)
                .strip_suffix(without_root(listed))
                .is_some_and(|rest| if self.is_wildcard { rest.ends_with('.') } else { rest.is_empty() }),
            (listed, host) => listed == host,
        };
        is_host && self.port.is_none_or(|listed| listed == port)
    }
}

fn denied(host: &Host, port: u16, reason: &str) -> Fault {
    Fault::type_error("ERR_EGRESS_DENIED", format!("fetch to {host}:{port} is not allowed: {reason}."))
}

impl Policy {
    /// `option` names the list, if an entry is refused.
    pub fn listing(option: &str, entries: &[String]) -> Result<Self, Fault> {
        let refuse = |entry: &str| {
            let rule = "host, host:port or *.domain, with an IPv6 address in brackets";
            invalid(format!("Each entry of {option} must be {rule}, not {entry:?}."))
        };
        let parse = |entry: &String| AllowEntry::parse(entry).ok_or_else(|| refuse(entry));
        Ok(Self { allow: Some(entries.iter().map(parse).collect::<Result<_, _>>()?) })
    }

    pub fn admits(&self, url: &str) -> bool {
        self.target_of(url).is_some()
    }

    pub fn permits(&self, url: &str, address: IpAddr) -> bool {
        self.target_of(url).is_some_and(|target| target.permitted(vec![address]).is_ok())
    }

    fn target_of(&self, url: &str) -> Option<Target> {
        self.admit(&Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?).ok()
    }

    /// Comes before any lookup, since a lookup alone would carry data out.
    pub(super) fn admit(&self, url: &Url) -> Result<Target, Fault> {
        let (Some(host), Some(port)) = (url.host(), url.port_or_known_default()) else {
            return Err(Fault::internal("an HTTP URL has no host"));
        };
        let host = host.to_owned();
        let entries: Vec<_> = self.allow.iter().flatten().filter(|entry| entry.covers(&host, port)).collect();
        if self.allow.is_some() && entries.is_empty() {
            return Err(denied(&host, port, "egress.allow does not list it"));
        }
        if BAD_PORTS.contains(&port) && entries.iter().all(|entry| entry.port.is_none()) {
            return Err(denied(&host, port, "the port belongs to another protocol"));
        }
        let is_listed_exactly = entries.iter().any(|entry| !entry.is_wildcard);
        Ok(Target { host, port, is_secure: url.scheme() == "https", is_listed_exactly })
    }
}

impl Target {
    /// What two policies both allow for one URL.
    pub(super) fn and(self, other: &Self) -> Self {
        Self { is_listed_exactly: self.is_listed_exactly && other.is_listed_exactly, ..self }
    }

    /// Those of the host's addresses that may be connected to.
    pub(super) fn permitted(&self, mut addresses: Vec<IpAddr>) -> Result<Vec<IpAddr>, Fault> {
        addresses.retain(|address| self.is_listed_exactly || is_public(*address));
        if addresses.is_empty() {
            let reason = "its address is not public, and egress.allow has no exact entry for it";
            return Err(denied(&self.host, self.port, reason));
        }
        Ok(addresses)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admit(allow: Option<&[&str]>, url: &str) -> Result<Target, Fault> {
        let allow = allow.map(|list| list.iter().map(|entry| AllowEntry::parse(entry).unwrap()).collect());
        Policy { allow }.admit(&url.parse().unwrap())
    }

    #[test]
    fn entries_match_whole_labels_and_ports() {
        let allow: &[&str] = &["A.test", "b.test:8080", "*.c.test", "bücher.test", "[2600::1]:443"];
        let listed = "http://a.test https://a.test.:9000 http://b.test:8080 http://x.y.c.test \
                      http://xn--bcher-kva.test https://[2600:0::1]";
        for url in listed.split_whitespace() {
            assert!(admit(Some(allow), url).is_ok(), "{url}");
        }
        let unlisted = "http://x.a.test http://xa.test http://a.test.x http://b.test http://c.test \
                        http://xc.test http://[2600::1] http://x.test/a.test";
        for url in unlisted.split_whitespace() {
            assert!(admit(Some(allow), url).unwrap_err().is("ERR_EGRESS_DENIED"), "{url}");
        }
        assert!(admit(Some(&[]), "http://a.test").is_err());
    }

    #[test]
    fn malformed_entries_are_refused() {
        let entries = "* *. a.*.test *a.test *.10.0.0.1 http://a.test a.test/x a.test: a.test:0 \
                       a.test:65536 u@a.test ::1 .test 10.0.0.0/8 a,b";
        for entry in entries.split_whitespace() {
            assert_eq!(AllowEntry::parse(entry), None, "{entry}");
        }
    }

    #[test]
    fn only_an_exact_entry_opens_an_address_that_is_not_public() {
        let [private, public] = ["10.0.0.1", "11.0.0.1"].map(|text| text.parse::<IpAddr>().unwrap());
        let permitted = |allow, found: &[IpAddr]| admit(allow, "http://a.b.test")?.permitted(found.into());
        assert_eq!(permitted(None, &[private, public]), Ok(vec![public]));
        assert!(permitted(None, &[private]).is_err());
        assert!(permitted(Some(&["*.b.test"]), &[private]).is_err());
        assert!(permitted(Some(&["*.b.test", "a.b.test:81"]), &[private]).is_err());
        assert_eq!(permitted(Some(&["*.b.test", "a.b.test"]), &[private]), Ok(vec![private]));
    }

    #[test]
    fn every_spelling_of_an_ipv4_address_is_that_address() {
        for host in ["167772161", "0xa000001", "012.0.0.1", "10.1", "10.0.0.1.", "%31%30.0.0.1"] {
            let target = admit(None, &format!("http://{host}")).unwrap();
            assert_eq!(target.host, Host::<String>::Ipv4([10, 0, 0, 1].into()), "{host}");
        }
    }

    #[test]
    fn a_port_of_another_protocol_needs_an_entry_that_names_it() {
        assert!(admit(None, "http://a.test:25").is_err());
        assert!(admit(Some(&["a.test"]), "http://a.test:25").is_err());
        assert!(admit(Some(&["a.test:25"]), "http://a.test:25").is_ok());
    }
}
