//! Functions and templates that are written ahead of the code which needs them.

use std::fmt::Write;

use chiaro_ir::Id;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::layout::Form;
use crate::place::Space;
use crate::writer::Writer;

pub(crate) struct Helper {
    name: &'static str,
    text: &'static str,
}

impl Helper {
    pub const PADDED: Self = Self {
        name: "chiaro_padded",
        text: "template <typename T, size_t Stride>
struct chiaro_padded {
    T value;
    char padding[Stride - sizeof(T)];
};",
    };
    pub const HANDLE: Self = Self {
        name: "chiaro_handle",
        text: "template <typename T>
struct chiaro_handle {
    T value;
};",
    };
    /// MSL §3.1 leaves `%` undefined for negative operands.
    pub const REMAINDER: Self = Self {
        name: "chiaro_remainder",
        text: "template <typename T>
static constexpr T chiaro_remainder(T x, T y) {
    return T(x - y * (x / y));
}",
    };
    /// The remainder with the sign of the divisor. Only operators, so that constants can use it.
    pub const MODULO: Self = Self {
        name: "chiaro_modulo",
        text: "template <typename T>
static constexpr T chiaro_modulo(T x, T y) {
    return T(x - y * (x / y) + y * T(x != y * (x / y) && (x < T(0)) != (y < T(0))));
}",
    };
    pub const MOD: Self = Self {
        name: "chiaro_mod",
        text: "template <typename T>
static T chiaro_mod(T x, T y) {
    return x - y * floor(x / y);
}",
    };
    /// MSL §6.3 leaves `mix` undefined outside 0 to 1.
    pub const MIX: Self = Self {
        name: "chiaro_mix",
        text: "template <typename T>
static T chiaro_mix(T x, T y, T a) {
    return x * (T(1) - a) + y * a;
}",
    };
    /// Metal only has the weak form, which may fail although the values are equal.
    pub const COMPARE_EXCHANGE: Self = Self {
        name: "chiaro_compare_exchange",
        text: "template <typename Pointer, typename T>
static T chiaro_compare_exchange(Pointer object, T expected, T desired) {
    T seen = expected;
    while (!atomic_compare_exchange_weak_explicit(object, &seen, desired, memory_order_relaxed, memory_order_relaxed)
        && seen == expected) {}
    return seen;
}",
    };
    /// By the number of columns, from 2.
    pub const INVERSES: [Self; 3] = [
        Self {
            name: "chiaro_inverse",
            text: "template <typename T>
static matrix<T, 2, 2> chiaro_inverse(matrix<T, 2, 2> m) {
    T whole = determinant(m);
    return matrix<T, 2, 2>(vec<T, 2>(m[1].y, -m[0].y) / whole, vec<T, 2>(-m[1].x, m[0].x) / whole);
}",
        },
        Self {
            name: "chiaro_inverse",
            text: "template <typename T>
static matrix<T, 3, 3> chiaro_inverse(matrix<T, 3, 3> m) {
    vec<T, 3> x = cross(m[1], m[2]), y = cross(m[2], m[0]), z = cross(m[0], m[1]);
    T whole = dot(m[0], x);
    return transpose(matrix<T, 3, 3>(x / whole, y / whole, z / whole));
}",
        },
        Self {
            name: "chiaro_inverse",
            text: "template <typename T>
static matrix<T, 4, 4> chiaro_inverse(matrix<T, 4, 4> m) {
    vec<T, 3> a = m[0].xyz, b = m[1].xyz, c = m[2].xyz, d = m[3].xyz;
    vec<T, 3> s = cross(a, b), t = cross(c, d), u = a * m[1].w - b * m[0].w, v = c * m[3].w - d * m[2].w;
    T whole = dot(s, v) + dot(t, u);
    return transpose(matrix<T, 4, 4>(
        vec<T, 4>(cross(b, v) + t * m[1].w, -dot(b, t)) / whole,
        vec<T, 4>(cross(v, a) - t * m[0].w, dot(a, t)) / whole,
        vec<T, 4>(cross(d, u) + s * m[3].w, -dot(d, s)) / whole,
        vec<T, 4>(cross(u, c) - s * m[2].w, dot(c, s)) / whole));
}",
        },
    ];
}

#[derive(Default)]
pub(crate) struct Helpers {
    /// Templates, which name nothing of the shader's.
    pub generic: String,
    /// Functions that are made for one of its types.
    pub particular: String,
    /// By the types that they copy from and to.
    pub copiers: FxHashMap<(Id, Id), String>,
    pub storers: FxHashMap<(Form, Space), String>,
    written: FxHashSet<&'static str>,
    names: FxHashMap<String, String>,
}

impl Writer<'_> {
    pub fn helper(&mut self, helper: &Helper) -> &'static str {
        if self.helpers.written.insert(helper.text) {
            self.helpers.generic.extend([helper.text, "\n\n"]);
        }
        helper.name
    }

    /// The name of a function with this definition.
    pub fn particular_helper(&mut self, stem: &str, result: &str, parameters: &str, body: &str) -> String {
        let Helpers { names, particular, .. } = &mut self.helpers;
        let number = names.len() + 1;
        let define = || {
            let name = format!("chiaro_{stem}{number}");
            let _ = write!(
                particular,
                "static {result} {name}({parameters}) {{\n    {}\n}}\n\n",
                body.replace('\n', "\n    ")
            );
            name
        };
        names.entry([result, parameters, body].join("\n")).or_insert_with(define).clone()
    }
}
