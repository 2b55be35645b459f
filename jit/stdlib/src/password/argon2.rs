//! Argon2i and Argon2id, as RFC 9106 has them.

use blake2::Blake2bVar;
use blake2::digest::{Update, VariableOutput};

use crate::common::*;
use crate::hash::blocks::word64;
use crate::string::encode::{base64_decode, to_base64};

const VERSION: u32 = 0x13;
const BLOCK_WORDS: usize = 128;
/// How many slices a pass over the memory has.
const SLICES: usize = 4;

type Block = [u64; BLOCK_WORDS];

/// The numbers are those that the hash takes in.
#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    Independent = 1,
    Hybrid = 2,
}

impl Variant {
    pub fn name(self) -> &'static str {
        if self == Self::Hybrid { "argon2id" } else { "argon2i" }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Setting {
    pub variant: Variant,
    /// In KiB.
    pub memory: u32,
    pub passes: u32,
    pub lanes: u32,
}

fn blake2b(length: usize, parts: &[&[u8]]) -> Vec<u8> {
    let mut hasher = Blake2bVar::new(length).expect("callers ask for at most 64 bytes");
    parts.iter().for_each(|part| hasher.update(part));
    hasher.finalize_boxed().into()
}

/// A hash of any length.
fn long_hash(length: usize, input: &[u8]) -> Vec<u8> {
    let mut output = Vec::new();
    let mut digest = blake2b(length.min(64), &[&(length as u32).to_le_bytes(), input]);
    while length - output.len() > 64 {
        output.extend_from_slice(&digest[..32]);
        digest = blake2b((length - output.len()).min(64), &[&digest]);
    }
    [output, digest].concat()
}

#[inline(always)]
fn quarter_round(block: &mut Block, [a, b, c, d]: [usize; 4]) {
    let add = |x: u64, y: u64| x.wrapping_add(y).wrapping_add((u64::from(x as u32) * u64::from(y as u32)) << 1);
    for [first, second] in [[32, 24], [16, 63]] {
        block[a] = add(block[a], block[b]);
        block[d] = (block[d] ^ block[a]).rotate_right(first);
        block[c] = add(block[c], block[d]);
        block[b] = (block[b] ^ block[c]).rotate_right(second);
    }
}

/// Mixes the sixteen words of a block that `at` picks.
#[inline(always)]
fn round(block: &mut Block, at: impl Fn(usize) -> usize) {
    for column in 0..4 {
        quarter_round(block, [at(column), at(4 + column), at(8 + column), at(12 + column)]);
    }
    for column in 0..4 {
        quarter_round(
            block,
            [at(column), at(4 + (column + 1) % 4), at(8 + (column + 2) % 4), at(12 + (column + 3) % 4)],
        );
    }
}

fn xor(left: &Block, right: &Block) -> Block {
    std::array::from_fn(|at| left[at] ^ right[at])
}

fn compress(input: &Block) -> Block {
    let mut block = *input;
    (0..8).for_each(|row| round(&mut block, |word| 16 * row + word));
    (0..8).for_each(|column| round(&mut block, |word| 2 * column + 16 * (word / 2) + word % 2));
    xor(&block, input)
}

struct Memory {
    setting: Setting,
    blocks: Vec<Block>,
    /// How many blocks one lane has in one slice.
    segment: usize,
}

impl Memory {
    fn fill_segment(&mut self, vm: &mut Vm, pass: u32, slice: usize, lane: usize) -> Result<()> {
        let Setting { variant, passes, lanes, .. } = self.setting;
        let lane_length = SLICES * self.segment;
        let is_independent = variant == Variant::Independent || pass == 0 && slice < SLICES / 2;
        let is_opening = pass == 0 && slice == 0;
        let first = if is_opening { 2 } else { 0 };
        let mut addresses = [0; BLOCK_WORDS];
        for index in first..self.segment {
            vm.pace(50)?;
            let column = slice * self.segment + index;
            let previous = lane * lane_length + (column + lane_length - 1) % lane_length;
            if is_independent && (index == first || index % BLOCK_WORDS == 0) {
                let counter = index / BLOCK_WORDS + 1;
                let seed = [pass as usize, lane, slice, self.blocks.len(), passes as usize, variant as usize, counter];
                addresses = compress(&compress(&std::array::from_fn(|at| seed.get(at).map_or(0, |&word| word as u64))));
            }
            let random = if is_independent { addresses[index % BLOCK_WORDS] } else { self.blocks[previous][0] };
            let other_lane = if is_opening { lane } else { ((random >> 32) % u64::from(lanes)) as usize };
            let finished = if pass == 0 { slice } else { SLICES - 1 } * self.segment;
            let choices = if other_lane == lane { finished + index - 1 } else { finished - usize::from(index == 0) };
            let distance = (choices as u64 * (u64::from(random as u32).pow(2) >> 32)) >> 32;
            let oldest = if pass == 0 { 0 } else { (slice + 1) * self.segment };
            let other = other_lane * lane_length + (oldest + choices - 1 - distance as usize) % lane_length;
            let mixed = compress(&xor(&self.blocks[previous], &self.blocks[other]));
            let block = &mut self.blocks[lane * lane_length + column];
            *block = xor(block, &mixed);
        }
        Ok(())
    }
}

impl Setting {
    /// The setting of a hash, and the digits of its salt and its digest.
    pub fn parse(hash: &[u8]) -> Option<(Self, [&str; 2])> {
        let mut fields = str::from_utf8(hash).ok()?.strip_prefix('$')?.split('$');
        let name = fields.next()?;
        let variant = [Variant::Independent, Variant::Hybrid].into_iter().find(|variant| variant.name() == name)?;
        fields.next().filter(|version| *version == "v=19")?;
        let mut costs = fields.next()?.split(',');
        let mut cost = |label| costs.next()?.strip_prefix(label)?.parse().ok();
        let setting = Self { variant, memory: cost("m=")?, passes: cost("t=")?, lanes: cost("p=")? };
        Some((setting, [fields.next()?, fields.next()?]))
    }

    /// Whether each lane has room for its slices.
    pub fn is_usable(self) -> bool {
        self.passes > 0 && self.lanes > 0 && self.memory / self.lanes >= 2 * SLICES as u32
    }

    fn digest(self, vm: &mut Vm, password: &[u8], salt: &[u8], length: usize) -> Result<Vec<u8>> {
        let lanes = self.lanes as usize;
        let segment = self.memory as usize / (SLICES * lanes);
        let lane_length = SLICES * segment;
        vm.reserve(lanes * lane_length, size_of::<Block>())?;
        let header = [self.lanes, length as u32, self.memory, self.passes, VERSION, self.variant as u32];
        let mut input: Vec<u8> = header.into_iter().flat_map(u32::to_le_bytes).collect();
        // The last two are the secret and the associated data.
        for text in [password, salt, b"", b""] {
            input.extend((text.len() as u32).to_le_bytes().iter().chain(text));
        }
        let seed = blake2b(64, &[&input]);
        let mut memory = Memory { setting: self, blocks: vec![[0; BLOCK_WORDS]; lanes * lane_length], segment };
        for (lane, blocks) in (0u32..).zip(memory.blocks.chunks_mut(lane_length)) {
            vm.pace(1000)?;
            for (column, block) in (0u32..2).zip(blocks) {
                let bytes =
                    long_hash(size_of::<Block>(), &[&seed[..], &column.to_le_bytes(), &lane.to_le_bytes()].concat());
                *block = std::array::from_fn(|at| word64(&bytes, at));
            }
        }
        for pass in 0..self.passes {
            for slice in 0..SLICES {
                (0..lanes).try_for_each(|lane| memory.fill_segment(vm, pass, slice, lane))?;
            }
        }
        let last =
            memory.blocks.chunks(lane_length).fold([0; BLOCK_WORDS], |sum, lane| xor(&sum, &lane[lane_length - 1]));
        Ok(long_hash(length, &last.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<_>>()))
    }

    /// The whole text of a hash. The setting must be usable.
    pub fn hash(self, vm: &mut Vm, password: &[u8], salt: &[u8], length: usize) -> Result<Vec<u8>> {
        let Self { variant, memory, passes, lanes } = self;
        let mut text = format!("${}$v={VERSION}$m={memory},t={passes},p={lanes}", variant.name()).into_bytes();
        for bytes in [salt, &self.digest(vm, password, salt, length)?] {
            text.push(b'$');
            text.extend(to_base64(bytes).into_iter().filter(|&digit| digit != b'='));
        }
        Ok(text)
    }
}

/// Hashes a password with the setting and the salt of an existing hash.
pub fn crypt(vm: &mut Vm, password: &[u8], hash: &[u8]) -> Result<Option<Vec<u8>>> {
    let Some((setting, [salt, digest])) = Setting::parse(hash) else { return Ok(None) };
    match (base64_decode(vm, salt.as_bytes(), true)?, base64_decode(vm, digest.as_bytes(), true)?) {
        (Some(salt), Some(digest)) if setting.is_usable() && salt.len() >= 8 && digest.len() >= 4 => {
            setting.hash(vm, password, &salt, digest.len()).map(Some)
        }
        _ => Ok(None),
    }
}
