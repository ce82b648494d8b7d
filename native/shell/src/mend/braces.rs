//! bashkit leaves a long range as it is written, and stops part of the way through a large product.

use super::{Edit, Place};

const MAX_RANGE: usize = 10_000;
/// It counts each word once for each pair of braces.
const MAX_STEPS: i128 = 100_000;
/// No more would fit in memory.
const MAX_SPLIT: i128 = 10_000_000;

/// An expansion that fails, and ends the script.
const REFUSAL: &str = "${braces_?this expansion has too many words. Use seq or a loop.}";

pub fn edits(source: &str) -> impl Iterator<Item = Edit> {
    source.split(|c: char| c.is_whitespace() || ";()|&".contains(c)).filter_map(|word| {
        let start = word.as_ptr().addr() - source.as_ptr().addr();
        Some(Edit::replace(start..start + word.len(), Place::Word, replacement(word)?))
    })
}

fn replacement(word: &str) -> Option<String> {
    let (prefix, rest) = word.split_once('{')?;
    let groups: Vec<_> = rest.split('{').map(|group| group.split_once('}')).collect::<Option<_>>()?;
    if !groups.iter().map(|(_, between)| *between).chain([prefix]).all(is_plain) {
        return None;
    }
    let [(range, suffix)] = groups[..] else {
        let steps =
            groups.iter().map(|(group, _)| size(group)).fold(groups.len() as i128, i128::saturating_mul);
        return (steps > MAX_STEPS).then(|| REFUSAL.to_owned());
    };
    let Numbers { first, step, count, width } =
        Numbers::of(range).filter(|it| it.count > MAX_RANGE as i128)?;
    if count > MAX_SPLIT {
        return Some(REFUSAL.to_owned());
    }
    let piece = |start: i128| {
        let end = (start + MAX_RANGE as i128).min(count) - 1;
        let (from, to) = (first + start * step, first + end * step);
        format!("{prefix}{{{from:0width$}..{to:0width$}..{step}}}{suffix}")
    };
    Some((0..count).step_by(MAX_RANGE).map(piece).collect::<Vec<_>>().join(" "))
}

fn is_plain(text: &str) -> bool {
    let is_closed = text.matches('"').count().is_multiple_of(2) && !text.ends_with('$');
    is_closed && text.chars().all(|c| c.is_alphanumeric() || "_-./:$\"".contains(c))
}

fn size(group: &str) -> i128 {
    match (Numbers::of(group), group.as_bytes()) {
        (Some(numbers), _) => numbers.count,
        (_, [first, b'.', b'.', last]) => i128::from(first.abs_diff(*last)) + 1,
        _ => group.split(',').count() as i128,
    }
}

struct Numbers {
    first: i128,
    step: i128,
    count: i128,
    width: usize,
}

impl Numbers {
    fn of(range: &str) -> Option<Self> {
        let mut fields = range.splitn(3, "..");
        let ends = [fields.next()?, fields.next()?];
        let number = |text: &str| text.parse::<i64>().ok().map(i128::from);
        let (first, last) = (number(ends[0])?, number(ends[1])?);
        let stride = fields.next().map_or(Some(1), number)?.abs().max(1);
        let is_padded = ends.iter().any(|end| end.len() > 1 && end.trim_start_matches('-').starts_with('0'));
        let width = if is_padded { ends[0].len().max(ends[1].len()) } else { 0 };
        Some(Self {
            first,
            step: stride * (last - first).signum(),
            count: (last - first).abs() / stride + 1,
            width,
        })
    }
}
