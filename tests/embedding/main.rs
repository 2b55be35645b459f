//! The `howdah` crate's API, used as a Rust program would use it.

mod calls;
mod engines;
mod errors;
mod limits;
mod permissions;
mod values;

use howdah::{Builder, Engine, Error, Source};

fn loaded(builder: Builder, code: &str) -> Engine {
    let mut engine = builder.build().unwrap();
    engine.load(&Source::code("test.php", code)).unwrap();
    engine
}

fn engine_with(code: &str) -> Engine {
    loaded(Engine::builder(), code)
}

fn output(engine: &mut Engine) -> String {
    String::from_utf8(engine.take_output()).unwrap()
}

#[track_caller]
fn failure(engine: &mut Engine, code: &str) -> Error {
    engine.eval::<()>(code).expect_err(code)
}
