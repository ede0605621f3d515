//! Stands in for a Service: the API server connects through it to a ready replica on loopback.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;

#[derive(Clone, Default)]
pub struct Service {
    ports: Arc<Mutex<VecDeque<u16>>>,
}

impl Service {
    pub fn listen(socket: &Path) -> Self {
        let (service, listener) = (Self::default(), UnixListener::bind(socket).unwrap());
        let shared = service.clone();
        thread::spawn(move || {
            for caller in listener.incoming().flatten() {
                let port = shared.next_port();
                thread::spawn(move || tunnel(&caller, port));
            }
        });
        service
    }

    pub fn add(&self, port: u16) {
        self.remove(port);
        self.ports.lock().unwrap().push_back(port);
    }

    /// As in a cluster, open connections stay.
    pub fn remove(&self, port: u16) {
        self.ports.lock().unwrap().retain(|known| *known != port);
    }

    fn next_port(&self) -> Option<u16> {
        let mut ports = self.ports.lock().unwrap();
        let port = ports.pop_front()?;
        ports.push_back(port);
        Some(port)
    }
}

/// Answers HTTP CONNECT. The address that it names is ignored.
fn tunnel(mut caller: &UnixStream, port: Option<u16>) -> io::Result<()> {
    let mut from_caller = BufReader::new(caller);
    for line in (&mut from_caller).lines() {
        if line?.is_empty() {
            break;
        }
    }
    let Some(port) = port else { return caller.write_all(b"HTTP/1.1 503 no endpoints\r\n\r\n") };
    let replica = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    replica.set_nodelay(true)?;
    caller.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    thread::scope(|scope| {
        scope.spawn(|| {
            io::copy(&mut from_caller, &mut &replica).ok();
            replica.shutdown(Shutdown::Write)
        });
        io::copy(&mut &replica, &mut caller).ok();
        caller.shutdown(Shutdown::Both)
    })
}
