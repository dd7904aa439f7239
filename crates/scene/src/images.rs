//! The keys `images` and `samplers`.

use chiaro_interp::types::ImageType;
use chiaro_interp::{Comparison, Filter, Format, Image, ResourceKind, Sampler, Texel, Wrap};
use chiaro_spirv::Dim;

use crate::node::Node;
use crate::selector::Target;
use crate::{Picture, Result, Setup};

const IMAGE_KEYS: &[&str] = &["file", "size", "layers", "format", "values", "mipmaps"];
const SAMPLER_KEYS: &[&str] = &[
    "filter",
    "mag_filter",
    "min_filter",
    "mipmap_filter",
    "wrap",
    "border",
    "lod_bias",
    "min_lod",
    "max_lod",
    "compare",
];

const FILTERS: &[(&str, Filter)] = &[("nearest", Filter::Nearest), ("linear", Filter::Linear)];
const WRAPS: &[(&str, Wrap)] = &[
    ("repeat", Wrap::Repeat),
    ("mirror", Wrap::Mirror),
    ("clamp", Wrap::Clamp),
    ("border", Wrap::Border),
    ("mirror-once", Wrap::MirrorOnce),
];
pub const COMPARISONS: &[(&str, Comparison)] = &[
    ("never", Comparison::Never),
    ("less", Comparison::Less),
    ("equal", Comparison::Equal),
    ("less-or-equal", Comparison::LessOrEqual),
    ("greater", Comparison::Greater),
    ("not-equal", Comparison::NotEqual),
    ("greater-or-equal", Comparison::GreaterOrEqual),
    ("always", Comparison::Always),
];

fn read_sampler(node: &Node<'_>) -> Result<Sampler> {
    let mut sampler = Sampler::default();
    let filters = [
        ("mag_filter", &mut sampler.magnify),
        ("min_filter", &mut sampler.minify),
        ("mipmap_filter", &mut sampler.mipmap),
    ];
    for (own, filter) in filters {
        ["filter", own].iter().try_for_each(|key| node.update(key, filter, |name| name.choice(FILTERS)))?;
    }
    node.update("wrap", &mut sampler.wrap, |wrap| match wrap.value.is_array() {
        true => wrap.tuple([Wrap::Repeat; 3], |name| name.choice(WRAPS)),
        false => wrap.choice(WRAPS).map(|all| [all; 3]),
    })?;
    node.update("border", &mut sampler.border, |color| color.tuple([0.0; 4], |channel| channel.single()))?;
    for (key, number) in [
        ("lod_bias", &mut sampler.bias),
        ("min_lod", &mut sampler.least_level),
        ("max_lod", &mut sampler.greatest_level),
    ] {
        node.update(key, number, |number| number.single())?;
    }
    node.update("compare", &mut sampler.comparison, |name| name.choice(COMPARISONS))?;
    Ok(sampler)
}

/// The format that the shader names, or else four channels of its type.
fn own_format(ty: ImageType) -> (Option<Format>, Format) {
    (ty.format.entry().and_then(|entry| Format::named(entry.name())), Format::of(ty.scalar, 4))
}

impl<'a> Setup<'a> {
    pub(crate) fn read_samplers(&mut self, samplers: &Node<'_>) -> Result {
        for (name, node) in samplers.entries()? {
            node.allow(SAMPLER_KEYS)?;
            let candidates = self.targets(|kind| matches!(kind, ResourceKind::Sampler | ResourceKind::Image(_)));
            let slot = Target::select(candidates, name, &node)?.slot().unwrap_or_default();
            self.binding_at(slot).sampler = read_sampler(&node)?;
        }
        Ok(())
    }

    pub(crate) fn images(&self) -> impl Iterator<Item = Target<'a>> + Clone + use<'a> {
        self.targets(|kind| matches!(kind, ResourceKind::Image(_)))
    }

    pub(crate) fn read_images(&mut self, images: &Node<'_>) -> Result {
        for (name, node) in images.entries()? {
            node.allow(&[IMAGE_KEYS, SAMPLER_KEYS].concat())?;
            let target = Target::select(self.images(), name, &node)?;
            if self.find_buffer(target.slot()).is_some() {
                return Err(node.error("something else is bound there"));
            }
            self.binding_at(target.slot().unwrap_or_default()).sampler = read_sampler(&node)?;
            if let ResourceKind::Image(ty) = target.resource.kind {
                self.read_image(target, ty, &node)?;
            }
        }
        Ok(())
    }

    /// A storage image has a texel for each invocation, and a texture a single one.
    fn plain_image(&self, ty: ImageType) -> Image {
        let [width, height, depth] = if ty.is_storage || ty.dim == Dim::Buffer { self.extent() } else { [1; 3] };
        let size = match ty.dim {
            Dim::Buffer | Dim::Dim1D => [width, 1, 1],
            Dim::Dim3D => [width, height, depth],
            Dim::Cube => [width, width, 1],
            _ => [width, height, 1],
        };
        let layers = if ty.dim == Dim::Cube {
            6
        } else if ty.is_arrayed {
            depth
        } else {
            1
        };
        let (named, general) = own_format(ty);
        Image { format: named.unwrap_or(general), size, layers, levels: 1 }
    }

    /// A texture is white, so that it changes no colour that it multiplies.
    pub(crate) fn default_image(&mut self, target: Target<'a>, ty: ImageType, node: &Node<'_>) -> Result {
        let (image, buffer) = (self.plain_image(ty), self.buffer_at(target.slot()));
        let bytes = self.grow(buffer, image.bytes_before(1) as u64, node)?;
        if !ty.is_storage && ty.dim != Dim::Buffer {
            bytes
                .chunks_exact_mut(image.format.bytes())
                .for_each(|texel| image.format.write(Texel::Float([1.0; 4]), texel));
        }
        self.inputs.buffers[buffer].image = Some(image);
        Ok(())
    }

    fn read_image(&mut self, target: Target<'a>, ty: ImageType, node: &Node<'_>) -> Result {
        let (mut image, file) = (self.plain_image(ty), node.get("file"));
        let paths = file.as_ref().map_or(Vec::new(), Node::one_or_many);
        let is_png = |path: &Node<'_>| path.text().is_ok_and(|path| path.to_ascii_lowercase().ends_with(".png"));
        let decode =
            |path: &Node<'_>| Picture::from_png(&path.file(self.files)?).map_err(|problem| path.error(problem));
        let pictures: Vec<_> = paths.iter().filter(|path| is_png(path)).map(decode).collect::<Result<_>>()?;
        if let Some((first, format)) = pictures.first() {
            if pictures.len() < paths.len() || pictures.iter().any(|(picture, _)| picture.size != first.size) {
                return Err(node.required("file")?.error("these must all be PNGs of one size"));
            }
            let (count, is_deep) = (pictures.len() as u32, ty.dim == Dim::Dim3D);
            (image.size, image.layers) =
                ([first.size[0], first.size[1], if is_deep { count } else { 1 }], if is_deep { 1 } else { count });
            image.format = own_format(ty).0.unwrap_or(*format);
        }
        node.update("size", &mut image.size, |size| size.tuple([1; 3], |extent| extent.count()))?;
        node.update("layers", &mut image.layers, |layers| layers.count())?;
        node.update("format", &mut image.format, |name| {
            Format::named(name.text()?)
                .ok_or_else(|| name.error("this must be a format such as `rgba8`, `r32f` or `srgb8_alpha8`"))
        })?;
        if ty.dim == Dim::Cube && (!image.layers.is_multiple_of(6) || image.size[0] != image.size[1]) {
            return Err(node.error("a cube has six square layers"));
        }
        let has_mipmaps =
            node.optional("mipmaps", |flag| flag.truth())?.unwrap_or(!pictures.is_empty() && !ty.is_storage);
        image.levels = if has_mipmaps { image.most_levels() } else { 1 };

        let (buffer, files) = (self.buffer_at(target.slot()), self.files);
        let bytes = self.grow(buffer, image.bytes_before(image.levels) as u64, node)?;
        let given = match (node.get("values"), &file) {
            (None, None) => bytes.len(),
            (Some(values), None) => write_texels(bytes, image.format, texels(&values, image.format)?.into_iter()),
            (None, Some(_)) if !pictures.is_empty() => {
                // A PNG's numbers are sRGB already.
                let format = if image.format.is_srgb() { Format::RGBA8 } else { image.format };
                let scale = if format.is_integer() { 255.0 } else { 1.0 };
                let pixels = pictures.iter().flat_map(|(picture, _)| &picture.pixels);
                let channel = |value: f32| if scale > 1.0 { (f64::from(value) * scale).round() } else { value.into() };
                write_texels(bytes, format, pixels.map(|pixel| Texel::Float(pixel.map(channel))))
            }
            (None, Some(_)) => {
                let raw = paths.iter().map(|path| path.file(files)).collect::<Result<Vec<_>>>()?.concat();
                bytes.iter_mut().zip(&raw).for_each(|(byte, new)| *byte = *new);
                raw.len()
            }
            (Some(_), Some(_)) => return Err(node.error("an image takes either `values` or a `file`")),
        };
        if given == image.bytes_before(1) {
            (1..image.levels).for_each(|level| shrink(&image, level, bytes));
        } else if given != bytes.len() {
            let [given, wanted] = [given, image.bytes_before(1)].map(|bytes| bytes / image.format.bytes());
            return Err(node.error(format_args!("{given} texels are given for an image of {wanted}")));
        }
        self.inputs.buffers[buffer].image = Some(image);
        Ok(())
    }
}

/// A list of the channels of one texel after another.
fn texels(values: &Node<'_>, format: Format) -> Result<Vec<Texel>> {
    let items: Vec<_> = values.items()?.collect();
    let texel = |channels: &[Node<'_>]| {
        let (mut floats, mut integers) = ([0.0; 4], [0; 4]);
        for (index, channel) in channels.iter().enumerate() {
            floats[index] = channel.number()?;
            integers[index] =
                channel.value.as_i64().or(channel.value.as_u64().map(u64::cast_signed)).unwrap_or(floats[index] as i64);
        }
        Ok(if format.is_integer() { Texel::Integer(integers) } else { Texel::Float(floats) })
    };
    items.chunks(format.channels()).map(texel).collect()
}

/// Returns how many bytes they would take.
fn write_texels(bytes: &mut [u8], format: Format, texels: impl Iterator<Item = Texel>) -> usize {
    let mut places = bytes.chunks_exact_mut(format.bytes());
    texels.map(|texel| places.next().map(|place| format.write(texel, place))).count() * format.bytes()
}

/// Makes each texel of `level` the mean of those above it.
fn shrink(image: &Image, level: u32, bytes: &mut [u8]) {
    let [width, height, depth] = image.level_size(level).map(i64::from);
    for index in 0..i64::from(image.layers) * depth * height * width {
        let (layer, position) =
            (index / width / height / depth, [index % width, index / width % height, index / width / height % depth]);
        let above = |corner: i64| {
            image.offset(i64::from(level) - 1, layer, [0, 1, 2].map(|axis| 2 * position[axis] + (corner >> axis & 1)))
        };
        let (mut sum, mut count) = ([0.0; 4], 0.0);
        for offset in (0..8).filter_map(above) {
            sum.iter_mut().zip(image.format.read(&bytes[offset..]).floats()).for_each(|(sum, channel)| *sum += channel);
            count += 1.0;
        }
        if let Some(offset) = image.offset(level.into(), layer, position) {
            image.format.write(Texel::Float(sum.map(|sum| sum / count)), &mut bytes[offset..]);
        }
    }
}
