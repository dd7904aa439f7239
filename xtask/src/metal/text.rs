//! Reads the attributes of a Metal text, which Clang passes over, and adapts the text to the stand-in.

use std::collections::HashSet;
use std::fmt::Write;

use crate::Result;

const SCALARS: &[&str] = &["uint", "ushort"];
const GRIDS: &[&str] = &["uint", "uint2", "uint3"];
const ANY: &[&str] = &[];

/// Each attribute, with the types that it takes and the number of its indices if it has one (MSL §5.2).
const ATTRIBUTES: &[(&str, &[&str], Option<u32>)] = &[
    ("buffer", ANY, Some(31)),
    ("texture", ANY, Some(128)),
    ("sampler", ANY, Some(16)),
    ("id", ANY, Some(u32::MAX)),
    ("attribute", ANY, Some(31)),
    ("color", ANY, Some(8)),
    ("function_constant", ANY, Some(65_536)),
    ("stage_in", ANY, None),
    ("user", ANY, None),
    ("position", &["float4"], None),
    ("point_size", &["float"], None),
    ("clip_distance", &["float"], None),
    ("depth", &["float"], None),
    ("stencil", &["uint"], None),
    ("sample_mask", &["uint"], None),
    ("sample_id", &["uint"], None),
    ("primitive_id", &["uint"], None),
    ("front_facing", &["bool"], None),
    ("point_coord", &["float2"], None),
    ("barycentric_coord", &["float", "float2", "float3"], None),
    ("render_target_array_index", SCALARS, None),
    ("viewport_array_index", SCALARS, None),
    ("amplification_id", SCALARS, None),
    ("vertex_id", SCALARS, None),
    ("instance_id", SCALARS, None),
    ("base_vertex", SCALARS, None),
    ("base_instance", SCALARS, None),
    ("thread_position_in_grid", GRIDS, None),
    ("thread_position_in_threadgroup", GRIDS, None),
    ("threadgroup_position_in_grid", GRIDS, None),
    ("threadgroups_per_grid", GRIDS, None),
    ("threads_per_threadgroup", GRIDS, None),
    ("thread_index_in_threadgroup", SCALARS, None),
    ("thread_index_in_simdgroup", SCALARS, None),
    ("threads_per_simdgroup", SCALARS, None),
    ("thread_execution_width", SCALARS, None),
    ("simdgroup_index_in_threadgroup", SCALARS, None),
    ("simdgroups_per_threadgroup", SCALARS, None),
];

/// What may follow another attribute, or stand before a function.
const MODIFIERS: &str = "flat center_perspective center_no_perspective centroid_perspective centroid_no_perspective \
    sample_perspective sample_no_perspective invariant index raster_order_group post_depth_coverage \
    early_fragment_tests max_total_threads_per_threadgroup maybe_unused";

const SPACES: [&str; 4] = ["device", "constant", "thread", "threadgroup"];

/// A parameter, a member or a constant that has an attribute.
pub struct Declaration {
    /// The struct of which it is a member.
    pub owner: Option<String>,
    pub ty: String,
    pub name: String,
    pub attribute: String,
    pub argument: String,
}

impl Declaration {
    pub fn index(&self) -> u32 {
        self.argument.parse().unwrap_or(u32::MAX)
    }

    /// The type and the number of the elements, if this is an array of resources.
    pub fn elements(&self) -> Option<(&str, u32)> {
        let (element, count) = self.ty.strip_prefix("array<")?.strip_suffix('>')?.rsplit_once(", ")?;
        Some((element, count.parse().ok()?))
    }

    fn check(&self) -> Result {
        let Self { ty, name, attribute, .. } = self;
        let known = ATTRIBUTES.iter().find(|(known, ..)| known == attribute);
        let &(_, types, indices) = known.ok_or_else(|| format!("`{name}` has the unknown attribute `{attribute}`"))?;
        let (element, count) = self.elements().unwrap_or((ty, 1));
        let fits = match attribute.as_str() {
            "buffer" => ty.ends_with(['&', '*']) && ty.split(' ').any(|word| matches!(word, "device" | "constant")),
            "texture" => element.starts_with("texture") || element.starts_with("depth"),
            "sampler" => element == "sampler",
            "attribute" | "color" | "user" => !ty.contains('x') && !ty.starts_with("array") && !ty.starts_with("bool"),
            _ => types.is_empty() || types.contains(&element),
        };
        if !fits || indices.is_some_and(|indices| self.index().saturating_add(count) > indices) {
            return Err(format!("`{ty} {name}` cannot have the attribute `{attribute}({})`", self.argument).into());
        }
        Ok(())
    }
}

/// What stands after the last comma or opening bracket that is outside all brackets.
fn last_item(text: &str) -> &str {
    let mut depth = 0;
    let start = text.rfind(|character| {
        depth += i32::from(matches!(character, '>' | ')')) - i32::from(matches!(character, '<' | '('));
        depth < 0 || depth == 0 && character == ','
    });
    text[start.map_or(0, |start| start + 1)..].trim()
}

/// Fails if an attribute is unknown, misplaced or repeated, or a parameter lacks its address space.
pub fn declarations(text: &str) -> Result<Vec<Declaration>> {
    let (mut found, mut owner, mut seen) = (Vec::new(), None, HashSet::new());
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        check_parameters(line)?;
        owner = match line.strip_prefix("struct ") {
            Some(rest) => rest.split(' ').next().filter(|name| !name.ends_with(';')).map(str::to_owned),
            None => owner.filter(|_| line != "};"),
        };
        for (start, _) in line.match_indices("[[") {
            let list = line[start + 2..].split("]]").next().unwrap_or_default().trim();
            let mut attributes =
                list.split(", ").map(|it| it.trim_end_matches(')').split_once('(').unwrap_or((it, "")));
            let declared = last_item(&line[..start]).rsplit_once(' ');
            let declared = declared.filter(|_| list != "maybe_unused");
            let first = declared.and_then(|_| attributes.next());
            if let Some((unknown, _)) = attributes.find(|(name, _)| !MODIFIERS.split(' ').any(|known| known == *name)) {
                return Err(format!("`{unknown}` is not an attribute").into());
            }
            let Some(((ty, name), (attribute, argument))) = declared.zip(first) else { continue };
            let [ty, name, attribute, argument] = [ty, name, attribute, argument].map(str::to_owned);
            let declaration = Declaration { owner: owner.clone(), ty, name, attribute, argument };
            declaration.check()?;
            for element in 0..declaration.elements().map_or(1, |(_, count)| count) {
                let index = declaration.index().saturating_add(element);
                let key = if index == u32::MAX || list.contains("index(") { list } else { &declaration.attribute };
                if !seen.insert((owner.clone(), key.to_owned(), index)) {
                    return Err(format!("`{}` repeats the attribute `{list}`", declaration.name).into());
                }
            }
            found.push(declaration);
        }
    }
    Ok(found)
}

/// OpenCL would take a pointer or a reference without an address space as one that suits all.
fn check_parameters(line: &str) -> Result {
    for (end, _) in line.match_indices("& ").chain(line.match_indices("* ")) {
        let declared = last_item(&line[..end]);
        let is_type = line[..end].ends_with(|last: char| last.is_alphanumeric() || matches!(last, '_' | '>'));
        if is_type && !declared.split([' ', '<']).any(|word| SPACES.contains(&word)) {
            return Err(format!("`{}` has no address space", line.trim()).into());
        }
    }
    Ok(())
}

/// The text as C++ takes it. `constants` has the index and the bits of each function constant that is given.
pub fn adapt(text: &str, constants: &[(u32, u64)]) -> String {
    let (mut adapted, has_meetings) =
        (String::new(), ["simd_", "quad_", "dfd", "fwidth"].iter().any(|word| text.contains(word)));
    for line in text.lines() {
        let mut line = line.to_owned();
        if let Some((declared, index)) =
            line.strip_suffix(")]];").and_then(|rest| rest.split_once(" [[function_constant("))
        {
            let given = constants.iter().find(|(id, _)| id.to_string() == index).map(|&(_, bits)| bits);
            let [_, ty, name] = declared.split(' ').collect::<Vec<_>>()[..] else { continue };
            let (bits, is_given) = (given.unwrap_or(0), given.is_some());
            line = format!(
                "{declared} = stand_in::given<{ty}>({bits}ul); STAND_IN_PROGRAM_SCOPE bool {name}_is_defined = {is_given};"
            );
        }
        if let Some(rest) = line.strip_prefix("constant ") {
            line = format!("STAND_IN_PROGRAM_SCOPE {rest}");
        } else if line.starts_with("    threadgroup ") && line.ends_with(';') && !line.contains(['&', '=']) {
            line.insert_str(0, "STAND_IN_SHARED");
        }
        if line.contains(" ? ") && !line.starts_with('#') {
            line = line.replace(" ? ", " ? stand_in::Copy() = ").replace(" : ", " : stand_in::Copy() = ");
        }
        if has_meetings
            && line.ends_with('{')
            && ["for (", "while (", "do "].iter().any(|word| line.trim_start().starts_with(word))
        {
            line += " stand_in::Round chiaro_round;";
        }
        let _ = writeln!(adapted, "{line}");
    }
    adapted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attributes_are_read_with_their_declarations() {
        let text = "struct In {\n    float2 uv [[user(locn0), flat]];\n};\n\
            fragment void f(In in [[stage_in]], array<texture2d<float, access::read>, 2> maps [[texture(3)]]) {";
        let found = declarations(text).unwrap();
        assert_eq!((found[0].owner.as_deref(), found[0].argument.as_str()), (Some("In"), "locn0"));
        assert_eq!((found[2].elements(), found[2].index()), (Some(("texture2d<float, access::read>", 2)), 3));
    }
}
