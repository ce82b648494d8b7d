//! Compression, one bounded step at a time. The guest runs the loop and keeps the output,
//! so its deadline and its memory limit apply between steps as they do to any of its code.

mod brotli;
mod flate;
mod memory;

use workcell_protocol::{Args, Fault, Value};

use crate::{Context, unknown};

/// The most that one step takes, and the most that it gives.
const STEP_BYTES: usize = 1 << 16;

/// How many bytes a step took and gave.
#[derive(Default)]
struct Progress {
    read: usize,
    written: usize,
}

trait Codec {
    /// Works until the output is full, the input is used up or the stream has ended.
    /// `flush` is one of Node's constants for this codec.
    fn step(&mut self, input: &[u8], output: &mut [u8], flush: u8) -> Result<Progress, Fault>;

    /// Only a deflater has anything to tune.
    fn tune(&mut self, _level: i32, _strategy: i32) -> Result<(), Fault> {
        Ok(())
    }
}

fn initialization_failed() -> Fault {
    Fault::new("ERR_ZLIB_INITIALIZATION_FAILED", "Initialization failed")
}

fn unexpected_end() -> Fault {
    Fault::new("Z_BUF_ERROR", "unexpected end of file")
}

pub(crate) fn run(member: &str, mut args: Args, context: &mut Context<'_>) -> Result<Value, Fault> {
    let budget = context.budget;
    match member {
        "open" => open(args, context),
        "step" => {
            let codec = context.get::<Box<dyn Codec>>(args.integer()?)?;
            let (input, flush) = (args.bytes()?, args.integer()?);
            let mut output = vec![0; args.integer::<usize>()?.min(STEP_BYTES)];
            if input.len() > STEP_BYTES {
                return Err(Fault::range_error("ERR_OUT_OF_RANGE", "The input is too long for one step"));
            }
            let progress = memory::within(budget, || codec.step(&input, &mut output, flush))?;
            output.truncate(progress.written);
            Ok(vec![output.into(), Value::count(progress.read as u64)].into())
        }
        "tune" => {
            let codec = context.get::<Box<dyn Codec>>(args.integer()?)?;
            Ok(codec.tune(args.integer()?, args.integer()?)?.into())
        }
        "crc32" => Ok(zlib_rs::crc32::crc32(args.integer()?, &args.bytes()?).into()),
        _ => Err(unknown(member)),
    }
}

/// Takes the name of one of Node's classes, its settings and its dictionary.
fn open(mut args: Args, context: &mut Context<'_>) -> Result<Value, Fault> {
    use flate::{Deflater, Inflater, Wrapper};

    let (mode, settings) = (args.text()?, args.list()?);
    let dictionary = args.optional(Args::bytes)?.unwrap_or_default();
    let (codec, heap_bytes) = memory::within(context.budget, || {
        let flate_bytes = |state_bytes| state_bytes + dictionary.len();
        let (deflating, inflating) = (flate_bytes(Deflater::HEAP_BYTES), flate_bytes(Inflater::HEAP_BYTES));
        Ok::<(Box<dyn Codec>, usize), Fault>(match mode.as_str() {
            "Deflate" => (Deflater::open(Wrapper::Zlib, settings, dictionary)?, deflating),
            "DeflateRaw" => (Deflater::open(Wrapper::None, settings, dictionary)?, deflating),
            "Gzip" => (Deflater::open(Wrapper::Gzip, settings, Vec::new())?, deflating),
            "Inflate" => (Inflater::open(Wrapper::Zlib, settings, dictionary)?, inflating),
            "InflateRaw" => (Inflater::open(Wrapper::None, settings, dictionary)?, inflating),
            "Gunzip" => (Inflater::open(Wrapper::Gzip, settings, Vec::new())?, inflating),
            "Unzip" => (Inflater::open(Wrapper::Either, settings, dictionary)?, inflating),
            "BrotliCompress" => (brotli::Encoder::open(settings, &dictionary)?, size_of::<brotli::Encoder>()),
            "BrotliDecompress" => {
                (brotli::Decoder::open(settings, &dictionary)?, size_of::<brotli::Decoder>())
            }
            _ => return Err(unknown(&mode)),
        })
    })?;
    Ok(context.open(codec, heap_bytes)?.into())
}
