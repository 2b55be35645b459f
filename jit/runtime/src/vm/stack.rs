//! The VM's stack: its segments, and the native stack's budget.

use super::compiled::CompiledEntry;
use super::frame_side_table::{Extras, ExtrasTable};
use crate::builtin::BuiltinType;
use crate::heap::layout::{FRAME_LOCALS, VALUE};
use crate::heap::{Addr, Frame, FrameFlags, ReturnTo, StackSegment};
use crate::{Body, Builtin, BuiltinParam, Func, FuncId, Result, Step, Value, Vm};

const FIRST_SEGMENT: u32 = 256 << 10;
const LARGEST_SEGMENT: u32 = 4 << 20;
/// The native stack that is kept back for raising an error.
const NATIVE_RESERVE: usize = 96 << 10;

/// See [`FuncId::NOTHING`].
static NOTHING: Builtin = Builtin {
    name: "",
    params: &[BuiltinParam { is_forwarded: true, ..BuiltinParam::variadic("args") }],
    returns: BuiltinType::NONE,
    is_static: false,
    attributes: &[],
    intrinsic: None,
    frameless: None,
    call: |vm, _| match vm.named_args().and_then(|named| named.keys().next()).map(|name| name.to_str()) {
        Some(name) => Err(vm.error(format!("Unknown named parameter ${name}"))),
        None => Ok(Step::done(())),
    },
};

pub(crate) struct Stack {
    pub(super) segments: Vec<StackSegment>,
    /// The last segment's end.
    pub end: Addr,
    /// Kept so that a call at a segment's edge doesn't allocate each time.
    spare: Option<StackSegment>,
    pub(super) extras: ExtrasTable,
    /// The frame that started the innermost run of the interpreter, which ends on returning to it.
    pub base: Frame,
    /// How many runs have a Rust frame under them that can't be suspended.
    pub(super) reentries: u32,
    /// How many levels of `reentries`, from the outermost, may have compiled frames that must not go on.
    pub(super) stale_levels: u32,
    /// While compiled frames make way, the base of the run that is far enough.
    pub(super) suspends_above: Option<Frame>,
    /// How things stood when compiled code was last entered.
    pub(super) entry: CompiledEntry,
    /// Whether the running frame has thrown before its first instruction, so that none of its handlers applies.
    pub(super) is_unentered: bool,
    /// See [`Vm::call_builtin`].
    pub(super) unfinished: Option<Step>,
    pub(super) native_floor: usize,
}

#[inline(always)]
fn native_position() -> usize {
    let marker = 0u8;
    std::hint::black_box(&raw const marker).addr()
}

/// How low the native stack may go, if so many more bytes of it may be used.
pub(super) fn native_floor(bytes: usize) -> usize {
    native_position().saturating_sub(bytes) + NATIVE_RESERVE
}

/// The function that gets the id [`FuncId::NOTHING`].
pub(super) fn root_function() -> Func {
    Func::new(NOTHING.declaration(Default::default()).into(), None, Body::Builtin(&NOTHING))
}

impl Stack {
    /// A stack with a nameless frame that is under all others, so that there is always a running frame.
    pub(super) fn new(native_floor: usize) -> Self {
        let segment = StackSegment::new(FIRST_SEGMENT);
        segment.first_frame().open(FuncId::NOTHING, 0, None, ReturnTo::interpreted(0));
        segment.first_frame().context().init(Value::NULL);
        Self {
            end: segment.end(),
            base: segment.first_frame(),
            segments: vec![segment],
            spare: None,
            extras: ExtrasTable::default(),
            reentries: 0,
            stale_levels: 0,
            suspends_above: None,
            entry: CompiledEntry::default(),
            is_unentered: false,
            unfinished: None,
            native_floor,
        }
    }

    pub(super) fn root(&self) -> Frame {
        self.base
    }

    /// How many more bytes of native stack may be used.
    #[inline]
    pub(crate) fn native_room(&self) -> usize {
        native_position().saturating_sub(self.native_floor)
    }

    /// Starts a segment with room for at least `size` bytes, and returns its first frame.
    #[cold]
    pub(super) fn open_segment(&mut self, size: u32) -> Frame {
        let usual = self.segments.last().map_or(16 << 10, |last| (last.size() * 2).min(LARGEST_SEGMENT));
        let spare = self.spare.take_if(|spare| spare.size() >= size && !self.segments.is_empty());
        let segment = spare.unwrap_or_else(|| StackSegment::new(usual.max(size)));
        let frame = segment.first_frame();
        self.end = segment.end();
        self.segments.push(segment);
        frame
    }

    pub(super) fn close_segment(&mut self) {
        self.spare = self.segments.pop();
        self.end = self.segments.last().map_or(0, StackSegment::end);
    }

    /// Exchanges the running fiber's segments for another's.
    #[inline]
    pub(super) fn swap_segments(&mut self, segments: &mut Vec<StackSegment>) {
        self.end = segments.last().map_or(0, StackSegment::end);
        std::mem::swap(&mut self.segments, segments);
    }

    #[inline]
    pub fn extras(&mut self, frame: Frame) -> &mut Extras {
        self.extras.get_or_add(frame)
    }

    /// Takes the extras that belong to a generator rather than to one resumption of it.
    pub fn take_lasting_extras(&mut self, frame: Frame) -> Option<Extras> {
        let extras = self.extras.get_mut(frame)?;
        let (args, named, variables) = (std::mem::take(&mut extras.args), extras.named.take(), extras.variables.take());
        (!args.is_empty() || named.is_some() || variables.is_some()).then(|| Extras {
            args,
            named,
            variables,
            ..Extras::default()
        })
    }

    #[inline]
    pub fn take_extras(&mut self, frame: Frame) -> Option<Extras> {
        self.extras.remove(frame)
    }
}

impl Vm {
    /// The place just above everything that the running frame uses.
    #[inline]
    pub(crate) fn next_frame(&self) -> Frame {
        let extent = |func: &Func, args: u32| func.code().map_or(FRAME_LOCALS + args * VALUE, |code| code.frame_size);
        let used = match self.at.site().and_then(|site| self.program.sites[site.0 as usize].frames.last()) {
            Some(inlined) => inlined.offset + extent(self.func(inlined.func), inlined.args),
            None => extent(self.func(self.frame.func()), self.frame.arg_count()),
        };
        Frame::at(self.frame.cell(used))
    }

    /// A place for a frame of `size` bytes: the next, or the start of a new segment.
    #[inline]
    pub(crate) fn place_frame(&mut self, size: u32) -> (Frame, FrameFlags) {
        let frame = self.next_frame();
        if frame.addr().saturating_add(size) <= self.stack.end {
            (frame, FrameFlags::IMPLICIT)
        } else {
            (self.stack.open_segment(size), FrameFlags(FrameFlags::IMPLICIT.0 | FrameFlags::OPENS_SEGMENT.0))
        }
    }

    /// Moves a frame that holds only its arguments to a new segment, unless `size` bytes fit where it is.
    #[inline]
    pub(super) fn make_room(&mut self, frame: Frame, size: u32) -> Frame {
        if frame.addr().saturating_add(size) <= self.stack.end {
            return frame;
        }
        let extras = self.stack.take_extras(frame);
        // A frame that already opens a segment takes the new one in its place.
        let outgrown = frame.has(FrameFlags::OPENS_SEGMENT).then(|| self.stack.segments.pop());
        let moved = self.stack.open_segment(size.max(FRAME_LOCALS + frame.arg_count() * VALUE));
        frame.move_to(moved, frame.arg_count());
        drop(outgrown);
        moved.mark(FrameFlags::OPENS_SEGMENT, true);
        if let Some(extras) = extras {
            self.stack.extras.insert(moved, extras);
        }
        moved
    }

    /// Throws if the native stack is nearly used up. Whatever recurses in Rust calls this.
    #[inline]
    pub fn check_native_stack(&mut self) -> Result<()> {
        if self.stack.native_room() > 0 { Ok(()) } else { Err(self.native_stack_exhausted()) }
    }

    #[cold]
    fn native_stack_exhausted(&mut self) -> crate::Thrown {
        let floor = self.stack.native_floor;
        self.stack.native_floor = 0;
        let thrown = self.error("Maximum call stack size reached. Infinite recursion?");
        self.stack.native_floor = floor;
        thrown
    }
}
