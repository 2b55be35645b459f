//! Reading files in the syntax of `php.ini`.

mod parser;

pub use parser::{Item, read_items};

use crate::common::*;
use crate::url::query::assign_path;

constants! { Int: INI_SCANNER_NORMAL = 0, INI_SCANNER_RAW = 1, INI_SCANNER_TYPED = 2 }

fn parse(vm: &mut Vm, text: &[u8], name: &[u8], has_sections: bool, mode: i64) -> Result<Option<Array>> {
    vm.require(
        (INI_SCANNER_NORMAL..=INI_SCANNER_TYPED).contains(&mode),
        3,
        "must be one of INI_SCANNER_NORMAL, INI_SCANNER_RAW, or INI_SCANNER_TYPED",
    )?;
    let mut document = Array::new();
    let mut section = None;
    let error = read_items(vm, text, name, mode, |_, item| match item {
        Item::Section(name) if has_sections => {
            document.insert(&name, Array::new());
            section = Some(name);
        }
        Item::Section(_) => {}
        Item::Entry { name, offset, value } => {
            let assign = |entries: &mut Array| entries.update(&name, |it| assign_path(it, offset.as_slice(), value));
            let Some(section) = &section else { return assign(&mut document) };
            document.update(section, |entries| {
                let mut array = std::mem::take(entries).into_array().unwrap_or_default();
                assign(&mut array);
                *entries = array.into();
            });
        }
    })?;
    match error {
        Some(error) => vm.warn(error).map(|()| None),
        None => Ok(Some(document)),
    }
}

#[builtin]
fn parse_ini_string(
    vm: &mut Vm,
    ini_string: &[u8],
    #[default(false)] process_sections: bool,
    #[default(INI_SCANNER_NORMAL)] scanner_mode: i64,
) -> Result<Option<Array>> {
    parse(vm, crate::var::dump::until_nul(ini_string), b"Unknown", process_sections, scanner_mode)
}

#[builtin]
fn parse_ini_file(
    vm: &mut Vm,
    filename: Path,
    #[default(false)] process_sections: bool,
    #[default(INI_SCANNER_NORMAL)] scanner_mode: i64,
) -> Result<Option<Array>> {
    vm.not_empty(1, &filename)?;
    let resolved = super::include::resolve(vm, &filename)?;
    let text = super::include::read(vm, &filename, resolved.as_deref())?;
    text.map_or(Ok(None), |(_, text)| parse(vm, &text, &filename, process_sections, scanner_mode))
}
