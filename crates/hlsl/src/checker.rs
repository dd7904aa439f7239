//! The state of checking, and the walk over declarations.

use std::collections::VecDeque;

use chiaro_base::{Arena, IdMap, Session, Span, Symbol};
use chiaro_hir::{self as hir, Features, SourceInfo};
use chiaro_spirv::SourceLanguage;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::enumeration::Enumeration;
use crate::function::{Body, Function, FunctionId, Genericity, Instance};
use crate::inline_spirv::InlineSpirv;
use crate::object::{Object, ObjectId};
use crate::place::{Indirect, IndirectId, Value};
use crate::record::{Record, RecordId};
use crate::scope::{Entity, OverloadsId, Scope, ScopeId};
use crate::syntax::{Declaration, NodeId, NodeKind, Tree};
use crate::template::{Template, TemplateId};
use crate::types::{Array, ArrayId, EnumerationId};
use crate::{Checked, Code, Failed, Options, resource, stage};

pub struct Checker<'a> {
    pub session: &'a mut Session,
    pub tree: &'a Tree,
    pub options: &'a Options,
    pub module: hir::Module,
    /// The source of what is being built, and the place of errors that name no other.
    pub span: Span,
    pub scope: ScopeId,
    pub body: Body,
    /// Errors are not reported while template arguments are tried in a signature.
    pub is_quiet: bool,
    /// How many template instantiations led here.
    pub instantiation_depth: usize,
    pub instantiations: usize,
    /// How deeply the checking of expressions has recursed, through default arguments and templates too.
    pub expression_depth: usize,
    /// Counts the assignments and calls built so far, so that a change shows that an operand may have effects.
    pub effects: usize,

    pub scopes: Arena<ScopeId, Scope>,
    pub built_ins: IdMap<Symbol, Option<Option<Entity>>>,
    pub overloads: Arena<OverloadsId, Vec<FunctionId>>,
    pub functions: Arena<FunctionId, Function<'a>>,
    pub instances: IdMap<hir::FunctionId, Instance>,
    /// The instances whose bodies are still to be checked.
    pub waiting: VecDeque<(FunctionId, hir::FunctionId)>,
    /// Those of templates, which wait for the end of the source.
    pub instantiated: VecDeque<(FunctionId, hir::FunctionId)>,
    /// By function and place of declaration, so that all instances of a function share them.
    pub static_locals: FxHashMap<(Option<FunctionId>, Span), (Value, Option<Value>)>,
    /// Static members that still lack their definition outside the struct.
    pub undefined_members: FxHashSet<hir::VariableId>,
    pub templates: Arena<TemplateId, Template<'a>>,
    pub records: Arena<RecordId, Record<'a>>,
    pub enumerations: Arena<EnumerationId, Enumeration>,
    pub arrays: Arena<ArrayId, Array>,
    pub array_ids: FxHashMap<Array, ArrayId>,
    pub objects: Arena<ObjectId, Object>,
    pub object_ids: FxHashMap<Object, ObjectId>,
    pub indirects: Arena<IndirectId, Indirect>,
    pub resources: resource::Resources,
    pub stages: stage::Shared,
    pub inline_spirv: InlineSpirv,
    pub direct3d: crate::direct3d::Direct3d,
}

impl<'a> Checker<'a> {
    pub fn new(session: &'a mut Session, tree: &'a Tree, options: &'a Options) -> Self {
        let file = session.sources.files().next();
        let source = SourceInfo {
            language: SourceLanguage::HLSL,
            version: 600 + 10 * options.shader_model,
            file,
            extensions: Vec::new(),
        };
        let features = Features::TRUE_REFERENCES | Features::VALUE_FIRST;
        let mut module = hir::Module { source, features, ..hir::Module::default() };
        module.features.set(Features::PADDED_HALF_MATRICES, options.is_for_direct3d);
        module.expressions.reserve(tree.nodes.len() * 3 / 2);
        let mut scopes = Arena::default();
        Self {
            scope: scopes.push(Scope::default()),
            resources: resource::Resources::new(&session.symbols),
            session,
            tree,
            options,
            module,
            scopes,
            span: Span::NONE,
            body: Body::default(),
            is_quiet: false,
            instantiation_depth: 0,
            instantiations: 0,
            expression_depth: 0,
            effects: 0,
            built_ins: IdMap::default(),
            overloads: Arena::default(),
            functions: Arena::default(),
            instances: IdMap::default(),
            waiting: VecDeque::new(),
            instantiated: VecDeque::new(),
            static_locals: FxHashMap::default(),
            undefined_members: FxHashSet::default(),
            templates: Arena::default(),
            records: Arena::default(),
            enumerations: Arena::default(),
            arrays: Arena::default(),
            array_ids: FxHashMap::default(),
            objects: Arena::default(),
            object_ids: FxHashMap::default(),
            indirects: Arena::default(),
            stages: stage::Shared::default(),
            inline_spirv: InlineSpirv::default(),
            direct3d: Default::default(),
        }
    }

    pub fn run(mut self) -> (hir::Module, chiaro_direct3d::Interface) {
        self.global_declarations(&self.tree.declarations);
        self.check_instantiated_bodies();
        if self.session.diagnostics.failure().is_none() {
            self.finish_globals();
            _ = self.entry_points();
            self.report_undefined_members();
            if self.options.is_for_direct3d {
                self.finish_interface()
            } else {
                self.assign_bindings()
            }
            self.finish_pointers();
        }
        if self.options.is_strict {
            self.module
                .variables
                .values_mut()
                .iter_mut()
                .for_each(|variable| variable.qualifiers.flags |= hir::Flags::PRECISE);
            self.module
                .functions
                .values_mut()
                .iter_mut()
                .for_each(|function| function.result_qualifiers.flags |= hir::Flags::PRECISE);
        }
        (self.module, self.direct3d.interface)
    }

    /// A body is checked as soon as the declaration that holds it is complete, so that it sees no later names.
    fn global_declarations(&mut self, declarations: &'a [Declaration]) {
        for declaration in declarations {
            if !self.session.diagnostics.is_saturated() {
                _ = self.declaration(declaration);
                self.check_waiting_bodies();
            }
        }
    }

    pub fn declaration(&mut self, declaration: &'a Declaration) -> Checked {
        match declaration {
            Declaration::Variables(variables) => self.declare_variables(variables),
            Declaration::Using(path) => self.using(path),
            Declaration::UsingNamespace(path) => self.using_namespace(path),
            &Declaration::Assertion(condition, message) => self.assertion(condition, message),
            _ if self.body.function.is_some() && self.scopes[self.scope].record.is_none() => {
                self.fail(Code::Syntax, "this cannot be declared inside a function")
            }
            Declaration::Function(function) => self.declare_function(function, Genericity::None),
            Declaration::Buffer(buffer) => self.declare_buffer(buffer),
            Declaration::Template(parameters, inner) => self.declare_template(parameters, inner),
            Declaration::Namespace(name, declarations) => {
                let scope = self.open_namespace(*name)?;
                self.within(scope, |this| this.global_declarations(declarations));
                Ok(())
            }
        }
    }

    fn assertion(&mut self, condition: NodeId, message: Option<NodeId>) -> Checked {
        if self.integer(condition, "the condition of a static assertion")? != 0 {
            return Ok(());
        }
        let detail = match message.map(|message| &self.tree.nodes[message].kind) {
            Some(&NodeKind::String(text)) => format!(": {}", self.text(text)),
            _ => String::new(),
        };
        self.fail(Code::Assertion, format!("this assertion fails{detail}"))
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        &self.session.symbols[symbol]
    }

    pub fn symbol(&mut self, text: &str) -> Symbol {
        self.session.symbols.intern(text)
    }

    pub fn fail<T>(&mut self, code: Code, message: impl Into<String>) -> Checked<T> {
        self.fail_at(code, self.span, message)
    }

    pub fn fail_at<T>(&mut self, code: Code, span: Span, message: impl Into<String>) -> Checked<T> {
        Err(self.report(code, span, message.into(), (Span::NONE, "")))
    }

    pub fn unsupported<T>(&mut self, feature: &str) -> Checked<T> {
        self.fail(Code::Unsupported, format!("chiaro does not support {feature}"))
    }

    /// Reports an error with a second place that explains it.
    #[cold]
    pub fn report(&mut self, code: Code, span: Span, message: String, label: (Span, &str)) -> Failed {
        if !self.is_quiet {
            let origin = self.body.function.map_or(Span::NONE, |function| self.instances[function].wanted_at);
            self.session
                .error(code, span, message)
                .label(label.0, label.1)
                .label(origin, "in the function that this call instantiates")
                .emit();
        }
        Failed
    }

    #[cold]
    pub fn warn(&mut self, code: Code, span: Span, message: String) {
        if !self.is_quiet {
            self.session.warning(code, span, message).emit();
        }
    }
}
