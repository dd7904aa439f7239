//! The metadata that describes the module and its entry points (DXIL.rst, "General Metadata").

use chiaro_direct3d::{Stage, Stages};
use chiaro_dxil::{ConstantKind, GlobalId, Value};

use super::llvm::Node;
use super::{PRODUCER, Purpose, Writer};
use crate::Result;
use crate::code::Ty;
use crate::features::Flags;
use crate::program::Shader;
use crate::root_signature::RootSignature;
use crate::signature::{Element, List};

/// The tags of an entry point's properties.
const FLAGS: u32 = 0;
const GEOMETRY: u32 = 1;
const DOMAIN: u32 = 2;
const HULL: u32 = 3;
const THREADS: u32 = 4;
const AUTOMATIC_SPACE: u32 = 5;
const PAYLOAD_BYTES: u32 = 6;
const ATTRIBUTE_BYTES: u32 = 7;
const KIND: u32 = 8;
const MESH: u32 = 9;
const AMPLIFICATION: u32 = 10;
const WAVE_SIZE: u32 = 11;
const ROOT_SIGNATURE: u32 = 12;
const WAVE_SIZES: u32 = 23;

impl Writer<'_> {
    /// `functions` are those of each shader.
    pub fn describe_entries(&mut self, functions: &[Vec<GlobalId>], resources: Node, view_state: &[u32]) -> Result {
        let (program, options) = (self.program, self.program.options);
        let only = program.shaders.first().filter(|_| !options.is_library);
        let prefix = only.map_or("lib", |shader| chiaro_dxil::container::STAGES[shader.stage as usize]);
        let model = [self.llvm.text(prefix), self.llvm.word(6u32), self.llvm.word(options.shader_model)];
        let facts = [
            ("llvm.ident", self.llvm.texts(&[PRODUCER])),
            ("dx.version", self.llvm.words(&[1, options.shader_model])),
            ("dx.valver", self.llvm.words(&[1, options.validator])),
            ("dx.shaderModel", self.llvm.tuple(&model)),
            ("dx.resources", resources),
        ];
        facts.into_iter().for_each(|(name, node)| self.llvm.name(name, &[node]));
        self.annotate(functions);
        if view_state.iter().any(|&word| word != 0) {
            let words = self.data(Ty::I32, view_state.iter().copied().map(u64::from).collect());
            self.llvm.name("dx.viewIdState", &[words]);
        }
        let flags = Some(program.flags())
            .filter(|&flags| flags != Flags::empty())
            .map(|flags| (FLAGS, self.llvm.typed(Ty::I64, flags.bits())));
        let mut entries = Vec::new();
        if options.is_library {
            let space = options.automatic_space.map(|space| (AUTOMATIC_SPACE, self.llvm.words(&[space])));
            let fields = [
                None,
                self.llvm.text(""),
                None,
                resources,
                self.llvm.tagged(&flags.into_iter().chain(space).collect::<Vec<_>>()),
            ];
            entries.push(self.llvm.tuple(&fields));
        }
        for (shader, ids) in program.shaders.iter().zip(functions) {
            let first = if options.is_library { Some((KIND, self.llvm.word(shader.stage as u32))) } else { flags };
            let properties: Vec<_> = first.into_iter().chain(self.properties(shader, ids)?).collect();
            let (function, name) = (self.llvm.value(Value::Global(ids[0])), self.llvm.text(shader.name()));
            let fields = [
                function,
                name,
                self.signatures(shader),
                resources.filter(|_| !options.is_library),
                self.llvm.tagged(&properties),
            ];
            entries.push(self.llvm.tuple(&fields));
        }
        self.llvm.name("dx.entryPoints", &entries);
        Ok(())
    }

    /// A tuple that holds an array.
    fn data(&mut self, ty: Ty, elements: Vec<u64>) -> Node {
        let element = self.llvm.scalar(ty);
        let ty = self.llvm.array(element, elements.len() as u64);
        let array = self.llvm.constant(ty, ConstantKind::Data(elements));
        let array = self.llvm.value(array);
        self.llvm.tuple(&[array])
    }

    fn annotate(&mut self, functions: &[Vec<GlobalId>]) {
        if self.purpose == Purpose::Running && !self.program.options.is_library {
            return;
        }
        let llvm = &mut self.llvm;
        let (empty, mut all) = (llvm.tuple(&[]), vec![llvm.word(1u32)]);
        for (shader, &id) in
            self.program.shaders.iter().zip(functions).flat_map(|(shader, ids)| ids.iter().map(move |id| (shader, id)))
        {
            // The result is an output, a payload goes both ways, and attributes come in.
            let parameter = |direction: &u32| [llvm.word(*direction), empty, empty];
            let parameters: Vec<_> = [1, 2, 0].iter().take(1 + shader.parameters.len()).map(parameter).collect();
            let parameters: Vec<_> = parameters.iter().map(|fields| llvm.tuple(fields)).collect();
            all.extend([llvm.value(Value::Global(id)), llvm.tuple(&parameters)]);
        }
        let structs = (!self.annotations.is_empty()).then(|| [&[llvm.word(0u32)], &self.annotations[..]].concat());
        let lists = [structs.and_then(|structs| llvm.tuple(&structs)), llvm.tuple(&all).filter(|_| all.len() > 1)];
        llvm.name("dx.typeAnnotations", &lists);
    }

    fn properties(&mut self, shader: &Shader, functions: &[GlobalId]) -> Result<Vec<(u32, Node)>> {
        let (own, options) = (&shader.properties, self.program.options);
        let mut tags = Vec::new();
        if let Some((text, span)) =
            shader.entry.root_signature.as_ref().filter(|_| options.is_library && !Stages::RAYS.has(shader.stage))
        {
            let words = RootSignature::compile(text, *span, false)?.words();
            tags.push((
                ROOT_SIGNATURE,
                self.data(Ty::Byte, words.iter().flat_map(|word| word.to_le_bytes()).map(u64::from).collect()),
            ));
        }
        let llvm = &mut self.llvm;

        match shader.stage {
            Stage::Geometry => tags.push((
                GEOMETRY,
                llvm.words(&[own.input_primitive, own.vertices, own.streams, own.topology, own.instances]),
            )),
            Stage::Domain => tags.push((DOMAIN, llvm.words(&[own.domain, own.input_points]))),
            Stage::Hull => {
                let mut fields = vec![functions.last().and_then(|&patch| llvm.value(Value::Global(patch)))];
                fields.extend(
                    [own.input_points, own.vertices, own.domain, own.partitioning, own.topology]
                        .map(|word| llvm.word(word)),
                );
                fields.push(llvm.typed(Ty::F32, shader.entry.most_tessellation.to_bits()));
                tags.push((HULL, llvm.tuple(&fields)));
            }
            Stage::Compute => tags.push((THREADS, llvm.words(&own.threads))),
            Stage::Mesh | Stage::Amplification => {
                let words = [own.vertices, own.primitives, own.topology, own.payload_bytes];
                let (tag, words) =
                    if shader.stage == Stage::Mesh { (MESH, &words[..]) } else { (AMPLIFICATION, &words[3..]) };
                let mut fields = vec![llvm.words(&own.threads)];
                fields.extend(words.iter().map(|&word| llvm.word(word)));
                tags.push((tag, llvm.tuple(&fields)));
            }
            _ => {
                let sizes = [(PAYLOAD_BYTES, own.payload_bytes), (ATTRIBUTE_BYTES, own.attribute_bytes)];
                tags.extend(
                    sizes.into_iter().take(shader.parameters.len()).map(|(tag, bytes)| (tag, llvm.word(bytes))),
                );
            }
        }
        match shader.entry.wave_sizes[..] {
            [] => {}
            [only] if options.shader_model < 8 => tags.push((WAVE_SIZE, llvm.words(&[only]))),
            [least, most, ref preferred @ ..] if least < most => {
                tags.push((WAVE_SIZES, llvm.words(&[least, most, preferred.first().copied().unwrap_or(0)])))
            }
            [only, ..] => tags.push((WAVE_SIZES, llvm.words(&[only, 0, 0]))),
        }
        Ok(tags)
    }

    fn signatures(&mut self, shader: &Shader) -> Node {
        let lists = List::ALL.map(|list| {
            let elements: Vec<_> =
                (0..).zip(&shader.signatures[list]).map(|(id, element)| self.element(id, element)).collect();
            self.llvm.list(&elements)
        });
        if shader.signatures.is_empty() { None } else { self.llvm.tuple(&lists) }
    }

    fn element(&mut self, id: u32, element @ Element { port, .. }: &Element) -> Node {
        let (llvm, (row, column)) = (&mut self.llvm, port.place.unwrap_or((u32::MAX, u32::MAX)));
        let tags = [(0, port.stream), (2, element.indexed), (3, element.used)];
        let tags: Vec<_> =
            tags.into_iter().filter(|tag| tag.1 != 0).map(|(tag, word)| (tag, llvm.word(word))).collect();
        let fields = [
            llvm.word(id),
            llvm.text(&port.semantic),
            llvm.typed(Ty::Byte, port.component as u8),
            llvm.typed(Ty::Byte, element.meaning as u8),
            llvm.words(&(port.index..port.index + port.rows).collect::<Vec<_>>()),
            llvm.typed(Ty::Byte, port.interpolation as u8),
            llvm.word(port.rows),
            llvm.typed(Ty::Byte, port.columns),
            llvm.word(row),
            llvm.typed(Ty::Byte, column),
            llvm.tagged(&tags),
        ];
        llvm.tuple(&fields)
    }
}
