//! The encodings that a table defines, as PHP has them. The crate's `tables/encodings.php` writes the tables.
//!
//! A character's **key** is its bytes as one big-endian number. A table starts with `[name]`, and then the name of
//! any table that it changes. Its lines are these, with all numbers in hexadecimal:
//!
//! | Line | Meaning |
//! |---|---|
//! | `a1a1 xyz` | The keys from this one on stand for these characters. |
//! | `41=41+1a`, `82f5=304b,309a` | So many keys stand for as many code points in a row, or one key for several. |
//! | `80-20` | So many keys stand for nothing, whatever the other table says. |
//! | `<a5=5c`, `<a5=` | How a character is encoded, if not as the lowest key that stands for it. |
//! | `!8f0000` | The keys from this one on are never encoded. |
//! | `*1122…` | How many bytes a character has, for each first byte from 80 on. |

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::encoding::BAD;

const SOURCE: &str = include_str!("tables/encodings.txt");

/// GB18030's characters of four bytes are numbered in order, and their keys count from this.
const FOUR_BYTES: u32 = 0x8000_0000;
/// The key of U+10000 in GB18030. The rest of Unicode follows it in order.
const SUPPLEMENTARY: u32 = FOUR_BYTES + 189_000;

type Codes = SmallVec<[u32; 4]>;

/// A table, which is read when it is first used.
pub struct Table {
    name: &'static str,
    decoder: OnceLock<Decoder>,
    encoder: OnceLock<Encoder>,
}

struct Decoder {
    codes: FxHashMap<u32, Codes>,
    /// A digit for each byte from 0x80 on, or nothing if each character is one byte.
    lengths: &'static [u8],
}

#[derive(Default)]
struct Encoder {
    keys: FxHashMap<u32, u32>,
    /// The keys that stand for several code points, under the first of those. The longest comes first.
    sequences: FxHashMap<u32, Vec<(Codes, u32)>>,
}

fn hex(digits: &str) -> u32 {
    u32::from_str_radix(digits, 16).expect("the tables have only hexadecimal numbers")
}

/// The name of the table that one changes, if any, and its own lines.
fn section(name: &str) -> (&'static str, impl Iterator<Item = &'static str> + use<>) {
    let heading = format!("\n[{name}]");
    let start = memchr::memmem::find(SOURCE.as_bytes(), heading.as_bytes()).expect("each table is in the file");
    let mut lines = SOURCE[start + heading.len()..].split('\n');
    (lines.next().unwrap_or_default().trim(), lines.take_while(|line| !line.is_empty() && !line.starts_with('[')))
}

fn read_codes(name: &str) -> FxHashMap<u32, Codes> {
    let (base, lines) = section(name);
    let mut codes = if base.is_empty() { FxHashMap::default() } else { read_codes(base) };
    for line in lines.filter(|line| !line.starts_with(['<', '!', '*'])) {
        let (key, rest) = line.split_at(line.find([' ', '=', '-']).unwrap_or_default());
        let first = hex(key);
        match rest.split_at(1) {
            (" ", text) => codes.extend((first..).zip(text.chars().map(|char| smallvec![char.into()]))),
            ("-", count) => (first..first + hex(count)).for_each(|key| _ = codes.remove(&key)),
            (_, meaning) => match meaning.split_once('+') {
                Some((code, count)) => {
                    codes.extend((first..first + hex(count)).zip((hex(code)..).map(|it| smallvec![it])))
                }
                None => _ = codes.insert(first, meaning.split(',').map(hex).collect()),
            },
        }
    }
    codes
}

impl Encoder {
    fn read(name: &str, decoder: &Decoder) -> Self {
        let limit = section(name).1.find_map(|line| line.strip_prefix('!')).map_or(u32::MAX, hex);
        let mut keys = FxHashMap::default();
        for (&key, codes) in decoder.codes.iter().filter(|(key, _)| **key < limit) {
            keys.entry(codes.clone()).and_modify(|lowest: &mut u32| *lowest = key.min(*lowest)).or_insert(key);
        }
        for (codes, key) in section(name).1.filter_map(|line| line.strip_prefix('<')?.split_once('=')) {
            let codes: Codes = codes.split(',').map(hex).collect();
            if key.is_empty() {
                keys.remove(&codes)
            } else {
                keys.insert(codes, hex(key))
            };
        }
        let mut encoder = Self::default();
        for (codes, key) in keys {
            match codes[..] {
                [code] => _ = encoder.keys.insert(code, key),
                _ => encoder.sequences.entry(codes[0]).or_default().push((codes, key)),
            }
        }
        for sequences in encoder.sequences.values_mut() {
            sequences.sort_by_key(|(codes, _)| std::cmp::Reverse(codes.len()));
        }
        encoder
    }
}

impl Table {
    pub const fn new(name: &'static str) -> Self {
        Self { name, decoder: OnceLock::new(), encoder: OnceLock::new() }
    }

    fn decoder(&self) -> &Decoder {
        self.decoder.get_or_init(|| Decoder {
            codes: read_codes(self.name),
            lengths: section(self.name).1.find_map(|line| line.strip_prefix('*')).unwrap_or_default().as_bytes(),
        })
    }

    fn has_four_byte_characters(&self) -> bool {
        self.name.starts_with("GB18030")
    }

    pub fn is_single_byte(&self) -> bool {
        self.decoder().lengths.is_empty()
    }

    /// What a key stands for, which may be [`BAD`].
    pub fn codes(&self, key: u32) -> Codes {
        match self.decoder().codes.get(&key) {
            Some(codes) => codes.clone(),
            None if self.has_four_byte_characters() && (SUPPLEMENTARY..SUPPLEMENTARY + 0x10_0000).contains(&key) => {
                smallvec![key - SUPPLEMENTARY + 0x1_0000]
            }
            None => smallvec![BAD],
        }
    }

    /// The key for the start of some code points, and how many of them it stands for.
    pub fn key(&self, codes: &[u32]) -> Option<(u32, usize)> {
        let encoder = self.encoder.get_or_init(|| Encoder::read(self.name, self.decoder()));
        let first = *codes.first()?;
        let mut sequences = encoder.sequences.get(&first).into_iter().flatten();
        match sequences.find(|(sequence, _)| codes.starts_with(sequence)) {
            Some((sequence, key)) => Some((*key, sequence.len())),
            None if self.has_four_byte_characters() && (0x1_0000..0x11_0000).contains(&first) => {
                Some((first - 0x1_0000 + SUPPLEMENTARY, 1))
            }
            None => Some((*encoder.keys.get(&first)?, 1)),
        }
    }

    /// The keys of the code points that have one.
    pub fn keys(&self, mut codes: &[u32]) -> Vec<u32> {
        let mut keys = Vec::with_capacity(codes.len());
        while !codes.is_empty() {
            let found = self.key(codes);
            keys.extend(found.map(|(key, _)| key));
            codes = &codes[found.map_or(1, |(_, count)| count)..];
        }
        keys
    }

    /// How many bytes the first character should have, be it valid or not.
    pub fn char_length(&self, bytes: &[u8]) -> usize {
        match *bytes {
            [0x81..=0x84 | 0x90..=0xe3, b'0'..=b'9', ref rest @ ..] if self.has_four_byte_characters() => {
                if matches!(rest, [0x81..=0xfe, ..]) { 4 } else { 3 }
            }
            [0x8e, 0xa1 | 0xa2 | 0xae, ref rest @ ..] if self.name == "EUC-TW" => {
                if matches!(rest, [0xa1..=0xfe, ..]) {
                    4
                } else {
                    3
                }
            }
            [lead @ 0x80..=0xff, ..] => {
                self.decoder().lengths.get(usize::from(lead - 0x80)).map_or(1, |digit| usize::from(digit - b'0'))
            }
            _ => 1,
        }
    }

    pub fn decode<'a>(&'a self, mut bytes: &'a [u8]) -> impl Iterator<Item = u32> + 'a {
        let next_character = move || {
            let length = Some(self.char_length(bytes)).filter(|_| !bytes.is_empty())?;
            let character = bytes.split_off(..length.min(bytes.len()))?;
            Some(match *character {
                _ if character.len() < length => smallvec![BAD],
                [a, b @ b'0'..=b'9', c, d @ b'0'..=b'9'] if self.has_four_byte_characters() => {
                    let [a, b, c, d] = [a - 0x81, b - b'0', c - 0x81, d - b'0'].map(u32::from);
                    self.codes(FOUR_BYTES + ((a * 10 + b) * 126 + c) * 10 + d)
                }
                [_, _, _, _] if self.has_four_byte_characters() => smallvec![BAD],
                _ => self.codes(character.iter().fold(0, |key, &byte| key << 8 | u32::from(byte))),
            })
        };
        std::iter::from_fn(next_character).flatten()
    }

    pub fn encode(&self, codes: &[u32]) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(codes.len());
        for key in self.keys(codes) {
            match key.checked_sub(FOUR_BYTES).filter(|_| self.has_four_byte_characters()) {
                Some(number) => {
                    let digits = [
                        0x81 + number / 12_600,
                        0x30 + number / 1260 % 10,
                        0x81 + number / 10 % 126,
                        0x30 + number % 10,
                    ];
                    bytes.extend(digits.map(|digit| digit as u8));
                }
                None => bytes.extend(&key.to_be_bytes()[(key | 1).leading_zeros() as usize / 8..]),
            }
        }
        bytes
    }
}
