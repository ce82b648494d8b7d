use std::io::Write;

use bigdecimal::Zero;
use bigdecimal::num_bigint::BigInt;
use bstr::ByteSlice;

use super::characters;
use crate::call::{Call, Status};
use crate::commands::pattern::{self, Options, Pattern};

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 6] =
    [&["|"], &["&"], &["<", "<=", "=", "==", "!=", ">=", ">"], &["+", "-"], &["*", "/", "%"], &[":"]];

type Value = Vec<u8>;

pub fn run(call: &mut Call) -> Status {
    let words = &call.args[usize::from(call.args.first().is_some_and(|first| first == "--"))..];
    let mut reader = Reader { words, is_utf8: pattern::is_utf8(&call.env) };
    let value = reader.expression(0, true)?;
    if let Some(extra) = reader.words.first() {
        return Err(format!("syntax error: unexpected argument '{extra}'").into());
    }
    call.stdout.write_all(&[&value[..], b"\n"].concat())?;
    Ok(is_null(&value).into())
}

struct Reader<'a> {
    words: &'a [String],
    is_utf8: bool,
}

impl<'a> Reader<'a> {
    fn word(&mut self) -> Result<&'a str, &'static str> {
        self.words.split_off_first().map(String::as_str).ok_or("syntax error: missing argument")
    }

    /// The side of `|` or `&` that does not count is read but not evaluated.
    fn expression(&mut self, level: usize, counts: bool) -> Result<Value, String> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand(counts) };
        let mut left = self.expression(level + 1, counts)?;
        while self.words.first().is_some_and(|word| operators.contains(&&**word)) {
            let operator = self.word()?;
            let is_decided = operator == if is_null(&left) { "&" } else { "|" };
            let right = self.expression(level + 1, counts && !is_decided)?;
            if counts {
                left = self.apply(left, operator, right)?;
            }
        }
        Ok(left)
    }

    fn operand(&mut self, counts: bool) -> Result<Value, String> {
        let is_utf8 = self.is_utf8;
        Ok(match self.word()? {
            "(" => match (self.expression(0, counts)?, self.word()) {
                (inner, Ok(")")) => inner,
                _ => return Err("syntax error: expecting ')'".into()),
            },
            ")" => return Err("syntax error: unexpected ')'".into()),
            "+" => self.word()?.into(),
            "length" => value(&characters(&self.operand(counts)?, is_utf8).count()),
            "match" => {
                let (text, regex) = (self.operand(counts)?, self.operand(counts)?);
                self.find(&text, &regex)?
            }
            "index" => {
                let (text, set) = (self.operand(counts)?, self.operand(counts)?);
                let found = characters(&text, is_utf8).position(|character| set.contains_str(character));
                value(&found.map_or(0, |at| at + 1))
            }
            "substr" => {
                let text = self.operand(counts)?;
                let mut count =
                    || self.operand(counts).map(|count| count.to_str_lossy().parse().unwrap_or(0_usize));
                let (start, length) = (count()?, count()?);
                bstr::concat(characters(&text, is_utf8).skip(start.wrapping_sub(1)).take(length))
            }
            word => word.into(),
        })
    }

    fn find(&self, text: &[u8], regex: &[u8]) -> Result<Value, String> {
        let pattern = Pattern::new(&[regex], Options { is_utf8: self.is_utf8, ..Options::default() })?;
        let groups = pattern.groups_at(text, 0)?.unwrap_or_default();
        let is_at_start = matches!(groups.first(), Some(Some(whole)) if whole.start == 0);
        let part = |index: usize| {
            &text[groups.get(index).cloned().flatten().filter(|_| is_at_start).unwrap_or_default()]
        };
        Ok(if pattern.group_count() > 0 {
            part(1).into()
        } else {
            value(&characters(part(0), self.is_utf8).count())
        })
    }

    fn apply(&self, left: Value, operator: &str, right: Value) -> Result<Value, String> {
        let numbers = integer(&left).zip(integer(&right));
        let order = numbers.as_ref().map_or_else(|| left.cmp(&right), |(left, right)| left.cmp(right));
        let truth = |holds: bool| value(&u8::from(holds));
        Ok(match (operator, numbers) {
            (":", _) => self.find(&left, &right)?,
            ("|", _) => [left, right].into_iter().find(|side| !is_null(side)).unwrap_or(truth(false)),
            ("&", _) if is_null(&left) || is_null(&right) => truth(false),
            ("&", _) => left,
            ("<", _) => truth(order.is_lt()),
            ("<=", _) => truth(order.is_le()),
            ("=" | "==", _) => truth(order.is_eq()),
            ("!=", _) => truth(order.is_ne()),
            (">=", _) => truth(order.is_ge()),
            (">", _) => truth(order.is_gt()),
            (_, None) => return Err("non-integer argument".into()),
            ("+", Some((left, right))) => value(&(left + right)),
            ("-", Some((left, right))) => value(&(left - right)),
            ("*", Some((left, right))) => value(&(left * right)),
            (_, Some((_, right))) if right.is_zero() => return Err("division by zero".into()),
            ("/", Some((left, right))) => value(&(left / right)),
            (_, Some((left, right))) => value(&(left % right)),
        })
    }
}

fn value(number: &impl ToString) -> Value {
    number.to_string().into()
}

fn integer(value: &[u8]) -> Option<BigInt> {
    let is_plain = value.strip_prefix(b"-").unwrap_or(value).iter().all(u8::is_ascii_digit);
    BigInt::parse_bytes(value, 10).filter(|_| is_plain)
}

fn is_null(value: &[u8]) -> bool {
    value.is_empty() || integer(value).is_some_and(|number| number.is_zero())
}
