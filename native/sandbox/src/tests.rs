//! Each test runs again in a process of its own, since what it gives up is gone for good.

use std::io::ErrorKind;
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::mpsc::channel;

use super::{give_up_files, give_up_system_calls};

/// True in the process that should do the test's work.
fn in_own_process(test: &str) -> bool {
    if std::env::var_os("WORKCELL_SANDBOX_TEST").is_some() {
        return true;
    }
    let name = format!("tests::{test}");
    let program = std::env::current_exe().unwrap();
    let output =
        Command::new(program).args(["--exact", &name]).env("WORKCELL_SANDBOX_TEST", "1").output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{report}");
    false
}

const OWN_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");

#[test]
fn landlock_alone_denies_files() {
    if in_own_process("landlock_alone_denies_files") {
        let is_supported = give_up_files().is_ok();
        let denial = std::fs::read(OWN_FILE).err().map(|error| error.kind());
        assert_eq!(denial, is_supported.then_some(ErrorKind::PermissionDenied));
    }
}

#[test]
fn seccomp_alone_denies_files_sockets_and_programs_to_threads_old_and_new() {
    if !in_own_process("seccomp_alone_denies_files_sockets_and_programs_to_threads_old_and_new") {
        return;
    }
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    let attempts = move || {
        [
            std::fs::read(OWN_FILE).is_ok(),
            TcpStream::connect(address).is_ok(),
            Command::new("true").spawn().is_ok(),
        ]
    };
    assert_eq!(attempts(), [true; 3]);
    let (locked, wait) = channel();
    let older = std::thread::spawn(move || wait.recv().map(|()| attempts()).unwrap());

    give_up_system_calls().unwrap();
    locked.send(()).unwrap();
    assert_eq!(older.join().unwrap(), [false; 3]);
    assert_eq!(std::thread::spawn(attempts).join().unwrap(), [false; 3]);
}
