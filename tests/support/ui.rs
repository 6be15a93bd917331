//! A stand-in for DL4J's UI, and reading HTTP by hand.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};

use statwire::Message;
use statwire::dl4j::Envelope;

/// It takes the router's posts, and knows no other request.
pub struct Ui {
    pub url: String,
    pub received: Receiver<Message>,
}

impl Ui {
    pub fn start() -> Self {
        let (listener, (sender, received)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
        let url = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut socket in listener.incoming().map(Result::unwrap) {
                while let Some((head, body)) = read_message(&socket) {
                    let envelope =
                        head.starts_with("post").then(|| serde_json::from_str::<Envelope>(&body).unwrap());
                    let status = if envelope.is_some() { 200 } else { 405 };
                    envelope.inspect(|it| _ = sender.send(it.open(&mut Vec::new()).unwrap().view.into()));
                    socket
                        .write_all(format!("HTTP/1.1 {status} X\r\nContent-Length: 0\r\n\r\n").as_bytes())
                        .unwrap();
                }
            }
        });
        Self { url, received }
    }
}

/// The head, in lower case, and the body of one request or response.
pub fn read_message(socket: &TcpStream) -> Option<(String, String)> {
    let (mut reader, mut head) = (BufReader::with_capacity(1, socket), String::new());
    while !head.ends_with("\r\n\r\n") {
        reader.read_line(&mut head).ok().filter(|&len| len > 0)?;
    }
    let head = head.to_lowercase();
    let len = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: "))
        .map_or(0, |len| len.parse().unwrap());
    let mut body = vec![0; len];
    reader.read_exact(&mut body).ok()?;
    Some((head, String::from_utf8(body).unwrap()))
}
