//! What is wrong with an input, and where.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("at byte {offset}: {message}")]
    Binary { offset: usize, message: String },
    #[error("at line {line}: {message}")]
    Text { line: usize, message: String },
}

impl Error {
    #[cold]
    pub(crate) fn at(offset: usize, message: impl Into<String>) -> Self {
        Self::Binary { offset, message: message.into() }
    }
}

/// A fault whose place the caller knows.
pub(crate) type Fault = &'static str;
