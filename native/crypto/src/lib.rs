//! The `crypto.*` ops: `RustCrypto`'s algorithms, held to a guest's memory and time.
//!
//! Keys and the state of ciphers live in the guest, so nothing that arrives here is trusted.

mod aes;
mod curves;
mod der;
mod digest;
mod gcm;
mod kdf;
mod key;
mod pbes2;
mod rsa;

use subtle::ConstantTimeEq;
use workcell_ops::{Budget, Context};
use workcell_protocol::{Args, Fault, Value};

/// How much data is worked on between two checkpoints. It is a whole number of cipher blocks.
const SLICE_BYTES: usize = 1 << 18;

/// Runs the op whose name is `crypto.` and this member.
pub fn run(member: &str, mut args: Args, context: &mut Context<'_>) -> Result<Value, Fault> {
    let budget = context.budget;
    budget.checkpoint()?;
    let args = &mut args;
    Ok(match member {
        "random" => {
            let length = args.integer()?;
            let _memory = budget.reserve(length)?;
            random(length, budget)?.into()
        }
        "equal" => bool::from(args.bytes()?.ct_eq(&args.bytes()?)).into(),

        "digest" => digest::at_once(args, budget)?.into(),
        "digestOpen" => digest::open(args, context)?.into(),
        "digestUpdate" => digest::update(args, context)?.into(),
        "digestCopy" => digest::copy(args, context)?.into(),
        "digestFinish" => digest::finish(args, context)?.into(),

        "pbkdf2" => kdf::pbkdf2(args, budget)?.into(),
        "hkdf" => kdf::hkdf(args, budget)?.into(),
        "scrypt" => kdf::scrypt(args, budget)?.into(),

        "aesBlocks" => aes::blocks(args, budget)?.into(),
        "aesCtr" => aes::ctr(args, budget)?.into(),
        "aesWrap" => aes::wrap(args, budget)?.into(),
        "gcmStart" => gcm::start(args, budget)?,
        "gcmUpdate" => gcm::update(args, budget)?,
        "gcmTag" => gcm::tag(args)?.into(),

        "keyGenerate" => key::generate(args, budget)?.into(),
        "keyCheck" => key::Key::read(args)?.checked()?.into(),
        "keyDecode" => der::decode(&args.text()?, &args.bytes()?)?.checked()?.into(),
        "keyEncode" => der::encode(&args.text()?, &key::Key::read(args)?)?.into(),
        "keySeal" => pbes2::seal(args, budget)?.into(),
        "keyUnseal" => pbes2::unseal(args, budget)?.into(),
        "sign" => key::sign(args)?.into(),
        "verify" => key::verify(args)?.into(),
        "agree" => key::agree(args)?.into(),
        "rsaCrypt" => rsa::crypt(args)?.into(),
        _ => return Err(workcell_ops::unknown(member)),
    })
}

fn random(length: usize, budget: &dyn Budget) -> Result<Vec<u8>, Fault> {
    let mut bytes = vec![0; length];
    for slice in bytes.chunks_mut(SLICE_BYTES) {
        budget.checkpoint()?;
        getrandom::fill(slice).map_err(Fault::internal)?;
    }
    Ok(bytes)
}

/// Refuses work that could not be stopped in time.
fn over_cap(message: impl Into<String>) -> Fault {
    Fault::range_error("ERR_OUT_OF_RANGE", message)
}
