//! Content hashes, which name every stored file and decide what is fresh.

use std::fmt;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A 128-bit XXH3 hash. It is quick and guards against accidents, but is not cryptographic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest([u8; 16]);

impl Digest {
    /// The number of hexadecimal digits that a digest prints as.
    pub const TEXT_LENGTH: usize = 32;

    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(xxhash_rust::xxh3::xxh3_128(bytes.as_ref()).to_be_bytes())
    }

    /// Hashes a list so that moving a boundary between two items changes the result.
    pub fn of_all(items: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        let mut bytes = Vec::new();
        for item in items {
            bytes.extend_from_slice(&(item.as_ref().len() as u32).to_le_bytes());
            bytes.extend_from_slice(item.as_ref());
        }
        Self::of(bytes)
    }

    pub fn parse(text: &str) -> Option<Self> {
        let value =
            u128::from_str_radix(text, 16).ok().filter(|_| text.len() == Self::TEXT_LENGTH)?;
        Some(Self(value.to_be_bytes()))
    }

    /// With its last 32 bits replaced.
    pub(crate) fn with_checksum(mut self, checksum: u32) -> Self {
        self.0[12..].copy_from_slice(&checksum.to_be_bytes());
        self
    }

    /// The first 64 bits, for names that people read.
    pub fn short(self) -> u64 {
        (u128::from_be_bytes(self.0) >> u64::BITS) as u64
    }
}

impl AsRef<[u8]> for Digest {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(<&str>::deserialize(deserializer)?).ok_or_else(|| D::Error::custom("no digest"))
    }
}
