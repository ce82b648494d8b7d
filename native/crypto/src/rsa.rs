//! RSA. One operation cannot be interrupted, so the size of every key is checked before it is used.

use std::num::NonZeroU32;
use std::ops::RangeInclusive;

use crypto_bigint::{BitOps, BoxedUint, RandomBits, Resize};
use crypto_primes::hazmat::SmallFactorsSieve;
use crypto_primes::{Flavor, is_prime};
use digest::const_oid::AssociatedOid;
use digest::{Digest, FixedOutputReset};
use getrandom::SysRng;
use rsa::traits::{PrivateKeyParts, PublicKeyParts};
use rsa::{Oaep, Pkcs1v15Encrypt, Pkcs1v15Sign, PrivateKey, Pss, PublicKey, hazmat};
use workcell_ops::Budget;
use workcell_protocol::{Args, Fault};

use crate::digest::Hash;
use crate::key::{Key, Kind, invalid_key};
use crate::over_cap;

const MODULUS_BITS: RangeInclusive<usize> = 512..=8192;
const MAX_LABEL_BYTES: usize = 1 << 20;

/// The salt lengths that OpenSSL gives a meaning. Any other negative one is the longest, or any, length.
const SALT_AS_DIGEST: i32 = -1;

type Output = rsa::Result<Vec<u8>>;
type PssVerify = fn(&PublicKey, Option<usize>, &[u8], &[u8]) -> rsa::Result<()>;

/// The paddings that depend on a hash.
pub struct Paddings {
    pkcs1: fn() -> Pkcs1v15Sign,
    pss_sign: fn(&PrivateKey, usize, &[u8]) -> Output,
    pss_verify: PssVerify,
    oaep_encrypt: fn(&PublicKey, Vec<u8>, &[u8]) -> Output,
    oaep_decrypt: fn(&PrivateKey, Vec<u8>, &[u8]) -> Output,
}

impl Paddings {
    pub fn of<D: Digest + FixedOutputReset + AssociatedOid>() -> Self {
        Self {
            pkcs1: Pkcs1v15Sign::new::<D>,
            pss_sign: |key, salt, digest| {
                key.sign_with_rng(&mut SysRng, Pss::<D>::new_with_salt(salt), digest)
            },
            pss_verify: |key, salt_len, digest, signature| {
                key.verify(Pss { salt_len, ..Pss::<D>::new() }, digest, signature)
            },
            oaep_encrypt: |key, label, data| key.encrypt(&mut SysRng, Oaep::<D>::new_with_label(label), data),
            oaep_decrypt: |key, label, data| {
                key.decrypt_blinded(&mut SysRng, Oaep::<D>::new_with_label(label), data)
            },
        }
    }
}

fn unsupported_size() -> Fault {
    let (least, most) = MODULUS_BITS.into_inner();
    over_cap(format!("An RSA key must have {least} to {most} bits in this runtime"))
}

fn number(bytes: &[u8]) -> Result<BoxedUint, Fault> {
    let digits = &bytes[bytes.iter().take_while(|byte| **byte == 0).count()..];
    if digits.len() > MODULUS_BITS.end() / 8 {
        return Err(unsupported_size());
    }
    Ok(if digits.is_empty() { BoxedUint::zero() } else { BoxedUint::from_be_slice_vartime(digits) })
}

fn public_key(key: &Key) -> Result<PublicKey, Fault> {
    let (Kind::Rsa, [n, e]) = (key.kind, key.public.as_slice()) else {
        return Err(Fault::new(
            "ERR_OSSL_EVP_OPERATION_NOT_SUPPORTED_FOR_THIS_KEYTYPE",
            "The key is not an RSA key",
        ));
    };
    PublicKey::new_with_size_limits(number(n)?, number(e)?, MODULUS_BITS).map_err(|error| match error {
        rsa::Error::ModulusTooSmall => unsupported_size(),
        _ => invalid_key(error),
    })
}

fn private_key(key: &Key) -> Result<PrivateKey, Fault> {
    let public = public_key(key)?;
    let [d, p, q, ..] = key.secret.as_slice() else { return Err(invalid_key("it has no private part")) };
    let modulus = public.n().as_ref();
    let (d, primes) = (number(d)?, vec![number(p)?, number(q)?]);
    let is_balanced = primes.iter().all(|prime| prime.bit_width() <= modulus.bit_width().div_ceil(2));
    let build =
        if is_balanced { PrivateKey::from_components } else { PrivateKey::from_components_with_wide_primes };
    build(modulus.clone(), public.e().clone(), d, primes).map_err(invalid_key)
}

fn digits(number: &BoxedUint) -> Vec<u8> {
    number.to_be_bytes_trimmed_vartime().into()
}

fn public_parts(key: &impl PublicKeyParts) -> Key {
    Key { kind: Kind::Rsa, public: vec![digits(key.n()), digits(key.e())], secret: Vec::new() }
}

fn private_parts(key: &PrivateKey) -> Result<Key, Fault> {
    let ([p, q], Some(dp), Some(dq), Some(qi)) = (key.primes(), key.dp(), key.dq(), key.qinv()) else {
        return Err(invalid_key("it does not have two primes"));
    };
    let secret = [key.d(), p.as_ref(), q.as_ref(), dp, dq, &qi.retrieve()].map(digits).into();
    Ok(Key { secret, ..public_parts(key) })
}

pub fn checked(key: &Key) -> Result<Key, Fault> {
    if key.secret.is_empty() {
        Ok(public_parts(&public_key(key)?))
    } else {
        private_parts(&private_key(key)?)
    }
}

/// The library's own search for a prime cannot be interrupted.
fn find_prime(bits: u32, budget: &dyn Budget) -> Result<BoxedUint, Fault> {
    let width = NonZeroU32::new(bits).ok_or_else(unsupported_size)?;
    loop {
        let mut start = BoxedUint::try_random_bits(&mut SysRng, bits).map_err(Fault::internal)?;
        // With the top two bits set, the product of two primes has its full length.
        start.set_bit_vartime(bits - 1, true);
        start.set_bit_vartime(bits - 2, true);
        for candidate in SmallFactorsSieve::new(start, width, false).map_err(Fault::internal)? {
            budget.checkpoint()?;
            if is_prime(Flavor::Any, &candidate) {
                return Ok(candidate);
            }
        }
    }
}

pub fn generate(bits: u32, exponent: u32, budget: &dyn Budget) -> Result<Key, Fault> {
    if !MODULUS_BITS.contains(&(bits as usize)) {
        return Err(unsupported_size());
    }
    if exponent < 3 || exponent.is_multiple_of(2) {
        return Err(Fault::new("ERR_OSSL_RSA_BAD_E_VALUE", "The public exponent must be odd and at least 3"));
    }
    loop {
        let p = find_prime(bits.div_ceil(2), budget)?;
        let q = find_prime(bits / 2, budget)?.resize(p.bits_precision());
        // This fails when the exponent has no inverse, which other primes will mend.
        if let Ok(key) = PrivateKey::from_p_q(p, q, u64::from(exponent).into()) {
            return private_parts(&key);
        }
    }
}

fn too_large() -> Fault {
    Fault::new("ERR_OSSL_RSA_DATA_TOO_LARGE_FOR_KEY_SIZE", "data too large for key size")
}

/// Takes a hash, and a salt length if the padding is PSS.
pub fn sign(key: &Key, digest: &[u8], args: &mut Args) -> Result<Vec<u8>, Fault> {
    let (key, hash) = (private_key(key)?, Hash::named(&args.text()?)?);
    let Some(salt) = args.optional(Args::integer::<i32>)? else {
        let too_big = |_| Fault::new("ERR_OSSL_RSA_DIGEST_TOO_BIG_FOR_RSA_KEY", "digest too big for rsa key");
        return key.sign_with_rng(&mut SysRng, (hash.rsa.pkcs1)(), digest).map_err(too_big);
    };
    let encoded_bytes = (key.n().bit_width() as usize - 1).div_ceil(8);
    let longest = encoded_bytes.checked_sub(hash.size + 2).ok_or_else(too_large)?;
    let salt = if salt == SALT_AS_DIGEST { hash.size } else { usize::try_from(salt).unwrap_or(longest) };
    if salt > longest {
        return Err(too_large());
    }
    (hash.rsa.pss_sign)(&key, salt, digest).map_err(Fault::internal)
}

pub fn verify(key: &Key, digest: &[u8], signature: &[u8], args: &mut Args) -> Result<bool, Fault> {
    let (key, hash) = (public_key(key)?, Hash::named(&args.text()?)?);
    let verdict = match args.optional(Args::integer::<i32>)? {
        _ if signature.len() != key.size() => return Ok(false),
        None => key.verify((hash.rsa.pkcs1)(), digest, signature),
        Some(SALT_AS_DIGEST) => (hash.rsa.pss_verify)(&key, Some(hash.size), digest, signature),
        Some(salt) => (hash.rsa.pss_verify)(&key, usize::try_from(salt).ok(), digest, signature),
    };
    Ok(verdict.is_ok())
}

/// RSA with no padding.
fn raw(key: &Key, is_private: bool, data: &[u8]) -> Result<Vec<u8>, Fault> {
    let public = public_key(key)?;
    let input = BoxedUint::from_be_slice(data, public.n_bits_precision()).map_err(|_| too_large())?;
    if input >= *public.n().as_ref() {
        return Err(Fault::new("ERR_OSSL_RSA_DATA_TOO_LARGE_FOR_MODULUS", "data too large for modulus"));
    }
    let output = if is_private {
        hazmat::rsa_decrypt_and_check(&private_key(key)?, Some(&mut SysRng), &input)
    } else {
        hazmat::rsa_encrypt(&public, &input)
    };
    let bytes = output.map_err(Fault::internal)?.to_be_bytes();
    Ok(bytes[bytes.len().saturating_sub(public.size())..].to_vec())
}

/// What is inside a PKCS#1 v1.5 signature block. It is public, so the time that this takes tells nothing.
fn signed_content(block: &[u8]) -> Option<Vec<u8>> {
    const LEAST_FILL: usize = 8;
    let rest = block.strip_prefix(&[0, 1])?;
    let fill = rest.iter().take_while(|byte| **byte == 0xff).count();
    rest[fill..].strip_prefix(&[0]).filter(|_| fill >= LEAST_FILL).map(Vec::from)
}

/// Takes the name of one of Node's four functions, a padding, a key, the data, and OAEP's hash and label.
pub fn crypt(args: &mut Args) -> Result<Vec<u8>, Fault> {
    let (function, padding, key, data) = (args.text()?, args.text()?, Key::read(args)?, args.bytes()?);
    let (hash, label) = (Hash::named(&args.text()?)?, args.optional(Args::bytes)?.unwrap_or_default());
    let public = public_key(&key)?;
    if label.len() > MAX_LABEL_BYTES {
        return Err(over_cap(format!("An OAEP label must not be longer than {MAX_LABEL_BYTES} bytes")));
    }
    let encrypts = function.ends_with("Encrypt");
    if data.len() > public.size() {
        let too_long = Fault::new("ERR_OSSL_RSA_DATA_GREATER_THAN_MOD_LEN", "data greater than mod len");
        return Err(if encrypts { too_large() } else { too_long });
    }
    let bad_padding = || Fault::new("ERR_OSSL_RSA_INVALID_PADDING", "invalid padding");
    match (function.as_str(), padding.as_str()) {
        (_, "none") if encrypts && data.len() < public.size() => {
            Err(Fault::new("ERR_OSSL_RSA_DATA_TOO_SMALL_FOR_KEY_SIZE", "data too small for key size"))
        }
        (_, "none") => raw(&key, function.starts_with("private"), &data),
        ("publicEncrypt", "oaep") => (hash.rsa.oaep_encrypt)(&public, label, &data).map_err(|_| too_large()),
        ("privateDecrypt", "oaep") => (hash.rsa.oaep_decrypt)(&private_key(&key)?, label, &data)
            .map_err(|_| Fault::new("ERR_OSSL_RSA_OAEP_DECODING_ERROR", "oaep decoding error")),
        ("publicEncrypt", "pkcs1") => {
            public.encrypt(&mut SysRng, Pkcs1v15Encrypt, &data).map_err(|_| too_large())
        }
        ("privateDecrypt", "pkcs1") => {
            private_key(&key)?.decrypt_blinded(&mut SysRng, Pkcs1v15Encrypt, &data).map_err(|_| bad_padding())
        }
        ("privateEncrypt", "pkcs1") => private_key(&key)?
            .sign_with_rng(&mut SysRng, Pkcs1v15Sign::new_unprefixed(), &data)
            .map_err(|_| too_large()),
        ("publicDecrypt", "pkcs1") => signed_content(&raw(&key, false, &data)?).ok_or_else(bad_padding),
        _ => Err(Fault::new(
            "ERR_OSSL_ILLEGAL_OR_UNSUPPORTED_PADDING_MODE",
            "illegal or unsupported padding mode",
        )),
    }
}
