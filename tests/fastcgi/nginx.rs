//! Two pools behind one nginx, configured as `docs/serving.md` says.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command};

use crate::client::{Pool, folder_with, wait_until};

struct Nginx {
    child: Child,
    socket: PathBuf,
}

impl Nginx {
    /// Serves the pools' folder on a Unix socket, by the first configuration in the manual.
    fn before(pools: &[Pool]) -> Self {
        let manual = include_str!("../../docs/serving.md");
        let (folder, socket) = (pools[0].folder.path().display(), pools[0].path("nginx.sock"));
        let upstreams: String = pools.iter().map(|pool| format!("server {};", pool.address)).collect();
        let site = (manual.split("```nginx\n").nth(1).unwrap().split("```").next().unwrap())
            .replace("server unix:/run/howdah/php.sock;", &upstreams)
            .replace("listen 80;", &format!("listen unix:{};", socket.display()))
            .replace("/srv/site/public", &folder.to_string())
            .replace("include fastcgi_params;", "include /etc/nginx/fastcgi_params;");
        let temporary =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {folder};"));
        let process = format!("daemon off; master_process off; pid {folder}/nginx.pid; events {{}}");
        pools[0].write("nginx.conf", format!("{process} http {{ access_log off; {} {site} }}", temporary.concat()));
        let mut command = Command::new("/usr/sbin/nginx");
        let child =
            command.args(["-e", "stderr", "-c"]).arg(pools[0].path("nginx.conf")).spawn().expect("nginx is installed");
        let nginx = Self { child, socket };
        wait_until(|| UnixStream::connect(&nginx.socket).is_ok());
        nginx
    }

    fn exchange(&self, line: &str, header: &str, body: &str) -> String {
        let mut connection = UnixStream::connect(&self.socket).unwrap();
        write!(connection, "{line} HTTP/1.0\r\n{header}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        let mut response = String::new();
        connection.read_to_string(&mut response).unwrap();
        response
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
fn a_login_holds_across_two_servers() {
    let folder = folder_with(&[("index.php", include_str!("login.php"))]);
    let pools =
        ["first", "second"].map(|name| Pool::start(folder.clone(), "127.0.0.1:0", &["-d", &format!("name={name}")]));
    let nginx = Nginx::before(&pools);

    assert!(nginx.exchange("GET /account", "Accept: */*", "").starts_with("HTTP/1.1 401"));
    let login = nginx.exchange("POST /login", "Content-Type: application/x-www-form-urlencoded", "user=guest");
    assert!(login.starts_with("HTTP/1.1 302"), "{login}");
    let cookie = login.split("Set-Cookie: ").nth(1).unwrap().split(';').next().unwrap();
    let page =
        |target| nginx.exchange(target, &format!("Cookie: {cookie}"), "").split("\r\n\r\n").nth(1).unwrap().to_owned();
    let pages = BTreeSet::from([page("GET /index.php/orders"), page("GET /index.php/orders")]);
    assert_eq!(pages, ["guest at /orders, by first", "guest at /orders, by second"].map(str::to_owned).into());
}
