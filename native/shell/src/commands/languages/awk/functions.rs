//! The built-in functions.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Range, RangeInclusive};

use bstr::ByteSlice;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, civil};

use super::Flow;
use super::evaluate::Place;
use super::fields::Splitter;
use super::machine::Machine;
use super::syntax::{Expr, FPAT, RLENGTH, RSTART, SUBSEP};
use super::value::{Table, Text, Value, fill, key, number_in_any_base};
use crate::commands::shared::time;

const MANY: usize = usize::MAX;
/// The bits of a double that hold an integer.
const EXACT_BITS: u64 = (1 << 53) - 1;

/// Each with how many arguments it takes.
#[rustfmt::skip]
pub const BUILTINS: &[(&str, RangeInclusive<usize>)] = &[
    ("and", 2..=MANY), ("asort", 1..=3), ("asorti", 1..=3), ("atan2", 2..=2), ("close", 1..=1), ("compl", 1..=1),
    ("cos", 1..=1), ("exp", 1..=1), ("fflush", 0..=1), ("gensub", 3..=4), ("gsub", 2..=3), ("index", 2..=2),
    ("int", 1..=1), ("isarray", 1..=1), ("length", 0..=1), ("log", 1..=1), ("lshift", 2..=2), ("match", 2..=3),
    ("mktime", 1..=2), ("or", 2..=MANY), ("patsplit", 2..=4), ("rand", 0..=0), ("rshift", 2..=2), ("sin", 1..=1),
    ("split", 2..=4), ("sprintf", 1..=MANY), ("sqrt", 1..=1), ("srand", 0..=1), ("strftime", 0..=3),
    ("strtonum", 1..=1), ("sub", 2..=3), ("substr", 2..=3), ("system", 1..=1), ("systime", 0..=0),
    ("tolower", 1..=1), ("toupper", 1..=1), ("typeof", 1..=1), ("xor", 2..=MANY),
];

impl Machine<'_> {
    pub fn builtin(&mut self, name: &str, args: &[Expr]) -> Flow<Value> {
        match name {
            "sub" | "gsub" => self.sub(args, (name == "sub").then_some(1)),
            "gensub" => self.gensub(args),
            "match" => self.find(args),
            "split" | "patsplit" => self.split_into(args, name == "patsplit"),
            "asort" | "asorti" => self.sort_into(args, name == "asorti"),
            "length" if args.is_empty() => self.whole_record().map(|text| Value::count(self.length(&text))),
            _ => self.evaluate_all(args).and_then(|values| self.of_values(name, &values)),
        }
    }

    fn of_values(&mut self, name: &str, values: &[Value]) -> Flow<Value> {
        let text = |at: usize| self.text(&values[at]);
        let zone = |utc_at| {
            if values.get(utc_at).is_some_and(Value::is_true) { TimeZone::UTC } else { time::zone(self.call) }
        };
        Ok(match (name, values) {
            ("length", [Value::Array(table)]) => Value::count(table.borrow().len()),
            ("length", _) => Value::count(self.length(&text(0)?)),
            ("substr", [_, start, rest @ ..]) => {
                let text = text(0)?;
                let rest_of_text = &text[self.offset(&text, (start.number() as usize).saturating_sub(1))..];
                let count = rest.first().map_or(usize::MAX, |count| count.number() as usize);
                Value::text(&rest_of_text[..self.offset(rest_of_text, count)])
            }
            ("index", _) => {
                let fold =
                    |text: Text| if self.ignores_case() { text.to_ascii_lowercase().into() } else { text };
                let whole = fold(text(0)?);
                Value::count(whole.find(&*fold(text(1)?)).map_or(0, |at| self.length(&whole[..at]) + 1))
            }
            ("tolower", _) if self.is_utf8 => Value::text(text(0)?.to_lowercase()),
            ("toupper", _) if self.is_utf8 => Value::text(text(0)?.to_uppercase()),
            ("tolower", _) => Value::text(text(0)?.to_ascii_lowercase()),
            ("toupper", _) => Value::text(text(0)?.to_ascii_uppercase()),
            ("sprintf", _) => Value::text(self.format(&text(0)?, &values[1..])?),
            ("strtonum", [value]) => {
                Value::Number(value.numeric().unwrap_or(number_in_any_base(text(0)?.trim_ascii()).0))
            }
            ("isarray", _) => Value::flag(matches!(values, [Value::Array(_)])),
            ("typeof", [value]) => Value::text(match value {
                Value::Unset => "untyped",
                Value::Number(_) => "number",
                Value::Array(_) => "array",
                _ if value.numeric().is_some() => "strnum",
                _ => "string",
            }),
            ("strftime", _) => {
                let format = if values.is_empty() { key(time::DEFAULT_FORMAT) } else { text(0)? };
                let at = values
                    .get(1)
                    .map_or(Ok(Timestamp::now()), |at| Timestamp::from_second(at.number() as i64))?;
                Value::text(time::format(&at.to_zoned_datetime(zone(2)), &format.to_str_lossy())?)
            }
            ("mktime", _) => {
                Value::Number(seconds_of(&text(0)?.to_str_lossy(), zone(1)).unwrap_or(-1) as f64)
            }
            ("close", _) => Value::Number(self.close(&text(0)?)?.into()),
            ("system", _) => Value::Number(self.system(&text(0)?)?.into()),
            ("fflush", _) => self.flush().map(|()| Value::count(0))?,
            _ => Value::Number(self.of_numbers(name, &values.iter().map(Value::number).collect::<Vec<_>>())),
        })
    }

    fn of_numbers(&mut self, name: &str, numbers: &[f64]) -> f64 {
        let bits = |combine: fn(u64, u64) -> u64| {
            numbers.iter().map(|n| *n as u64).reduce(combine).unwrap_or(0) as f64
        };
        let now = || Timestamp::now().as_second() as f64;
        match name {
            "int" => numbers[0].trunc(),
            "sqrt" => numbers[0].sqrt(),
            "exp" => numbers[0].exp(),
            "log" => numbers[0].ln(),
            "sin" => numbers[0].sin(),
            "cos" => numbers[0].cos(),
            "atan2" => numbers[0].atan2(numbers[1]),
            "and" => bits(|left, right| left & right),
            "or" => bits(|left, right| left | right),
            "xor" => bits(|left, right| left ^ right),
            "lshift" => bits(|left, right| left.unbounded_shl(right as u32)),
            "rshift" => bits(|left, right| left.unbounded_shr(right as u32)),
            "compl" => (!(numbers[0] as u64) & EXACT_BITS) as f64,
            "systime" => now(),
            "srand" => {
                self.draws = 0;
                std::mem::replace(&mut self.seed, numbers.first().map_or_else(now, |seed| seed.trunc()))
            }
            _ => {
                let mut hasher = DefaultHasher::new();
                self.draws += 1;
                (self.seed.to_bits(), self.draws).hash(&mut hasher);
                (hasher.finish() & EXACT_BITS) as f64 / (EXACT_BITS + 1) as f64
            }
        }
    }

    fn sub(&mut self, args: &[Expr], only: Option<usize>) -> Flow<Value> {
        let (pattern, template) = (self.regex(&args[0])?, self.text_of(&args[1])?);
        let place = match args.get(2) {
            Some(target) if !target.is_place() => Err(self.evaluate(target)?),
            Some(target) => Ok(self.place(target)?),
            None => Ok(Place::Field(0)),
        };
        let old = place.as_ref().map_or_else(|value| Ok(value.clone()), |place| self.load(place))?;
        let (new, count) = self.substitute(&pattern, &self.text(&old)?, (&template, false), only)?;
        if let (Ok(place), 1..) = (place, count) {
            self.store(&place, new)?;
        }
        Ok(Value::count(count))
    }

    fn gensub(&mut self, args: &[Expr]) -> Flow<Value> {
        let (pattern, template, how) =
            (self.regex(&args[0])?, self.text_of(&args[1])?, self.evaluate(&args[2])?);
        let text = self.text_of(args.get(3).unwrap_or(&Expr::record()))?;
        let only =
            (!matches!(self.text(&how)?[..], [b'g' | b'G', ..])).then(|| (how.number() as usize).max(1));
        Ok(self.substitute(&pattern, &text, (&template, true), only)?.0)
    }

    fn find(&mut self, args: &[Expr]) -> Flow<Value> {
        let (text, pattern) = (self.text_of(&args[0])?, self.regex(&args[1])?);
        let table = args.get(2).map(|array| self.table(array)).transpose()?;
        let measure = |span: Range<usize>| {
            [self.length(&text[..span.start]) + 1, self.length(&text[span])].map(Value::count)
        };
        if let Some(table) = table {
            let mut table = table.borrow_mut();
            table.clear();
            for (number, span) in pattern.groups_at(&text, 0)?.into_iter().flatten().enumerate() {
                let Some(span) = span else { continue };
                table.insert(key(number), Value::input(&text[span.clone()]));
                for (name, value) in ["start", "length"].into_iter().zip(measure(span)) {
                    table.insert(
                        [&key(number)[..], &self.special(SUBSEP)?, name.as_bytes()].concat().into(),
                        value,
                    );
                }
            }
        }
        [self.globals[RSTART], self.globals[RLENGTH]] =
            pattern.find_at(&text, 0)?.map_or([0.0, -1.0].map(Value::Number), measure);
        Ok(self.globals[RSTART].clone())
    }

    fn split_into(&mut self, args: &[Expr], keeps_matches: bool) -> Flow<Value> {
        let text = self.text_of(&args[0])?;
        let splitter = match args.get(2) {
            Some(regex) if keeps_matches => Splitter::Matches(self.regex(regex)?),
            None if keeps_matches => Splitter::Matches(self.compiled(&self.special(FPAT)?)?),
            Some(regex @ Expr::Regex(source, _)) if !source.is_empty() => {
                Splitter::Between(self.regex(regex)?)
            }
            Some(Expr::Regex(..)) => Splitter::Characters,
            Some(separator) => self.text_of(separator).and_then(|text| self.splitter_for(&text))?,
            None => self.current_splitter()?,
        };
        let spans = self.split(&text, &splitter)?;
        if let Some(gaps) = args.get(3) {
            fill(
                &self.table(gaps)?,
                spans.windows(2).map(|pair| Value::input(&text[pair[0].end..pair[1].start])),
            );
        }
        Ok(fill(&self.table(&args[1])?, spans.into_iter().map(|span| splitter.field(&text[span]))))
    }

    fn sort_into(&mut self, args: &[Expr], keeps_keys: bool) -> Flow<Value> {
        let (source, target) = (self.table(&args[0])?, self.table(args.get(1).unwrap_or(&args[0]))?);
        let usual = key(if keeps_keys { "@ind_str_asc" } else { "@val_type_asc" });
        let order = args.get(2).map_or(Ok(usual), |order| self.text_of(order))?;
        let entries = self.sorted(&source, &order)?.into_iter();
        Ok(fill(&target, entries.map(|(key, value)| if keeps_keys { Value::Text(key) } else { value })))
    }

    /// The `order` is one of gawk's names for one, or a function's. With none, keys that are all numbers ascend.
    pub fn sorted(&mut self, table: &Table, order: &[u8]) -> Flow<Vec<(Text, Value)>> {
        let mut entries: Vec<_> = table.borrow().clone().into_iter().collect();
        let order = order.to_str_lossy();
        if let Some(function) = self.program.functions.get_index_of(&*order) {
            return self.sorted_by(entries, function);
        }
        let (basis, direction) = order.rsplit_once('_').unwrap_or((&order, "asc"));
        let is_counted = || entries.iter().all(|(key, _)| key.iter().all(u8::is_ascii_digit));
        let rank: fn(&Text, &Value) -> (Option<f64>, bool) = match (basis, direction) {
            ("" | "@unsorted", _) if is_counted() => {
                |key, _| (Some(Value::Text(key.clone()).number()), false)
            }
            ("" | "@unsorted", _) => return Ok(entries),
            ("@ind_num", "asc" | "desc") => |key, _| (Some(Value::Text(key.clone()).number()), false),
            ("@ind_str", "asc" | "desc") => |_, _| (None, false),
            ("@val_num", "asc" | "desc") => |_, value| (Some(value.number()), true),
            ("@val_str", "asc" | "desc") => |_, _| (None, true),
            ("@val_type", "asc" | "desc") => |_, value| (value.numeric(), true),
            _ => return Err(format!("sort comparison function `{order}' is not defined").into()),
        };
        entries.sort_by_cached_key(|(key, value)| {
            let (number, by_value) = rank(key, value);
            // These integers are in the order of the numbers.
            let bits = number
                .map(|number| (number + 0.0).to_bits())
                .map(|bits| if bits >> 63 == 0 { bits | 1 << 63 } else { !bits });
            (bits.unwrap_or(u64::MAX), by_value.then(|| self.text(value).ok()), key.clone())
        });
        if direction == "desc" {
            entries.reverse();
        }
        Ok(entries)
    }

    /// Merges, since the library's sort panics if the program's function is inconsistent.
    fn sorted_by(&mut self, mut entries: Vec<(Text, Value)>, function: usize) -> Flow<Vec<(Text, Value)>> {
        if entries.len() < 2 {
            return Ok(entries);
        }
        let second = entries.split_off(entries.len() / 2);
        let mut halves = [self.sorted_by(entries, function)?, self.sorted_by(second, function)?]
            .map(|half| half.into_iter().peekable());
        let mut merged = Vec::new();
        while let [Some(left), Some(right)] = halves.each_mut().map(|half| half.peek().cloned()) {
            let order = self.invoke(
                function,
                vec![Value::Input(left.0), left.1, Value::Input(right.0), right.1],
                &[],
            )?;
            merged.extend(halves[usize::from(order.number() > 0.0)].next());
        }
        merged.extend(halves.into_iter().flatten());
        Ok(merged)
    }
}

/// Of `YYYY MM DD HH MM SS`, in which a part may overflow into the one before.
fn seconds_of(text: &str, zone: TimeZone) -> Option<i64> {
    let parts: Vec<i64> =
        text.split_whitespace().map_while(|part| part.parse::<i32>().ok().map(i64::from)).collect();
    let &[year, month, day, hour, minute, second, ..] = &*parts else { return None };
    let start = civil::DateTime::new(year.try_into().ok()?, 1, 1, 0, 0, 0, 0).ok()?;
    let seconds = Span::new().try_seconds((((day - 1) * 24 + hour) * 60 + minute) * 60 + second).ok()?;
    let local = start.checked_add(Span::new().try_months(month - 1).ok()?).ok()?.checked_add(seconds).ok()?;
    Some(local.to_zoned_datetime(zone).ok()?.timestamp().as_second())
}
