//! `Random\Randomizer` and the seeded engines.

use std::cell::RefCell;

use super::functions::{MT_RAND_MT19937, MT_RAND_PHP, Secure, random_bytes};
use super::sampling::Source;
use super::twister::Twister;
use crate::common::*;

#[derive(Clone)]
enum State {
    Twister(Box<Twister>),
    Xoshiro([u64; 4]),
    Pcg(u128),
}

fn pcg_step(state: u128) -> u128 {
    state
        .wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645)
        .wrapping_add(0x5851_f42d_4c95_7f2d_1405_7b7e_f767_814f)
}

impl State {
    fn draw(&mut self) -> (u64, usize) {
        match self {
            Self::Twister(twister) => (twister.generate().into(), 4),
            Self::Xoshiro(words) => {
                let [a, b, c, d] = *words;
                *words = [a ^ d ^ b, b ^ c ^ a, c ^ a ^ b << 17, (d ^ b).rotate_left(45)];
                (b.wrapping_mul(5).rotate_left(7).wrapping_mul(9), 8)
            }
            Self::Pcg(state) => {
                *state = pcg_step(*state);
                (((*state >> 64) as u64 ^ *state as u64).rotate_right((*state >> 122) as u32), 8)
            }
        }
    }
}

struct Seeded(RefCell<State>);

impl Native for Seeded {
    fn duplicate(&self) -> Option<Rc<dyn Native>> {
        Some(Rc::new(Self(self.0.clone())))
    }
}

fn install(engine: &Object, state: State) -> Value {
    engine.set_native(Rc::new(Seeded(state.into())));
    Value::NULL
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// The words of a seed that is a string, or random ones for null.
fn seed_words<const N: usize>(vm: &mut Vm, seed: &Value) -> Result<[u64; N]> {
    let bytes = seed.as_str().map_or_else(|| random_bytes(vm, N as i64 * 8), |seed| Ok(seed.to_vec()))?;
    vm.require(bytes.len() == N * 8, 1, &format!("must be a {} byte ({} bit) string", N * 8, N * 64))?;
    Ok(std::array::from_fn(|index| little_endian(&bytes[index * 8..])))
}

#[builtin("Random\\Engine\\Mt19937::__construct")]
fn construct_twister(
    vm: &mut Vm,
    this: &Object,
    seed: Option<i64>,
    #[default(MT_RAND_MT19937)] mode: i64,
) -> Result<Value> {
    vm.require(matches!(mode, MT_RAND_MT19937 | MT_RAND_PHP), 2, "must be either MT_RAND_MT19937 or MT_RAND_PHP")?;
    let seed = seed.map_or_else(|| Secure.bits(vm, 4), |seed| Ok(seed as u64))?;
    Ok(install(this, State::Twister(Twister::new(seed as u32, mode == MT_RAND_PHP).into())))
}

#[builtin("Random\\Engine\\Xoshiro256StarStar::__construct")]
fn construct_xoshiro(
    vm: &mut Vm,
    this: &Object,
    #[typed("string|int|null")]
    #[default(null)]
    seed: &Value,
) -> Result<Value> {
    let split_mix = |seed: i64, step: u64| {
        let word = (seed as u64).wrapping_add(step.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        word ^ word >> 31
    };
    let words = seed
        .as_int()
        .map_or_else(|| seed_words(vm, seed), |seed| Ok([1, 2, 3, 4].map(|step| split_mix(seed, step))))?;
    vm.require(words != [0; 4], 1, "must not consist entirely of NUL bytes")
        .map(|()| install(this, State::Xoshiro(words)))
}

#[builtin("Random\\Engine\\PcgOneseq128XslRr64::__construct")]
fn construct_pcg(
    vm: &mut Vm,
    this: &Object,
    #[typed("string|int|null")]
    #[default(null)]
    seed: &Value,
) -> Result<Value> {
    let [high, low] = seed.as_int().map_or_else(|| seed_words(vm, seed), |seed| Ok([0, seed as u64]))?;
    Ok(install(this, State::Pcg(pcg_step(pcg_step(0).wrapping_add(u128::from(high) << 64 | u128::from(low))))))
}

#[builtin(
    "Random\\Engine\\Mt19937::generate",
    "Random\\Engine\\Xoshiro256StarStar::generate",
    "Random\\Engine\\PcgOneseq128XslRr64::generate"
)]
fn generate(vm: &mut Vm, this: &Object) -> Result<Vec<u8>> {
    let seeded = this.native::<Seeded>().ok_or_else(|| vm.error("The engine has not been seeded"))?;
    let (bits, size) = seeded.0.borrow_mut().draw();
    Ok(bits.to_le_bytes()[..size].into())
}

/// The engine of a `Randomizer`.
struct Engine<'a>(&'a Object);

impl Source for Engine<'_> {
    fn draw(&mut self, vm: &mut Vm) -> Result<(u64, usize)> {
        let engine = self.0.slot_value(0).into_object().map_err(|_| vm.error("The Randomizer has no engine"))?;
        if let Some(seeded) = engine.native::<Seeded>() {
            return Ok(seeded.0.borrow_mut().draw());
        }
        match vm.call_method(&engine, "generate", [])?.as_str() {
            Some(bytes) if !bytes.is_empty() => Ok((little_endian(bytes), bytes.len().min(8))),
            _ => Err(vm.throw("Random\\BrokenRandomEngineError", "A random engine must return a non-empty string")),
        }
    }
}

#[builtin("Random\\Randomizer::nextInt")]
fn next_int(vm: &mut Vm, this: &Object) -> Result<i64> {
    Ok((Engine(this).draw(vm)?.0 >> 1) as i64)
}

#[builtin("Random\\Randomizer::nextFloat")]
fn next_float(vm: &mut Vm, this: &Object) -> Result<f64> {
    Ok((Engine(this).bits(vm, 8)? >> 11) as f64 / (1u64 << 53) as f64)
}

#[builtin("Random\\Randomizer::getInt")]
fn get_int(vm: &mut Vm, this: &Object, min: i64, max: i64) -> Result<i64> {
    vm.require(min <= max, 2, "must be greater than or equal to argument #1 ($min)")?;
    Engine(this).between(vm, min, max)
}

#[builtin("Random\\Randomizer::getBytes")]
fn get_bytes(vm: &mut Vm, this: &Object, length: i64) -> Result<Vec<u8>> {
    let (length, mut bytes) = (vm.positive(1, length)?, Vec::new());
    vm.reserve(length, 1)?;
    while bytes.len() < length {
        let (bits, size) = Engine(this).draw(vm)?;
        bytes.extend(bits.to_le_bytes().into_iter().take(size.min(length - bytes.len())));
    }
    Ok(bytes)
}

#[builtin("Random\\Randomizer::shuffleArray")]
fn shuffle_array(vm: &mut Vm, this: &Object, array: &Array) -> Result<Array> {
    Engine(this).shuffled_array(vm, array)
}

#[builtin("Random\\Randomizer::shuffleBytes")]
fn shuffle_bytes(vm: &mut Vm, this: &Object, bytes: &[u8]) -> Result<Vec<u8>> {
    Engine(this).shuffled(vm, bytes.to_vec())
}

#[builtin("Random\\Randomizer::pickArrayKeys")]
fn pick_array_keys(vm: &mut Vm, this: &Object, array: &Array, num: i64) -> Result<Array> {
    Engine(this).pick_keys(vm, array, num)
}

/// Goualard's γ-section: a pick among the floats that are evenly spaced from the larger end of the interval.
#[builtin("Random\\Randomizer::__·float")]
fn float_between(vm: &mut Vm, this: &Object, min: f64, max: f64, has_min: bool, has_max: bool) -> Result<f64> {
    let is_from_max = min.abs() <= max.abs();
    let step = if is_from_max { max - max.next_down() } else { min.next_up() - min };
    let span = max / step - min / step;
    let error = if is_from_max { -min / step - (span - max / step) } else { max / step - (span + min / step) };
    let steps = span.ceil() as i64 + i64::from(span == span.ceil() && error > 0.0);
    let (has_start, has_end) = if is_from_max { (has_max, has_min) } else { (has_min, has_max) };
    let (first, last) = (i64::from(!has_start), steps - i64::from(!has_end));
    if first > last {
        let problem =
            "The given interval is empty, there are no floats between argument #1 ($min) and argument #2 ($max).";
        return Err(vm.throw("ValueError", problem));
    }
    let taken = first + Engine(this).between(vm, 0, last - first)?;
    let (start, end, step) = if is_from_max { (max, min, -step) } else { (min, max, step) };
    // A quarter is added first, so that nothing overflows.
    Ok(if taken == steps { end } else { 4.0 * (start / 4.0 + (taken >> 2) as f64 * step) + (taken & 3) as f64 * step })
}

#[builtin("Random\\Randomizer::getBytesFromString")]
fn get_bytes_from_string(vm: &mut Vm, this: &Object, string: &[u8], length: i64) -> Result<Vec<u8>> {
    vm.not_empty(1, string)?;
    let length = vm.positive(2, length)?;
    vm.reserve(length, 1)?;
    let mask = string.len().next_power_of_two() - 1;
    let mut bytes = Vec::new();
    while bytes.len() < length {
        vm.pace(1)?;
        if string.len() > 256 {
            bytes.push(string[Engine(this).between(vm, 0, string.len() as i64 - 1)? as usize]);
            continue;
        }
        let (bits, size) = Engine(this).draw(vm)?;
        let picks = bits.to_le_bytes().into_iter().take(size).filter_map(|byte| string.get(usize::from(byte) & mask));
        bytes.extend(picks.take(length - bytes.len()));
    }
    Ok(bytes)
}
