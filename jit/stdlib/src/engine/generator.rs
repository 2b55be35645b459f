//! The methods of `Generator`, and the steps of those that `interfaces.php` declares.

use howdah_runtime::Generator;
use howdah_runtime::generator::Input;

use crate::common::*;

fn generator_of(vm: &mut Vm, object: &Object) -> Result<Generator> {
    Generator::of(vm, object).ok_or_else(|| vm.error("The object is not a generator"))
}

/// Goes on with `next` once the generator has reached its first `yield`.
#[inline]
fn once_started(
    vm: &mut Vm,
    this: &Object,
    next: impl FnOnce(&mut Vm, Generator) -> Result<Step> + 'static,
) -> Result<Step> {
    let generator = generator_of(vm, this)?;
    generator.start().then(vm, |vm, _| next(vm, generator))
}

#[builtin("Howdah\\start")]
#[intrinsic(GeneratorStart)]
fn start(vm: &mut Vm, generator: &Object) -> Result<Step> {
    Ok(generator_of(vm, generator)?.start())
}

#[builtin("Howdah\\resume")]
#[intrinsic(GeneratorResume)]
fn resume(vm: &mut Vm, generator: &Object, sent: &Value) -> Result<Step> {
    Ok(generator_of(vm, generator)?.resume(Input::Send(sent.clone())))
}

#[builtin("Howdah\\check_rewindable")]
fn check_rewindable(vm: &mut Vm, generator: &Object) -> Result<()> {
    generator_of(vm, generator)?.check_rewindable(vm)
}

#[builtin("Howdah\\is_unfinished")]
#[intrinsic(GeneratorValid)]
fn is_unfinished(vm: &mut Vm, generator: &Object) -> Result<bool> {
    Ok(!generator_of(vm, generator)?.is_finished())
}

#[builtin("Howdah\\yielded_value")]
#[intrinsic(GeneratorCurrent)]
fn yielded_value(vm: &mut Vm, generator: &Object) -> Result<Value> {
    Ok(generator_of(vm, generator)?.current())
}

#[builtin("Howdah\\yielded_key")]
#[intrinsic(GeneratorKey)]
fn yielded_key(vm: &mut Vm, generator: &Object) -> Result<Value> {
    Ok(generator_of(vm, generator)?.key())
}

#[builtin("Generator::throw")]
fn throw(vm: &mut Vm, this: &Object, #[typed("Throwable")] exception: &Object) -> Result<Step> {
    let input = Input::Throw(exception.clone());
    once_started(vm, this, |vm, generator| Ok(generator.resume_for_value(vm, input)))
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
