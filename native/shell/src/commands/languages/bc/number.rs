//! bc's decimals, each of which keeps its count of fraction digits, and is cut rather than rounded.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, Pow, Signed, ToPrimitive, Zero};

pub type Number = BigDecimal;

fn digits_at(number: &Number, scale: i64) -> BigInt {
    number.with_scale(scale).into_bigint_and_scale().0
}

pub fn truth(holds: bool) -> Number {
    u8::from(holds).into()
}

pub fn calculate(left: &Number, operator: &str, right: &Number, scale: i64) -> Result<Number, &'static str> {
    let (left_scale, right_scale) = (left.fractional_digit_count(), right.fractional_digit_count());
    let wider = left_scale.max(right_scale);
    Ok(match operator {
        "+" => (left + right).with_scale(wider),
        "-" => (left - right).with_scale(wider),
        "*" => (left * right).with_scale((left_scale + right_scale).min(scale.max(wider))),
        "/" | "%" if right.is_zero() => return Err("Divide by zero"),
        "/" => Number::new(digits_at(left, wider + scale) / digits_at(right, wider), scale),
        "%" => (left - calculate(left, "/", right, scale)? * right)
            .with_scale(left_scale.max(scale + right_scale)),
        "^" => {
            let exponent = digits_at(right, 0).abs().to_u32().ok_or("exponent too large in raise")?;
            let exact_scale = left_scale.saturating_mul(exponent.into());
            let power = Number::new(Pow::pow(digits_at(left, left_scale), exponent), exact_scale);
            if right.is_negative() && exponent > 0 {
                return calculate(&1.into(), "/", &power, scale);
            }
            power.with_scale(exact_scale.min(scale.max(left_scale)))
        }
        "<" => truth(left < right),
        "<=" => truth(left <= right),
        ">" => truth(left > right),
        ">=" => truth(left >= right),
        "==" => truth(left == right),
        "!=" => truth(left != right),
        "&&" | "||" => truth(!right.is_zero()),
        _ => right.clone(),
    })
}

pub fn square_root(number: &Number, scale: i64) -> Result<Number, &'static str> {
    let scale = scale.max(number.fractional_digit_count());
    match number {
        _ if number.is_negative() => Err("Square root of a negative number"),
        _ if *number == 1 => Ok(1.into()),
        _ => Ok(Number::new(digits_at(number, 2 * scale).sqrt(), scale)),
    }
}

/// A lone digit means the same in every base. Elsewhere, one that is too large counts as the largest.
pub fn parse(text: &str, base: u32) -> Result<Number, &'static str> {
    let largest = if text.len() == 1 { u32::MAX } else { base - 1 };
    let digits = text.chars().filter_map(|digit| digit.to_digit(36));
    let whole = digits.fold(BigInt::zero(), |sum, digit| sum * base + digit.min(largest));
    let places =
        text.split_once('.').map_or(0, |(_, fraction)| fraction.matches(char::is_alphanumeric).count());
    let scale = i64::try_from(places).map_err(|_| "number too long")?;
    calculate(&whole.into(), "/", &Pow::pow(BigInt::from(base), places).into(), scale)
}

pub fn format(number: &Number, base: u32) -> String {
    if number.is_zero() {
        return "0".into();
    }
    let width = (base - 1).to_string().len();
    let digit = |value: BigInt| match base {
        ..=16 => format!("{value:X}"),
        _ => format!(" {value:0width$}"),
    };
    let (mut whole, mut digits) = (digits_at(&number.abs(), 0), Vec::new());
    let scale = number.fractional_digit_count();
    let one = digits_at(&1.into(), scale);
    let mut fraction = digits_at(&number.abs(), scale) % &one;
    if base <= 16 && !whole.is_zero() {
        digits.push(std::mem::take(&mut whole).to_str_radix(base).to_uppercase());
    }
    while !whole.is_zero() {
        digits.push(digit(&whole % base));
        whole /= base;
    }
    let (mut places, mut resolution) = (String::new(), BigInt::from(1));
    while resolution < one {
        fraction *= base;
        places += &digit(&fraction / &one);
        fraction %= &one;
        resolution *= base;
    }
    digits.reverse();
    let (sign, point) = (if number.is_negative() { "-" } else { "" }, if scale > 0 { "." } else { "" });
    [sign, &digits.concat(), point, places.trim_start()].concat()
}
