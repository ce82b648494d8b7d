//! Key derivation.

use digest::{FixedOutput, KeyInit};
use workcell_ops::Budget;
use workcell_protocol::{Args, Fault};

use crate::digest::{Hash, in_slices};
use crate::over_cap;

const ROUNDS_PER_CHECKPOINT: u32 = 1024;

/// scrypt cannot be interrupted, so these keep one call to about half a second.
const MAX_SCRYPT_COST: u128 = 1 << 20;
const MAX_SCRYPT_HASHED_BYTES: u128 = 1 << 25;

/// The `pbkdf2` crate runs every round in one call, so the rounds are driven from here.
pub fn pbkdf2_rounds<Mac: KeyInit + FixedOutput + Clone>(
    password: &[u8],
    salt: &[u8],
    rounds: u32,
    output: &mut [u8],
    budget: &dyn Budget,
) -> Result<(), Fault> {
    let keyed = Mac::new_from_slice(password).map_err(Fault::internal)?;
    let mut salted = keyed.clone();
    in_slices(salt, budget, &mut |slice| salted.update(slice))?;
    for (block, number) in output.chunks_mut(Mac::output_size()).zip(1..=u32::MAX) {
        let mut mac = salted.clone().chain(number.to_be_bytes());
        for round in 0..rounds {
            if round % ROUNDS_PER_CHECKPOINT == 0 {
                budget.checkpoint()?;
            }
            let link = mac.finalize_fixed();
            block.iter_mut().zip(&link).for_each(|(sum, byte)| *sum ^= byte);
            mac = keyed.clone().chain(link);
        }
    }
    Ok(())
}

pub fn stretch(
    hash: &Hash,
    password: Vec<u8>,
    salt: &[u8],
    rounds: u32,
    length: usize,
    budget: &dyn Budget,
) -> Result<Vec<u8>, Fault> {
    let _memory = budget.reserve(length)?;
    let mut output = vec![0; length];
    (hash.pbkdf2)(&hash.shorten_key(password, budget)?, salt, rounds, &mut output, budget)?;
    Ok(output)
}

pub fn pbkdf2(args: &mut Args, budget: &dyn Budget) -> Result<Vec<u8>, Fault> {
    let hash = Hash::named(&args.text()?)?;
    stretch(&hash, args.bytes()?, &args.bytes()?, args.integer()?, args.integer()?, budget)
}

pub fn hkdf(args: &mut Args, budget: &dyn Budget) -> Result<Vec<u8>, Fault> {
    const MAX_INFO_BYTES: usize = 1024;
    let hash = Hash::named(&args.text()?)?;
    let (secret, salt, info, length) = (args.bytes()?, args.bytes()?, args.bytes()?, args.integer()?);
    let invalid_length = || Fault::range_error("ERR_CRYPTO_INVALID_KEYLEN", "Invalid key length");
    if info.len() > MAX_INFO_BYTES {
        return Err(over_cap(format!("HKDF's info must not be longer than {MAX_INFO_BYTES} bytes")));
    }
    if length > 255 * hash.size {
        return Err(invalid_length());
    }
    let mut output = vec![0; length];
    (hash.hkdf_expand)(&hash.hmac(salt, &secret, budget)?, &info, &mut output).ok_or_else(invalid_length)?;
    Ok(output)
}

pub fn scrypt(args: &mut Args, budget: &dyn Budget) -> Result<Vec<u8>, Fault> {
    let invalid = |why: &str| {
        Fault::range_error("ERR_CRYPTO_INVALID_SCRYPT_PARAMS", format!("Invalid scrypt params: {why}"))
    };
    let password = Hash::named("sha256")?.shorten_key(args.bytes()?, budget)?;
    let (salt, length): (_, u32) = (args.bytes()?, args.integer()?);
    let (cost, block_size, lanes): (u32, u32, u32) = (args.integer()?, args.integer()?, args.integer()?);
    let [n, r, p] = [cost, block_size, lanes].map(u128::from);
    if n < 2 || !n.is_power_of_two() || u128::from(n.ilog2()) >= 16 * r {
        return Err(invalid("N must be a power of two, above 1 and below 2^(16r)"));
    }
    let memory = 128 * r * (n + p + 2);
    if memory > u128::from(args.integer::<u64>()?) {
        return Err(invalid("memory limit exceeded"));
    }
    if n * r * p > MAX_SCRYPT_COST {
        return Err(invalid(&format!("N * r * p must not be above {MAX_SCRYPT_COST} in this runtime")));
    }
    // Each 32 bytes of the working blocks hash the salt, and each 32 of the output hash those blocks.
    if 4 * r * p * (salt.len() as u128 + u128::from(length) + 256) > MAX_SCRYPT_HASHED_BYTES {
        return Err(invalid("the salt and the key are too long for this r and p in this runtime"));
    }
    let _memory = budget.reserve(usize::try_from(memory + u128::from(length)).map_err(Fault::internal)?)?;
    let log_n = u8::try_from(n.ilog2()).map_err(Fault::internal)?;
    let params = scrypt::Params::new(log_n, block_size, lanes).map_err(|_| invalid("p must be above 0"))?;
    let mut output = vec![0; length as usize];
    if length > 0 {
        scrypt::scrypt(&password, &salt, &params, &mut output).map_err(Fault::internal)?;
    }
    Ok(output)
}
