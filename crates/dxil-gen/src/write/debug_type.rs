//! Types as debuggers of DXIL know them. Vectors and matrices are classes with the names and members that DXC gives.

use std::rc::Rc;

use chiaro_base::limits;
use chiaro_dxil::dwarf::{ENCODINGS, TAGS};
use chiaro_ir::debug::{Length, Type, TypeId};
use chiaro_spirv::DebugBaseTypeAttributeEncoding as Encoding;

use super::Writer;
use super::llvm::{Node, to};

pub fn tag(name: &str) -> (&'static str, u64) {
    ("tag", TAGS.number(&format!("DW_TAG_{name}")).unwrap_or(0))
}

/// A type with the layout that its scalars have in a local variable. Sizes are in bits.
#[derive(Default)]
pub struct Described {
    pub node: Node,
    name: String,
    pub size: u64,
    alignment: u64,
    pub parts: Parts,
}

#[derive(Default)]
pub enum Parts {
    /// No value of it can be shown.
    #[default]
    Opaque,
    Scalar,
    Elements(Rc<Described>, u32),
    /// Each with its offset.
    Members(Vec<(u64, Rc<Described>)>),
}

impl Described {
    /// The offset and the type of a part.
    pub fn part(&self, index: u32) -> Option<(u64, &Rc<Self>)> {
        match &self.parts {
            Parts::Elements(element, count) if index < *count => Some((element.size * u64::from(index), element)),
            Parts::Members(members) => members.get(index as usize).map(|(offset, member)| (*offset, member)),
            _ => None,
        }
    }

    fn holds_structs(&self) -> bool {
        match &self.parts {
            Parts::Elements(element, _) => element.holds_structs(),
            parts => matches!(parts, Parts::Members(_)),
        }
    }

    /// Appends the offset and size of each scalar, or with `whole_arrays`, of each run of them that holds no struct.
    /// Stops once there are more than `most`.
    pub fn pieces(&self, offset: u64, whole_arrays: bool, most: usize, pieces: &mut Vec<(u64, u64)>) {
        match self.parts {
            Parts::Opaque => {}
            _ if self.size == 0 => {}
            Parts::Scalar => pieces.push((offset, self.size)),
            Parts::Elements(..) if whole_arrays && !self.holds_structs() => pieces.push((offset, self.size)),
            _ => {
                for (own, part) in (0..).map_while(|index| self.part(index)) {
                    if pieces.len() > most {
                        return;
                    }
                    part.pieces(offset + own, whole_arrays, most, pieces);
                }
            }
        }
    }
}

impl Writer<'_> {
    pub fn describe_type(&mut self, id: TypeId) -> Rc<Described> {
        if let Some(known) = &self.debug.types[id] {
            return known.clone();
        }
        // What a cycle, or too deep a chain, leads back to.
        self.debug.types[id] = Some(Rc::default());
        self.debug.depth += 1;
        let described =
            if self.debug.depth > 2 * limits::TYPE_DEPTH { Described::default() } else { self.new_type(id) };
        self.debug.depth -= 1;
        self.debug.types[id].insert(Rc::new(described)).clone()
    }

    fn new_type(&mut self, id: TypeId) -> Described {
        match &self.program.facts.ir.debug.types[id] {
            Type::Basic { name, bits, encoding } => self.basic_type(name, *bits, *encoding),
            &Type::Vector { component, count } => {
                let component = self.describe_type(component);
                let names = (format!("{}{count}", component.name), format!("vector<{}, {count}>", component.name));
                self.class(
                    names,
                    &component,
                    ["x", "y", "z", "w"].map(String::from).into_iter().take(count as usize),
                    component.clone(),
                    count,
                )
            }
            &Type::Matrix { vector, count, .. } => {
                let vector = self.describe_type(vector);
                let Parts::Elements(component, size @ ..=4) = &vector.parts else { return Described::default() };
                let names = (
                    format!("{}{count}x{size}", component.name),
                    format!("matrix<{}, {count}, {size}>", component.name),
                );
                let members =
                    (0..count.min(4) * size).map(|index| format!("_{}{}", index / size + 1, index % size + 1));
                self.class(names, component, members, vector.clone(), count)
            }
            &Type::Array { element, length } => {
                self.array_type(element, if let Length::Fixed(length) = length { length } else { 0 })
            }
            Type::Struct { declaration, members, laid_out, .. } => {
                let (name, place) = (self.llvm.label(&declaration.name), self.place(declaration.position));
                let node =
                    self.llvm.debug("DICompositeType", &[tag("structure_type"), ("name", name), place[0], place[1]]);
                let (mut size, mut alignment, mut parts, mut elements) = (0u64, 8, Vec::new(), Vec::new());
                for member in members {
                    let ty = self.describe_type(member.ty);
                    let offset = if *laid_out {
                        member.offset.saturating_mul(8)
                    } else {
                        size.next_multiple_of(ty.alignment.max(8))
                    };
                    (size, alignment) =
                        (size.max(offset.saturating_add(ty.size)).min(1 << 40), alignment.max(ty.alignment));
                    elements.push(self.member_node(&member.declaration.name, node, &ty, offset));
                    let place = self.place(member.declaration.position);
                    self.llvm.set(elements[elements.len() - 1], &place);
                    parts.push((offset, ty));
                }
                let (size, elements) = (size.next_multiple_of(alignment), self.llvm.tuple(&elements));
                self.llvm.set(node, &[("size", size), ("align", alignment), ("elements", to(elements))]);
                Described { node, name: declaration.name.to_string(), size, alignment, parts: Parts::Members(parts) }
            }
            Type::Function { result, parameters } => {
                let types: Vec<_> = [*result]
                    .into_iter()
                    .chain(parameters.iter().copied().map(Some))
                    .map(|ty| self.describe_type(ty?).node)
                    .collect();
                Described { node: self.function_type(&types), ..Described::default() }
            }
            // DXIL knows a query by a number.
            Type::Opaque { name } if name.starts_with("RayQuery") => self.basic_type(name, 32, Encoding::Unsigned),
            Type::Opaque { name } => self.opaque_type(name),
            Type::Pointer { .. } => self.opaque_type("pointer"),
        }
    }

    pub fn function_type(&mut self, types: &[Node]) -> Node {
        let types = self.llvm.tuple(types);
        self.llvm.debug("DISubroutineType", &[("types", to(types))])
    }

    fn basic_type(&mut self, name: &str, bits: u32, encoding: Encoding) -> Described {
        let (encoding, size) = match encoding {
            Encoding::Boolean => ("DW_ATE_boolean", 32),
            Encoding::Float => ("DW_ATE_float", bits.into()),
            Encoding::Signed => ("DW_ATE_signed", bits.into()),
            _ => ("DW_ATE_unsigned", bits.into()),
        };
        let (label, encoding) = (self.llvm.label(name), ENCODINGS.number(encoding).unwrap_or(0));
        let node = self.llvm.debug(
            "DIBasicType",
            &[tag("base_type"), ("name", label), ("size", size), ("align", size), ("encoding", encoding)],
        );
        Described { node, name: name.into(), size, alignment: size, parts: Parts::Scalar }
    }

    fn opaque_type(&mut self, name: &str) -> Described {
        let (name, elements) = (self.llvm.label(name), self.llvm.tuple(&[]));
        Described {
            node: self.llvm.debug("DICompositeType", &[tag("class_type"), ("name", name), ("elements", to(elements))]),
            ..Described::default()
        }
    }

    fn array_type(&mut self, element: TypeId, length: u32) -> Described {
        let (element, range) = (
            self.describe_type(element),
            self.llvm.debug("DISubrange", &[("count", if length == 0 { u64::MAX } else { length.into() })]),
        );
        let (size, alignment, ranges) =
            (element.size.saturating_mul(length.into()).min(1 << 40), element.alignment, self.llvm.tuple(&[range]));
        let fields = [
            tag("array_type"),
            ("baseType", to(element.node)),
            ("size", size),
            ("align", alignment),
            ("elements", to(ranges)),
        ];
        Described {
            node: self.llvm.debug("DICompositeType", &fields),
            name: String::new(),
            size,
            alignment,
            parts: Parts::Elements(element, length),
        }
    }

    fn member_node(&mut self, name: &str, owner: Node, ty: &Described, offset: u64) -> Node {
        let name = self.llvm.label(name);
        let layout = [("baseType", to(ty.node)), ("size", ty.size), ("align", ty.alignment), ("offset", offset)];
        self.llvm
            .debug("DIDerivedType", &[&[tag("member"), ("name", name), ("scope", to(owner))][..], &layout].concat())
    }

    /// A typedef of a class whose `members` are each a `component`. As a value, it has `count` of `element`.
    fn class(
        &mut self,
        (name, class): (String, String),
        component: &Described,
        members: impl Iterator<Item = String>,
        element: Rc<Described>,
        count: u32,
    ) -> Described {
        let (size, alignment, class) = (element.size * u64::from(count), component.alignment, self.llvm.label(&class));
        let class = self
            .llvm
            .debug("DICompositeType", &[tag("class_type"), ("name", class), ("size", size), ("align", alignment)]);
        let members: Vec<_> = (0..)
            .zip(members)
            .map(|(index, name)| self.member_node(&name, class, component, index * component.size))
            .collect();
        let extents = if let Parts::Elements(_, columns) = element.parts {
            vec![("row_count", count), ("col_count", columns)]
        } else {
            vec![("element_count", count)]
        };
        let (label, int) = (self.llvm.label("element"), self.basic_type("int", 32, Encoding::Signed).node);
        let mut parameters =
            vec![self.llvm.debug("DITemplateTypeParameter", &[("name", label), ("type", to(component.node))])];
        for (name, extent) in extents {
            let fields = [
                tag("template_value_parameter"),
                ("name", self.llvm.label(name)),
                ("type", to(int)),
                ("value", to(self.llvm.word(extent))),
            ];
            parameters.push(self.llvm.debug("DITemplateValueParameter", &fields));
        }
        let lists = [("elements", to(self.llvm.tuple(&members))), ("templateParams", to(self.llvm.tuple(&parameters)))];
        self.llvm.set(class, &lists);
        let label = self.llvm.label(&name);
        let node = self.llvm.debug("DIDerivedType", &[tag("typedef"), ("name", label), ("baseType", to(class))]);
        Described { node, name, size, alignment, parts: Parts::Elements(element, count) }
    }
}
