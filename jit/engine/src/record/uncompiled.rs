//! Why a function has no translation.

use howdah_compiler::settings::Selector;
use howdah_runtime::Func;
use howdah_trace::words::{counted, number};

use super::Recorder;
use crate::jit::State;

/// The reason, as what follows the function's name in a sentence. `func` is `None` if it was never called.
pub(super) fn reason(state: &State, recorder: &Recorder, func: Option<&Func>, local_count: u32) -> String {
    let settings = &state.settings;
    if settings.selector == Selector::None {
        return "wasn't compiled, as jit.selector is none".to_owned();
    }
    if local_count > settings.max_live_locations {
        return format!(
            "is too large to compile: it has {}, and jit.max_live_locations is {}",
            counted(local_count.into(), "variable"),
            number(settings.max_live_locations.into())
        );
    }
    let tiering = func.and_then(|func| state.funcs.get(func.id.0 as usize));
    match func.zip(tiering) {
        Some((_, tiering)) if !tiering.heads.is_empty() => "was hot, but no region of it could be compiled".to_owned(),
        Some((func, _)) if recorder.warm.contains(&func.id) && !state.has_budget_left() => {
            "wasn't compiled, as the JIT had reached jit.max_modules or jit.max_bytes".to_owned()
        }
        Some((_, tiering)) if tiering.window.is_some() => "didn't run for long enough to finish its profile".to_owned(),
        Some((_, tiering)) if tiering.is_profiled => format!(
            "was profiled, but the interpreter didn't then run the {} calls and iterations that would repay compiling",
            number(tiering.wait.max(0) as u64)
        ),
        Some((func, _)) if recorder.warm.contains(&func.id) => {
            "got warm too slowly, or had no region to select".to_owned()
        }
        _ => format!(
            "never ran often enough to be compiled: jit.warm asks for {} calls and iterations",
            number(settings.warm.into())
        ),
    }
}
