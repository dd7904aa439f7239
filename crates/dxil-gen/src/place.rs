//! Pointers. DXIL has few, so each is followed at compile time to the memory, resource or port that it names.

use std::rc::Rc;

use chiaro_direct3d::Operation;
use chiaro_ir::{Id, Operand};
use chiaro_spirv::Op;
use smallvec::SmallVec;

use crate::code::{Action, Binary, RootId, Ty, Value, Values, int};
use crate::facts::Strides;
use crate::generator::{Generator, Item};

/// A constant, and multiples of values.
#[derive(Clone, Default)]
pub struct Linear {
    pub constant: u32,
    pub terms: SmallVec<[(Value, u32); 2]>,
}

impl Linear {
    pub fn plus(mut self, value: Value, factor: u32) -> Self {
        match value.bits() {
            Some(bits) => self.constant = self.constant.wrapping_add((bits as u32).wrapping_mul(factor)),
            None => self.terms.push((value, factor)),
        }
        self
    }

    /// The index of element `index` in the array of `length` that this one is the index of.
    fn within(mut self, length: u32, index: Value) -> Self {
        self.constant = self.constant.wrapping_mul(length);
        self.terms.iter_mut().for_each(|term| term.1 = term.1.wrapping_mul(length));
        self.plus(index, 1)
    }

    pub fn varies_by(&self, unit: u32) -> bool {
        self.terms.iter().all(|term| term.1.is_multiple_of(unit))
    }
}

/// One resource, or a part of an array of them.
#[derive(Clone)]
pub struct Bound {
    pub resource: usize,
    pub index: Linear,
    pub is_non_uniform: bool,
}

#[derive(Clone)]
pub struct InBuffer {
    pub bound: Bound,
    /// Of a structured buffer.
    pub element: Option<Value>,
    pub offset: Linear,
    pub strides: Strides,
}

#[derive(Clone)]
pub enum Target {
    /// What is out of bounds, or what Direct3D does without. It reads as zero.
    Nowhere,
    /// Using it is an error, which names this feature.
    Unsupported(Rc<str>),
    /// The scalars of each member are an array of their own, and `root` is the first of those.
    Arrays {
        root: RootId,
        index: Linear,
    },
    /// `index` is that into the arrays since the last member of `path`.
    Struct {
        root: RootId,
        path: Values,
        index: Option<Linear>,
    },
    /// With a sampler, if it is a combined one.
    Resource(Bound, Option<Bound>),
    Buffer(InBuffer),
    Counter(Bound),
    Texel(Bound, Values),
    /// A variable whose members have roles of their own.
    Block(Id),
    /// `vertex` is `None` until an array of vertices has been indexed. `index` counts scalars.
    Port {
        port: usize,
        vertex: Option<Value>,
        index: Linear,
    },
    /// What an operation gives, one of `count` scalars at a time.
    State {
        operation: Operation,
        count: u32,
        index: Linear,
    },
    /// The indices of a mesh shader's primitives, or of one.
    Indices(Option<Value>),
    Query(Value),
}

#[derive(Clone)]
pub struct Place {
    pub ty: Id,
    pub target: Target,
}

impl Generator<'_> {
    pub fn place(&mut self, operands: &[Operand], index: usize) -> Rc<Place> {
        match operands.get(index).and_then(|operand| operand.as_id()).map(|id| &self.items[id]) {
            Some(Item::Place(place)) => place.clone(),
            _ => {
                self.unsupported("a pointer or a resource that is chosen at run time");
                Rc::new(Place { ty: self.source, target: Target::Nowhere })
            }
        }
    }

    /// The place that `id` gives, if it gives one.
    pub fn follow(&mut self, id: Id) -> Option<Rc<Place>> {
        let (ir, ty) = (self.facts.ir, self.facts.type_of(id));
        let operands = ir.operands(id);
        let is_handle = || {
            matches!(
                ir[ty].op,
                Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage | Op::TypeAccelerationStructureKHR
            )
        };
        let mut place = match ir[id].op {
            Op::AccessChain | Op::InBoundsAccessChain => {
                let base = Place::clone(&self.place(operands, 0));
                (1..operands.len()).fold(base, |place, at| {
                    let index = self.scalar(operands, at);
                    let index = self.resize(index, Ty::I32, true);
                    self.step(place, index)
                })
            }
            Op::Load | Op::Image if is_handle() => Place::clone(&self.place(operands, 0)),
            Op::CopyObject if is_handle() || ir.as_pointer(ty).is_some() => Place::clone(&self.place(operands, 0)),
            Op::SampledImage => {
                Place { ty, target: Target::Resource(self.bound(operands, 0)?, self.bound(operands, 1)) }
            }
            Op::ImageTexelPointer => Place {
                ty: self.facts.pointee(id),
                target: Target::Texel(self.bound(operands, 0)?, self.operand(operands, 1)),
            },
            Op::ExtInst
                if ir.literal_at(id, 1) == Some(chiaro_direct3d::RAW_POINTER)
                    && self.set_of(operands) == chiaro_direct3d::SET =>
            {
                let offset = Linear::default().plus(self.scalar(operands, 3), 1);
                let buffer =
                    InBuffer { bound: self.bound(operands, 2)?, element: None, offset, strides: Strides::default() };
                Place { ty: self.facts.pointee(id), target: Target::Buffer(buffer) }
            }
            _ => return None,
        };
        if ir.uses(id).chain([id]).any(|used| self.facts.is_non_uniform[used]) {
            let bounds = match &mut place.target {
                Target::Resource(bound, sampler) => [Some(bound), sampler.as_mut()],
                Target::Buffer(InBuffer { bound, .. }) | Target::Counter(bound) | Target::Texel(bound, _) => {
                    [Some(bound), None]
                }
                _ => [None, None],
            };
            bounds.into_iter().flatten().for_each(|bound| bound.is_non_uniform = true);
        }
        Some(Rc::new(place))
    }

    pub fn bound(&mut self, operands: &[Operand], index: usize) -> Option<Bound> {
        match &self.place(operands, index).target {
            Target::Resource(bound, _) => return Some(bound.clone()),
            Target::Unsupported(feature) => self.unsupported(feature),
            _ => self.fail("this uses a resource that lies outside its array, or cannot be traced to one global"),
        };
        None
    }

    /// The part of `place` at `index`.
    pub fn step(&mut self, Place { ty, target }: Place, index: Value) -> Place {
        let (known, length, is_struct) =
            (index.bits().map(|bits| bits as u32), self.facts.length(ty), self.facts.is_struct(ty));
        let (member, part) = (known.unwrap_or(0), self.facts.part(ty, known.unwrap_or(0)));
        let scalars = self.facts.count(part);
        let target = match target {
            Target::Unsupported(_) | Target::Nowhere => target,
            _ if length > 0 && member >= length => Target::Nowhere,
            Target::Arrays { root, index } if is_struct => {
                let earlier: u32 = (0..member).map(|member| self.facts.leaves(self.facts.part(ty, member))).sum();
                Target::Arrays { root: RootId::new(root.index() + earlier as usize), index }
            }
            Target::Arrays { root, index: outer } => Target::Arrays { root, index: outer.within(length, index) },
            Target::Struct { root, mut path, index: outer } if is_struct => {
                path.extend(outer.map(|outer| self.total(&outer, 1)).into_iter().chain([index]));
                Target::Struct { root, path, index: None }
            }
            Target::Struct { root, path, index: outer } => {
                Target::Struct { root, path, index: Some(outer.unwrap_or_default().within(length, index)) }
            }
            Target::Resource(bound, _) if is_struct => {
                self.shared.usages[bound.resource].members.insert(member);
                let (offset, strides) = self.facts.member_layout(ty, member);
                Target::Buffer(InBuffer {
                    bound,
                    element: None,
                    offset: Linear::default().plus(int(offset), 1),
                    strides,
                })
            }
            Target::Resource(bound, sampler) => {
                let element = |bound: Bound| Bound { index: bound.index.within(length, index), ..bound };
                Target::Resource(element(bound), sampler.map(element))
            }
            Target::Counter(bound) if !is_struct => {
                Target::Counter(Bound { index: bound.index.within(length, index), ..bound })
            }
            Target::Counter(_) => target,
            Target::Buffer(buffer) => Target::Buffer(self.step_in_buffer(buffer, ty, index)),
            Target::Block(variable) => self.member_target(variable, ty, member),
            Target::Port { port, vertex: None, index: within } => {
                Target::Port { port, vertex: Some(index), index: within }
            }
            Target::Port { port, vertex, index: outer } => {
                Target::Port { port, vertex, index: outer.plus(index, scalars) }
            }
            Target::State { operation, count, index: outer } => {
                Target::State { operation, count, index: outer.plus(index, scalars) }
            }
            Target::Indices(None) => Target::Indices(Some(index)),
            Target::Indices(_) => Target::Unsupported("writing only some of a primitive's indices".into()),
            Target::Texel(..) | Target::Query(_) => Target::Unsupported("this part of a texel or a ray query".into()),
        };
        Place { ty: part, target }
    }

    /// `linear` divided by `unit`, by which it must vary.
    pub fn total(&mut self, linear: &Linear, unit: u32) -> Value {
        let terms: Values =
            linear.terms.iter().map(|&(value, factor)| self.multiply(value, int(factor / unit))).collect();
        let varying = self.reduce(Binary::Add, &terms);
        self.add(varying, int(linear.constant / unit))
    }

    pub fn handle(&mut self, bound: &Bound) -> Value {
        let index = self.total(&bound.index, 1);
        let is_non_uniform = bound.is_non_uniform && index.bits().is_none();
        self.emit(Action::Handle { resource: bound.resource as u32, is_non_uniform }, Ty::Other, &[index])
    }

    /// Whether `place` is read and written a part at a time.
    fn is_taken_apart(&self, place: &Place) -> bool {
        let is_whole = matches!(
            place.target,
            Target::Buffer(_) | Target::State { .. } | Target::Port { vertex: Some(_), .. } | Target::Indices(Some(_))
        );
        !is_whole && self.facts.length(place.ty) > 0
    }

    pub fn load(&mut self, place: &Place) -> Values {
        if !self.fits(place.ty) || self.facts.count(place.ty) == 0 {
            return Values::new();
        }
        if self.is_taken_apart(place) {
            let mut values = Values::new();
            for index in 0..self.facts.length(place.ty) {
                let part = self.step(place.clone(), int(index));
                values.extend(self.load(&part));
            }
            return values;
        }
        match &place.target {
            Target::Arrays { .. } | Target::Struct { .. } => {
                let (ty, address) = (self.facts.scalar(place.ty), self.address(place));
                let stored = self.emit(Action::Load, ty.stored(), &address);
                Values::from_elem(self.adapt(stored, ty, false), 1)
            }
            Target::Buffer(buffer) => self.load_from_buffer(buffer, place.ty),
            &Target::Port { port, vertex: Some(vertex), ref index } => self.load_port(port, vertex, index, place.ty),
            &Target::State { operation, count, ref index } => self.load_state(operation, count, index, place.ty),
            other => {
                self.refuse(other);
                self.zero(place.ty)
            }
        }
    }

    pub fn store(&mut self, place: &Place, values: &[Value]) {
        if values.is_empty() || values.len() != self.facts.count(place.ty) as usize || self.fault.is_some() {
            return;
        }
        if self.is_taken_apart(place) {
            for index in 0..self.facts.length(place.ty) {
                let (part, start) = (self.step(place.clone(), int(index)), self.facts.start(place.ty, index) as usize);
                self.store(&part, &values[start..][..self.facts.count(part.ty) as usize]);
            }
            return;
        }
        match &place.target {
            Target::Arrays { .. } | Target::Struct { .. } => {
                let mut operands = self.address(place);
                operands.push(self.adapt(values[0], values[0].ty().stored(), false));
                self.emit(Action::Store, Ty::Void, &operands);
            }
            Target::Buffer(buffer) => self.store_in_buffer(buffer, place.ty, values),
            &Target::Port { port, vertex: Some(vertex), ref index } => self.store_port(port, vertex, index, values),
            &Target::Indices(Some(primitive)) => {
                self.apply(Operation::EmitIndices, &[&[primitive], values, &[int(0)]].concat());
            }
            other => self.refuse(other),
        }
    }

    pub fn refuse(&mut self, target: &Target) {
        match target {
            Target::Nowhere => {}
            Target::Unsupported(feature) => drop(self.unsupported(feature)),
            _ => drop(self.unsupported("this access")),
        }
    }
}
