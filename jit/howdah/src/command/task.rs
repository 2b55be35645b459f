//! The options that have the command do something other than run a script. Most are calls to the prelude's
//! `system/command.php`.

use std::os::unix::ffi::OsStringExt;

use super::ini::IniOptions;

#[derive(Debug, PartialEq, Eq)]
pub enum Task {
    Run,
    /// `-l`. The script's arguments are further files.
    Lint,
    /// `-a`
    Shell,
    /// `-w` and `-s`: a function that is given the script's text.
    Print(&'static str),
    /// `--ini`
    ListIniFiles,
    /// A function, and its arguments.
    Call(&'static str, Vec<Vec<u8>>),
    /// What `-B`, `-R`, `-F` and `-E` were given.
    ProcessLines([Option<Vec<u8>>; 4]),
}

const LINE_OPTIONS: [&str; 4] = ["process-begin", "process-code", "process-file", "process-end"];

impl Task {
    /// Takes in one of these options, by its long name.
    pub fn choose(&mut self, option: &str, value: Vec<u8>) -> Result<(), String> {
        let reflect = |reflector: &str| Self::Call(r"Howdah\show_reflection", vec![reflector.into(), value.clone()]);
        let task = match option {
            "syntax-check" => Self::Lint,
            "interactive" => Self::Shell,
            "strip" => Self::Print(r"Howdah\strip_whitespace"),
            "syntax-highlight" | "syntax-highlighting" => Self::Print(r"Howdah\highlight"),
            "ini" => Self::ListIniFiles,
            "ini=diff" => Self::Call(r"Howdah\show_changed_settings", Vec::new()),
            "modules" => Self::Call(r"Howdah\show_modules", Vec::new()),
            "info" => Self::Call("phpinfo", Vec::new()),
            "rf" | "rfunction" => reflect("ReflectionFunction"),
            "rc" | "rclass" => reflect("ReflectionClass"),
            "re" | "rextension" => reflect("ReflectionExtension"),
            "rz" | "rzendextension" => reflect("ReflectionZendExtension"),
            "ri" | "rextinfo" => Self::Call(r"Howdah\show_extension_by_name", vec![value]),
            _ => return self.add_line_option(option, value),
        };
        if *self != Self::Run && *self != task {
            return Err(conflict(option));
        }
        *self = task;
        Ok(())
    }

    fn add_line_option(&mut self, option: &str, value: Vec<u8>) -> Result<(), String> {
        if *self == Self::Run {
            *self = Self::ProcessLines(Default::default());
        }
        let (Self::ProcessLines(parts), Some(part)) = (self, LINE_OPTIONS.iter().position(|&name| name == option))
        else {
            return Err(conflict(option));
        };
        if parts[part].replace(value).is_some() || matches!(parts, [_, Some(_), Some(_), _]) {
            return Err("give -B and -E at most once each, and only one -R or -F".to_owned());
        }
        Ok(())
    }

    pub fn takes_script(&self) -> bool {
        matches!(self, Self::Run | Self::Lint | Self::Print(_))
    }

    /// The code to run, for a task that takes no script.
    pub fn code(&self, ini: &IniOptions) -> Option<Vec<u8>> {
        Some(match self {
            Self::Call(function, args) => call(function, args),
            Self::ListIniFiles => call(r"Howdah\show_ini_files", &[ini.scan_path().unwrap_or_default().into_vec()]),
            Self::ProcessLines(parts) => call(r"Howdah\process_lines", &parts.clone().map(Option::unwrap_or_default)),
            Self::Run | Self::Lint | Self::Shell | Self::Print(_) => return None,
        })
    }
}

fn conflict(option: &str) -> String {
    format!("--{option} can't be combined with another option that says what to do")
}

/// A statement that calls a function with strings.
pub fn call(function: &str, args: &[Vec<u8>]) -> Vec<u8> {
    let mut code = format!("{function}(").into_bytes();
    for arg in args {
        code.push(b'\'');
        for &byte in arg {
            if matches!(byte, b'\\' | b'\'') {
                code.push(b'\\');
            }
            code.push(byte);
        }
        code.extend(b"',");
    }
    code.extend(b");");
    code
}
