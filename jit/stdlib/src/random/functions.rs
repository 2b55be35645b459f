//! The functions that use the run's own generator, or the host's.

use super::sampling::Source;
use super::twister::Twister;
use crate::common::*;

constants! { Int: MT_RAND_MT19937 = 0, MT_RAND_PHP = 1 }

/// The host's randomness.
pub struct Secure;

impl Source for Secure {
    fn draw(&mut self, vm: &mut Vm) -> Result<(u64, usize)> {
        Ok((random_bytes(vm, 8)?.into_iter().fold(0, |bits, byte| bits << 8 | u64::from(byte)), 8))
    }
}

/// The generator that `mt_srand` seeds.
struct Global;

#[inline]
fn generate(vm: &mut Vm) -> u32 {
    vm.extension::<Option<Twister>>().as_mut().map(Twister::generate).unwrap_or_else(|| seed_and_generate(vm))
}

#[cold]
fn seed_and_generate(vm: &mut Vm) -> u32 {
    let twister = Twister::new(fresh_seed(vm), false);
    vm.extension::<Option<Twister>>().insert(twister).generate()
}

fn fresh_seed(vm: &mut Vm) -> u32 {
    let mut seed = [0; 4];
    vm.host.fill_random(&mut seed).map_or_else(|_| vm.host.now().as_nanos() as u32, |()| u32::from_le_bytes(seed))
}

impl Source for Global {
    #[inline]
    fn draw(&mut self, vm: &mut Vm) -> Result<(u64, usize)> {
        Ok((generate(vm).into(), 4))
    }
}

#[builtin("mt_srand", "srand")]
fn mt_srand(vm: &mut Vm, seed: Option<i64>, #[default(MT_RAND_MT19937)] mode: i64) -> Result<()> {
    if mode == MT_RAND_PHP {
        vm.deprecated("The MT_RAND_PHP variant of Mt19937 is deprecated")?;
    }
    let seed = seed.map_or_else(|| fresh_seed(vm), |seed| seed as u32);
    *vm.extension() = Some(Twister::new(seed, mode == MT_RAND_PHP));
    Ok(())
}

#[builtin("mt_getrandmax", "getrandmax")]
fn mt_getrandmax() -> i32 {
    i32::MAX
}

#[builtin]
fn mt_rand(vm: &mut Vm, #[optional] min: Option<i64>, #[optional] max: Option<i64>) -> Result<i64> {
    let (min, max) = match (min, max) {
        (None, None) => return Ok((generate(vm) >> 1).into()),
        (Some(min), Some(max)) => (min, max),
        _ => {
            return Err(
                vm.throw("ArgumentCountError", format!("{}() expects exactly 2 arguments, 1 given", vm.builtin_name()))
            );
        }
    };
    vm.require(min <= max, 2, "must be greater than or equal to argument #1 ($min)")?;
    if !vm.extension::<Option<Twister>>().as_ref().is_some_and(|twister| twister.is_legacy) {
        return Global.between(vm, min, max);
    }
    let fraction = f64::from(generate(vm) >> 1) / (f64::from(i32::MAX) + 1.0);
    Ok(min.wrapping_add_unsigned(((max as f64 - min as f64 + 1.0) * fraction) as u64))
}

#[builtin]
fn rand(vm: &mut Vm, #[optional] min: Option<i64>, #[optional] max: Option<i64>) -> Result<i64> {
    mt_rand(vm, min.min(max), min.max(max))
}

#[builtin]
fn lcg_value(vm: &mut Vm) -> Result<f64> {
    vm.deprecated("Function lcg_value() is deprecated since 8.4, use \\Random\\Randomizer::getFloat() instead")?;
    Ok((f64::from(fresh_seed(vm)) + 0.5) / (f64::from(u32::MAX) + 1.0))
}

#[builtin]
pub fn random_bytes(vm: &mut Vm, length: i64) -> Result<Vec<u8>> {
    let length = vm.positive(1, length)?;
    vm.reserve(length, 1)?;
    let mut bytes = vec![0; length];
    vm.host
        .fill_random(&mut bytes)
        .map(|()| bytes)
        .map_err(|_| vm.throw("Random\\RandomException", "Failed to retrieve randomness from the operating system"))
}

#[builtin]
fn random_int(vm: &mut Vm, min: i64, max: i64) -> Result<i64> {
    vm.require(min <= max, 1, "must be less than or equal to argument #2 ($max)")?;
    if min == max { Ok(min) } else { Secure.between(vm, min, max) }
}

#[builtin]
fn shuffle(vm: &mut Vm, array: ArrayRef) -> Result<bool> {
    let mut shuffled = Global.shuffled_array(vm, &array.get())?;
    shuffled.take_over_loops(&array.get(), |passed| passed);
    array.set(shuffled);
    Ok(true)
}

#[builtin]
fn str_shuffle(vm: &mut Vm, string: &[u8]) -> Result<Vec<u8>> {
    Global.shuffled(vm, string.to_vec())
}

#[builtin]
fn array_rand(vm: &mut Vm, array: &Array, #[default(1)] num: i64) -> Result<Value> {
    let keys = Global.pick_keys(vm, array, num)?;
    Ok(if num == 1 { keys.values().next().into() } else { keys.into() })
}

/// The microsecond that `uniqid` last used.
#[derive(Default)]
struct LastUnique(u128);

#[builtin]
pub fn uniqid(vm: &mut Vm, #[default("")] prefix: &[u8], #[default(false)] more_entropy: bool) -> Vec<u8> {
    let micros = vm.host.now().as_micros().max(vm.extension::<LastUnique>().0 + 1);
    vm.extension::<LastUnique>().0 = micros;
    let entropy =
        if more_entropy { format!("{:.8}", f64::from(fresh_seed(vm) % 1_000_000_000) / 1e8) } else { String::new() };
    [prefix, format!("{:08x}{:05x}{entropy}", micros / 1_000_000, micros % 1_000_000).as_bytes()].concat()
}
