//! workcell's own guest code, as bundled from `js/guest`, and which of it recent runs have used.

use std::cmp::Reverse;

use parking_lot::Mutex;

/// Names and ASCII texts, sorted by name.
const UNITS: &[(&str, &str)] = include!("../generated/units.rs");

/// A unit's name, and a bit for each of the last runs that is set if it used the unit. Each comes after its imports.
static RECENT: Mutex<Vec<(&str, u32)>> = Mutex::new(Vec::new());

const OFTEN: u32 = 4;

/// Gives its name and its text.
pub(crate) fn find(name: &str) -> Option<(&'static str, &'static str)> {
    UNITS.binary_search_by_key(&name, |unit| unit.0).ok().map(|index| UNITS[index])
}

/// Takes the units of a run, in the order in which they finished loading.
pub(crate) fn note_run(used: &[&'static str]) {
    let mut recent = RECENT.lock();
    for (_, runs) in recent.iter_mut() {
        *runs <<= 1;
    }
    for &name in used {
        match recent.iter_mut().find(|unit| unit.0 == name) {
            Some((_, runs)) => *runs |= 1,
            None => recent.push((name, 1)),
        }
    }
    recent.retain(|unit| unit.1 != 0);
}

/// What one of the last two runs used, or many before them. The latest run's come first.
pub(crate) fn likely() -> Vec<&'static str> {
    let mut recent = RECENT.lock().clone();
    recent.retain(|unit| unit.1 & 0b11 != 0 || unit.1.count_ones() >= OFTEN);
    recent.sort_by_key(|unit| Reverse(unit.1));
    recent.into_iter().map(|unit| unit.0).collect()
}
