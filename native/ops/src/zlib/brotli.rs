//! Brotli. The settings of both codecs are pairs of one of Node's parameter numbers and its value.

use brotli::enc::encode::{BrotliEncoderOperation, BrotliEncoderParameter, BrotliEncoderStateStruct};
use brotli::{Allocator, BrotliDecompressStream, BrotliResult, BrotliState, SliceWrapperMut};
use workcell_protocol::{Args, Fault};

use super::memory::Metered;
use super::{Codec, Progress, initialization_failed, unexpected_end};

const FINISH: u8 = 2;

/// From this quality on, the encoder takes seconds for a megabyte.
const SLOW_QUALITY: i32 = 10;

/// The encoder works on all that it has buffered in one go, so at a slow quality it may buffer only this.
/// It is also how much of a dictionary is indexed.
const BATCH_BYTES: usize = 256 << 10;

fn parameters(settings: Args) -> Result<Vec<(u8, u32)>, Fault> {
    settings.each(|pairs| Ok((pairs.integer()?, pairs.integer()?)))
}

pub(super) struct Encoder {
    state: BrotliEncoderStateStruct<Metered>,
    unflushed_bytes: usize,
}

impl Encoder {
    pub(super) fn open(settings: Args, dictionary: &[u8]) -> Result<Box<Self>, Fault> {
        let mut encoder =
            Box::new(Self { state: BrotliEncoderStateStruct::new(Metered), unflushed_bytes: 0 });
        if !parameters(settings)?.into_iter().all(|(key, value)| encoder.set(key, value)) {
            return Err(initialization_failed());
        }
        // Nothing interrupts the search within a block, so blocks stay small.
        let params = &mut encoder.state.params;
        params.lgblock = if params.quality >= SLOW_QUALITY { 16 } else { params.lgblock.min(18) };
        if !dictionary.is_empty() {
            let tail = &dictionary[dictionary.len().saturating_sub(BATCH_BYTES)..];
            encoder.state.set_custom_dictionary(tail.len(), tail);
        }
        Ok(encoder)
    }

    fn set(&mut self, key: u8, value: u32) -> bool {
        let parameter = match key {
            // The library has further modes of its own.
            0 if value > 2 => return true,
            0 => BrotliEncoderParameter::BROTLI_PARAM_MODE,
            1 => BrotliEncoderParameter::BROTLI_PARAM_QUALITY,
            2 => BrotliEncoderParameter::BROTLI_PARAM_LGWIN,
            3 => BrotliEncoderParameter::BROTLI_PARAM_LGBLOCK,
            4 => BrotliEncoderParameter::BROTLI_PARAM_DISABLE_LITERAL_CONTEXT_MODELING,
            5 => BrotliEncoderParameter::BROTLI_PARAM_SIZE_HINT,
            6 => BrotliEncoderParameter::BROTLI_PARAM_LARGE_WINDOW,
            7 => {
                self.state.params.dist.distance_postfix_bits = value.min(3);
                return true;
            }
            8 => {
                self.state.params.dist.num_direct_distance_codes = value;
                return true;
            }
            _ => return false,
        };
        self.state.set_parameter(parameter, value)
    }

    fn compress(
        &mut self,
        operation: BrotliEncoderOperation,
        input: &[u8],
        output: &mut [u8],
        progress: &mut Progress,
    ) -> Result<(), Fault> {
        let is_ok = self.state.compress_stream(
            operation,
            &mut input.len(),
            input,
            &mut progress.read,
            &mut (output.len() - progress.written),
            output,
            &mut progress.written,
            &mut None,
            &mut |_, _, _, _| (),
        );
        if is_ok { Ok(()) } else { Err(compression_failed()) }
    }
}

fn compression_failed() -> Fault {
    Fault::new("ERR_BROTLI_COMPRESSION_FAILED", "Compression failed")
}

impl Codec for Encoder {
    fn step(&mut self, input: &[u8], output: &mut [u8], flush: u8) -> Result<Progress, Fault> {
        let operation = match flush {
            0 => BrotliEncoderOperation::BROTLI_OPERATION_PROCESS,
            1 => BrotliEncoderOperation::BROTLI_OPERATION_FLUSH,
            FINISH => BrotliEncoderOperation::BROTLI_OPERATION_FINISH,
            3 => BrotliEncoderOperation::BROTLI_OPERATION_EMIT_METADATA,
            _ => return Err(compression_failed()),
        };
        let mut progress = Progress::default();
        let is_batch_full = self.state.params.quality >= SLOW_QUALITY && self.unflushed_bytes >= BATCH_BYTES;
        if is_batch_full && !input.is_empty() {
            self.compress(BrotliEncoderOperation::BROTLI_OPERATION_FLUSH, &[], output, &mut progress)?;
            if progress.written == output.len() {
                return Ok(progress);
            }
            self.unflushed_bytes = 0;
        }
        self.compress(operation, input, output, &mut progress)?;
        self.unflushed_bytes += progress.read;
        Ok(progress)
    }
}

pub(super) struct Decoder {
    state: BrotliState<Metered, Metered, Metered>,
}

impl Decoder {
    pub(super) fn open(settings: Args, dictionary: &[u8]) -> Result<Box<Self>, Fault> {
        let mut state = BrotliState::new_strict(Metered, Metered, Metered);
        for (key, value) in parameters(settings)? {
            match key {
                // This asks for the whole window at once, which changes nothing but the memory used.
                0 => {}
                1 => state.large_window = value != 0,
                _ => return Err(initialization_failed()),
            }
        }
        if !dictionary.is_empty() {
            let mut block = Allocator::<u8>::alloc_cell(&mut Metered, dictionary.len());
            let copy = block.slice_mut().get_mut(..dictionary.len()).ok_or_else(initialization_failed)?;
            copy.copy_from_slice(dictionary);
            if !state.attach_dictionary(block) {
                return Err(initialization_failed());
            }
        }
        Ok(Box::new(Self { state }))
    }
}

impl Codec for Decoder {
    fn step(&mut self, input: &[u8], output: &mut [u8], flush: u8) -> Result<Progress, Fault> {
        let mut progress = Progress::default();
        let outcome = BrotliDecompressStream(
            &mut input.len(),
            &mut progress.read,
            input,
            &mut output.len(),
            &mut progress.written,
            output,
            &mut 0,
            &mut self.state,
        );
        match outcome {
            BrotliResult::ResultFailure => {
                let code = format!("{:?}", self.state.error_code).replace("BROTLI_DECODER", "ERR_");
                Err(Fault::new(&code, "Decompression failed"))
            }
            BrotliResult::NeedsMoreInput if flush == FINISH && progress.written < output.len() => {
                Err(unexpected_end())
            }
            _ => Ok(progress),
        }
    }
}
