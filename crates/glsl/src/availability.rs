//! Where a keyword, qualifier or built-in exists, and what to tell a user who has it elsewhere.

use chiaro_base::{Reported, Span};

use crate::checker::Checker;
use crate::code::Code;
use crate::extension::{Extension, ExtensionSet};
use crate::language::{Language, Profile};
use crate::stage::{Stage, Stages};

/// A version that never comes.
pub(crate) const NEVER: u16 = u16::MAX;

/// What consumes the shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Api {
    Any,
    Vulkan,
    NotVulkan,
    /// Vulkan, or OpenGL through SPIR-V.
    Spirv,
    NotSpirv,
}

/// Holds no pointer, so a table of these costs nothing at start-up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Availability {
    desktop: u16,
    es: u16,
    /// The first versions without it. The compatibility profile keeps everything.
    desktop_end: u16,
    es_end: u16,
    /// Any one of these provides it before its version.
    extensions: ExtensionSet,
    stages: Stages,
    api: Api,
}

pub(crate) const ALWAYS: Availability = since(0, 0);
pub(crate) const NOWHERE: Availability = since(NEVER, NEVER);

/// In core GLSL from `desktop` on, and in core ESSL from `es` on.
pub(crate) const fn since(desktop: u16, es: u16) -> Availability {
    let (extensions, stages) = (ExtensionSet::EMPTY, Stages::all());
    Availability { desktop, es, desktop_end: NEVER, es_end: NEVER, extensions, stages, api: Api::Any }
}

pub(crate) const fn desktop(version: u16) -> Availability {
    since(version, NEVER)
}

/// Only with one of `extensions`.
pub(crate) const fn extension(extensions: &[Extension]) -> Availability {
    NOWHERE.or(extensions)
}

impl Availability {
    pub const fn or(mut self, extensions: &[Extension]) -> Self {
        self.extensions = self.extensions.with(extensions);
        self
    }

    /// Removed from the core profile in `desktop`, and from ESSL in `es`.
    pub const fn until(self, desktop: u16, es: u16) -> Self {
        Self { desktop_end: desktop, es_end: es, ..self }
    }

    pub const fn only_in(self, stages: Stages) -> Self {
        Self { stages, ..self }
    }

    pub const fn only_for(self, api: Api) -> Self {
        Self { api, ..self }
    }

    pub fn stages(&self) -> Stages {
        self.stages
    }
}

impl Language {
    pub fn has(&self, availability: &Availability) -> bool {
        self.could_have(availability)
            && (self.is_core(availability) || self.enabled.intersects(&availability.extensions))
    }

    /// Whether nothing but a later version or an extension is lacking.
    pub fn could_have(&self, availability: &Availability) -> bool {
        self.stage.is_in(availability.stages) && self.serves(availability.api) && !self.has_removed(availability)
    }

    /// Whether it comes from an extension that is set to `warn`.
    pub fn warns_of(&self, availability: &Availability) -> bool {
        self.warned.intersects(&availability.extensions) && !self.is_core(availability)
    }

    pub fn is_core(&self, availability: &Availability) -> bool {
        self.at_least(availability.desktop, availability.es)
    }

    fn has_removed(&self, availability: &Availability) -> bool {
        self.profile != Profile::Compatibility && self.at_least(availability.desktop_end, availability.es_end)
    }

    fn serves(&self, api: Api) -> bool {
        match api {
            Api::Any => true,
            Api::Vulkan | Api::NotVulkan => self.is_vulkan() == (api == Api::Vulkan),
            Api::Spirv | Api::NotSpirv => self.target.is_some() == (api == Api::Spirv),
        }
    }

    /// Why `availability` does not hold, as the rest of a sentence that starts with the feature, and a remedy.
    pub fn explain(&self, availability: &Availability) -> (String, Option<String>) {
        if !self.stage.is_in(availability.stages) {
            let stages = Stage::ALL.iter().filter(|stage| stage.is_in(availability.stages));
            let stages: Vec<_> = stages.map(|stage| stage.prose()).collect();
            let help = format!("it belongs to these stages: {}", stages.join(", "));
            return (format!("is not available in {} shaders", self.stage.prose()), Some(help));
        }
        if !self.serves(availability.api) {
            let reason = match availability.api {
                Api::Vulkan => "is only available when compiling for Vulkan",
                Api::Spirv => "is only available when generating SPIR-V",
                Api::NotVulkan => "is not available in Vulkan",
                Api::NotSpirv | Api::Any => "is not available when generating SPIR-V",
            };
            return (reason.into(), None);
        }
        let (start, end, suffix) = match self.profile {
            Profile::Es => (availability.es, availability.es_end, " es"),
            _ => (availability.desktop, availability.desktop_end, ""),
        };
        if self.has_removed(availability) {
            let help = (!self.is_es()).then(|| "the compatibility profile still has it".into());
            return (format!("was removed in version {end}{suffix}"), help);
        }
        let mut extensions: Vec<_> = availability.extensions.iter().collect();
        extensions.sort_by_key(|&extension| (!self.announces(extension), !extension.name().starts_with("GL_EXT")));
        let help = extensions.first().map(|extension| format!("add `#extension {} : require`", extension.name()));
        let version = (start != NEVER).then(|| format!("`#version {start}{suffix}`"));
        let remedies: Vec<_> = version.into_iter().chain(extensions.iter().map(|it| it.name().to_owned())).collect();
        if remedies.is_empty() {
            return (format!("is not available in {}", if self.is_es() { "ESSL" } else { "desktop GLSL" }), None);
        }
        (format!("needs {}", remedies.join(" or ")), help)
    }
}

impl Checker<'_> {
    /// Reports `feature` unless it is available, and warns if it comes from an extension that is set to `warn`.
    #[inline]
    pub fn require(&mut self, availability: &Availability, span: Span, feature: impl std::fmt::Display) -> bool {
        let available = self.language.has(availability);
        if !available {
            self.report_unavailable(availability, span, &feature.to_string());
        } else if self.language.warns_of(availability) {
            self.warning(Code::ExtensionUsed, span, format!("{feature} comes from an extension that is set to `warn`"));
        }
        available
    }

    #[cold]
    pub fn report_unavailable(&mut self, availability: &Availability, span: Span, feature: &str) -> Reported {
        let (reason, help) = self.language.explain(availability);
        let error = self.session.error(Code::Unavailable, span, format!("{feature} {reason}"));
        if let Some(help) = help { error.help(help).emit() } else { error.emit() }
    }
}
