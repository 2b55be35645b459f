//! `serialize`.

use howdah_runtime::Class;
use rustc_hash::FxHashMap;

use crate::common::*;

pub const INCOMPLETE_CLASS: &str = "__PHP_Incomplete_Class";
pub const INCOMPLETE_NAME: &str = "__PHP_Incomplete_Class_Name";

/// The built-in classes, with their subclasses, whose state can't be written down.
const UNSERIALIZABLE: &str = "Closure Generator Fiber WeakReference WeakMap Reflector ReflectionType \
    ReflectionGenerator ReflectionReference ReflectionFiber SensitiveParameterValue SplFileInfo Directory \
    InternalIterator PDO PDOStatement PDORow SQLite3 SQLite3Stmt SQLite3Result SimpleXMLElement DOMXPath XMLParser \
    finfo DeflateContext InflateContext OpenSSLAsymmetricKey OpenSSLCertificate Random\\Engine\\Secure";

pub fn refuse_unserializable(vm: &mut Vm, class: &Class, action: &str) -> Result<()> {
    let is_built_in = class.lineage().any(|class| class.decl.is_prelude);
    let is_listed = || {
        UNSERIALIZABLE
            .split(' ')
            .filter_map(|name| vm.declared_class(name.as_bytes()))
            .any(|listed| class.is_a(listed.id))
    };
    if class.name.contains(&0) || is_built_in && is_listed() {
        return Err(vm.throw("Exception", format!("{action} of '{class}' is not allowed")));
    }
    Ok(())
}

/// The numbers of the values written so far, for pointing back at objects and references.
#[derive(Default)]
struct Numbering {
    count: usize,
    /// By address. Each value is held, so that its address isn't reused.
    known: FxHashMap<u64, (usize, Value)>,
}

/// The numbering that `Serializable::serialize` goes on with if it calls `serialize` itself.
#[derive(Default)]
struct Lent(Option<Numbering>);

struct Serializer {
    out: Vec<u8>,
    numbering: Numbering,
}

impl Serializer {
    fn text(&mut self, text: impl AsRef<str>) {
        self.out.extend_from_slice(text.as_ref().as_bytes());
    }

    fn number(&mut self, before: &str, number: i64, after: &str) {
        self.text(before);
        self.text(itoa::Buffer::new().format(number));
        self.text(after);
    }

    fn quoted(&mut self, kind: u8, bytes: &[u8], end: u8) {
        self.out.push(kind);
        self.number(":", bytes.len() as i64, ":\"");
        self.out.extend_from_slice(bytes);
        self.out.extend([b'"', end]);
    }

    fn value(&mut self, vm: &mut Vm, element: &Value) -> Result<()> {
        let is_reference = element.as_reference().is_some_and(|reference| reference.count() > 1);
        let value = element.read();
        let identity = if value.tag() == Tag::Object { Some(&value) } else { is_reference.then_some(element) };
        if let Some(&(number, _)) = identity.and_then(|identity| self.numbering.known.get(&identity.payload())) {
            self.numbering.count += usize::from(!is_reference);
            self.number(if is_reference { "R:" } else { "r:" }, number as i64, ";");
            return Ok(());
        }
        self.numbering.count += 1;
        if let Some(identity) = identity {
            self.numbering.known.insert(identity.payload(), (self.numbering.count, identity.clone()));
        }
        match value.view() {
            View::Null | View::Ref(_) => self.text("N;"),
            View::Bool(bool) => self.text(if bool { "b:1;" } else { "b:0;" }),
            View::Int(int) => self.number("i:", int, ";"),
            View::Float(float) => self.text(format!("d:{};", ops::float_to_str(float, vm.ini.serialize_precision))),
            View::Resource(_) => self.text("i:0;"),
            View::Str(text) => self.quoted(b's', text, b';'),
            View::Array(array) => {
                self.text("a:");
                self.members(vm, array)?;
            }
            View::Object(object) => self.object(vm, object)?,
        }
        Ok(())
    }

    fn members(&mut self, vm: &mut Vm, members: &Array) -> Result<()> {
        vm.check_native_stack()?;
        self.number("", members.len() as i64, ":{");
        for (key, value) in members {
            vm.pace_output(&self.out)?;
            match key {
                Key::Int(int) => self.number("i:", int, ";"),
                Key::Str(name) => self.quoted(b's', name, b';'),
            }
            self.value(vm, value)?;
        }
        self.text("}");
        Ok(())
    }

    fn object(&mut self, vm: &mut Vm, object: &Object) -> Result<()> {
        let class = vm.class_of(object).clone();
        refuse_unserializable(vm, &class, "Serialization")?;
        if class.is_enum() {
            self.quoted(b'E', &Str::concat(&[&class.name, b":", &vm.to_str(&object.slot_value(0))?]), b';');
            return Ok(());
        }
        let members = if class.method(b"__serialize").is_some() {
            let members = vm.call_method(object, "__serialize", [])?.into_array();
            Some(members.map_err(|_| vm.type_error(format!("{class}::__serialize() must return an array")))?)
        } else if vm.is_instance(object, "Serializable") {
            return self.custom(vm, object, &class);
        } else if class.method(b"__sleep").is_some() {
            chosen_props(vm, object, &class)?
        } else {
            Some(with_string_keys(stored_props(vm, object)?))
        };
        let Some(mut members) = members else {
            self.text("N;");
            return Ok(());
        };
        let original_name = (*class.name == *INCOMPLETE_CLASS.as_bytes())
            .then(|| members.remove(&Str::from(INCOMPLETE_NAME)))
            .flatten();
        self.quoted(b'O', original_name.as_ref().and_then(Value::as_str).unwrap_or(&class.name), b':');
        self.members(vm, &members)
    }

    fn custom(&mut self, vm: &mut Vm, object: &Object, class: &Class) -> Result<()> {
        vm.extension::<Lent>().0 = Some(std::mem::take(&mut self.numbering));
        let data = vm.call_method(object, "serialize", []);
        self.numbering = vm.extension::<Lent>().0.take().unwrap_or_default();
        match data?.view() {
            View::Str(data) => {
                self.quoted(b'C', &class.name, b':');
                self.out.extend([format!("{}:{{", data.len()).as_bytes(), data, b"}"].concat());
            }
            View::Null => {
                self.numbering.known.remove(&object.addr().into());
                self.text("N;");
            }
            _ => return Err(vm.throw("Exception", format!("{class}::serialize() must return a string or NULL"))),
        }
        Ok(())
    }
}

/// A lazy object is initialized first, unless it was told not to be.
fn stored_props(vm: &mut Vm, object: &Object) -> Result<Array> {
    if vm.lazy_state(object).is_some_and(|lazy| lazy.initializes_on_serialize) {
        vm.initialized(object)?;
    }
    Ok(vm.mangled_props(object))
}

fn with_string_keys(props: Array) -> Array {
    if props.keys().all(|key| matches!(key, Key::Str(_))) {
        return props;
    }
    props.iter().map(|(key, value)| (KeyBuf::Str(key.to_str()), value.clone())).collect()
}

/// The properties that `__sleep` names.
fn chosen_props(vm: &mut Vm, object: &Object, class: &Class) -> Result<Option<Array>> {
    let complaint = format!(
        "{class}::__sleep() should return an array only containing the names of instance-variables to serialize"
    );
    let Ok(names) = vm.call_method(object, "__sleep", [])?.into_array() else { return vm.fail_with(complaint) };
    let (props, mut chosen) = (stored_props(vm, object)?, Array::new());
    for name in names.values() {
        if name.tag() != Tag::Str {
            vm.warn_here(&complaint)?;
        }
        let name = vm.to_str(&name)?;
        let spellings =
            [name.clone(), Str::concat(&[b"\0", &class.name, b"\0", &name]), Str::concat(&[b"\0*\0", &name])];
        match spellings.iter().find_map(|key| Some((Key::Str(key), props.get(key)?))) {
            Some((key, _)) if chosen.contains_key(key) => {
                vm.warn_here(format!("\"{name}\" is returned from __sleep() multiple times"))?
            }
            Some((key, value)) => chosen.insert(key, value.clone()),
            None if class
                .props
                .get(name.as_bytes())
                .is_some_and(|prop| prop.type_check.is_some() && !prop.is_static()) => {}
            None => {
                vm.warn_here(format!("\"{name}\" returned as member variable from __sleep() but does not exist"))?
            }
        }
    }
    Ok(Some(chosen))
}

#[builtin]
fn serialize(vm: &mut Vm, value: &Value) -> Result<Vec<u8>> {
    let lent = vm.extension::<Lent>().0.take();
    let is_nested = lent.is_some();
    let mut serializer = Serializer { out: Vec::with_capacity(256), numbering: lent.unwrap_or_default() };
    let written = serializer.value(vm, value);
    vm.extension::<Lent>().0 = is_nested.then_some(serializer.numbering);
    written.map(|()| serializer.out)
}

/// Writes values one after another, each after its label. They share their objects and references.
pub fn serialize_series<'v>(vm: &mut Vm, labelled: impl IntoIterator<Item = (Vec<u8>, &'v Value)>) -> Result<Vec<u8>> {
    let mut serializer = Serializer { out: Vec::new(), numbering: Numbering::default() };
    for (label, value) in labelled {
        serializer.out.extend(label);
        serializer.value(vm, value)?;
    }
    Ok(serializer.out)
}
