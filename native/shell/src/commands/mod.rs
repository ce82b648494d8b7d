//! The commands that replace bashkit's, where those differ from the GNU tools.

mod archives;
mod editing;
mod languages;
mod network;
mod pattern;
mod search;
mod shared;
pub mod system;
mod text;
mod tree;

use crate::call::Utility;

pub fn all() -> impl Iterator<Item = Utility> {
    let groups = [
        archives::ALL,
        editing::ALL,
        languages::ALL,
        network::ALL,
        search::ALL,
        system::ALL,
        text::ALL,
        tree::ALL,
    ];
    groups.into_iter().flatten().copied()
}
