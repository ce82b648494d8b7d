//! What `-d`, `-F` and `-T` send.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Cursor, Read};
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use super::trouble::{self, Trouble};
use crate::call::Call;
use crate::files;

pub const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The extensions from which curl guesses the type of a form's file.
const TYPES: [(&str, &str); 10] = [
    (".gif", "image/gif"),
    (".htm", "text/html"),
    (".html", "text/html"),
    (".jpeg", "image/jpeg"),
    (".jpg", "image/jpeg"),
    (".pdf", "application/pdf"),
    (".png", "image/png"),
    (".svg", "image/svg+xml"),
    (".txt", "text/plain"),
    (".xml", "application/xml"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Data {
    Text,
    Binary,
    Raw,
    Encoded,
    Json,
}

#[derive(Clone)]
enum Part {
    Bytes(Arc<[u8]>),
    File { operand: String, size: u64 },
    Stdin,
}

#[derive(Clone)]
pub struct Body(Vec<Part>);

impl From<Vec<u8>> for Body {
    fn from(bytes: Vec<u8>) -> Self {
        Self(vec![Part::Bytes(bytes.into())])
    }
}

impl Body {
    pub fn upload(call: &Call, operand: &str) -> Result<Self, Trouble> {
        Ok(Self(vec![if operand == "-" { Part::Stdin } else { file(call, operand)? }]))
    }

    /// Each field comes with whether it is literal. It gives the content type too.
    pub fn form(call: &Call, fields: &[(String, bool)]) -> Result<(Self, String), Trouble> {
        let boundary = format!("{:->24}{:016x}", "", RandomState::new().hash_one(()));
        let text = |text: String| Part::Bytes(text.into_bytes().into());
        let mut parts = Vec::new();
        for (field, is_literal) in fields {
            let (head, content) = form_field(call, field, *is_literal)?;
            parts.extend([text(format!("--{boundary}\r\n{head}\r\n\r\n")), content, text("\r\n".to_owned())]);
        }
        parts.push(text(format!("--{boundary}--\r\n")));
        Ok((Self(parts), format!("multipart/form-data; boundary={boundary}")))
    }

    /// A body of unknown length can be sent only once.
    pub fn length(&self) -> Option<u64> {
        let length = |part: &Part| match part {
            Part::Bytes(bytes) => Some(bytes.len() as u64),
            Part::File { size, .. } => Some(*size),
            Part::Stdin => None,
        };
        self.0.iter().map(length).sum()
    }

    pub fn open(&self, call: &Call) -> Result<Box<dyn Read + Send>, Trouble> {
        let mut whole: Box<dyn Read + Send> = Box::new(io::empty());
        for part in self.0.iter().rev() {
            whole = match part {
                Part::Bytes(bytes) => Box::new(Cursor::new(Arc::clone(bytes)).chain(whole)),
                Part::File { operand, size } => {
                    Box::new(call.open(operand).map_err(Trouble::reading(operand))?.take(*size).chain(whole))
                }
                Part::Stdin => Box::new(call.stdin().chain(whole)),
            };
        }
        Ok(whole)
    }
}

pub fn read(call: &Call, operand: &str) -> Result<Vec<u8>, Trouble> {
    call.read(operand).map_err(Trouble::reading(operand))
}

fn file(call: &Call, operand: &str) -> Result<Part, Trouble> {
    let path = call.path(operand);
    if operand == "-" || path.starts_with("/dev/") {
        return Ok(Part::Bytes(read(call, operand)?.into()));
    }
    let size = files::stat(&path).map_err(Trouble::reading(operand))?.size;
    Ok(Part::File { operand: operand.to_owned(), size })
}

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The values of all the `-d` flags and their kin.
pub fn joined(call: &Call, data: &[(Data, String)]) -> Result<Vec<u8>, Trouble> {
    let mut all = Vec::new();
    for (kind, value) in data {
        if *kind != Data::Json && !all.is_empty() {
            all.push(b'&');
        }
        match (kind, value.strip_prefix('@')) {
            (Data::Encoded, _) => all.extend(encoded(call, value)?.bytes()),
            (Data::Raw, _) | (_, None) => all.extend(value.bytes()),
            (Data::Text, Some(name)) => {
                all.extend(read(call, name)?.into_iter().filter(|byte| !b"\r\n\0".contains(byte)));
            }
            (_, Some(name)) => all.extend(read(call, name)?),
        }
    }
    Ok(all)
}

fn encoded(call: &Call, value: &str) -> Result<String, Trouble> {
    let (name, content) = match (value.split_once('='), value.split_once('@')) {
        (Some((name, text)), _) => (name, text.into()),
        (None, Some((name, operand))) => (name, read(call, operand)?),
        (None, None) => ("", value.into()),
    };
    let content = percent_encode(&content, RESERVED).to_string().replace("%20", "+");
    Ok(if name.is_empty() { content } else { format!("{name}={content}") })
}

/// Its headers and its content.
fn form_field(call: &Call, field: &str, is_literal: bool) -> Result<(String, Part), Trouble> {
    let refuse = |what: &str| Trouble::new(trouble::USAGE, format!("option -F: {what} is not supported"));
    let quoted = |text: &str| text.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
    let (name, value) = field.split_once('=').ok_or_else(|| refuse("a field without ="))?;
    let mut head = format!("Content-Disposition: form-data; name=\"{}\"", quoted(name));
    if is_literal {
        return Ok((head, Part::Bytes(value.as_bytes().into())));
    }
    let (source, value) = value.split_at(usize::from(value.starts_with(['@', '<'])));
    let (value, settings) = word(value);
    let mut file_name = (source == "@").then(|| base_name(&value).to_owned());
    let mut content_type: Option<String> = None;
    for setting in settings.split(';').map(str::trim_start).filter(|setting| !setting.is_empty()) {
        match (setting.split_once('='), &mut content_type) {
            (Some(("type", given)), _) => content_type = Some(given.to_owned()),
            (Some(("filename", given)), _) => file_name = Some(word(given).0),
            (Some(("charset", _)), Some(known)) => *known = format!("{known};{setting}"),
            _ => return Err(refuse(&format!("\";{setting}\" (see --form-string)"))),
        }
    }
    if let Some(file_name) = file_name {
        let guess = |name: &str| TYPES.iter().find(|(ending, _)| name.to_lowercase().ends_with(ending));
        let guessed =
            guess(&file_name).or_else(|| guess(&value).filter(|_| source == "@")).map(|(_, kind)| *kind);
        let fallback = guessed.or((source == "@" && value != "-").then_some("application/octet-stream"));
        content_type = content_type.or(fallback.map(str::to_owned));
        head = format!("{head}; filename=\"{}\"", quoted(&file_name));
    }
    if let Some(content_type) = content_type {
        head = format!("{head}\r\nContent-Type: {content_type}");
    }
    Ok((head, if source.is_empty() { Part::Bytes(value.as_bytes().into()) } else { file(call, &value)? }))
}

/// Splits off what is in quotes, or else comes before a semicolon.
fn word(text: &str) -> (String, &str) {
    if let Some(inside) = text.strip_prefix('"') {
        let (mut word, mut rest) = (String::new(), inside.chars());
        while let Some(character) = rest.next() {
            match character {
                '"' => return (word, rest.as_str()),
                '\\' if rest.as_str().starts_with(['"', '\\']) => word.extend(rest.next()),
                _ => word.push(character),
            }
        }
    }
    let (word, rest) = text.split_once(';').unwrap_or((text, ""));
    (word.trim().to_owned(), rest)
}
