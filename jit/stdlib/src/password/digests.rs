//! The schemes of `crypt` that repeat a hash: `$1$` with MD5, `$5$` with SHA-256 and `$6$` with SHA-512.

use super::DIGITS;
use crate::common::*;
use crate::hash::algorithms::{Algorithm, MD5, SHA256, SHA512};

const DEFAULT_ROUNDS: u64 = 5000;

fn salt_in(text: &[u8], most: usize) -> &[u8] {
    let salt = text.split(|&byte| byte == b'$').next().unwrap_or_default();
    &salt[..salt.len().min(most)]
}

fn repeated(bytes: &[u8], length: usize) -> Vec<u8> {
    bytes.iter().copied().cycle().take(length).collect()
}

/// The hash that the rounds start from. `for_bits` is what it takes in for each 0 and 1 in the password's length.
fn first_digest(
    vm: &mut Vm,
    hash: &Algorithm,
    parts: &[&[u8]],
    length: usize,
    for_bits: [&[u8]; 2],
) -> Result<Vec<u8>> {
    let bits = (0..usize::BITS - length.leading_zeros()).map(|bit| for_bits[length >> bit & 1]);
    hash.digest(vm, &parts.iter().copied().chain(bits).collect::<Vec<_>>())
}

fn stretch(
    vm: &mut Vm,
    hash: &Algorithm,
    mut digest: Vec<u8>,
    [key, salt]: [&[u8]; 2],
    rounds: u64,
) -> Result<Vec<u8>> {
    for round in 0..rounds {
        vm.pace(10)?;
        let [first, last] = if round % 2 == 1 { [key, &digest] } else { [&digest, key] };
        let salt = if round % 3 == 0 { &[] } else { salt };
        let key = if round % 7 == 0 { &[] } else { key };
        digest = hash.digest(vm, &[first, salt, key, last])?;
    }
    Ok(digest)
}

/// Spells a digest's bytes in an order, by threes, with the low bits of each group first.
fn spell(digest: &[u8], order: &[usize]) -> Vec<u8> {
    let spell_group = |group: &[usize]| {
        let bits = group.iter().fold(0, |bits, &at| bits << 8 | usize::from(digest[at]));
        (0..=group.len()).map(move |digit| DIGITS[bits >> (6 * digit) & 63])
    };
    order.chunks(3).flat_map(spell_group).collect()
}

/// `setting` is what follows `$1$`.
pub fn md5_crypt(vm: &mut Vm, password: &[u8], setting: &[u8]) -> Result<Vec<u8>> {
    let salt = salt_in(setting, 8);
    let filler = repeated(&MD5.digest(vm, &[password, salt, password])?, password.len());
    let for_bits = [&password[..password.len().min(1)], &[0]];
    let first = first_digest(vm, &MD5, &[password, b"$1$", salt, &filler], password.len(), for_bits)?;
    let digest = stretch(vm, &MD5, first, [password, salt], 1000)?;
    Ok([b"$1$", salt, b"$", &spell(&digest, &[0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 4, 10, 5, 11])].concat())
}

/// The number in a leading `rounds=N$`, and what follows that.
fn split_rounds(setting: &[u8]) -> Option<(u64, &[u8])> {
    let text = setting.strip_prefix(b"rounds=")?;
    let (digits, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    Some((ops::str_to_int(digits) as u64, rest.strip_prefix(b"$")?))
}

/// The order in which the SHA schemes spell the bytes of a digest.
fn sha_order(length: usize) -> Vec<usize> {
    let third = length / 3;
    let group = |index: usize| {
        let mut group = [index, index + third, index + 2 * third];
        if length == 32 {
            group.rotate_right(index % 3)
        } else {
            group.rotate_left(index % 3)
        }
        group
    };
    (0..third).flat_map(group).chain((3 * third..length).rev()).collect()
}

/// `setting` starts with `$5$` or `$6$`.
pub fn sha_crypt(vm: &mut Vm, password: &[u8], setting: &[u8]) -> Result<Option<Vec<u8>>> {
    let (scheme, rest) = setting.split_at(3);
    let hash = if scheme == b"$5$" { &SHA256 } else { &SHA512 };
    let (rounds, label, rest) = match split_rounds(rest) {
        Some((rounds @ 1000..1_000_000_000, rest)) => (rounds, format!("rounds={rounds}$"), rest),
        Some(_) => return Ok(None),
        None => (DEFAULT_ROUNDS, String::new(), rest),
    };
    let salt = salt_in(rest, 16);
    let alternate = hash.digest(vm, &[password, salt, password])?;
    let filler = repeated(&alternate, password.len());
    let first = first_digest(vm, hash, &[password, salt, &filler], password.len(), [password, &alternate])?;
    let mut condense = |text: &[u8], times: usize| {
        let mut hasher = (hash.start)(0);
        (0..times).try_for_each(|_| hasher.feed(vm, text)).map(|()| repeated(&hasher.finish(), text.len()))
    };
    let key = condense(password, password.len())?;
    let condensed_salt = condense(salt, 16 + usize::from(first[0]))?;
    let digest = stretch(vm, hash, first, [&key, &condensed_salt], rounds)?;
    Ok(Some([scheme, label.as_bytes(), salt, b"$", &spell(&digest, &sha_order(digest.len()))].concat()))
}
