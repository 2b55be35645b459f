//! PHP's operators and conversions, for any operands.
//!
//! Everything here looks through references and takes an undefined value as null. A diagnostic can
//! run an error handler, so most operations can throw.

mod ancestors;
mod arithmetic;
mod compare;
mod convert;
mod increment;
mod number_text;
mod numeric;
mod quiet;

pub use ancestors::Ancestors;
pub use arithmetic::{add_numbers, multiply_numbers, power};
pub use compare::{compare_floats, compare_strs, loose_equal_strs};
pub use convert::{escape, exact_int, saturating_int, str_to_float, str_to_int, wrapping_int};
pub use increment::next_alphanumeric;
pub use number_text::{Decimal, float_to_str, int_to_str, write_float};
pub use numeric::{Number, Numeric, is_numeric_space, parse_numeric};
pub use quiet::{quiet_arithmetic, quiet_compare, quiet_number, quiet_order, quiet_order_of_tuples};
