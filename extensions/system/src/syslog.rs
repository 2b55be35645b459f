//! The system's log. Each request has its own name and facility there, so it doesn't go through C's `openlog`.

use std::os::unix::net::UnixDatagram;

use crate::common::*;
use crate::trust;

constants! {
    Int: LOG_EMERG = 0, LOG_ALERT = 1, LOG_CRIT = 2, LOG_ERR = 3, LOG_WARNING = 4, LOG_NOTICE = 5, LOG_INFO = 6,
    LOG_DEBUG = 7, LOG_KERN = 0, LOG_USER = 8, LOG_MAIL = 16, LOG_DAEMON = 24, LOG_AUTH = 32, LOG_SYSLOG = 40,
    LOG_LPR = 48, LOG_NEWS = 56, LOG_UUCP = 64, LOG_CRON = 72, LOG_AUTHPRIV = 80, LOG_LOCAL0 = 128, LOG_LOCAL1 = 136,
    LOG_LOCAL2 = 144, LOG_LOCAL3 = 152, LOG_LOCAL4 = 160, LOG_LOCAL5 = 168, LOG_LOCAL6 = 176, LOG_LOCAL7 = 184,
    LOG_PID = 1, LOG_CONS = 2, LOG_ODELAY = 4, LOG_NDELAY = 8, LOG_NOWAIT = 16, LOG_PERROR = 32,
}

pub const SETTINGS: &[Setting] = &[
    Setting::new("syslog.facility", "LOG_USER").system(),
    Setting::new("syslog.ident", "php").system(),
    Setting::new("syslog.filter", "no-ctrl")
        .checked(|_, value| Ok(matches!(value, b"all" | b"no-ctrl" | b"ascii" | b"raw"))),
];

const SOCKET: &str = "/dev/log";
/// The bits of a priority that name a facility.
const FACILITY: i64 = 0x3f8;

#[derive(Clone)]
struct Log {
    prefix: Vec<u8>,
    flags: i64,
    facility: i64,
}

#[derive(Default)]
struct Opened(Option<Log>);

fn configured(vm: &mut Vm) -> Log {
    let facility = lossy(vm.ini.get("syslog.facility").unwrap_or_default()).to_ascii_uppercase();
    let facility = vm.find_constant(format!("LOG_{}", facility.trim_start_matches("LOG_")).as_bytes());
    Log {
        prefix: vm.ini.get("syslog.ident").unwrap_or_default().to_vec(),
        flags: 0,
        facility: facility.and_then(|facility| facility.as_int()).unwrap_or(LOG_USER),
    }
}

/// The entries that a message makes, by `syslog.filter`.
fn entries(message: &[u8], filter: &[u8]) -> Vec<Vec<u8>> {
    if filter == b"raw" {
        return vec![message.to_vec()];
    }
    let spell = |&byte: &u8| match byte {
        b' '..=b'~' => vec![byte],
        0x80.. if filter != b"ascii" => vec![byte],
        1..b' ' if filter == b"all" => vec![byte],
        _ => format!("\\x{byte:02x}").into_bytes(),
    };
    message.split(|&byte| byte == b'\n').map(|line| line.iter().flat_map(spell).collect()).collect()
}

#[builtin(returns = "true")]
fn openlog(vm: &mut Vm, prefix: &[u8], flags: i64, facility: i64) -> bool {
    vm.extension::<Opened>().0 = Some(Log { prefix: prefix.to_vec(), flags, facility });
    true
}

#[builtin(returns = "true")]
fn closelog(vm: &mut Vm) -> bool {
    vm.extension::<Opened>().0 = None;
    true
}

#[builtin(returns = "true")]
pub fn syslog(vm: &mut Vm, priority: i64, message: &[u8]) -> Result<bool> {
    trust::require(vm)?;
    let log = vm.extension::<Opened>().0.clone().unwrap_or_else(|| configured(vm));
    let facility = if priority & FACILITY == 0 { log.facility } else { priority } & FACILITY;
    let process = if log.flags & LOG_PID == 0 { String::new() } else { format!("[{}]", vm.host.process_id()) };
    for entry in entries(message, vm.ini.get("syslog.filter").unwrap_or_default()) {
        let line = [&log.prefix[..], process.as_bytes(), b": ", &entry].concat();
        if log.flags & LOG_PERROR != 0 {
            vm.host.write_error(&[&line[..], b"\n"].concat());
        }
        let datagram = [format!("<{}>", facility | priority & 7).as_bytes(), &line].concat();
        // As in C, an entry that nothing takes is lost in silence.
        let _ = UnixDatagram::unbound().and_then(|socket| {
            socket.set_nonblocking(true)?;
            socket.send_to(&datagram, SOCKET)
        });
    }
    Ok(true)
}
