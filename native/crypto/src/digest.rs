//! Hashes and HMAC. All that is generic over the hash is instantiated here, once, behind function pointers.

use digest::common::BlockSizeUser;
use digest::const_oid::AssociatedOid;
use digest::{Digest, ExtendableOutput, FixedOutput, FixedOutputReset, KeyInit, XofReader};
use hmac::{Hmac, SimpleHmac};
use workcell_ops::{Budget, Context};
use workcell_protocol::{Args, Fault};

use crate::{SLICE_BYTES, kdf, rsa};

/// More than the state of any hash or HMAC takes.
const STATE_BYTES: usize = 640;

/// A hash or an HMAC that is under way.
trait State {
    fn absorb(&mut self, data: &[u8]);
    fn fork(&self) -> Box<dyn State>;
    /// Only an extendable output heeds `length`.
    fn output(&self, length: usize, budget: &dyn Budget) -> Result<Vec<u8>, Fault>;
}

struct Fixed<T>(T);

impl<T: FixedOutput + Clone + 'static> State for Fixed<T> {
    fn absorb(&mut self, data: &[u8]) {
        self.0.update(data);
    }

    fn fork(&self) -> Box<dyn State> {
        Box::new(Self(self.0.clone()))
    }

    fn output(&self, _: usize, _: &dyn Budget) -> Result<Vec<u8>, Fault> {
        Ok(self.0.clone().finalize_fixed().to_vec())
    }
}

struct Extendable<T>(T);

impl<T: ExtendableOutput + Clone + 'static> State for Extendable<T> {
    fn absorb(&mut self, data: &[u8]) {
        self.0.update(data);
    }

    fn fork(&self) -> Box<dyn State> {
        Box::new(Self(self.0.clone()))
    }

    fn output(&self, length: usize, budget: &dyn Budget) -> Result<Vec<u8>, Fault> {
        let _memory = budget.reserve(length)?;
        let (mut reader, mut output) = (self.0.clone().finalize_xof(), vec![0; length]);
        for slice in output.chunks_mut(SLICE_BYTES) {
            budget.checkpoint()?;
            reader.read(slice);
        }
        Ok(output)
    }
}

type Pbkdf2 = fn(&[u8], &[u8], u32, &mut [u8], &dyn Budget) -> Result<(), Fault>;
type Expand = fn(&[u8], &[u8], &mut [u8]) -> Option<()>;
type NewMac = fn(&[u8]) -> Result<Box<dyn State>, Fault>;

/// A hash of fixed length, and what is built on it.
pub struct Hash {
    pub size: usize,
    block_size: usize,
    plain: fn() -> Box<dyn State>,
    keyed: NewMac,
    pub pbkdf2: Pbkdf2,
    pub hkdf_expand: Expand,
    pub rsa: rsa::Paddings,
}

impl Hash {
    fn of<D, Mac>() -> Self
    where
        D: Digest + FixedOutputReset + BlockSizeUser + AssociatedOid + Clone + 'static,
        Mac: KeyInit + FixedOutput + Clone + 'static,
    {
        Self {
            size: <D as Digest>::output_size(),
            block_size: D::block_size(),
            plain: || Box::new(Fixed(D::new())),
            keyed: |key| Ok(Box::new(Fixed(Mac::new_from_slice(key).map_err(Fault::internal)?))),
            pbkdf2: kdf::pbkdf2_rounds::<Mac>,
            hkdf_expand: |key, info, output| {
                hkdf::SimpleHkdf::<D>::from_prk(key).ok()?.expand(info, output).ok()
            },
            rsa: rsa::Paddings::of::<D>(),
        }
    }

    pub fn named(name: &str) -> Result<Self, Fault> {
        macro_rules! hash {
            ($mac:ident, $digest:ty) => {
                Self::of::<$digest, $mac<$digest>>()
            };
        }
        Ok(match name {
            "md5" => hash!(Hmac, md5::Md5),
            "ripemd160" => hash!(Hmac, ripemd::Ripemd160),
            "sha1" => hash!(Hmac, sha1::Sha1),
            "sha224" => hash!(Hmac, sha2::Sha224),
            "sha256" => hash!(Hmac, sha2::Sha256),
            "sha384" => hash!(Hmac, sha2::Sha384),
            "sha512" => hash!(Hmac, sha2::Sha512),
            "sha512-224" => hash!(Hmac, sha2::Sha512_224),
            "sha512-256" => hash!(Hmac, sha2::Sha512_256),
            "sha3-224" => hash!(SimpleHmac, sha3::Sha3_224),
            "sha3-256" => hash!(SimpleHmac, sha3::Sha3_256),
            "sha3-384" => hash!(SimpleHmac, sha3::Sha3_384),
            "sha3-512" => hash!(SimpleHmac, sha3::Sha3_512),
            _ => {
                return Err(Fault::type_error(
                    "ERR_CRYPTO_INVALID_DIGEST",
                    format!("Invalid digest: {name}"),
                ));
            }
        })
    }

    /// HMAC stands a long key's hash in for it. Doing that here lets the work be stopped.
    pub fn shorten_key(&self, key: Vec<u8>, budget: &dyn Budget) -> Result<Vec<u8>, Fault> {
        if key.len() <= self.block_size {
            return Ok(key);
        }
        let mut state = (self.plain)();
        in_slices(&key, budget, &mut |slice| state.absorb(slice))?;
        state.output(0, budget)
    }

    pub fn hmac(&self, key: Vec<u8>, data: &[u8], budget: &dyn Budget) -> Result<Vec<u8>, Fault> {
        let mut state = (self.keyed)(&self.shorten_key(key, budget)?)?;
        in_slices(data, budget, &mut |slice| state.absorb(slice))?;
        state.output(0, budget)
    }
}

pub fn in_slices(data: &[u8], budget: &dyn Budget, absorb: &mut dyn FnMut(&[u8])) -> Result<(), Fault> {
    data.chunks(SLICE_BYTES).try_for_each(|slice| budget.checkpoint().map(|()| absorb(slice)))
}

/// Takes a name, and a key for HMAC.
fn begin(args: &mut Args, budget: &dyn Budget) -> Result<Box<dyn State>, Fault> {
    match (args.text()?.as_str(), args.optional(Args::bytes)?) {
        ("shake128", None) => Ok(Box::new(Extendable(shake::Shake128::default()))),
        ("shake256", None) => Ok(Box::new(Extendable(shake::Shake256::default()))),
        (name, None) => Ok((Hash::named(name)?.plain)()),
        (name, Some(key)) => {
            let hash = Hash::named(name)?;
            (hash.keyed)(&hash.shorten_key(key, budget)?)
        }
    }
}

fn absorb_list(state: &mut dyn State, args: &mut Args, budget: &dyn Budget) -> Result<(), Fault> {
    let chunks = args.list()?.each(Args::bytes)?;
    chunks.iter().try_for_each(|chunk| in_slices(chunk, budget, &mut |slice| state.absorb(slice)))
}

fn keep(state: Box<dyn State>, context: &mut Context<'_>) -> Result<u32, Fault> {
    context.open(state, STATE_BYTES)
}

fn kept<'a>(id: u32, context: &'a mut Context<'_>) -> Result<&'a mut dyn State, Fault> {
    Ok(context.get::<Box<dyn State>>(id)?.as_mut())
}

pub fn at_once(args: &mut Args, budget: &dyn Budget) -> Result<Vec<u8>, Fault> {
    let mut state = begin(args, budget)?;
    absorb_list(state.as_mut(), args, budget)?;
    state.output(args.integer()?, budget)
}

pub fn open(args: &mut Args, context: &mut Context<'_>) -> Result<u32, Fault> {
    keep(begin(args, context.budget)?, context)
}

pub fn update(args: &mut Args, context: &mut Context<'_>) -> Result<(), Fault> {
    let budget = context.budget;
    absorb_list(kept(args.integer()?, context)?, args, budget)
}

pub fn copy(args: &mut Args, context: &mut Context<'_>) -> Result<u32, Fault> {
    keep(kept(args.integer()?, context)?.fork(), context)
}

pub fn finish(args: &mut Args, context: &mut Context<'_>) -> Result<Vec<u8>, Fault> {
    let (id, budget) = (args.integer()?, context.budget);
    let output = kept(id, context)?.output(args.integer()?, budget);
    context.close(id);
    output
}
