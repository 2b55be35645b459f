//! Putting a request together from a web server's records, within limits. Nothing here does any input or output.

use std::io;

use super::record::{Kind, Pairs, Record, malformed, parse_pairs, put_record, put_short_pair};
use crate::body_limit::body_limit;

const RESPONDER: u16 = 1;
const KEEP_CONNECTION: u8 = 1;

/// The ways in which a request can end.
const REQUEST_COMPLETE: u8 = 0;
const CANNOT_MULTIPLEX: u8 = 1;
const UNKNOWN_ROLE: u8 = 3;

/// The most that a request's parameters may take together. They include its headers.
const MAX_PARAMS: usize = 1 << 20;

#[derive(Debug, Default)]
pub struct Request {
    pub id: u16,
    pub keeps_connection: bool,
    /// As they came, for the worker.
    pub params: Vec<u8>,
    /// The same, once all have come.
    pairs: Option<Pairs>,
    pub body: Vec<u8>,
    /// The body of such a request is thrown away as it comes.
    pub is_too_large: bool,
}

impl Request {
    /// A parameter's last value. A missing one is empty.
    pub fn param(&self, name: &str) -> &[u8] {
        let found = self.pairs.iter().flatten().rfind(|(other, _)| other == name.as_bytes());
        found.map_or(&[], |(_, value)| value)
    }

    fn add_to_body(&mut self, more: &[u8], max_post_size: Option<u64>) {
        let limit = body_limit(max_post_size);
        if (self.body.len() + more.len()) as u64 > limit {
            self.body = Vec::new();
            self.is_too_large = true;
        }
        if !self.is_too_large {
            self.body.extend_from_slice(more);
        }
    }
}

/// What a record calls for.
#[derive(Debug)]
pub enum Step {
    ReadOn,
    /// To send these records, and then read on.
    Reply(Vec<u8>),
    /// To send these records, and then close the connection.
    Close(Vec<u8>),
    Run(Request),
}

/// Appends the record that ends a request.
pub fn put_end(out: &mut Vec<u8>, request: u16) {
    put_end_with(out, request, REQUEST_COMPLETE);
}

fn put_end_with(out: &mut Vec<u8>, request: u16, status: u8) {
    put_record(out, Kind::END_REQUEST, request, &[0, 0, 0, 0, status, 0, 0, 0]);
}

/// One connection's requests, which come one at a time.
#[derive(Default)]
pub struct Intake {
    pub max_connections: usize,
    pub max_post_size: Option<u64>,
    pub current: Option<Request>,
}

impl Intake {
    pub fn take(&mut self, record: Record) -> io::Result<Step> {
        if record.request == 0 {
            return self.manage(&record).map(Step::Reply);
        }
        if record.kind == Kind::BEGIN_REQUEST {
            return self.begin(&record);
        }
        // The specification has records for any other request ignored.
        let Some(mut request) = self.current.take_if(|request| request.id == record.request) else {
            return Ok(Step::ReadOn);
        };
        match (record.kind, request.pairs.is_some()) {
            (Kind::ABORT_REQUEST, _) => return Ok(refuse(request.id, REQUEST_COMPLETE, request.keeps_connection)),
            (Kind::PARAMS, false) if record.content.is_empty() => request.pairs = Some(parse_pairs(&request.params)?),
            (Kind::PARAMS, false) if request.params.len() + record.content.len() > MAX_PARAMS => {
                return Err(malformed("its parameters take more than 1 MiB"));
            }
            (Kind::PARAMS, false) => request.params.extend(record.content),
            (Kind::STDIN, true) if record.content.is_empty() => return Ok(Step::Run(request)),
            (Kind::STDIN, true) => request.add_to_body(&record.content, self.max_post_size),
            _ => return Err(malformed("a record is out of order")),
        }
        self.current = Some(request);
        Ok(Step::ReadOn)
    }

    fn begin(&mut self, record: &Record) -> io::Result<Step> {
        let &[role_high, role_low, flags, ..] = &record.content[..] else {
            return Err(malformed("its first record is cut short"));
        };
        let keeps_connection = flags & KEEP_CONNECTION != 0;
        match &self.current {
            Some(current) if current.id == record.request => Err(malformed("it begins twice")),
            Some(_) => Ok(refuse(record.request, CANNOT_MULTIPLEX, true)),
            None if u16::from_be_bytes([role_high, role_low]) != RESPONDER => {
                Ok(refuse(record.request, UNKNOWN_ROLE, keeps_connection))
            }
            None => {
                self.current = Some(Request { id: record.request, keeps_connection, ..Request::default() });
                Ok(Step::ReadOn)
            }
        }
    }

    /// Answers a record that is about no request.
    fn manage(&self, record: &Record) -> io::Result<Vec<u8>> {
        let mut reply = Vec::new();
        if record.kind != Kind::GET_VALUES {
            put_record(&mut reply, Kind::UNKNOWN_TYPE, 0, &[record.kind.0, 0, 0, 0, 0, 0, 0, 0]);
            return Ok(reply);
        }
        let asked = parse_pairs(&record.content)?;
        let most = self.max_connections.to_string();
        let mut values = Vec::new();
        for (name, value) in [("FCGI_MAX_CONNS", &*most), ("FCGI_MAX_REQS", &most), ("FCGI_MPXS_CONNS", "0")] {
            if asked.iter().any(|(wanted, _)| wanted == name.as_bytes()) {
                put_short_pair(&mut values, name, value);
            }
        }
        put_record(&mut reply, Kind::GET_VALUES_RESULT, 0, &values);
        Ok(reply)
    }
}

fn refuse(request: u16, status: u8, keeps_connection: bool) -> Step {
    let mut reply = Vec::new();
    put_end_with(&mut reply, request, status);
    if keeps_connection { Step::Reply(reply) } else { Step::Close(reply) }
}
