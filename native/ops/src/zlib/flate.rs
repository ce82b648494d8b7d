//! Deflate, bare or in its zlib or gzip wrapper.

use workcell_protocol::{Args, Fault};
use zlib_rs::{Deflate, DeflateConfig, DeflateFlush, Inflate, InflateError, InflateFlush, Status, Strategy};

use super::{Codec, Progress, initialization_failed, unexpected_end};

const FINISH: u8 = DeflateFlush::Finish as u8;
const GZIP_FIRST_BYTE: u8 = 0x1f;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wrapper {
    None,
    Zlib,
    Gzip,
    /// Zlib or gzip, whichever the input turns out to be.
    Either,
}

fn stream_error() -> Fault {
    Fault::new("Z_STREAM_ERROR", "stream error")
}

/// How far one of zlib's running totals has moved in a step.
fn since(before: u64, after: u64) -> usize {
    usize::try_from(after - before).unwrap_or(usize::MAX)
}

pub(super) struct Deflater {
    stream: Deflate,
    config: DeflateConfig,
    dictionary: Vec<u8>,
}

impl Deflater {
    /// What zlib allocates with the largest window and memory level.
    pub(super) const HEAP_BYTES: usize = 512 << 10;

    /// The settings are the window bits, the level, the memory level and the strategy.
    pub(super) fn open(
        wrapper: Wrapper,
        mut settings: Args,
        dictionary: Vec<u8>,
    ) -> Result<Box<Self>, Fault> {
        let bits: i32 = settings.integer()?;
        let (level, mem_level) = (settings.integer()?, settings.integer()?);
        let strategy = strategy_of(level, settings.integer()?)?;
        // The library panics on settings that are out of range.
        if !(8..=15).contains(&bits) || !(1..=9).contains(&mem_level) {
            return Err(initialization_failed());
        }
        let window_bits = match wrapper {
            Wrapper::None => -bits.max(9),
            Wrapper::Gzip => bits.max(9) + 16,
            Wrapper::Zlib | Wrapper::Either => bits,
        };
        let config = DeflateConfig { level, window_bits, mem_level, strategy, ..DeflateConfig::default() };
        Ok(Box::new(Self { stream: start_deflate(config, &dictionary)?, config, dictionary }))
    }
}

fn strategy_of(level: i32, strategy: i32) -> Result<Strategy, Fault> {
    Strategy::try_from(strategy).ok().filter(|_| (-1..=9).contains(&level)).ok_or_else(initialization_failed)
}

fn start_deflate(config: DeflateConfig, dictionary: &[u8]) -> Result<Deflate, Fault> {
    let mut stream = Deflate::new_with_config(config);
    if !dictionary.is_empty() {
        stream.set_dictionary(dictionary).map_err(|_| initialization_failed())?;
    }
    Ok(stream)
}

impl Codec for Deflater {
    fn step(&mut self, input: &[u8], output: &mut [u8], flush: u8) -> Result<Progress, Fault> {
        let flush = match flush {
            0 => DeflateFlush::NoFlush,
            1 => DeflateFlush::PartialFlush,
            2 => DeflateFlush::SyncFlush,
            3 => DeflateFlush::FullFlush,
            FINISH => DeflateFlush::Finish,
            5 => DeflateFlush::Block,
            _ => return Err(stream_error()),
        };
        let stream = &mut self.stream;
        let (read, written) = (stream.total_in(), stream.total_out());
        stream.compress(input, output, flush).map_err(|_| stream_error())?;
        Ok(Progress { read: since(read, stream.total_in()), written: since(written, stream.total_out()) })
    }

    /// The library can change only the level of a stream that has begun, and then uses the default strategy.
    fn tune(&mut self, level: i32, strategy: i32) -> Result<(), Fault> {
        self.config = DeflateConfig { level, strategy: strategy_of(level, strategy)?, ..self.config };
        if self.stream.total_in() == 0 && self.stream.total_out() == 0 {
            self.stream = start_deflate(self.config, &self.dictionary)?;
        } else {
            self.stream.set_level(level).map_err(|_| stream_error())?;
        }
        Ok(())
    }
}

pub(super) struct Inflater {
    stream: Inflate,
    wrapper: Wrapper,
    bits: u8,
    dictionary: Vec<u8>,
    has_ended: bool,
}

impl Inflater {
    pub(super) const HEAP_BYTES: usize = 64 << 10;

    /// The one setting is the window bits, where 0 means those that the header gives.
    pub(super) fn open(
        wrapper: Wrapper,
        mut settings: Args,
        dictionary: Vec<u8>,
    ) -> Result<Box<Self>, Fault> {
        let bits = settings.integer()?;
        if !(8..=15).contains(&bits) && (bits != 0 || wrapper == Wrapper::None) {
            return Err(initialization_failed());
        }
        let mut stream = start_inflate(wrapper, bits);
        if wrapper == Wrapper::None && !dictionary.is_empty() {
            stream.set_dictionary(&dictionary).map_err(|_| initialization_failed())?;
        }
        Ok(Box::new(Self { stream, wrapper, bits, dictionary, has_ended: false }))
    }

    fn supply_dictionary(&mut self) -> Result<(), Fault> {
        if self.dictionary.is_empty() {
            return Err(Fault::new("Z_NEED_DICT", "Missing dictionary"));
        }
        let outcome = self.stream.set_dictionary(&self.dictionary);
        outcome.map(drop).map_err(|_| Fault::new("Z_NEED_DICT", "Bad dictionary"))
    }
}

fn start_inflate(wrapper: Wrapper, bits: u8) -> Inflate {
    match wrapper {
        Wrapper::None => Inflate::new(false, bits),
        Wrapper::Zlib => Inflate::new(true, bits),
        Wrapper::Gzip => Inflate::new(true, bits + 16),
        Wrapper::Either => Inflate::new(true, bits + 32),
    }
}

impl Codec for Inflater {
    fn step(&mut self, input: &[u8], output: &mut [u8], flush: u8) -> Result<Progress, Fault> {
        if self.wrapper == Wrapper::Either && !input.is_empty() {
            self.wrapper = if input[0] == GZIP_FIRST_BYTE { Wrapper::Gzip } else { Wrapper::Zlib };
        }
        let mut progress = Progress::default();
        while progress.written < output.len() {
            let (rest, room) = (&input[progress.read..], &mut output[progress.written..]);
            if self.has_ended {
                // One gzip member may follow another, but zeros are padding.
                if self.wrapper != Wrapper::Gzip || matches!(rest.first(), None | Some(0)) {
                    break;
                }
                self.stream = start_inflate(self.wrapper, self.bits);
                self.has_ended = false;
            }
            let (read, written) = (self.stream.total_in(), self.stream.total_out());
            let outcome = self.stream.decompress(rest, room, InflateFlush::NoFlush);
            progress.read += since(read, self.stream.total_in());
            progress.written += since(written, self.stream.total_out());
            match outcome {
                Ok(Status::StreamEnd) => self.has_ended = true,
                Ok(_) if flush == FINISH && progress.written < output.len() => return Err(unexpected_end()),
                Ok(_) => break,
                Err(InflateError::NeedDict { .. }) => self.supply_dictionary()?,
                Err(error) => {
                    return Err(Fault::new(
                        "Z_DATA_ERROR",
                        self.stream.error_message().unwrap_or(error.as_str()),
                    ));
                }
            }
        }
        Ok(progress)
    }
}
