//! What a module is made for.

use std::fmt;

/// A version of SPIR-V. The major number has always been 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub minor: u8,
}

impl Version {
    pub const V1_0: Self = Self { minor: 0 };
    pub const V1_1: Self = Self { minor: 1 };
    pub const V1_2: Self = Self { minor: 2 };
    pub const V1_3: Self = Self { minor: 3 };
    pub const V1_4: Self = Self { minor: 4 };
    pub const V1_5: Self = Self { minor: 5 };
    pub const V1_6: Self = Self { minor: 6 };

    /// The second word of a module's header.
    pub const fn word(self) -> u32 {
        1 << 16 | (self.minor as u32) << 8
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "1.{}", self.minor)
    }
}

/// The API that consumes a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Client {
    /// Vulkan 1.`minor`.
    Vulkan {
        minor: u8,
    },
    OpenGl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub client: Client,
    pub version: Version,
}

impl Target {
    /// `client` with the newest SPIR-V that it must accept.
    pub const fn new(client: Client) -> Self {
        let version = match client {
            Client::OpenGl | Client::Vulkan { minor: 0 } => Version::V1_0,
            Client::Vulkan { minor: 1 } => Version::V1_3,
            Client::Vulkan { minor: 2 } => Version::V1_5,
            Client::Vulkan { .. } => Version::V1_6,
        };
        Self { client, version }
    }

    pub const fn is_vulkan(self) -> bool {
        matches!(self.client, Client::Vulkan { .. })
    }
}
