//! The schemes of `crypt` that are built on DES, whose salt changes the cipher itself.

use super::DIGITS;
use crate::common::*;

// The standard's permutations. Each entry names a bit of the input, counting from 1 at the most significant.

const INITIAL: [u8; 64] = [
    58, 50, 42, 34, 26, 18, 10, 2, 60, 52, 44, 36, 28, 20, 12, 4, 62, 54, 46, 38, 30, 22, 14, 6, 64, 56, 48, 40, 32,
    24, 16, 8, 57, 49, 41, 33, 25, 17, 9, 1, 59, 51, 43, 35, 27, 19, 11, 3, 61, 53, 45, 37, 29, 21, 13, 5, 63, 55, 47,
    39, 31, 23, 15, 7,
];
const KEY_HALVES: [u8; 56] = [
    57, 49, 41, 33, 25, 17, 9, 1, 58, 50, 42, 34, 26, 18, 10, 2, 59, 51, 43, 35, 27, 19, 11, 3, 60, 52, 44, 36, 63, 55,
    47, 39, 31, 23, 15, 7, 62, 54, 46, 38, 30, 22, 14, 6, 61, 53, 45, 37, 29, 21, 13, 5, 28, 20, 12, 4,
];
const ROUND_KEY: [u8; 48] = [
    14, 17, 11, 24, 1, 5, 3, 28, 15, 6, 21, 10, 23, 19, 12, 4, 26, 8, 16, 7, 27, 20, 13, 2, 41, 52, 31, 37, 47, 55, 30,
    40, 51, 45, 33, 48, 44, 49, 39, 56, 34, 53, 46, 42, 50, 36, 29, 32,
];
const AFTER_BOXES: [u8; 32] = [
    16, 7, 20, 21, 29, 12, 28, 17, 1, 15, 23, 26, 5, 18, 31, 10, 2, 8, 24, 14, 32, 27, 3, 9, 19, 13, 30, 6, 22, 11, 4,
    25,
];

/// The S-boxes. Each row is a number, with a hexadecimal digit for each column.
const BOXES: [[u64; 4]; 8] = [
    [0xe4d12fb83a6c5907, 0x0f74e2d1a6cb9538, 0x41e8d62bfc973a50, 0xfc8249175b3ea06d],
    [0xf18e6b34972dc05a, 0x3d47f28ec01a69b5, 0x0e7ba4d158c6932f, 0xd8a13f42b67c05e9],
    [0xa09e63f51dc7b428, 0xd709346a285ecbf1, 0xd6498f30b12c5ae7, 0x1ad069874fe3b52c],
    [0x7de3069a1285bc4f, 0xd8b56f03472c1ae9, 0xa690cb7df13e5284, 0x3f06a1d8945bc72e],
    [0x2c417ab6853fd0e9, 0xeb2c47d150fa3986, 0x421bad78f9c5630e, 0xb8c71e2d6f09a453],
    [0xc1af92680d34e75b, 0xaf427c9561de0b38, 0x9ef528c3704a1db6, 0x432c95fabe17608d],
    [0x4b2ef08d3c975a61, 0xd0b7491ae35c2f86, 0x14bdc37eaf680592, 0x6bd814a7950fe23c],
    [0xd2846fb1a93e50c7, 0x1fd8a374c56b0e92, 0x7b419ce206adf358, 0x21e74a8dfc90356b],
];

fn permute(input: u64, width: u8, table: &[u8]) -> u64 {
    table.iter().fold(0, |output, &bit| output << 1 | input >> (width - bit) & 1)
}

fn round_keys(key: u64) -> [u64; 16] {
    const HALF: u64 = (1 << 28) - 1;
    let both = permute(key, 64, &KEY_HALVES);
    let mut halves = [both >> 28, both & HALF];
    [1, 1, 2, 2, 2, 2, 2, 2, 1, 2, 2, 2, 2, 2, 2, 1].map(|shift| {
        halves = halves.map(|half| (half << shift | half >> (28 - shift)) & HALF);
        permute(halves[0] << 28 | halves[1], 56, &ROUND_KEY)
    })
}

/// Each bit of `swaps` exchanges a bit of one half of the expanded input with that of the other.
fn scramble(half: u32, round_key: u64, swaps: u64) -> u32 {
    let expanded = (0..8).fold(0, |bits, group| bits << 6 | u64::from(half.rotate_left(4 * group + 5) & 63));
    let differing = (expanded >> 24 ^ expanded) & swaps;
    let input = expanded ^ differing ^ differing << 24 ^ round_key;
    let mut output = 0;
    for (index, rows) in BOXES.iter().enumerate() {
        let six = input >> (42 - 6 * index) & 63;
        let row = rows[(six >> 4 & 2 | six & 1) as usize];
        output = output << 4 | row >> (60 - 4 * (six >> 1 & 15)) & 15;
    }
    permute(output, 32, &AFTER_BOXES) as u32
}

fn encrypt(vm: &mut Vm, key: u64, block: u64, salt: u32, times: u32) -> Result<u64> {
    let round_keys = round_keys(key);
    let swaps = u64::from(salt.reverse_bits() >> 8);
    let block = permute(block, 64, &INITIAL);
    let mut halves = [(block >> 32) as u32, block as u32];
    for _ in 0..times {
        vm.pace(100)?;
        for round_key in round_keys {
            halves = [halves[1], halves[0] ^ scramble(halves[1], round_key, swaps)];
        }
        halves.reverse();
    }
    let block = u64::from(halves[0]) << 32 | u64::from(halves[1]);
    Ok(INITIAL.iter().zip(1..).fold(0, |output, (&bit, from)| output | (block >> (64 - from) & 1) << (64 - bit)))
}

/// A key with seven bits from each of the first eight bytes.
fn key_of(password: &[u8]) -> u64 {
    u64::from_be_bytes(std::array::from_fn(|at| password.get(at).map_or(0, |byte| byte << 1)))
}

/// A number whose least significant digit comes first.
fn number(digits: Option<&[u8]>) -> Option<u32> {
    digits?.iter().rev().try_fold(0, |number, &digit| Some(number << 6 | memchr::memchr(digit, DIGITS)? as u32))
}

/// The traditional scheme has two digits of salt. The extended one has `_`, four digits of rounds and four of salt.
pub fn crypt(vm: &mut Vm, password: &[u8], setting: &[u8]) -> Result<Option<Vec<u8>>> {
    let is_extended = setting.starts_with(b"_");
    let (times, salt, length) = match is_extended {
        true => (number(setting.get(1..5)), number(setting.get(5..9)), 9),
        false => (Some(25), number(setting.get(..2)), 2),
    };
    let (Some(times @ 1..), Some(salt)) = (times, salt) else { return Ok(None) };
    let mut key = key_of(password);
    if is_extended {
        for piece in password.chunks(8).skip(1) {
            key = encrypt(vm, key, key, 0, 1)? ^ key_of(piece);
        }
    }
    let bits = u128::from(encrypt(vm, key, 0, salt, times)?) << 2;
    let digits = (0..11).rev().map(|digit| DIGITS[(bits >> (6 * digit) & 63) as usize]);
    Ok(Some(setting[..length].iter().copied().chain(digits).collect()))
}
