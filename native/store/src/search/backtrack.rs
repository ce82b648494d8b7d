//! Matches lookarounds and backreferences, which no automaton can, and counts every step.
//!
//! The existing crates either have no limit or count only backtracks, between which a lookahead can
//! scan a whole line, so neither bounds the time taken.

use std::ops::Range;

use regex_syntax::hir::{ClassUnicode, Look};

use super::expression::{Expression, Parsed, Reference};
use crate::error::{Error, Result};

/// Steps are earned by the text searched and saved up to a maximum, so that neither one line nor
/// many can take long.
const MAX_SAVED_STEPS: usize = 30_000_000;
const STEPS_PER_CHARACTER: usize = 1000;
const MAX_TRAIL: usize = 4_000_000;
const UNSET: usize = usize::MAX;

/// Registers `2n` and `2n + 1` bound group `n`. Each loop has two more: its count, and where its round began.
enum Instruction {
    Consume {
        class: ClassUnicode,
        backward: bool,
    },
    /// Several groups may share a name, of which one at most is set.
    Reference {
        groups: Vec<usize>,
        backward: bool,
    },
    Assert(Look),
    /// The body follows, and ends with `Accept`.
    Around {
        negated: bool,
        after: usize,
    },
    Fork {
        otherwise: usize,
    },
    Jump(usize),
    SavePosition(usize),
    Unset(Range<usize>),
    StartLoop {
        counter: usize,
    },
    ChooseRound {
        counter: usize,
        min: u64,
        max: u64,
        greedy: bool,
        after: usize,
    },
    EndRound {
        counter: usize,
        min: u64,
        head: usize,
    },
    Accept,
}

enum Undo {
    Retry { next: usize, position: usize },
    Restore { register: usize, value: usize },
}

pub struct Backtracker {
    program: Vec<Instruction>,
    machine: Machine,
}

impl Backtracker {
    pub fn new(parsed: &Parsed, ignore_case: bool) -> Self {
        let group_names = &parsed.group_names;
        let mut compiler = Compiler { program: Vec::new(), registers: group_names.len() * 2, group_names };
        compiler.emit(&parsed.expression, false);
        compiler.program.push(Instruction::Accept);
        let registers = vec![UNSET; compiler.registers];
        let machine =
            Machine { text: Vec::new(), registers, trail: Vec::new(), steps: MAX_SAVED_STEPS, ignore_case };
        Self { program: compiler.program, machine }
    }

    pub fn is_match(&mut self, line: &str) -> Result<bool> {
        let machine = &mut self.machine;
        machine.text.clear();
        machine.text.extend(line.chars());
        machine.steps = MAX_SAVED_STEPS.min(machine.steps + (machine.text.len() + 1) * STEPS_PER_CHARACTER);
        for start in 0..=machine.text.len() {
            if machine.run(&self.program, 0, start)? {
                while machine.backtrack(0).is_some() {}
                return Ok(true);
            }
        }
        Ok(false)
    }
}

struct Compiler<'a> {
    program: Vec<Instruction>,
    registers: usize,
    group_names: &'a [Option<String>],
}

impl Compiler<'_> {
    /// Inside a lookbehind, matching runs `backward`.
    fn emit(&mut self, expression: &Expression, backward: bool) {
        match expression {
            Expression::Class(class) => {
                self.program.push(Instruction::Consume { class: class.clone(), backward });
            }
            Expression::Assert(look) => self.program.push(Instruction::Assert(*look)),
            Expression::Sequence(parts) if backward => {
                parts.iter().rev().for_each(|part| self.emit(part, true));
            }
            Expression::Sequence(parts) => parts.iter().for_each(|part| self.emit(part, false)),
            Expression::Choice(alternatives) => self.emit_choice(alternatives, backward),
            Expression::Group { index, body } => {
                self.program.push(Instruction::SavePosition(index * 2 + usize::from(backward)));
                self.emit(body, backward);
                self.program.push(Instruction::SavePosition(index * 2 + usize::from(!backward)));
            }
            Expression::Reference(reference) => {
                let groups = (0..self.group_names.len()).filter(|group| match reference {
                    Reference::Index(index) => group == index,
                    Reference::Name(name) => self.group_names[*group].as_ref() == Some(name),
                });
                self.program.push(Instruction::Reference { groups: groups.collect(), backward });
            }
            Expression::Around { body, behind, negated } => {
                let around = self.reserve();
                self.emit(body, *behind);
                self.program.push(Instruction::Accept);
                self.program[around] = Instruction::Around { negated: *negated, after: self.program.len() };
            }
            Expression::Repeat { body, min, max, greedy, groups } => {
                let (counter, min, max) = (self.registers, *min, max.unwrap_or(u64::MAX));
                self.registers += 2;
                self.program.push(Instruction::StartLoop { counter });
                let head = self.reserve();
                self.program.push(Instruction::SavePosition(counter + 1));
                if !groups.is_empty() {
                    self.program.push(Instruction::Unset(groups.start * 2..groups.end * 2));
                }
                self.emit(body, backward);
                self.program.push(Instruction::EndRound { counter, min, head });
                let after = self.program.len();
                self.program[head] = Instruction::ChooseRound { counter, min, max, greedy: *greedy, after };
            }
        }
    }

    fn emit_choice(&mut self, alternatives: &[Expression], backward: bool) {
        let Some((last, others)) = alternatives.split_last() else { return };
        let mut exits = Vec::new();
        for alternative in others {
            let fork = self.reserve();
            self.emit(alternative, backward);
            exits.push(self.reserve());
            self.program[fork] = Instruction::Fork { otherwise: self.program.len() };
        }
        self.emit(last, backward);
        for exit in exits {
            self.program[exit] = Instruction::Jump(self.program.len());
        }
    }

    /// A place for an instruction whose target is not known yet.
    fn reserve(&mut self) -> usize {
        self.program.push(Instruction::Accept);
        self.program.len() - 1
    }
}

struct Machine {
    text: Vec<char>,
    registers: Vec<usize>,
    trail: Vec<Undo>,
    steps: usize,
    ignore_case: bool,
}

impl Machine {
    /// On failure, the trail and the registers are as they were.
    fn run(&mut self, program: &[Instruction], mut next: usize, mut position: usize) -> Result<bool> {
        let floor = self.trail.len();
        loop {
            self.spend(1)?;
            let instruction = &program[next];
            next += 1;
            let mut holds = true;
            match *instruction {
                Instruction::Accept => return Ok(true),
                Instruction::Consume { ref class, backward } => {
                    holds = self
                        .step(&mut position, 1, backward)
                        .is_some_and(|at| contains(class, self.text[at]));
                }
                Instruction::Reference { ref groups, backward } => {
                    holds = self.repeats(groups, &mut position, backward)?;
                }
                Instruction::Assert(look) => holds = self.satisfies(look, position),
                Instruction::Around { negated, after } => {
                    holds = self.run_once(program, next, position)? != negated;
                    next = after;
                }
                Instruction::Fork { otherwise } => self.trail.push(Undo::Retry { next: otherwise, position }),
                Instruction::Jump(target) => next = target,
                Instruction::SavePosition(register) => self.set(register, position),
                Instruction::Unset(ref registers) => {
                    self.spend(registers.len())?;
                    registers.clone().for_each(|register| self.set(register, UNSET));
                }
                Instruction::StartLoop { counter } => self.set(counter, 0),
                Instruction::ChooseRound { counter, min, max, greedy, after } => {
                    let rounds = self.registers[counter] as u64;
                    if rounds >= max {
                        next = after;
                    } else if rounds >= min {
                        let (first, second) = if greedy { (next, after) } else { (after, next) };
                        self.trail.push(Undo::Retry { next: second, position });
                        next = first;
                    }
                }
                Instruction::EndRound { counter, min, head } => {
                    // An optional round must consume something, or the loop would never end.
                    holds = (self.registers[counter] as u64) < min || self.registers[counter + 1] != position;
                    self.set(counter, self.registers[counter] + 1);
                    next = head;
                }
            }
            if !holds {
                let Some(retry) = self.backtrack(floor) else { return Ok(false) };
                (next, position) = retry;
            }
        }
    }

    /// A lookaround keeps its captures, and is never tried a second way.
    fn run_once(&mut self, program: &[Instruction], next: usize, position: usize) -> Result<bool> {
        let floor = self.trail.len();
        let did_match = self.run(program, next, position)?;
        self.trail.extract_if(floor.., |undo| matches!(undo, Undo::Retry { .. })).for_each(drop);
        Ok(did_match)
    }

    fn backtrack(&mut self, floor: usize) -> Option<(usize, usize)> {
        while self.trail.len() > floor {
            match self.trail.pop()? {
                Undo::Retry { next, position } => return Some((next, position)),
                Undo::Restore { register, value } => self.registers[register] = value,
            }
        }
        None
    }

    fn set(&mut self, register: usize, value: usize) {
        let value = std::mem::replace(&mut self.registers[register], value);
        self.trail.push(Undo::Restore { register, value });
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        if steps > self.steps || self.trail.len() > MAX_TRAIL {
            let reason = "the regular expression backtracks too much: simplify its lookarounds, backreferences or counts";
            return Err(Error::new("ERR_PATTERN_TOO_COMPLEX", reason));
        }
        self.steps -= steps;
        Ok(())
    }

    /// Moves over `length` characters, and returns the index of the first of them.
    fn step(&self, position: &mut usize, length: usize, backward: bool) -> Option<usize> {
        let from = *position;
        *position = if backward {
            from.checked_sub(length)?
        } else {
            Some(from + length).filter(|to| *to <= self.text.len())?
        };
        Some(from.min(*position))
    }

    /// Whether the captured text comes again. A group that is not set matches the empty text.
    fn repeats(&mut self, groups: &[usize], position: &mut usize, backward: bool) -> Result<bool> {
        self.spend(groups.len())?;
        let mut captures =
            groups.iter().map(|group| self.registers[group * 2]..self.registers[group * 2 + 1]);
        let Some(earlier) = captures.find(|range| range.start != UNSET && range.end != UNSET) else {
            return Ok(true);
        };
        let length = earlier.len();
        let Some(at) = self.step(position, length, backward) else { return Ok(false) };
        let same = |(a, b): &(&char, &char)| {
            a == b
                || (self.ignore_case && a.is_ascii() == b.is_ascii() && a.to_uppercase().eq(b.to_uppercase()))
        };
        let agreeing = self.text[earlier].iter().zip(&self.text[at..]).take_while(same).count();
        self.spend(agreeing)?;
        Ok(agreeing == length)
    }

    fn satisfies(&self, look: Look, position: usize) -> bool {
        let is_word = |at: usize| self.text.get(at).is_some_and(|c| c.is_ascii_alphanumeric() || *c == '_');
        let is_boundary = is_word(position) != position.checked_sub(1).is_some_and(is_word);
        match look {
            Look::Start => position == 0,
            Look::End => position == self.text.len(),
            Look::WordAscii => is_boundary,
            _ => !is_boundary,
        }
    }
}

fn contains(class: &ClassUnicode, character: char) -> bool {
    let ranges = class.ranges();
    ranges
        .get(ranges.partition_point(|range| range.end() < character))
        .is_some_and(|range| range.start() <= character)
}
