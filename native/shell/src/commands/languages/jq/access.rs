//! How jaq reaches into values and updates them.

use std::mem::take;
use std::rc::Rc;

use jaq_core::path::Opt;
use jaq_core::val::Range;
use jaq_core::{Exn, ValT, ValX};

use super::json::{Json, MAX_LENGTH, Outcome, fail};

/// A negative index counts from the end.
pub fn position(index: f64, length: usize) -> Option<usize> {
    let index = if index < 0.0 { index + length as f64 } else { index };
    (index >= 0.0).then_some(index as usize)
}

pub fn span(range: &Range<&Json>, length: usize) -> Outcome<std::ops::Range<usize>> {
    let bound = |bound, default, round: fn(f64) -> f64| match bound {
        None | Some(&Json::Null) => Ok(default),
        Some(&Json::Number(index, _)) => Ok(position(round(index), length).unwrap_or(0).min(length)),
        _ => fail("Start and end indices of an array slice must be numbers"),
    };
    let start = bound(range.start, 0, f64::floor)?;
    Ok(start..bound(range.end, length, f64::ceil)?.max(start))
}

impl Json {
    pub fn as_range(&self) -> Option<Range<&Self>> {
        let Self::Object(object) = self else { return None };
        let bound = |name: &str| object.get(&name.to_owned()).map(Some);
        Some(bound("start")?..bound("end")?)
    }

    pub fn not_indexed<T>(&self, index: &Self) -> Outcome<T> {
        let name = if let Self::Text(_) = index { format!("string {index}") } else { index.kind().into() };
        fail(format!("Cannot index {} with {name}", self.kind()))
    }

    fn not_iterable<T>(&self) -> Outcome<T> {
        fail(format!("Cannot iterate over {}", self.described()))
    }

    fn unless_optional<'a>(self, opt: Opt, failure: impl FnOnce(&Self) -> Outcome) -> ValX<'a, Self> {
        if let Opt::Optional = opt { Ok(self) } else { failure(&self).map_err(Exn::from) }
    }
}

impl ValT for Json {
    fn from_num(digits: &str) -> Outcome {
        Self::number(digits).map_or_else(|| fail(format!("Cannot parse '{digits}' as a number")), Ok)
    }

    fn from_map<I: IntoIterator<Item = (Self, Self)>>(entries: I) -> Outcome {
        let entries = entries.into_iter().map(|(key, value)| match key {
            Self::Text(key) => Ok((key, value)),
            other => fail(format!("Cannot use {} as object key", other.described())),
        });
        Ok(Self::Object(Rc::new(entries.collect::<Outcome<_>>()?)))
    }

    fn key_values(self) -> Box<dyn Iterator<Item = Outcome<(Self, Self)>>> {
        match self {
            Self::Array(items) => {
                Box::new((0..items.len()).map(move |at| Ok((at.into(), items[at].clone()))))
            }
            Self::Object(object) => Box::new(
                Rc::unwrap_or_clone(object).into_iter().map(|(key, value)| Ok((Self::Text(key), value))),
            ),
            other => Box::new(std::iter::once(other.not_iterable())),
        }
    }

    fn values(self) -> Box<dyn Iterator<Item = Outcome>> {
        Box::new(self.key_values().map(|entry| Ok(entry?.1)))
    }

    fn index(self, index: &Self) -> Outcome {
        let found = match (&self, index, index.as_range()) {
            (Self::Null, Self::Text(_) | Self::Number(..), _) => None,
            (Self::Object(object), Self::Text(key), _) => object.get(key),
            (Self::Array(items), Self::Number(index, _), _) => {
                position(*index, items.len()).and_then(|at| items.get(at))
            }
            (Self::Array(items), Self::Array(part), _) => {
                let starts = (0..items.len()).filter(|at| !part.is_empty() && items[*at..].starts_with(part));
                return Ok(starts.map(Self::from).collect());
            }
            (.., Some(range)) => return self.range(range),
            _ => return self.not_indexed(index),
        };
        Ok(found.cloned().unwrap_or_default())
    }

    fn range(self, range: Range<&Self>) -> Outcome {
        match self {
            Self::Null => Ok(self),
            Self::Array(items) => Ok(items[span(&range, items.len())?].iter().cloned().collect()),
            Self::Text(text) => {
                let span = span(&range, text.chars().count())?;
                Ok(text.chars().skip(span.start).take(span.len()).collect::<String>().into())
            }
            _ => self.not_indexed(&Self::object([])),
        }
    }

    fn map_values<'a, I: Iterator<Item = ValX<'a, Self>>>(
        self,
        opt: Opt,
        update: impl Fn(Self) -> I,
    ) -> ValX<'a, Self> {
        match self {
            Self::Array(items) => {
                Rc::unwrap_or_clone(items).into_iter().filter_map(|item| update(item).next()).collect()
            }
            Self::Object(object) => {
                let entries = Rc::unwrap_or_clone(object).into_iter();
                let entries =
                    entries.filter_map(|(key, value)| Some(update(value).next()?.map(|new| (key, new))));
                Ok(Self::Object(Rc::new(entries.collect::<Result<_, _>>()?)))
            }
            _ => self.unless_optional(opt, Self::not_iterable),
        }
    }

    fn map_index<'a, I: Iterator<Item = ValX<'a, Self>>>(
        mut self,
        index: &Self,
        opt: Opt,
        update: impl Fn(Self) -> I,
    ) -> ValX<'a, Self> {
        let update_one = |old| update(old).next().transpose();
        match (&mut self, index, index.as_range()) {
            (Self::Null, Self::Text(_) | Self::Number(..), _) => {
                let empty = if let Self::Text(_) = index { Self::object([]) } else { Self::from_iter([]) };
                let filled = empty.clone().map_index(index, opt, update)?;
                return Ok(if filled == empty { self } else { filled });
            }
            (Self::Object(object), Self::Text(key), _) => {
                let object = Rc::make_mut(object);
                match update_one(object.get_mut(key).map(take).unwrap_or_default())? {
                    Some(new) => object.insert(Rc::clone(key), new),
                    None => object.shift_remove(key),
                };
            }
            (Self::Array(items), Self::Number(index, _), _) => {
                let items = Rc::make_mut(items);
                let Some(at) = position(*index, items.len()).filter(|at| *at < MAX_LENGTH) else {
                    return self.unless_optional(opt, |_| fail("Out of bounds array index"));
                };
                match update_one(items.get_mut(at).map(take).unwrap_or_default())? {
                    Some(new) => {
                        items.resize(items.len().max(at + 1), Self::Null);
                        items[at] = new;
                    }
                    None if at < items.len() => _ = items.remove(at),
                    None => {}
                }
            }
            (.., Some(range)) => return self.map_range(range, opt, update),
            _ => return self.unless_optional(opt, |value| value.not_indexed(index)),
        }
        Ok(self)
    }

    fn map_range<'a, I: Iterator<Item = ValX<'a, Self>>>(
        self,
        range: Range<&Self>,
        opt: Opt,
        update: impl Fn(Self) -> I,
    ) -> ValX<'a, Self> {
        let mut items = match self.clone() {
            Self::Null => Vec::new(),
            Self::Array(items) => items.to_vec(),
            _ => {
                return self.unless_optional(opt, |value| {
                    fail(format!("Cannot update a slice of {}", value.kind()))
                });
            }
        };
        let span = span(&range, items.len())?;
        match update(self.range(range)?).next().transpose()? {
            Some(Self::Array(new)) => drop(items.splice(span, Rc::unwrap_or_clone(new))),
            Some(_) => fail("A slice of an array can only be assigned another array")?,
            None => drop(items.drain(span)),
        }
        Ok(Self::Array(items.into()))
    }

    fn as_bool(&self) -> bool {
        !matches!(self, Self::Null | Self::Bool(false))
    }

    fn into_string(self) -> Self {
        if let Self::Text(_) = self { self } else { self.to_string().into() }
    }
}

impl jaq_std::ValT for Json {
    fn into_seq<S: FromIterator<Self>>(self) -> Result<S, Self> {
        if let Self::Array(items) = self {
            Ok(Rc::unwrap_or_clone(items).into_iter().collect())
        } else {
            Err(self)
        }
    }

    fn is_int(&self) -> bool {
        self.as_isize().is_some()
    }

    fn as_isize(&self) -> Option<isize> {
        self.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as isize)
    }

    fn as_f64(&self) -> Option<f64> {
        if let Self::Number(number, _) = self { Some(*number) } else { None }
    }

    fn is_utf8_str(&self) -> bool {
        matches!(self, Self::Text(_))
    }

    fn as_bytes(&self) -> Option<&[u8]> {
        if let Self::Text(text) = self { Some(text.as_bytes()) } else { None }
    }

    fn as_sub_str(&self, part: &[u8]) -> Self {
        Self::lossy(part)
    }

    fn from_utf8_bytes(bytes: impl AsRef<[u8]> + Send + 'static) -> Self {
        Self::lossy(bytes.as_ref())
    }
}
