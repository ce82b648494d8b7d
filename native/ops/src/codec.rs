//! The encodings of Node's `Buffer`, and the stricter base64 of `atob`.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use workcell_protocol::{Args, Fault, Value};

use crate::{Context, unknown};

/// Takes digits with no padding, and drops the bits that the last one has to spare.
const BARE_BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::RequireNone),
);

/// How many bytes each of `member`'s input can add to the memory in use, at most.
fn growth(member: &str, input: &[u8]) -> usize {
    match member {
        "toUtf8" if str::from_utf8(input).is_err() => char::REPLACEMENT_CHARACTER.len_utf8(),
        "toUtf8" | "fromUtf8" | "utf8Length" | "isUtf8" | "isAscii" => 0,
        "toAscii" | "fromHex" | "fromBase64" => 1,
        _ => 2,
    }
}

/// Every member takes one argument: bytes for `to…` and `is…`, and otherwise a string.
pub(crate) fn run(member: &str, mut args: Args, context: &Context<'_>) -> Result<Value, Fault> {
    let input = args.bytes()?;
    let _output = context.budget.reserve(input.len().saturating_mul(growth(member, &input)))?;
    Ok(match member {
        "toUtf8" => String::from_utf8(input).unwrap_or_else(|error| repair(error.as_bytes())).into(),
        "toLatin1" => latin1(&input).into(),
        "toAscii" => input.iter().map(|byte| char::from(byte & 0x7f)).collect::<String>().into(),
        "toHex" => hex::encode(input).into(),
        "toBase64" => STANDARD.encode(input).into(),
        "toBase64Url" => URL_SAFE_NO_PAD.encode(input).into(),
        "fromUtf8" => input.into(),
        "fromHex" => from_hex(&low_bytes(input))?.into(),
        "fromBase64" => from_base64(low_bytes(input))?.into(),
        "atob" => latin1(&from_forgiving_base64(input)?).into(),
        "utf8Length" => Value::count(input.len() as u64),
        "isUtf8" => str::from_utf8(&input).is_ok().into(),
        "isAscii" => input.is_ascii().into(),
        _ => return Err(unknown(member)),
    })
}

fn repair(utf8: &[u8]) -> String {
    encoding_rs::UTF_8.decode_without_bom_handling(utf8).0.into_owned()
}

fn latin1(bytes: &[u8]) -> String {
    encoding_rs::mem::decode_latin1(bytes).into_owned()
}

/// Node's decoders see only the low byte of each UTF-16 code unit.
fn low_bytes(utf8: Vec<u8>) -> Vec<u8> {
    if utf8.is_ascii() {
        return utf8;
    }
    String::from_utf8_lossy(&utf8).encode_utf16().map(|unit| unit.to_le_bytes()[0]).collect()
}

/// Stops at the first pair that is not two digits.
fn from_hex(text: &[u8]) -> Result<Vec<u8>, Fault> {
    let digits = text.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
    hex::decode(&text[..digits & !1]).map_err(Fault::internal)
}

/// Takes either alphabet, skips everything else, and stops at the first `=`.
fn from_base64(mut text: Vec<u8>) -> Result<Vec<u8>, Fault> {
    let length = text.iter().position(|&byte| byte == b'=').unwrap_or(text.len());
    text.truncate(length);
    if let Ok(bytes) = BARE_BASE64.decode(&text) {
        return Ok(bytes);
    }
    text.retain_mut(|byte| {
        match byte {
            b'-' => *byte = b'+',
            b'_' => *byte = b'/',
            _ => {}
        }
        is_base64_digit(*byte)
    });
    if text.len() % 4 == 1 {
        text.pop();
    }
    BARE_BASE64.decode(text).map_err(Fault::internal)
}

/// The web's rule, which forgives only white space and missing padding.
fn from_forgiving_base64(mut text: Vec<u8>) -> Result<Vec<u8>, Fault> {
    let refusal = |message| Fault::uncoded(message).named("InvalidCharacterError");
    text.retain(|byte| !byte.is_ascii_whitespace());
    let mut digits = text.as_slice();
    if digits.len().is_multiple_of(4) {
        digits = digits.strip_suffix(b"==").or_else(|| digits.strip_suffix(b"=")).unwrap_or(digits);
    }
    if !digits.iter().copied().all(is_base64_digit) {
        return Err(refusal("Invalid character"));
    }
    BARE_BASE64.decode(digits).map_err(|_| refusal("The string to be decoded is not correctly encoded."))
}

fn is_base64_digit(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}
