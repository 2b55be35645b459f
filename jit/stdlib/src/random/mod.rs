//! The `random` extension. A seeded generator gives the same sequence as PHP's.

pub(crate) mod functions;
pub(crate) mod randomizer;
pub(crate) mod sampling;
pub(crate) mod twister;
