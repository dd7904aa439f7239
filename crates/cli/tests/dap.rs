//! `chiaro dap` on the wire. `editors/test` drives it with a real client.

use std::io::{BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use chiaro_debugger::dap::read_message;
use serde_json::{Value, json};

struct Adapter {
    process: Child,
    output: BufReader<ChildStdout>,
    events: Vec<Value>,
}

impl Adapter {
    fn start() -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_chiaro"));
        command.arg("dap").current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/debug"));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { output: BufReader::new(process.stdout.take().unwrap()), process, events: Vec::new() }
    }

    fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.process.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    fn request(&mut self, command: &str, arguments: Value) -> Value {
        let text = json!({ "seq": 7, "type": "request", "command": command, "arguments": arguments }).to_string();
        self.write(format!("Content-Length: {}\r\n\r\n{text}", text.len()));
        loop {
            let message = read_message(&mut self.output).expect("the adapter has ended").unwrap();
            if message["type"] == "response" {
                assert_eq!((&message["request_seq"], &message["command"]), (&7.into(), &command.into()));
                return message;
            }
            self.events.push(message);
        }
    }

    fn stop_at(&mut self, line: u32) {
        self.request("setBreakpoints", json!({ "source": { "path": "sum.comp" }, "breakpoints": [{ "line": line }] }));
        assert_eq!(self.request("launch", json!({ "program": "sum.comp", "scene": "sum.toml" }))["success"], true);
        self.request("configurationDone", Value::Null);
    }
}

#[test]
fn lines_may_count_from_zero() {
    let mut adapter = Adapter::start();
    adapter.request("initialize", json!({ "linesStartAt1": false, "columnsStartAt1": false }));
    adapter.stop_at(16);
    let frame = &adapter.request("stackTrace", json!({ "threadId": 1 }))["body"]["stackFrames"][0];
    assert_eq!((&frame["line"], &frame["column"]), (&16.into(), &18.into()));
    assert_eq!(adapter.request("evaluate", json!({ "expression": "item.count" }))["body"]["result"], "3");
    adapter.process.stdin.take();
    assert!(adapter.process.wait().unwrap().success());
}

#[test]
fn what_is_no_message_is_answered_in_the_console() {
    let mut adapter = Adapter::start();
    adapter.write(b"hello\xff\r\n\r\nContent-Length: many\r\n\r\n{}Content-Length: 2\r\n\r\n[]Content-Length: 99999999999\r\n\r\n");
    assert_eq!(adapter.request("initialize", Value::Null)["success"], true);
    assert_eq!(adapter.events.iter().filter(|event| event["body"]["category"] == "stderr").count(), 4);
    adapter.request("disconnect", Value::Null);
    assert!(adapter.process.wait().unwrap().success());
}

#[test]
fn any_arguments_get_a_response() {
    let commands = "stackTrace scopes variables evaluate source dataBreakpointInfo exceptionInfo setBreakpoints \
        setFunctionBreakpoints setDataBreakpoints setExceptionBreakpoints stepIn stepBack threads launch";
    let keys = "threadId frameId variablesReference start count levels startFrame expression context name source \
        sourceReference breakpoints lines filters format granularity";
    let values = json!([0, 1, 1, 2, 3, -1, 1e300, u64::MAX, null, "", "repl", "item", "lanes é", [u64::MAX], [{}], { "path": "sum.comp" },
        { "sourceReference": 9 }, [{ "line": u32::MAX, "name": "", "dataId": "9:total", "hitCondition": "%0" }]]);
    let (commands, values) = (Vec::from_iter(commands.split_whitespace()), values.as_array().unwrap());
    let (mut adapter, mut state, mut successes) = (Adapter::start(), 4u64, 0);
    let mut random = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    adapter.stop_at(20);
    for _ in 0..3000 {
        let arguments = keys.split_whitespace().map(|key| (key, values[random(values.len())].clone())).collect();
        successes += usize::from(adapter.request(commands[random(commands.len())], arguments)["success"] == true);
    }
    assert!((300..2700).contains(&successes), "{successes}");
    adapter.request("disconnect", Value::Null);
    assert!(adapter.process.wait().unwrap().success());
}

#[test]
fn a_lane_that_waits_outside_a_call_can_be_stepped() {
    let mut adapter = Adapter::start();
    adapter.stop_at(10);
    let threads = adapter.request("threads", Value::Null)["body"]["threads"].take();
    assert_eq!(threads[2]["name"], "invocation (2, 0, 0) [inactive]");
    let thread = json!({ "threadId": threads[2]["id"] });
    adapter.request("next", thread.clone());
    assert_eq!(adapter.request("stackTrace", thread)["body"]["stackFrames"][0]["line"], 22);
    assert_eq!(adapter.request("evaluate", json!({ "expression": "total" }))["body"]["result"], "3.0");
}
