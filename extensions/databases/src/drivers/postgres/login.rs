//! Reaching a server, and proving who we are.

use bytes::BytesMut;
use howdah_system::net::address::Address;
use howdah_system::net::connection::timeout_of;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256};
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;

use super::client::{FATAL, Failure, Postgres};
use crate::common::*;
use crate::drivers::wire::Wire;
use crate::drivers::{GENERAL, sql_error, text_option};

const CANNOT_CONNECT: &str = "08006";
const KNOWN_OPTIONS: &str = "host hostaddr port dbname user password sslmode sslrootcert sslcert sslkey \
    connect_timeout application_name options client_encoding gssencmode";

/// The options, each of which may also come from a variable of the environment.
struct Settings<'a> {
    options: &'a Array,
    /// How messages name the server.
    server: String,
}

impl Settings<'_> {
    fn get(&self, vm: &mut Vm, name: &str) -> Option<String> {
        let variable = if name == "dbname" { "PGDATABASE".into() } else { format!("PG{}", name.to_ascii_uppercase()) };
        let from_environment = || howdah_stdlib::engine::environment::variable(vm, variable.as_bytes()).map(Str::from);
        text_option(self.options, name).or_else(from_environment).map(|text| text.to_string())
    }

    fn refuse(&self, vm: &mut Vm, reason: impl std::fmt::Display) -> Thrown {
        sql_error(vm, CANNOT_CONNECT, FATAL, format!("connection to server {} failed: {reason}", self.server))
    }

    fn secure(&self, vm: &mut Vm, wire: &Wire, host: &str) -> Result<()> {
        let mode = self.get(vm, "sslmode").unwrap_or("prefer".into());
        if matches!(&*mode, "disable" | "allow") || host.is_empty() {
            return Ok(());
        }
        let (mut request, mut answer) = (BytesMut::new(), BytesMut::new());
        frontend::ssl_request(&mut request);
        wire.send(vm, &request)?;
        wire.receive(vm, &mut answer)?;
        match &answer[..] {
            b"N" if mode == "prefer" => return Ok(()),
            b"S" => {}
            _ => return Err(self.refuse(vm, "server does not support SSL, but SSL was required")),
        }
        let authority = self.get(vm, "sslrootcert");
        let options = record! {
            "verify_peer" => mode.starts_with("verify") || mode == "require" && authority.is_some(),
            "verify_peer_name" => mode == "verify-full", "cafile" => authority.filter(|file| file != "system"),
            "local_cert" => self.get(vm, "sslcert"), "local_pk" => self.get(vm, "sslkey"),
        };
        wire.secure(vm, host, options)?.map_err(|error| self.refuse(vm, format!("SSL error: {error}")))
    }

    fn authenticate(&self, vm: &mut Vm, client: &Postgres, user: &str) -> Result<()> {
        let password = self.get(vm, "password").unwrap_or_default();
        let mut scram = ScramSha256::new(password.as_bytes(), ChannelBinding::unsupported());
        // A server that has begun SCRAM must prove that it knows the password too.
        let mut awaits_proof = false;
        loop {
            let mut answer = BytesMut::new();
            let answered = match client.receive(vm)? {
                Message::ReadyForQuery(_) => return Ok(()),
                Message::ErrorResponse(body) => return Err(self.refuse(vm, Failure::of(body.fields()).message)),
                Message::AuthenticationOk if !awaits_proof => Ok(()),
                Message::BackendKeyData(body) => {
                    client.process.set(body.process_id());
                    continue;
                }
                Message::AuthenticationCleartextPassword => {
                    frontend::password_message(password.as_bytes(), &mut answer)
                }
                Message::AuthenticationMd5Password(body) => frontend::password_message(
                    md5_hash(user.as_bytes(), password.as_bytes(), body.salt()).as_bytes(),
                    &mut answer,
                ),
                Message::AuthenticationSasl(_) => {
                    awaits_proof = true;
                    frontend::sasl_initial_response(SCRAM_SHA_256, scram.message(), &mut answer)
                }
                Message::AuthenticationSaslContinue(body) => {
                    scram.update(body.data()).and_then(|()| frontend::sasl_response(scram.message(), &mut answer))
                }
                Message::AuthenticationSaslFinal(body) => scram.finish(body.data()).map(|()| awaits_proof = false),
                _ => Err(std::io::Error::other("authentication method not supported")),
            };
            answered.map_err(|error| self.refuse(vm, error))?;
            client.wire.send(vm, &answer)?;
        }
    }
}

pub fn connect(vm: &mut Vm, options: &Array) -> Result<Postgres> {
    if let Some(name) =
        options.keys().find(|name| !KNOWN_OPTIONS.split(' ').any(|known| known.as_bytes() == &*name.to_str()))
    {
        return Err(sql_error(vm, CANNOT_CONNECT, FATAL, format!("invalid connection option \"{}\"", name.to_str())));
    }
    let mut settings = Settings { options, server: String::new() };
    let port: u16 = settings.get(vm, "port").and_then(|port| port.parse().ok()).unwrap_or(5432);
    let host = settings.get(vm, "host").unwrap_or("/var/run/postgresql".into());
    let address = match settings.get(vm, "hostaddr") {
        None if host.starts_with('/') => Address::unix(format!("{host}/.s.PGSQL.{port}").as_bytes()),
        numeric => Address::tcp(numeric.as_ref().unwrap_or(&host), port),
    };
    let is_local = address.host().is_empty();
    settings.server =
        if is_local { format!("on socket \"{host}/.s.PGSQL.{port}\"") } else { format!("at \"{host}\", port {port}") };

    let timeout = settings
        .get(vm, "connect_timeout")
        .and_then(|seconds| timeout_of(seconds.parse().ok()?))
        .filter(|it| !it.is_zero());
    let connection = address.connect(vm, timeout)?.map_err(|unopened| settings.refuse(vm, unopened.reason))?;
    connection.timeout.set(timeout);
    let wire = Wire::new(connection, (GENERAL, FATAL, "server closed the connection unexpectedly"));
    settings.secure(vm, &wire, if is_local { "" } else { &host })?;

    let own_name = vm.host.system().and_then(|system| system.user_name(system.identity()[0]));
    let user = settings.get(vm, "user").unwrap_or(lossy(&own_name.unwrap_or_default()).into());
    let mut parameters = vec![("user", user.clone())];
    for (name, option) in [
        ("database", "dbname"),
        ("application_name", "application_name"),
        ("options", "options"),
        ("client_encoding", "client_encoding"),
    ] {
        parameters.extend(settings.get(vm, option).map(|value| (name, value)));
    }
    let mut startup = BytesMut::new();
    let written = frontend::startup_message(parameters.iter().map(|(name, value)| (*name, &**value)), &mut startup);
    written.map_err(|error| settings.refuse(vm, error))?;
    wire.send(vm, &startup)?;
    let client = Postgres::new(wire);
    settings.authenticate(vm, &client, &user)?;
    client.wire.wait_without_end();
    Ok(client)
}
