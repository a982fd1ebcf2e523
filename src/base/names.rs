//! The names by which a command line or another language chooses a setting.

use super::error::{Error, Result};

pub(crate) fn find<T: Copy>(name: &str, setting: &str, choices: &[(&str, T)]) -> Result<T> {
    if let Some((_, choice)) = choices.iter().find(|(known, _)| *known == name) {
        return Ok(*choice);
    }
    let names: Vec<String> = choices.iter().map(|(known, _)| format!("{known:?}")).collect();
    Err(Error::InvalidInput(format!("{setting} is one of {}", names.join(", "))))
}

macro_rules! parsed_by_name {
    ($type:ty, $setting:literal, $($name:literal => $choice:ident),+) => {
        #[doc = concat!("The names are:", $(" `", $name, "`",)+ ".")]
        impl std::str::FromStr for $type {
            type Err = $crate::base::error::Error;

            fn from_str(name: &str) -> $crate::base::error::Result<Self> {
                $crate::base::names::find(name, $setting, &[$(($name, Self::$choice)),+])
            }
        }
    };
}

/// `parsed_by_name`, and the way back. Every variant must have a name.
macro_rules! named {
    ($type:ty, $setting:literal, $($name:literal => $choice:ident),+) => {
        $crate::base::names::parsed_by_name!($type, $setting, $($name => $choice),+);

        impl $type {
            /// The name that the command and the other languages have for it, which `parse` takes.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$choice => $name),+
                }
            }
        }
    };
}

pub(crate) use {named, parsed_by_name};
