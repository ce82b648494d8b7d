//! Long work must notice a deadline itself: terminating the isolate does not reach Rust.

use std::cell::Cell;

use workcell_ops::{Budget, Context, Reservation, Resources};
use workcell_protocol::{Fault, Value};

/// Passes this many checkpoints.
struct Countdown(Cell<u32>);

impl Budget for Countdown {
    fn reserve(&self, _: usize) -> Result<Reservation, Fault> {
        Ok(Box::new(()))
    }

    fn checkpoint(&self) -> Result<(), Fault> {
        self.0.set(self.0.get().checked_sub(1).ok_or_else(|| Fault::new("STOPPED", ""))?);
        Ok(())
    }
}

#[test]
fn long_work_stops_at_a_checkpoint() {
    let zeros = |length: usize| Value::Bytes(vec![0; length]);
    let (long, short) = (|| zeros(4 << 20), || zeros(16));
    let cases: [(&str, Vec<Value>); 12] = [
        ("random", vec![(4 << 20).into()]),
        ("digest", vec!["sha256".into(), ().into(), vec![long()].into(), 0.into()]),
        ("digest", vec!["sha256".into(), long(), vec![short()].into(), 0.into()]),
        ("digest", vec!["shake128".into(), ().into(), vec![short()].into(), (4 << 20).into()]),
        ("pbkdf2", vec!["sha1".into(), short(), short(), 100_000.into(), 1.into()]),
        ("pbkdf2", vec!["sha1".into(), short(), long(), 1.into(), 1.into()]),
        ("pbkdf2", vec!["sha1".into(), short(), short(), 1.into(), 100_000.into()]),
        ("hkdf", vec!["sha1".into(), long(), short(), short(), 1.into()]),
        ("aesBlocks", vec![short(), short(), true.into(), long()]),
        ("aesCtr", vec![short(), short(), 0.into(), long()]),
        ("gcmStart", vec![short(), long()]),
        ("keyGenerate", vec!["RSA".into(), 4096.into(), 65537.into()]),
    ];
    for (index, (member, args)) in cases.into_iter().enumerate() {
        let context = &mut Context { budget: &Countdown(Cell::new(2)), resources: &mut Resources::default() };
        let outcome = workcell_crypto::run(member, args.into(), context);
        assert!(outcome.is_err_and(|fault| fault.is("STOPPED")), "case {index}, {member}");
    }
}
