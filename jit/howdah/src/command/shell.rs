//! `-a`: running statements as they are typed.

use std::io::{self, BufRead};

use howdah::{Engine, Error, ErrorKind, Source};

use super::say;

const NAME: &str = "php shell code";

/// Runs until the input ends or the code exits, and gives the exit status.
pub fn interact(engine: &mut Engine) -> Result<i32, String> {
    say("Interactive shell\n\nphp > ")?;
    let mut code = Vec::new();
    let mut status = 0;
    for line in io::stdin().lock().split(b'\n') {
        let line = line.map_err(|error| format!("can't read the input: {error}"))?;
        if code.is_empty() && matches!(line.trim_ascii(), b"exit" | b"quit") {
            break;
        }
        code.extend(line);
        code.push(b'\n');
        let open = engine.call::<Option<String>>(r"Howdah\open_construct", (String::from_utf8_lossy(&code),));
        if let Some(open) = open.map_err(|error| error.to_string())? {
            say(&format!("php {open} "))?;
            continue;
        }
        match engine.load(&Source::code(NAME, std::mem::take(&mut code))) {
            Ok(()) => {}
            Err(error) => match error.kind() {
                ErrorKind::Exit(code) => {
                    status = code;
                    break;
                }
                _ => say(&describe(&error))?,
            },
        }
        let is_at_line_start = engine.call::<bool>(r"Howdah\take_line_start", ()).map_err(|error| error.to_string())?;
        say(if is_at_line_start { "php > " } else { "\nphp > " })?;
    }
    // This runs the shutdown functions and the destructors.
    super::exit_status(engine.run(&Source::code(NAME, ""))).map(|ending| ending.max(status))
}

fn describe(error: &Error) -> String {
    let message = error.message();
    let file = error.file().unwrap_or(NAME);
    let line = error.line().unwrap_or(0);
    match error.class() {
        Some("ParseError") => format!("\nParse error: {message} in {file} on line {line}\n"),
        Some(class) => format!("\nWarning: Uncaught {class}: {message} in {file}:{line}\n"),
        None => format!("\nFatal error: {message} in {file} on line {line}\n"),
    }
}
