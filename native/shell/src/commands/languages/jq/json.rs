//! Values with jq's semantics. `jaq-json` has others: it cannot update `null`, and tells `1.0` from `1`.

use std::cmp::Ordering;
use std::hash::RandomState;
use std::ops::{Add, Div, Mul, Neg, Rem, Sub};
use std::rc::Rc;

use indexmap::IndexMap;
use jaq_core::Error;

pub type Object = IndexMap<Rc<String>, Json, RandomState>;
pub type Outcome<T = Json> = Result<T, Error<Json>>;

/// More than memory holds.
pub const MAX_LENGTH: usize = 1 << 31;

#[derive(Clone, Default)]
pub enum Json {
    #[default]
    Null,
    Bool(bool),
    /// An integer that a double would round keeps its digits.
    Number(f64, Option<Rc<String>>),
    Text(Rc<String>),
    Array(Rc<Vec<Json>>),
    Object(Rc<Object>),
}

pub fn fail<T>(message: impl Into<String>) -> Outcome<T> {
    Err(Error::new(message.into().into()))
}

impl Json {
    pub fn text(text: &str) -> Self {
        text.to_owned().into()
    }

    pub fn lossy(bytes: &[u8]) -> Self {
        Self::text(&String::from_utf8_lossy(bytes))
    }

    pub fn object<'k>(entries: impl IntoIterator<Item = (&'k str, Self)>) -> Self {
        Self::Object(Rc::new(
            entries.into_iter().map(|(key, value)| (key.to_owned().into(), value)).collect(),
        ))
    }

    pub fn number(digits: &str) -> Option<Self> {
        let is_long = digits.len() > 15 && digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
        Some(Self::Number(digits.parse().ok()?, is_long.then(|| digits.to_owned().into())))
    }

    fn rank(&self) -> usize {
        match self {
            Self::Null => 0,
            Self::Bool(_) => 1,
            Self::Number(..) => 2,
            Self::Text(_) => 3,
            Self::Array(_) => 4,
            Self::Object(_) => 5,
        }
    }

    pub fn kind(&self) -> &'static str {
        ["null", "boolean", "number", "string", "array", "object"][self.rank()]
    }

    /// For an error.
    pub fn described(&self) -> String {
        let text = self.to_string();
        let short =
            if text.len() > 14 { format!("{}...", &text[..text.floor_char_boundary(11)]) } else { text };
        format!("{} ({short})", self.kind())
    }

    pub fn cannot<T>(&self, other: &Self, action: &str) -> Outcome<T> {
        fail(format!("{} and {} cannot {action}", self.described(), other.described()))
    }
}

pub fn sorted(object: &Object) -> Vec<(&Rc<String>, &Json)> {
    let mut entries: Vec<_> = object.iter().collect();
    entries.sort_unstable_by_key(|(key, _)| *key);
    entries
}

impl Ord for Json {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Bool(left), Self::Bool(right)) => left.cmp(right),
            (Self::Number(left, _), Self::Number(right, _)) => {
                left.partial_cmp(right).unwrap_or_else(|| right.is_nan().cmp(&left.is_nan()))
            }
            (Self::Text(left), Self::Text(right)) => left.cmp(right),
            (Self::Array(left), Self::Array(right)) => left.cmp(right),
            (Self::Object(left), Self::Object(right)) => {
                let parts = |object| sorted(object).into_iter().unzip::<_, _, Vec<_>, Vec<_>>();
                parts(left).cmp(&parts(right))
            }
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Json {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(_, Some(left)), Self::Number(_, Some(right))) => left == right,
            (Self::Number(left, _), Self::Number(right, _)) => left == right,
            _ => self.cmp(other).is_eq(),
        }
    }
}

impl Eq for Json {}

macro_rules! conversions {
    ($($name:ident: $from:ty => $json:expr),*) => {
        $(impl From<$from> for Json {
            fn from($name: $from) -> Self {
                $json
            }
        })*
    };
}

conversions! {
    flag: bool => Self::Bool(flag),
    number: f64 => Self::Number(number, None),
    number: isize => (number as f64).into(),
    number: usize => (number as f64).into(),
    text: String => Self::Text(text.into()),
    range: jaq_core::val::Range<Json> => {
        Self::object([("start", range.start.unwrap_or_default()), ("end", range.end.unwrap_or_default())])
    }
}

impl FromIterator<Self> for Json {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        Self::Array(Rc::new(items.into_iter().collect()))
    }
}

macro_rules! operator {
    ($name:ident, $method:ident, $action:literal, $($operands:pat $(if $guard:expr)? => $result:expr,)*) => {
        impl $name for Json {
            type Output = Outcome;

            fn $method(self, other: Self) -> Outcome {
                match (self, other) {
                    $($operands $(if $guard)? => Ok($result),)*
                    (left, right) => {
                        let is_by_zero = left.rank() == right.rank() && right == 0.0.into();
                        left.cannot(&right, &[$action, " because the divisor is zero"][..=is_by_zero.into()].concat())
                    }
                }
            }
        }
    };
}

operator! { Add, add, "be added",
    (Self::Null, value) | (value, Self::Null) => value,
    (Self::Number(left, _), Self::Number(right, _)) => (left + right).into(),
    (Self::Text(left), Self::Text(right)) => (Rc::unwrap_or_clone(left) + &right).into(),
    (Self::Array(mut left), Self::Array(right)) => {
        Rc::make_mut(&mut left).extend(Rc::unwrap_or_clone(right));
        Self::Array(left)
    },
    (Self::Object(mut left), Self::Object(right)) => {
        Rc::make_mut(&mut left).extend(Rc::unwrap_or_clone(right));
        Self::Object(left)
    },
}

operator! { Sub, sub, "be subtracted",
    (Self::Number(left, _), Self::Number(right, _)) => (left - right).into(),
    (Self::Array(left), Self::Array(right)) => left.iter().filter(|item| !right.contains(item)).cloned().collect(),
}

operator! { Mul, mul, "be multiplied",
    (Self::Number(left, _), Self::Number(right, _)) => (left * right).into(),
    (Self::Text(text), Self::Number(count, _)) | (Self::Number(count, _), Self::Text(text))
        if count * (text.len() as f64) < MAX_LENGTH as f64 =>
        if count > 0.0 { text.repeat((count as usize).max(1)).into() } else { Self::Null },
    (Self::Object(left), Self::Object(right)) => merged(left, &right),
}

operator! { Div, div, "be divided",
    (Self::Number(left, _), Self::Number(right, _)) if right != 0.0 => (left / right).into(),
    (Self::Text(text), Self::Text(separator)) => if text.is_empty() || separator.is_empty() {
        text.chars().map(|character| character.to_string().into()).collect()
    } else {
        text.split(&**separator).map(Self::text).collect()
    },
}

operator! { Rem, rem, "be divided",
    (Self::Number(left, _), Self::Number(right, _)) if right as isize != 0 =>
        (left as isize).wrapping_rem(right as isize).into(),
}

fn merged(mut left: Rc<Object>, right: &Object) -> Json {
    for (key, new) in right {
        let slot = Rc::make_mut(&mut left).entry(Rc::clone(key)).or_default();
        *slot = match (std::mem::take(slot), new) {
            (Json::Object(old), Json::Object(new)) => merged(old, new),
            _ => new.clone(),
        };
    }
    Json::Object(left)
}

impl Neg for Json {
    type Output = Outcome;

    fn neg(self) -> Outcome {
        match self {
            Self::Number(number, _) => Ok((-number).into()),
            other => fail(format!("{} cannot be negated", other.described())),
        }
    }
}
