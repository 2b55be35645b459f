//! Walking the stack: the running line, the calling scope, and backtraces.

use std::io::Write;
use std::rc::Rc;

use howdah_bytecode::{Bytes, FunctionKind, IncludeKind, Literal, Op, Pc, Src};

use crate::class::closure;
use crate::heap::{Frame, FrameFlags, Position, ReturnTo};
use crate::{Array, ClassId, Func, FuncId, Generator, InlinedFrame, Key, KeyBuf, Object, Str, Tag, Value, View, Vm};

/// The built-ins that PHP's compiler turns into instructions, so that they have no frame.
const COMPILED_AWAY: [&str; 7] =
    ["call_user_func", "call_user_func_array", "strlen", "count", "sizeof", "array_key_exists", "get_class"];

const INDEXED_NATIVELY: [&str; 4] = ["ArrayObject", "ArrayIterator", "SplFixedArray", "WeakMap"];

/// How many arguments a format takes, if it has no conversions but `%s` and `%d`.
fn plain_conversions(format: &[u8]) -> Option<u32> {
    let mut bytes = format.iter();
    let mut count = 0;
    while bytes.any(|&byte| byte == b'%') {
        match bytes.next()? {
            b's' | b'd' => count += 1,
            b'%' => {}
            _ => return None,
        }
    }
    Some(count)
}

/// A function that is running, be it in a real frame or inlined into compiled code.
#[derive(Clone, Copy)]
pub struct Activation<'a> {
    pub func: &'a Rc<Func>,
    pub pc: Pc,
    /// Its context and parameters are always there to read. An inlined frame has no header.
    pub frame: Frame,
    pub arg_count: u32,
}

#[derive(Clone, Copy)]
pub struct TraceOptions {
    pub args: bool,
    pub objects: bool,
    /// How many of the innermost calls to leave out.
    pub skip: usize,
    pub limit: usize,
}

impl Default for TraceOptions {
    fn default() -> Self {
        Self { args: true, objects: false, skip: 0, limit: usize::MAX }
    }
}

/// A walk down the stack.
struct Activations<'a> {
    vm: &'a Vm,
    frame: Frame,
    at: ReturnTo,
    /// How many of the activations in that real frame it has given.
    passed: usize,
}

impl<'a> Iterator for Activations<'a> {
    type Item = Activation<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            // The root frame has no caller, and runs no function.
            let caller = self.frame.caller()?;
            if let Some(activation) = self.vm.activation_in(self.frame, self.at, self.passed) {
                self.passed += 1;
                return Some(activation);
            }
            (self.frame, self.at, self.passed) = (caller, self.frame.return_to(), 0);
        }
    }
}

impl Activation<'_> {
    /// `$this`, the called class, or null.
    pub fn context(&self) -> Value {
        // Compiled code doesn't write a plain function's.
        if self.func.decl.kind == FunctionKind::Function {
            return Value::NULL;
        }
        let context = self.frame.context().get();
        match context.as_object() {
            Some(closure) if self.func.is_closure() => closure.slot_value(closure::CONTEXT),
            _ => context,
        }
    }

    /// Whether PHP does without this call, as it does for [`COMPILED_AWAY`] if the name can mean nothing else.
    fn is_compiled_away(&self, caller: &Self) -> bool {
        if !self.func.is_internal() {
            return false;
        }
        let is_sprintf = *self.func.name == *b"sprintf";
        let is_special = is_sprintf || COMPILED_AWAY.iter().any(|name| *self.func.name == *name.as_bytes());
        if !is_special || self.func.scope.is_some() || !caller.func.calls_by_sure_name(caller.pc) {
            return false;
        }
        let decl = &caller.func.decl;
        let first_argument = caller.func.set_up_of(caller.pc).map(|set_up| &decl.code[set_up as usize + 1]);
        match first_argument {
            Some(&Op::Push { src: Src::Lit(format) }) if is_sprintf => match decl.literal(format) {
                Literal::Str(format) => plain_conversions(format) == Some(self.arg_count - 1),
                _ => false,
            },
            _ => !is_sprintf,
        }
    }

    /// Whether it serves `$object[...]` for a built-in class that, in PHP, does that without a call.
    fn is_native_indexing(&self, vm: &Vm, caller: &Self) -> bool {
        let is_indexing = || caller.func.decl.code.get(caller.pc as usize).is_some_and(|op| op.member().is_some());
        let is_native = |class| INDEXED_NATIVELY.iter().any(|name| *vm.class(class).name == *name.as_bytes());
        self.func.is_internal()
            && self.func.name.starts_with(b"offset")
            && self.func.scope.is_some_and(is_native)
            && is_indexing()
    }

    /// Its file and line, if it is a program's own code.
    pub fn place(&self) -> Option<(Bytes, u32)> {
        self.line().map(|line| (self.func.decl.origin.file.clone(), line))
    }

    fn line(&self) -> Option<u32> {
        self.func.decl.lines.get(self.pc as usize).copied().filter(|_| !self.func.is_internal())
    }
}

impl Vm {
    /// The running functions, innermost first.
    pub fn activations(&self) -> impl Iterator<Item = Activation<'_>> {
        Activations { vm: self, frame: self.frame, at: self.at, passed: 0 }
    }

    /// The activation under a running built-in that has a frame.
    #[inline]
    pub(super) fn caller_of_builtin(&self) -> Option<Activation<'_>> {
        self.activation_in(self.frame.caller()?, self.frame.return_to(), 0)
    }

    /// One of the activations in a real frame, counting from the innermost.
    #[inline(always)]
    fn activation_in(&self, frame: Frame, at: ReturnTo, depth: usize) -> Option<Activation<'_>> {
        let inlined = match at.position() {
            Position::Compiled(site) => *self.program.sites[site.0 as usize].frames.iter().nth_back(depth)?,
            Position::Interpreted(_) if depth > 0 => return None,
            Position::Interpreted(pc) => {
                InlinedFrame { func: frame.func(), pc, offset: 0, args: 0, is_implicit: false }
            }
        };
        Some(Activation {
            func: self.func(inlined.func),
            pc: inlined.pc,
            frame: Frame::at(frame.cell(inlined.offset)),
            arg_count: if inlined.offset == 0 { frame.arg_count() } else { inlined.args },
        })
    }

    /// The activations that PHP would have. It compiles some calls of built-ins away, and
    /// acts on a function's attributes before entering it.
    fn apparent_activations(&self) -> impl Iterator<Item = Activation<'_>> {
        let mut all = self.activations().peekable();
        let mut callee: Option<Activation<'_>> = None;
        std::iter::from_fn(move || {
            loop {
                let current = all.next()?;
                let is_unentered = callee.replace(current).is_some_and(|callee| callee.func.is_entry_action());
                let is_absent = is_unentered
                    || all.peek().is_some_and(|caller| {
                        current.is_compiled_away(caller) || current.is_native_indexing(self, caller)
                    });
                if !is_absent {
                    return Some(current);
                }
            }
        })
    }

    /// What PHP would say has called the running function.
    pub fn apparent_caller(&self) -> Option<Activation<'_>> {
        let running = self.activations().next()?.frame;
        self.apparent_activations().find(|activation| activation.frame != running)
    }

    /// The running function. Inside a built-in, that is the built-in.
    pub fn running(&self) -> &Rc<Func> {
        self.activations().next().map_or_else(|| self.func(self.frame.func()), |activation| activation.func)
    }

    /// The innermost activation of a program's own code.
    pub fn user_activation(&self) -> Option<Activation<'_>> {
        self.activations().find(|activation| !activation.func.is_internal())
    }

    /// The innermost activation that has a say in what is visible.
    fn scoped_activation(&self) -> Option<Activation<'_>> {
        self.activations().find(|it| it.func.code().is_some() && (!it.func.is_internal() || it.func.scope.is_some()))
    }

    pub fn scope(&self) -> Option<ClassId> {
        self.scoped_activation()?.func.scope
    }

    pub fn this(&self) -> Option<Object> {
        self.scoped_activation()?.context().into_object().ok()
    }

    pub fn called_class(&self) -> Option<ClassId> {
        let context = self.scoped_activation()?.context();
        context.as_class().or(context.as_object().map(Object::class_id))
    }

    pub fn is_strict(&self) -> bool {
        self.scoped_activation().is_some_and(|activation| activation.func.decl.strict_types)
    }

    /// Whether the running function was called directly from a file with `strict_types`.
    pub fn caller_is_strict(&self) -> bool {
        self.apparent_caller().is_some_and(|caller| caller.func.decl.strict_types)
    }

    /// The file and line that a diagnostic would name.
    pub fn location(&self) -> (Bytes, u32) {
        self.activations().find_map(|activation| activation.place()).unwrap_or_else(|| ("Unknown".into(), 0))
    }

    /// The same with a PHP string for the file, unless no code of the program's own is running.
    pub(super) fn shown_location(&self) -> Option<(Str, u32)> {
        let (func, line) = self.activations().find_map(|it| Some((it.func, it.line()?)))?;
        Some((func.shown_file().into_str().ok()?, line))
    }

    /// Where the running function was called, if a program's own code called it.
    pub(crate) fn call_place(&self) -> Option<(Bytes, u32)> {
        self.apparent_caller()?.place()
    }

    /// A function's name as messages give it: `f` or `Class::method`.
    pub fn func_name(&self, func: &Func) -> String {
        match func.scope {
            Some(scope) => {
                let class = &self.class(scope).name;
                let shown = class.split(|&byte| byte == 0).next().unwrap_or_default();
                format!("{}::{}", String::from_utf8_lossy(shown), func.name)
            }
            None => func.name.to_string(),
        }
    }

    /// An activation's positional arguments, with its parameters' current values.
    pub fn arguments(&self, activation: &Activation<'_>) -> Array {
        let Activation { func, frame, arg_count, .. } = *activation;
        let in_place = if func.code().is_some() { arg_count.min(func.fixed_params) } else { arg_count };
        if arg_count == in_place {
            return Array::list_of(in_place, |index| frame.local(index).read().or_null());
        }
        let fixed = (0..in_place).map(|index| frame.local(index).read().or_null());
        let put_aside = self.stack.extras.get(frame).map(|extras| extras.args.clone()).filter(|it| !it.is_empty());
        // The list that is kept for `func_get_args` comes last, and is a variadic parameter's as it was passed.
        let mut lists = (in_place..func.decl.argument_locals()).rev().map(|index| frame.local(index).read());
        let further = put_aside.or_else(|| lists.find_map(|list| list.into_array().ok())).unwrap_or_default();
        let is_whole = |list: &[Value]| list.len() == arg_count as usize && list.iter().all(|it| it.tag() != Tag::Ref);
        if in_place == 0 && further.merges_as_it_is() && further.as_slice().is_some_and(is_whole) {
            return further;
        }
        let mut args = Array::with_capacity(arg_count as usize);
        args.extend(fixed);
        args.extend(further.values().take((arg_count - in_place) as usize));
        args
    }

    /// The stack as `debug_backtrace` and exceptions give it.
    pub fn backtrace(&self, options: TraceOptions) -> Array {
        let is_shown = |it: &Activation<'_>| !it.func.is_hidden() && it.func.decl.kind != FunctionKind::Initializer;
        let mut trace = Array::new();
        if let Some(inner) =
            self.user_activation().filter(|it| options.skip == 0 && it.func.decl.kind == FunctionKind::Initializer)
            && let Some((file, line)) = self.activations().find(is_shown).and_then(|it| it.place())
            && inner.place() != Some((file.clone(), line))
        {
            let fields =
                [("file", Value::from(&file)), ("line", line.into()), ("function", "[constant expression]".into())];
            trace.push(fields.into_iter().map(|(name, value)| (KeyBuf::Str(name.into()), value)).collect::<Array>());
        }
        // Most stacks have nothing but a program's own plain functions, which are shown as they are.
        let is_plain = |it: &Activation<'_>| !it.func.is_internal() && !it.func.decl.is_generator && is_shown(it);
        if options.limit == usize::MAX && self.activations().all(|it| is_plain(&it)) {
            return self.describe_calls(self.activations().skip(options.skip), options, trace);
        }
        let calls = self.apparent_activations().flat_map(|it| self.skipped_above(&it).into_iter().chain([it]));
        let calls = calls.filter(|it| is_shown(it) || self.begins_fiber(it));
        self.describe_calls(calls.skip(options.skip), options, trace)
    }

    /// The generators that an activation delegates through, which are not on the stack.
    #[inline]
    fn skipped_above(&self, activation: &Activation<'_>) -> Vec<Activation<'_>> {
        let decl = &activation.func.decl;
        let is_delegating = decl.is_generator && matches!(decl.code[activation.pc as usize], Op::YieldFrom);
        let generator = is_delegating.then(|| Generator::running_in(activation.func, activation.frame)).flatten();
        generator.map_or_else(Vec::new, |generator| generator.skipped_activations(self))
    }

    /// Whether it is the empty frame at the bottom of a fiber, which keeps the fiber's function from having a caller.
    fn begins_fiber(&self, activation: &Activation<'_>) -> bool {
        activation.func.id == FuncId::NOTHING && activation.frame.has(FrameFlags::BEGINS_FIBER)
    }

    /// Adds an entry to a backtrace for each of some activations, innermost first.
    pub fn describe_calls<'a>(
        &self,
        mut activations: impl Iterator<Item = Activation<'a>>,
        options: TraceOptions,
        mut trace: Array,
    ) -> Array {
        let mut caller = activations.next();
        while let Some(callee) = caller.filter(|_| trace.len() < options.limit) {
            caller = activations.next();
            if self.begins_fiber(&callee) {
                continue;
            }
            let mut entry = Array::hash_with_capacity(if callee.func.scope.is_some() { 8 } else { 4 });
            if let Some((caller, line)) = caller.and_then(|caller| Some((caller, caller.line()?))) {
                entry.insert_field("file", caller.func.shown_file());
                entry.insert_field("line", Value::from(line));
            }
            match caller.and_then(|caller| caller.func.decl.code.get(caller.pc as usize)) {
                // An error handler or a stream's wrapper, while the file is being opened.
                Some(Op::Include { kind, .. }) if callee.func.decl.kind != FunctionKind::Script => {
                    let mut call = entry.clone();
                    self.describe_call(&callee, options, &mut call);
                    trace.push(call);
                    if self.including.is_none() || trace.len() == options.limit {
                        continue;
                    }
                    entry.insert_field("function", Value::from(kind.spelling()));
                }
                _ if callee.func.decl.kind != FunctionKind::Script => self.describe_call(&callee, options, &mut entry),
                Some(Op::Include { kind, .. }) => {
                    if *kind != IncludeKind::Eval && options.args && !trace.is_empty() {
                        entry.insert_field(
                            "args",
                            Value::from(Array::from_iter([Value::from(&callee.func.decl.origin.file)])),
                        );
                    }
                    entry.insert_field("function", Value::from(kind.spelling()));
                }
                _ => continue,
            }
            trace.push(entry);
        }
        trace
    }

    /// The backtrace from a frame that may not be the running one, as far as the frame `end`.
    pub(crate) fn backtrace_between(&mut self, start: Frame, end: Frame, options: TraceOptions) -> Array {
        let at = if start == self.frame { self.at } else { ReturnTo::interpreted(0) };
        let running = (std::mem::replace(&mut self.frame, start), std::mem::replace(&mut self.at, at));
        let link = (end.caller(), end.return_to());
        end.link(None, link.1);
        let trace = self.backtrace(options);
        end.link(link.0, link.1);
        (self.frame, self.at) = running;
        trace
    }

    #[inline]
    fn describe_call(&self, callee: &Activation<'_>, options: TraceOptions, entry: &mut Array) {
        entry.insert_field("function", callee.func.shown_name());
        if let Some(scope) = callee.func.scope {
            let this = callee.context().into_object().ok();
            entry.insert_field("class", Value::from(&self.class(scope).name));
            if let Some(this) = this.as_ref().filter(|_| options.objects) {
                entry.insert_field("object", Value::from(this));
            }
            entry.insert_field("type", Value::from(Str::of_static(if this.is_some() { "->" } else { "::" })));
        }
        if options.args {
            let mut args = self.arguments(callee);
            let named = self.stack.extras.get(callee.frame).and_then(|extras| extras.named.as_ref());
            named.into_iter().flatten().for_each(|(key, value)| args.insert(key, value.read()));
            entry.insert_field("args", Value::from(self.without_secrets(callee.func, args)));
        }
    }

    /// Wraps the arguments of parameters that are marked `#[SensitiveParameter]`.
    fn without_secrets(&self, func: &Func, args: Array) -> Array {
        let wrapper = func.has_sensitive_params().then(|| self.declared_class(b"SensitiveParameterValue")).flatten();
        let Some(wrapper) = wrapper else { return args };
        let hide = |((key, value), position): ((_, &Value), u32)| {
            let position = if matches!(key, Key::Str(_)) { func.fixed_params } else { position.min(func.fixed_params) };
            let is_secret = func.decl.params.get(position as usize).is_some_and(|param| param.is_sensitive());
            (
                key,
                if is_secret {
                    Object::new(wrapper.id, wrapper.object_flags, 1, [value.clone()]).into()
                } else {
                    value.clone()
                },
            )
        };
        args.iter().zip(0..).map(hide).collect()
    }

    /// A backtrace as `getTraceAsString` gives it. Without `with_main`, every line ends in a newline.
    pub fn format_trace(&self, trace: &Array, with_main: bool) -> Vec<u8> {
        let mut text = Vec::new();
        for (index, entry) in trace.values().filter_map(|entry| entry.into_array().ok()).enumerate() {
            // Text this long can't become a string, so the script is about to end.
            if text.len() as u64 > crate::heap::limit() {
                break;
            }
            let field = |name| entry.get(Key::Str(&Str::of_static(name)));
            let bytes = |name| field(name).and_then(Value::as_str).map_or(&[][..], |text| text);
            // Writing to a vector can't fail.
            let _ = write!(text, "#{index} ");
            if field("file").is_some() {
                text.extend(bytes("file"));
                let _ = write!(text, "({}): ", field("line").and_then(Value::as_int).unwrap_or(0));
            } else {
                text.extend(b"[internal function]: ");
            }
            text.extend(bytes("class").split(|&byte| byte == 0).next().unwrap_or_default());
            text.extend(bytes("type"));
            text.extend(bytes("function"));
            text.push(b'(');
            for (position, (key, arg)) in field("args").and_then(Value::as_array).into_iter().flatten().enumerate() {
                if position > 0 {
                    text.extend(b", ");
                }
                if let Key::Str(name) = key {
                    let _ = write!(text, "{name}: ");
                }
                text.extend(self.describe_value(arg).as_bytes());
            }
            text.extend(b")\n");
        }
        if with_main {
            text.extend(format!("#{} {{main}}", trace.len()).bytes());
        }
        text
    }

    /// A value as traces and `match` errors show it.
    pub(crate) fn describe_value(&self, value: &Value) -> String {
        match value.read().view() {
            View::Null | View::Ref(_) => "NULL".to_owned(),
            View::Bool(bool) => bool.to_string(),
            View::Int(int) => int.to_string(),
            View::Float(float) => match crate::ops::float_to_str(float, self.ini.precision).to_string() {
                whole if whole.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') => whole + ".0",
                text => text,
            },
            View::Str(string) => self.abbreviate(string),
            View::Array(_) => "Array".to_owned(),
            View::Resource(resource) => format!("Resource id #{}", resource.id()),
            View::Object(object) => match (self.class_of(object), object.slot_value(0).as_str()) {
                (class, Some(case)) if class.is_enum() => format!("{}::{case}", class.name),
                (class, _) => format!("Object({})", class.name.to_string().split('\0').next().unwrap_or_default()),
            },
        }
    }

    /// Quotes a string, escapes it, and cuts it short.
    fn abbreviate(&self, string: &Str) -> String {
        let limit = self
            .ini
            .get("zend.exception_string_param_max_len")
            .and_then(|text| str::from_utf8(text).ok()?.parse().ok());
        let limit: usize = limit.unwrap_or(15);
        let shown = crate::ops::escape(&string[..limit.min(string.len())]);
        format!("'{shown}{}'", if string.len() > limit { "..." } else { "" })
    }
}
