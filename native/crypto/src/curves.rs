//! Signatures and key agreement on the NIST curves and on Curve25519.

use ecdsa::elliptic_curve::sec1::ToSec1Point;
use ecdsa::signature::hazmat::{PrehashVerifier, RandomizedPrehashSigner};
use ed25519_dalek::{Signer, Verifier};
use getrandom::SysRng;
use workcell_ops::Budget;
use workcell_protocol::Fault;

use crate::key::{Key, Kind, invalid_key};
use crate::{over_cap, random};

/// Ed25519 hashes its message in a call that cannot be interrupted.
const MAX_ED25519_MESSAGE_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Curve {
    P256,
    P384,
    P521,
    Ed25519,
    X25519,
}

/// A `match` on a curve, whose first arm is repeated for each NIST curve with `$nist` naming its crate.
macro_rules! by_curve {
    ($curve:expr, $nist:ident => $body:expr, $($others:tt)*) => {
        match $curve {
            Curve::P256 => { use p256 as $nist; $body }
            Curve::P384 => { use p384 as $nist; $body }
            Curve::P521 => { use p521 as $nist; $body }
            $($others)*
        }
    };
}

fn bad_point<Cause>(_: Cause) -> Fault {
    invalid_key("the public part is not a point on the curve")
}

fn bad_scalar<Cause>(_: Cause) -> Fault {
    invalid_key("the private part does not suit the curve")
}

fn wrong_operation() -> Fault {
    let message = "The operation is not supported for this type of key";
    Fault::new("ERR_OSSL_EVP_OPERATION_NOT_SUPPORTED_FOR_THIS_KEYTYPE", message)
}

fn ed25519_key(seed: &[u8]) -> Result<ed25519_dalek::SigningKey, Fault> {
    seed.try_into().map_err(bad_scalar)
}

fn ed25519_message(message: &[u8]) -> Result<&[u8], Fault> {
    if message.len() > MAX_ED25519_MESSAGE_BYTES {
        return Err(over_cap(format!(
            "Ed25519 takes at most {MAX_ED25519_MESSAGE_BYTES} bytes in this runtime"
        )));
    }
    Ok(message)
}

fn x25519(scalar: &[u8], point: &[u8]) -> Result<Vec<u8>, Fault> {
    let (scalar, point) = (scalar.try_into().map_err(bad_scalar)?, point.try_into().map_err(bad_point)?);
    Ok(x25519_dalek::x25519(scalar, point).to_vec())
}

impl Curve {
    pub const ALL: [Self; 5] = [Self::P256, Self::P384, Self::P521, Self::Ed25519, Self::X25519];

    /// Its name in a JWK.
    pub fn name(self) -> &'static str {
        match self {
            Self::P256 => "P-256",
            Self::P384 => "P-384",
            Self::P521 => "P-521",
            Self::Ed25519 => "Ed25519",
            Self::X25519 => "X25519",
        }
    }

    pub fn named(name: &str) -> Result<Self, Fault> {
        let curve = Self::ALL.into_iter().find(|curve| curve.name() == name);
        curve.ok_or_else(|| Fault::type_error("ERR_CRYPTO_INVALID_CURVE", "Invalid EC curve name"))
    }

    pub fn is_nist(self) -> bool {
        !matches!(self, Self::Ed25519 | Self::X25519)
    }

    fn scalar_bytes(self) -> usize {
        match self {
            Self::P384 => 48,
            Self::P521 => 66,
            _ => 32,
        }
    }

    /// Gives the point uncompressed.
    pub fn check_point(self, point: &[u8]) -> Result<Vec<u8>, Fault> {
        by_curve!(self,
            nist => {
                let key = nist::PublicKey::from_sec1_bytes(point).map_err(bad_point)?;
                Ok(key.to_sec1_point(false).as_bytes().to_vec())
            },
            _ => <[u8; 32]>::try_from(point).map(Vec::from).map_err(bad_point),
        )
    }

    pub fn key_of(self, scalar: &[u8]) -> Result<Key, Fault> {
        let mut scalar = scalar.to_vec();
        if self.is_nist() {
            // It is a number, which may come with too few leading zeros or too many.
            let zeros = scalar.iter().take_while(|byte| **byte == 0).count();
            let padding =
                self.scalar_bytes().checked_sub(scalar.len() - zeros).ok_or_else(|| bad_scalar(()))?;
            scalar.splice(..zeros, vec![0; padding]);
        }
        let point = by_curve!(self,
            nist => {
                let key = nist::SecretKey::from_slice(&scalar).map_err(bad_scalar)?;
                key.public_key().to_sec1_point(false).as_bytes().to_vec()
            },
            Self::Ed25519 => ed25519_key(&scalar)?.verifying_key().to_bytes().to_vec(),
            Self::X25519 => x25519(&scalar, &x25519_dalek::X25519_BASEPOINT_BYTES)?,
        );
        Ok(Key { kind: Kind::Curve(self), public: vec![point], secret: vec![scalar] })
    }

    pub fn generate(self, budget: &dyn Budget) -> Result<Key, Fault> {
        use ecdsa::elliptic_curve::Generate;
        self.key_of(&by_curve!(self,
            nist => nist::SecretKey::try_generate_from_rng(&mut SysRng).map_err(Fault::internal)?.to_bytes().to_vec(),
            _ => random(self.scalar_bytes(), budget)?,
        ))
    }

    pub fn sign(self, scalar: &[u8], input: &[u8], is_der: bool) -> Result<Vec<u8>, Fault> {
        by_curve!(self,
            nist => {
                let key = nist::ecdsa::SigningKey::from_slice(scalar).map_err(bad_scalar)?;
                let signature: nist::ecdsa::Signature =
                    key.sign_prehash_with_rng(&mut SysRng, input).map_err(Fault::internal)?;
                Ok(if is_der { signature.to_der().as_bytes().to_vec() } else { signature.to_bytes().to_vec() })
            },
            Self::Ed25519 => Ok(ed25519_key(scalar)?.sign(ed25519_message(input)?).to_bytes().to_vec()),
            Self::X25519 => Err(wrong_operation()),
        )
    }

    pub fn verify(self, point: &[u8], input: &[u8], signature: &[u8], is_der: bool) -> Result<bool, Fault> {
        let verdict = by_curve!(self,
            nist => {
                use nist::ecdsa::{Signature, VerifyingKey};
                let key = VerifyingKey::from_sec1_bytes(point).map_err(bad_point)?;
                let parsed = if is_der { Signature::from_der(signature) } else { Signature::from_slice(signature) };
                parsed.and_then(|signature| key.verify_prehash(input, &signature))
            },
            Self::Ed25519 => {
                let message = ed25519_message(input)?;
                ed25519_dalek::VerifyingKey::try_from(point)
                    .and_then(|key| key.verify(message, &ed25519_dalek::Signature::from_slice(signature)?))
            }
            Self::X25519 => return Err(wrong_operation()),
        );
        Ok(verdict.is_ok())
    }

    pub fn agree(self, scalar: &[u8], point: &[u8]) -> Result<Vec<u8>, Fault> {
        by_curve!(self,
            nist => {
                let ours = nist::SecretKey::from_slice(scalar).map_err(bad_scalar)?;
                let theirs = nist::PublicKey::from_sec1_bytes(point).map_err(bad_point)?;
                Ok(ours.diffie_hellman(&theirs).raw_secret_bytes().to_vec())
            },
            Self::X25519 => {
                let secret = x25519(scalar, point)?;
                if secret.iter().fold(0, |bits, byte| bits | byte) == 0 {
                    return Err(Fault::new("ERR_OSSL_FAILED_DURING_DERIVATION", "The public key has a small order"));
                }
                Ok(secret)
            }
            Self::Ed25519 => Err(wrong_operation()),
        )
    }
}
