//! Keys in DER: PKCS#1, PKCS#8, SEC1, SPKI, and the key of a certificate.

use pkcs8::der::asn1::{AnyRef, BitStringRef, OctetStringRef, UintRef};
use pkcs8::der::{Decode, Encode, SliceReader, Tag, Tagged};
use pkcs8::spki::{AlgorithmIdentifierRef, SubjectPublicKeyInfoRef};
use pkcs8::{ObjectIdentifier, PrivateKeyInfoRef};
use rsa::pkcs1;
use sec1::{EcParameters, EcPrivateKey};
use workcell_protocol::Fault;

use crate::curves::Curve;
use crate::key::{Key, Kind, invalid_key};
use crate::over_cap;

/// Far more than any key or certificate takes. It bounds what parsing allocates.
const MAX_DER_BYTES: usize = 1 << 16;

const EC_PUBLIC_KEY: ObjectIdentifier = oid("1.2.840.10045.2.1");

/// For constants, where a malformed one fails the build.
pub const fn oid(dotted: &str) -> ObjectIdentifier {
    ObjectIdentifier::new_unwrap(dotted)
}

fn curve_oid(curve: Curve) -> &'static ObjectIdentifier {
    match curve {
        Curve::P256 => &const { oid("1.2.840.10045.3.1.7") },
        Curve::P384 => &const { oid("1.3.132.0.34") },
        Curve::P521 => &const { oid("1.3.132.0.35") },
        Curve::Ed25519 => &const { oid("1.3.101.112") },
        Curve::X25519 => &const { oid("1.3.101.110") },
    }
}

pub fn malformed(cause: impl std::fmt::Display) -> Fault {
    Fault::new("ERR_OSSL_UNSUPPORTED", format!("The key cannot be decoded: {cause}"))
}

pub fn unsupported(what: ObjectIdentifier) -> Fault {
    Fault::new("ERR_NOT_SUPPORTED", format!("The key's algorithm, {what}, is not supported in this runtime."))
}

/// As OpenSSL does, this ignores whatever follows the first value.
fn parse<'a, T: Decode<'a, Error: std::fmt::Display>>(der: &'a [u8]) -> Result<T, Fault> {
    if der.len() > MAX_DER_BYTES {
        return Err(over_cap(format!("An encoded key must not be longer than {MAX_DER_BYTES} bytes")));
    }
    T::decode(&mut SliceReader::new(der).map_err(malformed)?).map_err(malformed)
}

/// The members of a SEQUENCE.
pub fn members(der: &[u8]) -> Result<Vec<AnyRef<'_>>, Fault> {
    parse(der)
}

pub fn to_der(value: &impl Encode) -> Result<Vec<u8>, Fault> {
    value.to_der().map_err(malformed)
}

fn curve_of(oid: ObjectIdentifier, is_nist: bool) -> Result<Curve, Fault> {
    let is_it = |curve: &Curve| *curve_oid(*curve) == oid && curve.is_nist() == is_nist;
    Curve::ALL.into_iter().find(is_it).ok_or_else(|| unsupported(oid))
}

fn kind_of(algorithm: &AlgorithmIdentifierRef<'_>) -> Result<Kind, Fault> {
    match algorithm.oid {
        pkcs1::ALGORITHM_OID => Ok(Kind::Rsa),
        EC_PUBLIC_KEY => curve_of(algorithm.parameters_oid().map_err(malformed)?, true).map(Kind::Curve),
        other => curve_of(other, false).map(Kind::Curve),
    }
}

fn algorithm_of(kind: Kind) -> AlgorithmIdentifierRef<'static> {
    let (oid, parameters) = match kind {
        Kind::Rsa => (pkcs1::ALGORITHM_OID, Some(AnyRef::NULL)),
        Kind::Curve(curve) if curve.is_nist() => (EC_PUBLIC_KEY, Some(curve_oid(curve).into())),
        Kind::Curve(curve) => (*curve_oid(curve), None),
    };
    AlgorithmIdentifierRef { oid, parameters }
}

fn decode_pkcs1(der: &[u8]) -> Result<Key, Fault> {
    let bytes = |numbers: &[UintRef<'_>]| numbers.iter().map(|number| number.as_bytes().to_vec()).collect();
    let numbers: Vec<UintRef<'_>> = parse(der)?;
    let (public, secret) = match numbers.len() {
        2 => (bytes(&numbers), Vec::new()),
        9 => (bytes(&numbers[1..3]), bytes(&numbers[3..])),
        _ => return Err(malformed("it is not in the PKCS#1 format")),
    };
    Ok(Key { kind: Kind::Rsa, public, secret })
}

fn decode_sec1(der: &[u8], curve: Option<Curve>) -> Result<Key, Fault> {
    let key: EcPrivateKey<'_> = parse(der)?;
    let named =
        key.parameters.and_then(EcParameters::named_curve).map(|oid| curve_of(oid, true)).transpose()?;
    let kind = Kind::Curve(curve.or(named).ok_or_else(|| malformed("it names no curve"))?);
    Ok(Key {
        kind,
        public: key.public_key.map(Vec::from).into_iter().collect(),
        secret: vec![key.private_key.into()],
    })
}

fn decode_pkcs8(der: &[u8]) -> Result<Key, Fault> {
    let info: PrivateKeyInfoRef<'_> = parse(der)?;
    let inner = info.private_key.as_bytes();
    let key = match kind_of(&info.algorithm)? {
        Kind::Rsa => decode_pkcs1(inner)?,
        Kind::Curve(curve) if curve.is_nist() => decode_sec1(inner, Some(curve))?,
        kind @ Kind::Curve(_) => {
            Key { kind, public: Vec::new(), secret: vec![parse::<&OctetStringRef>(inner)?.as_bytes().into()] }
        }
    };
    key.scalar()?;
    Ok(key)
}

fn decode_spki(der: &[u8]) -> Result<Key, Fault> {
    let info: SubjectPublicKeyInfoRef<'_> = parse(der)?;
    let inner = info.subject_public_key.raw_bytes();
    let kind = kind_of(&info.algorithm)?;
    let public = if kind == Kind::Rsa { decode_pkcs1(inner)?.public } else { vec![inner.into()] };
    Ok(Key { kind, public, secret: Vec::new() })
}

fn decode_certificate(der: &[u8]) -> Result<Key, Fault> {
    // The signature's algorithm, the issuer, the validity and the subject come before the key.
    const SEQUENCES_BEFORE_KEY: usize = 4;
    let no_key = || malformed("the certificate holds no key");
    let body = to_der(members(der)?.first().ok_or_else(no_key)?)?;
    let key =
        members(&body)?.into_iter().filter(|field| field.tag() == Tag::Sequence).nth(SEQUENCES_BEFORE_KEY);
    decode_spki(&to_der(&key.ok_or_else(no_key)?)?)
}

/// The key is not yet checked.
pub fn decode(format: &str, der: &[u8]) -> Result<Key, Fault> {
    match format {
        "pkcs1" => decode_pkcs1(der),
        "pkcs8" => decode_pkcs8(der),
        "sec1" => decode_sec1(der, None),
        "x509" => decode_certificate(der),
        _ => decode_spki(der),
    }
}

fn encode_pkcs1(public: &[Vec<u8>], secret: &[Vec<u8>]) -> Result<Vec<u8>, Fault> {
    let version = (!secret.is_empty()).then(|| vec![0]);
    let numbers: Result<Vec<_>, _> =
        version.iter().chain(public).chain(secret).map(|n| UintRef::new(n)).collect();
    to_der(&numbers.map_err(malformed)?)
}

fn encode_sec1(key: &Key, curve: Option<Curve>) -> Result<Vec<u8>, Fault> {
    let parameters = curve.map(|curve| EcParameters::NamedCurve(*curve_oid(curve)));
    to_der(&EcPrivateKey { private_key: key.scalar()?, parameters, public_key: Some(key.point()?) })
}

pub fn octets(bytes: &[u8]) -> Result<&OctetStringRef, Fault> {
    OctetStringRef::new(bytes).map_err(malformed)
}

pub fn encode(format: &str, key: &Key) -> Result<Vec<u8>, Fault> {
    let algorithm = algorithm_of(key.kind);
    match (format, key.kind) {
        ("pkcs1", Kind::Rsa) => encode_pkcs1(&key.public, &key.secret),
        ("sec1", Kind::Curve(curve)) => encode_sec1(key, Some(curve)),
        ("pkcs8", kind) => {
            let inner = match kind {
                Kind::Rsa => encode_pkcs1(&key.public, &key.secret)?,
                Kind::Curve(curve) if curve.is_nist() => encode_sec1(key, None)?,
                Kind::Curve(_) => to_der(&octets(key.scalar()?)?)?,
            };
            to_der(&PrivateKeyInfoRef::new(algorithm, octets(&inner)?))
        }
        ("spki", kind) => {
            let inner = if kind == Kind::Rsa { encode_pkcs1(&key.public, &[])? } else { key.point()?.into() };
            let subject_public_key = BitStringRef::from_bytes(&inner).map_err(malformed)?;
            to_der(&SubjectPublicKeyInfoRef { algorithm, subject_public_key })
        }
        _ => Err(invalid_key(format!("it has no {format} form"))),
    }
}
