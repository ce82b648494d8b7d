//! Numbers as C's `printf` writes them.

/// Rust's formatting takes no more.
pub const MAX_PRECISION: usize = i16::MAX as usize;

/// One `%` and what follows it.
#[derive(Default)]
pub struct Directive {
    pub flags: String,
    pub width: usize,
    pub precision: Option<usize>,
    pub conversion: char,
}

impl Directive {
    /// For `%e`, `%f` and `%g`.
    pub fn float(&self, number: f64) -> String {
        let (size, precision) = (number.abs(), self.precision.unwrap_or(6).min(MAX_PRECISION));
        let scientific = |precision: usize| {
            let text = format!("{size:.precision$e}");
            let (digits, power) = text.split_once('e').unwrap_or_default();
            (digits.to_owned(), power.parse::<isize>().ok())
        };
        let (mut digits, power) = match self.conversion.to_ascii_lowercase() {
            'f' => (format!("{size:.precision$}"), None),
            'e' => scientific(precision),
            _ => {
                let (digits, power) = scientific(precision.saturating_sub(1));
                match precision.saturating_sub(1).checked_add_signed(-power.unwrap_or(0)) {
                    Some(decimals) if power >= Some(-4) => (format!("{size:.decimals$}"), None),
                    _ => (digits, power),
                }
            }
        };
        match (self.flags.contains('#'), digits.contains('.')) {
            (true, false) => digits.push('.'),
            (false, true) if self.conversion.eq_ignore_ascii_case(&'g') => {
                digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
            }
            _ => {}
        }
        let letter = if self.conversion.is_uppercase() { 'E' } else { 'e' };
        digits.extend(power.map(|power| format!("{letter}{power:+03}")));
        self.pad(self.sign(number.is_sign_negative()), &digits, true)
    }

    /// For `%d`, `%i`, `%o`, `%u` and `%x`. The fraction is dropped.
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "as C converts")]
    pub fn integer(&self, number: f64) -> String {
        let bits = if number < 0.0 { (number as i64).cast_unsigned() } else { number as u64 };
        let marked = |mark| if self.flags.contains('#') && bits != 0 { mark } else { "" };
        let (prefix, digits) = match self.conversion {
            'o' => (marked("0"), format!("{bits:o}")),
            'x' => (marked("0x"), format!("{bits:x}")),
            'X' => (marked("0X"), format!("{bits:X}")),
            'u' => ("", bits.to_string()),
            _ => (self.sign(number <= -1.0), format!("{:.0}", number.trunc().abs())),
        };
        let zeros = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len()));
        self.pad(prefix, &(zeros + &digits), self.precision.is_none())
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        if is_negative { "-" } else { ["+", " "].into_iter().find(|s| self.flags.contains(s)).unwrap_or("") }
    }

    fn pad(&self, prefix: &str, digits: &str, takes_zeros: bool) -> String {
        let fill = |with: &str| with.repeat(self.width.saturating_sub(prefix.len() + digits.len()));
        match (self.flags.contains('-'), takes_zeros && self.flags.contains('0')) {
            (true, _) => [prefix, digits, &fill(" ")].concat(),
            (_, true) => [prefix, &fill("0"), digits].concat(),
            _ => [&fill(" "), prefix, digits].concat(),
        }
    }
}
