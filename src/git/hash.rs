//! A quick hash for the names and times of files. With the standard one, hashing is a fifth of a snapshot.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, Hash, Hasher};

pub type Map<Key, Value> = HashMap<Key, Value, BuildHasherDefault<Quick>>;

#[derive(Default)]
pub struct Quick(u64);

pub fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<Quick>::default().hash_one(value)
}

impl Hasher for Quick {
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        for word in words {
            self.write_u64(u64::from_le_bytes(*word));
        }
        self.write_u64(rest.iter().fold(1, |word, byte| word << 8 | u64::from(*byte)));
    }

    /// Folds the two halves of a product, so that each bit of the word reaches all of the state.
    fn write_u64(&mut self, word: u64) {
        let product = u128::from(self.0 ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        self.0 = product as u64 ^ (product >> 64) as u64;
    }

    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
