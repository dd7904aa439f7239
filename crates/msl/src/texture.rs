//! Textures and samplers (MSL §2.9 and §6.13).

use chiaro_eval::{Numeric, Scalar};
use chiaro_ir::Id;
use chiaro_spirv::{Dim, ExecutionModel, ImageOperands, Op};

use crate::composite::swizzle;
use crate::expression::{Expression, list};
use crate::survey::Usage;
use crate::types::{UINT, vector};
use crate::value::SHARED;
use crate::writer::Writer;

/// The type of an image, as Metal sees it.
#[derive(Clone, Copy)]
pub(crate) struct Image {
    pub scalar: Scalar,
    pub dim: Dim,
    is_arrayed: bool,
    is_multisampled: bool,
    is_storage: bool,
    is_depth: bool,
    usage: Usage,
}

impl Image {
    /// The coordinates that choose a texel within a layer or a face.
    pub fn axes(self) -> u8 {
        match self.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D => 3,
            _ => 2,
        }
    }

    /// The coordinates of a sample, without the layer.
    fn directions(self) -> u8 {
        if self.dim == Dim::Cube { 3 } else { self.axes() }
    }

    fn has_levels(self) -> bool {
        self.axes() > 1 && !self.is_multisampled
    }
}

/// What an instruction that samples or gathers does.
#[derive(Clone, Copy, Default)]
struct Lookup {
    compares: bool,
    projects: bool,
    gathers: bool,
    is_sparse: bool,
}

fn lookup(op: Op) -> Option<Lookup> {
    // Each family lists plain, compared, projected, and both; each of those with and without an explicit level.
    let family = |first: Op, is_sparse| {
        let kind = op.0.checked_sub(first.0).filter(|&offset| offset < 8)? / 2;
        Some(Lookup { compares: kind & 1 != 0, projects: kind & 2 != 0, gathers: false, is_sparse })
    };
    match op {
        Op::ImageGather | Op::ImageDrefGather | Op::ImageSparseGather | Op::ImageSparseDrefGather => Some(Lookup {
            compares: matches!(op, Op::ImageDrefGather | Op::ImageSparseDrefGather),
            projects: false,
            gathers: true,
            is_sparse: op >= Op::ImageSparseGather,
        }),
        _ => family(Op::ImageSampleImplicitLod, false).or_else(|| family(Op::ImageSparseSampleImplicitLod, true)),
    }
}

pub(crate) fn compares(op: Op) -> bool {
    lookup(op).is_some_and(|lookup| lookup.compares)
}

/// The optional operands of an instruction.
#[derive(Default)]
struct Extras {
    bias: Option<Id>,
    level: Option<Id>,
    gradients: Option<[Id; 2]>,
    offset: Option<Id>,
    offsets: Option<Id>,
    sample: Option<Id>,
    least_level: Option<Id>,
}

const SPARSE: crate::writer::Since = [23, 22];

impl Writer<'_> {
    fn image_type(&self, handle: Id) -> Id {
        let ty = self.module.innermost_type(self.pointee(handle));
        if self.module[ty].op == Op::TypeSampledImage { self.operand(ty, 0) } else { ty }
    }

    pub fn image(&self, handle: Id) -> Image {
        let (ty, usage) = (self.image_type(handle), self.survey.usage(handle));
        let (dim, is_storage) = (Dim(self.literal(ty, 1)), self.literal(ty, 5) == 2);
        let scalar = self.numeric(self.operand(ty, 0)).map_or(Scalar::F32, |ty| ty.scalar);
        let may_be_depth = matches!(dim, Dim::Dim2D | Dim::Rect | Dim::Cube) && !is_storage && scalar == Scalar::F32;
        // HLSL's types do not say that they hold depths. Their uses do.
        let is_depth = may_be_depth && (self.literal(ty, 2) == 1 || usage.contains(Usage::COMPARED));
        let [is_arrayed, is_multisampled] = [3, 4].map(|at| self.literal(ty, at) != 0);
        Image { scalar, dim, is_arrayed, is_multisampled, is_storage, is_depth, usage }
    }

    /// The type of one texture or sampler of `handle`, and whether a sampler comes with it.
    pub fn handle_element(&mut self, handle: Id) -> (String, bool) {
        let (op, image) = (self.module[self.module.innermost_type(self.pointee(handle))].op, self.image(handle));
        let shape = match image.dim {
            _ if op == Op::TypeSampler => return ("sampler".into(), false),
            Dim::Dim1D => "1d",
            Dim::Dim2D | Dim::Rect | Dim::SubpassData => "2d",
            Dim::Dim3D => "3d",
            Dim::Cube => "cube",
            Dim::Buffer => "_buffer",
            dim => self.lacks(format_args!("textures of the kind {dim:?}")),
        };
        if image.scalar.bits() == 64 && image.scalar.is_integer() {
            self.lacks::<()>("64-bit atomics or the textures for them");
        }
        let mut arguments = vec![self.numeric_name(vector(image.scalar, 1))];
        if image.is_storage && image.dim != Dim::SubpassData {
            arguments.push(match (image.usage.contains(Usage::READ), image.usage.contains(Usage::WRITTEN)) {
                (_, true) if image.is_multisampled => self.lacks("writes to multisampled textures"),
                (true, true) => "access::read_write".into(),
                (false, true) => "access::write".into(),
                (_, false) => "access::read".into(),
            });
            if image.usage.contains(Usage::COHERENT) && !image.is_multisampled && self.has_coherence() {
                arguments.push("memory_coherence_device".into());
            }
        }
        let family = if image.is_depth { "depth" } else { "texture" };
        let suffixes = [(image.is_multisampled, "_ms"), (image.is_arrayed, "_array")]
            .map(|(has, text)| if has { text } else { "" });
        let name = list([family, shape, suffixes[0], suffixes[1]].concat(), '<', arguments, '>');
        (name, op == Op::TypeSampledImage && image.dim != Dim::Buffer && !image.is_multisampled)
    }

    /// The type of a texture, a sampler or an array of those, and that of the samplers which come with it.
    pub fn handle_types(&mut self, handle: Id) -> (String, Option<String>) {
        let (element, has_sampler) = self.handle_element(handle);
        (self.descriptor_array(handle, element), has_sampler.then(|| self.descriptor_array(handle, "sampler".into())))
    }

    /// The text of a texture or sampler, and of the sampler that comes with it. Both may be repeated.
    pub fn handle(&mut self, id: Id) -> (String, Option<String>) {
        let (root, steps) = self.path(id);
        let (mut texture, mut sampler) = match self.module[root].op {
            Op::Variable => {
                let global = self.global(root);
                (global.name.clone(), global.companion.as_ref().map(|(_, name)| name.clone()))
            }
            Op::FunctionParameter => (self.value(root).text, self.body.samplers.get(&root).cloned()),
            op => self.fail(format_args!("a texture or sampler that comes from {op:?} is not supported for Metal")),
        };
        for step in steps {
            let (source, second) = (self.operand(step, 0), self.module.id_at(step, 1));
            match (self.module[step].op, second) {
                (Op::SampledImage, Some(second)) if self.module[self.type_of(second)].op == Op::TypeSampler => {
                    sampler = Some(self.handle(second).0);
                }
                (Op::Image, _) => sampler = None,
                (Op::AccessChain | Op::InBoundsAccessChain, Some(index)) => {
                    let member =
                        if self.module[self.pointee(source)].op == Op::TypeRuntimeArray { ".value" } else { "" };
                    let element = format!("[{}]{member}", self.repeatable(index));
                    [&mut texture].into_iter().chain(&mut sampler).for_each(|text| *text += &element);
                }
                _ => {}
            }
        }
        (texture, sampler)
    }

    fn extras(&self, id: Id) -> Extras {
        let mut operands = self.module.operands(id).iter();
        let mask = ImageOperands(operands.find_map(|operand| operand.as_literal()).unwrap_or(0));
        let mut take = |bit| mask.intersects(bit).then(|| operands.next()?.as_id()).flatten();
        Extras {
            bias: take(ImageOperands::Bias),
            level: take(ImageOperands::Lod),
            gradients: take(ImageOperands::Grad).zip(take(ImageOperands::Grad)).map(Into::into),
            offset: take(ImageOperands::ConstOffset).or(take(ImageOperands::Offset)),
            offsets: take(ImageOperands::ConstOffsets),
            sample: take(ImageOperands::Sample),
            least_level: take(ImageOperands::MinLod),
        }
    }

    pub fn texture(&mut self, id: Id, op: Op) -> Option<Expression> {
        let handle = self.operand(id, 0);
        Some(match op {
            _ if let Some(lookup) = lookup(op) => self.sample(id, lookup),
            Op::ImageFetch | Op::ImageRead | Op::ImageSparseFetch | Op::ImageSparseRead => {
                self.read_texel(id, op >= Op::ImageSparseFetch)
            }
            Op::ImageSparseTexelsResident => Expression::call("bool", [self.value(handle)]),
            Op::ImageQuerySize | Op::ImageQuerySizeLod | Op::ImageQueryLevels | Op::ImageQuerySamples => {
                self.query(id, op)
            }
            Op::ImageQueryLod if self.image(handle).has_levels() => {
                self.require([22, 23], "queries of the level of detail");
                let ((texture, sampler), coordinate) = (self.handle(handle), self.repeatable(self.operand(id, 1)));
                let coordinate =
                    self.leading(self.operand(id, 1), coordinate, self.image(handle).directions(), Scalar::F32);
                let sampler = sampler.unwrap_or_default();
                let level = |kind| format!("{texture}.calculate_{kind}_lod({sampler}, {coordinate})");
                Expression::call(self.derivative("float2"), ["clamped", "unclamped"].map(level))
            }
            Op::ImageQueryLod => self.lacks("queries of a one-dimensional texture's level of detail"),
            Op::ArrayLength => self.runtime_length(id),
            _ => return None,
        })
    }

    /// The first `count` components of `text`, which is the value of `id`, as numbers of type `scalar`.
    fn leading(&mut self, id: Id, text: Expression, count: u8, scalar: Scalar) -> Expression {
        let own = self.numeric_of(id);
        let text = if own.shape.rows() > count { swizzle(text, 0..count.into()) } else { text };
        self.convert(text, vector(own.scalar, count), vector(scalar, count))
    }

    fn sample(&mut self, id: Id, lookup: Lookup) -> Expression {
        let (handle, extras) = (self.operand(id, 0), self.extras(id));
        let ((texture, sampler), image) = (self.handle(handle), self.image(handle));
        if lookup.compares && !image.is_depth {
            return self.lacks("one-dimensional depth textures");
        }
        let mut arguments = vec![sampler.unwrap_or_default()];
        arguments.extend(self.sample_coordinates(id, lookup, &extras, &texture));
        if !lookup.gathers {
            arguments.extend(self.level_options(image, &extras, lookup.compares));
        } else if extras.bias.or(extras.level).is_some() {
            return self.lacks("gathers from a chosen level");
        }
        let method = [
            (lookup.is_sparse, "sparse_"),
            (true, if lookup.gathers { "gather" } else { "sample" }),
            (lookup.compares, "_compare"),
        ];
        let method: String = method.into_iter().filter_map(|(has, text)| has.then_some(text)).collect();
        let component =
            match self.module.as_word(self.operand(id, 2)).or(self.bits(self.operand(id, 2)).map(|bits| bits as u32)) {
                _ if !lookup.gathers || image.is_depth => None,
                Some(component @ 0..4) => {
                    Some(swizzle(String::new().into(), [component]).text.replace('.', "component::"))
                }
                _ => self.lacks("gathers of a component that is not a constant"),
            };
        let takes_offset = image.axes() > 1 && image.dim != Dim::Cube;
        let offset = extras
            .offset
            .filter(|_| takes_offset)
            .map(|offset| self.value_as(offset, vector(Scalar::I32, image.axes())).text);
        let offset = offset.or((takes_offset && component.is_some()).then(|| "int2(0)".into()));
        let call = |offset: Option<&String>| {
            Expression::call(format!("{texture}.{method}"), arguments.iter().chain(offset).chain(&component))
        };
        if extras.level.is_none()
            && extras.gradients.is_none()
            && !lookup.gathers
            && self.entry.model == ExecutionModel::Fragment
        {
            self.derivative("");
        }
        let texel = match extras.offsets {
            Some(_) if lookup.is_sparse => self.lacks("sparse gathers with four offsets"),
            // The last component of a gather is the texel at the offset itself.
            Some(offsets) => {
                let offsets = self.value(offsets);
                let corners = (0..4).map(|at| swizzle(call(Some(&format!("int2({offsets}[{at}])"))), [3]));
                Expression::call(self.numeric_name(vector(image.scalar, 4)), corners)
            }
            None => call(offset.as_ref()),
        };
        self.texel_result(id, texel, image, lookup.is_sparse, if image.is_depth && !lookup.gathers { 1 } else { 4 })
    }

    /// The position, the layer and the depth to compare with.
    fn sample_coordinates(&mut self, id: Id, lookup: Lookup, extras: &Extras, texture: &str) -> Vec<String> {
        let (image, coordinate) = (self.image(self.operand(id, 0)), self.operand(id, 1));
        let (count, is_repeated) = (image.directions(), extras.offsets.is_some());
        let whole = if image.is_arrayed || lookup.projects || is_repeated {
            self.repeatable(coordinate)
        } else {
            self.value(coordinate)
        };
        let last = swizzle(whole.clone(), [count.into()]);
        let project = |value: Expression| if lookup.projects { value.binary("/", last.clone()) } else { value };
        let mut position = project(self.leading(coordinate, whole, count, Scalar::F32));
        if let Some(offset) = extras.offset.filter(|_| count == 1) {
            position =
                position.binary("+", format!("float({}) / float({texture}.get_width())", self.value(offset)).into());
        }
        let mut arguments = vec![position.text];
        arguments.extend(
            image
                .is_arrayed
                .then(|| format!("uint(clamp(rint(float({last})), 0.0, float({texture}.get_array_size() - 1u)))")),
        );
        if lookup.compares {
            let depth = if is_repeated { self.repeatable(self.operand(id, 2)) } else { self.argument(id, 2) };
            arguments.push(project(depth).text);
        }
        arguments
    }

    /// A one-dimensional texture has one level, so it takes none.
    fn level_options(&mut self, image: Image, extras: &Extras, compares: bool) -> Vec<String> {
        let (float, mut options) = (vector(Scalar::F32, 1), Vec::new());
        if !image.has_levels() {
            return options;
        }
        if compares
            && (extras.bias.is_some()
                || extras.gradients.is_some()
                || extras.level.is_some_and(|level| self.bits(level) != Some(0)))
        {
            self.require([23, 21], "comparisons with a bias, a gradient or a level other than 0");
        }
        options.extend(extras.bias.map(|bias| format!("bias({})", self.value_as(bias, float))));
        options.extend(extras.level.map(|level| format!("level({})", self.value_as(level, float))));
        if let Some(gradients) = extras.gradients {
            let kind = if image.dim == Dim::Cube {
                "gradientcube"
            } else if image.axes() == 3 {
                "gradient3d"
            } else {
                "gradient2d"
            };
            let ty = vector(Scalar::F32, image.directions());
            options.push(Expression::call(kind, gradients.map(|gradient| self.value_as(gradient, ty))).text);
        }
        if let Some(least) = extras.least_level {
            self.require([22; 2], "`min_lod_clamp`");
            options.push(format!("min_lod_clamp({})", self.value_as(least, float)));
        }
        options
    }

    /// Gives a texel of `count` components the type of `id`.
    fn texel_result(&mut self, id: Id, mut texel: Expression, image: Image, is_sparse: bool, count: u8) -> Expression {
        let (whole, mut own) = (self.type_of(id), vector(image.scalar, count));
        let wanted = self.numeric(if is_sparse { self.operand(whole, 1) } else { whole }).unwrap_or(own);
        let mut residency = None;
        if is_sparse {
            self.require(SPARSE, "sparse textures");
            let color = self.temporary("auto".into(), texel);
            residency = Some(format!("{}({color}.resident())", self.type_name(self.operand(whole, 0))));
            texel = color.suffix(".value()");
        }
        if count < wanted.shape.rows() {
            (texel, own) = (format!("float4({texel}, 0.0, 0.0, 1.0)").into(), vector(Scalar::F32, 4));
        }
        if own.shape != wanted.shape {
            texel = swizzle(texel, 0..wanted.shape.rows().into());
        }
        let texel = self.convert(texel, Numeric { scalar: own.scalar, ..wanted }, wanted);
        residency.map_or(texel.clone(), |code| format!("{}{{{code}, {texel}}}", self.type_name(whole)).into())
    }

    /// The position, the face and the layer of a texel.
    pub fn texel_coordinates(&mut self, image: Image, coordinate: Id, offset: Option<Id>) -> Vec<String> {
        if image.dim == Dim::SubpassData {
            return vec![format!("uint2({}.xy)", self.global(self.prepared.fragment_position).name)];
        }
        let (count, has_more) = (image.axes(), image.is_arrayed || image.dim == Dim::Cube);
        let whole = if has_more { self.repeatable(coordinate) } else { self.value(coordinate) };
        let last = format!("uint({})", swizzle(whole.clone(), [count.into()]));
        let mut position = self.leading(coordinate, whole, count, Scalar::U32);
        if let Some(offset) = offset {
            position = position.binary("+", self.value_as(offset, vector(Scalar::U32, count)));
        }
        match (image.dim, image.is_arrayed) {
            (Dim::Cube, true) => vec![position.text, format!("{last} % 6u"), format!("{last} / 6u")],
            _ => [position.text].into_iter().chain(has_more.then_some(last)).collect(),
        }
    }

    fn read_texel(&mut self, id: Id, is_sparse: bool) -> Expression {
        let (handle, extras) = (self.operand(id, 0), self.extras(id));
        let ((texture, _), image) = (self.handle(handle), self.image(handle));
        let mut arguments = self.texel_coordinates(image, self.operand(id, 1), extras.offset);
        arguments.extend(
            extras.sample.or(extras.level.filter(|_| image.has_levels())).map(|last| self.value_as(last, UINT).text),
        );
        self.touch(if image.is_storage { SHARED } else { 0 }, 0);
        let texel = Expression::call(format!("{texture}.{}read", if is_sparse { "sparse_" } else { "" }), arguments);
        self.texel_result(id, texel, image, is_sparse, if image.is_depth { 1 } else { 4 })
    }

    pub fn write_texel(&mut self, id: Id) {
        let (handle, extras) = (self.operand(id, 0), self.extras(id));
        let ((texture, _), image) = (self.handle(handle), self.image(handle));
        let count = self.numeric_of(self.operand(id, 2)).shape.rows();
        let mut texel = self.value_as(self.operand(id, 2), vector(image.scalar, count));
        if count < 4 {
            let zeros = vec![self.scalar_literal(image.scalar, 0); usize::from(4 - count)];
            texel = Expression::call(self.numeric_name(vector(image.scalar, 4)), [texel].into_iter().chain(zeros));
        }
        let mut arguments = vec![texel.text];
        arguments.extend(self.texel_coordinates(image, self.operand(id, 1), extras.offset));
        arguments.extend(extras.level.filter(|_| image.has_levels()).map(|level| self.value_as(level, UINT).text));
        self.touch(0, SHARED);
        self.statement(Expression::call(format!("{texture}.write"), arguments).text);
        // MSL §6.13.17: without this, not even the same thread is sure to read what it wrote.
        if image.usage.contains(Usage::READ) {
            self.statement(format!("{texture}.fence()"));
        }
    }

    fn query(&mut self, id: Id, op: Op) -> Expression {
        let ((texture, _), image) = (self.handle(self.operand(id, 0)), self.image(self.operand(id, 0)));
        let level = self.module.id_at(id, 1).filter(|&level| image.has_levels() && self.bits(level) != Some(0));
        let level = level.map(|level| format!("uint({})", self.repeatable(level))).unwrap_or_default();
        let parts: Vec<_> = match op {
            Op::ImageQueryLevels if image.has_levels() => vec![format!("{texture}.get_num_mip_levels()")],
            Op::ImageQueryLevels => vec!["1u".into()],
            Op::ImageQuerySamples => vec![format!("{texture}.get_num_samples()")],
            _ => (["width", "height", "depth"][..image.axes().into()].iter())
                .map(|extent| format!("{texture}.get_{extent}({level})"))
                .chain(image.is_arrayed.then(|| format!("{texture}.get_array_size()")))
                .collect(),
        };
        let ty = self.numeric_of(id);
        Expression::call(self.numeric_name(ty), parts)
    }
}
