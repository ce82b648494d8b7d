//! Random operations on many trees, against plain maps.
#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use workcell_store::path::{is_within, split};
use workcell_store::{
    Access, ChangeKind, ChunkCache, Descriptor, Durability, Kind, Links, OpenOptions, Retention, Store, View,
    WriteOptions,
};

/// A file's bytes, or `None` for a directory.
type Files = BTreeMap<String, Option<Vec<u8>>>;

struct Tree {
    store: Arc<Store>,
    files: Files,
    /// What a fork began with.
    base: Files,
    checkpoints: BTreeMap<i64, Files>,
}

fn view(store: &Arc<Store>) -> View {
    View::whole(Arc::clone(store), Access::Write, Links::Follow)
}

fn read(store: &Arc<Store>) -> Files {
    let view = view(store);
    let entries = view.list("/", true, usize::MAX).unwrap().into_iter().map(|entry| {
        let path = format!("{}/{}", entry.parent_path.trim_end_matches('/'), entry.name);
        let bytes = (entry.kind == Kind::File).then(|| view.read_file(&path, u64::MAX).unwrap());
        (path, bytes)
    });
    entries.collect()
}

fn changes(from: &Files, to: &Files) -> Vec<(String, ChangeKind)> {
    let paths: BTreeSet<_> = from.keys().chain(to.keys()).collect();
    let change = |path: &String| match (from.get(path), to.get(path)) {
        (None, _) => Some((path.clone(), ChangeKind::Added)),
        (_, None) => Some((path.clone(), ChangeKind::Deleted)),
        (old, new) => (old != new).then(|| (path.clone(), ChangeKind::Modified)),
    };
    paths.into_iter().filter_map(change).collect()
}

fn has_parent(files: &Files, path: &str) -> bool {
    split(path).0 == "/" || files.get(split(path).0) == Some(&None)
}

fn merged(base: &Files, fork: &Files, parent: &Files) -> Option<Files> {
    let mut result = parent.clone();
    for (path, _) in changes(base, fork) {
        if parent.get(&path) != base.get(&path) && parent.get(&path) != fork.get(&path) {
            return None;
        }
        result.remove(&path);
        result.extend(fork.get(&path).map(|entry| (path, entry.clone())));
    }
    result.keys().all(|path| has_parent(&result, path)).then_some(result)
}

fn any_path(rng: &mut Rng) -> String {
    (0..rng.usize(1..=3)).flat_map(|_| ['/', rng.char('a'..='c')]).collect()
}

fn any_bytes(rng: &mut Rng) -> Vec<u8> {
    vec![rng.u8(..3); [0, 5, 1500, 3000, 9000][rng.usize(..5)]]
}

fn change_files(rng: &mut Rng, store: &Arc<Store>, files: &mut Files, now: i64) {
    let (view, path, bytes) = (view(store), any_path(rng), any_bytes(rng));
    let (has_parent, found) = (has_parent(files, &path), files.get(&path).cloned());
    match (rng.u8(..12), found) {
        (0..3, None) if has_parent => {
            view.mkdir(&path, false, None, now).unwrap();
            files.insert(path, None);
        }
        (3..6, None | Some(Some(_))) if has_parent => {
            view.write_file(&path, &bytes, WriteOptions::default(), now).unwrap();
            files.insert(path, Some(bytes));
        }
        (0..3 | 6, Some(Some(old))) => {
            view.append_file(&path, &bytes, None, now).unwrap();
            files.insert(path, Some([old, bytes].concat()));
        }
        (7, Some(_)) => {
            view.rm(&path, true, false, now).unwrap();
            files.retain(|known, _| !is_within(known, &path));
        }
        // More than one slice can free.
        (6, Some(None)) if files.len() < 100 && rng.u8(..8) == 0 => {
            for path in (0..300).map(|index| format!("{path}/{index}")) {
                view.write_file(&path, b"x", WriteOptions::default(), now).unwrap();
                files.insert(path, Some(b"x".to_vec()));
            }
        }
        (operation @ 8.., Some(entry)) => {
            let to = any_path(rng);
            if !self::has_parent(files, &to)
                || is_within(&to, &path)
                || files.get(&to).is_some_and(|old| old.is_none() || entry.is_none())
            {
                return;
            }
            if operation == 8 && entry.is_some() {
                view.copy_file(&path, &to, false, now).unwrap();
                files.insert(to, entry);
                return;
            }
            view.rename(&path, &to, now).unwrap();
            let moved: Files = files.extract_if(.., |known, _| is_within(known, &path)).collect();
            files.extend(moved.into_iter().map(|(old, entry)| (old.replacen(&path, &to, 1), entry)));
        }
        _ => {}
    }
}

fn use_checkpoint(rng: &mut Rng, tree: &mut Tree, now: i64) {
    let Some((id, then)) = rng.choice(tree.checkpoints.iter()).map(|(id, then)| (*id, then.clone())) else {
        return;
    };
    assert!(read(&tree.store.open_checkpoint(id)) == then);
    let diff = tree.store.diff(id, None).unwrap();
    assert_eq!(
        diff.into_iter().map(|one| (one.path, one.change)).collect::<Vec<_>>(),
        changes(&then, &tree.files)
    );
    let (path, old) = (any_path(rng), tree.files.clone());
    let replaced = match rng.u8(..5) {
        0 => {
            tree.files = then;
            tree.store.restore(id, None, now)
        }
        1 if then.contains_key(&path) || old.contains_key(&path) => {
            tree.files.retain(|known, _| !is_within(known, &path));
            let is_taken = |known: &str| {
                is_within(known, &path) || (is_within(&path, known) && then.contains_key(&path))
            };
            tree.files.extend(then.clone().into_iter().filter(|(known, _)| is_taken(known)));
            tree.store.restore(id, Some(&[path]), now)
        }
        _ => {
            tree.checkpoints.remove(&id);
            return tree.store.delete_checkpoint(id).unwrap();
        }
    };
    tree.checkpoints.insert(replaced.unwrap().id, old);
}

/// A run's changes, on a private fork.
fn run(rng: &mut Rng, tree: &mut Tree, now: i64) {
    let (fork, mut files) = (tree.store.private_fork(now).unwrap().recording(), tree.files.clone());
    (0..6).for_each(|_| change_files(rng, &fork, &mut files, now));
    let recorded = fork.recorded_changes(usize::MAX).listed;
    let recorded: Vec<_> = recorded.into_iter().map(|one| (one.path, one.change)).collect();
    let real = changes(&tree.files, &files);
    assert!(real.iter().all(|change| recorded.contains(change)));
    assert!(recorded.iter().all(|change| real.contains(change) || change.1 == ChangeKind::Modified));
    if rng.bool() {
        fork.merge(now).unwrap();
        tree.files = files;
    }
}

fn end_fork(rng: &mut Rng, trees: &mut Vec<Tree>, now: i64) {
    let index = rng.usize(1..trees.len());
    let fork = trees.remove(index);
    if rng.u8(..4) == 0 {
        return fork.store.discard().unwrap();
    }
    if let Some(files) = merged(&fork.base, &fork.files, &trees[0].files) {
        fork.store.merge(now).unwrap();
        trees[0].files = files;
    } else {
        assert_eq!(fork.store.merge(now).unwrap_err().code(), "ECONFLICT");
        trees.push(fork);
    }
    assert!(read(&trees[0].store) == trees[0].files);
}

fn play(seed: u64, file: &Path) {
    let rng = &mut Rng::with_seed(seed);
    let main = Arc::new(Store::open(Some(file), Durability::Normal).unwrap().with_quota(1 << 30));
    let new_tree =
        |store, files: Files| Tree { store, base: files.clone(), files, checkpoints: BTreeMap::new() };
    let mut trees = vec![new_tree(Arc::clone(&main), Files::new())];
    let mut open: Vec<Descriptor> = Vec::new();
    for now in 0..500 {
        let (index, has_forks) = (rng.usize(..trees.len()), trees.len() > 1);
        let tree = &mut trees[index];
        match rng.u8(..40) {
            0..4 => {
                let checkpoint = tree.store.create_checkpoint(None, now).unwrap();
                tree.checkpoints.insert(checkpoint.id, tree.files.clone());
            }
            4..10 => use_checkpoint(rng, tree, now),
            10..12 => run(rng, tree, now),
            12 => {
                let from = rng.choice(trees[0].checkpoints.keys().copied()).filter(|_| rng.bool());
                let files = from.map_or(&trees[0].files, |id| &trees[0].checkpoints[&id]).clone();
                let fork = main.fork(&now.to_string(), from, now).unwrap();
                fork.runs("js").start_run("job", now, &Retention { max_age_ms: 9, max_count: 9 }).unwrap();
                trees.push(new_tree(fork, files));
            }
            13..15 if has_forks => end_fork(rng, &mut trees, now),
            15 => main.release(),
            16..18 => {
                let options = OpenOptions { reads: true, ..OpenOptions::default() };
                open.extend(view(&tree.store).open(&any_path(rng), options, now));
            }
            _ => change_files(rng, &tree.store, &mut tree.files, now),
        }
    }
    for mut descriptor in open {
        let (stat, _) = descriptor.stat().unwrap();
        if stat.kind == Kind::File {
            let bytes = descriptor.read(u64::MAX, None, u64::MAX, &mut ChunkCache::default()).unwrap();
            assert_eq!(bytes.len() as u64, stat.size);
        }
    }
    assert!(trees.iter().all(|tree| read(&tree.store) == tree.files));
    trees[1..].iter().for_each(|fork| fork.store.discard().unwrap());
    for path in trees[0].files.keys() {
        view(&main).rm(path, true, true, 0).unwrap();
    }
    trees[0].checkpoints.keys().for_each(|id| main.delete_checkpoint(*id).unwrap());
    main.release();
}

#[test]
fn trees_match_a_model_and_deleting_everything_leaves_no_row() {
    for seed in 0..12 {
        println!("seed {seed}");
        let directory = tempfile::tempdir().unwrap();
        let file = directory.path().join("db");
        play(seed, &file);
        let connection = rusqlite::Connection::open(file).unwrap();
        for (tables, expected) in [
            (&["trees", "layers", "nodes"][..], 1),
            (
                &[
                    "entries",
                    "contents",
                    "extents",
                    "chunks",
                    "mounts",
                    "runs",
                    "events",
                    "pragma_freelist_count WHERE freelist_count",
                ],
                0,
            ),
        ] {
            for table in tables {
                let count =
                    connection.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0));
                assert_eq!((table, count), (table, Ok(expected)));
            }
        }
    }
}
