use serde::{Deserialize, Serialize};

use crate::Fault;

/// What crosses between an isolate and Rust. It refers to nothing inside V8.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Value {
    #[default]
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    Bytes(#[serde(with = "serde_bytes")] Vec<u8>),
    /// JSON text, which the isolate receives parsed. As text it keeps key order and lone surrogates.
    Json(String),
    List(#[serde(deserialize_with = "crate::wire::list")] Vec<Value>),
}

impl Value {
    /// Roughly the memory that holding this value takes.
    pub fn footprint(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Text(text) | Self::Json(text) => text.len(),
                Self::Bytes(bytes) => bytes.len(),
                Self::List(items) => items.iter().map(Self::footprint).sum(),
                _ => 0,
            }
    }

    /// A count or a size, which is exact up to 2^53.
    #[expect(clippy::cast_precision_loss)]
    pub fn count(count: u64) -> Self {
        Self::Number(count as f64)
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from!(bool => Bool, f64 => Number, u32 => Number, i32 => Number, String => Text, &str => Text);
value_from!(Vec<u8> => Bytes, Vec<Value> => List);

impl From<()> for Value {
    fn from((): ()) -> Self {
        Self::Undefined
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Undefined, Into::into)
    }
}

/// The guest's runtime rebuilds an error from this list.
impl From<Fault> for Value {
    fn from(fault: Fault) -> Self {
        let fields = [Some(&fault.name), Some(&fault.message), fault.code.as_ref(), fault.path.as_ref()];
        Self::List(fields.map(|field| field.cloned().into()).into())
    }
}

/// The arguments of one operation, taken in order. The sender is not trusted to get their types right.
#[derive(Debug)]
pub struct Args(std::vec::IntoIter<Value>);

impl From<Vec<Value>> for Args {
    fn from(values: Vec<Value>) -> Self {
        Self(values.into_iter())
    }
}

fn wrong_type(expected: &str) -> Fault {
    Fault::type_error("ERR_INVALID_ARG_TYPE", format!("An argument must be {expected}"))
}

impl Args {
    pub fn value(&mut self) -> Value {
        self.0.next().unwrap_or_default()
    }

    pub fn text(&mut self) -> Result<String, Fault> {
        match self.value() {
            Value::Text(text) => Ok(text),
            _ => Err(wrong_type("a string")),
        }
    }

    /// Bytes, or a string as UTF-8.
    pub fn bytes(&mut self) -> Result<Vec<u8>, Fault> {
        match self.value() {
            Value::Bytes(bytes) => Ok(bytes),
            Value::Text(text) => Ok(text.into_bytes()),
            _ => Err(wrong_type("a string or bytes")),
        }
    }

    pub fn number(&mut self) -> Result<f64, Fault> {
        match self.value() {
            Value::Number(number) => Ok(number),
            _ => Err(wrong_type("a number")),
        }
    }

    /// A whole number that fits `T`.
    #[expect(clippy::cast_possible_truncation, reason = "the cast saturates, and is then range-checked")]
    pub fn integer<T: TryFrom<i64>>(&mut self) -> Result<T, Fault> {
        let number = self.number()?;
        let integer = (number.fract() == 0.0).then(|| T::try_from(number as i64).ok()).flatten();
        integer.ok_or_else(|| Fault::range_error("ERR_OUT_OF_RANGE", format!("{number} is out of range")))
    }

    pub fn flag(&mut self) -> bool {
        self.value() == Value::Bool(true)
    }

    pub fn list(&mut self) -> Result<Self, Fault> {
        match self.value() {
            Value::List(items) => Ok(items.into()),
            _ => Err(wrong_type("an array")),
        }
    }

    /// `None` for `undefined`, `null` and a missing argument; otherwise what `take` makes of it.
    pub fn optional<T>(&mut self, take: fn(&mut Self) -> Result<T, Fault>) -> Result<Option<T>, Fault> {
        if matches!(self.0.as_slice().first(), None | Some(Value::Undefined | Value::Null)) {
            self.0.next();
            return Ok(None);
        }
        take(self).map(Some)
    }

    /// Takes every argument that is left, each with `take`.
    pub fn each<T>(mut self, take: fn(&mut Self) -> Result<T, Fault>) -> Result<Vec<T>, Fault> {
        let mut taken = Vec::new();
        while self.0.len() > 0 {
            taken.push(take(&mut self)?);
        }
        Ok(taken)
    }

    pub fn rest(self) -> Vec<Value> {
        self.0.collect()
    }
}
