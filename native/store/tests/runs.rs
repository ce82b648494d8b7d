#![cfg(test)]

use workcell_store::{Durability, Event, EventKind, Retention, Runs, Store};

const KEEP: Retention = Retention { max_age_ms: 1000, max_count: 3 };

fn memory() -> Store {
    Store::open(None, Durability::Normal).unwrap()
}

fn event(seq: u64, kind: EventKind) -> Event {
    Event { seq, kind, data: format!("event {seq}").into_bytes() }
}

fn complete(runs: Runs<'_>, id: &str, now: i64) {
    let key = runs.start_run(id, now, &KEEP).unwrap();
    runs.finish_run(key, &[event(1, EventKind::Exit)], now, &KEEP, false).unwrap();
}

/// Which of the runs named by single letters are still there.
fn retained(runs: Runs<'_>, now: i64) -> String {
    ('a'..='z').filter(|id| runs.contains(&id.to_string(), now, &KEEP).unwrap()).collect()
}

#[test]
fn events_and_unfinished_runs_survive_reopening() {
    let directory = tempfile::tempdir().unwrap();
    let open = || Store::open(Some(&directory.path().join("db")), Durability::Normal).unwrap();
    let events = [event(1, EventKind::Stdout), event(2, EventKind::Stderr), event(3, EventKind::Exit)];
    {
        let store = open();
        let runs = store.runs("js");
        runs.append_events(runs.start_run("a", 0, &KEEP).unwrap(), &events[..2]).unwrap();
        runs.start_run("b", 0, &KEEP).unwrap();
    }
    let store = open();
    let runs = store.runs("js");
    let unfinished = runs.unfinished(false).unwrap();
    assert_eq!(unfinished.iter().map(|run| run.1).collect::<Vec<_>>(), [2, 0]);
    runs.finish_run(unfinished[0].0, &events[2..], 0, &KEEP, true).unwrap();
    store.release();
    assert_eq!(runs.replay("a", 0, &KEEP).unwrap(), events);
    assert_eq!(runs.unfinished(false).unwrap(), unfinished[1..]);
}

#[test]
fn an_id_is_taken_until_its_run_is_disposed() {
    let store = memory();
    let runs = store.runs("js");
    let key = runs.start_run("job", 0, &KEEP).unwrap();
    assert_eq!(runs.start_run("job", 0, &KEEP).unwrap_err().code(), "EEXEC_BUSY");
    assert_eq!(runs.dispose("job").unwrap_err().code(), "EEXEC_BUSY");
    runs.finish_run(key, &[event(1, EventKind::Exit)], 0, &KEEP, false).unwrap();
    let taken = runs.start_run("job", 0, &KEEP).unwrap_err();
    assert_eq!(taken.code(), "EEXEC_EXISTS");
    assert!(taken.to_string().contains("\"job\""));
    store.runs("other").start_run("job", 0, &KEEP).unwrap();
    runs.dispose("job").unwrap();
    assert_eq!(runs.dispose("job").unwrap_err().code(), "ENOENT");
    assert_eq!(runs.replay("job", 0, &KEEP).unwrap_err().code(), "ENOENT");
    runs.start_run("job", 0, &KEEP).unwrap();
    assert_eq!(runs.replay("job", 0, &KEEP).unwrap(), []);
}

#[test]
fn a_finished_run_takes_no_more_events() {
    let store = memory();
    let runs = store.runs("js");
    let key = runs.start_run("a", 0, &KEEP).unwrap();
    runs.finish_run(key, &[], 0, &KEEP, false).unwrap();
    assert!(runs.append_events(key, &[event(1, EventKind::Stdout)]).is_err());
    assert!(runs.finish_run(key, &[event(1, EventKind::Exit)], 0, &KEEP, false).is_err());
    assert_eq!(runs.replay("a", 0, &KEEP).unwrap(), []);
}

#[test]
fn the_count_keeps_the_last_to_finish_within_one_millisecond() {
    let store = memory();
    let runs = store.runs("js");
    let keys = ["a", "b", "c", "d", "e"].map(|id| runs.start_run(id, 0, &KEEP).unwrap());
    for key in keys.into_iter().rev() {
        runs.finish_run(key, &[], 0, &KEEP, false).unwrap();
    }
    assert_eq!(retained(runs, 0), "abc");
    runs.dispose("b").unwrap();
    complete(runs, "f", 0);
    complete(store.runs("other"), "z", 0);
    assert_eq!(retained(runs, 0), "acf");
    complete(runs, "g", 0);
    assert_eq!(retained(runs, 0), "afg");
}

#[test]
fn age_removes_only_finished_runs_even_when_the_clock_went_back() {
    let store = memory();
    let runs = store.runs("js");
    runs.start_run("u", 0, &KEEP).unwrap();
    complete(runs, "a", 500);
    complete(runs, "b", 100);
    assert_eq!(retained(runs, 1100), "abu");
    assert_eq!(retained(runs, 1101), "au");
    runs.prune(i64::MAX, &KEEP).unwrap();
    assert_eq!(retained(runs, 0), "u");
}

#[test]
fn retention_follows_another_owner_and_forgets_a_failed_finish() {
    let directory = tempfile::tempdir().unwrap();
    let open = || Store::open(Some(&directory.path().join("db")), Durability::Normal).unwrap();
    let store = open();
    let runs = store.runs("js");
    complete(runs, "a", 0);
    complete(runs, "b", 0);
    store.release();
    complete(open().runs("js"), "c", 0);
    let key = runs.start_run("d", 0, &KEEP).unwrap();
    let twice = [event(1, EventKind::Stdout), event(1, EventKind::Exit)];
    assert!(runs.finish_run(key, &twice, 0, &KEEP, false).is_err());
    assert_eq!(retained(runs, 0), "abcd");
    runs.finish_run(key, &[], 0, &KEEP, false).unwrap();
    assert_eq!(retained(runs, 0), "bcd");
}
