//! Structs in which every setting is optional, and is both a key and a flag.

/// Declares such a struct with its `merge`. A field's doc comment is its flag's help.
macro_rules! optional_settings {
    (
        $(#[$struct_meta:meta])*
        pub struct $name:ident under $heading:literal {
            $($(#[$meta:meta])* $field:ident: $type:ty = $value_name:literal,)+
        }
        switches {
            $($(#[$switch_meta:meta])* $switch:ident,)+
        }
    ) => {
        $(#[$struct_meta])*
        #[derive(Debug, Clone, Default, serde::Deserialize)]
        #[cfg_attr(feature = "clap", derive(clap::Args))]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name {
            $(
                #[cfg_attr(feature = "clap", arg(long, value_name = $value_name, help_heading = $heading))]
                $(#[$meta])*
                pub $field: Option<$type>,
            )+
            $(
                $(#[$switch_meta])*
                #[cfg_attr(feature = "clap", arg(
                    long,
                    value_name = "on|off",
                    num_args = 0..=1,
                    default_missing_value = "on",
                    help_heading = $heading,
                ))]
                pub $switch: Option<$crate::Switch>,
            )+
        }

        impl $name {
            /// The keys, as a file has them.
            pub const KEYS: &[&str] = &[$(stringify!($field),)+ $(stringify!($switch),)+];

            /// What a key takes, as `--help` calls it: `TIME`, `RATE`, `on|off` and so on.
            #[doc(hidden)]
            pub fn value_name(key: &str) -> Option<&'static str> {
                match key {
                    $(stringify!($field) => Some($value_name),)+
                    $(stringify!($switch))|+ => Some("on|off"),
                    _ => None,
                }
            }

            fn merge_fields(&self, stronger: &Self) -> Self {
                Self {
                    $($field: stronger.$field.as_ref().or(self.$field.as_ref()).cloned(),)+
                    $($switch: stronger.$switch.or(self.$switch),)+
                }
            }
        }
    };
}

/// Copies each named setting that is present into the config field of the same name.
macro_rules! copy_present {
    ($settings:expr => $config:expr; $($field:ident),+) => {$(
        if let Some(value) = $settings.$field {
            $config.$field = value.0;
        }
    )+};
}

pub(crate) use {copy_present, optional_settings};

use crate::{Size, ValueError};

/// `size` as the type in which the setting called `name` is kept.
pub(crate) fn narrow<T: TryFrom<u64>>(name: &str, size: Size) -> Result<T, ValueError> {
    T::try_from(size.0)
        .map_err(|_| ValueError::new(format!("{name} cannot be {size}"), "use a smaller size"))
}
