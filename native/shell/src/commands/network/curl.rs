//! Carries out each transfer: its retries, its redirects and its output.

use std::io::{Read, Write};
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use flate2::read::{MultiGzDecoder, ZlibDecoder};
use url::Position;

use super::body;
use super::exchange::{Exchange, Head};
use super::options::{self, Destination, Options};
use super::request::{Request, Template, VERSION};
use super::trouble::{self, Trouble};
use super::write_out::{Facts, Format};
use crate::call::{Call, Status};
use crate::files;

const DIRECTORY_MODE: u32 = 0o750;
const MAX_REDIRECTS: i64 = 50;
const TRANSIENT_STATUSES: [u16; 6] = [408, 429, 500, 502, 503, 504];
const MAX_BACKOFF: Duration = Duration::from_mins(10);

pub fn run(call: &mut Call) -> Status {
    let options = Options::parse(call)?;
    if options.has("help") || options.has("version") {
        let version = format!("curl {VERSION} (workcell)\nProtocols: http https\n");
        call.stdout.write_all(if options.has("help") { options::help() } else { version }.as_bytes())?;
        return Ok(0);
    }
    if options.urls.is_empty() {
        return Err("no URL specified".into());
    }
    transfer_all(call, &options).or_else(|trouble| {
        call.complain(&trouble);
        Ok(trouble.code)
    })
}

fn transfer_all(call: &Call, options: &Options) -> Result<i32, Trouble> {
    let mut format = options.write_out.clone().unwrap_or_default();
    if let Some(name) = format.strip_prefix('@') {
        format = body::read(call, name)?.to_str_lossy().replace(['\r', '\n'], "");
    }
    let format = Format::parse(&format).map_err(|problem| Trouble::new(trouble::USAGE, problem))?;
    let heads = Sink { call, file: options.dump_header.clone().filter(|name| name != "-"), writer: None };
    let mut session = Session { call, options, template: Template::new(call, options)?, heads };
    let mut status = 0;
    for (index, url) in options.urls.iter().enumerate() {
        let mut facts = Facts { typed_url: url.clone(), url: url.clone(), ..Facts::default() };
        facts.trouble = session.transfer(index, &mut facts).err();
        if let Some(trouble) =
            facts.trouble.as_ref().filter(|_| !options.has("silent") || options.has("show-error"))
        {
            call.complain(trouble);
        }
        format.print(call, &facts).and(call.shell.check_awaited()).map_err(Trouble::writing)?;
        status = facts.exit_code();
    }
    Ok(status)
}

/// A file, or else stdout. The file is made by the first write, so a failed request leaves it as it was.
struct Sink<'a> {
    call: &'a Call,
    file: Option<String>,
    writer: Option<Box<dyn Write + Send>>,
}

impl Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Trouble> {
        let writer = match (&mut self.writer, &self.file) {
            (Some(writer), _) => writer,
            (none, None) => none.insert(Box::new(self.call.stdout.clone())),
            (none, Some(name)) => none.insert(
                self.call
                    .create(name, false)
                    .map_err(|error| Trouble::writing(format!("{name}: {error}")))?,
            ),
        };
        writer.write_all(bytes).and_then(|()| writer.flush()).map_err(Trouble::writing)
    }
}

struct Session<'a> {
    call: &'a Call,
    options: &'a Options,
    template: Template<'a>,
    /// For `-D`.
    heads: Sink<'a>,
}

impl Session<'_> {
    fn transfer(&mut self, index: usize, facts: &mut Facts) -> Result<(), Trouble> {
        let Self { call, options, .. } = *self;
        let request = self.template.request(call, &facts.typed_url, options.uploads.get(index))?;
        facts.file = self.file_for(index, &request)?;
        let (mut retries, mut backoff) = (options.retries, Duration::from_secs(1));
        loop {
            let started = Instant::now();
            (facts.head, facts.redirects, facts.downloaded) = (Head::default(), 0, 0);
            let outcome = self.attempt(request.clone(), started, facts);
            facts.time = started.elapsed();
            let is_transient = match outcome.as_ref().map_err(|trouble| trouble.code) {
                Err(_) if options.has("retry-all-errors") => true,
                Ok(()) | Err(trouble::HTTP_ERROR) => TRANSIENT_STATUSES.contains(&facts.head.status),
                Err(trouble::NO_CONNECTION) => options.has("retry-connrefused"),
                Err(code) => matches!(code, trouble::TIMEOUT | trouble::NO_HOST),
            };
            if retries == 0 || !is_transient || !is_repeatable(&request) {
                return outcome;
            }
            let asked =
                facts.head.headers.get("retry-after").and_then(|text| text.to_str().ok()?.parse().ok());
            let delay = options.retry_delay.unwrap_or(backoff).max(Duration::from_secs(asked.unwrap_or(0)));
            if !options.has("silent") {
                call.complain(format!("Will retry in {} seconds. {retries} retries left.", delay.as_secs()));
            }
            let pause = async {
                tokio::time::sleep(delay).await;
                Ok(())
            };
            call.shell.wait_for(pause).map_err(Trouble::writing)?;
            (retries, backoff) = (retries - 1, MAX_BACKOFF.min(backoff * 2));
        }
    }

    fn file_for(&self, index: usize, request: &Request) -> Result<Option<String>, Trouble> {
        let name = match self.options.destinations.get(index) {
            Some(Destination::File(name)) if name != "-" => name,
            Some(Destination::RemoteName) => body::base_name(request.url.path()),
            _ => return Ok(None),
        };
        if name.is_empty() {
            return Err(Trouble::writing("there is no file name"));
        }
        let path =
            self.options.output_dir.as_ref().map_or_else(|| name.to_owned(), |dir| format!("{dir}/{name}"));
        for (end, _) in path.match_indices('/').filter(|_| self.options.has("create-dirs")) {
            let directory = self.call.path(&path[..end]);
            // A directory that is missing after this makes the write fail.
            _ = files::mkdir(&directory, false).and_then(|()| files::chmod(&directory, DIRECTORY_MODE));
        }
        Ok(Some(path))
    }

    fn attempt(&mut self, mut request: Request, started: Instant, facts: &mut Facts) -> Result<(), Trouble> {
        let Self { call, options, .. } = *self;
        let deadline = options.max_time.and_then(|limit| started.checked_add(limit));
        let mut sink = Sink { call, file: facts.file.clone(), writer: None };
        let mut exchange = loop {
            (facts.url, facts.method) = (request.url.to_string(), request.method.clone());
            let target = &request.url[Position::BeforePath..Position::AfterQuery];
            self.trace(
                "> ",
                &[format!("{} {target} HTTP/1.1\r\n", request.method).into(), request.headers.text()]
                    .concat(),
            );
            let (head, exchange) = Exchange::open(call, &request, options.connect_timeout, deadline)?;
            facts.time_to_head = started.elapsed();
            facts.uploaded = request.body.as_ref().and_then(body::Body::length).unwrap_or(0);
            let (status, text) = (head.status, head.text());
            let location = head.headers.get("location").filter(|_| (300..400).contains(&status));
            let next = location.map(|location| request.url.join(&location.to_str_lossy()));
            (facts.head, facts.redirect_url) = (head, next.clone().and_then(Result::ok));
            self.trace("< ", &text);
            if options.dump_header.is_some() {
                self.heads.write(&text)?;
            }
            if options.has("include") || options.has("head") {
                sink.write(&text)?;
            }
            let Some(next) = next.filter(|_| options.has("location")) else { break exchange };
            if facts.redirects == options.max_redirects.unwrap_or(MAX_REDIRECTS) {
                return Err(Trouble::new(
                    trouble::REDIRECTS,
                    format!("Maximum ({}) redirects followed", facts.redirects),
                ));
            }
            let next = next.map_err(|error| Trouble::new(trouble::BAD_URL, error))?;
            request = self.template.redirected(&request, status, next)?;
            if !is_repeatable(&request) {
                return Err(Trouble::new(trouble::REWIND, "stdin cannot be sent again for a redirect"));
            }
            facts.redirects += 1;
        };
        let status = facts.head.status;
        if status < 400 || !options.has("fail") {
            let is_decoded = options.has("compressed") && facts.head.is_encoded;
            let encoding = facts.head.headers.get("content-encoding").filter(|_| is_decoded);
            let outcome =
                if options.has("head") { Ok(()) } else { download(&mut exchange, encoding, &mut sink) };
            facts.downloaded = exchange.received;
            outcome?;
        }
        if status >= 400 && (options.has("fail") || options.has("fail-with-body")) {
            return Err(Trouble::new(
                trouble::HTTP_ERROR,
                format!("The requested URL returned error: {status}"),
            ));
        }
        if status == 304 { Ok(()) } else { sink.write(&[]) }
    }

    fn trace(&self, mark: &str, head: &[u8]) {
        if self.options.has("verbose") {
            let lines = head.lines_with_terminator().flat_map(|line| [mark.as_bytes(), line]);
            _ = self.call.stderr.clone().write_all(&bstr::concat(lines));
        }
    }
}

fn is_repeatable(request: &Request) -> bool {
    request.body.as_ref().is_none_or(|body| body.length().is_some())
}

fn download(exchange: &mut Exchange, encoding: Option<&[u8]>, sink: &mut Sink) -> Result<(), Trouble> {
    let mut body: Box<dyn Read> = match encoding.map(<[u8]>::to_ascii_lowercase).as_deref() {
        None | Some(b"identity") => Box::new(&mut *exchange),
        Some(b"gzip" | b"x-gzip") => Box::new(MultiGzDecoder::new(&mut *exchange)),
        Some(b"deflate") => Box::new(ZlibDecoder::new(&mut *exchange)),
        Some(other) => {
            return Err(Trouble::new(
                trouble::ENCODING,
                format!("Unrecognized content encoding {}", other.as_bstr()),
            ));
        }
    };
    let mut buffer = vec![0; files::CHUNK_BYTES];
    let error = loop {
        match body.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(count) => sink.write(&buffer[..count])?,
            Err(error) => break error,
        }
    };
    drop(body);
    match error.downcast() {
        Ok(trouble) => Err(trouble),
        // A response with no body has nothing to decode.
        Err(_) if exchange.received == 0 => Ok(()),
        Err(error) => Err(Trouble::new(trouble::ENCODING, error)),
    }
}
