use std::fmt;

/// Why a binary cannot be read or written. The message names the part at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    message: String,
    kernel: Option<String>,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    #[cold]
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), kernel: None }
    }

    /// The name of the kernel at fault, if there is one.
    pub fn kernel(&self) -> Option<&str> {
        self.kernel.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Says in which larger part an error lies.
pub(crate) trait Within<T> {
    fn within(self, part: impl fmt::Display) -> Result<T>;

    fn in_kernel(self, name: &str) -> Result<T>;
}

impl<T> Within<T> for Result<T> {
    fn within(self, part: impl fmt::Display) -> Self {
        self.map_err(|error| Error { message: format!("{part}: {error}"), ..error })
    }

    fn in_kernel(self, name: &str) -> Self {
        self.within(format_args!("kernel `{name}`")).map_err(|error| Error { kernel: Some(name.into()), ..error })
    }
}

/// An [`Error`] with a formatted message.
macro_rules! error {
    ($($message:tt)*) => { $crate::Error::new(format!($($message)*)) };
}

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::error::error!($($message)*));
        }
    };
}

pub(crate) use {ensure, error};
