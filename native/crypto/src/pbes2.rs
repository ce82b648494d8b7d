//! PKCS#8 under a passphrase: PBKDF2 and AES-CBC. The `pkcs5` crate would run a key's rounds with no checkpoint.

use pkcs8::ObjectIdentifier;
use pkcs8::der::asn1::AnyRef;
use pkcs8::der::{Encode, Tag, Tagged};
use workcell_ops::Budget;
use workcell_protocol::{Args, Fault};

use crate::aes::{self, BLOCK_BYTES};
use crate::der::{malformed, members, octets, oid, to_der, unsupported};
use crate::digest::Hash;
use crate::{kdf, random};

const PBES2: ObjectIdentifier = oid("1.2.840.113549.1.5.13");
const PBKDF2: ObjectIdentifier = oid("1.2.840.113549.1.5.12");
const HMAC_SHA256: ObjectIdentifier = oid("1.2.840.113549.2.9");
const HASHES: [(ObjectIdentifier, &str); 5] = [
    (oid("1.2.840.113549.2.7"), "sha1"),
    (oid("1.2.840.113549.2.8"), "sha224"),
    (HMAC_SHA256, "sha256"),
    (oid("1.2.840.113549.2.10"), "sha384"),
    (oid("1.2.840.113549.2.11"), "sha512"),
];
/// AES-CBC, with the length of its key.
const CIPHERS: [(ObjectIdentifier, usize); 3] = [
    (oid("2.16.840.1.101.3.4.1.2"), 16),
    (oid("2.16.840.1.101.3.4.1.22"), 24),
    (oid("2.16.840.1.101.3.4.1.42"), 32),
];
/// What Node uses.
const ROUNDS: u32 = 2048;

fn sequence(members: &[Vec<u8>]) -> Result<Vec<u8>, Fault> {
    AnyRef::new(Tag::Sequence, &members.concat()).and_then(|value| value.to_der()).map_err(malformed)
}

fn pair(der: &[u8]) -> Result<[AnyRef<'_>; 2], Fault> {
    members(der)?.try_into().map_err(|_| malformed("it is not an encrypted PKCS#8 key"))
}

/// Looks an algorithm identifier up in `known`, and gives what it finds with the encoded parameters.
fn identify<T: Copy>(identifier: AnyRef<'_>, known: &[(ObjectIdentifier, T)]) -> Result<(T, Vec<u8>), Fault> {
    let identifier: pkcs8::spki::AlgorithmIdentifierRef<'_> = identifier.decode_as().map_err(malformed)?;
    let found =
        known.iter().find(|(oid, _)| *oid == identifier.oid).ok_or_else(|| unsupported(identifier.oid))?;
    Ok((found.1, to_der(&identifier.parameters.unwrap_or(AnyRef::NULL))?))
}

/// Takes a key in PKCS#8, a passphrase and the length of the AES key.
pub fn seal(args: &mut Args, budget: &dyn Budget) -> Result<Vec<u8>, Fault> {
    let (mut data, passphrase, key_bytes) = (args.bytes()?, args.bytes()?, args.integer()?);
    let cipher =
        CIPHERS.iter().find(|cipher| cipher.1 == key_bytes).ok_or_else(|| malformed("unknown cipher"))?;
    let (salt, iv) = (random(BLOCK_BYTES, budget)?, random(BLOCK_BYTES, budget)?);
    let key = kdf::stretch(&Hash::named("sha256")?, passphrase, &salt, ROUNDS, key_bytes, budget)?;
    let padding = BLOCK_BYTES - data.len() % BLOCK_BYTES;
    data.resize(data.len() + padding, u8::try_from(padding).map_err(Fault::internal)?);
    aes::chain(&key, Some(aes::block(&iv)?), true, &mut data, budget)?;

    let identifier = |oid: ObjectIdentifier, parameters| sequence(&[to_der(&oid)?, parameters]);
    let hash = identifier(HMAC_SHA256, to_der(&AnyRef::NULL)?)?;
    let derivation = identifier(PBKDF2, sequence(&[to_der(&octets(&salt)?)?, to_der(&ROUNDS)?, hash])?)?;
    let encryption = identifier(cipher.0, to_der(&octets(&iv)?)?)?;
    sequence(&[identifier(PBES2, sequence(&[derivation, encryption])?)?, to_der(&octets(&data)?)?])
}

/// Gives the key in PKCS#8, still followed by its padding, or noise if the passphrase is wrong.
pub fn unseal(args: &mut Args, budget: &dyn Budget) -> Result<Vec<u8>, Fault> {
    let (sealed, passphrase) = (args.bytes()?, args.bytes()?);
    let [scheme, data] = pair(&sealed)?;
    let ((), scheme) = identify(scheme, &[(PBES2, ())])?;
    let [derivation, encryption] = pair(&scheme)?;
    let ((), derivation) = identify(derivation, &[(PBKDF2, ())])?;
    let (key_bytes, iv) = identify(encryption, &CIPHERS)?;
    let iv = aes::block(iv.get(2..).unwrap_or_default())?;

    let settings = members(&derivation)?;
    let [salt, rounds, options @ ..] = settings.as_slice() else { return Err(malformed("it has no salt")) };
    let hash = match options.iter().find(|option| option.tag() == Tag::Sequence) {
        Some(identifier) => identify(*identifier, &HASHES)?.0,
        None => "sha1",
    };
    let rounds = rounds.decode_as().map_err(malformed)?;
    let key = kdf::stretch(&Hash::named(hash)?, passphrase, salt.value(), rounds, key_bytes, budget)?;
    let mut data = data.value().to_vec();
    aes::chain(&key, Some(iv), false, &mut data, budget)?;
    Ok(data)
}
