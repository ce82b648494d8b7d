//! The filters that jaq leaves to the type of its values and to its host.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::rc::Rc;

use fancy_regex::Regex;
use jaq_core::native::{Filter, Fun, bome, run, unary, v};
use jaq_core::{Exn, RunPtr, ValT};

use super::access::{position, span};
use super::json::{Json, Outcome, fail};
use super::notation;
use super::session::{Data, Session};

const MAX_CACHED_REGEXES: usize = 512;

pub fn all() -> impl Iterator<Item = Fun<Data>> {
    let ours: [Filter<RunPtr<Data>>; _] = [
        ("type", v(0), |cv| bome(Ok(Json::text(cv.1.kind())))),
        ("nan", v(0), |_| bome(Ok(f64::NAN.into()))),
        ("infinite", v(0), |_| bome(Ok(f64::INFINITY.into()))),
        ("length", v(0), |cv| bome(length(&cv.1))),
        ("tojson", v(0), |cv| bome(Ok(cv.1.to_string().into()))),
        ("fromjson", v(0), |cv| bome(text(&cv.1).and_then(|text| notation::only_value(text).or_else(fail)))),
        ("tostream", v(0), |cv| Box::new(events(&cv.1).into_iter().map(Ok))),
        ("has", v(1), |cv| unary(cv, |value, key| has(&value, &key).map(Json::from))),
        ("contains", v(1), |cv| {
            unary(cv, |whole, part| {
                if whole.kind() == part.kind() {
                    Ok(contains(&whole, &part).into())
                } else {
                    whole.cannot(&part, "have their containment checked")
                }
            })
        }),
        ("_delpaths", v(1), |cv| {
            unary(cv, |value, paths| {
                without(value, &list(&paths)?.iter().map(list).collect::<Outcome<Vec<_>>>()?)
            })
        }),
        ("_pieces", v(2), |mut cv| {
            let (flags, source) = (cv.0.pop_var(), cv.0.pop_var());
            bome(pieces(cv.0.data().session, &cv.1, &source, &flags))
        }),
        ("inputs", v(0), |cv| {
            let session = cv.0.data().session;
            Box::new(
                std::iter::from_fn(|| session.next_input())
                    .map(|input| input.or_else(fail).map_err(Exn::from)),
            )
        }),
        ("input_filename", v(0), |cv| bome(Ok(cv.0.data().session.file_name.borrow().clone()))),
        ("input_line_number", v(0), |cv| bome(Ok(cv.0.data().session.line.get().into()))),
        ("env", v(0), |cv| bome(Ok(cv.0.data().session.env.clone()))),
        ("_write_stderr", v(0), |cv| {
            let call = cv.0.data().session.call;
            _ = call.stdout.clone().flush();
            _ = call.stderr.clone().write_all(text(&cv.1).unwrap_or_default().as_bytes());
            Box::new(std::iter::empty())
        }),
    ];
    let theirs = jaq_core::funs().chain(jaq_std::funs()).filter(|(name, ..)| *name != "env");
    ours.into_iter().map(run::<Data>).chain(theirs)
}

fn text(value: &Json) -> Outcome<&str> {
    if let Json::Text(text) = value {
        Ok(text)
    } else {
        fail(format!("{} is not a string", value.described()))
    }
}

fn list(value: &Json) -> Outcome<&[Json]> {
    if let Json::Array(items) = value {
        Ok(items)
    } else {
        fail(format!("{} is not an array", value.described()))
    }
}

fn length(value: &Json) -> Outcome {
    Ok(match value {
        Json::Null => 0.0.into(),
        Json::Bool(_) => return fail(format!("{} has no length", value.described())),
        Json::Number(number, _) => number.abs().into(),
        Json::Text(text) => text.chars().count().into(),
        Json::Array(items) => items.len().into(),
        Json::Object(object) => object.len().into(),
    })
}

fn has(value: &Json, key: &Json) -> Outcome<bool> {
    match (value, key) {
        (Json::Null, _) => Ok(false),
        (Json::Object(object), Json::Text(key)) => Ok(object.contains_key(key)),
        (Json::Array(items), Json::Number(index, _)) => Ok((0.0..items.len() as f64).contains(index)),
        _ => fail(format!("Cannot check whether {} has a {} key", value.kind(), key.kind())),
    }
}

fn contains(whole: &Json, part: &Json) -> bool {
    match (whole, part) {
        (Json::Text(whole), Json::Text(part)) => whole.contains(&**part),
        (Json::Array(whole), Json::Array(part)) => {
            part.iter().all(|part| whole.iter().any(|item| contains(item, part)))
        }
        (Json::Object(whole), Json::Object(part)) => {
            part.iter().all(|(key, part)| whole.get(key).is_some_and(|value| contains(value, part)))
        }
        _ => whole == part,
    }
}

/// Each leaf with its path, and the last path of each container where that ends.
pub fn events(value: &Json) -> Vec<Json> {
    fn visit(value: Json, path: &[Json], all: &mut Vec<Json>) {
        let mut last = None;
        for (key, inner) in value.clone().key_values().flatten() {
            visit(inner, last.insert([path, &[key]].concat()), all);
        }
        all.push(match last {
            Some(last) => Json::from_iter([Json::from_iter(last)]),
            None => Json::from_iter([path.iter().cloned().collect(), value]),
        });
    }
    let mut all = Vec::new();
    visit(value.clone(), &[], &mut all);
    all
}

/// All the paths are into the value as it was.
fn without(mut value: Json, paths: &[&[Json]]) -> Outcome {
    let (mut keys, mut deeper) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for path in paths {
        match path {
            [] => return Ok(Json::Null),
            [key] => keys.push(key),
            [key, rest @ ..] => deeper.entry(key).or_default().push(rest),
        }
    }
    for (key, paths) in deeper {
        if value.clone().index(key)? != Json::Null {
            let update = |inner| std::iter::once(without(inner, &paths).map_err(Exn::from));
            let updated = value.map_index(key, jaq_core::path::Opt::Essential, update);
            value = updated.or_else(|stop| stop.get_err().map_or_else(|_| fail("cannot delete"), Err))?;
        }
    }
    let (mut names, mut places) = (HashSet::new(), HashSet::new());
    for key in keys {
        match (&value, key, key.as_range()) {
            (Json::Null, ..) => {}
            (Json::Object(_), Json::Text(name), _) => _ = names.insert(name),
            (Json::Array(items), Json::Number(index, _), _) => places.extend(position(*index, items.len())),
            (Json::Array(items), _, Some(range)) => places.extend(span(&range, items.len())?),
            _ => return value.not_indexed(key),
        }
    }
    let mut place = 0..;
    match &mut value {
        Json::Object(object) => Rc::make_mut(object).retain(|name, _| !names.contains(name)),
        Json::Array(items) => {
            Rc::make_mut(items).retain(|_| place.next().is_some_and(|at| !places.contains(&at)));
        }
        _ => {}
    }
    Ok(value)
}

fn regex(session: &Session, source: &str, flags: &str) -> Outcome<Rc<Regex>> {
    if !flags.chars().all(|flag| "gixnsp".contains(flag)) {
        return fail(format!("{flags} is not a valid modifier string"));
    }
    let modes: String = flags.chars().filter(|flag| "ixp".contains(*flag)).collect();
    let source =
        if modes.is_empty() { source.into() } else { format!("(?{}){source}", modes.replace('p', "s")) };
    let mut cache = session.regexes.borrow_mut();
    if cache.len() == MAX_CACHED_REGEXES {
        cache.clear();
    }
    if !cache.contains_key(&source) {
        let built = fancy_regex::RegexBuilder::new(&source).backtrack_limit(usize::MAX).build();
        cache.insert(
            source.clone(),
            built.or_else(|error| fail(format!("{source} is not a valid regex: {error}")))?.into(),
        );
    }
    Ok(Rc::clone(&cache[&source]))
}

/// Each match, as `match` gives it, between the texts that did not match.
fn pieces(session: &Session, subject: &Json, source: &Json, flags: &Json) -> Outcome {
    let (subject, flags) = (text(subject)?, if let Json::Null = flags { "" } else { text(flags)? });
    let regex = regex(session, text(source)?, flags)?;
    let (mut pieces, mut end, mut offset) = (Vec::new(), 0, 0);
    for groups in regex.captures_iter(subject) {
        let groups = groups.or_else(|error| fail(error.to_string()))?;
        let Some(whole) = groups.get(0).filter(|whole| !(flags.contains('n') && whole.range().is_empty()))
        else {
            continue;
        };
        let offset_of = |at: usize| match subject.get(end..at) {
            Some(since) => offset + since.chars().count(),
            None => subject[..at].chars().count(),
        };
        let describe = |group: usize, last: (&str, Json)| {
            let (start, string) =
                groups.get(group).map(|found| (offset_of(found.start()), found.as_str())).unzip();
            Json::object([
                ("offset", start.map_or((-1.0).into(), Json::from)),
                ("length", string.unwrap_or_default().chars().count().into()),
                ("string", string.map(Json::text).unwrap_or_default()),
                last,
            ])
        };
        let names = regex.capture_names().enumerate().skip(1);
        let captures =
            names.map(|(group, name)| describe(group, ("name", name.map(Json::text).unwrap_or_default())));
        pieces.extend([
            Json::text(&subject[end..whole.start()]),
            describe(0, ("captures", captures.collect())),
        ]);
        (offset, end) = (offset_of(whole.end()), whole.end());
        if !flags.contains('g') {
            break;
        }
    }
    Ok(pieces.into_iter().chain([Json::text(&subject[end..])]).collect())
}
