//! The standard library, with the extensions that this crate's features choose.

use howdah_stdlib::StandardLibrary;

pub static LIBRARY: StandardLibrary = StandardLibrary {
    extensions: &[
        #[cfg(feature = "data")]
        &howdah_data::CATALOG,
        #[cfg(feature = "databases")]
        &howdah_databases::CATALOG,
        #[cfg(feature = "system")]
        &howdah_system::CATALOG,
        #[cfg(feature = "xml")]
        &howdah_xml::CATALOG,
    ],
};
