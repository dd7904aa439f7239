//! Why a module is malformed, or cannot be written.

use std::fmt::{Display, Write};

use crate::{Id, Module};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// Names the instruction, and its source line if the module knows that.
    pub message: String,
    pub instruction: Option<Id>,
}

impl Error {
    #[cold]
    pub(crate) fn new(problem: impl Display) -> Self {
        Self { message: problem.to_string(), instruction: None }
    }

    #[cold]
    pub(crate) fn at(module: &Module, id: Id, problem: impl Display) -> Self {
        let mut message = format!("{problem}, in {:?} %{}", module[id].op, id.index());
        let location = module.debug.locations.values().get(module[id].location.index());
        if let Some(range) = location.and_then(|location| location.range)
            && let Some(file) = module.debug.files.values().get(range.start.file.index())
        {
            let _ = write!(message, " at {}:{}", file.name, range.start.line);
        }
        Self { message, instruction: Some(id) }
    }
}
