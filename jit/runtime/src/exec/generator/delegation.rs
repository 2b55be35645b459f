//! `yield from`, in constant time however long a chain of generators is.
//!
//! A generator that delegates keeps a **path**: a list of its delegate, that one's delegate and so on, as far as it has
//! looked. Resuming it restores only its own frame and that of the last on the path. Each of those between stays
//! suspended until the one after it has ended.
//!
//! Several generators may delegate to the same one. So a path may be out of date, but only ever at its end.

use super::{DELEGATION, Generator, State};
use crate::vm::Activation;
use crate::{Array, Value, Vm};

impl Generator {
    pub(super) fn delegate_to(&self, delegate: &Self) {
        self.0.slot(DELEGATION).set(Array::from_iter([Value::from(&delegate.0)]).into());
    }

    /// Looks at its path, which is empty unless it delegates to a generator.
    #[inline]
    fn with_path<T>(&self, look: impl FnOnce(&[Value]) -> T) -> T {
        look(self.0.slot(DELEGATION).peek().as_array().and_then(Array::as_slice).unwrap_or_default())
    }

    fn change_path<T>(&self, change: impl FnOnce(&mut Array) -> T) -> Option<T> {
        self.0.slot(DELEGATION).update(|path| path.as_array_mut().map(change))
    }

    #[inline]
    fn on_path(entry: &Value) -> Option<Self> {
        entry.as_object().cloned().map(Self)
    }

    /// The generator that its own `yield from` names.
    #[inline]
    pub(super) fn delegate(&self) -> Option<Self> {
        self.with_path(|path| Self::on_path(path.first()?))
    }

    /// Whether it has yet to hear that its delegate has ended.
    pub(super) fn is_stalled(&self) -> bool {
        self.has_saved_frame() && self.delegate().is_some_and(|delegate| delegate.is_finished())
    }

    /// The last on its path that hasn't ended. It forgets those that have, but for its own delegate.
    #[inline(always)]
    pub(super) fn last_unfinished(&self) -> Option<Self> {
        loop {
            let (last, length) = self.with_path(|path| Some((Self::on_path(path.last()?)?, path.len())))?;
            if !last.is_finished() {
                return Some(last);
            }
            if length == 1 {
                return None;
            }
            self.change_path(Array::pop);
        }
    }

    /// The generator that goes on when this one is resumed, if that is another.
    #[inline]
    pub(crate) fn active_delegate(&self) -> Option<Self> {
        let mut last = self.last_unfinished()?;
        while let Some(next) = last.delegate().filter(|next| !next.is_finished()) {
            // If each link of a chain kept a whole path, they would take quadratic room.
            if last.has_saved_frame() && last.with_path(<[Value]>::len) > 1 {
                last.delegate_to(&next);
            }
            self.change_path(|path| path.push(Value::from(&next.0)));
            last = next;
        }
        Some(last)
    }

    /// The innermost generator that it delegates to, which may have ended, or itself.
    #[inline]
    pub fn leaf(&self) -> Self {
        let active = self.active_delegate().unwrap_or_else(|| self.clone());
        active.delegate().unwrap_or(active)
    }

    /// Yields the next element of the array that it delegates to, if there is one.
    pub(super) fn publish_next_of(&self, array: &Array) -> Option<()> {
        let position = array.position_from(self.0.slot(DELEGATION).peek().as_int()? as u32)?;
        let (key, value) = array.entry_at(position)?;
        self.0.slot(DELEGATION).init((position + 1).into());
        self.publish(key.into(), value.read());
        Some(())
    }

    /// Does all that resuming it would, without any frame, if its chain ends in an array that has more elements.
    /// `delegate` is its [active one](Self::active_delegate).
    #[inline]
    pub(super) fn advance_in_array(&self, delegate: Option<&Self>) -> bool {
        let active = delegate.unwrap_or(self);
        if active.0.slot(DELEGATION).peek().as_int().is_none() || !self.has_saved_frame() {
            return false;
        }
        let operand = active.has_saved_frame().then(|| active.0.slot_value(active.0.slot_count() - 1));
        let has_advanced = operand.and_then(|operand| active.publish_next_of(operand.as_array()?)).is_some();
        if has_advanced {
            self.set_state(State::Suspended);
            active.set_state(State::Suspended);
        }
        has_advanced
    }

    /// Called when unwinding has reached this generator's frame. If that came from the end of its path, the one before
    /// on the path must see it first: this restores that one's frame, and gives true.
    pub(crate) fn restore_skipped(&self, vm: &mut Vm) -> bool {
        let skipped = self.last_unfinished().filter(|last| last.is_stalled() && self.state() != State::Closing);
        match &skipped {
            Some(skipped) => _ = skipped.restore(vm),
            None => self.0.slot(DELEGATION).set(Value::NULL),
        }
        skipped.is_some()
    }

    /// The saved frames that lie between this running generator and the one that runs for it, innermost first.
    pub(crate) fn skipped_activations<'a>(&self, vm: &'a Vm) -> Vec<Activation<'a>> {
        let path: Vec<Self> = self.with_path(|path| path.iter().filter_map(Self::on_path).collect());
        let skipped = path.iter().position(|generator| !generator.has_saved_frame()).unwrap_or(0);
        path[..skipped].iter().rev().map(|generator| generator.saved_activation(vm)).collect()
    }

    /// Its saved frame and those of the generators that it delegates to, innermost first.
    pub fn activations<'a>(&self, vm: &'a Vm) -> Vec<Activation<'a>> {
        let chain = std::iter::successors(Some(self.clone()), Self::delegate).take_while(Self::has_saved_frame);
        let mut activations: Vec<_> = chain.map(|generator| generator.saved_activation(vm)).collect();
        activations.reverse();
        activations
    }
}
