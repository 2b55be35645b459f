//! The methods of `Generator`.

use howdah_runtime::Generator;
use howdah_runtime::generator::Input;

use crate::common::*;

/// Goes on with `next` once the generator has reached its first `yield`.
#[inline]
fn once_started(
    vm: &mut Vm,
    this: &Object,
    next: impl FnOnce(&mut Vm, Generator) -> Result<Step> + 'static,
) -> Result<Step> {
    let generator = Generator::of(vm, this).ok_or_else(|| vm.error("The object is not a generator"))?;
    generator.start().then(vm, |vm, _| next(vm, generator))
}

fn resume_and_read(vm: &mut Vm, this: &Object, input: Input) -> Result<Step> {
    once_started(vm, this, |vm, generator| Ok(generator.resume_for_value(vm, input)))
}

#[builtin("Generator::rewind")]
fn rewind(vm: &mut Vm, this: &Object) -> Result<Step> {
    once_started(vm, this, |vm, generator| generator.check_rewindable(vm).map(Step::done))
}

#[builtin("Generator::valid")]
#[intrinsic(GeneratorValid)]
fn valid(vm: &mut Vm, this: &Object) -> Result<Step> {
    once_started(vm, this, |_, generator| Ok(Step::done(!generator.is_finished())))
}

#[builtin("Generator::current")]
#[intrinsic(GeneratorCurrent)]
fn current(vm: &mut Vm, this: &Object) -> Result<Step> {
    once_started(vm, this, |_, generator| Ok(generator.current().into()))
}

#[builtin("Generator::key")]
#[intrinsic(GeneratorKey)]
fn key(vm: &mut Vm, this: &Object) -> Result<Step> {
    once_started(vm, this, |_, generator| Ok(generator.key().into()))
}

#[builtin("Generator::next")]
fn next(vm: &mut Vm, this: &Object) -> Result<Step> {
    once_started(vm, this, |_, generator| Ok(generator.resume(Input::Send(Value::NULL))))
}

#[builtin("Generator::send")]
fn send(vm: &mut Vm, this: &Object, value: &Value) -> Result<Step> {
    resume_and_read(vm, this, Input::Send(value.clone()))
}

#[builtin("Generator::throw")]
fn throw(vm: &mut Vm, this: &Object, #[typed("Throwable")] exception: &Object) -> Result<Step> {
    resume_and_read(vm, this, Input::Throw(exception.clone()))
}

#[builtin("Generator::getReturn")]
fn get_return(vm: &mut Vm, this: &Object) -> Result<Step> {
    once_started(vm, this, |vm, generator| {
        let result = generator.result().map(Step::Done);
        result.ok_or_else(|| vm.throw("Exception", "Cannot get return value of a generator that hasn't returned"))
    })
}

#[builtin("Generator::__debugInfo")]
fn debug_info(vm: &mut Vm, this: &Object) -> Array {
    let name = Generator::of(vm, this).map(|generator| generator.func(vm)).map(|func| match func.scope {
        Some(class) => Str::concat(&[&vm.class(class).name, b"::", &func.name]),
        None => Str::from(&func.name),
    });
    record! { "function" => name }
}
