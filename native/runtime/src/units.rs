//! workcell's own guest code, as bundled from `js/guest`.

/// Names and ASCII texts, sorted by name.
const UNITS: &[(&str, &str)] = include!("../generated/units.rs");

pub(crate) fn find(name: &str) -> Option<&'static str> {
    UNITS.binary_search_by_key(&name, |unit| unit.0).ok().map(|index| UNITS[index].1)
}
