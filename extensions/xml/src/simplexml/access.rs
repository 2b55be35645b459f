//! Children as properties, and attributes and positions as offsets.

use howdah_runtime::class::Behavior;
use howdah_runtime::heap::ObjectFlags;
use howdah_runtime::object::PropRequest;

use super::selection::{Scope, Selection, own_text};
use crate::common::*;
use crate::libxml::parser::is_blank;
use crate::libxml::tree::{Kind, Name, Node};

#[behavior("SimpleXMLElement")]
pub const ELEMENT: Behavior = Behavior {
    intercept: Some(intercept),
    properties: Some(properties),
    refresh: Some(|vm, object| properties(vm, object).map(|shown| object.update_dynamic_props(|props| *props = shown))),
    compare: Some(|_, left, right| {
        let first = |object: &Object| object.native::<Selection>().and_then(|selection| selection.first());
        Ok((first(left) != first(right)).into())
    }),
    finish_clone: Some(|_, copy, _| {
        copy.mark(ObjectFlags::SCALAR, true);
        Ok(())
    }),
    ..Behavior::PLAIN
};

/// What a property or an offset asks for.
enum Wanted {
    Child(String),
    Attribute(String),
    Position(usize),
    /// `$element[]`
    End,
}

impl Wanted {
    fn of_offset(vm: &mut Vm, offset: &Value) -> Result<Self> {
        Ok(match offset.view() {
            View::Null => Self::End,
            View::Int(position) => Self::Position(position.try_into().unwrap_or(usize::MAX)),
            _ => Self::Attribute(vm.to_str(offset)?.to_string()),
        })
    }

    fn matches(&self, selection: &Selection) -> Vec<Node> {
        match (self, &selection.scope) {
            (Self::Child(name), _) => {
                selection.holder().iter().flat_map(|holder| selection.children_of(holder, name)).collect()
            }
            (Self::Attribute(name), scope) => {
                let element = if *scope == Scope::Children { selection.first() } else { selection.holder() };
                element
                    .iter()
                    .flat_map(|element| selection.attributes_of(element))
                    .filter(|it| it.name.borrow().local == *name)
                    .collect()
            }
            (Self::Position(position), Scope::Itself) => {
                Vec::from_iter((*position == 0).then(|| selection.node.clone()))
            }
            (Self::Position(position), _) => Vec::from_iter(selection.members().nth(*position)),
            (Self::End, _) => Vec::new(),
        }
    }

    /// Makes what isn't there yet.
    fn create(&self, vm: &mut Vm, selection: &Selection) -> Result<Node> {
        let add = |parent: &Node, local: &str| {
            let child = parent.make(Kind::Element, Name { local: local.into(), ..parent.name.borrow().clone() }, "");
            parent.append(&child);
            child
        };
        let holder = || match &selection.scope {
            Scope::Named(name) => selection.first().unwrap_or_else(|| add(&selection.node, name)),
            _ => selection.node.clone(),
        };
        match (self, &selection.scope) {
            (Self::Child(name), _) if name.is_empty() => {
                Err(vm.throw("ValueError", "Cannot create element with an empty name"))
            }
            (Self::Attribute(name), _) if name.is_empty() => {
                Err(vm.throw("ValueError", "Cannot create attribute with an empty name"))
            }
            _ if !selection.node.is_element() => Err(vm.error("Cannot add to an attribute")),
            (Self::Child(name), _) => Ok(add(&holder(), name)),
            (Self::Attribute(name), _) => Ok(holder().set_attribute(Name::plain(name), "")),
            (_, Scope::Attributes) => Err(vm.error("Cannot append to an attribute list")),
            (_, Scope::Named(name)) => {
                if let (Self::Position(position), count) = (self, selection.members().count())
                    && *position > count
                {
                    vm.warn(format!(
                        "main(): Cannot add element {name} number {position} when only {count} such elements exist"
                    ))?;
                }
                Ok(add(&selection.node, name))
            }
            _ => match selection.first().and_then(|first| Some((first.parent().filter(Node::is_element)?, first))) {
                Some((parent, first)) => Ok(add(&parent, &first.name.borrow().local.clone())),
                None => Err(vm.throw("ValueError", "Cannot append to an attribute list")),
            },
        }
    }

    fn assign(&self, vm: &mut Vm, selection: &Selection, value: &Value) -> Result<()> {
        if matches!(value.tag(), Tag::Array | Tag::Resource)
            || value.as_object().is_some_and(|it| it.native::<Selection>().is_none())
        {
            let place = if matches!(self, Self::Attribute(_)) { "attributes" } else { "properties" };
            return Err(vm.type_error(format!(
                "It's not possible to assign a complex type to {place}, {} given",
                vm.type_name(value)
            )));
        }
        let text = vm.to_str(value)?.to_string();
        match &self.matches(selection)[..] {
            [] => self.create(vm, selection)?.set_text(&text),
            [only] => only.set_text(&text),
            _ => vm.warn("main(): Cannot assign to an array of nodes (duplicate subnodes or attr detected)")?,
        }
        Ok(())
    }

    fn is_set(&self, selection: &Selection, checks_empty: bool) -> bool {
        let is_empty = |node: &Node| node.elements().next().is_none() && matches!(&*own_text(node), "" | "0");
        self.matches(selection).first().is_some_and(|node| !(checks_empty && is_empty(node)))
    }

    fn get(&self, vm: &mut Vm, object: &Object, selection: &Selection) -> Result<Value> {
        let found = match self {
            Self::Child(name) => selection
                .holder()
                .map(|holder| Selection::new(&holder, Scope::Named(name.clone()), selection.filter.clone())),
            _ => self.matches(selection).first().map(|node| selection.single(node)),
        };
        found.map_or(Ok(Value::NULL), |found| found.into_object(vm, object))
    }
}

fn intercept(vm: &mut Vm, object: &Object, name: &Str, request: PropRequest<'_>) -> Result<Option<Step>> {
    let selection = Selection::of(vm, object)?;
    let wanted = if selection.scope == Scope::Attributes {
        Wanted::Attribute(name.to_string())
    } else {
        Wanted::Child(name.to_string())
    };
    Ok(Some(Step::Done(match request {
        PropRequest::Get { quiet: true } if !wanted.is_set(&selection, false) => Value::NULL,
        PropRequest::Get { .. } => wanted.get(vm, object, &selection)?,
        PropRequest::Reach => {
            // What is about to be changed must have somewhere to be.
            if let (Scope::Named(_), None) = (&selection.scope, selection.holder()) {
                Wanted::End.create(vm, &selection)?;
            }
            wanted.get(vm, object, &selection)?
        }
        PropRequest::Set(value) => wanted.assign(vm, &selection, value).map(|()| value.clone())?,
        PropRequest::Modify => Value::TRUE,
        PropRequest::Exists => wanted.is_set(&selection, false).into(),
        PropRequest::Isset { check_empty } => wanted.is_set(&selection, check_empty).into(),
        PropRequest::Unset => {
            wanted.matches(&selection).iter().for_each(Node::detach);
            Value::NULL
        }
    })))
}

#[builtin("SimpleXMLElement::offsetGet")]
fn offset_get(vm: &mut Vm, this: &Object, offset: &Value) -> Result<Value> {
    let selection = Selection::of(vm, this)?;
    Wanted::of_offset(vm, offset)?.get(vm, this, &selection)
}

/// `$element[offset]`, where that is about to be changed. An element that isn't there is made.
#[builtin("SimpleXMLElement::__·offsetreference")]
fn offset_reference(vm: &mut Vm, this: &Object, offset: &Value) -> Result<Value> {
    let (selection, wanted) = (Selection::of(vm, this)?, Wanted::of_offset(vm, offset)?);
    if matches!(wanted, Wanted::Attribute(_)) || wanted.is_set(&selection, false) {
        return wanted.get(vm, this, &selection);
    }
    selection.single(&wanted.create(vm, &selection)?).into_object(vm, this)
}

#[builtin("SimpleXMLElement::offsetSet")]
fn offset_set(vm: &mut Vm, this: &Object, offset: &Value, value: &Value) -> Result<()> {
    let selection = Selection::of(vm, this)?;
    Wanted::of_offset(vm, offset)?.assign(vm, &selection, value)
}

#[builtin("SimpleXMLElement::offsetExists")]
fn offset_exists(vm: &mut Vm, this: &Object, offset: &Value) -> Result<bool> {
    let selection = Selection::of(vm, this)?;
    Ok(Wanted::of_offset(vm, offset)?.is_set(&selection, false))
}

#[builtin("SimpleXMLElement::offsetUnset")]
fn offset_unset(vm: &mut Vm, this: &Object, offset: &Value) -> Result<()> {
    let selection = Selection::of(vm, this)?;
    Wanted::of_offset(vm, offset)?.matches(&selection).iter().for_each(Node::detach);
    Ok(())
}

/// A child as a listing shows it: its text if it starts with some, and otherwise an object.
fn shown(vm: &mut Vm, object: &Object, selection: &Selection, child: &Node) -> Result<Value> {
    match child.first() {
        Some(first) if first.kind == Kind::Text && !is_blank(&first.value()) => Ok(own_text(child).into()),
        _ => selection.single(child).into_object(vm, object),
    }
}

fn add_child(props: &mut Array, name: &str, value: Value) {
    props.update(&Str::from(name), |entry| match entry.as_array_mut() {
        Some(values) => values.push(value),
        None => *entry = if entry.is_null() || entry.is_uninit() { value } else { list![entry.clone(), value].into() },
    });
}

fn properties(vm: &mut Vm, object: &Object) -> Result<Array> {
    let mut props = Array::new();
    let Some((selection, holder)) = object.native::<Selection>().and_then(|it| Some((it.clone(), it.holder()?))) else {
        return Ok(props);
    };
    let attributes: Array = selection
        .attributes_of(&holder)
        .map(|it| (KeyBuf::Str(it.name.borrow().local.clone().into()), it.text().into()))
        .collect();
    if !attributes.is_empty() {
        props.insert_named("@attributes", attributes);
    }
    let is_only_text = holder.first().is_some_and(|first| first.first().is_none() && first.next().is_none());
    match &selection.scope {
        Scope::Attributes => {}
        _ if holder.kind == Kind::Attribute => props.push(holder.text()),
        // Several elements that hold only text are listed themselves.
        Scope::Named(_)
            if is_only_text && holder.next().is_some() && selection.node.first() != selection.node.last() =>
        {
            for member in selection.members() {
                props.push(shown(vm, object, &selection, &member)?);
            }
        }
        _ => {
            for child in holder.children() {
                vm.pace(1)?;
                match child.kind {
                    Kind::Text if is_only_text && !is_blank(&child.value()) && selection.scope != Scope::Children => {
                        props.push(child.text())
                    }
                    Kind::Text | Kind::Cdata => {}
                    Kind::Element if !selection.filter.passes(&child) => {}
                    Kind::Comment => add_child(&mut props, "comment", shown(vm, object, &selection, &child)?),
                    _ => add_child(&mut props, &child.name.borrow().local, shown(vm, object, &selection, &child)?),
                }
            }
        }
    }
    Ok(props)
}
