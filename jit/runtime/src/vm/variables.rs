//! Variables by name: globals, `$$x`, and what `include` shares with its file.
//!
//! Top-level code keeps its variables in locals like any function. It is **attached** to a scope while
//! it runs: it takes over the variables that it names, and gives them back when it ends. So a name
//! lives in the innermost attached frame that has a local for it, or else in the scope's own array.
//!
//! A global whose name code spells also has a request slot. Once the global has been looked up, that holds the
//! address of its cell, until any global moves.

use howdah_bytecode::{Function, FunctionKind};

use crate::heap::{Cell, Frame, FrameFlags, RequestSlot};
use crate::{Array, Func, Key, Ref, Result, Str, Value, Vm};

/// A set of variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Global,
    Function(Frame),
}

impl Scope {
    fn frame(self) -> Option<Frame> {
        if let Self::Function(frame) = self { Some(frame) } else { None }
    }
}

#[derive(Default)]
pub(super) struct Variables {
    /// Outermost first.
    attached: Vec<Frame>,
    pub others: Array,
    /// The slots that hold the address of one of these.
    located: Vec<RequestSlot>,
}

impl Variables {
    fn forget_addresses(&mut self) {
        for slot in self.located.drain(..) {
            slot.cell().clear();
        }
    }

    /// The cell of a variable that no frame has a local for. A missing one is added as null.
    fn other_cell(&mut self, name: &Str) -> Cell {
        if !self.located.is_empty() && !self.others.contains_key(Key::Str(name)) {
            self.forget_addresses();
        }
        self.others.find_or_add(Key::Str(name))
    }

    fn find_other(&mut self, name: &Str) -> Option<Cell> {
        if self.others.is_empty() { None } else { self.others.find_mut(Key::Str(name)) }
    }

    pub fn remove_other(&mut self, name: &Str) -> Option<Value> {
        let removed = self.others.remove(Key::Str(name))?;
        self.forget_addresses();
        Some(removed)
    }
}

pub(super) struct Attachment(Scope);

impl Vm {
    /// The scope whose variables a frame's code sees.
    pub(crate) fn scope_of(&self, frame: Frame) -> Scope {
        let may_be_attached =
            frame.has(FrameFlags::HAS_EXTRAS) && self.func(frame.func()).decl.kind == FunctionKind::Script;
        let extras = may_be_attached.then(|| self.stack.extras.get(frame)).flatten();
        let attachment = extras.and_then(|extras| extras.attachment.as_ref());
        attachment.map_or(Scope::Function(frame), |attachment| attachment.0)
    }

    /// The scope of the code that called the running built-in. The front end recognizes such calls by
    /// name, so like PHP this refuses one that is made dynamically.
    pub fn calling_scope(&mut self) -> Result<Scope> {
        let caller = self.caller_of_builtin().filter(|caller| caller.func.decl.needs_frame);
        let scope = caller.map(|caller| self.scope_of(caller.frame));
        scope.ok_or_else(|| self.error(format!("Cannot call {}() dynamically", self.running().name)))
    }

    /// Assigns to a variable of the code that called the running built-in, if that code keeps its frame whole.
    pub fn set_callers_variable(&mut self, name: &Str, value: Value) -> Result<()> {
        let is_whole = |decl: &Function| decl.needs_frame || decl.kind == FunctionKind::Script;
        let frame = self.user_activation().filter(|caller| is_whole(&caller.func.decl)).map(|caller| caller.frame);
        frame.map_or(Ok(()), |frame| self.set_variable(self.scope_of(frame), name, value))
    }

    fn variables(&mut self, scope: Scope) -> &mut Variables {
        match scope {
            Scope::Global => &mut self.globals,
            Scope::Function(frame) => self.stack.extras(frame).variables.get_or_insert_default(),
        }
    }

    #[inline]
    fn existing_variables(&mut self, scope: Scope) -> Option<&mut Variables> {
        match scope {
            Scope::Global => Some(&mut self.globals),
            Scope::Function(frame) => self.stack.extras.get_mut(frame)?.variables.as_mut(),
        }
    }

    /// The frames of top-level code that are attached to a scope, outermost first.
    #[inline]
    fn attached_to(&self, scope: Scope) -> &[Frame] {
        let variables = match scope {
            Scope::Global => Some(&self.globals),
            Scope::Function(frame) if !frame.has(FrameFlags::HAS_EXTRAS) => None,
            Scope::Function(frame) => self.stack.extras.get(frame).and_then(|extras| extras.variables.as_ref()),
        };
        variables.map_or(&[], |variables| &variables.attached)
    }

    #[inline]
    fn local_cell(&self, scope: Scope, name: &Str) -> Option<Cell> {
        let local_of = |frame: Frame| Some(frame.local(self.func(frame.func()).local_named(name)?.0));
        self.attached_to(scope).iter().rev().find_map(|&frame| local_of(frame)).or_else(|| local_of(scope.frame()?))
    }

    /// A variable's cell, which may be undefined.
    pub(crate) fn find_variable(&mut self, scope: Scope, name: &Str) -> Option<Cell> {
        self.local_cell(scope, name).or_else(|| self.existing_variables(scope)?.find_other(name))
    }

    /// A variable's cell. One that is undefined becomes null.
    pub(crate) fn variable_cell(&mut self, scope: Scope, name: &Str) -> Cell {
        let cell = self.local_cell(scope, name).unwrap_or_else(|| self.variables(scope).other_cell(name));
        cell.init(cell.move_out().or_null());
        cell
    }

    /// What `global` binds.
    pub fn global_reference(&mut self, name: &Str) -> Ref {
        self.variable_cell(Scope::Global, name).make_ref()
    }

    /// The slot for the address of a global that some code spells. It is kept for good.
    pub fn global_slot(&self, name: &Str) -> RequestSlot {
        let slots = &mut *self.program.global_slots.borrow_mut();
        slots.get(&**name).copied().unwrap_or_else(|| *slots.entry((**name).into()).or_insert_with(RequestSlot::new))
    }

    /// A global's cell, which may be undefined, unless it has none. Its address is left in the name's slot.
    pub fn locate_global(&mut self, slot: RequestSlot, name: &Str) -> Option<Cell> {
        if let Some(cell) = slot.cell().peek().as_indirect() {
            return Some(cell);
        }
        let cell = self.find_variable(Scope::Global, name)?;
        slot.set(cell);
        self.globals.located.push(slot);
        Some(cell)
    }

    /// A variable's value, if it is defined.
    pub fn variable(&mut self, scope: Scope, name: &Str) -> Option<Value> {
        self.find_variable(scope, name).map(Cell::read).filter(|value| !value.is_uninit())
    }

    pub fn set_variable(&mut self, scope: Scope, name: &Str, value: Value) -> Result<()> {
        let cell = self.variable_cell(scope, name);
        // Only a reference can have a type to be strict about.
        let is_strict = cell.peek().as_reference().is_some() && self.is_strict();
        self.assign(cell, value, is_strict).map(drop)
    }

    /// The scope that `$$name`, or `$GLOBALS[$name]` if it `is_global`, looks in. `None` if the name is `this`.
    pub fn scope_for(&self, name: &Str, is_global: bool) -> Option<Scope> {
        (**name != *b"this").then(|| if is_global { Scope::Global } else { self.scope_of(self.frame) })
    }

    /// Assigns to a variable, unless a typed property has a say in that.
    pub fn set_untyped_variable(&mut self, scope: Scope, name: &Str, value: &Value) -> bool {
        let cell = self.variable_cell(scope, name);
        let is_untyped = cell.peek().as_reference().is_none_or(|reference| reference.constraints().get() == 0);
        if is_untyped {
            cell.target().set(value.clone());
        }
        is_untyped
    }

    pub fn bind_variable(&mut self, scope: Scope, name: &Str, reference: Ref) {
        self.variable_cell(scope, name).set(reference.into());
    }

    /// Takes a variable out as it is, and leaves it undefined.
    pub(crate) fn take_variable(&mut self, scope: Scope, name: &Str) -> Value {
        match self.local_cell(scope, name) {
            Some(cell) => cell.take(),
            None => self.existing_variables(scope).and_then(|it| it.remove_other(name)).unwrap_or(Value::UNINIT),
        }
    }

    /// A copy of a scope's variables, as `get_defined_vars` gives it.
    pub fn defined_variables(&mut self, scope: Scope) -> Array {
        let mut names: Vec<Str> = Vec::new();
        for frame in scope.frame().iter().chain(self.attached_to(scope)) {
            names.extend(self.func(frame.func()).decl.local_names.iter().map(Str::from));
        }
        let others = self.variables(scope).others.keys().map(Key::to_str);
        let at = if scope == Scope::Global { 0 } else { names.len() };
        names.splice(at..at, others);
        let mut defined = Array::new();
        for name in &names {
            if let Some(cell) = self.find_variable(scope, name).filter(|cell| !cell.peek().is_uninit()) {
                defined.insert(name, cell.peek().copy_element());
            }
        }
        defined
    }

    /// Gives a frame of top-level code the variables that it names.
    pub(super) fn attach_variables(&mut self, func: &Func, frame: Frame, scope: Scope) {
        // A frame without variables is left out, so that no lookup has to pass it.
        if !func.decl.local_names.is_empty() {
            for (name, index) in func.locals_by_name().keys().zip(0..) {
                frame.local(index).set(self.take_variable(scope, &name.to_str()));
            }
            let variables = self.variables(scope);
            variables.attached.push(frame);
            variables.forget_addresses();
        }
        self.stack.extras(frame).attachment = Some(Attachment(scope));
    }

    /// If a frame runs top-level code, gives its variables back to their scope.
    #[inline]
    pub(crate) fn detach_variables(&mut self, func: &Func, frame: Frame) {
        if func.decl.kind != FunctionKind::Script {
            return;
        }
        if func.is_transient {
            self.program.retire_transient(func.id);
        }
        let Some(Attachment(scope)) = self.stack.extras(frame).attachment.take() else { return };
        if func.decl.local_names.is_empty() {
            return;
        }
        let variables = self.variables(scope);
        variables.attached.retain(|&attached| attached != frame);
        variables.forget_addresses();
        for (name, index) in func.locals_by_name().keys().zip(0..) {
            let value = frame.local(index).take();
            if !value.is_uninit() {
                self.variable_cell(scope, &name.to_str()).set(value);
            }
        }
    }

    /// Assigns to a variable or an element, through a reference if it is one. Returns the value as
    /// stored, which a typed reference may have coerced.
    #[inline]
    pub fn assign(&mut self, cell: Cell, value: Value, is_strict: bool) -> Result<Value> {
        match cell.peek().as_reference() {
            Some(reference) if reference.constraints().get() != 0 => {
                let reference = reference.clone();
                self.assign_ref(&reference, value, is_strict).map(|()| reference.get())
            }
            _ => {
                cell.target().set(value.clone());
                Ok(value)
            }
        }
    }
}
