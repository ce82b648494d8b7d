//! `bc`, in decimals of any length.

mod number;
mod syntax;

use std::collections::HashMap;
use std::io::{self, Write};
use std::rc::Rc;

use bigdecimal::{ToPrimitive, Zero};
use lexopt::{Arg, ValueExt};

use self::number::Number;
use self::syntax::{Expression, Function, Parser, Place, Statement};
use crate::call::{Call, Status};

const LIBRARY: &str = include_str!("library.bc");
const LINE_LENGTH: usize = 70;
const MAX_CALL_DEPTH: usize = 2000;

pub fn run(call: &mut Call) -> Status {
    let (mut flags, mut library, mut operands) = (call.flags(), "", Vec::new());
    while let Some(arg) = flags.next()? {
        match arg {
            Arg::Short('l') | Arg::Long("mathlib") => library = LIBRARY,
            // Only a terminal gets the greeting that this turns off.
            Arg::Short('q') | Arg::Long("quiet") => {}
            Arg::Value(operand) => operands.push(operand.string()?),
            other => return Err(other.unexpected().into()),
        }
    }
    let mut sources = vec![library.to_owned()];
    for operand in operands.iter().map(String::as_str).chain(["-"]) {
        let bytes = call.read(operand).map_err(|error| format!("{operand}: {error}"))?;
        sources.push(String::from_utf8(bytes)?);
    }
    let line_length = call.env.get("BC_LINE_LENGTH").and_then(|length| length.parse().ok());
    let mut machine = Machine {
        line_length: line_length.filter(|length| !matches!(length, 1 | 2)).unwrap_or(LINE_LENGTH),
        call,
        variables: [(("ibase", None), 10.into()), (("obase", None), 10.into())].into(),
        functions: HashMap::new(),
        column: 0,
        depth: 0,
    };
    for source in &sources {
        let mut parser = Parser::new(source)?;
        while !parser.is_done() {
            match parser.line().map_or(Err("syntax error".into()), |line| machine.execute(&line)) {
                Err(Jump::Halt) => return Ok(0),
                Err(Jump::Stopped(error)) => return Err(error.into()),
                Err(Jump::Error(message)) => machine.call.complain(message),
                Err(_) => machine.call.complain("break, continue or return is out of place"),
                Ok(()) => {}
            }
        }
    }
    Ok(0)
}

enum Jump {
    Break,
    Continue,
    Return(Number),
    Halt,
    /// It ends only the line.
    Error(String),
    Stopped(io::Error),
}

impl From<&str> for Jump {
    fn from(message: &str) -> Self {
        Self::Error(message.into())
    }
}

/// A name, with an index if it is an array's.
type Key<'a> = (&'a str, Option<u32>);

struct Machine<'a> {
    call: &'a mut Call,
    variables: HashMap<Key<'a>, Number>,
    functions: HashMap<&'a str, Rc<Function<'a>>>,
    line_length: usize,
    column: usize,
    depth: usize,
}

impl<'a> Machine<'a> {
    fn execute(&mut self, statement: &Statement<'a>) -> Result<(), Jump> {
        self.call.shell.check_awaited().map_err(Jump::Stopped)?;
        match statement {
            Statement::Evaluate(expression) => self.evaluate(expression).map(drop),
            Statement::Print(expression) => {
                let value = self.evaluate(expression)?;
                let text = number::format(&value, self.setting("obase"));
                self.store(("last", None), value);
                self.print(&text)
            }
            Statement::Text(text) => self.print(text),
            Statement::Block(all) => all.iter().try_for_each(|each| self.execute(each)),
            Statement::If(condition, then, otherwise) => {
                let branch = if self.evaluate(condition)?.is_zero() { otherwise } else { then };
                self.execute(branch)
            }
            Statement::Loop { condition, step, body } => {
                self.call.stdout.flush().map_err(Jump::Stopped)?;
                while !self.evaluate_or_one(condition.as_ref())?.is_zero() {
                    match self.execute(body) {
                        Ok(()) | Err(Jump::Continue) => self.evaluate_or_one(step.as_ref())?,
                        Err(Jump::Break) => break,
                        Err(other) => return Err(other),
                    };
                }
                Ok(())
            }
            Statement::Define(name, function) => {
                self.functions.insert(name, Rc::clone(function));
                Ok(())
            }
            Statement::Return(None) => Err(Jump::Return(Number::zero())),
            Statement::Return(Some(value)) => Err(Jump::Return(self.evaluate(value)?)),
            Statement::Break => Err(Jump::Break),
            Statement::Continue => Err(Jump::Continue),
            Statement::Halt => Err(Jump::Halt),
        }
    }

    fn print(&mut self, text: &str) -> Result<(), Jump> {
        let mut folded = String::new();
        for character in text.chars() {
            self.column = if character == '\n' { 0 } else { self.column + 1 };
            if self.column + 1 == self.line_length {
                folded += "\\\n";
                self.column = 1;
            }
            folded.push(character);
        }
        self.call.stdout.write_all(folded.as_bytes()).map_err(Jump::Stopped)
    }

    fn load(&self, key: Key<'a>) -> Number {
        self.variables.get(&key).cloned().unwrap_or_default()
    }

    fn setting(&self, name: &'a str) -> u32 {
        self.load((name, None)).to_u32().unwrap_or_default()
    }

    fn store(&mut self, key: Key<'a>, value: Number) -> Number {
        let within = |least: i32, most: i32| value.with_scale(0).clamp(least.into(), most.into());
        let value = match key {
            ("scale", None) => within(0, i32::MAX),
            ("ibase", None) => within(2, 36),
            ("obase", None) => within(2, i32::MAX),
            _ => value,
        };
        self.variables.insert(key, value.clone());
        value
    }

    fn key(&mut self, place: &Place<'a>) -> Result<Key<'a>, Jump> {
        let Some(index) = &place.index else { return Ok((place.name, None)) };
        Ok((place.name, Some(self.evaluate(index)?.to_u32().ok_or("array subscript out of bounds")?)))
    }

    fn evaluate_or_one(&mut self, expression: Option<&Expression<'a>>) -> Result<Number, Jump> {
        expression.map_or(Ok(1.into()), |expression| self.evaluate(expression))
    }

    fn evaluate(&mut self, expression: &Expression<'a>) -> Result<Number, Jump> {
        Ok(match expression {
            Expression::Number(text) => number::parse(text, self.setting("ibase"))?,
            Expression::Group(inner) => self.evaluate(inner)?,
            Expression::Read(place) => self.key(place).map(|key| self.load(key))?,
            Expression::Assign(place, operator, right) => {
                let key = self.key(place)?;
                let value = self.apply(&self.load(key), operator, right)?;
                self.store(key, value)
            }
            Expression::Step { place, by, yields_old } => {
                let key = self.key(place)?;
                let old = self.load(key);
                let new = self.store(key, number::calculate(&old, "+", &by.into(), 0)?);
                if *yields_old { old } else { new }
            }
            Expression::Binary(left, operator, right) => match (self.evaluate(left)?, *operator) {
                (left, "&&") if left.is_zero() => left,
                (left, "||") if !left.is_zero() => 1.into(),
                (left, _) => self.apply(&left, operator, right)?,
            },
            Expression::Call(name, arguments) => {
                let values =
                    arguments.iter().map(|each| self.evaluate(each)).collect::<Result<Vec<_>, _>>()?;
                match (*name, &*values) {
                    ("sqrt", [value]) => number::square_root(value, self.setting("scale").into())?,
                    ("scale", [value]) => value.fractional_digit_count().into(),
                    ("length", [value]) => {
                        value.digits().max(value.fractional_digit_count().unsigned_abs()).into()
                    }
                    _ => self.invoke(name, &values)?,
                }
            }
        })
    }

    fn apply(&mut self, left: &Number, operator: &str, right: &Expression<'a>) -> Result<Number, Jump> {
        let right = self.evaluate(right)?;
        if operator == "^" && right.fractional_digit_count() > 0 {
            self.call.complain("warning: non-zero scale in exponent");
        }
        Ok(number::calculate(left, operator, &right, self.setting("scale").into())?)
    }

    fn invoke(&mut self, name: &str, values: &[Number]) -> Result<Number, Jump> {
        let function = self.functions.get(name).filter(|function| function.parameter_count == values.len());
        let missing = || Jump::Error(format!("no function {name} takes {} arguments", values.len()));
        let function = Rc::clone(function.ok_or_else(missing)?);
        if self.depth == MAX_CALL_DEPTH {
            return Err("calls nest too deeply".into());
        }
        let hidden: Vec<_> = function.locals.iter().map(|name| self.load((name, None))).collect();
        for (index, name) in function.locals.iter().enumerate() {
            self.store((name, None), values.get(index).cloned().unwrap_or_default());
        }
        self.depth += 1;
        let outcome = self.execute(&function.body);
        self.depth -= 1;
        self.variables.extend(function.locals.iter().map(|name| (*name, None)).zip(hidden));
        match outcome {
            Err(Jump::Return(value)) => Ok(value),
            other => other.map(|()| Number::zero()),
        }
    }
}
