//! The grammar of GNU bc.

use std::rc::Rc;

use regex::Regex;

const TOKEN: &str = r#"(?s)"[^"]*"|/\*.*?\*/|#[^\n]*|\\\n|[a-z][a-z0-9_]*|(?:[0-9A-Z.](?:\\\n)?)+|\+\+|--|&&|\|\||[-+*/%^<>=!]=|[^ \t]"#;
const KEYWORDS: &str = "auto break continue define else for halt if print quit return while";
const MAX_NESTING: usize = 500;

const NOT: u8 = 3;
const ASSIGNMENT: u8 = 5;
const POWER: u8 = 8;
const NEGATION: u8 = 9;

pub struct Place<'a> {
    pub name: &'a str,
    pub index: Option<Box<Expression<'a>>>,
}

pub enum Expression<'a> {
    Number(&'a str),
    Read(Place<'a>),
    /// The operator is empty for a plain `=`.
    Assign(Place<'a>, &'a str, Box<Self>),
    Step {
        place: Place<'a>,
        by: i32,
        yields_old: bool,
    },
    Binary(Box<Self>, &'a str, Box<Self>),
    Call(&'a str, Vec<Self>),
    Group(Box<Self>),
}

pub struct Function<'a> {
    pub parameter_count: usize,
    /// The parameters come first.
    pub locals: Vec<&'a str>,
    pub body: Statement<'a>,
}

pub enum Statement<'a> {
    Evaluate(Expression<'a>),
    Print(Expression<'a>),
    Text(String),
    Block(Vec<Self>),
    If(Expression<'a>, Box<Self>, Box<Self>),
    Loop { condition: Option<Expression<'a>>, step: Option<Expression<'a>>, body: Box<Self> },
    Define(&'a str, Rc<Function<'a>>),
    Return(Option<Expression<'a>>),
    Break,
    Continue,
    Halt,
}

/// Its methods give `None` for bad syntax.
pub struct Parser<'a> {
    tokens: Vec<&'a str>,
    position: usize,
    nesting: usize,
    autos: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a str) -> Result<Self, regex::Error> {
        let is_blank = |token: &str| token.starts_with('#') || token.starts_with("/*") || token == "\\\n";
        let pattern = Regex::new(TOKEN)?;
        let tokens = pattern.find_iter(source).map(|found| found.as_str()).filter(|token| !is_blank(token));
        Ok(Self { tokens: tokens.collect(), position: 0, nesting: 0, autos: Vec::new() })
    }

    pub fn is_done(&self) -> bool {
        self.position >= self.tokens.len()
    }

    /// What bc runs as one. A bad line is skipped.
    pub fn line(&mut self) -> Option<Statement<'a>> {
        let line = self.statements("\n");
        while line.is_none() && !self.is_done() && !self.eat("\n") {
            self.position += 1;
        }
        line
    }

    fn peek(&self) -> &'a str {
        self.tokens.get(self.position).copied().unwrap_or_default()
    }

    fn take(&mut self) -> Option<&'a str> {
        let token = Some(self.peek()).filter(|token| !matches!(*token, "" | "\n"))?;
        self.position += 1;
        Some(token)
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        self.position += usize::from(is_next);
        is_next
    }

    fn need(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.nesting += 1;
        let parsed = if self.nesting < MAX_NESTING { parse(self) } else { None };
        self.nesting -= 1;
        parsed
    }

    fn list<T>(&mut self, item: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while self.peek() != ")" && (items.is_empty() || self.eat(",")) {
            items.push(item(self)?);
        }
        Some(items)
    }

    fn name(&mut self) -> Option<&'a str> {
        self.take().filter(|token| is_name(token))
    }

    fn statements(&mut self, end: &str) -> Option<Statement<'a>> {
        let mut all = Vec::new();
        while !self.eat(end) {
            if !self.eat(";") && !self.eat("\n") {
                all.push(self.body()?);
                [end, ";", "\n"].contains(&self.peek()).then_some(())?;
            }
        }
        Some(Statement::Block(all))
    }

    fn body(&mut self) -> Option<Statement<'a>> {
        while self.eat("\n") {}
        self.nested(Self::statement)
    }

    #[expect(clippy::option_option, reason = "the outer one is for bad syntax, as everywhere here")]
    fn optional_until(&mut self, end: &str) -> Option<Option<Expression<'a>>> {
        let expression = if self.peek() == end { None } else { Some(self.expression(0)?) };
        self.need(end).map(|()| expression)
    }

    fn statement(&mut self) -> Option<Statement<'a>> {
        Some(match self.take()? {
            "{" => self.statements("}")?,
            "break" => Statement::Break,
            "continue" => Statement::Continue,
            "halt" | "quit" => Statement::Halt,
            "return" if matches!(self.peek(), ";" | "\n" | "}") => Statement::Return(None),
            "return" => Statement::Return(Some(self.expression(0)?)),
            "print" => Statement::Block(self.list(|parser| {
                if parser.peek().starts_with('"') {
                    Some(Statement::Text(unescape(unquote(parser.take()?)?)))
                } else {
                    parser.expression(0).map(Statement::Print)
                }
            })?),
            "if" => {
                self.need("(")?;
                let (condition, then) = (self.optional_until(")")??, self.body()?);
                let otherwise = if self.eat("else") { self.body()? } else { Statement::Block(Vec::new()) };
                Statement::If(condition, then.into(), otherwise.into())
            }
            "while" => {
                self.need("(")?;
                Statement::Loop {
                    condition: self.optional_until(")")?,
                    step: None,
                    body: self.body()?.into(),
                }
            }
            "for" => {
                self.need("(")?;
                let start = self.optional_until(";")?.map(Statement::Evaluate);
                let (condition, step) = (self.optional_until(";")?, self.optional_until(")")?);
                let turns = Statement::Loop { condition, step, body: self.body()?.into() };
                Statement::Block(start.into_iter().chain([turns]).collect())
            }
            "auto" => {
                let names = self.list(Self::name)?;
                self.autos.extend(names);
                Statement::Block(Vec::new())
            }
            "define" => {
                let name = self.name()?;
                self.need("(")?;
                self.autos = self.list(Self::name)?;
                self.need(")")?;
                let (parameter_count, body) = (self.autos.len(), self.body()?);
                let locals = std::mem::take(&mut self.autos);
                Statement::Define(name, Rc::new(Function { parameter_count, locals, body }))
            }
            text if text.starts_with('"') => Statement::Text(unquote(text)?.to_owned()),
            _ => {
                self.position -= 1;
                match self.expression(0)? {
                    assignment @ Expression::Assign(..) => Statement::Evaluate(assignment),
                    value => Statement::Block(vec![Statement::Print(value), Statement::Text("\n".into())]),
                }
            }
        })
    }

    fn expression(&mut self, above: u8) -> Option<Expression<'a>> {
        let mut left = self.nested(Self::operand)?;
        loop {
            let level = match self.peek() {
                "||" => 1,
                "&&" => 2,
                "<" | "<=" | ">" | ">=" | "==" | "!=" => 4,
                "+" | "-" => 6,
                "*" | "/" | "%" => 7,
                "^" => POWER,
                _ => 0,
            };
            if level <= above {
                return Some(left);
            }
            left = binary(left, self.take()?, self.expression(level - u8::from(level == POWER))?);
        }
    }

    fn place(&mut self, name: &'a str) -> Option<Place<'a>> {
        let index = if self.eat("[") { Some(self.optional_until("]")??.into()) } else { None };
        Some(Place { name: if name == "." { "last" } else { name }, index })
    }

    fn operand(&mut self) -> Option<Expression<'a>> {
        let step = |place, token, yields_old| Expression::Step {
            place,
            by: if token == "++" { 1 } else { -1 },
            yields_old,
        };
        Some(match self.take()? {
            "(" => Expression::Group(self.optional_until(")")??.into()),
            "-" => binary(Expression::Number("0"), "-", self.expression(NEGATION)?),
            "!" => binary(Expression::Number("0"), "==", self.expression(NOT)?),
            token @ ("++" | "--") => step(self.name().and_then(|name| self.place(name))?, token, false),
            name if is_name(name) && self.eat("(") => {
                let arguments = self.list(|parser| parser.expression(0))?;
                self.need(")").map(|()| Expression::Call(name, arguments))?
            }
            name if is_name(name) || name == "." => {
                let place = self.place(name)?;
                match self.peek() {
                    "++" | "--" => step(place, self.take()?, true),
                    "=" | "+=" | "-=" | "*=" | "/=" | "%=" | "^=" => {
                        let operator = self.take()?.trim_end_matches('=');
                        Expression::Assign(place, operator, self.expression(ASSIGNMENT)?.into())
                    }
                    _ => Expression::Read(place),
                }
            }
            digits
                if digits.starts_with(|first: char| {
                    first.is_ascii_digit() || first.is_ascii_uppercase() || first == '.'
                }) && digits.matches('.').count() < 2 =>
            {
                Expression::Number(digits)
            }
            _ => return None,
        })
    }
}

fn binary<'a>(left: Expression<'a>, operator: &'a str, right: Expression<'a>) -> Expression<'a> {
    Expression::Binary(left.into(), operator, right.into())
}

fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_lowercase())
        && !KEYWORDS.split(' ').any(|word| word == token)
}

fn unquote(token: &str) -> Option<&str> {
    token.strip_prefix('"')?.strip_suffix('"')
}

fn unescape(text: &str) -> String {
    let plain =
        |part: &str| part.replace("\\n", "\n").replace("\\t", "\t").replace("\\r", "\r").replace("\\q", "\"");
    text.split("\\\\").map(plain).collect::<Vec<_>>().join("\\")
}
