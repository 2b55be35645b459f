//! The state of one file's compilation.
//!
//! An error doesn't unwind: the first one is kept, the walk goes on, and the code is thrown away.

use std::sync::Arc;

use howdah_bytecode::*;
use php_ast::{Comment, Span, Stmt, StmtKind};
use rustc_hash::FxHashMap;

use crate::{
    Options,
    decl::ClassScope,
    emitter::Emitter,
    names::Namespace,
    stmt::Enclosure,
    survey::{Survey, Walk},
    syntax::Source,
};

pub struct Compiler<'a> {
    pub source: &'a Source<'a>,
    /// The comments that the parser attached to nothing.
    pub comments: &'a [Comment<'a>],
    pub path: Bytes,
    pub kind: SourceKind,
    pub options: &'a Options,
    pub strict_types: bool,
    /// From `declare(ticks=...)`: how many statements make a tick, or 0.
    pub ticks: i64,
    pub halt_offset: Option<u32>,
    pub namespace: Namespace,
    pub class: Option<ClassScope>,
    pub scope: FunctionScope,
    pub body: Body,
    pub code: Emitter,
    pub hoisted_functions: Vec<Arc<Function>>,
    pub hoisted_classes: Vec<Arc<ClassDecl>>,
    /// Closures by their offset. A default argument is compiled twice, but its closures only once.
    pub closures: FxHashMap<u32, Arc<Function>>,
    /// The number in the name of the last anonymous class.
    pub last_anonymous: Option<u32>,
    /// The statement being compiled: where it starts, and its doc comment.
    pub statement_start: u32,
    pub statement_doc: Option<Span>,
    diagnostics: Vec<Diagnostic>,
    error: Option<Diagnostic>,
}

/// The function that the source is in, as magic constants see it. An initializer shares its parent's.
#[derive(Clone, Default)]
pub struct FunctionScope {
    /// Empty outside a function.
    pub name: Bytes,
    pub is_method: bool,
    pub is_closure: bool,
    /// The property being declared, or whose hook this is.
    pub property: Option<Bytes>,
    /// Reflection shows which constants a default argument names, so they can't be folded there.
    pub keeps_constant_names: bool,
    /// A constant expression is being compiled.
    pub is_constant: bool,
}

/// The function whose code is being emitted.
#[derive(Default)]
pub struct Body {
    pub function: Function,
    pub survey: Survey,
    /// The statements that a jump from here would leave, outermost first.
    pub enclosures: Vec<Enclosure>,
    pub goto_labels: FxHashMap<Box<str>, Target>,
    /// Whether `$http_response_header` is known to be a variable of its own.
    pub owns_response_header: bool,
    temporaries: u32,
    /// Temporaries that are free again, and hold nothing counted.
    spare: Vec<Local>,
}

impl Body {
    /// A temporary that nothing else has used, so it starts out undefined.
    pub fn fresh_temporary(&mut self) -> Local {
        self.temporaries += 1;
        Local(self.survey.local_count() + self.temporaries - 1)
    }

    pub fn borrow_temporary(&mut self) -> Local {
        self.spare.pop().unwrap_or_else(|| self.fresh_temporary())
    }

    pub fn return_temporary(&mut self, local: Local) {
        self.spare.push(local);
    }
}

impl<'a> Compiler<'a> {
    pub fn new(
        source: &'a Source<'a>,
        comments: &'a [Comment<'a>],
        path: &[u8],
        kind: SourceKind,
        options: &'a Options,
    ) -> Self {
        Self {
            source,
            comments,
            path: path.into(),
            kind,
            options,
            strict_types: false,
            ticks: 0,
            halt_offset: None,
            namespace: Namespace::default(),
            class: None,
            scope: FunctionScope::default(),
            body: Body::default(),
            code: Emitter::default(),
            hoisted_functions: Vec::new(),
            hoisted_classes: Vec::new(),
            closures: FxHashMap::default(),
            last_anonymous: None,
            statement_start: 0,
            statement_doc: None,
            diagnostics: Vec::new(),
            error: None,
        }
    }

    pub fn unit(mut self, statements: &[Stmt]) -> Result<Unit, Rejection> {
        if let Some(halt) = statements.last().filter(|last| matches!(last.kind, StmtKind::HaltCompiler(_))) {
            self.halt_offset = Some(self.source.original_offset(self.source.end_of_halt(halt.span.start)));
        }
        self.diagnostics = crate::syntax::octal_overflows(self.source);
        let last_line = self.source.line(self.source.text().len() as u32);
        let origin = Origin { file: self.path.clone(), first_line: 1, last_line, ..Origin::default() };
        let mut survey = Survey::default();
        let walk = survey.statements(statements);
        let header = Function { name: "{main}".into(), kind: FunctionKind::Script, origin, ..Function::default() };
        let main = self.function_body(header, survey, walk, |this| {
            this.top_statements(statements);
            if this.code.is_reachable() {
                let result = if this.kind == SourceKind::Eval { Literal::Null } else { Literal::Int(1) };
                let src = this.code.constant(result);
                this.code.emit_at(last_line, Op::Return { src });
            }
        });
        match self.error {
            Some(error) => Err(Rejection { error, warnings: self.diagnostics }),
            None => Ok(Unit {
                main: Arc::new(main),
                functions: self.hoisted_functions,
                classes: self.hoisted_classes,
                diagnostics: self.diagnostics,
                halt_offset: self.halt_offset,
            }),
        }
    }

    /// Completes a function with the code that `emit` writes, setting the current one aside meanwhile.
    pub fn function_body(
        &mut self,
        mut function: Function,
        survey: Survey,
        walk: Walk,
        emit: impl FnOnce(&mut Self),
    ) -> Function {
        if !self.is_shallow(walk) {
            return function;
        }
        function.is_generator = survey.is_generator;
        function.reads_arguments = survey.reads_arguments;
        function.keeps_arguments = survey.keeps_arguments();
        function.needs_frame = survey.needs_frame;
        let outer_code = std::mem::replace(&mut self.code, Emitter::new(function.origin.first_line));
        let outer_body = std::mem::replace(&mut self.body, Body { function, survey, ..Body::default() });
        emit(self);
        let Body { mut function, survey, temporaries, .. } = std::mem::replace(&mut self.body, outer_body);
        std::mem::replace(&mut self.code, outer_code).finish(&mut function);
        function.local_names = survey.local_names().into_iter().map(|name| self.source.bytes(name)).collect();
        function.local_count = survey.local_count() + temporaries;
        function.strict_types = self.strict_types;
        function.is_prelude = self.kind == SourceKind::Prelude;
        function
    }

    /// Whether a survey found the tree safe to recurse on. It is an error if not.
    pub fn is_shallow(&mut self, walk: Walk) -> bool {
        if let Walk::Break(offset) = walk {
            self.fail_at(self.source.line(offset), crate::syntax::TOO_DEEP);
        }
        walk.is_continue()
    }

    /// The slot of a variable, which the survey has met.
    pub fn local(&mut self, name: &str) -> Local {
        self.body.survey.local(name).unwrap_or_else(|| {
            self.fail(format!("Cannot use ${name} here"));
            Local(0)
        })
    }

    /// Makes the line of the next instruction the one where a span starts.
    pub fn at(&mut self, span: Span) {
        self.code.line = self.source.line(span.start);
    }

    pub fn string(&self, text: impl AsRef<[u8]>) -> Literal {
        Literal::Str(self.source.bytes(text))
    }

    pub fn name_literal(&mut self, text: &str) -> Lit {
        self.code.literal(self.string(text))
    }

    pub fn fail(&mut self, message: impl AsRef<str>) {
        self.fail_at(self.code.line, message);
    }

    pub fn fail_at(&mut self, line: u32, message: impl AsRef<str>) {
        let message = self.source.bytes(message.as_ref());
        self.error.get_or_insert(Diagnostic { severity: Severity::Fatal, message, line });
    }

    /// Refuses something that the parser knows and PHP 8.5 doesn't.
    pub fn unsupported(&mut self, span: Span) {
        let text: String = self.source.slice(span).chars().take(30).collect();
        self.fail_at(self.source.line(span.start), format!("Unsupported syntax \"{text}\""));
    }

    pub fn warn(&mut self, message: impl AsRef<str>) {
        self.report(Severity::Warning, message.as_ref());
    }

    pub fn deprecate(&mut self, message: impl AsRef<str>) {
        self.report(Severity::Deprecated, message.as_ref());
    }

    pub fn report(&mut self, severity: Severity, message: &str) {
        if self.error.is_some() {
            return;
        }
        self.diagnostics.push(Diagnostic { severity, message: self.source.bytes(message), line: self.code.line });
    }
}
