//! HLSL as the preprocessor sees it: predefined macros and pragmas.

use std::sync::Arc;

use chiaro_base::{Session, Source};
use chiaro_preprocess::{Dialect, Directive, DirectiveKind, Includer, Preprocessor, Rules, Token, TokenKind};
use rustc_hash::FxHashSet;

use crate::syntax::Modifiers;
use crate::{Code, Options, Stage};

pub struct Hlsl<'a> {
    options: &'a Options,
    default_order: Modifiers,
    /// Whether truncation goes without a warning, and whether it did at each `#pragma dxc diagnostic push`.
    ignores_conversions: bool,
    pushed: Vec<bool>,
}

impl<'a> Hlsl<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            default_order: default_order(options.row_major),
            ignores_conversions: false,
            pushed: Vec::new(),
        }
    }
}

fn default_order(is_row_major: bool) -> Modifiers {
    if is_row_major { Modifiers::ROW_MAJOR_BY_DEFAULT } else { Modifiers::empty() }
}

/// The number that `__SHADER_TARGET_STAGE` has for each profile.
const STAGE_MACROS: [(&str, Option<Stage>, u32); 9] = [
    ("PIXEL", Some(Stage::Pixel), 0),
    ("VERTEX", Some(Stage::Vertex), 1),
    ("GEOMETRY", Some(Stage::Geometry), 2),
    ("HULL", Some(Stage::Hull), 3),
    ("DOMAIN", Some(Stage::Domain), 4),
    ("COMPUTE", Some(Stage::Compute), 5),
    ("LIBRARY", None, 6),
    ("MESH", Some(Stage::Mesh), 13),
    ("AMPLIFICATION", Some(Stage::Amplification), 14),
];

impl Dialect for Hlsl<'_> {
    fn rules(&self) -> Rules {
        Rules {
            line_continuation: true,
            includes: true,
            line_names: true,
            line_names_next: true,
            frees_reserved_names: true,
            is_c: true,
            ..Rules::default()
        }
    }

    fn predefined(&self, name: &str) -> Option<u32> {
        let options = self.options;
        match name.strip_prefix("__")? {
            "spirv__" | "SPIRV_MAJOR_VERSION__" | "SPIRV_MINOR_VERSION__" if options.is_for_direct3d => None,
            "hlsl_dx_compiler" | "spirv__" | "DXC_VERSION_MAJOR" | "SPIRV_MAJOR_VERSION__" => Some(1),
            "has_feature(hlsl_vk_buffer_pointer)" | "has_extension(hlsl_vk_buffer_pointer)" => Some(1),
            "DXC_VERSION_MINOR" => Some(8),
            "DXC_VERSION_RELEASE" | "DXC_VERSION_COMMITS" => Some(0),
            "SPIRV_MINOR_VERSION__" => Some(options.target.version.minor.into()),
            "HLSL_VERSION" => Some(options.version),
            "HLSL_ENABLE_16_BIT" => options.has_16_bit_types.then_some(1),
            "SHADER_TARGET_MAJOR" => Some(6),
            "SHADER_TARGET_MINOR" => Some(options.shader_model),
            "SHADER_TARGET_STAGE" => {
                Some(STAGE_MACROS.iter().find(|row| row.1 == options.stage).map_or(6, |row| row.2))
            }
            other => {
                STAGE_MACROS.iter().find(|row| other.strip_prefix("SHADER_STAGE_") == Some(row.0)).map(|row| row.2)
            }
        }
    }

    fn directive(&mut self, session: &mut Session, directive: Directive<'_>) {
        if directive.kind != DirectiveKind::Pragma {
            session.error(Code::Syntax, directive.span, "this directive is GLSL's, and the source is HLSL").emit();
            return;
        }
        let words: Vec<_> = directive.tokens.iter().map(|token| token.spelling(&session.symbols)).collect();
        match words[..] {
            ["pack_matrix", "(", order @ ("row_major" | "column_major"), ")"] => {
                self.default_order = default_order(order == "row_major") | Modifiers::ORDER_BY_PRAGMA
            }
            ["dxc", "diagnostic", "push"] => self.pushed.push(self.ignores_conversions),
            ["dxc", "diagnostic", "pop"] => self.ignores_conversions = self.pushed.pop().unwrap_or_default(),
            ["dxc", "diagnostic", level, "\"-Wconversion\"" | "\"-Weverything\""] => {
                self.ignores_conversions = level == "ignored"
            }
            ["pack_matrix", ..] => {
                session
                    .warning(Code::Ignored, directive.span, "`pack_matrix` takes `row_major` or `column_major`")
                    .emit();
            }
            _ => {}
        }
    }
}

/// A whole preprocessed source.
pub struct Tokens {
    /// The last is [`TokenKind::End`].
    pub list: Vec<Token>,
    pub has_templates: bool,
    pub has_vulkan_attributes: bool,
    /// Where the tokens start at which a pragma allows truncation.
    pub may_truncate: FxHashSet<u32>,
    /// The tokens at which the default order of matrices changes. It starts as column-major.
    order_changes: Vec<(usize, Modifiers)>,
}

impl Tokens {
    /// `None` if a fatal error has cut the source short.
    pub fn read(
        session: &mut Session,
        source: Arc<Source>,
        options: &Options,
        includer: &mut dyn Includer,
    ) -> Option<Self> {
        let mut preprocessor = Preprocessor::new(session, source, &options.prelude, includer);
        let (mut dialect, mut list, mut order_changes) = (Hlsl::new(options), Vec::<Token>::new(), Vec::new());
        let mut may_truncate = FxHashSet::default();
        let mut order = Modifiers::empty();
        loop {
            let token = preprocessor.next(session, &mut dialect);
            if dialect.default_order != order {
                order = dialect.default_order;
                order_changes.push((list.len(), order));
            }
            if dialect.ignores_conversions {
                may_truncate.insert(token.span.start);
            }
            list.push(token);
            if token.kind == TokenKind::End {
                break;
            }
        }
        (!preprocessor.aborted()).then_some(Self {
            list,
            has_templates: options.version >= 2021,
            has_vulkan_attributes: !options.is_for_direct3d,
            may_truncate,
            order_changes,
        })
    }

    pub fn default_order_at(&self, position: usize) -> Modifiers {
        let earlier = &self.order_changes[..self.order_changes.partition_point(|change| change.0 <= position)];
        earlier.last().map_or(Modifiers::empty(), |change| change.1)
    }
}
