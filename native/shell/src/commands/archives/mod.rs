//! Archives, compression and checksums.

mod base64;
mod checksum;
mod destination;
mod gzip;
mod streams;
mod tar;
mod unzip;
mod walk;
mod zip;

use crate::call::Utility;

pub const ALL: &[Utility] = &[
    Utility { name: "base64", run: base64::run, failure_status: 1 },
    Utility { name: "gunzip", run: gzip::run, failure_status: 1 },
    Utility { name: "gzip", run: gzip::run, failure_status: 1 },
    Utility { name: "md5sum", run: checksum::run::<md5::Md5>, failure_status: 1 },
    Utility { name: "sha1sum", run: checksum::run::<sha1::Sha1>, failure_status: 1 },
    Utility { name: "sha256sum", run: checksum::run::<sha2::Sha256>, failure_status: 1 },
    Utility { name: "sha512sum", run: checksum::run::<sha2::Sha512>, failure_status: 1 },
    Utility { name: "tar", run: tar::run, failure_status: 2 },
    Utility { name: "unzip", run: unzip::run, failure_status: 10 },
    Utility { name: "zcat", run: gzip::run, failure_status: 1 },
    Utility { name: "zip", run: zip::run, failure_status: 16 },
];
