//! Between lowering or reading, and writing.

use chiaro_base::{Session, Span};
use chiaro_ir::Module;
use chiaro_passes::Goal;

use crate::Optimization;

pub(crate) fn optimize(module: &mut Module, optimization: Optimization) {
    match optimization {
        Optimization::None => {}
        Optimization::Speed => chiaro_passes::optimize(module, Goal::Speed),
        Optimization::Size => chiaro_passes::optimize(module, Goal::Size),
    }
}

/// Where in the session's sources `position` is. `module` must have lines that agree with its embedded text.
pub(crate) fn span_of(session: &Session, module: &Module, position: chiaro_ir::debug::Position) -> Option<Span> {
    let sources = &session.sources;
    let source = module.debug.files[position.file].source.as_ref()?;
    let file = sources.files().find(|&file| sources.source(file).name() == source.name())?;
    let start = sources.start(file) + source.line_start(position.line) + position.column.saturating_sub(1);
    Some(Span::new(start, start + 1))
}
