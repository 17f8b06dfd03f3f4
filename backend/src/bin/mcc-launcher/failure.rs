//! The ways in which the launcher stops early.

use std::fmt::Display;
use std::io;

use crate::standard_streams;

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The exit status of a child process, which has printed its own diagnostics.
    Status(u8),
    /// Rendered diagnostics that have yet to be printed.
    Message(String),
}

impl Failure {
    pub fn from_error(error: impl Display) -> Failure {
        Failure::Message(format!("mcc-launcher: error: {error}\n"))
    }

    /// Prints the diagnostics, and returns the exit status.
    pub fn report(self) -> u8 {
        match self {
            Failure::Status(status) => status,
            Failure::Message(message) => {
                standard_streams::report(&message);
                1
            }
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::from_error(error)
    }
}
