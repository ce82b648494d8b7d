//! AES in the modes that have no state but what the guest passes in.

use aes::cipher::{
    BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, InnerIvInit, KeyInit,
    StreamCipher, StreamCipherSeek,
};
use workcell_ops::Budget;
use workcell_protocol::{Args, Fault};

use crate::{SLICE_BYTES, over_cap};

pub type Block = aes::Block;
pub const BLOCK_BYTES: usize = 16;

/// Key wrapping cannot be interrupted.
const MAX_WRAPPED_BYTES: usize = 1 << 20;

/// Evaluates `$body` with `$cipher` bound to the AES that suits the length of `$key`.
macro_rules! with_aes {
    ($key:expr, |$cipher:ident| $body:expr) => {
        if let Ok($cipher) = aes::Aes128::new_from_slice($key) {
            $body
        } else if let Ok($cipher) = aes::Aes192::new_from_slice($key) {
            $body
        } else if let Ok($cipher) = aes::Aes256::new_from_slice($key) {
            $body
        } else {
            Err(Fault::range_error("ERR_CRYPTO_INVALID_KEYLEN", "Invalid key length"))
        }
    };
}

pub fn block(bytes: &[u8]) -> Result<Block, Fault> {
    Block::try_from(bytes)
        .map_err(|_| Fault::type_error("ERR_CRYPTO_INVALID_IV", "Invalid initialization vector"))
}

fn each_slice(data: &mut [u8], budget: &dyn Budget, work: &mut dyn FnMut(&mut [Block])) -> Result<(), Fault> {
    data.chunks_mut(SLICE_BYTES)
        .try_for_each(|slice| budget.checkpoint().map(|()| work(Block::slice_as_chunks_mut(slice).0)))
}

pub fn encrypt_block(key: &[u8], mut block: Block) -> Result<Block, Fault> {
    with_aes!(key, |cipher| {
        cipher.encrypt_block(&mut block);
        Ok(block)
    })
}

/// CBC over whole blocks, or ECB if there is no `iv`.
pub fn chain(
    key: &[u8],
    iv: Option<Block>,
    encrypts: bool,
    data: &mut [u8],
    budget: &dyn Budget,
) -> Result<(), Fault> {
    if !data.len().is_multiple_of(BLOCK_BYTES) {
        return Err(Fault::new("ERR_OSSL_WRONG_FINAL_BLOCK_LENGTH", "wrong final block length"));
    }
    with_aes!(key, |cipher| match (iv, encrypts) {
        (None, true) => each_slice(data, budget, &mut |blocks| cipher.encrypt_blocks(blocks)),
        (None, false) => each_slice(data, budget, &mut |blocks| cipher.decrypt_blocks(blocks)),
        (Some(iv), true) => {
            let mut mode = cbc::Encryptor::inner_iv_init(cipher, &iv);
            each_slice(data, budget, &mut |blocks| mode.encrypt_blocks(blocks))
        }
        (Some(iv), false) => {
            let mut mode = cbc::Decryptor::inner_iv_init(cipher, &iv);
            each_slice(data, budget, &mut |blocks| mode.decrypt_blocks(blocks))
        }
    })
}

/// Applies the key stream from byte `position` on. `Width` says how much of the block counts up.
pub fn count<Width: ctr::CtrFlavor<aes::cipher::consts::U16>>(
    key: &[u8],
    counter: &Block,
    position: u64,
    data: &mut [u8],
    budget: &dyn Budget,
) -> Result<(), Fault> {
    let too_long = |_| Fault::range_error("ERR_CRYPTO_INVALID_MESSAGELEN", "Invalid message length");
    with_aes!(key, |cipher| {
        let core = ctr::CtrCore::<_, Width>::inner_iv_init(cipher, counter);
        let mut stream = aes::cipher::StreamCipherCoreWrapper::from_core(core);
        stream.try_seek(position).map_err(too_long)?;
        data.chunks_mut(SLICE_BYTES).try_for_each(|slice| {
            budget.checkpoint()?;
            stream.try_apply_keystream(slice).map_err(too_long)
        })
    })
}

pub fn blocks(args: &mut Args, budget: &dyn Budget) -> Result<Vec<u8>, Fault> {
    let (key, iv) = (args.bytes()?, args.optional(|args| block(&args.bytes()?))?);
    let (encrypts, mut data) = (args.flag(), args.bytes()?);
    let _memory = budget.reserve(data.len())?;
    chain(&key, iv, encrypts, &mut data, budget)?;
    Ok(data)
}

pub fn ctr(args: &mut Args, budget: &dyn Budget) -> Result<Vec<u8>, Fault> {
    let (key, counter) = (args.bytes()?, block(&args.bytes()?)?);
    let (position, mut data) = (args.integer()?, args.bytes()?);
    let _memory = budget.reserve(data.len())?;
    count::<ctr::flavors::Ctr128BE>(&key, &counter, position, &mut data, budget)?;
    Ok(data)
}

pub fn wrap(args: &mut Args, budget: &dyn Budget) -> Result<Vec<u8>, Fault> {
    use aes::cipher::common::InnerInit;
    const CHECK_BYTES: usize = 8;
    let (key, wraps, data) = (args.bytes()?, args.flag(), args.bytes()?);
    if !(BLOCK_BYTES..=MAX_WRAPPED_BYTES).contains(&data.len()) {
        return Err(over_cap(format!("AES-KW takes {BLOCK_BYTES} to {MAX_WRAPPED_BYTES} bytes")));
    }
    let _memory = budget.reserve(2 * data.len())?;
    let mut output = vec![0; data.len() + CHECK_BYTES];
    with_aes!(&key, |cipher| {
        let wrapper = aes_kw::AesKw::inner_init(cipher);
        let result =
            if wraps { wrapper.wrap_key(&data, &mut output) } else { wrapper.unwrap_key(&data, &mut output) };
        result
            .map(<[u8]>::to_vec)
            .map_err(|error| Fault::new("ERR_CRYPTO_OPERATION_FAILED", error.to_string()))
    })
}
