//! Positions in the input, and errors that point at them.

/// A position in the input: a byte offset in text or bitcode, or a serial number in a module that was built in memory.
/// It only locates diagnostics, and never affects the output.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Debug)]
pub struct SourceOffset(pub u32);

/// Why the input is refused, and where.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("{}", .0.1)]
pub struct Error(Box<(SourceOffset, String)>);

/// The result of any phase that may refuse its input.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error at a place in the source.
    #[cold]
    pub fn new(position: SourceOffset, message: impl Into<String>) -> Error {
        Error(Box::new((position, message.into())))
    }

    /// Returns a function that turns a message into an error at `position`, for `map_err`.
    #[inline]
    pub fn at<M: Into<String>>(position: SourceOffset) -> impl FnOnce(M) -> Error {
        move |message| Error::new(position, message)
    }

    /// Where the fault lies.
    pub fn position(&self) -> SourceOffset {
        self.0.0
    }

    /// What the fault is.
    pub fn message(&self) -> &str {
        &self.0.1
    }
}
