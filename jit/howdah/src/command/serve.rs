//! `-S`: starting the web server that the options describe.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use howdah::web::Site;

use super::arguments::{Run, Source};
use super::report::ReportFile;
use super::task::Task;
use crate::server::Server;

#[derive(Default)]
pub struct ServerOptions {
    /// `-S`
    pub address: Option<String>,
    /// `-t`
    pub root: Option<PathBuf>,
    /// `-q`
    pub is_quiet: bool,
}

pub fn serve(run: Run) -> Result<i32, String> {
    let ServerOptions { address, root, is_quiet } = &run.server;
    let address = address.clone().ok_or("-t means nothing without -S")?;
    if run.task != Task::Run || matches!(run.source, Source::Code(_)) || run.inspection.wants_trace() {
        return Err(
            "-S can't be combined with an option that runs something else, --trace, --explain or --explore".to_owned()
        );
    }
    if let Some(extra) = run.script_args.first() {
        return Err(format!("-S takes only a router after its options, not {}", OsStr::from_bytes(extra).display()));
    }
    let mut site = Site::new(root.as_deref().unwrap_or(Path::new("."))).map_err(|error| error.to_string())?;
    if let Some(router) = run.source.file() {
        site = site.router(router);
    }
    let stats = run.stats.as_deref().map(|file| ReportFile::new("stats", file, run.source.file())).transpose()?;
    let server = Server { address, site, is_quiet: *is_quiet, make_engine: Box::new(move || run.builder().build()) };
    let json = server.run()?;
    stats.map(|file| file.replace(&json)).transpose()?;
    Ok(0)
}
