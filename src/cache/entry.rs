//! The file that holds one step in a shared cache.
//!
//! It has a line with the step's outcome, a line with the sizes of its blobs, a line with a hash of
//! the key and those two lines, and then the blobs. A large blob is a file of its own, and has the
//! word `apart` in place of its size. Whatever fails its hash is a miss.

use super::blob;
use super::index::Outcome;
use crate::formats::digest::Digest;

const APART: &str = "apart";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Content {
    Inline(Vec<u8>),
    Apart,
}

fn checksum(key: Digest, outcome: &str, sizes: &str) -> String {
    Digest::of_all([key.as_ref(), outcome.as_bytes(), sizes.as_bytes()]).to_string()
}

pub(super) fn encode(key: Digest, outcome: &Outcome, contents: &[Content]) -> Vec<u8> {
    let (mut sizes, mut body) = (Vec::new(), Vec::new());
    for content in contents {
        match content {
            Content::Inline(bytes) => {
                sizes.push(bytes.len().to_string());
                body.extend_from_slice(bytes);
            }
            Content::Apart => sizes.push(APART.to_owned()),
        }
    }
    let (outcome, sizes) = (outcome.to_line(), sizes.join(" "));
    let header = format!("{outcome}\n{sizes}\n{}\n", checksum(key, &outcome, &sizes));
    [header.into_bytes(), body].concat()
}

pub(super) fn decode(key: Digest, bytes: &[u8]) -> Option<(Outcome, Vec<Content>)> {
    let mut parts = bytes.splitn(4, |&byte| byte == b'\n');
    let mut line = || std::str::from_utf8(parts.next()?).ok();
    let (outcome, sizes, sum) = (line()?, line()?, line()?);
    let outcome = Outcome::parse(outcome).filter(|_| sum == checksum(key, outcome, sizes))?;
    let (mut rest, mut contents) = (parts.next()?, Vec::new());
    for (&name, size) in outcome.blobs().iter().zip(sizes.split(' ')) {
        if size == APART {
            contents.push(Content::Apart);
            continue;
        }
        let (content, after) = rest.split_at_checked(size.parse().ok()?)?;
        contents.push(blob::matches(name, content).then(|| Content::Inline(content.to_vec()))?);
        rest = after;
    }
    Some((outcome, contents))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_damage_to_an_entry_makes_it_a_miss() {
        let blobs = ["one\n", "", "large", "four"];
        let mut contents = blobs.map(|text| Content::Inline(text.into())).to_vec();
        contents[2] = Content::Apart;
        let outcome = Outcome {
            digests: blobs.map(|it| blob::name_of(it.as_bytes())).to_vec(),
            are_blobs: true,
        };
        let key = Digest::of("key");
        let bytes = encode(key, &outcome, &contents);
        assert_eq!(decode(key, &bytes), Some((outcome, contents)));
        assert_eq!(decode(Digest::of("another key"), &bytes), None);
        for at in 0..bytes.len() {
            let mut damaged = bytes.clone();
            damaged[at] ^= 1;
            assert_eq!(decode(key, &damaged), None);
            assert_eq!(decode(key, &bytes[..at]), None);
        }
    }
}
