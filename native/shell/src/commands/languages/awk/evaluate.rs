//! Works out expressions.

use std::cmp::Ordering;
use std::rc::Rc;

use super::machine::Machine;
use super::syntax::{Channel, Expr, FIELDWIDTHS, FPAT, FS, NF, Operator, SPECIALS, SUBSEP, Variable};
use super::value::{Table, Text, Value};
use super::{Flow, Jump, with_room};

pub enum Place {
    Variable(Variable),
    Field(usize),
    Element(Table, Text),
}

fn as_table(value: &mut Value) -> Flow<Table> {
    if let Value::Unset = value {
        *value = Value::Array(Table::default());
    }
    if let Value::Array(table) = value {
        Ok(Rc::clone(table))
    } else {
        Err("attempt to use a scalar as an array".into())
    }
}

fn replace_scalar(slot: &mut Value, value: Value) -> Flow {
    if matches!(slot, Value::Array(_)) || matches!(value, Value::Array(_)) {
        return Err("attempt to use an array in a scalar context".into());
    }
    *slot = value;
    Ok(())
}

fn calculate(operator: Operator, left: &Value, right: &Value) -> Flow<Value> {
    let (left, right) = (left.number(), right.number());
    Ok(Value::Number(match operator {
        Operator::Divide | Operator::Remainder if right == 0.0 => {
            return Err("division by zero attempted".into());
        }
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Divide => left / right,
        Operator::Remainder => left % right,
        Operator::Power => left.powf(right),
    }))
}

impl Machine<'_> {
    fn slot(&mut self, variable: Variable) -> &mut Value {
        match variable {
            Variable::Global(index) => &mut self.globals[index],
            Variable::Local(index) => &mut self.locals[index],
        }
    }

    pub fn table_in(&mut self, variable: Variable) -> Flow<Table> {
        as_table(self.slot(variable))
    }

    pub fn table(&mut self, expr: &Expr) -> Flow<Table> {
        match self.place(expr) {
            Ok(Place::Variable(variable)) => self.table_in(variable),
            Ok(Place::Element(table, key)) => as_table(table.borrow_mut().entry(key).or_default()),
            Ok(Place::Field(_)) => Err("a field is not an array".into()),
            Err(jump) => Err(jump),
        }
    }

    pub fn key(&mut self, parts: &[Expr]) -> Flow<Text> {
        let mut key = self.text_of(&parts[0])?;
        for part in &parts[1..] {
            key = [&key[..], &self.special(SUBSEP)?, &self.text_of(part)?].concat().into();
        }
        Ok(key)
    }

    pub fn place(&mut self, expr: &Expr) -> Flow<Place> {
        Ok(match expr {
            Expr::Variable(variable) => Place::Variable(*variable),
            Expr::Element(array, keys) => Place::Element(self.table(array)?, self.key(keys)?),
            Expr::Field(number) => match self.evaluate(number)?.number() {
                number if number <= -1.0 => return Err(format!("attempt to access field {number}").into()),
                number => Place::Field(number as usize),
            },
            _ => return Err("a variable is needed here".into()),
        })
    }

    pub fn load(&mut self, place: &Place) -> Flow<Value> {
        Ok(match place {
            Place::Variable(Variable::Global(NF)) => Value::count(self.fields()?.len()),
            Place::Variable(variable) => self.slot(*variable).clone(),
            Place::Field(number) => self.field(*number)?,
            Place::Element(table, key) => table.borrow_mut().entry(Rc::clone(key)).or_default().clone(),
        })
    }

    pub fn store(&mut self, place: &Place, value: Value) -> Flow {
        if let Place::Variable(Variable::Global(index @ (FS | FPAT | FIELDWIDTHS))) = place {
            self.splits_by = *index;
        }
        match place {
            Place::Variable(Variable::Global(NF)) if value.number() < 0.0 => {
                Err("NF set to negative value".into())
            }
            Place::Variable(Variable::Global(NF)) => self.set_field_count(value.number() as usize),
            Place::Variable(variable) => replace_scalar(self.slot(*variable), value),
            Place::Field(number) => self.set_field(*number, value),
            Place::Element(table, key) => {
                replace_scalar(table.borrow_mut().entry(Rc::clone(key)).or_default(), value)
            }
        }
    }

    pub fn test(&mut self, expr: &Expr) -> Flow<bool> {
        Ok(self.evaluate(expr)?.is_true())
    }

    pub fn text_of(&mut self, expr: &Expr) -> Flow<Text> {
        self.evaluate(expr).and_then(|value| self.text(&value))
    }

    pub fn evaluate_all(&mut self, exprs: &[Expr]) -> Flow<Vec<Value>> {
        exprs.iter().map(|expr| self.evaluate(expr)).collect()
    }

    pub fn compare(&self, left: &Value, right: &Value) -> Flow<Ordering> {
        Ok(match left.numeric().zip(right.numeric()) {
            Some((left, right)) => left.partial_cmp(&right).unwrap_or_else(|| left.total_cmp(&right)),
            None if self.ignores_case() => {
                self.text(left)?.to_ascii_lowercase().cmp(&self.text(right)?.to_ascii_lowercase())
            }
            None => self.text(left)?.cmp(&self.text(right)?),
        })
    }

    pub fn evaluate(&mut self, expr: &Expr) -> Flow<Value> {
        Ok(match expr {
            Expr::Constant(value) => value.clone(),
            Expr::Regex(..) => Value::flag(self.regex(expr)?.is_match(&self.whole_record()?)?),
            Expr::Variable(_) | Expr::Field(_) | Expr::Element(..) => {
                self.place(expr).and_then(|place| self.load(&place))?
            }
            Expr::Group(inner) if inner.len() == 1 => with_room(|| self.evaluate(&inner[0]))?,
            Expr::Group(_) => return Err("a list in parentheses needs `in'".into()),
            Expr::Assign(target, operator, value) => self.assign(target, *operator, value)?,
            Expr::PostIncrement(target, step) => {
                let place = self.place(target)?;
                let old = self.load(&place)?.number();
                self.store(&place, Value::Number(old + step))?;
                Value::Number(old)
            }
            Expr::Choice(parts) => {
                let chosen = &parts[if self.test(&parts[0])? { 1 } else { 2 }];
                self.evaluate(chosen)?
            }
            Expr::And(pair) => Value::flag(self.test(&pair[0])? && self.test(&pair[1])?),
            Expr::Or(pair) => Value::flag(self.test(&pair[0])? || self.test(&pair[1])?),
            Expr::Not(inner) => Value::flag(!self.test(inner)?),
            Expr::In(keys, array) => {
                let key = self.key(keys)?;
                Value::flag(self.table(array)?.borrow().contains_key(&key))
            }
            Expr::Matches(pair) => {
                let text = self.text_of(&pair[0])?;
                Value::flag(self.regex(&pair[1])?.is_match(&text)?)
            }
            Expr::Compare(holds, pair) => {
                let (left, right) = (self.evaluate(&pair[0])?, self.evaluate(&pair[1])?);
                Value::flag(holds(self.compare(&left, &right)?))
            }
            Expr::Arithmetic(operator, pair) => {
                calculate(*operator, &self.evaluate(&pair[0])?, &self.evaluate(&pair[1])?)?
            }
            Expr::Concatenate(parts) => Value::text(self.concatenate(parts)?),
            Expr::Call(index, args) => {
                let values = self.evaluate_all(args)?;
                self.invoke(*index, values, args)?
            }
            Expr::Builtin(name, args) => self.builtin(name, args)?,
            Expr::Getline(source, target) => Value::Number(self.getline(source.as_ref(), target.as_deref())?),
        })
    }

    fn concatenate(&mut self, parts: &[Expr]) -> Flow<Vec<u8>> {
        let mut text = Vec::new();
        for part in parts {
            text.extend_from_slice(&self.text_of(part)?);
        }
        Ok(text)
    }

    fn assign(&mut self, target: &Expr, operator: Option<Operator>, value: &Expr) -> Flow<Value> {
        // `s = s x` grows `s` where it is, or a loop of those would take quadratic time.
        if let (Expr::Variable(variable), None, Expr::Concatenate(parts)) = (target, operator, value)
            && matches!(parts[0], Expr::Variable(first) if first == *variable)
            && !matches!(variable, Variable::Global(index) if *index < SPECIALS.len())
        {
            let (mut text, tail) = (self.text_of(target)?, self.concatenate(&parts[1..])?);
            *self.slot(*variable) = Value::Unset;
            Rc::make_mut(&mut text).extend(tail);
            *self.slot(*variable) = Value::Text(Rc::clone(&text));
            return Ok(Value::Text(text));
        }
        let (mut value, place) = (self.evaluate(value)?, self.place(target)?);
        if let Some(operator) = operator {
            value = calculate(operator, &self.load(&place)?, &value)?;
        }
        self.store(&place, value.clone()).map(|()| value)
    }

    /// The `args` are where the `values` came from: an unset one that the function makes an array becomes that.
    pub fn invoke(&mut self, index: usize, mut values: Vec<Value>, args: &[Expr]) -> Flow<Value> {
        let Some((_, Some((count, body)))) = self.program.functions.get_index(index) else {
            let name = self.program.functions.keys().nth(index).cloned().unwrap_or_default();
            return Err(format!("function `{name}' not defined").into());
        };
        self.tick()?;
        values.resize(*count, Value::Unset);
        let callers = std::mem::replace(&mut self.locals, values);
        let outcome = self.execute(body);
        for (value, arg) in std::mem::replace(&mut self.locals, callers).into_iter().zip(args) {
            if let (Value::Array(_), Expr::Variable(variable)) = (&value, arg)
                && let slot @ Value::Unset = self.slot(*variable)
            {
                *slot = value;
            }
        }
        match outcome {
            Err(Jump::Return(value)) => Ok(value),
            other => other.map(|()| Value::Unset),
        }
    }

    fn getline(&mut self, source: Option<&(Channel, Box<Expr>)>, target: Option<&Expr>) -> Flow<f64> {
        let record = match source {
            Some((channel, name)) => self.text_of(name).and_then(|name| self.read_from(*channel, &name))?,
            None => self.next_record()?.ok_or(0.0),
        };
        match record {
            Ok(record) => {
                let place = target.map_or(Ok(Place::Field(0)), |target| self.place(target))?;
                self.store(&place, record).map(|()| 1.0)
            }
            Err(result) => Ok(result),
        }
    }
}
