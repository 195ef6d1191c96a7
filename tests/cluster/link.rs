//! A network link between a controller and the sandbox's API server, which a test can break.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use sandbox::Sandbox;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Up,
    /// Bytes wait until the link is up again.
    Delayed,
    /// Bytes are lost, and nobody is told.
    Silent,
    /// Connections are closed.
    Closed,
}

pub struct Link {
    /// The given kubeconfig, through this link.
    pub kubeconfig: PathBuf,
    shared: Arc<Mutex<(State, Vec<TcpStream>)>>,
}

impl Link {
    pub fn new(sandbox: &Sandbox, kubeconfig: &Path) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (near, far) = (
            listener.local_addr().unwrap(),
            format!("127.0.0.1:{}", sandbox.port()),
        );
        let text = fs::read_to_string(kubeconfig).unwrap();
        let link = Self {
            kubeconfig: kubeconfig.with_extension("linked"),
            shared: Arc::default(),
        };
        fs::write(&link.kubeconfig, text.replace(&far, &near.to_string())).unwrap();

        let shared = Arc::clone(&link.shared);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (state, streams) = &mut *shared.lock().unwrap();
                if *state == State::Closed {
                    continue;
                }
                let server = TcpStream::connect(&far).unwrap();
                for (from, to) in [(&client, &server), (&server, &client)] {
                    let (from, to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                    let shared = Arc::clone(&shared);
                    thread::spawn(move || pump(from, to, || shared.lock().unwrap().0));
                }
                streams.push(client);
            }
        });
        link
    }

    pub fn set(&self, next: State) {
        let (state, streams) = &mut *self.shared.lock().unwrap();
        // A connection that has lost bytes cannot go on.
        if std::mem::replace(state, next) == State::Silent || next == State::Closed {
            for stream in streams.drain(..) {
                let _ = stream.shutdown(Shutdown::Both);
            }
        }
    }
}

fn pump(mut from: TcpStream, mut to: TcpStream, state: impl Fn() -> State) {
    let _ = to.set_nodelay(true);
    let mut buffer = [0; 16_384];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        while state() == State::Delayed {
            thread::sleep(std::time::Duration::from_millis(10));
        }
        if state() == State::Up && to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    let _ = to.shutdown(Shutdown::Both);
}
