//! Streams: a read buffer, a position and filters, over any [`Backend`].

mod buffer;
mod read;
mod write;

use std::any::Any;
use std::cell::{Cell, RefCell};

use buffer::Buffer;
use howdah_runtime::builtin::BuiltinType;
use howdah_runtime::host::Descriptor;

use super::backends::{Backend, Cast};
use super::filters::{Chain, Flush};
use crate::common::*;
use crate::signature::Param;

/// How much is asked of a backend at once, unless the program says otherwise.
pub const CHUNK: usize = 8192;

pub struct Stream {
    pub backend: Box<dyn Backend>,
    pub mode: Str,
    pub origin: RefCell<Origin>,
    pub context: RefCell<Option<Resource>>,
    pub read_filters: Chain,
    pub write_filters: Chain,
    pub chunk_size: Cell<usize>,
    pub is_buffered: Cell<bool>,
    /// How many of its filters are running. Meanwhile it must not be closed.
    pub running_filters: Cell<u32>,
    /// That of its resource.
    id: Cell<u32>,
    /// Bytes that have been read from the backend, but not by the program.
    unread: RefCell<Buffer>,
    /// Where the program thinks it is.
    position: Cell<u64>,
    /// `None` until `auto_detect_line_endings` has seen one.
    line_end: Cell<Option<u8>>,
    has_ended: Cell<bool>,
    /// Whether it has been written to since it was last flushed.
    is_dirty: Cell<bool>,
    is_closed: Cell<bool>,
}

/// How a stream was opened, if that was by a path.
#[derive(Default)]
pub struct Origin {
    pub wrapper: Option<&'static str>,
    pub uri: Option<Str>,
    pub is_url: bool,
    /// The path by which an included file is known, if its wrapper gave one.
    pub opened_path: Option<Vec<u8>>,
}

/// A stream with its resource, which keeps it open.
pub struct Handle {
    resource: Resource,
    stream: Rc<Stream>,
}

impl Handle {
    pub fn into_resource(self) -> Resource {
        self.resource
    }
}

impl std::ops::Deref for Handle {
    type Target = Rc<Stream>;

    fn deref(&self) -> &Rc<Stream> {
        &self.stream
    }
}

impl Native for Stream {
    fn resource_kind(&self) -> &'static str {
        "stream"
    }

    fn needs_closing(&self) -> bool {
        let has_filters = !self.read_filters.is_empty() || !self.write_filters.is_empty();
        !self.is_closed.get() && (has_filters || self.backend.needs_closing())
    }

    fn close(&self, vm: &mut Vm) -> Result<()> {
        if self.is_closed.replace(true) {
            return Ok(());
        }
        let mut result = Ok(());
        if self.is_dirty.get() && !self.backend.flushes_by_closing() || !self.write_filters.is_empty() {
            result = self.flush_as(vm, Flush::Closing).map(drop);
        }
        if let Some(resource) = self.resource() {
            resource.close();
        }
        result?;
        self.backend.close(vm)?;
        self.read_filters.remove_all(vm)?;
        self.write_filters.remove_all(vm)
    }
}

impl Param<'_> for Rc<Stream> {
    const TYPE: BuiltinType = BuiltinType::NONE;

    fn read(vm: &mut Vm, value: &Value, position: usize) -> Result<Self> {
        let stream = <&Resource>::read(vm, value, position)?.native();
        stream.ok_or_else(|| vm.argument_error("TypeError", position + 1, "must be an open stream resource"))
    }
}

impl Stream {
    pub fn open(vm: &mut Vm, backend: impl Backend, mode: &[u8]) -> Handle {
        let stream = Rc::new(Self {
            is_buffered: Cell::new(backend.is_buffered()),
            backend: Box::new(backend),
            mode: mode.into(),
            origin: RefCell::default(),
            context: RefCell::default(),
            read_filters: Chain::default(),
            write_filters: Chain::default(),
            chunk_size: Cell::new(CHUNK),
            running_filters: Cell::new(0),
            id: Cell::new(0),
            unread: RefCell::default(),
            position: Cell::new(0),
            line_end: Cell::new((!vm.ini.flag("auto_detect_line_endings")).then_some(b'\n')),
            has_ended: Cell::new(false),
            is_dirty: Cell::new(false),
            is_closed: Cell::new(false),
        });
        let resource = vm.new_resource(stream.clone());
        stream.id.set(resource.id());
        Handle { resource, stream }
    }

    pub fn set_origin(&self, wrapper: &'static str, uri: Option<&[u8]>, is_url: bool) {
        let mut origin = self.origin.borrow_mut();
        origin.wrapper = Some(wrapper);
        origin.uri = uri.map(Str::from);
        origin.is_url = is_url;
    }

    pub fn resource(&self) -> Option<Resource> {
        Resource::with_id(self.id.get())
    }

    /// The backend, if it is of that type.
    pub fn backend_as<T: Backend>(&self) -> Option<&T> {
        (&*self.backend as &dyn Any).downcast_ref()
    }

    pub fn position(&self) -> u64 {
        self.position.get()
    }

    pub fn unread_len(&self) -> usize {
        self.unread.borrow().len()
    }

    /// The system's descriptor for it. If it has none and `reports` is set, that is a warning.
    pub fn descriptor(&self, vm: &mut Vm, cast: Cast, reports: bool) -> Result<Option<Descriptor>> {
        let is_filtered = !self.read_filters.is_empty() || !self.write_filters.is_empty();
        if is_filtered && cast == Cast::ToUse {
            return if reports { vm.fail_with("Cannot cast a filtered stream on this system") } else { Ok(None) };
        }
        let descriptor = self.backend.descriptor(vm, cast, reports)?;
        if descriptor.is_none() && reports {
            let wanted = if cast == Cast::ToSelect { "select()able descriptor" } else { "File Descriptor" };
            vm.warn_here(format!("Cannot represent a stream of type {} as a {wanted}", self.backend.kind()))?;
        }
        Ok(descriptor)
    }
}
