use bstr::ByteSlice;

use super::functions::BUILTINS;
use super::value::number_in_any_base;

const KEYWORDS: &str = "BEGIN BEGINFILE END ENDFILE break case continue default delete do else exit for func \
    function getline if in next nextfile print printf return switch while";
/// Each comes before those that it starts with.
const SYMBOLS: &str = "**= ** += -= *= /= %= ^= == <= >= != ++ -- && || |& >> !~ { } ( ) [ ] ; , + - * / % ^ ! > < | ? : ~ $ = \n";

#[derive(Clone, PartialEq)]
pub enum Token {
    Number(f64),
    Text(Vec<u8>),
    Regex(Vec<u8>),
    Name(String),
    /// A name that touches a `(`.
    Function(String),
    Builtin(&'static str),
    /// A keyword too.
    Symbol(&'static str),
    End,
}

/// Each token comes with where it starts, as does an error.
pub fn tokens(source: &[u8]) -> Result<Vec<(Token, usize)>, (usize, &'static str)> {
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let rest @ [first, ..] = &source[at..] {
        let last = tokens.last().map(|(token, _)| token);
        let follows_operand = match last {
            Some(Token::Symbol(symbol)) => matches!(*symbol, ")" | "]" | "++" | "--"),
            other => other.is_some(),
        };
        let continues =
            matches!(last, Some(Token::Symbol("," | "{" | "&&" | "||" | "?" | ":" | "do" | "else")));
        let (token, length) = match rest {
            [b' ' | b'\t' | b'\r', ..] => (None, 1),
            [b'\n', ..] if continues => (None, 1),
            [b'\\', b'\n', ..] | [b'\\', b'\r', b'\n', ..] => (None, 2 + usize::from(rest[1] == b'\r')),
            [b'#', ..] => (None, rest.find_byte(b'\n').unwrap_or(rest.len())),
            [b'"', ..] => {
                let end = closing(rest).ok_or((at, "unterminated string"))?;
                (Some(Token::Text(unescape(&rest[1..end]))), end + 1)
            }
            [b'/', ..] if !follows_operand => {
                let end = closing(rest).ok_or((at, "unterminated regexp"))?;
                (Some(Token::Regex(rest[1..end].into())), end + 1)
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                let (number, length) = number_in_any_base(rest);
                (Some(Token::Number(number)), length)
            }
            _ if name_length(rest) > 0 => (Some(word(rest)), name_length(rest)),
            _ => {
                let symbol = SYMBOLS.split(' ').find(|symbol| rest.starts_with_str(symbol));
                let problem = if *first == b'@' { "@ is not supported" } else { "invalid character" };
                let symbol = symbol.ok_or((at, problem))?;
                (Some(Token::Symbol(symbol)), symbol.len())
            }
        };
        tokens.extend(token.map(|token| (token, at)));
        at += length;
    }
    tokens.push((Token::End, at));
    Ok(tokens)
}

pub fn name_length(text: &[u8]) -> usize {
    let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
    if text.first().is_some_and(u8::is_ascii_digit) { 0 } else { length }
}

fn word(text: &[u8]) -> Token {
    let (name, rest) = text.split_at(name_length(text));
    let name = name.to_str_lossy().into_owned();
    if let Some(keyword) = KEYWORDS.split(' ').find(|keyword| *keyword == name) {
        Token::Symbol(keyword)
    } else if let Some((builtin, ..)) = BUILTINS.iter().find(|(builtin, ..)| *builtin == name) {
        Token::Builtin(builtin)
    } else if rest.starts_with(b"(") {
        Token::Function(name)
    } else {
        Token::Name(name)
    }
}

/// Where the string or regular expression that `text` starts with ends.
fn closing(text: &[u8]) -> Option<usize> {
    let (mut at, mut is_in_brackets) = (1, false);
    loop {
        match &text[at.min(text.len())..] {
            [] | [b'\n', ..] => return None,
            [b'\\', ..] => at += 1,
            rest @ [b'[', b':', ..] if is_in_brackets => at += rest.find(":]").map_or(0, |end| end + 1),
            [b'[', rest @ ..] if text[0] == b'/' && !is_in_brackets => {
                is_in_brackets = true;
                at += ["]", "^]"].into_iter().find(|start| rest.starts_with_str(start)).map_or(0, str::len);
            }
            [b']', ..] => is_in_brackets = false,
            [byte, ..] if *byte == text[0] && !is_in_brackets => return Some(at),
            _ => {}
        }
        at += 1;
    }
}

/// Takes what follows a backslash, if that stands for a byte.
pub fn escape(rest: &mut &[u8]) -> Option<u8> {
    let (radix, start) = match **rest {
        [b'0'..=b'7', ..] => (8, 0),
        [b'x', digit, ..] if digit.is_ascii_hexdigit() => (16, 1),
        _ => {
            let at = b"abfnrtv".find_byte(*rest.first()?)?;
            *rest = &rest[1..];
            return Some(b"\x07\x08\x0c\n\r\t\x0b"[at]);
        }
    };
    let digits =
        rest[..rest.len().min(3)][start..].iter().map_while(|&byte| char::from(byte).to_digit(radix));
    let (code, end) = digits.fold((0, start), |(code, end), digit| (code * radix + digit, end + 1));
    *rest = &rest[end..];
    Some(code as u8)
}

pub fn unescape(mut rest: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'\\' || rest.is_empty() {
            text.push(byte);
        } else {
            text.extend(
                escape(&mut rest).or_else(|| rest.split_off_first().copied().filter(|b| *b != b'\n')),
            );
        }
    }
    text
}
