use std::io::Write;

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive};

use crate::call::{Call, Failure, Status};
use crate::commands::shared::options::{Options, leading_number};
use crate::commands::shared::printf::{Directive, MAX_PRECISION};

const OPTIONS: &str = "f,format= s,separator= w,equal-width";
/// What an `i128` holds.
const MAX_DIGITS: u32 = 38;

/// A format with one `%e`, `%f` or `%g`.
struct Format {
    before: String,
    directive: Directive,
    after: String,
}

impl Format {
    fn parse(text: &str) -> Option<Self> {
        let hidden = text.replace("%%", "\0");
        let (before, directive) = hidden.split_once('%')?;
        let rest = directive.trim_start_matches(['-', '+', ' ', '0', '\'']);
        let flags = directive[..directive.len() - rest.len()].to_owned();
        let (width, rest) = leading_number(rest);
        let (precision, rest) = rest.strip_prefix('.').map_or((Some(6), rest), leading_number);
        let mut rest = rest.trim_start_matches('L').chars();
        let conversion = rest.next().filter(|&letter| "efgEFG".contains(letter))?;
        let [width, precision] = [width, precision].map(|number| number.unwrap_or(0));
        let is_valid = !rest.as_str().contains('%') && width.max(precision) < MAX_PRECISION;
        let [before, after] = [before, rest.as_str()].map(|text| text.replace('\0', "%"));
        let directive = Directive { flags, width, precision: Some(precision), conversion };
        is_valid.then_some(Self { before, directive, after })
    }

    fn apply(&self, number: f64) -> String {
        [&*self.before, &self.directive.float(number), &self.after].concat()
    }
}

/// Options end at the first number, which may be negative.
fn parse(args: &[String]) -> Result<Options, Failure> {
    let is_number =
        |arg: &str| arg.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit() || c == '.');
    let mut ends = (0..args.len()).filter(|&at| is_number(&args[at]));
    let parsed = ends.find_map(|at| Some((Options::parse(&args[..at], OPTIONS).ok()?, at)));
    let Some((mut options, at)) = parsed else { return Options::parse(args, OPTIONS) };
    options.operands.extend_from_slice(&args[at..]);
    Ok(options)
}

pub fn run(call: &mut Call) -> Status {
    let options = parse(&call.args)?;
    let [first, step, last] = match (options.at_most::<3>(1)?, options.operands.len()) {
        ([last, _, _], 1) => ["1", "1", last],
        ([first, last, _], 2) => [first, "1", last],
        (all, _) => all,
    };
    let invalid = |text: &str| format!("invalid floating point argument: '{text}'");
    let decimal = |text: &str| {
        let number = text.trim_start().parse::<BigDecimal>().ok();
        number
            .filter(|number| number.fractional_digit_count().unsigned_abs() <= MAX_DIGITS.into())
            .ok_or_else(|| invalid(text))
    };
    // Counting in units of the last decimal place is exact.
    let places = decimal(first)?.fractional_digit_count().max(decimal(step)?.fractional_digit_count()).max(0);
    let units = |text: &str, rounding| {
        let scaled = decimal(text)?.with_scale_round(places, rounding);
        scaled
            .into_bigint_and_exponent()
            .0
            .to_i128()
            .ok_or_else(|| format!("'{text}' has over {MAX_DIGITS} digits"))
    };
    let (start, step) = (units(first, RoundingMode::Down)?, units(step, RoundingMode::Down)?);
    if step == 0 {
        return Err("invalid Zero increment value: '0'".into());
    }
    let end = match &*last.to_lowercase() {
        "inf" | "infinity" => i128::MAX,
        "-inf" | "-infinity" => i128::MIN,
        _ => units(last, if step > 0 { RoundingMode::Floor } else { RoundingMode::Ceiling })?,
    };
    let places = usize::try_from(places)?;
    let plain = |units: i128, width: usize| {
        let sign = if units < 0 { "-" } else { "" };
        let width = width.saturating_sub(sign.len() + places.min(1)).max(places + 1);
        let mut text = format!("{sign}{:0width$}", units.unsigned_abs());
        if places > 0 {
            text.insert(text.len() - places, '.');
        }
        text
    };
    let written_width =
        |text: &str| if text.bytes().all(|byte| byte.is_ascii_digit()) { text.len() } else { 0 };
    let widths = [plain(start, 0).len(), plain(end, 0).len(), written_width(first), written_width(last)];
    let width = widths.into_iter().max().filter(|_| options.has("w")).unwrap_or(0).min(u16::MAX.into());
    let format = options
        .value("f")
        .map(|text| Format::parse(text).ok_or_else(|| format!("invalid format '{text}'")))
        .transpose()?;
    if format.is_some() && options.has("w") {
        return Err("format string may not be specified when printing equal width strings".into());
    }
    let (separator, mut gap) = (options.value("s").unwrap_or("\n"), None);
    let numbers = std::iter::successors(Some(start), |number| number.checked_add(step));
    for number in numbers.take_while(|&number| if step > 0 { number <= end } else { number >= end }) {
        let text = plain(number, width);
        let text = if let Some(format) = &format { format.apply(text.parse()?) } else { text };
        call.stdout.write_all(gap.replace(separator).unwrap_or("").as_bytes())?;
        call.stdout.write_all(text.as_bytes())?;
    }
    if gap.is_some() {
        call.stdout.write_all(b"\n")?;
    }
    Ok(0)
}
