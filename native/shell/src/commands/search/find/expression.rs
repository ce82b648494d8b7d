//! Reads find's command line.

use super::conditions::{Test, Tests};
use super::format::Format;
use crate::call::{Call, Failure};

const MOST_NESTING: usize = 256;

/// From the loosest: the words that join terms, and the value at which a chain of them ends.
const OPERATORS: [(&[&str], Option<bool>); 3] =
    [(&[","], None), (&["-o", "-or"], Some(true)), (&["-a", "-and"], Some(false))];

pub enum Expression {
    Test(Test),
    Not(Box<Expression>),
    Chain {
        terms: Vec<Expression>,
        ends_at: Option<bool>,
    },
    Print(Format),
    /// Its place among the plan's commands.
    Exec(usize),
    Delete,
    Prune,
    Quit,
}

pub struct Exec {
    pub words: Vec<String>,
    pub is_batched: bool,
    pub is_in_directory: bool,
}

pub struct Plan {
    pub roots: Vec<String>,
    pub expression: Expression,
    pub commands: Vec<Exec>,
    pub least_depth: usize,
    pub most_depth: usize,
    pub is_depth_first: bool,
    pub follows_roots: bool,
    pub follows_links: bool,
}

struct Parser<'a> {
    call: &'a Call,
    rest: &'a [String],
    plan: Plan,
    tests: Tests<'a>,
    /// Those read so far, without their values.
    primaries: Vec<&'a str>,
    nesting: usize,
}

impl Plan {
    pub fn parse(call: &Call) -> Result<Self, Failure> {
        let is_flag = |arg: &&String| matches!(arg.as_str(), "-H" | "-L" | "-P" | "--");
        let (flags, rest) = call.args.split_at(call.args.iter().take_while(is_flag).count());
        let is_root = |arg: &&String| !(arg.len() > 1 && arg.starts_with('-') || *arg == "(" || *arg == "!");
        let (roots, rest) = rest.split_at(rest.iter().take_while(is_root).count());
        let links = flags.iter().rfind(|flag| *flag != "--").map_or("-P", String::as_str);
        let plan = Self {
            roots: if roots.is_empty() { vec![".".into()] } else { roots.to_vec() },
            expression: Expression::Quit,
            commands: Vec::new(),
            least_depth: 0,
            most_depth: usize::MAX,
            is_depth_first: false,
            follows_roots: links != "-P",
            follows_links: links == "-L",
        };
        let mut parser =
            Parser { call, rest, plan, tests: Tests::new(call), primaries: Vec::new(), nesting: 0 };
        let mut terms = if rest.is_empty() { Vec::new() } else { vec![parser.chain(0)?] };
        if !parser.rest.is_empty() {
            return Err("you have too many ')'".into());
        }
        let has = |names: &[&str]| parser.primaries.iter().any(|name| names.contains(name));
        if has(&["-delete"]) && has(&["-prune"]) && !has(&["-depth", "-d"]) {
            return Err(
                "-delete turns on -depth, with which -prune does nothing; give -depth to go on".into()
            );
        }
        if !has(&["-print", "-print0", "-printf", "-ls", "-delete", "-exec", "-execdir"]) {
            terms.push(Expression::Print(Format::parse(call, "%p\n")?));
        }
        Ok(Self { expression: Expression::Chain { terms, ends_at: Some(false) }, ..parser.plan })
    }
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<&'a str> {
        self.rest.split_off_first().map(String::as_str)
    }

    fn value(&mut self, name: &str) -> Result<&'a str, String> {
        self.next().ok_or_else(|| format!("missing argument to '{name}'"))
    }

    fn chain(&mut self, level: usize) -> Result<Expression, Failure> {
        let Some(&(words, ends_at)) = OPERATORS.get(level) else { return self.primary() };
        let mut terms = vec![self.chain(level + 1)?];
        while let Some(next) = self.rest.first().map(String::as_str) {
            if words.contains(&next) {
                self.next();
            } else if ends_at != Some(false) || matches!(next, "," | "-o" | "-or" | ")") {
                break;
            }
            terms.push(self.chain(level + 1)?);
        }
        Ok(Expression::Chain { terms, ends_at })
    }

    fn nested(&mut self, level: usize) -> Result<Expression, Failure> {
        if self.nesting == MOST_NESTING {
            return Err("the expression is too deep".into());
        }
        self.nesting += 1;
        self.chain(level).inspect(|_| self.nesting -= 1)
    }

    fn primary(&mut self) -> Result<Expression, Failure> {
        let name = self.next().ok_or("expected an expression at the end")?;
        self.primaries.push(name);
        Ok(match name {
            "!" | "-not" => Expression::Not(Box::new(self.nested(OPERATORS.len())?)),
            "(" => {
                let inner = self.nested(0)?;
                self.next().ok_or("invalid expression; a ')' is missing")?;
                inner
            }
            "-print" => Expression::Print(Format::parse(self.call, "%p\n")?),
            "-print0" => Expression::Print(Format::parse(self.call, "%p\0")?),
            "-printf" => Expression::Print(Format::parse(self.call, self.value(name)?)?),
            "-ls" => Expression::Print(Format::listing(self.call)?),
            "-prune" => Expression::Prune,
            "-quit" => Expression::Quit,
            "-delete" => {
                self.plan.is_depth_first = true;
                Expression::Delete
            }
            "-exec" | "-execdir" => self.exec(name)?,
            ")" | "," | "-o" | "-or" | "-a" | "-and" => {
                return Err(format!("expected an expression before '{name}'").into());
            }
            _ if !name.starts_with('-') => {
                return Err(format!("paths must precede expression: '{name}'").into());
            }
            _ if self.option(name)? => Expression::Test(Box::new(|_| true)),
            _ => Expression::Test(self.tests.parse(name, &mut self.rest)?),
        })
    }

    /// Whether it is one.
    fn option(&mut self, name: &str) -> Result<bool, Failure> {
        let depth = |text: &str| text.parse().map_err(|_| format!("invalid argument '{text}' to '{name}'"));
        match name {
            "-maxdepth" => self.plan.most_depth = depth(self.value(name)?)?,
            "-mindepth" => self.plan.least_depth = depth(self.value(name)?)?,
            "-depth" | "-d" => self.plan.is_depth_first = true,
            "-follow" => (self.plan.follows_roots, self.plan.follows_links) = (true, true),
            "-regextype" => {
                let dialect = self.value(name)?;
                self.tests.use_dialect(dialect)?;
            }
            "-daystart" => self.tests.count_from_midnight()?,
            // The tree is one device, and nothing here warns or counts links.
            "-xdev" | "-mount" | "-noleaf" | "-nowarn" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn exec(&mut self, name: &str) -> Result<Expression, Failure> {
        let mut words: Vec<String> = Vec::new();
        let is_batched = loop {
            match self.value(name)? {
                ";" if !words.is_empty() => break false,
                "+" if words.last().is_some_and(|last| last.contains("{}")) => break true,
                word => words.push(word.into()),
            }
        };
        if is_batched
            && (words.pop().as_deref() != Some("{}") || words.iter().any(|word| word.contains("{}")))
        {
            return Err(format!("{name} ... + takes one {{}}, by itself and last").into());
        }
        self.plan.commands.push(Exec { words, is_batched, is_in_directory: name == "-execdir" });
        Ok(Expression::Exec(self.plan.commands.len() - 1))
    }
}
