use std::cell::RefCell;
use std::hash::RandomState;
use std::rc::Rc;

use indexmap::IndexMap;

pub type Text = Rc<Vec<u8>>;
pub type Table = Rc<RefCell<IndexMap<Text, Value, RandomState>>>;

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Unset,
    Number(f64),
    Text(Text),
    /// Text from outside the program, which is a number too if it looks like one.
    Input(Text),
    Array(Table),
}

impl Value {
    pub fn text(bytes: impl Into<Vec<u8>>) -> Self {
        Self::Text(bytes.into().into())
    }

    pub fn input(bytes: impl Into<Vec<u8>>) -> Self {
        Self::Input(bytes.into().into())
    }

    pub fn count(count: usize) -> Self {
        Self::Number(count as f64)
    }

    pub fn flag(is_true: bool) -> Self {
        Self::count(is_true.into())
    }

    pub fn number(&self) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Text(text) | Self::Input(text) => leading_number(text.trim_ascii()).0,
            Self::Unset | Self::Array(_) => 0.0,
        }
    }

    /// Unless it compares as text.
    pub fn numeric(&self) -> Option<f64> {
        match self {
            Self::Text(_) => None,
            Self::Input(text) => {
                let (number, length) = leading_number(text.trim_ascii());
                (length > 0 && length == text.trim_ascii().len()).then_some(number)
            }
            _ => Some(self.number()),
        }
    }

    pub fn is_true(&self) -> bool {
        match (self.numeric(), self) {
            (None, Self::Text(text) | Self::Input(text)) => !text.is_empty(),
            (number, _) => number != Some(0.0),
        }
    }
}

/// The number that `text` starts with, and its length.
pub fn leading_number(text: &[u8]) -> (f64, usize) {
    let is = |at: usize, any: &[u8]| usize::from(text.get(at).is_some_and(|byte| any.contains(byte)));
    let digits = |at: usize| at + text[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let mut end = digits(is(0, b"+-"));
    end = digits(end + is(end, b"."));
    if is(end, b"eE") == 1 {
        let power = end + 1 + is(end + 1, b"+-");
        end = if digits(power) > power { digits(power) } else { end };
    }
    if let [b'+' | b'-', word @ ..] = text
        && (word.eq_ignore_ascii_case(b"inf") || word.eq_ignore_ascii_case(b"nan"))
    {
        end = text.len();
    }
    let number = str::from_utf8(&text[..end]).ok().and_then(|digits| digits.parse().ok());
    number.map_or((0.0, 0), |number| (number, end))
}

/// As `strtonum` and a program's constants read it: it may be hexadecimal or octal.
pub fn number_in_any_base(text: &[u8]) -> (f64, usize) {
    let decimal = leading_number(text);
    let (radix, start) = match text {
        [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit() => (16, 2),
        [b'0', ..] if text[..decimal.1].iter().all(|byte| matches!(byte, b'0'..=b'7')) => (8, 1),
        _ => return decimal,
    };
    let digits = text[start..].iter().map_while(|&byte| char::from(byte).to_digit(radix));
    digits.fold((0.0, start), |(sum, end), digit| (sum * f64::from(radix) + f64::from(digit), end + 1))
}

/// Makes the `values` all that the table holds, under the keys from 1.
pub fn fill(table: &Table, values: impl IntoIterator<Item = Value>) -> Value {
    *table.borrow_mut() = (1_usize..).map(key).zip(values).collect();
    Value::count(table.borrow().len())
}

pub fn key(name: impl std::fmt::Display) -> Text {
    name.to_string().into_bytes().into()
}
