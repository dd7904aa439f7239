//! Messages on the wire, and the requests that wait while the run moves.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

use crate::{Error, Message, Monitor, Result};

const MOST_BYTES: u64 = 16 << 20;

/// A motion that is shorter than this is only interrupted by a pause, so that requests are mostly answered in order.
const PATIENCE: Duration = Duration::from_millis(200);

const ENDING: &[&str] = &["disconnect", "terminate"];
const URGENT: &[&str] =
    &["pause", "threads", "setBreakpoints", "setFunctionBreakpoints", "setExceptionBreakpoints", "setDataBreakpoints"];

/// A message, or what is wrong with it.
pub type Incoming = std::result::Result<Json, String>;

/// `None` at the end of the input. After a message without a length, the next header is looked for.
pub fn read_message(input: &mut impl BufRead) -> Option<Incoming> {
    let (mut length, mut has_header) = (None, false);
    loop {
        let mut line = Vec::new();
        input.take(MOST_BYTES).read_until(b'\n', &mut line).ok().filter(|&count| count > 0)?;
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        match line.rsplit_once("content-length:") {
            Some((_, number)) => length = number.trim().parse::<u64>().ok(),
            None if line.trim().is_empty() && has_header => break,
            None => {}
        }
        has_header |= !line.trim().is_empty();
    }
    let Some(length) = length else { return Some(Err("a message has no valid `Content-Length`".into())) };
    if length > MOST_BYTES {
        return Some(Err("a message is past the limit of 16 MiB".into()));
    }
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok()?;
    Some(serde_json::from_slice(&body).map_err(|error| format!("a message is not JSON: {error}")))
}

pub struct Request {
    seq: i32,
    pub command: String,
    pub arguments: Json,
}

impl Request {
    pub fn number(&self, key: &str) -> Result<usize> {
        self.optional_number(key).ok_or_else(|| Error::new(format_args!("`{key}` must be a number")))
    }

    pub fn optional_number(&self, key: &str) -> Option<usize> {
        self.arguments[key].as_u64().and_then(|number| number.try_into().ok())
    }

    pub fn text(&self, key: &str) -> Result<&str> {
        self.arguments[key].as_str().ok_or_else(|| Error::new(format_args!("`{key}` must be a string")))
    }
}

pub struct Connection<'a> {
    incoming: Receiver<Incoming>,
    output: RefCell<&'a mut dyn Write>,
    waiting: RefCell<VecDeque<Request>>,
    last_seq: Cell<u32>,
    /// When the work on the present request began, and whether that is a motion.
    work: Cell<(Instant, bool)>,
}

impl<'a> Connection<'a> {
    pub fn new(incoming: Receiver<Incoming>, output: &'a mut dyn Write) -> Self {
        let (waiting, last_seq) = Default::default();
        Self { incoming, output: RefCell::new(output), waiting, last_seq, work: Cell::new((Instant::now(), false)) }
    }

    /// A client that has gone away is noticed at the input.
    fn send(&self, mut message: Json) {
        self.last_seq.set(self.last_seq.get() + 1);
        message["seq"] = self.last_seq.get().into();
        let (text, mut output) = (message.to_string(), self.output.borrow_mut());
        let _: io::Result<()> =
            write!(output, "Content-Length: {}\r\n\r\n{text}", text.len()).and_then(|()| output.flush());
    }

    pub fn event(&self, name: &str, body: Json) {
        self.send(json!({ "type": "event", "event": name, "body": body }));
    }

    pub fn output(&self, category: &str, text: String) {
        self.event("output", json!({ "category": category, "output": text }));
    }

    pub fn respond(&self, request: &Request, answer: Result<Json>) {
        let mut response = json!({ "type": "response", "request_seq": request.seq, "command": request.command, "success": answer.is_ok() });
        match answer {
            Ok(Json::Null) => {}
            Ok(body) => response["body"] = body,
            Err(error) => {
                let (text, is_shown) = (error.to_string(), request.command == "launch");
                // In a format, braces name variables.
                let details =
                    json!({ "id": 1, "format": text.replace('{', "(").replace('}', ")"), "showUser": is_shown });
                (response["message"], response["body"]) = (text.into(), json!({ "error": details }));
            }
        }
        self.send(response);
    }

    /// What is not a request cannot have a response, so it is answered in the console.
    fn accept(&self, message: Incoming) {
        let request = message.and_then(|message| {
            let seq = message["seq"].as_i64().and_then(|seq| seq.try_into().ok()).ok_or("a request has no `seq`")?;
            let command = message["command"].as_str().unwrap_or_default().into();
            Ok(Request { seq, command, arguments: message["arguments"].clone() })
        });
        match request {
            Ok(request) => self.waiting.borrow_mut().push_back(request),
            Err(problem) => self.output("stderr", problem + "\n"),
        }
    }

    /// `None` once the client has gone.
    pub fn receive(&self) -> Option<Request> {
        while self.waiting.borrow().is_empty() {
            self.accept(self.incoming.recv().ok()?);
        }
        self.work.set((Instant::now(), false));
        self.waiting.borrow_mut().pop_front()
    }

    pub fn moving<T>(&self, motion: impl FnOnce() -> T) -> T {
        self.work.set((Instant::now(), true));
        motion()
    }

    /// What has interrupted a motion. `None` if that is the end of the session.
    pub fn take_urgent(&self) -> Option<Request> {
        let mut waiting = self.waiting.borrow_mut();
        let index = waiting.iter().position(|request| URGENT.contains(&&*request.command))?;
        waiting.remove(index)
    }
}

impl Monitor for Connection<'_> {
    fn is_interrupted(&self) -> bool {
        let is_closed = loop {
            match self.incoming.try_recv() {
                Ok(message) => self.accept(message),
                Err(error) => break error == TryRecvError::Disconnected,
            }
        };
        let ((since, is_motion), waiting) = (self.work.get(), self.waiting.borrow());
        let has = |commands: &[&str]| waiting.iter().any(|request| commands.contains(&&*request.command));
        has(&["pause"]) || since.elapsed() > PATIENCE && (is_closed || has(ENDING) || is_motion && has(URGENT))
    }

    fn print(&self, message: &Message) {
        self.output("stdout", message.text.clone());
    }
}
