//! Counting the database queries that each line sends.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::heap::Addr;
use crate::{FuncId, Value, Vm};

/// Only so much of a query is looked at.
const MAX_BYTES: usize = 400;
/// Queries of further shapes go uncounted.
const MAX_SHAPES: usize = 5000;

/// What a built-in does with SQL. All database extensions reach their drivers through these three.
#[derive(Clone, Copy)]
pub(super) enum Role {
    /// Takes a connection and SQL.
    Executes,
    /// Takes a statement, a connection and SQL.
    Prepares,
    /// Takes a statement.
    Runs,
}

impl Role {
    pub fn of(builtin: &str) -> Option<Self> {
        match builtin {
            "Howdah\\db_execute" => Some(Self::Executes),
            "Howdah\\db_prepare" => Some(Self::Prepares),
            "Howdah\\db_run" => Some(Self::Runs),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct QueryKey {
    pub topic: u32,
    pub func: FuncId,
    pub line: u32,
    /// An index into [`Queries::shapes`].
    pub shape: usize,
}

#[derive(Default)]
pub struct Queries {
    /// SQL without its strings and numbers.
    pub shapes: IndexSet<Vec<u8>>,
    pub counts: FxHashMap<QueryKey, u64>,
    /// The shape that each statement was prepared with, by its object's address.
    statements: FxHashMap<Addr, Option<usize>>,
}

impl Queries {
    pub(super) fn forget_statements(&mut self) {
        self.statements.clear();
    }

    fn shape_of(&mut self, sql: &Value) -> Option<usize> {
        let shape = shape(sql.as_str()?);
        if self.shapes.len() < MAX_SHAPES {
            return Some(self.shapes.insert_full(shape).0);
        }
        self.shapes.get_index_of(&shape)
    }
}

/// Puts a `?` for each string and number, so that a trace holds no data, and like queries count together.
fn shape(sql: &[u8]) -> Vec<u8> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut shape = Vec::with_capacity(sql.len().min(MAX_BYTES));
    let mut bytes = sql.iter().copied().take(MAX_BYTES).peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\'' | b'"' => {
                while let Some(inner) = bytes.next() {
                    let is_doubled = inner == byte && bytes.peek() == Some(&byte);
                    if inner == b'\\' || is_doubled {
                        bytes.next();
                    } else if inner == byte {
                        break;
                    }
                }
                shape.push(b'?');
            }
            b'0'..=b'9' if !shape.last().is_some_and(is_word) => {
                while bytes.next_if(|next| is_word(next) || *next == b'.').is_some() {}
                shape.push(b'?');
            }
            _ if byte.is_ascii_whitespace() => {
                if shape.last().is_some_and(|&last| last != b' ') {
                    shape.push(b' ');
                }
            }
            _ => shape.push(byte),
        }
    }
    shape
}

impl Vm {
    #[cold]
    pub(super) fn note_query(&mut self, role: Role, args: &[Value]) -> Option<()> {
        let asker = self.activations().find(|it| !it.func.is_internal() && !it.func.is_transient)?;
        let (func, line) = (asker.func.id, asker.place()?.1);
        let sampler = self.program.sampler.as_mut()?;
        let owner = args.first()?.payload() as Addr;
        let shape = match role {
            Role::Executes => sampler.queries.shape_of(args.get(1)?)?,
            Role::Runs => (*sampler.queries.statements.get(&owner)?)?,
            Role::Prepares => {
                let shape = sampler.queries.shape_of(args.get(2)?);
                sampler.queries.statements.insert(owner, shape);
                return None;
            }
        };
        *sampler.queries.counts.entry(QueryKey { topic: sampler.topic, func, line, shape }).or_default() += 1;
        Some(())
    }
}
