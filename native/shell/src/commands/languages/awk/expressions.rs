//! Reads expressions, by climbing through the operators' precedences.

use std::cmp::Ordering;

use super::functions::BUILTINS;
use super::lexer::Token;
use super::parser::{Parsed, Parser, unexpected};
use super::syntax::{Channel, Expr, Operator, Variable};
use super::value::Value;
use super::{regexes, with_room};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Any,
    Choice,
    Or,
    And,
    In,
    Match,
    Compare,
    Pipe,
    Concatenate,
    Sum,
    Product,
    Power,
}

fn operator(symbol: &str) -> Option<(Operator, Level)> {
    Some(match symbol {
        "+" => (Operator::Add, Level::Sum),
        "-" => (Operator::Subtract, Level::Sum),
        "*" => (Operator::Multiply, Level::Product),
        "/" => (Operator::Divide, Level::Product),
        "%" => (Operator::Remainder, Level::Product),
        "^" | "**" => (Operator::Power, Level::Power),
        _ => return None,
    })
}

fn comparison(symbol: &str) -> Option<fn(Ordering) -> bool> {
    Some(match symbol {
        "<" => Ordering::is_lt,
        "<=" => Ordering::is_le,
        "==" => Ordering::is_eq,
        "!=" => Ordering::is_ne,
        ">=" => Ordering::is_ge,
        ">" => Ordering::is_gt,
        _ => return None,
    })
}

impl Parser {
    pub fn expression(&mut self) -> Parsed<Expr> {
        self.above(Level::Any)
    }

    pub fn list(&mut self) -> Parsed<Vec<Expr>> {
        let mut list = vec![self.expression()?];
        while self.take(",") {
            list.push(self.expression()?);
        }
        Ok(list)
    }

    fn list_until(&mut self, closer: &str) -> Parsed<Vec<Expr>> {
        let was_printing = std::mem::take(&mut self.is_printing);
        let list = self.list()?;
        self.is_printing = was_printing;
        self.require(closer).map(|()| list)
    }

    fn arguments(&mut self) -> Parsed<Vec<Expr>> {
        self.require("(")?;
        if self.take(")") { Ok(Vec::new()) } else { self.list_until(")") }
    }

    /// That of the next token, as an operator between two operands.
    fn level(&self) -> Option<Level> {
        Some(match self.symbol() {
            ">" | "|" if self.is_printing => return None,
            "?" => Level::Choice,
            "||" => Level::Or,
            "&&" => Level::And,
            "in" => Level::In,
            "~" | "!~" => Level::Match,
            "|" => Level::Pipe,
            "" | "$" | "(" | "!" | "++" | "--" if self.peek(0) != &Token::End => Level::Concatenate,
            symbol if comparison(symbol).is_some() => Level::Compare,
            symbol => operator(symbol)?.1,
        })
    }

    fn above(&mut self, floor: Level) -> Parsed<Expr> {
        let mut left = with_room(|| self.unary())?;
        while let Some(level) = self.level().filter(|level| *level > floor) {
            let symbol = self.symbol();
            self.at += usize::from(level != Level::Concatenate);
            left = with_room(|| self.binary(left, symbol, level))?;
        }
        Ok(left)
    }

    fn binary(&mut self, left: Expr, symbol: &str, level: Level) -> Parsed<Expr> {
        Ok(match level {
            Level::Choice => {
                let then = self.expression()?;
                self.require(":")?;
                Expr::Choice([left, then, self.expression()?].into())
            }
            Level::Or => Expr::Or([left, self.above(level)?].into()),
            Level::And => Expr::And([left, self.above(level)?].into()),
            Level::In => {
                Expr::In(if let Expr::Group(keys) = left { keys } else { vec![left] }, self.place()?.into())
            }
            Level::Match => {
                let matches = Expr::Matches([left, self.above(level)?].into());
                if symbol == "~" { matches } else { Expr::Not(matches.into()) }
            }
            Level::Pipe => {
                self.require("getline")?;
                Expr::Getline(Some((Channel::Command, left.into())), self.getline_target()?)
            }
            Level::Concatenate => {
                let mut parts = if let Expr::Concatenate(parts) = left { parts } else { vec![left] };
                parts.push(self.above(level)?);
                Expr::Concatenate(parts)
            }
            _ => {
                let pair = [left, self.above(if level == Level::Power { Level::Product } else { level })?];
                match (comparison(symbol), operator(symbol)) {
                    (Some(holds), _) => Expr::Compare(holds, pair.into()),
                    (_, Some((operator, _))) => Expr::Arithmetic(operator, pair.into()),
                    _ => return unexpected(),
                }
            }
        })
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let symbol = self.symbol();
        if self.take("!") {
            return Ok(Expr::Not(self.above(Level::Product)?.into()));
        }
        if self.take("-") || self.take("+") {
            let sign = Expr::number(if symbol == "-" { -1.0 } else { 1.0 });
            return Ok(Expr::Arithmetic(Operator::Multiply, [sign, self.above(Level::Product)?].into()));
        }
        let operand = self.primary()?;
        let symbol = self.symbol();
        let operator = symbol.strip_suffix('=').and_then(operator).map(|(operator, _)| operator);
        Ok(if !operand.is_place() {
            operand
        } else if self.take("++") || self.take("--") {
            Expr::PostIncrement(operand.into(), if symbol == "++" { 1.0 } else { -1.0 })
        } else if symbol == "=" || operator.is_some() {
            self.at += 1;
            Expr::Assign(operand.into(), operator, self.expression()?.into())
        } else {
            operand
        })
    }

    fn place(&mut self) -> Parsed<Expr> {
        Some(self.primary()?).filter(Expr::is_place).map_or_else(unexpected, Ok)
    }

    fn getline_target(&mut self) -> Parsed<Option<Box<Expr>>> {
        matches!(self.peek(0), Token::Name(_) | Token::Symbol("$"))
            .then(|| self.place().map(Box::new))
            .transpose()
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let token = self.peek(0).clone();
        self.at += 1;
        Ok(match token {
            Token::Number(number) => Expr::number(number),
            Token::Text(text) => Expr::Constant(Value::text(text)),
            Token::Regex(source) => {
                let pattern = regexes::compile(&source, self.is_utf8, false)?;
                Expr::Regex(source.into(), pattern)
            }
            Token::Name(name) => {
                let local = self.parameters.iter().flatten().position(|parameter| *parameter == name);
                let global = || Variable::Global(self.program.globals.insert_full(name).0);
                let mut place = Expr::Variable(local.map_or_else(global, Variable::Local));
                while self.take("[") {
                    place = Expr::Element(place.into(), self.list_until("]")?);
                }
                place
            }
            Token::Function(name) => {
                let entry = self.program.functions.entry(name);
                let index = entry.index();
                entry.or_default();
                Expr::Call(index, self.arguments()?)
            }
            Token::Builtin(name) => {
                let args =
                    if name == "length" && self.symbol() != "(" { Vec::new() } else { self.arguments()? };
                if !BUILTINS.iter().any(|(other, counts)| *other == name && counts.contains(&args.len())) {
                    return Err(format!("{} is invalid as number of arguments for {name}", args.len()));
                }
                Expr::Builtin(name, args)
            }
            Token::Symbol("(") => Expr::Group(self.list_until(")")?),
            Token::Symbol("$") if matches!(self.symbol(), "-" | "+" | "!") => {
                Expr::Field(self.unary()?.into())
            }
            Token::Symbol("$") => Expr::Field(with_room(|| self.primary())?.into()),
            Token::Symbol(symbol @ ("++" | "--")) => {
                let step = Expr::number(if symbol == "++" { 1.0 } else { -1.0 });
                Expr::Assign(self.place()?.into(), Some(Operator::Add), step.into())
            }
            Token::Symbol("getline") => {
                let target = self.getline_target()?;
                let file = self.take("<").then(|| self.above(Level::Concatenate)).transpose()?;
                Expr::Getline(file.map(|file| (Channel::File, file.into())), target)
            }
            _ => {
                self.at -= 1;
                return unexpected();
            }
        })
    }
}
