//! Matches a regular language, with a limit on work and a way to stop.
//!
//! An automaton's time is linear in the text, but in its own size too, and `(a{100}){100}` has a large one.

use regex_automata::Input;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_syntax::hir::Hir;

use super::Cancellation;
use crate::error::{Error, Result};

/// A step is about one state visited. They are earned by the text searched, and saved up to a maximum.
const STEPS_PER_BYTE: usize = 1000;
const MAX_SAVED_STEPS: usize = 64_000_000;
/// A match that cannot take more than this is left to the library's fastest engine, which cannot be stopped.
const MAX_UNWATCHED_STEPS: usize = 4_000_000;
const SLICE_BYTES: usize = 256;
const CACHE_BYTES: usize = 2 << 20;

pub struct Automaton {
    /// With the longest text that it is trusted with.
    unwatched: Option<(Regex, usize)>,
    dfa: DFA,
    cache: Cache,
    steps: usize,
    cancellation: Cancellation,
}

impl Automaton {
    /// `None` if it would take more than `max_bytes`.
    pub fn new(language: &Hir, max_bytes: usize, cancellation: &Cancellation) -> Option<Box<Self>> {
        let config =
            thompson::Config::new().nfa_size_limit(Some(max_bytes)).which_captures(WhichCaptures::None);
        let nfa = thompson::Compiler::new().configure(config).build_from_hir(language).ok()?;
        let states = nfa.states().len().max(1);
        let fastest = (states <= STEPS_PER_BYTE).then(|| Regex::builder().build_from_hir(language).ok());
        let config = DFA::config().cache_capacity(CACHE_BYTES).skip_cache_capacity_check(true);
        let dfa = DFA::builder().configure(config).build_from_nfa(nfa).ok()?;
        Some(Box::new(Self {
            unwatched: fastest.flatten().map(|regex| (regex, MAX_UNWATCHED_STEPS / states)),
            cache: dfa.create_cache(),
            dfa,
            steps: MAX_SAVED_STEPS,
            cancellation: cancellation.clone(),
        }))
    }

    pub fn is_match(&mut self, text: &str) -> Result<bool> {
        if let Some((regex, _)) = self.unwatched.as_ref().filter(|(_, longest)| text.len() <= *longest) {
            return Ok(regex.is_match(text));
        }
        let mut state =
            self.dfa.start_state_forward(&mut self.cache, &Input::new(text)).map_err(|_| too_complex())?;
        for slice in text.as_bytes().chunks(SLICE_BYTES) {
            self.cancellation.check()?;
            let before = self.work_done();
            for byte in slice {
                state = self.dfa.next_state(&mut self.cache, state, *byte).map_err(|_| too_complex())?;
                if state.is_match() || state.is_dead() {
                    break;
                }
            }
            let available = MAX_SAVED_STEPS.min(self.steps + slice.len() * STEPS_PER_BYTE);
            self.steps =
                available.checked_sub(self.work_done().saturating_sub(before)).ok_or_else(too_complex)?;
            if state.is_match() || state.is_dead() {
                return Ok(state.is_match());
            }
        }
        Ok(self.dfa.next_eoi_state(&mut self.cache, state).map_err(|_| too_complex())?.is_match())
    }

    /// The work lies in making states for the cache, each of which has about a byte for each step that it took.
    fn work_done(&self) -> usize {
        self.cache.clear_count() * CACHE_BYTES + self.cache.memory_usage()
    }
}

fn too_complex() -> Error {
    Error::new("ERR_PATTERN_TOO_COMPLEX", "the pattern takes too much work: lower its counts, or shorten it")
}
