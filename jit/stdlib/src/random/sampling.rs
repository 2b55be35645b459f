//! Unbiased choices from any source of random bits.

use crate::common::*;

/// How many biased draws in a row show that a source is broken.
const ATTEMPTS: usize = 50;

pub trait Source {
    /// Some random bits, and how many bytes of them there are.
    fn draw(&mut self, vm: &mut Vm) -> Result<(u64, usize)>;

    #[inline]
    fn bits(&mut self, vm: &mut Vm, bytes: usize) -> Result<u64> {
        let (mut bits, mut filled) = (0, 0);
        while filled < bytes {
            let (drawn, size) = self.draw(vm)?;
            (bits, filled) = (bits | drawn << (8 * filled), filled + size);
        }
        Ok(bits & u64::MAX >> (64 - 8 * bytes))
    }

    #[inline]
    fn between(&mut self, vm: &mut Vm, min: i64, max: i64) -> Result<i64> {
        let width = max.abs_diff(min);
        let (bytes, top) = if width > u32::MAX.into() { (8, u64::MAX) } else { (4, u32::MAX.into()) };
        for _ in 0..=ATTEMPTS {
            let bits = self.bits(vm, bytes)?;
            if width & width.wrapping_add(1) == 0 {
                return Ok(min.wrapping_add_unsigned(bits & width));
            }
            // The first test only saves a division.
            if bits < top - width || bits < top - top % (width + 1) {
                return Ok(min.wrapping_add_unsigned(bits % (width + 1)));
            }
        }
        Err(vm.throw(
            "Random\\BrokenRandomEngineError",
            format!("Failed to generate an acceptable random number in {ATTEMPTS} attempts"),
        ))
    }

    fn index(&mut self, vm: &mut Vm, count: usize) -> Result<usize> {
        self.between(vm, 0, count as i64 - 1).map(|index| index as usize)
    }

    fn shuffled<T>(&mut self, vm: &mut Vm, mut items: Vec<T>) -> Result<Vec<T>> {
        for last in (1..items.len()).rev() {
            vm.pace(1)?;
            items.swap(last, self.index(vm, last + 1)?);
        }
        Ok(items)
    }

    fn shuffled_array(&mut self, vm: &mut Vm, array: &Array) -> Result<Array> {
        self.shuffled(vm, array.iter().map(|(_, value)| value.copy_element()).collect()).map(Array::from_iter)
    }

    /// Some of an array's keys, in the order that it has them.
    fn pick_keys(&mut self, vm: &mut Vm, array: &Array, count: i64) -> Result<Array> {
        vm.require(!array.is_empty(), 1, "must not be empty")?;
        vm.require(
            (1..=array.len() as i64).contains(&count),
            2,
            "must be between 1 and the number of elements in argument #1 ($array)",
        )?;
        let positions = array.end_position() as usize;
        while count == 1 && array.len() * 2 >= positions {
            if let Some((key, _)) = array.entry_at(self.index(vm, positions)? as u32) {
                return Ok(list![key]);
            }
        }
        // To take most of the keys, it is quicker to choose those to leave.
        let marks_kept = count == 1 || count as usize <= array.len() / 2;
        let (mut marks, mut left) =
            (vec![false; array.len()], if marks_kept { count as usize } else { array.len() - count as usize });
        while left > 0 {
            left -= usize::from(!std::mem::replace(&mut marks[self.index(vm, array.len())?], true));
        }
        Ok(array
            .keys()
            .zip(marks)
            .filter(|&(_, is_marked)| is_marked == marks_kept)
            .map(|(key, _)| Value::from(key))
            .collect())
    }
}
