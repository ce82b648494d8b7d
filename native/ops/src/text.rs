//! `TextDecoder`, for every encoding of the WHATWG standard.

use encoding_rs::{CoderResult, Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use workcell_protocol::{Args, Fault, Value};

use crate::{Budget, Context, unknown};

/// How much is decoded between two looks at the clock.
const STRIDE_BYTES: usize = 1 << 18;

struct TextDecoder {
    decoder: Decoder,
    is_fatal: bool,
}

pub(crate) fn run(member: &str, mut args: Args, context: &mut Context<'_>) -> Result<Value, Fault> {
    let budget = context.budget;
    match member {
        "name" => Ok(name_of(find(&args.text()?)?).into()),
        "decode" => TextDecoder::new(&mut args)?.decode(&args.bytes()?, true, budget),
        "open" => Ok(context.open(TextDecoder::new(&mut args)?, 0)?.into()),
        "write" => {
            let (id, bytes, is_last) = (args.integer()?, args.bytes()?, args.flag());
            let text = context.get::<TextDecoder>(id)?.decode(&bytes, is_last, budget);
            if is_last {
                // A decoder that has finished panics if it is used again.
                context.close(id);
            }
            text
        }
        _ => Err(unknown(member)),
    }
}

fn find(label: &str) -> Result<&'static Encoding, Fault> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Fault::range_error("ERR_ENCODING_NOT_SUPPORTED", format!("The \"{label}\" encoding is not supported"))
    })
}

fn name_of(encoding: &'static Encoding) -> String {
    encoding.name().to_ascii_lowercase()
}

impl TextDecoder {
    /// Takes a label, `fatal` and `ignoreBOM`.
    fn new(args: &mut Args) -> Result<Self, Fault> {
        let (encoding, is_fatal, keeps_bom) = (find(&args.text()?)?, args.flag(), args.flag());
        let decoder = if !keeps_bom && [UTF_8, UTF_16LE, UTF_16BE].contains(&encoding) {
            encoding.new_decoder_with_bom_removal()
        } else {
            encoding.new_decoder_without_bom_handling()
        };
        Ok(Self { decoder, is_fatal })
    }

    /// Reserves a stride at a time, because the worst case for the whole input is three times the usual one.
    fn decode(&mut self, mut input: &[u8], is_last: bool, budget: &dyn Budget) -> Result<Value, Fault> {
        let mut text = String::new();
        let mut reservations = Vec::new();
        loop {
            let (stride, rest) = input.split_at(input.len().min(STRIDE_BYTES));
            let piece = self.decode_stride(stride, is_last && rest.is_empty())?;
            reservations.push(budget.reserve(piece.len())?);
            text.push_str(&piece);
            if rest.is_empty() {
                return Ok(text.into());
            }
            budget.checkpoint()?;
            input = rest;
        }
    }

    fn decode_stride(&mut self, stride: &[u8], is_last: bool) -> Result<String, Fault> {
        let mut text = String::with_capacity(self.decoder.max_utf8_buffer_length(stride.len()).unwrap_or(0));
        let is_decoded = if self.is_fatal {
            let (result, _) = self.decoder.decode_to_string_without_replacement(stride, &mut text, is_last);
            result == DecoderResult::InputEmpty
        } else {
            self.decoder.decode_to_string(stride, &mut text, is_last).0 == CoderResult::InputEmpty
        };
        if is_decoded {
            return Ok(text);
        }
        let message =
            format!("The encoded data was not valid for encoding {}", name_of(self.decoder.encoding()));
        Err(Fault::type_error("ERR_ENCODING_INVALID_ENCODED_DATA", message))
    }
}
