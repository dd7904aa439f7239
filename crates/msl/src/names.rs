//! Identifiers that are harmless in Metal, and distinct.

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// Keywords of C++ and of Metal, macros, and the types that are not numbers. Nothing may have these names.
const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor break case catch char8_t char16_t char32_t \
    class compl concept const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype \
    default delete do dynamic_cast else enum explicit export extern false for friend goto if inline mutable namespace \
    new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires \
    restrict return signed sizeof static static_assert static_cast struct switch template this thread_local throw true \
    try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq defined \
    kernel vertex fragment device constant thread threadgroup threadgroup_imageblock ray_data object_data coherent \
    metal main assert NULL NAN INFINITY MAXFLOAT MAXHALF MAXBFLOAT HUGE_VALF HUGE_VALH HUGE_VALBF size_t ptrdiff_t \
    int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t intptr_t uintptr_t array sampler interpolant \
    is_function_constant_defined as_type";

/// What the written code may call or name, so that a variable must not hide it.
const USED: &str = "in out abs acos acosh addsat all any asin asinh atan atan2 atanh bias ceil clamp clz cos cosh \
    cross ctz determinant dfdx dfdy discard_fragment distance dot exp exp2 extract_bits floor fma fmod fract frexp \
    fwidth get_sample_position gradient2d gradient3d gradientcube insert_bits isinf isnan ldexp length level log log2 \
    max min min_lod_clamp mix modf mulhi normalize popcount pow reflect refract reverse_bits rint rsqrt select sign \
    sin sinh smoothstep sqrt step tan tanh transpose trunc faceforward threadgroup_barrier simdgroup_barrier";

/// The rest of the namespace `metal`, with which a name at program scope would be ambiguous, and the helpers' locals.
const LIBRARY: &str = "absdiff access address atomic border_color compare_func component coord copysign cospi \
    distance_squared divide exp10 fabs fast fdim filter fmax fmax3 fmedian3 fmin fmin3 get_num_samples hadd ilogb \
    imageblock interpolation isfinite isnormal isordered isunordered length_squared lod_clamp log10 mad24 madhi madsat \
    mag_filter matrix max3 max_anisotropy median3 mem_flags memory_order mesh mesh_grid_properties min3 min_filter \
    mip_filter mul24 nextafter numeric_limits os_log powr precise raytracing reduction rhadd rotate round saturate \
    signbit sincos sinpi sparse_color subsat tanpi topology uniform make_uniform vec array_ref tensor extents \
    command_buffer render_command compute_command render_pipeline_state compute_pipeline_state primitive_type \
    cull_mode winding visible_function_table patch_control_point r_address s_address t_address enable_if conditional \
    is_same declval forward move swap begin end size data empty \
    i value stored source copy whole";

/// Whole families of the library's names, and of ours.
const PREFIXES: &str = "chiaro_ CHIARO_ METAL_ M_ FLT_ HALF_ BFLT_ DBL_ FP_ CHAR_ SCHAR_ UCHAR_ SHRT_ USHRT_ INT_ UINT_ \
    LONG_ ULONG_ TARGET_OS_ simd_ simdgroup_ quad_ atomic_ memory_order_ memory_coherence_ thread_scope_ packed_ \
    pack_float_ pack_half_ unpack_unorm unpack_snorm texture1d texture2d texture3d texturecube texture_buffer depth2d \
    depthcube";

const NUMBERS: [&str; 13] =
    ["bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double", "bfloat"];

/// About as many as the lists hold.
const RESERVED_WORDS: usize = 400;

/// Longer names are cut, since a name is written far more often than it is read.
const LONGEST: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    Member,
    Function,
    Program,
}

/// The names of one scope, each with the last number that has set a namesake apart.
#[derive(Default)]
pub(crate) struct Taken(FxHashMap<String, u32>);

pub(crate) struct Names {
    /// With the least reach at which each must be avoided.
    reserved: FxHashMap<&'static str, Reach>,
    prefixes: Vec<&'static str>,
    globals: Taken,
    locals: Taken,
    structs: FxHashSet<String>,
    temporaries: u32,
}

impl Names {
    pub fn new() -> Self {
        let lists = [(LIBRARY, Reach::Program), (USED, Reach::Function), (KEYWORDS, Reach::Member)];
        let mut reserved = FxHashMap::with_capacity_and_hasher(RESERVED_WORDS, FxBuildHasher);
        reserved.extend(
            lists.iter().flat_map(|&(list, reach)| list.split_ascii_whitespace().map(move |word| (word, reach))),
        );
        Self {
            reserved,
            prefixes: PREFIXES.split(' ').collect(),
            globals: Taken::default(),
            locals: Taken::default(),
            structs: FxHashSet::default(),
            temporaries: 0,
        }
    }

    /// Forgets the locals of the last function.
    pub fn start_function(&mut self) {
        (self.locals, self.temporaries) = (Taken::default(), 0);
    }

    /// No other name starts with an underscore.
    pub fn temporary(&mut self) -> String {
        self.temporaries += 1;
        format!("_{}", self.temporaries)
    }

    pub fn local(&mut self, wanted: &str) -> String {
        let stem = self.harmless(wanted, Reach::Function);
        self.locals.claim(stem, |name| self.globals.0.contains_key(name))
    }

    /// Frees the name of a local that was not needed after all.
    pub fn release(&mut self, name: &str) {
        self.locals.0.remove(name);
    }

    /// A name that all functions can see. A variable's `reach` is only that of the functions that it is passed to.
    pub fn global(&mut self, wanted: &str, reach: Reach) -> String {
        let stem = self.harmless(wanted, reach);
        self.globals.claim(stem, |name| self.locals.0.contains_key(name))
    }

    pub fn structure(&mut self, wanted: &str) -> String {
        let name = self.global(wanted, Reach::Program);
        self.structs.insert(name.clone());
        name
    }

    pub fn member(&self, siblings: &mut Taken, wanted: &str) -> String {
        siblings.claim(self.harmless(wanted, Reach::Member), |name| self.structs.contains(name))
    }

    /// C++ reserves names with two underscores in a row, and most that start with one.
    fn harmless(&self, wanted: &str, reach: Reach) -> String {
        let words = wanted.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut name = words.collect::<Vec<_>>().join("_");
        name.truncate(LONGEST);
        if name.is_empty() || name.starts_with(|first: char| first.is_ascii_digit()) {
            name.insert(0, 'v');
        } else if self.prefixes.iter().any(|prefix| name.starts_with(prefix)) {
            name.insert_str(0, "my_");
        } else if self.reserved.get(name.as_str()).is_some_and(|&least| least <= reach) || is_number_type(&name) {
            name.push('_');
        }
        name
    }
}

impl Taken {
    fn claim(&mut self, stem: String, is_elsewhere: impl Fn(&str) -> bool) -> String {
        let (mut name, mut number) = (stem.clone(), self.0.get(&stem).copied().unwrap_or(0));
        while self.0.contains_key(&name) || is_elsewhere(&name) {
            number += 1;
            name = format!("{}_{number}", stem.trim_end_matches('_'));
        }
        if number > 0 {
            self.0.insert(name.clone(), 0);
        }
        self.0.insert(stem, number);
        name
    }
}

/// `float`, `float3` and `float3x2`, with the wider vectors that Metal reserves.
fn is_number_type(name: &str) -> bool {
    NUMBERS
        .iter()
        .filter_map(|scalar| name.strip_prefix(scalar))
        .any(|shape| matches!(shape.as_bytes(), [] | [b'2'..=b'4' | b'8'] | b"16" | [b'2'..=b'4', b'x', b'2'..=b'4']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_harmless_and_distinct() {
        let mut names = Names::new();
        let wanted = ["kernel", "half3", "a.b", "a_b", "a_b_1", "_1", "__x", "é", "simd_sum", "filter", "kernel"];
        let given =
            ["kernel_", "half3_", "a_b", "a_b_1", "a_b_1_1", "v1", "x", "v", "my_simd_sum", "filter", "kernel_1"];
        assert_eq!(wanted.map(|name| names.local(name)), given);
        assert_eq!(names.global("rotate", Reach::Program), "rotate_");
        assert_eq!(names.global("x", Reach::Program), "x_1");
    }
}
