//! DXIL's debug metadata (DXC's `SourceLevelDebuggingHLSL.rst`). Its nodes may form any graph, so every walk is bounded.

use chiaro_dxil::dwarf::{BIT_PIECE, ENCODINGS, TAGS};
use chiaro_dxil::metadata::View;
use chiaro_dxil::{Body, ConstantKind, GlobalId, Instruction, MetadataId, Module, Operation, TypeId, Value};
use rustc_hash::FxHashMap;

use super::{Block, Local, OPTIMISED_OUT, Record, Routine, Scope, Shader, Site, Step, source_part};
use crate::frames::Memory;
use crate::model::{
    DEPTH, Embedded, Enumerator, Format, Function, Kind, Location, Member, Program, Role, Source, Type, TypeName,
    Variable, total,
};
use crate::{Error, Query, Result};

const LACK: &str =
    "has no debug information: compile with `-Zi -Qembed_debug`, or inspect the `.pdb` that `-Fd` writes";

const SHARED_SPACE: u32 = 3;
const STATIC_MEMBER: u64 = 1 << 12;

struct Importer<'a> {
    module: &'a Module,
    type_names: FxHashMap<MetadataId, TypeName>,
    sizes: FxHashMap<TypeId, u64>,
    /// The number that each node has become, in the list for its kind. `None` while it is being read.
    numbers: FxHashMap<MetadataId, Option<usize>>,
    /// Where each resource and each member of a constant buffer is bound, by name.
    bindings: FxHashMap<String, String>,
    /// The function that each global is the code of.
    described: FxHashMap<GlobalId, usize>,
    shader: Shader,
}

pub(crate) fn read(bytes: &[u8], query: &Query) -> Result<Program> {
    let module = chiaro_dxil::read_module(bytes).map_err(|error| Error(error.to_string()))?;
    let mut program = Program::new(Format::Dxil, bytes.len());
    let embedded = |file: View<'_>| Embedded { name: file.at(0).text().into(), text: file.at(1).text().into() };
    program.sources = module.named("dx.source.contents").map(embedded).filter(|file| !file.text.is_empty()).collect();
    if let Some((part, offset)) =
        chiaro_dxil::read_part(bytes, source_part::NAME).map_err(|error| Error(error.to_string()))?
    {
        program.sources = source_part::read(&part, offset)?;
    }
    let (type_names, sizes, numbers, described, shader) = Default::default();
    let mut importer =
        Importer { module: &module, type_names, sizes, numbers, bindings: bindings(&module), described, shader };
    module.metadata.ids().for_each(|id| importer.declaration(module.view(Some(id))));
    let routines: FxHashMap<_, _> = module.bodies().enumerate().map(|(number, (id, _))| (id, number)).collect();
    importer.shader.routines = module.bodies().map(|(id, body)| importer.routine(id, body, &routines)).collect();
    importer.read_memory();
    Ok(importer.shader.finish(program, query, LACK))
}

fn tag(node: View<'_>) -> &'static str {
    TAGS.short_name(node.number("tag")).unwrap_or_default()
}

fn name(node: View<'_>) -> String {
    node.follow("name").text().into()
}

fn full_name(node: View<'_>) -> String {
    let outwards = std::iter::successors(Some(node), |node| Some(node.follow("scope"))).skip(1).take(DEPTH);
    let outer = outwards.take_while(|scope| matches!(scope.kind(), "DINamespace" | "DICompositeType"));
    let mut names: Vec<_> = [node]
        .into_iter()
        .chain(outer)
        .map(name)
        .map(|name| if name.is_empty() { "<anon>".into() } else { name })
        .collect();
    names.reverse();
    names.join("::")
}

/// The file is that of `holder`.
fn source(node: View<'_>, holder: View<'_>) -> Option<Source> {
    let file = holder.follow("file").follow("filename").text();
    (!file.is_empty()).then(|| Source { file: file.into(), line: node.number("line"), column: node.number("column") })
}

/// MSVC's mangling starts with a byte that tells LLVM to leave it alone.
fn linkage_name(node: View<'_>) -> Option<String> {
    Some(node.follow("linkageName").text().trim_start_matches('\u{1}').to_owned()).filter(|name| !name.is_empty())
}

/// The plain name in what may be mangled, as `?name@@...` is.
fn plain(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name);
    name.strip_prefix("\u{1}?").and_then(|rest| rest.split('@').next()).unwrap_or(&name).into()
}

fn kind_of(node: View<'_>) -> Option<Kind> {
    Some(match (node.kind(), tag(node)) {
        ("DIBasicType", _) => Kind::Base,
        ("DIDerivedType", "typedef") => Kind::Alias,
        ("DICompositeType", "structure_type" | "class_type") => Kind::Struct,
        ("DICompositeType", "union_type") => Kind::Union,
        ("DICompositeType", "enumeration_type") => Kind::Enum,
        _ => return None,
    })
}

fn fields(node: View<'_>) -> impl Iterator<Item = View<'_>> {
    let is_field = |member: &View<'_>| {
        matches!(tag(*member), "member" | "inheritance") && member.number("flags") & STATIC_MEMBER == 0
    };
    node.follow("elements").elements().filter(is_field)
}

/// DXIL.rst, "Metadata resource records" and "Type annotations".
fn bindings(module: &Module) -> FxHashMap<String, String> {
    let (mut found, mut buffers) = (FxHashMap::default(), FxHashMap::default());
    for (letter, records) in "tubs".chars().zip(module.named("dx.resources").take(1).flat_map(View::elements)) {
        for record in records.elements() {
            let [space, register] = [3, 4].map(|field| record.at(field).word().unwrap_or(0));
            let (name, place) =
                (record.at(2).text().into_owned(), format!("register {letter}{register}, space {space}"));
            buffers.extend((letter == 'b').then(|| (name.clone(), place.clone())));
            found.insert(name, place);
        }
    }
    for list in module.named("dx.typeAnnotations").filter(|list| list.at(0).word() == Some(0)) {
        for (value, annotation) in list.elements().skip(1).step_by(2).zip(list.elements().skip(2).step_by(2)) {
            let ty = value.value().and_then(|value| module.type_of(value, &[])).map(|ty| &module.types[ty]);
            let Some(chiaro_dxil::Type::Identified { name, .. }) = ty else { continue };
            let Some(place) = buffers.get(String::from_utf8_lossy(name).trim_start_matches("hostlayout.")) else {
                continue;
            };
            for (field, offset) in
                annotation.elements().skip(1).filter_map(|field| Some((field, field.tagged(3).word()?)))
            {
                found.entry(field.tagged(6).text().into()).or_insert(format!("{place}, offset {offset}"));
            }
        }
    }
    found
}

impl<'a> Importer<'a> {
    fn declaration(&mut self, node: View<'a>) {
        match (node.kind(), kind_of(node)) {
            ("DICompileUnit", _) => self.shader.unit.name = node.follow("file").follow("filename").text().into(),
            ("DISubprogram", _) if node.number("isDefinition") != 0 => drop(self.scope(node, 0)),
            ("DILocalVariable", _) => drop(self.local(node)),
            ("DIGlobalVariable", _) => self.global(node),
            (_, Some(kind)) if !name(node).is_empty() => {
                let ty = self.definition(node, kind);
                self.shader.unit.types.push(ty);
            }
            _ => {}
        }
    }

    fn type_name(&mut self, node: View<'a>, depth: usize) -> TypeName {
        let Some(id) = node.id else { return TypeName::new("void", None) };
        if let Some(known) = self.type_names.get(&id) {
            return known.clone();
        }
        // This stands where a type holds itself, or lies too deep.
        self.type_names.insert(id, TypeName::new("...", None));
        if depth < DEPTH {
            let (inner, stated) = (
                self.type_name(node.follow("baseType"), depth + 1),
                Some(node.number("size") / 8).filter(|&size| size > 0),
            );
            let name = match (kind_of(node), tag(node)) {
                (Some(Kind::Base | Kind::Alias), _) => full_name(node),
                (Some(kind), _) => format!("{} {}", kind.keyword(), full_name(node)),
                (_, "array_type") => {
                    let length = |range: View<'_>| {
                        Some(range.number("count") as i64)
                            .filter(|&count| count >= 0)
                            .map_or("??".into(), |count| count.to_string())
                    };
                    format!(
                        "[{}; {}]",
                        inner.name,
                        node.follow("elements").elements().map(length).collect::<Vec<_>>().join(", ")
                    )
                }
                (_, "pointer_type") => format!("* {}", inner.name),
                (_, "reference_type") => format!("& {}", inner.name),
                (_, "const_type") => format!("const {}", inner.name),
                _ => inner.name.to_string(),
            };
            self.type_names
                .insert(id, TypeName::new(&name, stated.or(inner.size.filter(|_| tag(node) != "array_type"))));
        }
        self.type_name(node, depth)
    }

    fn definition(&mut self, node: View<'a>, kind: Kind) -> Type {
        let mut ty = Type::new(kind, full_name(node), source(node, node), self.type_name(node, 0).size);
        let member = |field: View<'a>| {
            let (own, role) = (
                self.type_name(field.follow("baseType"), 0),
                if tag(field) == "member" { Role::Field } else { Role::Base },
            );
            let size = Some(field.number("size")).filter(|&size| size > 0).or(own.size.map(|size| size * 8));
            Member::new(role, name(field), Some(own.name), field.number("offset"), size)
        };
        ty.members = Member::padded(fields(node).map(member).collect(), 0, Some(node.number("size")));
        ty.aliased = (kind == Kind::Alias).then(|| self.type_name(node.follow("baseType"), 0));
        ty.encoding = ENCODINGS
            .short_name(node.number("encoding"))
            .map(|name| name.replace("float", "floating-point").replace('_', " "));
        // The sign of a value is in its lowest bit.
        let value = |rotated: u64| if rotated & 1 == 0 { i128::from(rotated >> 1) } else { !i128::from(rotated >> 1) };
        let enumerators = node.follow("elements").elements().filter(|element| element.kind() == "DIEnumerator");
        ty.enumerators =
            enumerators.map(|one| Enumerator { name: name(one), value: value(one.number("value")) }).collect();
        ty
    }

    fn variable(&mut self, node: View<'a>, name: String) -> Variable {
        Variable::new(name, source(node, node), self.type_name(node.follow("type"), 0))
    }

    fn global(&mut self, node: View<'a>) {
        let (own, held) = (name(node), node.follow("variable").value());
        let place = match (self.bindings.get(&own), held) {
            (Some(place), _) => place.clone(),
            (_, Some(value)) => self.place(value, &[]).unwrap_or(OPTIMISED_OUT.into()),
            _ => OPTIMISED_OUT.into(),
        };
        let variable = self.variable(node, full_name(node));
        self.shader.unit.variables.push(Variable {
            linkage_name: linkage_name(node),
            locations: vec![Location::new(place)],
            ..variable
        });
    }

    /// Has `make` give a node its number, once. A node that leads back to itself gets none.
    fn numbered(
        &mut self,
        node: View<'a>,
        depth: usize,
        make: impl FnOnce(&mut Self) -> Option<usize>,
    ) -> Option<usize> {
        let id = node.id.filter(|_| depth < DEPTH)?;
        self.numbers.get(&id).copied().unwrap_or_else(|| {
            self.numbers.insert(id, None);
            let number = make(self);
            self.numbers.insert(id, number);
            number
        })
    }

    fn scope(&mut self, node: View<'a>, depth: usize) -> Option<usize> {
        let is_function = node.kind() == "DISubprogram";
        (is_function || node.kind().starts_with("DILexical")).then_some(())?;
        self.numbered(node, depth, |this| {
            let scope = if is_function {
                Scope { function: this.function(node), parent: None }
            } else {
                let parent = this.scope(node.follow("scope"), depth + 1)?;
                Scope { parent: Some(parent), ..this.shader.scopes[parent] }
            };
            this.shader.scopes.push(scope);
            Some(this.shader.scopes.len() - 1)
        })
    }

    fn function(&mut self, node: View<'a>) -> usize {
        let (number, result) = (self.shader.functions.len(), node.follow("type").follow("types").at(0));
        if let Some(Value::Global(id)) = node.follow("function").value() {
            self.described.insert(id, number);
        }
        let (name, return_type) = (full_name(node), result.id.map(|_| self.type_name(result, 0)));
        self.shader.functions.push(Function {
            name,
            linkage_name: linkage_name(node),
            source: source(node, node),
            return_type,
            ..Function::default()
        });
        number
    }

    /// DXC adds a copy of a parameter's node, with the number 0, for each call that it inlines.
    fn local(&mut self, node: View<'a>) -> Option<usize> {
        (node.kind() == "DILocalVariable").then_some(())?;
        self.numbered(node, 0, |this| {
            let (scope, variable) = (this.scope(node.follow("scope"), 0)?, this.variable(node, name(node)));
            let parameter = (tag(node) == "arg_variable").then(|| node.number("arg"));
            let is_same = |other: &Local| {
                other.scope == scope
                    && parameter.is_some()
                    && other.variable.name == variable.name
                    && other.variable.source == variable.source
            };
            let locals = &mut this.shader.locals;
            let number = locals.iter().rposition(is_same).unwrap_or_else(|| {
                locals.push(Local { variable, scope, parameter });
                locals.len() - 1
            });
            locals[number].parameter = locals[number].parameter.max(parameter);
            Some(number)
        })
    }

    fn site(&mut self, location: View<'a>, depth: usize) -> Option<Site> {
        let scope = location.follow("scope");
        Some(Site {
            scope: self.scope(scope, 0)?,
            inlining: self.inlining(location, depth),
            source: source(location, scope),
        })
    }

    fn inlining(&mut self, location: View<'a>, depth: usize) -> Option<usize> {
        let call = Some(location.follow("inlinedAt")).filter(|call| call.kind() == "DILocation")?;
        self.numbered(call, depth, |this| {
            let site = this.site(call, depth + 1)?;
            this.shader.inlinings.push(site);
            Some(this.shader.inlinings.len() - 1)
        })
    }

    /// The parts lie end to end.
    fn size(&mut self, ty: TypeId, depth: usize) -> u64 {
        if let Some(&known) = self.sizes.get(&ty).or((depth > DEPTH).then_some(&0)) {
            return known;
        }
        let size = match *self.module.types.resolve(ty) {
            chiaro_dxil::Type::Integer(1) => 4,
            chiaro_dxil::Type::Float(bits) | chiaro_dxil::Type::Integer(bits) => bits.div_ceil(8).into(),
            chiaro_dxil::Type::Array { element, length } | chiaro_dxil::Type::Vector { element, length } => {
                self.size(element, depth + 1).saturating_mul(length)
            }
            chiaro_dxil::Type::Struct { ref members, .. } => {
                total(members.iter().map(|&member| self.size(member, depth + 1)))
            }
            _ => 0,
        };
        *self.sizes.entry(ty).or_insert(size)
    }

    fn read_memory(&mut self) {
        for (_, global) in self.module.variables() {
            if let chiaro_dxil::Type::Pointer { pointee, space } = self.module.types[global.ty]
                && (space == SHARED_SPACE
                    || matches!(
                        global.kind,
                        chiaro_dxil::GlobalKind::Variable { is_constant: false, initializer: Some(_) }
                    ))
            {
                let size = self.size(pointee, 0);
                self.shader.memory.push(Memory { name: plain(&global.name), size, is_shared: space == SHARED_SPACE });
            }
        }
    }

    /// A constant as its value, and anything else as the listing names it.
    fn place(&self, value: Value, locals: &[String]) -> Option<String> {
        let spell = |ty: TypeId, bits: u64| match *self.module.types.scalar(ty) {
            chiaro_dxil::Type::Float(32) => format!("{:?}", f32::from_bits(bits as u32)),
            chiaro_dxil::Type::Float(64) => format!("{:?}", f64::from_bits(bits)),
            chiaro_dxil::Type::Float(_) => format!("0xH{bits:04X}"),
            _ => (bits as i64).to_string(),
        };
        match (value, self.module.constant(value).map(|constant| (constant.ty, &constant.kind))) {
            (Value::Local(index), _) => locals.get(index as usize).cloned(),
            (Value::Global(id), _) => Some(format!("memory at @{}", plain(&self.module.globals[id].name))),
            (_, Some((_, ConstantKind::Null))) => Some("0".into()),
            (_, Some((ty, &ConstantKind::Bits(bits)))) => Some(spell(ty, bits)),
            (_, Some((ty, ConstantKind::Data(all)))) if all.len() <= 4 => {
                let element = self.module.types.part(ty, None)?;
                Some(format!("({})", all.iter().map(|&bits| spell(element, bits)).collect::<Vec<_>>().join(", ")))
            }
            (_, Some((_, ConstantKind::Undefined)) | None) => None,
            _ => Some("a constant".into()),
        }
    }

    /// The members and elements that lead from a `ty` to so many `bits` at `offset`.
    fn part(&mut self, mut ty: View<'a>, mut offset: u64, bits: u64) -> Vec<String> {
        let mut steps = Vec::new();
        for _ in 0..DEPTH {
            let holds = |field: &View<'_>| {
                offset
                    .checked_sub(field.number("offset"))
                    .is_some_and(|inside| inside.saturating_add(bits) <= field.number("size"))
            };
            let element = self.type_name(ty.follow("baseType"), 0).size.unwrap_or(0).saturating_mul(8);
            match (ty.kind(), tag(ty)) {
                ("DIDerivedType", _) => {}
                _ if offset == 0 && bits >= ty.number("size") => return steps,
                (_, "array_type") if element > 0 && (offset % element).saturating_add(bits) <= element => {
                    steps.push(format!("[{}]", offset / element));
                    offset %= element;
                }
                _ if let Some(field) = fields(ty).find(holds) => {
                    steps.push(format!(".{}", name(field)));
                    (ty, offset) = (field, offset - field.number("offset"));
                }
                _ => break,
            }
            ty = ty.follow("baseType");
        }
        steps.push(format!("<bits {offset}..{}>", offset.saturating_add(bits)));
        steps
    }

    fn record(&mut self, instruction: &Instruction, is_memory: bool, locals: &[String]) -> Option<Record> {
        let &[_, Value::Metadata(held), .., Value::Metadata(variable), Value::Metadata(expression)] =
            &instruction.operands[..]
        else {
            return None;
        };
        let [held, variable, expression, location] =
            [Some(held), Some(variable), Some(expression), instruction.location].map(|id| self.module.view(id));
        let (part, is_followed) = match *expression.node()?.list() {
            [] => (Vec::new(), true),
            [ref rest @ .., BIT_PIECE, offset, bits] => {
                (self.part(variable.follow("type"), offset, bits), rest.is_empty())
            }
            _ => (Vec::new(), false),
        };
        let place = held.value().filter(|_| is_followed).and_then(|value| self.place(value, locals));
        let place =
            place.map(|place| if is_memory && place.starts_with('%') { format!("memory at {place}") } else { place });
        Some(Record { local: self.local(variable)?, inlining: self.inlining(location, 0), part, place })
    }

    fn routine(&mut self, id: GlobalId, body: &'a Body, routines: &FxHashMap<GlobalId, usize>) -> Routine {
        let global = &self.module.globals[id];
        let locals = local_names(body, self.module.signature(global.ty).map_or(0, |signature| signature.1.len()));
        let mut routine =
            Routine { name: plain(&global.name), function: self.described.get(&id).copied(), ..Routine::default() };
        for block in &body.blocks {
            let targets = block.instructions.last().into_iter().flat_map(|last| &last.operands);
            let successors = targets
                .filter_map(|&target| if let Value::Block(number) = target { Some(number as usize) } else { None })
                .collect();
            let mut steps = Vec::new();
            for instruction in &block.instructions {
                match (
                    self.module.callee(instruction).and_then(|name| name.strip_prefix(b"llvm.dbg.")),
                    &instruction.operation,
                ) {
                    (Some(kind), _) => {
                        steps.extend(self.record(instruction, kind == b"declare", &locals).map(Step::Record))
                    }
                    (_, &Operation::Allocate { ty, .. }) => {
                        routine.local_memory = total([routine.local_memory, self.size(ty, 0)].into_iter())
                    }
                    (_, operation) => {
                        let site = self.site(self.module.view(instruction.location), 0);
                        if let (Operation::Call { .. }, Some(Value::Global(callee))) =
                            (operation, instruction.operands.first())
                        {
                            routine.calls.extend(
                                routines
                                    .get(callee)
                                    .map(|&callee| (callee, site.as_ref().and_then(|site| site.source.clone()))),
                            );
                        }
                        steps.push(Step::Instruction(site));
                    }
                }
            }
            routine.blocks.push(Block { successors, steps });
        }
        routine
    }
}

/// As the listing has them: parameters, blocks and results without a name are counted together.
fn local_names(body: &Body, parameters: usize) -> Vec<String> {
    let (mut names, mut numbers) = (vec![String::new(); body.locals.len()], 0..);
    let blocks = body.blocks.iter().flat_map(|block| {
        let results =
            block.instructions.iter().filter_map(|instruction| instruction.result).map(|index| Some(index as usize));
        block.name.is_empty().then_some(None).into_iter().chain(results)
    });
    for index in (0..parameters).map(Some).chain(blocks) {
        let given = index.and_then(|index| body.locals.get(index)).map(|local| String::from_utf8_lossy(&local.name));
        let name =
            given.filter(|name| !name.is_empty()).unwrap_or_else(|| numbers.next().unwrap_or(0).to_string().into());
        index.and_then(|index| names.get_mut(index)).into_iter().for_each(|slot| *slot = format!("%{name}"));
    }
    names
}
