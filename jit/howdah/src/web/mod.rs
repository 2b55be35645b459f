//! Answering HTTP requests with a PHP application, in the types of the [`http`] crate.
//!
//! A [`Site`] says where the application is, and a [`Worker`] answers requests to it, one at a time. Nothing here
//! touches a socket, so any Rust server can mount an application. `howdah -S` is one such server.
//!
//! ```
//! use howdah::Engine;
//! use howdah::web::{Site, Worker};
//!
//! # let root = tempfile::tempdir()?;
//! # let root = root.path().to_owned();
//! std::fs::write(root.join("index.php"), "<?php echo 'Hello, ', $_GET['name'];")?;
//! let mut worker = Worker::new(Site::new(&root)?, move || Engine::builder().allow_read(&root).build())?;
//!
//! let response = worker.handle(http::Request::get("/?name=Ada").body(Vec::new())?);
//! assert_eq!(response.body(), b"Hello, Ada");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod gateway;
mod outbox;
mod pages;
mod request;
mod site;
mod worker;

use std::fs::File;

// These are for the command's `--fastcgi`, and no part of the stable API.
#[doc(hidden)]
pub use gateway::{Event, Gateway};
pub use http;
use http::Response;
pub use request::{HeaderSpellings, ServerVariables};
pub use site::Site;
pub use worker::{Observer, Worker, sum_stats};

/// A response, or a piece of one, from [`Worker::stream`].
#[derive(Debug)]
pub enum Part {
    /// All of a response that was short, and that the script didn't flush.
    Whole(Response<Vec<u8>>),
    /// All of the response for a static file. Its `Content-Length` says how much of the file to send.
    File(Response<File>),
    /// The status and headers of a response whose body follows in chunks.
    Head(Response<()>),
    /// More of that body.
    Chunk(Vec<u8>),
    /// The end of that body. A response that lacks it was cut short.
    End,
}
