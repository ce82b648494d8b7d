//! Values as text.

use std::rc::Rc;

use bstr::ByteSlice;

use super::Flow;
use super::machine::Machine;
use super::syntax::CONVFMT;
use super::value::{Text, Value};
use crate::commands::languages::characters;
use crate::commands::shared::printf::{Directive, MAX_PRECISION};

const MAX_WIDTH: f64 = i32::MAX as f64;

fn not_finite(number: f64) -> String {
    format!(
        "{}{}",
        if number.is_sign_negative() { '-' } else { '+' },
        if number.is_nan() { "nan" } else { "inf" }
    )
}

impl Machine<'_> {
    pub fn characters<'t>(&self, text: &'t [u8]) -> impl Iterator<Item = &'t [u8]> + use<'t> {
        characters(text, self.is_utf8)
    }

    pub fn length(&self, text: &[u8]) -> usize {
        if self.is_utf8 && !text.is_ascii() { self.characters(text).count() } else { text.len() }
    }

    /// The bytes that the first `count` characters take.
    pub fn offset(&self, text: &[u8], count: usize) -> usize {
        let least = count.min(text.len());
        if !self.is_utf8 || text[..least].is_ascii() {
            least
        } else {
            self.characters(text).take(count).map(<[u8]>::len).sum()
        }
    }

    pub fn special(&self, index: usize) -> Flow<Text> {
        self.text(&self.globals[index])
    }

    pub fn text(&self, value: &Value) -> Flow<Text> {
        self.text_by(value, CONVFMT)
    }

    /// That global holds the format for fractions.
    pub fn text_by(&self, value: &Value, format: usize) -> Flow<Text> {
        let text = match (value, &self.globals[format]) {
            (Value::Text(text) | Value::Input(text), _) => return Ok(Rc::clone(text)),
            (Value::Array(_), _) => return Err("attempt to use an array in a scalar context".into()),
            (Value::Unset, _) => String::new(),
            (&Value::Number(number), _) if !number.is_finite() => not_finite(number),
            (&Value::Number(number), _) if number == f64::from(number as i32) => (number as i32).to_string(),
            (&Value::Number(number), _) if number.fract() == 0.0 => format!("{number:.0}"),
            (_, Value::Text(format) | Value::Input(format)) if !format.contains(&b's') => {
                return Ok(self.format(format, std::slice::from_ref(value))?.into());
            }
            _ => return Err("OFMT and CONVFMT must be formats for a number".into()),
        };
        Ok(text.into_bytes().into())
    }

    pub fn format(&self, mut rest: &[u8], values: &[Value]) -> Flow<Vec<u8>> {
        let (mut out, mut values) = (Vec::new(), values.iter());
        let mut next = || values.next().ok_or("not enough arguments to satisfy format string");
        while let Some(at) = rest.find_byte(b'%') {
            out.extend(&rest[..at]);
            let whole = &rest[at..];
            rest = &whole[1..];
            let mut flags = take_all(&mut rest, b"-+ #0'").to_str_lossy().into_owned();
            let mut amount = |rest: &mut &[u8]| -> Flow<f64> {
                let amount = if take_all(rest, b"*").is_empty() {
                    Value::text(take_all(rest, b"0123456789"))
                } else {
                    next()?.clone()
                };
                Ok(Some(amount.number())
                    .filter(|n| n.abs() < MAX_WIDTH)
                    .ok_or("width or precision too large")?)
            };
            let width = amount(&mut rest)?;
            let precision = if take_all(&mut rest, b".").is_empty() { -1.0 } else { amount(&mut rest)? };
            flags.extend((width < 0.0).then_some('-'));
            take_all(&mut rest, b"hlL");
            let conversion = rest.split_off_first().map_or('\0', |&byte| byte.into());
            let precision = (precision >= 0.0).then_some(precision as usize);
            let directive = Directive { flags, width: width.abs() as usize, precision, conversion };
            match conversion {
                '%' => out.push(b'%'),
                'a' | 'A' | '$' => return Err(format!("%{conversion} is not supported").into()),
                _ if "cdiouxXeEfFgGs".contains(conversion) => self.convert(&directive, next()?, &mut out)?,
                _ => out.extend(&whole[..whole.len() - rest.len()]),
            }
        }
        out.extend(rest);
        Ok(out)
    }

    fn convert(&self, directive: &Directive, value: &Value, out: &mut Vec<u8>) -> Flow {
        let (text, most) = match (directive.conversion, value.numeric()) {
            ('s', _) => (self.text(value)?, directive.precision),
            ('c', None) => (self.text(value)?, Some(1)),
            ('c', Some(code)) => match char::from_u32(code as u32).filter(|_| self.is_utf8) {
                Some(character) => (character.to_string().into_bytes().into(), None),
                None => (vec![code as i64 as u8].into(), None),
            },
            _ if directive.precision > Some(MAX_PRECISION) => return Err("precision too large".into()),
            (conversion, _) => {
                let text = match value.number() {
                    number if !number.is_finite() => not_finite(number),
                    number if "diouxX".contains(conversion) => directive.integer(number),
                    number => directive.float(number),
                };
                (text.into_bytes().into(), None)
            }
        };
        let text = &text[..most.map_or(text.len(), |most| self.offset(&text, most))];
        let padding = b" ".repeat(directive.width.saturating_sub(self.length(text)));
        let parts = if directive.flags.contains('-') { [text, &padding] } else { [&padding, text] };
        out.extend(parts.concat());
        Ok(())
    }
}

fn take_all<'t>(rest: &mut &'t [u8], wanted: &[u8]) -> &'t [u8] {
    rest.split_off(..rest.iter().take_while(|byte| wanted.contains(byte)).count()).unwrap_or_default()
}
