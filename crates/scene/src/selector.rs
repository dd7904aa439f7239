//! How a scene names a resource: `NAME`, `BLOCK.MEMBER`, `MEMBER` or `SET:BINDING`, with `[ELEMENT]` in an array of them.

use chiaro_interp::types::{Kind, Layout};
use chiaro_interp::{Resource, ResourceKind, Shader};

use crate::Result;
use crate::node::{Node, quoted};

/// The set, the binding and the element.
pub type Slot = (u32, u32, u32);

/// A resource, or a member of its block.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub shader: &'a Shader<'a>,
    pub resource: &'a Resource,
    pub element: u32,
    pub layout: Layout,
    pub offset: u64,
}

impl<'a> Target<'a> {
    pub fn all(shaders: &'a [Shader<'a>]) -> impl Iterator<Item = Self> + Clone {
        let whole = |shader, resource: &'a Resource| Self {
            shader,
            resource,
            element: 0,
            layout: Layout::of(resource.ty),
            offset: 0,
        };
        shaders.iter().flat_map(move |shader| shader.resources.iter().map(move |resource| whole(shader, resource)))
    }

    /// `None` for the push constants.
    pub fn slot(&self) -> Option<Slot> {
        let Resource { kind, set, binding, .. } = *self.resource;
        (!matches!(kind, ResourceKind::Push)).then_some((set, binding, self.element))
    }

    fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let shader = self.shader;
        [self.resource.variable, self.resource.ty].into_iter().filter_map(move |id| shader.name(id, None))
    }

    pub fn name(&self) -> String {
        let Resource { set, binding, is_array, .. } = *self.resource;
        let name = self.names().next().map_or_else(|| format!("{set}:{binding}"), String::from);
        if is_array { format!("{name}[{}]", self.element) } else { name }
    }

    /// The members of a block, with their names.
    pub fn members(&self) -> impl Iterator<Item = (Option<&'a str>, Self)> + use<'a> {
        let whole = *self;
        let members = match self.shader.ty(self.layout.ty).map(|ty| &ty.kind) {
            Ok(Kind::Struct(members)) => &members[..],
            _ => &[],
        };
        (0..).zip(members).map(move |(index, member)| {
            let part = Self { layout: member.layout, offset: whole.offset + member.offset, ..whole };
            (whole.shader.name(whole.layout.ty, Some(index)), part)
        })
    }

    fn member(&self, wanted: &str) -> Option<Self> {
        self.members().find(|(name, _)| *name == Some(wanted)).map(|(_, member)| member)
    }

    /// Chooses among `candidates`. An error is reported at `node`.
    pub fn select(candidates: impl Iterator<Item = Self> + Clone, selector: &str, node: &Node<'_>) -> Result<Self> {
        let (head, member) = selector.split_once('.').map_or((selector, None), |(head, member)| (head, Some(member)));
        let indexed = head.strip_suffix(']').and_then(|head| head.split_once('['));
        let (name, element) = indexed.and_then(|(name, index)| Some((name, index.parse().ok()?))).unwrap_or((head, 0));
        let is_named = |target: &Self| {
            target.names().any(|own| own == name)
                || target.slot().is_some_and(|(set, binding, _)| name == format!("{set}:{binding}"))
        };
        let whole = candidates.clone().find(is_named).map(|target| Self { element, ..target });
        let found = match (whole, member) {
            (Some(whole), Some(member)) => whole.member(member),
            (Some(whole), None) => Some(whole),
            (None, _) => {
                let mut matches = candidates.clone().filter_map(|target| target.member(selector));
                let first = matches.next();
                if let Some((first, second)) =
                    first.zip(matches.find(|other| Some(other.slot()) != first.map(|first| first.slot())))
                {
                    let (first, second) = (first.name(), second.name());
                    return Err(node.error(format_args!("this may be `{first}.{selector}` or `{second}.{selector}`")));
                }
                first
            }
        };
        found.filter(|target| target.resource.count.is_none_or(|count| element < count)).ok_or_else(|| {
            let names: Vec<_> = candidates.map(|target| target.name()).collect();
            let known = if names.is_empty() { "none".into() } else { quoted(names.iter().map(String::as_str)) };
            node.error(format_args!("the shader uses no `{selector}`; of this kind it uses {known}"))
        })
    }
}
