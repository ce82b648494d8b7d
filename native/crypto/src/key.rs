//! Asymmetric keys, and the operations that every kind of key shares.

use workcell_ops::Budget;
use workcell_protocol::{Args, Fault, Value};

use crate::curves::Curve;
use crate::rsa;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Rsa,
    Curve(Curve),
}

impl Kind {
    fn named(name: &str) -> Result<Self, Fault> {
        if name == "RSA" { Ok(Self::Rsa) } else { Curve::named(name).map(Self::Curve) }
    }
}

/// A key as the guest holds it.
///
/// | Kind | `public` | `secret`, which is empty in a public key |
/// | --- | --- | --- |
/// | RSA | n, e | d, p, q, dp, dq, qi |
/// | A curve | The point | The scalar or the seed |
pub struct Key {
    pub kind: Kind,
    pub public: Vec<Vec<u8>>,
    pub secret: Vec<Vec<u8>>,
}

pub fn invalid_key(why: impl std::fmt::Display) -> Fault {
    Fault::type_error("ERR_CRYPTO_INVALID_KEYPAIR", format!("Invalid key: {why}"))
}

impl Key {
    pub fn read(args: &mut Args) -> Result<Self, Fault> {
        let mut fields = args.list()?;
        let kind = Kind::named(&fields.text()?)?;
        Ok(Self {
            kind,
            public: fields.list()?.each(Args::bytes)?,
            secret: fields.list()?.each(Args::bytes)?,
        })
    }

    pub fn point(&self) -> Result<&[u8], Fault> {
        self.public.first().map(Vec::as_slice).ok_or_else(|| invalid_key("it has no public part"))
    }

    pub fn scalar(&self) -> Result<&[u8], Fault> {
        self.secret.first().map(Vec::as_slice).ok_or_else(|| invalid_key("it has no private part"))
    }

    /// The same key in its canonical form, if it is sound. A private key on a curve may lack its point.
    pub fn checked(self) -> Result<Self, Fault> {
        let Kind::Curve(curve) = self.kind else { return rsa::checked(&self) };
        let given = self.public.first().map(|point| curve.check_point(point)).transpose()?;
        let Some(scalar) = self.secret.first() else {
            return Ok(Self { public: vec![given.ok_or_else(|| invalid_key("it is empty"))?], ..self });
        };
        let key = curve.key_of(scalar)?;
        if given.is_some_and(|point| key.public != [point]) {
            return Err(invalid_key("its public and private parts do not match"));
        }
        Ok(key)
    }
}

impl From<Key> for Value {
    fn from(key: Key) -> Self {
        let name = match key.kind {
            Kind::Rsa => "RSA",
            Kind::Curve(curve) => curve.name(),
        };
        let list = |parts: Vec<Vec<u8>>| Self::List(parts.into_iter().map(Self::Bytes).collect());
        Self::List(vec![name.into(), list(key.public), list(key.secret)])
    }
}

pub fn generate(args: &mut Args, budget: &dyn Budget) -> Result<Key, Fault> {
    match Kind::named(&args.text()?)? {
        Kind::Rsa => rsa::generate(args.integer()?, args.integer()?, budget),
        Kind::Curve(curve) => curve.generate(budget),
    }
}

/// Takes a key, a digest (for Ed25519, the message), and what the kind of key needs to know of the format.
pub fn sign(args: &mut Args) -> Result<Vec<u8>, Fault> {
    let (key, input) = (Key::read(args)?, args.bytes()?);
    match key.kind {
        Kind::Rsa => rsa::sign(&key, &input, args),
        Kind::Curve(curve) => curve.sign(key.scalar()?, &input, args.flag()),
    }
}

/// Takes a signature, then what `sign` takes.
pub fn verify(args: &mut Args) -> Result<bool, Fault> {
    let (signature, key, input) = (args.bytes()?, Key::read(args)?, args.bytes()?);
    match key.kind {
        Kind::Rsa => rsa::verify(&key, &input, &signature, args),
        Kind::Curve(curve) => curve.verify(key.point()?, &input, &signature, args.flag()),
    }
}

pub fn agree(args: &mut Args) -> Result<Vec<u8>, Fault> {
    let (ours, theirs) = (Key::read(args)?, Key::read(args)?);
    match ours.kind {
        Kind::Curve(curve) if ours.kind == theirs.kind => curve.agree(ours.scalar()?, theirs.point()?),
        _ => Err(Fault::new("ERR_OSSL_MISMATCHING_DOMAIN_PARAMETERS", "The keys are not on the same curve")),
    }
}
