//! Reads a program's rules and statements.

use bstr::ByteSlice;

use super::lexer::{self, Token};
use super::syntax::{Channel, Expr, Program, Rule, SPECIALS, Statement};
use super::with_room;

pub type Parsed<T> = Result<T, String>;

#[derive(Default)]
pub struct Parser {
    tokens: Vec<(Token, usize)>,
    pub at: usize,
    pub program: Program,
    /// Those of the function that is being read.
    pub parameters: Option<Vec<String>>,
    /// Whether `>` and `|` would redirect a `print`.
    pub is_printing: bool,
    pub is_utf8: bool,
    loops: usize,
}

pub fn parse(source: &[u8], is_utf8: bool) -> Parsed<Program> {
    let located = |at: usize, problem: &str| {
        let near = source[at..].lines().next().unwrap_or_default().chars().take(40).collect::<String>();
        format!("line {}: {problem} at `{near}'", source[..at].split_str("\n").count())
    };
    let tokens = lexer::tokens(source).map_err(|(at, problem)| located(at, problem))?;
    let mut parser = Parser { tokens, is_utf8, ..Parser::default() };
    parser.program.globals.extend(SPECIALS.iter().map(|(name, _)| (*name).to_owned()));
    while parser.skip_ends() != &Token::End {
        let outcome = parser.item();
        outcome.map_err(|problem| {
            located(parser.tokens.get(parser.at).map_or(source.len(), |t| t.1), &problem)
        })?;
    }
    Ok(parser.program)
}

pub fn unexpected<T>() -> Parsed<T> {
    Err("syntax error".into())
}

impl Parser {
    pub fn peek(&self, ahead: usize) -> &Token {
        self.tokens.get(self.at + ahead).map_or(&Token::End, |(token, _)| token)
    }

    /// Empty if another kind of token is next.
    pub fn symbol(&self) -> &'static str {
        if let Token::Symbol(symbol) = self.peek(0) { symbol } else { "" }
    }

    pub fn take(&mut self, symbol: &str) -> bool {
        let is_next = self.symbol() == symbol;
        self.at += usize::from(is_next);
        is_next
    }

    pub fn require(&mut self, symbol: &str) -> Parsed<()> {
        if self.take(symbol) { Ok(()) } else { unexpected() }
    }

    fn name(&mut self) -> Parsed<String> {
        let (Token::Name(name) | Token::Function(name)) = self.peek(0).clone() else { return unexpected() };
        self.at += 1;
        Ok(name)
    }

    fn skip_newlines(&mut self) {
        while self.take("\n") {}
    }

    fn skip_ends(&mut self) -> &Token {
        while self.take("\n") || self.take(";") {}
        self.peek(0)
    }

    fn is_at_end(&self) -> bool {
        matches!(self.peek(0), Token::End | Token::Symbol(";" | "\n" | "}"))
    }

    fn item(&mut self) -> Parsed<()> {
        let keyword = self.symbol();
        if self.take("function") || self.take("func") {
            return self.function();
        }
        if ["BEGIN", "BEGINFILE", "ENDFILE", "END"].iter().any(|keyword| self.take(keyword)) {
            let block = self.block()?;
            match keyword {
                "BEGIN" => self.program.begin.push(block),
                "BEGINFILE" => self.program.begin_file.push(block),
                "ENDFILE" => self.program.end_file.push(block),
                _ => self.program.end.push(block),
            }
            return Ok(());
        }
        let pattern = (keyword != "{").then(|| self.expression()).transpose()?;
        let range_end = self.take(",").then(|| self.expression()).transpose()?;
        let action = if self.is_at_end() {
            Statement::Print { is_formatted: false, values: vec![Expr::record()], to: None }
        } else {
            self.block()?
        };
        self.program.rules.push(Rule { pattern, range_end, action });
        Ok(())
    }

    fn function(&mut self) -> Parsed<()> {
        let (name, mut parameters) = (self.name()?, Vec::new());
        self.require("(")?;
        while !self.take(")") {
            if !parameters.is_empty() {
                self.require(",")?;
            }
            parameters.push(self.name()?);
        }
        self.skip_newlines();
        let count = parameters.len();
        self.parameters = Some(parameters);
        let body = self.block()?;
        self.parameters = None;
        match self.program.functions.insert(name.clone(), Some((count, body))) {
            Some(Some(_)) => Err(format!("function `{name}' is defined twice")),
            _ => Ok(()),
        }
    }

    fn block(&mut self) -> Parsed<Statement> {
        self.require("{")?;
        let block = self.statements()?;
        self.require("}").map(|()| block)
    }

    fn statements(&mut self) -> Parsed<Statement> {
        let mut statements = Vec::new();
        while !matches!(self.skip_ends(), Token::Symbol("}" | "case" | "default")) {
            statements.push(self.statement()?);
        }
        Ok(Statement::Block(statements))
    }

    fn condition(&mut self) -> Parsed<Expr> {
        self.require("(")?;
        let condition = self.expression()?;
        self.require(")").map(|()| condition)
    }

    fn body(&mut self) -> Parsed<Box<Statement>> {
        self.loops += 1;
        let body = self.statement()?;
        self.loops -= 1;
        Ok(body.into())
    }

    fn statement(&mut self) -> Parsed<Statement> {
        self.skip_newlines();
        with_room(|| {
            if self.symbol() == "{" {
                self.block()
            } else if self.take(";") {
                Ok(Statement::Block(Vec::new()))
            } else if self.take("if") {
                let (condition, then) = (self.condition()?, self.statement()?);
                self.skip_ends();
                let otherwise =
                    if self.take("else") { self.statement()? } else { Statement::Block(Vec::new()) };
                Ok(Statement::If(condition, [then, otherwise].into()))
            } else if self.take("while") {
                Ok(Statement::Loop {
                    tests_first: true,
                    condition: self.condition()?,
                    step: None,
                    body: self.body()?,
                })
            } else if self.take("for") {
                self.for_loop()
            } else if self.take("switch") {
                self.switch()
            } else {
                let statement = self.simple()?;
                if self.is_at_end() { Ok(statement) } else { unexpected() }
            }
        })
    }

    fn for_loop(&mut self) -> Parsed<Statement> {
        self.require("(")?;
        let start = match self.optional()? {
            Some(Expr::In(mut keys, array)) if self.take(")") => {
                let Some(key @ Expr::Variable(_)) = keys.pop() else { return unexpected() };
                return Ok(Statement::Each(key, *array, self.body()?));
            }
            start => start.map(Statement::Expr),
        };
        self.require(";")?;
        self.skip_newlines();
        let condition = self.optional()?.unwrap_or(Expr::number(1.0));
        self.require(";")?;
        self.skip_newlines();
        let step = (self.symbol() != ")").then(|| self.expression()).transpose()?;
        self.require(")")?;
        let repeated = Statement::Loop { tests_first: true, condition, step, body: self.body()? };
        Ok(Statement::Block(start.into_iter().chain([repeated]).collect()))
    }

    fn switch(&mut self) -> Parsed<Statement> {
        let (subject, mut cases) = (self.condition()?, Vec::new());
        self.skip_newlines();
        self.require("{")?;
        self.loops += 1;
        while !self.take("}") {
            let value =
                (!self.take("default")).then(|| self.require("case").and_then(|()| self.expression()));
            let value = value.transpose()?;
            self.require(":")?;
            cases.push((value, self.statements()?));
        }
        self.loops -= 1;
        Ok(Statement::Switch(subject, cases))
    }

    fn optional(&mut self) -> Parsed<Option<Expr>> {
        (!self.is_at_end()).then(|| self.expression()).transpose()
    }

    fn simple(&mut self) -> Parsed<Statement> {
        let keyword = self.symbol();
        self.at += 1;
        Ok(match keyword {
            "print" | "printf" => self.print(keyword == "printf")?,
            "do" => {
                let body = self.body()?;
                self.skip_ends();
                self.require("while")?;
                Statement::Loop { tests_first: false, condition: self.condition()?, step: None, body }
            }
            "delete" => Statement::Delete(self.expression()?),
            "exit" => Statement::Exit(self.optional()?),
            "return" if self.parameters.is_some() => Statement::Return(self.optional()?),
            "break" if self.loops > 0 => Statement::Break,
            "continue" if self.loops > 0 => Statement::Continue,
            "next" => Statement::Next,
            "nextfile" => Statement::NextFile,
            _ => {
                self.at -= 1;
                Statement::Expr(self.expression()?)
            }
        })
    }

    fn print(&mut self, is_formatted: bool) -> Parsed<Statement> {
        const CHANNELS: [(&str, Channel); 3] =
            [(">", Channel::File), (">>", Channel::Append), ("|", Channel::Command)];
        self.is_printing = true;
        let is_bare = self.is_at_end() || CHANNELS.iter().any(|(symbol, _)| *symbol == self.symbol());
        let mut values = if is_bare { vec![Expr::record()] } else { self.list()? };
        if let [Expr::Group(inner)] = &mut *values {
            values = std::mem::take(inner);
        }
        let channel = CHANNELS.into_iter().find(|(symbol, _)| self.take(symbol));
        let to = channel.map(|(_, channel)| self.expression().map(|name| (channel, name))).transpose()?;
        self.is_printing = false;
        Ok(Statement::Print { is_formatted, values, to })
    }
}
