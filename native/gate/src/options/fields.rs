//! Reads an options object one field at a time, and refuses the fields that nobody asked for.

use std::time::Duration;

use serde_json::{Map, Value as Json};
use workcell_protocol::Fault;

const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// Far enough off to mean never, and near enough to add to an `Instant`.
const LONGEST_MS: f64 = 100.0 * 365.0 * 86_400_000.0;

/// The host writes a value that JSON cannot hold as an object with this key and a description.
const OPAQUE: &str = "$opaque";

pub(crate) fn invalid(message: impl Into<String>) -> Fault {
    Fault::new("ERR_INVALID_OPTION", message)
}

pub(crate) fn duration(ms: f64) -> Duration {
    Duration::from_secs_f64(ms.clamp(0.0, LONGEST_MS) / 1000.0)
}

pub(crate) struct Fields {
    prefix: String,
    left: Map<String, Json>,
    known: Vec<&'static str>,
}

impl Fields {
    pub(crate) fn of(value: Json) -> Result<Self, Fault> {
        Self::nested(String::new(), value).map_err(|value| {
            invalid(format!("The backend's options must be an object, not {}.", show(&value)))
        })
    }

    fn nested(prefix: String, value: Json) -> Result<Self, Json> {
        match value {
            Json::Object(left) if !left.contains_key(OPAQUE) => Ok(Self { prefix, left, known: Vec::new() }),
            other => Err(other),
        }
    }

    pub(crate) fn take(&mut self, name: &'static str) -> Option<Json> {
        self.known.push(name);
        self.left.remove(name)
    }

    /// The field as `read` understands it. `rule` completes "must be" when it does not.
    pub(crate) fn read<T>(
        &mut self,
        name: &'static str,
        rule: &str,
        read: impl FnOnce(&Json) -> Option<T>,
    ) -> Result<Option<T>, Fault> {
        let Some(value) = self.take(name) else { return Ok(None) };
        read(&value).map(Some).ok_or_else(|| self.refuse(name, rule, &value))
    }

    pub(crate) fn object(&mut self, name: &'static str) -> Result<Option<Self>, Fault> {
        let Some(value) = self.take(name) else { return Ok(None) };
        let nested = Self::nested(format!("{}{name}.", self.prefix), value);
        nested.map(Some).map_err(|value| self.refuse(name, "an object", &value))
    }

    pub(crate) fn text(&mut self, name: &'static str) -> Result<Option<String>, Fault> {
        self.read(name, "a non-empty string", non_empty_text)
    }

    pub(crate) fn texts(&mut self, name: &'static str) -> Result<Option<Vec<String>>, Fault> {
        self.read(name, "an array of non-empty strings", |list| {
            list.as_array()?.iter().map(non_empty_text).collect()
        })
    }

    pub(crate) fn choice<T: Copy>(
        &mut self,
        name: &'static str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, Fault> {
        let rule = choices.iter().map(|(word, _)| format!("\"{word}\"")).collect::<Vec<_>>().join(" or ");
        self.read(name, &rule, |value| choices.iter().find(|(word, _)| value == word).map(|choice| choice.1))
    }

    pub(crate) fn number(&mut self, name: &'static str) -> Result<Option<f64>, Fault> {
        self.read(name, "a finite number above zero", |value| value.as_f64().filter(|number| *number > 0.0))
    }

    pub(crate) fn bytes(&mut self, name: &'static str, default: u64) -> Result<u64, Fault> {
        Ok(self.number(name)?.map_or(default, whole))
    }

    pub(crate) fn count(&mut self, name: &'static str, default: u64) -> Result<u64, Fault> {
        let is_count = |number: &f64| number.fract() == 0.0 && (1.0..=MAX_SAFE_INTEGER).contains(number);
        let count = self.read(name, "a positive integer", |value| value.as_f64().filter(is_count))?;
        Ok(count.map_or(default, whole))
    }

    /// A misspelt limit must not look like one that is in force.
    pub(crate) fn finish(self) -> Result<(), Fault> {
        let Some(unknown) = self.left.keys().next() else { return Ok(()) };
        let distance =
            |known: &&&str| strsim::damerau_levenshtein(&known.to_lowercase(), &unknown.to_lowercase());
        let advice = match self.known.iter().min_by_key(distance) {
            Some(nearest) if distance(&nearest) <= unknown.len() / 3 + 1 => {
                format!("Did you mean \"{nearest}\"?")
            }
            _ => format!("The options are: {}.", self.known.join(", ")),
        };
        Err(invalid(format!("Unknown backend option \"{}{unknown}\". {advice}", self.prefix)))
    }

    fn refuse(&self, name: &str, rule: &str, value: &Json) -> Fault {
        invalid(format!("The backend option {}{name} must be {rule}, not {}.", self.prefix, show(value)))
    }
}

#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "rounding down is meant")]
pub(crate) fn whole(number: f64) -> u64 {
    number.min(MAX_SAFE_INTEGER) as u64
}

fn non_empty_text(value: &Json) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

fn show(value: &Json) -> String {
    value.get(OPAQUE).and_then(Json::as_str).map_or_else(|| value.to_string(), str::to_owned)
}
