//! `-w`, and what it can tell of a transfer.

use std::io::{self, Write};
use std::time::Duration;

use url::Url;

use super::exchange::Head;
use super::trouble::Trouble;
use crate::call::Call;

#[derive(Default)]
pub struct Facts {
    pub typed_url: String,
    pub url: String,
    pub method: String,
    pub file: Option<String>,
    pub head: Head,
    pub redirects: i64,
    pub redirect_url: Option<Url>,
    pub uploaded: u64,
    pub downloaded: u64,
    pub time_to_head: Duration,
    pub time: Duration,
    pub trouble: Option<Trouble>,
}

impl Facts {
    fn variable(&self, name: &str) -> Option<Vec<u8>> {
        let text = match name {
            "http_code" | "response_code" => format!("{:03}", self.head.status),
            "http_version" => if self.head.status == 0 { "0" } else { "1.1" }.to_owned(),
            "content_type" => return Some(self.header("content-type")),
            "url" => self.typed_url.clone(),
            "url_effective" => self.url.clone(),
            "method" => self.method.clone(),
            "filename_effective" => self.file.clone().unwrap_or_default(),
            "num_redirects" => self.redirects.to_string(),
            "redirect_url" => self.redirect_url.as_ref().map(Url::to_string).unwrap_or_default(),
            "size_upload" => self.uploaded.to_string(),
            "size_download" => self.downloaded.to_string(),
            "time_starttransfer" => format!("{:.6}", self.time_to_head.as_secs_f64()),
            "time_total" => format!("{:.6}", self.time.as_secs_f64()),
            "exitcode" => self.exit_code().to_string(),
            "errormsg" => self.trouble.as_ref().map(|trouble| trouble.message.clone()).unwrap_or_default(),
            _ => return None,
        };
        Some(text.into())
    }

    fn header(&self, name: &str) -> Vec<u8> {
        self.head.headers.get(name).unwrap_or_default().to_vec()
    }

    pub fn exit_code(&self) -> i32 {
        self.trouble.as_ref().map_or(0, |trouble| trouble.code)
    }
}

enum Piece {
    Text(char),
    Variable(String),
    Header(String),
    ToStderr(bool),
}

pub struct Format(Vec<Piece>);

impl Format {
    /// An unknown variable is refused before any request is made.
    pub fn parse(mut rest: &str) -> Result<Self, String> {
        let mut pieces = Vec::new();
        while let Some(first) = rest.chars().next() {
            let braced = |opening| rest.strip_prefix(opening).and_then(|inside: &str| inside.split_once('}'));
            let escapes = [("%%", '%'), ("\\n", '\n'), ("\\r", '\r'), ("\\t", '\t')];
            let escape =
                escapes.into_iter().find_map(|(code, meant)| Some((meant, rest.strip_prefix(code)?)));
            let (piece, after) = match (braced("%{"), braced("%header{"), escape) {
                (Some((name @ ("stdout" | "stderr"), after)), ..) => {
                    (Piece::ToStderr(name == "stderr"), after)
                }
                (Some((name, _)), ..) if Facts::default().variable(name).is_none() => {
                    return Err(format!("option --write-out: the variable '{name}' is not supported"));
                }
                (Some((name, after)), ..) => (Piece::Variable(name.to_owned()), after),
                (_, Some((name, after)), _) => (Piece::Header(name.to_owned()), after),
                (.., Some((meant, after))) => (Piece::Text(meant), after),
                _ => (Piece::Text(first), &rest[first.len_utf8()..]),
            };
            pieces.push(piece);
            rest = after;
        }
        Ok(Self(pieces))
    }

    pub fn print(&self, call: &Call, facts: &Facts) -> io::Result<()> {
        let mut output = call.stdout.clone();
        for piece in &self.0 {
            match piece {
                Piece::Text(character) => write!(output, "{character}")?,
                Piece::Variable(name) => output.write_all(&facts.variable(name).unwrap_or_default())?,
                Piece::Header(name) => output.write_all(&facts.header(name))?,
                Piece::ToStderr(is_stderr) => {
                    output.flush()?;
                    output = if *is_stderr { &call.stderr } else { &call.stdout }.clone();
                }
            }
        }
        output.flush()
    }
}
