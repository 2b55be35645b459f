//! The drivers, as the prelude uses them. Each function takes the object that owns a connection or a statement.

use std::any::Any;

use howdah_runtime::class::Behavior;
use howdah_runtime::object::Access;

use crate::common::*;
use crate::drivers::mysql::client::MySql;
use crate::drivers::sqlite::connection::Sqlite;
use crate::drivers::{Binding, Database, Statement, postgres, text_option};

#[behavior(
    "PDO",
    "PDOStatement",
    "PDORow",
    "SQLite3",
    "SQLite3Stmt",
    "SQLite3Result",
    "mysqli",
    "mysqli_stmt",
    "mysqli_result"
)]
pub const UNCLONEABLE: Behavior = Behavior { is_uncloneable: true, ..Behavior::PLAIN };

struct Connected(Rc<dyn Database>);

struct Prepared(Rc<dyn Statement>);

struct Closed;

impl Native for Connected {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        self.0.trace(visit);
    }
}

impl Native for Prepared {}

impl Native for Closed {}

fn unusable(vm: &mut Vm, owner: &Object) -> Thrown {
    let class = vm.class_of(owner).clone();
    let is_closed = owner.native::<Closed>().is_some();
    vm.error(match class.lineage().last().map(ToString::to_string).unwrap_or_default() {
        root if root.starts_with("SQLite3") => {
            format!("The {root} object has not been correctly initialised or is already closed")
        }
        root if root.starts_with("PDO") => format!("{class} object is uninitialized"),
        _ if is_closed => format!("{class} object is already closed"),
        _ => format!("{class} object is not fully initialized"),
    })
}

fn database(vm: &mut Vm, owner: &Object) -> Result<Rc<dyn Database>> {
    owner.native::<Connected>().map(|connected| connected.0.clone()).ok_or_else(|| unusable(vm, owner))
}

pub fn database_as<T: Database>(vm: &mut Vm, owner: &Object) -> Result<Rc<T>> {
    (database(vm, owner)? as Rc<dyn Any>)
        .downcast()
        .map_err(|_| vm.error("The connection is to another kind of database"))
}

fn statement(vm: &mut Vm, owner: &Object) -> Result<Rc<dyn Statement>> {
    owner.native::<Prepared>().map(|prepared| prepared.0.clone()).ok_or_else(|| unusable(vm, owner))
}

#[builtin("Howdah\\db_connect")]
fn connect(vm: &mut Vm, owner: &Object, driver: &[u8], options: &Array) -> Result<()> {
    let database: Rc<dyn Database> = match driver {
        b"mysql" => Rc::new(MySql::connect(vm, options)?),
        b"pgsql" => Rc::new(postgres::client::connect(vm, options)?),
        _ => {
            let flags = options.get_named("flags").and_then(Value::as_int).unwrap_or(0);
            Rc::new(Sqlite::open(vm, &text_option(options, "path").unwrap_or_default(), flags)?)
        }
    };
    owner.set_native(Rc::new(Connected(database)));
    Ok(())
}

/// Lets go of a connection or a statement.
#[builtin("Howdah\\db_close")]
fn close(owner: &Object) {
    owner.set_native(Rc::new(Closed));
}

#[builtin("Howdah\\db_is_open")]
fn is_open(owner: &Object) -> bool {
    owner.native::<Connected>().is_some() || owner.native::<Prepared>().is_some()
}

#[builtin("Howdah\\db_execute")]
fn execute(vm: &mut Vm, owner: &Object, sql: &[u8]) -> Result<i64> {
    database(vm, owner)?.execute(vm, sql)
}

#[builtin("Howdah\\db_quote")]
fn quote(vm: &mut Vm, owner: &Object, text: &[u8], #[default(false)] is_binary: bool) -> Result<Vec<u8>> {
    vm.reserve(text.len(), 2)?;
    Ok(database(vm, owner)?.quote(text, is_binary))
}

/// A fact about a connection or a statement.
#[builtin("Howdah\\db_fact")]
fn fact(vm: &mut Vm, owner: &Object, name: &[u8]) -> Result<Value> {
    match owner.native::<Prepared>() {
        Some(prepared) => Ok(prepared.0.fact(name)),
        None => Ok(database(vm, owner)?.fact(name)),
    }
}

/// `binding` names a [`Binding`].
#[builtin("Howdah\\db_prepare")]
fn prepare(vm: &mut Vm, owner: &Object, connection: &Object, sql: &[u8], binding: &[u8]) -> Result<()> {
    let binding = match binding {
        b"client" => Binding::Client,
        b"server" => Binding::Server,
        b"verbatim" => Binding::Verbatim,
        b"typed" => Binding::NothingTyped,
        _ => Binding::Nothing,
    };
    let statement = database(vm, connection)?.prepare(vm, sql, binding)?;
    owner.set_native(Rc::new(Prepared(statement)));
    Ok(())
}

#[builtin("Howdah\\db_run")]
fn run(vm: &mut Vm, owner: &Object, parameters: &Array) -> Result<()> {
    statement(vm, owner)?.execute(vm, parameters)
}

#[builtin("Howdah\\db_bind")]
fn bind(vm: &mut Vm, owner: &Object, parameters: &Array) -> Result<()> {
    statement(vm, owner).map(|statement| statement.bind_only(parameters))
}

#[builtin("Howdah\\db_fetch")]
fn fetch(vm: &mut Vm, owner: &Object) -> Result<Nullable<Array>> {
    statement(vm, owner)?.fetch(vm).map(Nullable)
}

#[builtin("Howdah\\db_columns")]
fn columns(vm: &mut Vm, owner: &Object) -> Result<Array> {
    statement(vm, owner).map(|statement| statement.columns())
}

#[builtin("Howdah\\db_column")]
fn column(vm: &mut Vm, owner: &Object, position: i64) -> Result<Value> {
    statement(vm, owner).map(|statement| statement.column(position))
}

#[builtin("Howdah\\db_column_names")]
fn column_names(vm: &mut Vm, owner: &Object) -> Result<Array> {
    statement(vm, owner).map(|statement| statement.column_names())
}

#[builtin("Howdah\\db_reset")]
fn reset(vm: &mut Vm, owner: &Object) -> Result<()> {
    statement(vm, owner).map(|statement| statement.reset())
}

#[builtin("Howdah\\db_next_result")]
fn next_result(vm: &mut Vm, owner: &Object) -> Result<bool> {
    statement(vm, owner)?.next_result(vm)
}

/// Assigns to an object's properties as its own class would, and then converts as a built-in does.
#[builtin("Howdah\\db_fill")]
fn fill(vm: &mut Vm, object: &Object, row: &Array) -> Result<()> {
    let access = Access::from_scope(Some(object.class_id()));
    for (name, value) in row {
        let assigning = vm.set_prop(object, &name.to_str(), value.read(), &access)?;
        vm.finish(assigning)?;
    }
    Ok(())
}

/// Runs an object's constructor, if it has one, whatever its visibility.
#[builtin("Howdah\\db_construct")]
fn construct(vm: &mut Vm, object: &Object, args: &Array) -> Result<Step> {
    let constructor = vm.class_of(object).method(b"__construct").map(|method| Callable::method(method, object));
    constructor.map_or(Ok(Step::done(())), |constructor| Step::call_with_array(vm, constructor, args))
}

/// Sets an exception's code, which for PDO is text.
#[builtin("Howdah\\db_set_code")]
fn set_code(vm: &mut Vm, exception: &Object, code: &Value) {
    vm.set_exception_field(exception, "code", code.clone());
}
