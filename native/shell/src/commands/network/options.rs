//! curl's command line.

use std::collections::HashSet;
use std::str::FromStr;
use std::time::Duration;

use lexopt::{Arg, ValueExt};

use super::body::Data;
use crate::call::{Call, Failure};

/// Those that take no value, each with its letter if it has one. There is no meter, buffer, `.curlrc` or other
/// version of HTTP for some of them to turn off.
const SWITCHES: &str = "silent:s show-error:S fail:f fail-with-body location:L include:i head:I get:G verbose:v \
    globoff:g compressed create-dirs retry-connrefused retry-all-errors version:V help:h no-buffer:N \
    no-progress-meter progress-bar:# disable:q http1.1 basic";
const OTHERS: &str = "request:X header:H data:d data-ascii data-binary data-raw data-urlencode json form:F \
    form-string upload-file:T output:o remote-name:O output-dir dump-header:D write-out:w user:u oauth2-bearer \
    user-agent:A referer:e cookie:b range:r url max-time:m connect-timeout max-redirs retry retry-delay";

fn flags(table: &'static str) -> impl Iterator<Item = (&'static str, Option<char>)> {
    table.split_whitespace().map(|flag| match flag.split_once(':') {
        Some((name, letter)) => (name, letter.chars().next()),
        None => (flag, None),
    })
}

pub fn help() -> String {
    let line = |(name, letter): (&str, Option<char>)| match letter {
        Some(letter) => format!(" -{letter}, --{name}\n"),
        None => format!("     --{name}\n"),
    };
    format!(
        "Usage: curl [options...] <url>\n{}",
        flags(OTHERS).chain(flags(SWITCHES)).map(line).collect::<String>()
    )
}

pub enum Destination {
    File(String),
    RemoteName,
}

#[derive(Default)]
pub struct Options {
    switches: HashSet<&'static str>,
    pub urls: Vec<String>,
    /// These two pair with the URLs in order.
    pub destinations: Vec<Destination>,
    pub uploads: Vec<String>,
    pub output_dir: Option<String>,
    pub method: Option<String>,
    pub headers: Vec<String>,
    pub data: Vec<(Data, String)>,
    pub form: Vec<(String, bool)>,
    pub user: Option<String>,
    pub bearer: Option<String>,
    pub agent: Option<String>,
    pub referer: Option<String>,
    pub range: Option<String>,
    pub cookies: Vec<String>,
    pub dump_header: Option<String>,
    pub write_out: Option<String>,
    pub max_time: Option<Duration>,
    pub connect_timeout: Option<Duration>,
    pub max_redirects: Option<i64>,
    pub retries: u32,
    pub retry_delay: Option<Duration>,
}

impl Options {
    pub fn parse(call: &Call) -> Result<Self, Failure> {
        let (mut parser, mut options) = (call.flags(), Self::default());
        while let Some(arg) = parser.next()? {
            let is_it = |(name, letter): &(&str, Option<char>)| {
                arg == Arg::Long(name) || letter.is_some_and(|letter| arg == Arg::Short(letter))
            };
            match (flags(SWITCHES).find(is_it), flags(OTHERS).find(is_it), arg) {
                (Some((name, _)), ..) => _ = options.switches.insert(name),
                (_, Some(("remote-name", _)), _) => options.destinations.push(Destination::RemoteName),
                (_, Some((name, _)), _) => options.set(name, parser.value()?.string()?)?,
                (.., Arg::Value(url)) => options.urls.push(url.string()?),
                (.., other) => return Err(format!("{}. See curl --help.", other.unexpected()).into()),
            }
        }
        let posts = !options.data.is_empty() && !options.has("get");
        let methods = [posts, !options.form.is_empty(), !options.uploads.is_empty(), options.has("head")];
        if methods.into_iter().filter(|is_chosen| *is_chosen).count() > 1 {
            return Err("only one of -d, -F, -T and -I can choose the request's method".into());
        }
        if options.has("fail") && options.has("fail-with-body") {
            return Err("--fail and --fail-with-body cannot be used together".into());
        }
        Ok(options)
    }

    pub fn has(&self, switch: &str) -> bool {
        self.switches.contains(switch)
    }

    fn set(&mut self, name: &str, value: String) -> Result<(), Failure> {
        match name {
            "request" => self.method = Some(value),
            "header" => self.headers.push(value),
            "data" | "data-ascii" => self.data.push((Data::Text, value)),
            "data-binary" => self.data.push((Data::Binary, value)),
            "data-raw" => self.data.push((Data::Raw, value)),
            "data-urlencode" => self.data.push((Data::Encoded, value)),
            "json" => self.data.push((Data::Json, value)),
            "form" | "form-string" => self.form.push((value, name == "form-string")),
            "upload-file" => self.uploads.push(value),
            "output" => self.destinations.push(Destination::File(value)),
            "output-dir" => self.output_dir = Some(value),
            "dump-header" => self.dump_header = Some(value),
            "write-out" => self.write_out = Some(value),
            "user" if !value.contains(':') => return Err("option --user needs user:password".into()),
            "user" => self.user = Some(value),
            "oauth2-bearer" => self.bearer = Some(value),
            "user-agent" => self.agent = Some(value),
            "referer" if value.ends_with(";auto") => {
                return Err("option --referer: ;auto is not supported".into());
            }
            "referer" => self.referer = Some(value),
            "range" => self.range = Some(if value.contains('-') { value } else { value + "-" }),
            "cookie" if !value.contains('=') => {
                return Err("option --cookie: a file is not supported. Give name=value.".into());
            }
            "cookie" => self.cookies.push(value),
            "max-time" => self.max_time = seconds(name, &value)?,
            "connect-timeout" => self.connect_timeout = seconds(name, &value)?,
            "max-redirs" => self.max_redirects = Some(number(name, &value)?),
            "retry" => self.retries = number(name, &value)?,
            "retry-delay" => self.retry_delay = seconds(name, &value)?,
            _ => self.urls.push(value),
        }
        Ok(())
    }
}

fn number<Number: FromStr>(name: &str, value: &str) -> Result<Number, Failure> {
    value.parse().map_err(|_| format!("option --{name} needs a number").into())
}

/// Zero stands for the default.
fn seconds(name: &str, value: &str) -> Result<Option<Duration>, Failure> {
    let time = Duration::try_from_secs_f64(number(name, value)?);
    Ok(Some(time.map_err(|error| format!("option --{name}: {error}"))?).filter(|time| !time.is_zero()))
}
