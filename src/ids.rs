//! Names for files and runs: random ones, and ones that stand for some content.

use std::hash::{BuildHasher, RandomState};

/// Up to 25 unguessable letters and digits. std keys `RandomState` from the system's random source.
pub fn random(length: usize) -> String {
    let half = || u128::from(RandomState::new().hash_one(()));
    spell(half() << 64 | half(), length)
}

/// The same 16 letters and digits for the same parts, in every release: FNV-1a, since std's hasher may change.
pub fn digest<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> String {
    let mut hash: u128 = 0x6c62272e07bb014262b821756295c58d;
    for part in parts {
        let part = part.as_ref();
        for byte in part.iter().chain(&(part.len() as u64).to_le_bytes()) {
            hash = (hash ^ u128::from(*byte)).wrapping_mul(0x1000000000000000000013b);
        }
    }
    spell(hash ^ hash >> 64, 16)
}

/// A digest that nobody can find a second input for, in hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    hmac_sha256::Hash::hash(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn spell(bits: u128, length: usize) -> String {
    const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    (0..length).map(|place| char::from(ALPHABET[(bits >> (5 * place)) as usize % 32])).collect()
}
