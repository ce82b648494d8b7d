use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;

use bstr::ByteSlice;

use super::streams::{about, lines, skip_fields, write_line};
use crate::call::{Call, Failure, Status};
use crate::commands::shared::options::{Options, leading_number};
use crate::commands::shared::ordering::{self, Order};
use crate::commands::shared::ordering::{is_blank, skip_while};

/// The last three only tune the use of memory and threads.
const OPTIONS: &str = "b,ignore-leading-blanks d,dictionary-order f,ignore-case g,general-numeric-sort \
    h,human-numeric-sort i,ignore-nonprinting M,month-sort n,numeric-sort R,random-sort r,reverse V,version-sort \
    sort= c C check? k,key= m,merge o,output= s,stable t,field-separator= u,unique z,zero-terminated \
    S,buffer-size= T,temporary-directory= parallel=";
const MODIFIERS: &str = "bdfghiMnRrV";

/// A field and a character in it, both from 1. As an end, character 0 is the field's last.
#[derive(Clone, Copy)]
struct Position {
    field: usize,
    character: usize,
    skips_blanks: bool,
}

struct Key {
    start: Position,
    end: Option<Position>,
    order: Order,
    is_reversed: bool,
    /// Those of `d`, `f` and `i` that it has.
    filters: String,
    shuffler: Option<RandomState>,
}

impl Key {
    /// A key with no modifier of its own has the `global` ones.
    fn parse(text: &str, global: &str) -> Result<Self, Failure> {
        let invalid = || format!("invalid field specification '{text}'");
        let inherited = if text.contains(char::is_alphabetic) { "" } else { global };
        let mut modifiers = inherited.to_owned();
        let mut position = |text, least| {
            let (field, rest) = leading_number(text);
            let (character, letters) = rest.strip_prefix('.').map_or((Some(least), rest), leading_number);
            modifiers.push_str(letters);
            Some(Position {
                field: field.filter(|&field| field > 0 && letters.chars().all(|c| MODIFIERS.contains(c)))?,
                character: character.filter(|&character| character >= least)?,
                skips_blanks: letters.contains('b') || inherited.contains('b'),
            })
        };
        let (start, end) = text.split_once(',').map_or((text, None), |(start, end)| (start, Some(end)));
        let start = position(start, 1).ok_or_else(invalid)?;
        let end = end.map(|end| position(end, 0).ok_or_else(invalid)).transpose()?;
        let among =
            |letters: &str| letters.chars().filter(|&letter| modifiers.contains(letter)).collect::<String>();
        let order: Order = match &*among("ghMnRV") {
            "" | "R" => <[u8]>::cmp,
            "g" => ordering::general,
            "h" => ordering::human,
            "M" => ordering::month,
            "n" => ordering::numeric,
            "V" => ordering::version,
            several => return Err(format!("options '-{several}' are incompatible").into()),
        };
        let shuffler = modifiers.contains('R').then(RandomState::new);
        Ok(Self { start, end, order, is_reversed: modifiers.contains('r'), filters: among("dfi"), shuffler })
    }

    fn of<'a>(&self, line: &'a [u8], separator: Option<u8>) -> Cow<'a, [u8]> {
        let after_fields = |count: usize| match separator {
            Some(separator) if count > 0 => {
                memchr::memchr_iter(separator, line).nth(count - 1).map(|at| &line[at + 1..])
            }
            _ => Some(skip_fields(line, count)),
        };
        let offset = |Position { field, skips_blanks, .. }, characters: usize| {
            let rest = skip_while(after_fields(field - 1).unwrap_or_default(), |byte| {
                skips_blanks && is_blank(byte)
            });
            line.len() - rest.len().saturating_sub(characters)
        };
        let end = match self.end {
            None => line.len(),
            Some(end) if end.character > 0 => offset(end, end.character),
            Some(end) => {
                line.len()
                    - after_fields(end.field).map_or(0, |rest| rest.len() + usize::from(separator.is_some()))
            }
        };
        let mut text =
            Cow::from(line.get(offset(self.start, self.start.character - 1)..end).unwrap_or_default());
        for filter in self.filters.chars() {
            match filter {
                'd' => text.to_mut().retain(|&byte| byte.is_ascii_alphanumeric() || is_blank(byte)),
                'i' => text.to_mut().retain(|byte| (b' '..=b'~').contains(byte)),
                _ => text.to_mut().make_ascii_uppercase(),
            }
        }
        match &self.shuffler {
            Some(shuffler) => [&shuffler.hash_one(&text).to_be_bytes(), &*text].concat().into(),
            None => text,
        }
    }

    fn compare(&self, left: &[u8], right: &[u8]) -> Ordering {
        if self.is_reversed { (self.order)(right, left) } else { (self.order)(left, right) }
    }
}

/// The first key, which mostly decides, is found only once.
struct Line<'a> {
    text: &'a [u8],
    first_key: Cow<'a, [u8]>,
}

fn keys(options: &Options) -> Result<Vec<Key>, Failure> {
    let mut global: String =
        options.given.iter().map(|(name, _)| *name).filter(|name| MODIFIERS.contains(name)).collect();
    for word in options.values("sort") {
        global.push(match word {
            "general-numeric" => 'g',
            "human-numeric" => 'h',
            "month" => 'M',
            "numeric" => 'n',
            "random" => 'R',
            "version" => 'V',
            _ => return Err(format!("invalid argument '{word}' for '--sort'").into()),
        });
    }
    options
        .values("k")
        .chain((!options.has("k")).then_some("1"))
        .map(|text| Key::parse(text, &global))
        .collect()
}

pub fn run(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, OPTIONS)?;
    let (keys, separator, terminator) = (keys(&options)?, options.byte("t")?, options.terminator());
    let (is_unique, is_reversed) = (options.has("u"), options.has("r"));
    let breaks_ties = !is_unique && !options.has("s");
    let compare = |left: &Line, right: &Line| {
        let later = keys[1..]
            .iter()
            .map(|key| key.compare(&key.of(left.text, separator), &key.of(right.text, separator)));
        let mut orders = [keys[0].compare(&left.first_key, &right.first_key)].into_iter().chain(later);
        orders.find(|order| order.is_ne()).unwrap_or_else(|| match (breaks_ties, is_reversed) {
            (false, _) => Ordering::Equal,
            (true, false) => left.text.cmp(right.text),
            (true, true) => right.text.cmp(left.text),
        })
    };
    let read = |name: &&str| call.read(name).map_err(|error| about(&format!("cannot read: {name}"), error));
    let contents = options.inputs().iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let inputs = contents.iter().map(|bytes| {
        lines(bytes, terminator).map(|text| Line { text, first_key: keys[0].of(text, separator) })
    });
    let mut all = Vec::new();
    for input in inputs {
        let mut earlier =
            if options.has("m") { std::mem::take(&mut all) } else { Vec::new() }.into_iter().peekable();
        for line in input {
            all.extend(std::iter::from_fn(|| earlier.next_if(|other| compare(other, &line).is_le())));
            all.push(line);
        }
        all.extend(earlier);
    }
    if let Some((flag, manner)) = options.last_of(&["c", "C", "check"]) {
        let [name] = options.at_most(0)?;
        let least = if is_unique { Ordering::Equal } else { Ordering::Greater };
        let Some(at) = all.windows(2).position(|pair| compare(&pair[0], &pair[1]) >= least) else {
            return Ok(0);
        };
        if flag != "C" && !matches!(manner, "quiet" | "silent") {
            call.complain(format!("{name}:{}: disorder: {}", at + 2, all[at + 1].text.as_bstr()));
        }
        return Ok(1);
    }
    if !options.has("m") {
        all.sort_by(compare);
    }
    if is_unique {
        all.dedup_by(|later, earlier| compare(earlier, later).is_eq());
    }
    let target = options.value("o").unwrap_or("/dev/stdout");
    let mut out = call.create(target, false).map_err(|error| about(target, error))?;
    all.iter().try_for_each(|line| write_line(&mut out, line.text, terminator))?;
    out.flush()?;
    Ok(0)
}
