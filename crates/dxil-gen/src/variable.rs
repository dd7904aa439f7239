//! Where each variable is kept.

use std::rc::Rc;

use chiaro_direct3d::{Operation, Rate, Role, Stage};
use chiaro_ir::{Id, Operand};
use chiaro_spirv::{BuiltIn, Decoration, Op, StorageClass};

use crate::code::{Contents, Home, Root, RootId, Ty, Value, Values, int};
use crate::generator::{Generator, Item};
use crate::place::{Bound, Linear, Place, Target};
use crate::survey::Uses;

/// The built-ins that no semantic stands for.
const STATES: [(BuiltIn, Operation); 19] = [
    (BuiltIn::SubgroupSize, Operation::WaveGetLaneCount),
    (BuiltIn::SubgroupLocalInvocationId, Operation::WaveGetLaneIndex),
    (BuiltIn::HelperInvocation, Operation::IsHelperLane),
    (BuiltIn::LaunchIdKHR, Operation::DispatchRaysIndex),
    (BuiltIn::LaunchSizeKHR, Operation::DispatchRaysDimensions),
    (BuiltIn::WorldRayOriginKHR, Operation::WorldRayOrigin),
    (BuiltIn::WorldRayDirectionKHR, Operation::WorldRayDirection),
    (BuiltIn::ObjectRayOriginKHR, Operation::ObjectRayOrigin),
    (BuiltIn::ObjectRayDirectionKHR, Operation::ObjectRayDirection),
    (BuiltIn::RayTminKHR, Operation::RayTMin),
    (BuiltIn::RayTmaxKHR, Operation::RayTCurrent),
    (BuiltIn::IncomingRayFlagsKHR, Operation::RayFlags),
    (BuiltIn::InstanceId, Operation::InstanceIndex),
    (BuiltIn::InstanceCustomIndexKHR, Operation::InstanceID),
    (BuiltIn::RayGeometryIndexKHR, Operation::GeometryIndex),
    (BuiltIn::PrimitiveId, Operation::PrimitiveIndex),
    (BuiltIn::ObjectToWorldKHR, Operation::ObjectToWorld),
    (BuiltIn::WorldToObjectKHR, Operation::WorldToObject),
    (BuiltIn::HitKindKHR, Operation::HitKind),
];

impl Generator<'_> {
    /// The start of an entry point.
    pub fn declare_globals(&mut self) {
        let ir = self.facts.ir;
        for &id in ir.globals.iter().filter(|&&id| ir[id].op == Op::Variable) {
            if self.survey.is_used(id, None) {
                self.declare(id);
            }
        }
    }

    pub fn declare(&mut self, id: Id) {
        let (ty, class) = (self.facts.pointee(id), StorageClass(self.facts.ir.literal_at(id, 0).unwrap_or(0)));
        let initial = self.facts.ir.id_at(id, 1).map(|value| self.values(value));
        let target = match (self.roles.get(&(id, None)).copied(), class) {
            (Some(role), _) => self.target_of(role, id, ty),
            (_, StorageClass::Input | StorageClass::Output) if self.facts.is_struct(ty) => Target::Block(id),
            (_, StorageClass::Input | StorageClass::Output) => {
                self.built_in_target(self.facts.number(id, None, Decoration::BuiltIn), ty)
            }
            (_, StorageClass::Function | StorageClass::Private) => {
                match self.facts.ir[self.facts.ir.innermost_type(ty)].op {
                    Op::TypeRayQueryKHR if self.facts.is_array(ty) => {
                        Target::Unsupported("arrays of ray queries".into())
                    }
                    Op::TypeRayQueryKHR => Target::Query(self.apply(Operation::AllocateRayQuery, &[int(0)])),
                    _ if self.facts.is_array(ty)
                        && !self.survey.uses[id].contains(Uses::WRITTEN)
                        && let Some(values) = &initial =>
                    {
                        let target = self.table(id, ty, values);
                        return self.items[id] = Item::Place(Rc::new(Place { ty, target }));
                    }
                    _ => Target::Arrays { root: self.new_arrays(id, ty, || Home::Local), index: Linear::default() },
                }
            }
            (_, StorageClass::Workgroup) if initial.is_some() || self.facts.has(id, None, Decoration::Aliased) => {
                Target::Unsupported("shared memory that is initialised, or has an explicit layout,".into())
            }
            (_, StorageClass::Workgroup) => {
                let root = self
                    .shared
                    .global_roots
                    .get(&id)
                    .copied()
                    .unwrap_or_else(|| self.new_arrays(id, ty, || Home::Shared));
                Target::Arrays { root: *self.shared.global_roots.entry(id).or_insert(root), index: Linear::default() }
            }
            (_, StorageClass::TaskPayloadWorkgroupEXT) => {
                self.new_struct(id, if self.stage == Stage::Mesh { Home::MeshPayload } else { Home::Shared })
            }
            (_, StorageClass::RayPayloadKHR | StorageClass::CallableDataKHR | StorageClass::HitAttributeKHR) => {
                self.new_struct(id, Home::Local)
            }
            _ => Target::Unsupported(format!("this variable of the class {class:?}").into()),
        };
        let mut place = Rc::new(Place { ty, target });
        // An output can be neither read back nor indexed at will.
        if class == StorageClass::Output
            && self.is_inferred
            && self.survey.uses[id].intersects(Uses::READ | Uses::INDEXED)
        {
            let shadow = Rc::new(Place {
                ty,
                target: Target::Arrays { root: self.new_arrays(id, ty, || Home::Local), index: Linear::default() },
            });
            self.shadows.push((std::mem::replace(&mut place, shadow.clone()), shadow));
        }
        initial.into_iter().for_each(|values| self.store(&place, &values));
        self.items[id] = Item::Place(place);
    }

    pub fn flush_outputs(&mut self) {
        for (output, shadow) in self.shadows.clone() {
            let values = self.load(&shadow);
            self.store(&output, &values);
        }
    }

    fn target_of(&mut self, role: Role, variable: Id, ty: Id) -> Target {
        let bound = |resource| Bound { resource, index: Linear::default(), is_non_uniform: false };
        match role {
            Role::Resource(resource) => Target::Resource(bound(resource), None),
            Role::Combined(texture, sampler) => Target::Resource(bound(texture), Some(bound(sampler))),
            Role::Counter(resource) => Target::Counter(bound(resource)),
            Role::Port(port) if let Some(&operation) = self.signatures.states.get(&port) => {
                Target::State { operation, count: self.facts.count(ty), index: Linear::default() }
            }
            Role::Port(port) => {
                let is_arrayed = matches!(self.interface.ports[port].rate, Rate::Vertex | Rate::Primitive);
                Target::Port { port, vertex: (!is_arrayed).then_some(crate::code::UNUSED), index: Linear::default() }
            }
            Role::Parameter { position, .. } => self.new_struct(variable, Home::Parameter(position)),
        }
    }

    pub fn member_target(&mut self, variable: Id, ty: Id, member: u32) -> Target {
        let part = self.facts.part(ty, member);
        match self.roles.get(&(variable, Some(member))) {
            Some(&role) => self.target_of(role, variable, part),
            None if !self.survey.is_used(variable, Some(member)) => Target::Nowhere,
            None => self.built_in_target(self.facts.number(ty, Some(member), Decoration::BuiltIn), part),
        }
    }

    fn built_in_target(&mut self, built_in: Option<u32>, ty: Id) -> Target {
        match built_in.map(BuiltIn) {
            // Direct3D's points are one pixel wide.
            Some(BuiltIn::PointSize) => Target::Nowhere,
            Some(BuiltIn::PrimitiveLineIndicesEXT | BuiltIn::PrimitiveTriangleIndicesEXT) => Target::Indices(None),
            Some(built_in) => match STATES.iter().find(|row| row.0 == built_in) {
                Some(&(_, operation)) => {
                    Target::State { operation, count: self.facts.count(ty), index: Linear::default() }
                }
                None => Target::Unsupported(format!("the built-in {built_in:?}").into()),
            },
            None => Target::Unsupported("this input or output".into()),
        }
    }

    fn new_struct(&mut self, variable: Id, home: Home) -> Target {
        let (name, ty) = (self.facts.name(variable, None), self.facts.pointee(variable));
        self.fits(ty);
        let root = self.shared.roots.push(Root { name, variable, home, contents: Contents::Struct(ty) });
        Target::Struct { root, path: Values::new(), index: None }
    }

    /// The first of the arrays that hold a variable of type `ty`.
    fn new_arrays(&mut self, variable: Id, ty: Id, home: fn() -> Home) -> RootId {
        let (first, name, mut waiting) = (self.shared.roots.next_id(), self.facts.name(variable, None), vec![(ty, 1)]);
        while let Some((ty, copies)) = waiting.pop().filter(|&(ty, _)| self.fits(ty)) {
            let (inner, count) = (self.facts.ir.innermost_type(ty), self.facts.count(ty) * copies);
            if self.facts.is_struct(inner) {
                let copies = count / self.facts.count(inner).max(1);
                let members = (0..self.facts.length(inner)).rev().map(|member| self.facts.part(inner, member));
                waiting.extend(members.filter(|&member| self.facts.leaves(member) > 0).map(|member| (member, copies)));
            } else {
                let contents = Contents::Scalars(self.facts.scalar(ty).stored(), (count > 1).then_some(count));
                self.shared.roots.push(Root { name: name.clone(), variable, home: home(), contents });
            }
        }
        first
    }

    /// Constant arrays that hold `values`.
    fn table(&mut self, variable: Id, ty: Id, values: &[Value]) -> Target {
        let is_new = !self.shared.global_roots.contains_key(&variable);
        let root = if is_new {
            self.new_arrays(variable, ty, || Home::Table(Vec::new()))
        } else {
            self.shared.global_roots[&variable]
        };
        let (mut waiting, mut values) = (Vec::from_iter(is_new.then_some((ty, root.index()))), values.iter());
        // In the order of the scalars, each array's elements come in order too.
        while let Some((ty, root)) = waiting.pop().filter(|_| self.fault.is_none()) {
            let (start, mut next) = (waiting.len(), root);
            if self.facts.is_struct(self.facts.ir.innermost_type(ty)) {
                for part in (0..self.facts.length(ty))
                    .map(|index| self.facts.part(ty, index))
                    .filter(|&part| self.facts.count(part) > 0)
                {
                    waiting.push((part, next));
                    next += if self.facts.is_struct(ty) { self.facts.leaves(part) as usize } else { 0 };
                }
                waiting[start..].reverse();
            } else if let Home::Table(bits) = &mut self.shared.roots.values_mut()[root].home {
                bits.extend(values.by_ref().take(self.facts.count(ty) as usize).map(|value| value.bits().unwrap_or(0)));
            }
        }
        Target::Arrays { root: *self.shared.global_roots.entry(variable).or_insert(root), index: Linear::default() }
    }

    /// The root of the scalar at `place`, which is in memory, and the indices that lead to it.
    pub fn address(&mut self, place: &Place) -> Values {
        let (root, mut path, index) = match &place.target {
            Target::Arrays { root, index } => {
                let is_array = matches!(self.shared.roots[*root].contents, Contents::Scalars(_, Some(_)));
                (*root, Values::new(), Some(index).filter(|_| is_array))
            }
            Target::Struct { root, path, index } => (*root, path.clone(), index.as_ref()),
            _ => return Values::new(),
        };
        path.insert(0, Value::Root(root));
        path.extend(index.map(|index| self.total(index, 1)));
        path
    }

    /// The payload at an operand.
    pub fn whole_struct(&mut self, operands: &[Operand], index: usize) -> Value {
        match &self.place(operands, index).target {
            Target::Struct { root, path, index: None } if path.is_empty() => Value::Root(*root),
            _ => self.unsupported("this payload"),
        }
    }

    /// The memory that a debugger finds a whole variable in.
    pub fn roots_of(&self, pointer: Id) -> Values {
        let Item::Place(place) = &self.items[pointer] else { return Values::new() };
        match place.target {
            _ if self.facts.ir[pointer].op != Op::Variable => Values::new(),
            Target::Arrays { root, .. } => (0..self.facts.leaves(place.ty) as usize)
                .map(|leaf| Value::Root(RootId::new(root.index() + leaf)))
                .collect(),
            Target::Struct { root, .. } => Values::from_elem(Value::Root(root), 1),
            Target::Query(handle) => Values::from_elem(handle, 1),
            _ => Values::new(),
        }
    }
}

impl Contents {
    /// The type of the scalars of an array.
    pub fn scalar(self) -> Option<Ty> {
        if let Self::Scalars(ty, _) = self { Some(ty) } else { None }
    }
}
