//! Random compute shaders whose every step is well defined: variables are initialised, indices are in range, divisors
//! are positive and loops end. A statement has a line to itself.

mod expression;
mod statement;
mod types;

use std::fmt::Write;

use types::{STRUCTS, Type};

/// The words of the shader's one buffer. It reads and writes them all, and leaves a hash of its work in the first.
pub const WORDS: usize = 16;

/// About how many statements one call of a function may run.
const BUDGET: u32 = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Floats {
    /// Small whole numbers, on which every device agrees.
    Exact,
    /// Any, with NaN, infinities and both zeros.
    Any,
}

/// The same seed always gives the same text.
pub fn generate(seed: u64, floats: Floats) -> String {
    let mut generator = Generator {
        state: seed,
        floats,
        text: String::new(),
        variables: Vec::new(),
        functions: Vec::new(),
        names: 0,
        context: Context::default(),
        cost: 0,
    };
    generator.shader();
    generator.text
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    is_writable: bool,
}

#[derive(Clone)]
struct Function {
    name: String,
    result: Option<Type>,
    /// With their qualifiers.
    parameters: Vec<(&'static str, Type)>,
    cost: u32,
}

/// What surrounds a statement.
#[derive(Clone, Copy, Default)]
struct Context {
    depth: usize,
    result: Option<Type>,
    can_return: bool,
    can_break: bool,
    can_continue: bool,
    /// How often the statement may run in one call of its function.
    weight: u32,
}

struct Generator {
    state: u64,
    floats: Floats,
    text: String,
    /// Those in scope.
    variables: Vec<Variable>,
    functions: Vec<Function>,
    names: usize,
    context: Context,
    /// Of the function so far.
    cost: u32,
}

impl Generator {
    /// SplitMix64.
    fn below(&mut self, bound: u32) -> u32 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % u64::from(bound)) as u32
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.below(count) == 0
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize].clone()
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, text: impl AsRef<str>) {
        _ = writeln!(self.text, "{}{}", "    ".repeat(self.context.depth), text.as_ref());
    }

    fn declare(&mut self, name: &str, ty: Type, is_writable: bool) {
        self.variables.push(Variable { name: name.into(), ty, is_writable });
    }

    fn shader(&mut self) {
        self.line("#version 450\n#extension GL_EXT_control_flow_attributes : require\nlayout(local_size_x = 1) in;");
        self.line(format!("layout(binding = 0) buffer Data {{ uint data[{WORDS}]; }};"));
        self.line("layout(constant_id = 0) const uint SPECIAL = 3u;\nshared uint board[4];\nuint hash = 1u;");
        self.line(STRUCTS);
        self.line("void emit(uint value) {\n    hash = hash * 31u + value;\n}");
        self.declare("SPECIAL", Type::Uint, false);
        for _ in 0..self.below(4) {
            let (name, ty, is_constant) = (self.name("g"), self.any_type(), self.one_in(3));
            let value = self.literal(ty);
            self.line(format!("{}{ty} {name} = {value};", if is_constant { "const " } else { "" }));
            self.declare(&name, ty, !is_constant);
        }
        self.declare("board", Type::Array, true);
        for _ in 0..self.below(5) {
            self.function();
        }
        self.line("void body() {");
        self.body(None, &[], 12);
        self.line("void main() {\n    board = uint[4](5u, 6u, 7u, 8u);\n    body();");
        self.context.depth = 1;
        self.emit_variables(0);
        self.text += "    data[0] ^= hash;\n}\n";
    }

    fn function(&mut self) {
        let (name, outer) = (self.name("f"), self.variables.len());
        let result = (!self.one_in(4)).then(|| self.any_type());
        let parameters: Vec<_> =
            (0..self.below(4)).map(|_| (self.pick(&["in", "in", "inout", "out"]), self.any_type())).collect();
        let (mut list, mut outputs) = (Vec::new(), Vec::new());
        for &(qualifier, ty) in &parameters {
            let name = self.name("p");
            list.push(format!("{qualifier} {ty} {name}"));
            if qualifier == "out" { outputs.push((name, ty)) } else { self.declare(&name, ty, true) }
        }
        self.line(format!("{} {name}({}) {{", result.map_or("void".into(), |ty| ty.to_string()), list.join(", ")));
        self.body(result, &outputs, 5);
        self.variables.truncate(outer);
        self.functions.push(Function { name, result, parameters, cost: self.cost });
    }

    fn body(&mut self, result: Option<Type>, outputs: &[(String, Type)], most_statements: u32) {
        let outer = self.variables.len();
        (self.context, self.cost) = (Context { depth: 1, result, weight: 1, ..Context::default() }, 0);
        self.context.can_return = !self.one_in(3);
        for (name, ty) in outputs {
            let value = self.expression(*ty, 1);
            self.line(format!("{name} = {value};"));
            self.declare(name, *ty, true);
        }
        self.statements(most_statements);
        self.emit_variables(outer);
        if result.is_some() {
            self.return_statement();
        }
        self.variables.truncate(outer);
        self.context.depth = 0;
        self.line("}");
    }

    /// Makes some of the variables from `first` on count. The others are there to be optimised out.
    fn emit_variables(&mut self, first: usize) {
        for Variable { name, ty, .. } in self.variables.clone().into_iter().skip(first) {
            if !self.one_in(3) {
                let digest = self.digest(&name, ty);
                self.line(format!("emit({digest});"));
            }
        }
    }
}
