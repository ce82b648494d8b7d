//! `comm` and `join`, which walk two sorted inputs together.

use std::cmp::Ordering;
use std::io::{self, BufRead, Write};

use bstr::ByteSlice;

use super::streams::{Reader, about, open, write_line};
use crate::call::{Call, Failure, Status};
use crate::commands::shared::options::{Options, leading_number};
use crate::commands::shared::ordering::{is_blank, skip_while};

const COMM_OPTIONS: &str = "1 2 3 check-order nocheck-order output-delimiter= total z,zero-terminated";
const JOIN_OPTIONS: &str =
    "1= 2= j= a= v= e= o= t= i,ignore-case header check-order nocheck-order z,zero-terminated";

struct Line {
    text: Vec<u8>,
    key: Vec<u8>,
}

struct Pair<'a> {
    call: &'a Call,
    names: [&'a str; 2],
    readers: [io::Split<Reader>; 2],
    key_of: &'a dyn Fn(usize, &[u8]) -> Vec<u8>,
    current: [Option<Line>; 2],
    /// Unless it is given, disorder matters only after a line without a partner.
    checks_order: Option<bool>,
    has_unpaired: bool,
    is_disordered: [bool; 2],
}

impl<'a> Pair<'a> {
    fn open(
        call: &'a Call,
        options: &'a Options,
        key_of: &'a dyn Fn(usize, &[u8]) -> Vec<u8>,
    ) -> Result<Self, Failure> {
        let names: [_; 2] = options.at_most(2)?;
        if names == ["-", "-"] {
            return Err("both files cannot be standard input".into());
        }
        let mut pair = Self {
            call,
            names,
            readers: [open(call, names[0])?, open(call, names[1])?]
                .map(|reader| reader.split(options.terminator())),
            key_of,
            current: [None, None],
            checks_order: options
                .last_of(&["check-order", "nocheck-order"])
                .map(|(name, _)| name == "check-order"),
            has_unpaired: false,
            is_disordered: [false; 2],
        };
        pair.take(0)?;
        pair.take(1)?;
        Ok(pair)
    }

    fn take(&mut self, side: usize) -> Result<Option<Line>, Failure> {
        let text = self.readers[side].next().transpose().map_err(|error| about(self.names[side], error))?;
        let next = text.map(|text| Line { key: (self.key_of)(side, &text), text });
        if self.checks_order.unwrap_or(self.has_unpaired)
            && self.current[side].as_ref().zip(next.as_ref()).is_some_and(|(line, next)| line.key > next.key)
            && !std::mem::replace(&mut self.is_disordered[side], true)
        {
            let message = format!("file {} is not in sorted order", side + 1);
            if self.checks_order.is_some() {
                return Err(message.into());
            }
            self.call.complain(message);
        }
        Ok(std::mem::replace(&mut self.current[side], next))
    }

    /// The sides whose line comes next.
    fn leading(&self) -> Option<&'static [usize]> {
        let order = match &self.current {
            [Some(left), Some(right)] => left.key.cmp(&right.key),
            [Some(_), None] => Ordering::Less,
            [None, Some(_)] => Ordering::Greater,
            [None, None] => return None,
        };
        Some(match order {
            Ordering::Less => &[0],
            Ordering::Greater => &[1],
            Ordering::Equal => &[0, 1],
        })
    }

    fn take_group(&mut self, side: usize) -> Result<Vec<Line>, Failure> {
        let mut group = Vec::from_iter(self.take(side)?);
        while self.current[side]
            .as_ref()
            .zip(group.first())
            .is_some_and(|(next, first)| next.key == first.key)
        {
            group.extend(self.take(side)?);
        }
        Ok(group)
    }

    fn status(&self) -> Status {
        if self.is_disordered.contains(&true) { Err("input is not in sorted order".into()) } else { Ok(0) }
    }
}

pub fn comm(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, COMM_OPTIONS)?;
    let delimiter =
        options.value("output-delimiter").map_or("\t", |text| if text.is_empty() { "\0" } else { text });
    let shown = ["1", "2", "3"].map(|name| !options.has(name));
    let (mut out, mut totals) = (call.stdout.clone(), [0_u64; 3]);
    let mut pair = Pair::open(call, &options, &|_, line| line.to_vec())?;
    while let Some(sides) = pair.leading() {
        let column = if let [side] = sides { *side } else { 2 };
        pair.has_unpaired |= column != 2;
        totals[column] += 1;
        if shown[column]
            && let Some(line) = &pair.current[sides[0]]
        {
            out.write_all(
                delimiter.repeat(shown[..column].iter().filter(|&&is_shown| is_shown).count()).as_bytes(),
            )?;
            write_line(&mut out, &line.text, options.terminator())?;
        }
        sides.iter().try_for_each(|&side| pair.take(side).map(drop))?;
    }
    if options.has("total") {
        let row = totals.map(|total| format!("{total}{delimiter}")).concat() + "total";
        write_line(&mut out, row.as_bytes(), options.terminator())?;
    }
    pair.status()
}

/// A side and a field of it, from 0, or nothing for the key.
type Column = Option<(usize, usize)>;

fn side(text: &str) -> Result<usize, Failure> {
    Ok(["1", "2"]
        .iter()
        .position(|&name| name == text)
        .ok_or_else(|| format!("invalid file number: '{text}'"))?)
}

fn field(text: &str) -> Result<usize, Failure> {
    match leading_number(text) {
        (Some(number @ 1..), "") => Ok(number - 1),
        _ => Err(format!("invalid field number: '{text}'").into()),
    }
}

fn column(text: &str) -> Result<Column, Failure> {
    let (file, number) = text.split_once('.').unwrap_or((text, ""));
    Ok(if text == "0" { None } else { Some((side(file)?, field(number)?)) })
}

fn fields(line: &[u8], separator: Option<u8>) -> Vec<&[u8]> {
    match separator {
        Some(_) if line.is_empty() => Vec::new(),
        Some(separator) => line.split(|&byte| byte == separator).collect(),
        None => {
            let mut words: Vec<_> =
                line.split(|&byte| is_blank(byte)).filter(|word| !word.is_empty()).collect();
            words.extend(
                skip_while(line, is_blank).last_byte().filter(|&byte| is_blank(byte)).map(|_| &[][..]),
            );
            words
        }
    }
}

pub fn join(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, JOIN_OPTIONS)?;
    let separator = if options.value("t") == Some("") { Some(b'\n') } else { options.byte("t")? };
    let key_field = |name| field(options.last_of(&[name, "j"]).map_or("1", |(_, text)| text));
    let (keys, filler) = ([key_field("1")?, key_field("2")?], options.value("e").unwrap_or("").as_bytes());
    let unpaired = options.values("a").chain(options.values("v")).map(side).collect::<Result<Vec<_>, _>>()?;
    let key_of = |side: usize, line: &[u8]| {
        let key = fields(line, separator).get(keys[side]).copied().unwrap_or_default();
        if options.has("i") { key.to_ascii_uppercase() } else { key.to_vec() }
    };
    let mut pair = Pair::open(call, &options, &key_of)?;
    let split = |line| Option::map_or(line, 0, |line: &Line| fields(&line.text, separator).len());
    let usual_columns = |counts: [usize; 2]| {
        let others = |side: usize| {
            (0..counts[side]).filter(move |&at| at != keys[side]).map(move |at| Some((side, at)))
        };
        [None].into_iter().chain(others(0)).chain(others(1)).collect::<Vec<Column>>()
    };
    let chosen = match options.value("o") {
        None => None,
        Some("auto") => Some(usual_columns(pair.current.each_ref().map(Option::as_ref).map(split))),
        Some(_) => Some(
            options
                .values("o")
                .flat_map(|list| list.split([',', ' ']))
                .map(column)
                .collect::<Result<_, _>>()?,
        ),
    };
    let mut out = call.stdout.clone();
    let mut print = |lines: [Option<&Line>; 2]| {
        let rows = lines.map(|line| line.map(|line| fields(&line.text, separator)).unwrap_or_default());
        let key_side = usize::from(lines[0].is_none());
        let columns = chosen.clone().unwrap_or_else(|| usual_columns(rows.each_ref().map(Vec::len)));
        let cells = columns.iter().map(|column| column.unwrap_or((key_side, keys[key_side])));
        let cells = cells
            .map(|(side, at)| rows[side].get(at).copied().filter(|cell| !cell.is_empty()).unwrap_or(filler));
        write_line(&mut out, &bstr::join([separator.unwrap_or(b' ')], cells), options.terminator())
    };
    if options.has("header") && pair.leading().is_some() {
        print([pair.current[0].take().as_ref(), pair.current[1].take().as_ref()])?;
        pair.take(0)?;
        pair.take(1)?;
    }
    while let Some(sides) = pair.leading() {
        if let &[side] = sides {
            if unpaired.contains(&side) {
                print([0, 1].map(|at| pair.current[at].as_ref().filter(|_| at == side)))?;
            }
            let has_rival = pair.current[1 - side].is_some();
            pair.take(side)?;
            pair.has_unpaired |= has_rival;
            continue;
        }
        let (lefts, rights) = (pair.take_group(0)?, pair.take_group(1)?);
        for left in lefts.iter().filter(|_| !options.has("v")) {
            rights.iter().try_for_each(|right| print([Some(left), Some(right)]))?;
        }
    }
    pair.status()
}
