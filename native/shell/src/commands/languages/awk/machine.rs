//! Runs a program's rules and statements.

use std::collections::HashMap;
use std::rc::Rc;

use bstr::ByteSlice;

use super::evaluate::Place;
use super::fields::Record;
use super::streams::Streams;
use super::syntax::{
    ARGC, ARGV, Channel, ENVIRON, Expr, FS, OFMT, OFS, ORS, PROCINFO, Program, SPECIALS, Statement, Variable,
};
use super::value::{Table, Text, Value, key};
use super::{Flow, Jump, lexer, with_room};
use crate::call::{Call, Output};
use crate::commands::languages::pulse::Pulse;
use crate::commands::pattern::{self, Pattern};

pub struct Machine<'a> {
    pub call: &'a Call,
    pub program: &'a Program,
    pub globals: Vec<Value>,
    pub locals: Vec<Value>,
    pub record: Record,
    /// Whichever of `FS`, `FPAT` and `FIELDWIDTHS` was set last.
    pub splits_by: usize,
    pub streams: Streams,
    pub stdout: Output,
    pub regexes: HashMap<(Text, bool), Rc<Pattern>>,
    pub is_utf8: bool,
    pub is_csv: bool,
    pub seed: f64,
    pub draws: u64,
    status: i32,
    pulse: Pulse,
}

impl<'a> Machine<'a> {
    pub fn new(call: &'a Call, program: &'a Program, operands: Vec<Vec<u8>>) -> Self {
        let start = |text: &str| text.parse().map_or_else(|_| Value::text(text), Value::Number);
        let mut globals: Vec<_> = SPECIALS.iter().map(|(_, text)| start(text)).collect();
        globals.resize(program.globals.len(), Value::Unset);
        globals[ARGC] = Value::count(operands.len() + 1);
        let arguments =
            (0_usize..).map(key).zip([b"awk".into()].into_iter().chain(operands).map(Value::input));
        globals[ARGV] = Value::Array(Table::new(std::cell::RefCell::new(arguments.collect())));
        let variables = call.env.iter().map(|(name, value)| (key(name), Value::input(&**value)));
        globals[ENVIRON] = Value::Array(Table::new(std::cell::RefCell::new(variables.collect())));
        globals[PROCINFO] = Value::Array(Table::default());
        Self {
            call,
            program,
            globals,
            locals: Vec::new(),
            record: Record::default(),
            splits_by: FS,
            streams: Streams::default(),
            stdout: call.stdout.clone(),
            regexes: HashMap::new(),
            is_utf8: pattern::is_utf8(&call.env),
            is_csv: false,
            seed: 1.0,
            draws: 0,
            status: 0,
            pulse: Pulse::new(),
        }
    }

    pub fn run(&mut self, assignments: &[String]) -> Flow<i32> {
        let until_exit = |outcome| if let Err(Jump::Exit) = outcome { Ok(()) } else { outcome };
        for assignment in assignments {
            if !self.assign_operand(assignment.as_bytes())? {
                return Err(format!("`{assignment}' argument to `-v' not in `var=value' form").into());
            }
        }
        let outcome = until_exit(self.execute_all(&self.program.begin).and_then(|()| self.apply_rules()))
            .and_then(|()| self.save_edited())
            .and_then(|()| until_exit(self.execute_all(&self.program.end)));
        outcome.and(self.close_all()).map(|()| self.status)
    }

    /// Whether it had the form `name=value`.
    pub fn assign_operand(&mut self, operand: &[u8]) -> Flow<bool> {
        let (name @ [_, ..], [b'=', value @ ..]) = operand.split_at(lexer::name_length(operand)) else {
            return Ok(false);
        };
        if let Some(index) = self.program.globals.get_index_of(&*name.to_str_lossy()) {
            self.store(&Place::Variable(Variable::Global(index)), Value::input(lexer::unescape(value)))?;
        }
        Ok(true)
    }

    pub fn tick(&mut self) -> Flow {
        if self.pulse.is_due() {
            self.call.shell.check_awaited()?;
            self.pass_on()?;
        }
        Ok(())
    }

    fn apply_rules(&mut self) -> Flow {
        let Program { rules, begin_file, end_file, end, .. } = self.program;
        if rules.len() + begin_file.len() + end_file.len() + end.len() == 0 {
            return Ok(());
        }
        let mut in_range = vec![false; rules.len()];
        while let Some(record) = self.next_record()? {
            self.tick()?;
            self.set_field(0, record)?;
            let outcome = rules.iter().zip(&mut in_range).try_for_each(|(rule, in_range)| {
                if *in_range || rule.pattern.as_ref().map_or(Ok(true), |pattern| self.test(pattern))? {
                    *in_range = !rule.range_end.as_ref().map_or(Ok(true), |end| self.test(end))?;
                    self.execute(&rule.action)?;
                }
                Ok(())
            });
            match outcome {
                Err(Jump::Next) => {}
                Err(Jump::NextFile) => self.end_file()?,
                other => other?,
            }
        }
        Ok(())
    }

    pub fn execute_all(&mut self, statements: &[Statement]) -> Flow {
        with_room(|| statements.iter().try_for_each(|statement| self.execute(statement)))
    }

    /// Whether the loop goes on.
    fn turn(&mut self, body: &Statement) -> Flow<bool> {
        self.tick()?;
        match self.execute(body) {
            Ok(()) | Err(Jump::Continue) => Ok(true),
            Err(Jump::Break) => Ok(false),
            Err(jump) => Err(jump),
        }
    }

    pub fn execute(&mut self, statement: &Statement) -> Flow {
        match statement {
            Statement::Expr(expr) => _ = self.evaluate(expr)?,
            Statement::Print { is_formatted, values, to } => {
                self.print(*is_formatted, values, to.as_ref())?;
            }
            Statement::Block(statements) => self.execute_all(statements)?,
            Statement::If(condition, branches) => {
                let branch = &branches[usize::from(!self.test(condition)?)];
                self.execute(branch)?;
            }
            Statement::Loop { tests_first, condition, step, body } => {
                let mut tests = *tests_first;
                while (!std::mem::replace(&mut tests, true) || self.test(condition)?) && self.turn(body)? {
                    step.as_ref().map(|step| self.evaluate(step)).transpose()?;
                }
            }
            Statement::Each(variable, array, body) => {
                let (place, table) = (self.place(variable)?, self.table(array)?);
                let order =
                    self.table_in(Variable::Global(PROCINFO))?.borrow().get(&key("sorted_in")).cloned();
                for (key, _) in self.sorted(&table, &self.text(&order.unwrap_or_default())?)? {
                    self.store(&place, Value::Input(key))?;
                    if !self.turn(body)? {
                        break;
                    }
                }
            }
            Statement::Switch(subject, cases) => self.switch(subject, cases)?,
            Statement::Delete(Expr::Element(array, keys)) => {
                let (table, key) = (self.table(array)?, self.key(keys)?);
                table.borrow_mut().swap_remove(&key);
            }
            Statement::Delete(array) => self.table(array)?.borrow_mut().clear(),
            Statement::Exit(status) => {
                if let Some(status) = status {
                    self.status = self.evaluate(status)?.number() as i32 & 0xff;
                }
                return Err(Jump::Exit);
            }
            Statement::Return(value) => {
                return Err(Jump::Return(
                    value.as_ref().map_or(Ok(Value::Unset), |value| self.evaluate(value))?,
                ));
            }
            Statement::Break => return Err(Jump::Break),
            Statement::Continue => return Err(Jump::Continue),
            Statement::Next => return Err(Jump::Next),
            Statement::NextFile => return Err(Jump::NextFile),
        }
        Ok(())
    }

    fn switch(&mut self, subject: &Expr, cases: &[(Option<Expr>, Statement)]) -> Flow {
        let subject = self.evaluate(subject)?;
        let mut start = cases.iter().position(|(value, _)| value.is_none()).unwrap_or(cases.len());
        for (at, (value, _)) in cases.iter().enumerate().rev() {
            let fits = match value {
                Some(regex @ Expr::Regex(..)) => self.regex(regex)?.is_match(&self.text(&subject)?)?,
                Some(value) => self.evaluate(value).and_then(|value| self.compare(&subject, &value))?.is_eq(),
                None => false,
            };
            start = if fits { at } else { start };
        }
        match cases[start..].iter().try_for_each(|(_, body)| self.execute(body)) {
            Err(Jump::Break) => Ok(()),
            other => other,
        }
    }

    fn print(&mut self, is_formatted: bool, values: &[Expr], to: Option<&(Channel, Expr)>) -> Flow {
        let (values, mut out) = (self.evaluate_all(values)?, Vec::new());
        if is_formatted {
            out = self.format(&self.text(&values[0])?, &values[1..])?;
        } else {
            for (count, value) in (1..).zip(&values) {
                out.extend_from_slice(&self.text_by(value, OFMT)?);
                out.extend_from_slice(&self.special(if count == values.len() { ORS } else { OFS })?);
            }
        }
        let to = to.map(|(channel, name)| self.text_of(name).map(|name| (*channel, name))).transpose()?;
        self.write(to, &out)
    }
}
