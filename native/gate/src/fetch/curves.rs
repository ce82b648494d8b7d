//! What Node's TLS has and ring lacks: the curve P-521, and ECDSA with SHA-512.
#![expect(deprecated, reason = "ring has no post-quantum key exchange, but the alternative is slow to build")]

use std::sync::LazyLock;

use p521::ecdsa::signature::hazmat::PrehashVerifier;
use p521::{PublicKey, SecretKey};
use sha2::{Digest, Sha256, Sha384, Sha512};
use tokio_rustls::rustls::crypto::{
    ActiveKeyExchange, CryptoProvider, SharedSecret, SupportedKxGroup, WebPkiSupportedAlgorithms, ring,
};
use tokio_rustls::rustls::pki_types::{
    AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm, alg_id,
};
use tokio_rustls::rustls::{Error, NamedGroup, PeerMisbehaved, SignatureScheme};

type Algorithm = &'static dyn SignatureVerificationAlgorithm;
/// Takes a key, a message and a signature.
type Verify = fn(&[u8], &[u8], &[u8]) -> p521::ecdsa::signature::Result<()>;

#[derive(Debug)]
struct Ecdsa {
    curve: AlgorithmIdentifier,
    hash: AlgorithmIdentifier,
    verify: Verify,
}

macro_rules! ecdsa {
    ($curve:ident, $curve_id:ident, $hash:ident, $hash_id:ident) => {
        &Ecdsa {
            curve: alg_id::$curve_id,
            hash: alg_id::$hash_id,
            verify: |key, message, signature| {
                let signature = $curve::ecdsa::Signature::from_der(signature)?;
                $curve::ecdsa::VerifyingKey::from_sec1_bytes(key)?
                    .verify_prehash(&$hash::digest(message), &signature)
            },
        }
    };
}

/// TLS 1.3 takes only the first. In TLS 1.2 a scheme names the hash, and goes with any curve.
static WITH_SHA512: [Algorithm; 3] = [
    ecdsa!(p521, ECDSA_P521, Sha512, ECDSA_SHA512),
    ecdsa!(p384, ECDSA_P384, Sha512, ECDSA_SHA512),
    ecdsa!(p256, ECDSA_P256, Sha512, ECDSA_SHA512),
];
static P521_SHA384: Algorithm = ecdsa!(p521, ECDSA_P521, Sha384, ECDSA_SHA384);
static P521_SHA256: Algorithm = ecdsa!(p521, ECDSA_P521, Sha256, ECDSA_SHA256);

impl SignatureVerificationAlgorithm for Ecdsa {
    fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        (self.verify)(key, message, signature).map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.curve
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.hash
    }
}

/// rustls wants tables that last for good, so they are made once.
static SIGNATURES: LazyLock<WebPkiSupportedAlgorithms> = LazyLock::new(|| {
    let WebPkiSupportedAlgorithms { all, mapping } =
        ring::default_provider().signature_verification_algorithms;
    let widen = |&(scheme, algorithms): &(SignatureScheme, &'static [Algorithm])| match scheme {
        SignatureScheme::ECDSA_NISTP256_SHA256 => (scheme, &*[algorithms, &[P521_SHA256]].concat().leak()),
        SignatureScheme::ECDSA_NISTP384_SHA384 => (scheme, &*[algorithms, &[P521_SHA384]].concat().leak()),
        _ => (scheme, algorithms),
    };
    let added = (SignatureScheme::ECDSA_NISTP521_SHA512, &WITH_SHA512[..]);
    WebPkiSupportedAlgorithms {
        all: [all, &WITH_SHA512, &[P521_SHA384, P521_SHA256]].concat().leak(),
        mapping: mapping.iter().map(widen).chain([added]).collect::<Vec<_>>().leak(),
    }
});

/// A TLS 1.2 server uses a certificate only if the client offers its curve for key exchange too.
#[derive(Debug)]
struct P521Group;

struct P521Exchange {
    secret: SecretKey,
    share: Box<[u8]>,
}

impl SupportedKxGroup for P521Group {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        let secret =
            <SecretKey as p521::elliptic_curve::Generate>::try_generate_from_rng(&mut getrandom::SysRng)
                .map_err(|_| Error::FailedToGetRandomBytes)?;
        Ok(Box::new(P521Exchange { share: secret.public_key().to_sec1_bytes(), secret }))
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
}

impl ActiveKeyExchange for P521Exchange {
    fn complete(self: Box<Self>, peer: &[u8]) -> Result<SharedSecret, Error> {
        // TLS allows only uncompressed points, as ours is.
        let peer = PublicKey::from_sec1_bytes(peer).ok().filter(|_| peer.len() == self.share.len());
        let peer = peer.ok_or(PeerMisbehaved::InvalidKeyShare)?;
        let shared = p521::ecdh::diffie_hellman(self.secret.to_nonzero_scalar(), peer.as_affine());
        Ok(shared.raw_secret_bytes()[..].into())
    }

    fn pub_key(&self) -> &[u8] {
        &self.share
    }

    fn group(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
}

pub(super) fn provider() -> CryptoProvider {
    let mut provider = ring::default_provider();
    provider.kx_groups.push(&P521Group);
    CryptoProvider { signature_verification_algorithms: *SIGNATURES, ..provider }
}
