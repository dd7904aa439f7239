//! Each pass alone, on SPIR-V text.

mod flow;
mod folding;
mod legality;
mod memory;
mod structure;

use chiaro_ir::Module;
use chiaro_passes::{Goal, Pass};
use chiaro_spirv::IdStyle;

/// `%x`, `%y`, `%f` and `%c` are values that no pass can know, and `%out` is where results go.
const PRELUDE: &str = "
    %void = OpTypeVoid  %bool = OpTypeBool  %uint = OpTypeInt 32 0  %float = OpTypeFloat 32
    %v2uint = OpTypeVector %uint 2  %action = OpTypeFunction %void
    %true = OpConstantTrue %bool  %false = OpConstantFalse %bool
    %uint_0 = OpConstant %uint 0  %uint_1 = OpConstant %uint 1  %uint_2 = OpConstant %uint 2  %uint_3 = OpConstant %uint 3
    %float_0 = OpConstant %float 0  %float_1 = OpConstant %float 1
    %pair = OpTypeArray %uint %uint_2
    %local = OpTypePointer Function %uint  %local_pair = OpTypePointer Function %pair  %shared = OpTypePointer Workgroup %uint
    %out = OpVariable %shared Workgroup  %in = OpVariable %shared Workgroup";
const INPUTS: &str = "
    %x = OpAtomicLoad %uint %in %uint_2 %uint_0  %y = OpAtomicLoad %uint %in %uint_2 %uint_0
    %f = OpBitcast %float %x  %c = OpULessThan %bool %x %y";

/// The pieces of a compute shader.
#[derive(Clone, Copy, Default)]
struct Shader<'a> {
    decorations: &'a str,
    /// Types, variables and whole functions.
    globals: &'a str,
    locals: &'a str,
    /// All of the entry point but its return.
    code: &'a str,
}

fn code(code: &str) -> Shader<'_> {
    Shader { code, ..Shader::default() }
}

impl Shader<'_> {
    fn read(self) -> Module {
        chiaro_ir::read_structured(&self.words()).unwrap()
    }

    fn words(self) -> Vec<u32> {
        let Self { decorations, globals, locals, code } = self;
        let names = ["x", "y", "f", "c", "out", "in"].map(|name| format!("OpName %{name} \"{name}\"")).join("\n");
        let text = format!(
            "; Version: 1.3\nOpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\"
            OpExecutionMode %main LocalSize 1 1 1 {names} {decorations} {PRELUDE} {globals}
            %main = OpFunction %void None %action %entry = OpLabel {locals} {INPUTS} {code} OpReturn OpFunctionEnd"
        );
        chiaro_spirv::assemble(&text).unwrap()
    }

    fn after(self, passes: &[Pass]) -> Listing {
        let mut module = self.read();
        chiaro_passes::run(&mut module, Goal::Speed, passes);
        Listing::new(&module)
    }
}

struct Listing(String);

impl Listing {
    fn new(module: &Module) -> Self {
        chiaro_ir::verify(module).unwrap();
        let text = chiaro_spirv::disassemble(&chiaro_ir::write(module).unwrap(), IdStyle::Friendly).unwrap();
        Self(text.lines().map(|line| line.trim().to_owned() + "\n").collect())
    }

    #[track_caller]
    fn has(&self, count: usize, text: &str) -> &Self {
        assert_eq!(self.0.matches(text).count(), count, "`{text}` in\n{}", self.0);
        self
    }

    /// `values` are what is stored in `%out`, in order, each as its name or else as its instruction without the type.
    #[track_caller]
    fn stores(&self, values: &[&str]) -> &Self {
        let spell = |id: &str| {
            let definition = self.0.lines().find_map(|line| line.strip_prefix(id)?.strip_prefix(" = "));
            let words =
                definition.filter(|_| id[1..].parse::<u32>().is_ok()).map(|text| text.split(' ').collect::<Vec<_>>());
            words.map_or(id.into(), |words| [&words[..1], &words[2..]].concat().join(" "))
        };
        let stored: Vec<String> =
            self.0.lines().filter_map(|line| line.strip_prefix("OpStore %out ")).map(spell).collect();
        let agree =
            stored.len() == values.len() && stored.iter().zip(values).all(|(found, wanted)| found.starts_with(wanted));
        assert!(agree, "{stored:?} in\n{}", self.0);
        self
    }
}
