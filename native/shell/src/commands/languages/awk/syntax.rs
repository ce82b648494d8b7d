use std::rc::Rc;

use super::value::{Text, Value};
use crate::commands::pattern::Pattern;

macro_rules! specials {
    ($($name:ident = $default:literal),*) => {
        #[derive(Clone, Copy)]
        #[expect(clippy::upper_case_acronyms, reason = "awk's own names")]
        enum Special { $($name),* }
        $(pub const $name: usize = Special::$name as usize;)*
        /// The first globals, and the text that they start with.
        pub const SPECIALS: &[(&str, &str)] = &[$((stringify!($name), $default)),*];
    };
}

specials! {
    NF = "0", NR = "0", FNR = "0", FS = " ", OFS = " ", ORS = "\n", RS = "\n", RT = "", SUBSEP = "\x1c",
    CONVFMT = "%.6g", OFMT = "%.6g", RSTART = "0", RLENGTH = "-1", FILENAME = "", IGNORECASE = "0", FPAT = "",
    FIELDWIDTHS = "", ERRNO = "", ARGC = "0", ARGIND = "0", ARGV = "", ENVIRON = "", PROCINFO = ""
}

#[derive(Clone, Copy, PartialEq)]
pub enum Variable {
    Global(usize),
    Local(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}

pub enum Expr {
    Constant(Value),
    Regex(Text, Rc<Pattern>),
    Variable(Variable),
    Field(Box<Expr>),
    Element(Box<Expr>, Vec<Expr>),
    /// In parentheses. Only `in` and `print` take more than one.
    Group(Vec<Expr>),
    Assign(Box<Expr>, Option<Operator>, Box<Expr>),
    PostIncrement(Box<Expr>, f64),
    Choice(Box<[Expr; 3]>),
    And(Box<[Expr; 2]>),
    Or(Box<[Expr; 2]>),
    Not(Box<Expr>),
    In(Vec<Expr>, Box<Expr>),
    Matches(Box<[Expr; 2]>),
    Compare(fn(std::cmp::Ordering) -> bool, Box<[Expr; 2]>),
    Arithmetic(Operator, Box<[Expr; 2]>),
    Concatenate(Vec<Expr>),
    Call(usize, Vec<Expr>),
    Builtin(&'static str, Vec<Expr>),
    Getline(Option<(Channel, Box<Expr>)>, Option<Box<Expr>>),
}

impl Expr {
    pub fn number(number: f64) -> Self {
        Self::Constant(Value::Number(number))
    }

    pub fn record() -> Self {
        Self::Field(Self::number(0.0).into())
    }

    pub fn is_place(&self) -> bool {
        matches!(self, Self::Variable(_) | Self::Field(_) | Self::Element(..))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Channel {
    File,
    Append,
    Command,
}

pub enum Statement {
    Expr(Expr),
    Print {
        is_formatted: bool,
        values: Vec<Expr>,
        to: Option<(Channel, Expr)>,
    },
    Block(Vec<Statement>),
    If(Expr, Box<[Statement; 2]>),
    Loop {
        tests_first: bool,
        condition: Expr,
        step: Option<Expr>,
        body: Box<Statement>,
    },
    Each(Expr, Expr, Box<Statement>),
    /// The case without a value is the default.
    Switch(Expr, Vec<(Option<Expr>, Statement)>),
    Delete(Expr),
    Exit(Option<Expr>),
    Return(Option<Expr>),
    Break,
    Continue,
    Next,
    NextFile,
}

pub struct Rule {
    pub pattern: Option<Expr>,
    pub range_end: Option<Expr>,
    pub action: Statement,
}

#[derive(Default)]
pub struct Program {
    pub begin: Vec<Statement>,
    pub begin_file: Vec<Statement>,
    pub rules: Vec<Rule>,
    pub end_file: Vec<Statement>,
    pub end: Vec<Statement>,
    pub globals: indexmap::IndexSet<String, std::hash::RandomState>,
    /// Each that is defined has a count of parameters and a body.
    pub functions: indexmap::IndexMap<String, Option<(usize, Statement)>, std::hash::RandomState>,
}
