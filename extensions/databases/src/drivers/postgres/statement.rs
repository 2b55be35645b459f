//! A statement. Each run sends its text with its parameters, in one exchange.

use std::cell::RefCell;

use bytes::BytesMut;
use postgres_protocol::IsNull;
use postgres_protocol::message::frontend;

use super::client::{Outcome, Postgres};
use crate::common::*;
use crate::drivers::placeholders::{Dialect, Template};
use crate::drivers::{Binding, Database, Statement, as_binary};

pub struct Query {
    client: Rc<Postgres>,
    template: Template,
    binding: Binding,
    outcome: RefCell<Outcome>,
}

/// A parameter's bytes, and whether they are binary. `None` is null.
type Argument = Option<(Str, bool)>;

fn argument_of(vm: &mut Vm, value: &Value) -> Result<Argument> {
    Ok(match (value.view(), as_binary(value)) {
        (_, Some(bytes)) => Some((bytes.clone(), true)),
        (View::Null, _) => None,
        (View::Bool(bool), _) => Some((if bool { "t" } else { "f" }.into(), false)),
        _ => Some((vm.to_str(value)?, false)),
    })
}

fn write_execution(sql: &str, arguments: &[Argument], messages: &mut BytesMut) -> Option<()> {
    let formats = arguments.iter().map(|argument| argument.as_ref().is_some_and(|(_, is_binary)| *is_binary).into());
    let write = |argument: &Argument, buffer: &mut BytesMut| {
        argument.iter().for_each(|(bytes, _)| buffer.extend_from_slice(bytes));
        Ok(if argument.is_some() { IsNull::No } else { IsNull::Yes })
    };
    frontend::parse("", sql, [], messages).ok()?;
    frontend::bind("", "", formats, arguments, write, [], messages).ok()?;
    frontend::describe(b'P', "", messages).ok()?;
    frontend::execute("", 0, messages).ok()?;
    frontend::sync(messages);
    Some(())
}

impl Query {
    pub fn prepare(vm: &mut Vm, client: Rc<Postgres>, sql: &[u8], binding: Binding) -> Result<Self> {
        Ok(Self {
            client,
            template: Template::parse(vm, sql, Dialect::Postgres)?,
            binding,
            outcome: RefCell::default(),
        })
    }

    fn literal(&self, value: &Value, argument: &Argument) -> Vec<u8> {
        match (value.as_int(), argument) {
            // Its sign must not join a minus before it, and start a comment.
            (Some(int), _) => format!(" {int}").into(),
            (_, Some((bytes, is_binary))) => self.client.quote(bytes, *is_binary),
            (_, None) => b"NULL".into(),
        }
    }
}

impl Statement for Query {
    fn execute(&self, vm: &mut Vm, parameters: &Array) -> Result<()> {
        self.outcome.take();
        let values = self.template.arguments(vm, parameters, false)?;
        let arguments = values.iter().map(|value| argument_of(vm, value)).collect::<Result<Vec<_>>>()?;
        let outcome = if self.binding == Binding::Client {
            let sql = self.template.fill(|position| Ok(self.literal(&values[position], &arguments[position])))?;
            self.client.run_text(vm, &sql)?
        } else {
            let sql = self.template.fill(|position| Ok(format!("${}", position + 1).into()))?;
            self.client.run(vm, &sql, |sql, messages| write_execution(sql, &arguments, messages))?
        };
        self.outcome.replace(outcome);
        Ok(())
    }

    fn fetch(&self, _: &mut Vm) -> Result<Option<Array>> {
        Ok(self.outcome.borrow_mut().rows.pop_front())
    }

    fn columns(&self) -> Array {
        self.outcome.borrow().columns.clone()
    }

    fn fact(&self, name: &[u8]) -> Value {
        if name == b"changes" { self.outcome.borrow().changes.into() } else { Value::NULL }
    }

    fn reset(&self) {
        self.outcome.borrow_mut().rows.clear();
    }
}
