//! `mail`, which hands a message to the program that `sendmail_path` names.

use howdah_stdlib::file::paths::basename;

use crate::common::*;
use crate::process::shell::Pipe;

pub const SETTINGS: &[Setting] = &[
    Setting::new("sendmail_path", "/usr/sbin/sendmail -t -i").system(),
    Setting::new("mail.add_x_header", "0").per_directory(),
    Setting::new("mail.mixed_lf_and_crlf", "0").per_directory(),
    Setting::new("mail.cr_lf_mode", "crlf").per_directory(),
    Setting::unset("mail.log").per_directory(),
    Setting::unset("mail.force_extra_parameters").per_directory(),
];

/// The exit code of a mailer that has queued the message to try again.
const TEMPORARY_FAILURE: i64 = 75;
/// The headers that a message has at most one of.
const SINGLE: [&str; 9] =
    ["orig-date", "from", "sender", "reply-to", "cc", "bcc", "message-id", "references", "in-reply-to"];

/// Whether a line break at the start of some text only folds a header.
fn is_fold(text: &[u8]) -> bool {
    matches!(text, [b'\r', b'\n', b' ' | b'\t', ..])
}

/// Replaces control characters with spaces, so that a recipient or a subject can't add headers.
fn on_one_line(text: &[u8]) -> Vec<u8> {
    let text = text.trim_ascii_end();
    let folds_at = |at: usize| is_fold(&text[at..]) || at > 0 && is_fold(&text[at - 1..]);
    text.iter()
        .enumerate()
        .map(|(at, &byte)| if byte.is_ascii_control() && !folds_at(at) { b' ' } else { byte })
        .collect()
}

fn flaw_in(value: &[u8]) -> Option<&'static str> {
    (0..value.len()).find_map(|at| match value[at..] {
        [0, ..] => Some("contains NULL character that is not allowed in the header"),
        [b'\r', b'\n', ..] if !is_fold(&value[at..]) => {
            Some("contains CRLF characters that are used as a line separator and are not allowed in the header")
        }
        [b'\r', ..] if !is_fold(&value[at..]) => Some("contains CR character that is not allowed in the header"),
        [b'\n', ..] if at == 0 || value[at - 1] != b'\r' => {
            Some("contains LF character that is not allowed in the header")
        }
        _ => None,
    })
}

fn header_lines(vm: &mut Vm, headers: &Array) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    for (name, value) in headers {
        let Key::Str(name) = name else {
            return Err(vm.type_error(format!("Header name cannot be numeric, {name} given")));
        };
        let lowercase = lossy(name).to_ascii_lowercase();
        if let Some(own) = ["To", "Subject"].into_iter().find(|own| own.eq_ignore_ascii_case(&lowercase)) {
            return Err(
                vm.throw("ValueError", format!("The additional headers cannot contain the parameter \"{own}\""))
            );
        }
        if name.iter().any(|&byte| !byte.is_ascii_graphic() || byte == b':') {
            return Err(vm.throw("ValueError", format!("Header name \"{name}\" contains invalid characters")));
        }
        let value = value.read();
        let values = value.as_array().filter(|_| !SINGLE.contains(&&*lowercase));
        for value in values.map_or_else(|| vec![value.clone()], |values| values.values().collect()) {
            let Some(value) = value.as_str() else {
                let given = vm.type_name(&value);
                return Err(vm.type_error(format!("Header \"{name}\" must be of type string, {given} given")));
            };
            if let Some(flaw) = flaw_in(value) {
                return Err(vm.throw("ValueError", format!("Header \"{name}\" {flaw}")));
            }
            lines.push([name, &b": "[..], value].concat());
        }
    }
    Ok(lines.join(&b"\r\n"[..]))
}

/// Whether the headers would end early, and make a body of their rest.
fn has_blank_line(headers: &[u8]) -> bool {
    let starts_badly = headers.first().is_some_and(|&first| !first.is_ascii_graphic() || first == b':');
    starts_badly || headers.windows(2).any(|pair| matches!(pair, b"\n\n" | b"\n\r" | b"\r\r"))
}

fn call(vm: &mut Vm, function: &str, args: Vec<Value>) -> Result<Value> {
    let callee = vm.dynamic_callee(&function.into())?;
    vm.call(&callee, args)
}

fn log(vm: &mut Vm, to: &[u8], subject: &[u8], headers: &[u8]) -> Result<()> {
    let Some(path) = vm.ini.text("mail.log").map(Str::from).filter(|path| !path.is_empty()) else { return Ok(()) };
    let (file, line) = vm.location();
    let headers = lossy(headers).replace(['\r', '\n'], " ");
    let entry =
        format!("mail() on [{file}:{line}]: To: {} -- Headers: {headers} -- Subject: {}", lossy(to), lossy(subject));
    if *path == *b"syslog" {
        return crate::syslog::syslog(vm, libc::LOG_NOTICE.into(), entry.as_bytes()).map(drop);
    }
    let time = call(vm, "date", vec!["d-M-Y H:i:s e".into()])?;
    let entry = format!("[{}] {entry}\n", vm.to_str(&time)?);
    let file = howdah_stdlib::file::open::open(vm, &path, b"a", false, None)?;
    file.map_or(Ok(()), |file| file.write(vm, entry.as_bytes()).map(drop))
}

fn line_end(vm: &Vm) -> &'static [u8] {
    match vm.ini.get("mail.cr_lf_mode") {
        Some(b"lf" | b"mixed" | b"os") => b"\n",
        _ if vm.ini.flag("mail.mixed_lf_and_crlf") => b"\n",
        _ => b"\r\n",
    }
}

#[builtin]
fn mail(
    vm: &mut Vm,
    to: Path,
    subject: Path,
    message: Path,
    #[typed("array|string")]
    #[default([])]
    additional_headers: &Value,
    #[default("")] additional_params: &[u8],
) -> Result<bool> {
    let mut headers = match additional_headers.as_array() {
        Some(headers) => header_lines(vm, headers)?,
        None => vm.to_str(additional_headers)?.trim_ascii_end().to_vec(),
    };
    vm.require(!headers.contains(&0), 4, "must not contain any null bytes")?;
    vm.require(!additional_params.contains(&0), 5, "must not contain any null bytes")?;
    let (to, subject, end) = (on_one_line(&to), on_one_line(&subject), line_end(vm));
    log(vm, &to, &subject, &headers)?;
    if has_blank_line(&headers) {
        return vm.fail_with("Multiple or malformed newlines found in additional_header");
    }
    if vm.ini.flag("mail.add_x_header") {
        let owner = call(vm, "getmyuid", Vec::new())?.as_int().unwrap_or(0);
        let origin = format!("X-PHP-Originating-Script: {owner}:{}", basename(&vm.location().0, b""));
        headers = [origin.as_bytes(), if headers.is_empty() { b"" } else { end }, &headers].concat();
    }

    let mut line = vm.ini.get("sendmail_path").unwrap_or_default().to_vec();
    let parameters = Str::from(vm.ini.text("mail.force_extra_parameters").unwrap_or(additional_params));
    if !parameters.is_empty() {
        let escaped = call(vm, "escapeshellcmd", vec![parameters.into()])?;
        line.extend([&b" "[..], &vm.to_str(&escaped)?].concat());
    }
    let Some(mailer) = Pipe::open(vm, &line, b"w")? else { return Ok(false) };
    let after_headers = if headers.is_empty() { b"" } else { end };
    let text = [b"To: ", &to[..], end, b"Subject: ", &subject, end, &headers, after_headers, end, &message, end];
    mailer.write(vm, &text.concat())?;
    match Pipe::finish(vm, &mailer)? {
        0 | TEMPORARY_FAILURE => Ok(true),
        code => vm.fail_with(format!("Sendmail exited with non-zero exit code {code}")),
    }
}
