//! `mb_ereg` and its kin. PHP has Oniguruma for them. Here a pattern is translated for PCRE2, and both it and the
//! subject are converted to UTF-8. So these give no answer for the options and syntaxes that PCRE2 has no match for.

pub(crate) mod functions;
pub(crate) mod options;
mod pattern;
pub(crate) mod stepwise;
