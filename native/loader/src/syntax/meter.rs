//! Stops oxc's parser when it has used too much stack, or read the same text too often.
//!
//! The parser has no limits of its own, and a scan beforehand cannot tell code from regular
//! expressions and templates. But its lexer takes a table of handlers from its configuration and
//! calls one for every token. Ours checks the budget, then calls the stock handler.

use std::cell::{Cell, RefCell};
use std::mem::offset_of;
use std::ptr;
use std::sync::Weak;

use oxc::span::SourceType;
use oxc_parser::Kind;
use oxc_parser::config::{LexerConfig, NoTokensLexerConfig, ParserConfig};
use oxc_parser::lexer::Lexer;
use workcell_protocol::Fault;

use super::lists::Lists;
use super::stack::{Room, abandon};
use super::{Mistake, Problem, Stop};

/// Reading a text once takes at most one step a byte, and about a third of that for real code.
/// Each step may allocate, so this bounds memory too.
const STEPS_PER_BYTE: usize = 3;
const SPARE_STEPS: usize = 400_000;
/// Passing over this many bytes of a long token costs one more step.
const BYTES_PER_STEP: usize = 16;
const STEPS_BETWEEN_STOP_CHECKS: usize = 512;
/// The parser copies the lexer's errors before each guess. Only the first one is ever reported.
const MAX_LEXER_ERRORS: usize = 16;
/// One string or name can hold an error in every other byte, and the parser would word them all.
const FLOOD_OF_LEXER_ERRORS: usize = 1000;

struct Budget {
    /// Stacks grow downward on every platform that Node runs on.
    lowest_address: Cell<usize>,
    steps: Cell<usize>,
    /// Bytes of text that lay ahead of the lexer when it was last seen.
    unread: Cell<usize>,
    steps_to_stop_check: Cell<usize>,
    /// Weak, so that the thread does not keep a run that has ended.
    stop: RefCell<Option<Weak<dyn Fn() -> bool + Send + Sync>>>,
    lists: RefCell<Lists>,
}

thread_local! {
    static BUDGET: Budget = const {
        Budget {
            lowest_address: Cell::new(0),
            steps: Cell::new(0),
            unread: Cell::new(0),
            steps_to_stop_check: Cell::new(0),
            stop: RefCell::new(None),
            lists: RefCell::new(Lists::new(0, false)),
        }
    };
}

impl Budget {
    /// Pays for what the lexer has read since it was last seen. Going back is free.
    fn charge(&self, steps: usize, unread: usize) {
        let cost = steps + self.unread.replace(unread).saturating_sub(unread) / BYTES_PER_STEP;
        let Some(left) = self.steps.get().checked_sub(cost) else { abandon(Problem::TooAmbiguous) };
        self.steps.set(left);
    }

    fn check_stack_and_time(&self) {
        if stack_address() < self.lowest_address.get() {
            abandon(Problem::TooDeep);
        }
        self.steps_to_stop_check.update(|steps| steps.checked_sub(1).unwrap_or(STEPS_BETWEEN_STOP_CHECKS));
        if self.steps_to_stop_check.get() == 0
            && self.stop.borrow().as_ref().and_then(Weak::upgrade).is_some_and(|stop| stop())
        {
            abandon(Problem::Refused(Fault::new("ERR_RUN_ENDED", "The run has ended.")));
        }
    }
}

fn stack_address() -> usize {
    let marker = 0_u8;
    ptr::from_ref(&marker).addr()
}

/// The configuration of a metered parser. Its budget is the thread's, since it must have no size.
#[derive(Default)]
pub struct Meter(());

impl Meter {
    pub fn start(text: &str, dialect: SourceType, room: Room) -> Self {
        BUDGET.with(|budget| {
            budget.lowest_address.set(stack_address().saturating_sub(room.stack));
            budget.steps.set(text.len().saturating_mul(STEPS_PER_BYTE).saturating_add(SPARE_STEPS));
            budget.unread.set(text.len());
            budget.stop.replace(Some(Stop::downgrade(room.stop)));
            budget.lists.replace(Lists::new(text.len(), dialect.is_typescript()));
        });
        Self(())
    }
}

impl ParserConfig for Meter {
    type LexerConfig = Self;

    fn lexer_config(&self) -> Self {
        Self(())
    }
}

type MeteredLexer<'a> = Lexer<'a, Meter>;
type StockLexer<'a> = Lexer<'a, NoTokensLexerConfig>;
type Handlers = [unsafe fn(&mut MeteredLexer<'_>) -> Kind; 256];

static HANDLERS: Handlers = [handle_byte; 256];

impl LexerConfig for Meter {
    type ByteHandlers = Handlers;

    const TOKENS_METHOD_IS_STATIC: bool = true;

    fn tokens(&self) -> bool {
        false
    }

    fn byte_handlers(&self) -> &Handlers {
        &HANDLERS
    }
}

// The language does not promise that the two lexers are laid out alike, so the build checks all
// that can be seen of them.
const _: () = {
    assert!(size_of::<Meter>() == 0 && size_of::<NoTokensLexerConfig>() == 0);
    assert!(size_of::<MeteredLexer>() == size_of::<StockLexer>());
    assert!(align_of::<MeteredLexer>() == align_of::<StockLexer>());
    assert!(offset_of!(MeteredLexer, escaped_strings) == offset_of!(StockLexer, escaped_strings));
    assert!(offset_of!(MeteredLexer, escaped_templates) == offset_of!(StockLexer, escaped_templates));
};

fn abandon_if_flooded(lexer: &MeteredLexer<'_>) {
    if lexer.errors().len() >= FLOOD_OF_LEXER_ERRORS
        && let Some(mistake) = Mistake::first([&lexer.errors()[0].clone().into_diagnostic()])
    {
        abandon(Problem::Grammar(mistake));
    }
}

#[expect(unsafe_code, reason = "oxc exposes its handlers only for its own configurations")]
fn handle_byte(lexer: &mut MeteredLexer<'_>) -> Kind {
    if lexer.errors().len() > MAX_LEXER_ERRORS {
        lexer.advance_to_end();
    }
    let unread = lexer.remaining().as_bytes();
    let Some(&byte) = unread.first() else { return Kind::Eof };
    BUDGET.with(|budget| {
        budget.check_stack_and_time();
        budget.charge(1, unread.len());
        let handler = NoTokensLexerConfig.byte_handlers()[usize::from(byte)];
        // SAFETY: The lexers differ only in a field of no size, and rustc places fields by their
        // size, alignment and niches alone (see the assertions above). Neither collects tokens.
        // The handler requires that `byte` is the next byte of the text, which was just read.
        let kind = unsafe { handler(&mut *ptr::from_mut(lexer).cast::<StockLexer<'_>>()) };
        budget.charge(0, lexer.remaining().len());
        abandon_if_flooded(lexer);
        budget.lists.borrow_mut().count(kind, lexer.remaining().len());
        kind
    })
}
