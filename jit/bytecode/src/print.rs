//! Bytecode as text, for `--dump bytecode` and tests.

use std::fmt;

use crate::{ClassDecl, Function, Op, Unit, Use};

impl Op {
    /// The instruction as a dump shows it.
    pub fn show(&self, function: &Function) -> String {
        let immediates = self.shown_immediates(function).into_iter().filter(|text| !text.is_empty());
        immediates.fold(self.name().to_owned(), |line, text| line + " " + &text)
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_function(f, "", &self.main)?;
        self.functions.iter().try_for_each(|function| write_function(f, "", function))
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_function(f, "", self)
    }
}

/// Writes a function, and then everything that its code declares.
fn write_function(f: &mut fmt::Formatter<'_>, prefix: &str, function: &Function) -> fmt::Result {
    let params = function.params.iter().map(|param| match &param.default {
        Some(default) => format!("${} -> {}", param.name, default.entry),
        None => format!("${}", param.name),
    });
    writeln!(f, "function {prefix}{}({})", function.name, params.collect::<Vec<_>>().join(", "))?;
    let mut nested = Vec::new();
    let mut last_line = None;
    for (pc, (op, line)) in function.code.iter().zip(&function.lines).enumerate() {
        let text = op.show(function);
        if last_line.replace(line) == Some(line) {
            writeln!(f, "{pc:5}  {text}")?;
        } else {
            writeln!(f, "{pc:5}  {text:47} ; line {line}")?;
        }
        op.uses(|used| nested.extend(matches!(used, Use::Function(_) | Use::Class(_)).then_some(used)));
    }
    for handler in &function.handlers {
        writeln!(f, "  {} {:?} -> {} at depth {}", handler.kind, handler.covers, handler.target, handler.depth)?;
    }
    writeln!(f)?;
    nested.iter().try_for_each(|used| match used {
        Use::Function(function) => write_function(f, "", function),
        Use::Class(class) => write_class(f, class),
        _ => Ok(()),
    })
}

fn write_class(f: &mut fmt::Formatter<'_>, class: &ClassDecl) -> fmt::Result {
    let prefix = if class.is_anonymous { "class@anonymous::".to_owned() } else { format!("{}::", class.name) };
    let hooks = class.properties.iter().flat_map(|property| property.get_hook.iter().chain(&property.set_hook));
    class.methods.iter().chain(hooks).try_for_each(|method| write_function(f, &prefix, method))
}
