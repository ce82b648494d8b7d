//! AES-GCM as a stream. The `aes-gcm` crate wants the whole message, so its two parts are joined here.

use ghash::GHash;
use ghash::universal_hash::UniversalHash;
use workcell_ops::Budget;
use workcell_protocol::{Args, Fault, Value};

use crate::aes::{self, BLOCK_BYTES, Block};
use crate::digest::in_slices;

/// What the guest keeps between two calls.
#[derive(Default)]
struct Gcm {
    key: Vec<u8>,
    first_counter: Block,
    /// GHASH of the whole blocks so far.
    sum: Block,
    /// The start of a block that is yet to be hashed.
    partial: Vec<u8>,
    associated_bytes: u64,
    text_bytes: u64,
}

impl Gcm {
    fn read(args: &mut Args) -> Result<Self, Fault> {
        let mut fields = args.list()?;
        Ok(Self {
            key: fields.bytes()?,
            first_counter: aes::block(&fields.bytes()?)?,
            sum: aes::block(&fields.bytes()?)?,
            partial: fields.bytes()?,
            associated_bytes: fields.integer()?,
            text_bytes: fields.integer()?,
        })
    }

    fn into_value(self) -> Value {
        let bytes = [self.key, self.first_counter.to_vec(), self.sum.to_vec(), self.partial].map(Value::from);
        let counts = [self.associated_bytes, self.text_bytes].map(Value::count);
        Value::List(bytes.into_iter().chain(counts).collect())
    }

    fn hash_key(&self) -> Result<Block, Fault> {
        aes::encrypt_block(&self.key, Block::default())
    }

    /// Hashes the first `length` bytes of `partial`, padded to whole blocks.
    fn hash_partial(&mut self, hash_key: &Block, length: usize) {
        if length == 0 {
            return;
        }
        let mut blocks: Vec<u8> = self.partial.drain(..length).collect();
        blocks.resize(length.next_multiple_of(BLOCK_BYTES), 0);
        // GHASH adds each block to its sum, so a new one resumes if the old sum is added to its first block.
        blocks.iter_mut().zip(&self.sum).for_each(|(byte, sum)| *byte ^= sum);
        let mut ghash = GHash::new(hash_key);
        ghash.update_padded(&blocks);
        self.sum = ghash.finalize();
    }

    fn absorb(&mut self, data: &[u8], budget: &dyn Budget) -> Result<(), Fault> {
        let hash_key = self.hash_key()?;
        in_slices(data, budget, &mut |slice| {
            self.partial.extend_from_slice(slice);
            self.hash_partial(&hash_key, self.partial.len() / BLOCK_BYTES * BLOCK_BYTES);
        })
    }

    fn pad(&mut self) {
        self.partial.resize(self.partial.len().next_multiple_of(BLOCK_BYTES), 0);
    }

    /// Ends the hash with the two lengths, in bits.
    fn close(&mut self, first_bytes: u64, second_bytes: u64) -> Result<Block, Fault> {
        self.pad();
        for bytes in [first_bytes, second_bytes] {
            self.partial.extend(bytes.wrapping_mul(8).to_be_bytes());
        }
        self.hash_partial(&self.hash_key()?, self.partial.len());
        Ok(std::mem::take(&mut self.sum))
    }
}

pub fn start(args: &mut Args, budget: &dyn Budget) -> Result<Value, Fault> {
    const PLAIN_IV_BYTES: usize = 12;
    let (mut gcm, iv) = (Gcm { key: args.bytes()?, ..Gcm::default() }, args.bytes()?);
    gcm.first_counter = if iv.len() == PLAIN_IV_BYTES {
        aes::block(&[iv.as_slice(), &1u32.to_be_bytes()].concat())?
    } else {
        gcm.absorb(&iv, budget)?;
        gcm.close(0, iv.len() as u64)?
    };
    Ok(gcm.into_value())
}

/// Gives the next state and the output. The step is "associate", "encrypt" or "decrypt".
pub fn update(args: &mut Args, budget: &dyn Budget) -> Result<Value, Fault> {
    let (mut gcm, step, mut data) = (Gcm::read(args)?, args.text()?, args.bytes()?);
    let _memory = budget.reserve(data.len())?;
    if step == "associate" {
        gcm.absorb(&data, budget)?;
        gcm.associated_bytes += data.len() as u64;
        return Ok(vec![gcm.into_value()].into());
    }
    if gcm.text_bytes == 0 {
        gcm.pad();
    }
    if step == "decrypt" {
        gcm.absorb(&data, budget)?;
    }
    // The first block of the key stream is kept for the tag.
    let position = gcm.text_bytes + BLOCK_BYTES as u64;
    aes::count::<ctr::flavors::Ctr32BE>(&gcm.key, &gcm.first_counter, position, &mut data, budget)?;
    if step == "encrypt" {
        gcm.absorb(&data, budget)?;
    }
    gcm.text_bytes += data.len() as u64;
    Ok(vec![gcm.into_value(), data.into()].into())
}

pub fn tag(args: &mut Args) -> Result<Vec<u8>, Fault> {
    let mut gcm = Gcm::read(args)?;
    let sum = gcm.close(gcm.associated_bytes, gcm.text_bytes)?;
    let mask = aes::encrypt_block(&gcm.key, gcm.first_counter)?;
    Ok(sum.iter().zip(&mask).map(|(sum, mask)| sum ^ mask).collect())
}
