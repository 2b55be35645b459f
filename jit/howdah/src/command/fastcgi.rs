//! `--fastcgi`: starting the pool of workers that the options describe.

use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use super::arguments::{Run, Source};
use super::report::ReportFile;
use super::task::Task;
use crate::fastcgi::{Launcher, Limits, Supervisor, worker};
use crate::inspect::Journal;

/// What the supervisor puts before its own arguments, to start a worker.
pub const WORKER_OPTION: &str = "fastcgi-worker";

/// About as many as php-fpm lets wait to be accepted.
const DEFAULT_QUEUE: usize = 512;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct FastCgiOptions {
    pub address: Option<String>,
    /// The first option that was given which means nothing without `--fastcgi`.
    pub first_given: Option<&'static str>,
    is_worker: bool,
    user: Option<String>,
    max_queue: Option<usize>,
    request_timeout: Option<Duration>,
    slow_after: Option<Duration>,
}

impl FastCgiOptions {
    pub fn set(&mut self, option: &'static str, value: String) -> Result<(), String> {
        let seconds = || {
            let time = value.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            time.ok_or_else(|| format!("--{option} takes a number of seconds"))
        };
        match option {
            "fastcgi" => self.address = Some(value),
            "user" => self.user = Some(value),
            "max-queue" => {
                self.max_queue = Some(value.parse::<u32>().map_err(|_| "--max-queue takes a number")? as usize)
            }
            "request-timeout" => self.request_timeout = Some(seconds()?),
            "slow-after" => self.slow_after = Some(seconds()?),
            _ => self.is_worker = true,
        }
        self.first_given.get_or_insert(option);
        Ok(())
    }
}

pub fn serve(run: Run) -> Result<i32, String> {
    let options = &run.fastcgi;
    let Some(address) = options.address.clone() else {
        return Err(format!("--{} means nothing without --fastcgi", options.first_given.unwrap_or_default()));
    };
    if run.server.address.is_some() || run.server.root.is_some() {
        return Err("--fastcgi can't be combined with -S or -t: the web server says where each script is".to_owned());
    }
    if run.task != Task::Run || run.source != Source::Stdin || !run.script_args.is_empty() {
        return Err("--fastcgi can't be combined with a script, or an option that runs something else".to_owned());
    }
    if run.inspection.wants_report() {
        return Err("--trace and --explain are not supported with --fastcgi".to_owned());
    }
    // For both times, 0 stands for never.
    if options.is_worker {
        let slow_after = options.slow_after.filter(|time| !time.is_zero());
        return worker::run(move || run.builder(), slow_after).map(|()| 0);
    }
    let limits = Limits {
        workers: run.server.workers.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get)),
        max_queue: options.max_queue.unwrap_or(DEFAULT_QUEUE),
        request_timeout: Some(options.request_timeout.unwrap_or(DEFAULT_TIMEOUT)).filter(|time| !time.is_zero()),
    };
    let launcher = Launcher {
        program: std::env::current_exe().map_err(|error| format!("can't find this command's own file: {error}"))?,
        args: std::iter::once(format!("--{WORKER_OPTION}").into()).chain(std::env::args_os().skip(1)).collect(),
    };
    let stats = run.stats.as_deref().map(|file| ReportFile::new("stats", file, None)).transpose()?;
    let explorer = run.inspection.explorer()?.map(|explorer| (explorer, Arc::<Journal>::default()));
    let journal = explorer.as_ref().map(|(_, journal)| journal.clone());
    let (user, is_quiet) = (options.user.clone(), run.server.is_quiet);
    let supervisor = Supervisor { address, user, limits, is_quiet, launcher, journal };
    let json = supervisor.run(|| explorer.map_or(Ok(()), |(explorer, journal)| explorer.serve_beside(journal)))?;
    stats.map(|file| file.replace(&json)).transpose()?;
    Ok(0)
}
