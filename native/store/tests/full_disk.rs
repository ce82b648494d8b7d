//! Alone in its binary, because the limit on file size applies to the whole process.
#![cfg(test)]

use std::sync::Arc;

use workcell_store::{Access, Durability, Links, Store, View, WriteOptions};

#[allow(unsafe_code)]
fn limit_file_size(bytes: Option<libc::rlim_t>) {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` outlives both calls, and ignoring a signal installs no handler.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        assert_eq!(libc::getrlimit(libc::RLIMIT_FSIZE, &raw mut limit), 0);
        limit.rlim_cur = bytes.unwrap_or(limit.rlim_max);
        assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &raw const limit), 0);
    }
}

#[test]
fn running_out_of_room_fails_one_call_and_loses_nothing() {
    let directory = tempfile::tempdir().unwrap();
    let store = Arc::new(Store::open(Some(&directory.path().join("db")), Durability::Normal).unwrap());
    let files = View::whole(Arc::clone(&store), Access::Contents, Links::Refuse).with_cwd("/");
    let mut large = vec![0; 4 << 20];
    fastrand::Rng::with_seed(1).fill(&mut large);
    files.write_file("file", b"before", WriteOptions::default(), 0).unwrap();

    limit_file_size(Some(1 << 20));
    let failure = files.write_file("file", &large, WriteOptions::default(), 0);
    let (kept, small) =
        (files.read_file("file", 99), files.write_file("small", b"fits", WriteOptions::default(), 0));
    limit_file_size(None);

    let error = failure.unwrap_err();
    assert_eq!((error.code(), error.path()), ("ENOSPC", Some("/file")));
    assert_eq!(kept.unwrap(), b"before");
    small.unwrap();
    files.write_file("file", &large, WriteOptions::default(), 0).unwrap();
    store.release();
    assert!(files.read_file("file", u64::MAX).unwrap() == large);
    assert_eq!(files.read_file("small", 99).unwrap(), b"fits");
}
