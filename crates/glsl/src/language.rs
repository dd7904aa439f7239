//! The dialect that a source is written in, and the directives that choose it (GLSL 4.60 §3.3).

use chiaro_base::{Session, Span};
use chiaro_preprocess::{Dialect, Directive, DirectiveKind, Preceding, Rules, Token, TokenKind};
use chiaro_spirv::{Client, Target, Version};

use crate::Options;
use crate::availability::{Availability, NEVER, since};
use crate::code::Code;
use crate::extension::Extension::{self, *};
use crate::extension::ExtensionSet;
use crate::stage::{Stage, Stages};

pub const DESKTOP_VERSIONS: &[u16] = &[110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460];
pub const ES_VERSIONS: &[u16] = &[100, 300, 310, 320];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// Also desktop versions before 150, which have no profiles.
    Core,
    Compatibility,
    Es,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Pragmas: u8 {
        const INVARIANT_ALL = 1 << 0;
        const STORAGE_BUFFER = 1 << 1;
        const VULKAN_MEMORY_MODEL = 1 << 2;
        const VARIABLE_POINTERS = 1 << 3;
        const WIDE_INDEXING = 1 << 4;
        const PROMOTE_INDICES = 1 << 5;
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Language {
    pub version: u16,
    pub profile: Profile,
    pub stage: Stage,
    pub target: Option<Target>,
    /// With any behaviour but `disable`.
    pub enabled: ExtensionSet,
    pub warned: ExtensionSet,
    /// Every extension that a directive has turned on.
    pub requested: ExtensionSet,
    pub pragmas: Pragmas,
    /// Goes up whenever the set of keywords may have changed.
    pub generation: u32,
    stage_source: StageSource,
    forced_version: Option<(u16, Option<Profile>)>,
    version_span: Option<Span>,
    always_include: bool,
    is_settled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum StageSource {
    Unknown,
    Guessed,
    Given,
}

impl Language {
    pub fn new(options: &Options) -> Self {
        let (version, profile) = options.forced_version.unwrap_or((options.default_version, None));
        Self {
            version,
            profile: profile.unwrap_or(if ES_VERSIONS.contains(&version) { Profile::Es } else { Profile::Core }),
            stage: options.stage.unwrap_or(Stage::Vertex),
            target: options.target,
            enabled: ExtensionSet::EMPTY,
            warned: ExtensionSet::EMPTY,
            requested: ExtensionSet::EMPTY,
            pragmas: Pragmas::empty(),
            generation: 0,
            stage_source: match options.stage {
                None => StageSource::Unknown,
                Some(_) if options.stage_is_guess => StageSource::Guessed,
                Some(_) => StageSource::Given,
            },
            forced_version: options.forced_version,
            version_span: None,
            always_include: options.always_include,
            is_settled: false,
        }
    }

    pub fn is_es(&self) -> bool {
        self.profile == Profile::Es
    }

    pub fn is_vulkan(&self) -> bool {
        self.target.is_some_and(Target::is_vulkan)
    }

    /// Whether the version is at least the one given for its profile.
    pub fn at_least(&self, desktop: u16, es: u16) -> bool {
        self.version >= if self.is_es() { es } else { desktop }
    }

    pub fn spirv_at_least(&self, version: Version) -> bool {
        self.target.is_some_and(|target| target.version >= version)
    }

    pub fn is_enabled(&self, extension: Extension) -> bool {
        self.enabled.contains(extension)
    }

    /// Whether the extension's macro is predefined.
    pub fn announces(&self, extension: Extension) -> bool {
        let (desktop, es) = extension.announced_since();
        self.at_least(desktop, es)
    }

    /// Checks, once the leading directives have been read, that the version, stage and target go together.
    /// Returns whether there is a stage to check the source as.
    pub fn settle(&mut self, session: &mut Session) -> bool {
        if self.stage_source == StageSource::Unknown {
            let error = session.error(Code::UnknownStage, Span::NONE, "cannot tell which stage the shader is for");
            error.help("name the file after it (`a.frag`), pass the stage, or add `#pragma shader_stage(…)`").emit();
            return false;
        }
        (self.stage_source, self.is_settled) = (StageSource::Given, true);
        let stage = match self.stage {
            Stage::Vertex | Stage::Fragment => (0, 0),
            Stage::Geometry | Stage::TessellationControl | Stage::TessellationEvaluation => (150, 310),
            Stage::Compute => (420, 310),
            Stage::Task | Stage::Mesh => (450, 320),
            _ => (460, NEVER),
        };
        self.raise_version(session, stage, &format!("a {} shader", self.stage.prose()));
        match self.target.map(|target| target.client) {
            Some(Client::Vulkan { .. }) => self.raise_version(session, (140, 310), "SPIR-V for Vulkan"),
            Some(Client::OpenGl) => self.raise_version(session, (330, 310), "SPIR-V for OpenGL"),
            None => {}
        }
        if self.is_vulkan() && self.profile == Profile::Compatibility {
            let span = self.version_span.unwrap_or(Span::NONE);
            session.error(Code::Version, span, "the compatibility profile cannot be compiled for Vulkan").emit();
        }
        true
    }

    /// Goes on as if the version were high enough, so that one mistake gives one message.
    fn raise_version(&mut self, session: &mut Session, (desktop, es): (u16, u16), what: &str) {
        if self.at_least(desktop, es) {
            return;
        }
        let or_es = if es == NEVER { String::new() } else { format!(" or `#version {es} es`") };
        let message = format!("{what} needs at least `#version {desktop}`{or_es}");
        let error = session.error(Code::Version, Span::NONE, message);
        error.label(self.version_span.unwrap_or(Span::NONE), "the version is set here").emit();
        (self.version, self.profile) =
            if self.is_es() && es != NEVER { (es, Profile::Es) } else { (desktop, Profile::Core) };
        self.generation += 1;
    }

    fn version_directive(&mut self, session: &mut Session, directive: Directive<'_>) {
        let mut faults = Vec::new();
        if self.version_span.is_some() {
            session.error(Code::Version, directive.span, "`#version` may only be given once").emit();
            return;
        }
        self.version_span = Some(directive.span);
        let words: Vec<_> = directive.tokens.iter().map(|token| token.spelling(&session.symbols)).collect();
        let number = words.first().and_then(|word| word.parse::<u16>().ok());
        let known = number.filter(|number| DESKTOP_VERSIONS.contains(number) || ES_VERSIONS.contains(number));
        let version = known.unwrap_or_else(|| {
            faults.push(
                number.map_or("`#version` needs a version number".into(), |it| format!("there is no version {it}")),
            );
            if words.get(1) == Some(&"es") { 320 } else { 460 }
        });
        let es = ES_VERSIONS.contains(&version);
        match words.get(1..).unwrap_or_default() {
            [] if es && version >= 300 => faults.push(format!("version {version} must be followed by `es`")),
            [] => {}
            [_] if version < 150 => faults.push("versions before 150 take no profile".into()),
            ["es"] if es => {}
            ["core" | "compatibility"] if !es => {}
            [profile] => faults.push(format!("version {version} has no profile `{profile}`")),
            _ => faults.push("`#version` takes a number and a profile, and nothing more".into()),
        }
        // ESSL 3.00 §3.4 wants the very first line; other versions allow comments and white space before.
        if directive.preceded_by > if es && version >= 300 { Preceding::Nothing } else { Preceding::Blank } {
            faults.push("`#version` must come first in the file".into());
        }
        let profile = match words.get(1) {
            _ if es => Profile::Es,
            Some(&"compatibility") => Profile::Compatibility,
            _ => Profile::Core,
        };
        if let Some((forced, forced_profile)) = self.forced_version {
            let fits = ES_VERSIONS.contains(&forced) == es;
            self.profile = forced_profile.unwrap_or(if fits { profile } else { self.profile });
            return;
        }
        (self.version, self.profile) = (version, profile);
        for fault in faults {
            session.error(Code::Version, directive.span, fault).emit();
        }
    }

    fn extension_directive(&mut self, session: &mut Session, Directive { span, tokens, .. }: Directive<'_>) {
        let [name, Token { kind: TokenKind::Colon, .. }, behavior] = tokens else {
            session.error(Code::ExtensionDirective, span, "expected `#extension NAME : BEHAVIOR`").emit();
            return;
        };
        let (name, behavior) = (name.spelling(&session.symbols), behavior.spelling(&session.symbols));
        let fault = match (name, Extension::from_name(name), behavior) {
            (_, _, behavior) if !["require", "enable", "warn", "disable"].contains(&behavior) => {
                format!("`{behavior}` is not one of `require`, `enable`, `warn` and `disable`")
            }
            ("all", _, "require" | "enable") => "`all` can only be set to `warn` or `disable`".into(),
            ("all", ..) => return Extension::ALL.iter().for_each(|&extension| self.set_behavior(extension, behavior)),
            (_, Some(extension), _) => {
                self.set_behavior(extension, behavior);
                self.requested.set(extension, behavior != "disable" || self.requested.contains(extension));
                match self.demands_of(extension) {
                    Some(demand) if behavior != "disable" => format!("{name} {demand}"),
                    _ => return,
                }
            }
            // Build scripts probe for features by looking for these very words.
            (_, None, "require") => format!("extension not supported: {name}"),
            (_, None, _) => {
                let message = format!("extension not supported: {name}");
                session.warning(Code::ExtensionDirective, span, message).emit();
                return;
            }
        };
        session.error(Code::ExtensionDirective, span, fault).emit();
    }

    /// What the extension needs and does not have here.
    fn demands_of(&self, extension: Extension) -> Option<String> {
        const MESH: Availability = since(450, 320).only_in(Stages::MESH.union(Stages::TASK).union(Stages::FRAGMENT));
        if extension == EXT_mesh_shader && self.stage_source == StageSource::Given && !self.has(&MESH) {
            return Some(self.explain(&MESH).0);
        }
        let lacks_spirv = self.target.is_some() && !self.spirv_at_least(Version::V1_4);
        (lacks_spirv && matches!(extension, EXT_ray_tracing | EXT_mesh_shader))
            .then(|| "needs SPIR-V 1.4 or later".into())
    }

    fn set_behavior(&mut self, extension: Extension, behavior: &str) {
        self.enabled.set(extension, behavior != "disable");
        self.warned.set(extension, behavior == "warn");
        extension.implies().iter().for_each(|&implied| self.set_behavior(implied, behavior));
    }

    /// A pragma that is not recognised is ignored, as the specification says.
    fn pragma(&mut self, session: &mut Session, Directive { span, tokens, .. }: Directive<'_>) {
        let words: Vec<_> = tokens.iter().map(|token| token.spelling(&session.symbols)).collect();
        let fault = match words[..] {
            ["optimize" | "debug", "(", _, ")"] => return,
            [name @ ("optimize" | "debug"), ..] => format!("expected `#pragma {name}(on)` or `#pragma {name}(off)`"),
            ["STDGL", "invariant", "(", "all", ")"] => return self.pragmas.insert(Pragmas::INVARIANT_ALL),
            ["shader_64bit_indexing"] => return self.pragmas.insert(Pragmas::WIDE_INDEXING),
            ["promote_uint32_indices"] => return self.pragmas.insert(Pragmas::PROMOTE_INDICES),
            ["use_storage_buffer"] => return self.pragmas.insert(Pragmas::STORAGE_BUFFER),
            ["use_vulkan_memory_model"] => return self.pragmas.insert(Pragmas::VULKAN_MEMORY_MODEL),
            ["use_variable_pointers"] if self.target.is_some() && !self.spirv_at_least(Version::V1_3) => {
                "`#pragma use_variable_pointers` needs SPIR-V 1.3 or later".into()
            }
            ["use_variable_pointers"] => return self.pragmas.insert(Pragmas::VARIABLE_POINTERS),
            ["shader_stage", "(", name, ")"] => match Stage::from_name(name) {
                Some(_) if self.stage_source == StageSource::Given => return,
                Some(stage) => return (self.stage, self.stage_source) = (stage, StageSource::Given),
                None => format!("`{name}` is not a shader stage"),
            },
            _ => return,
        };
        session.error(Code::Pragma, span, fault).emit();
    }
}

impl Dialect for Language {
    fn rules(&self) -> Rules {
        let includes = self.always_include
            || self.is_enabled(GOOGLE_include_directive)
            || self.is_enabled(ARB_shading_language_include);
        Rules {
            es: self.is_es(),
            version: self.version.into(),
            // Until the version is known, a comment may go on in the next line.
            line_continuation: self.version_span.is_none() && !self.is_settled
                || self.at_least(420, 300)
                || self.is_enabled(ARB_shading_language_420pack),
            includes,
            line_names: includes || self.is_enabled(GOOGLE_cpp_style_line_directive),
            line_names_next: self.at_least(330, 0),
            frees_reserved_names: self.is_enabled(EXT_spirv_intrinsics),
            is_c: false,
        }
    }

    fn predefined(&self, name: &str) -> Option<u32> {
        let defined = match name {
            "VULKAN" => return self.is_vulkan().then_some(100),
            _ if !name.starts_with("GL_") => false,
            "GL_SPIRV" => return (self.target.is_some() && !self.is_vulkan()).then_some(100),
            "GL_ES" => self.is_es(),
            "GL_FRAGMENT_PRECISION_HIGH" => self.at_least(130, 0),
            "GL_core_profile" => self.at_least(150, NEVER),
            "GL_compatibility_profile" => self.profile == Profile::Compatibility,
            _ if name == self.stage.macro_name() => !self.is_es() && self.stage_source != StageSource::Unknown,
            _ => Extension::from_name(name).is_some_and(|extension| self.announces(extension)),
        };
        defined.then_some(1)
    }

    fn directive(&mut self, session: &mut Session, directive: Directive<'_>) {
        self.generation += 1;
        match directive.kind {
            DirectiveKind::Version => self.version_directive(session, directive),
            DirectiveKind::Extension => self.extension_directive(session, directive),
            DirectiveKind::Pragma => self.pragma(session, directive),
        }
    }
}
