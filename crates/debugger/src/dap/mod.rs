//! The Debug Adapter Protocol. The threads are the lanes of the subgroup that is halted.

mod breakpoints;
mod inspect;
mod wire;

use std::io::Write;
use std::sync::mpsc::Receiver;

use chiaro_interp::{FaultKind, Invocation};
use serde_json::{Value as Json, json};

use crate::session::{Direction, Motion, Reason};
use crate::{Console, Error, Launch, Result, Session, fail};
use breakpoints::Requested;
use inspect::Handle;
use wire::{Connection, Request};
pub use wire::{Incoming, read_message};

/// Makes a launch of the arguments of that request. What the compiler has to say is appended to the text.
pub type Launcher<'a> = &'a dyn Fn(&Json, &mut String) -> Result<Launch>;

/// Answers requests until the client disconnects. Another thread must feed `incoming`, so that a run can be paused.
pub fn serve(incoming: Receiver<Incoming>, output: &mut dyn Write, launcher: Launcher<'_>) {
    let (connection, mut setup) = (Connection::new(incoming, output), Setup::default());
    while let Some(request) = connection.receive() {
        let answer = match &*request.command {
            "initialize" => setup.initialize(&request),
            "launch" => match launch(&connection, &mut setup, &request, launcher) {
                Ok(()) => return,
                Err(error) => Err(error),
            },
            "disconnect" | "terminate" => return connection.respond(&request, Ok(Json::Null)),
            "threads" => Ok(json!({ "threads": [] })),
            _ => setup.configure(&request, None).unwrap_or_else(|| {
                Err(Error::new(format_args!("`{}` is not supported before `launch`", request.command)))
            }),
        };
        let is_initialized = request.command == "initialize" && answer.is_ok();
        connection.respond(&request, answer);
        is_initialized.then(|| connection.event("initialized", json!({})));
    }
}

/// Serves the rest of the connection, unless the shader cannot be run.
fn launch(connection: &Connection<'_>, setup: &mut Setup, request: &Request, launcher: Launcher<'_>) -> Result {
    let mut diagnostics = String::new();
    let launch = launcher(&request.arguments, &mut diagnostics);
    (!diagnostics.is_empty()).then(|| connection.output("stderr", diagnostics));
    let [stops_on_entry, is_plain] = ["stopOnEntry", "noDebug"].map(|key| request.arguments[key] == true);
    launch?.open(connection, |session| {
        connection.respond(request, Ok(Json::Null));
        setup.install_all(session).into_iter().for_each(|breakpoint| {
            connection.event("breakpoint", json!({ "reason": "changed", "breakpoint": breakpoint }));
        });
        let (console, threads, handles, fault) = Default::default();
        Adapter { connection, setup, session, console, threads, handles, fault, stops_on_entry, is_plain }.serve();
    })
}

/// What a client may say before the launch as well as after it.
#[derive(Default)]
struct Setup {
    /// What to take from our lines and columns, which count from 1, to get the client's.
    line_shift: u32,
    column_shift: u32,
    breakpoints: Vec<Requested>,
    last_id: u32,
    /// The exception filters, once they have been set.
    filters: Option<Vec<Json>>,
    is_done: bool,
}

impl Setup {
    fn initialize(&mut self, request: &Request) -> Result<Json> {
        if request.arguments["pathFormat"] == "uri" {
            fail!("sources must be named by paths, not by URIs");
        }
        [self.line_shift, self.column_shift] =
            ["linesStartAt1", "columnsStartAt1"].map(|key| (request.arguments[key] == false).into());
        Ok(json!({
            "supportsConfigurationDoneRequest": true,
            "supportsFunctionBreakpoints": true,
            "supportsConditionalBreakpoints": true,
            "supportsHitConditionalBreakpoints": true,
            "supportsDataBreakpoints": true,
            "supportsEvaluateForHovers": true,
            "supportsValueFormattingOptions": true,
            "supportsStepBack": true,
            "supportsSteppingGranularity": true,
            "supportsExceptionInfoRequest": true,
            "supportsLoadedSourcesRequest": true,
            "supportsTerminateRequest": true,
            "exceptionBreakpointFilters": [
                { "filter": "undefined", "label": "Undefined behaviour", "default": true },
                { "filter": "nan", "label": "The first NaN", "default": false },
            ],
        }))
    }
}

struct Adapter<'s, 'c, 'a> {
    connection: &'s Connection<'c>,
    setup: &'s mut Setup,
    session: &'s mut Session<'a>,
    console: Console,
    /// An id is an index plus one, here and among the handles.
    threads: Vec<Invocation>,
    /// They last until the run moves.
    handles: Vec<Handle<'a>>,
    /// At which the run has stopped.
    fault: Option<(FaultKind, String)>,
    stops_on_entry: bool,
    /// Nothing is to stop the run.
    is_plain: bool,
}

const MOTIONS: &[(&str, Motion, Direction)] = &[
    ("continue", Motion::Continue, Direction::Forward),
    ("next", Motion::Next, Direction::Forward),
    ("stepIn", Motion::Step, Direction::Forward),
    ("stepOut", Motion::Finish(usize::MAX), Direction::Forward),
    ("stepBack", Motion::Next, Direction::Backward),
    ("reverseContinue", Motion::Continue, Direction::Backward),
];

impl Adapter<'_, '_, '_> {
    fn serve(&mut self) {
        let mut is_launched = false;
        loop {
            if self.setup.is_done && !std::mem::replace(&mut is_launched, true) {
                self.start();
            }
            let Some(request) = self.connection.receive() else { return };
            match (&*request.command, MOTIONS.iter().find(|(command, ..)| *command == request.command)) {
                ("disconnect", _) => return self.connection.respond(&request, Ok(Json::Null)),
                ("terminate", _) => {
                    self.connection.respond(&request, Ok(Json::Null));
                    self.connection.event("terminated", json!({}));
                }
                (_, Some(&(_, motion, direction))) => self.step(&request, motion, direction),
                _ => self.answer(&request),
            }
        }
    }

    /// A request that is no motion, though a command in the console may switch to another invocation.
    fn answer(&mut self, request: &Request) {
        let before = (self.session.now(), self.session.current());
        let answer = match &*request.command {
            "threads" => Ok(self.list_threads()),
            "stackTrace" => self.stack_trace(request),
            "scopes" => self.scopes(request),
            "variables" => self.variables(request),
            "evaluate" => self.evaluate(request),
            "source" => self.source_text(request),
            "loadedSources" => Ok(self.loaded_sources()),
            "dataBreakpointInfo" => self.data_breakpoint_info(request),
            "exceptionInfo" => self.exception_info(),
            "pause" => Ok(Json::Null),
            "initialize" | "launch" => Err(Error::new("a shader has been launched already")),
            command => {
                let unknown = || Err(Error::new(format_args!("`{command}` is not supported")));
                self.setup.configure(request, Some(self.session)).unwrap_or_else(unknown)
            }
        };
        self.connection.respond(request, answer);
        if before != (self.session.now(), self.session.current()) && self.session.is_running() {
            self.fault = None;
            self.announce(json!({ "reason": "goto" }));
        }
    }

    fn start(&mut self) {
        if self.is_plain {
            self.session.breakpoints.clear();
            (self.session.catches_undefined, self.session.catches_nan) = (false, false);
        }
        self.travel(
            if self.stops_on_entry && !self.is_plain { Motion::Step } else { Motion::Continue },
            Direction::Forward,
        );
    }

    fn step(&mut self, request: &Request, motion: Motion, direction: Direction) {
        let followed = self
            .session
            .running_view()
            .and_then(|_| self.thread(request))
            .and_then(|thread| self.session.follow(thread));
        // Whichever thread is selected, the run can be continued.
        let allowed = if motion == Motion::Continue { self.session.running_view().map(drop) } else { followed };
        let is_allowed = allowed.is_ok();
        let body = if request.command == "continue" { json!({ "allThreadsContinued": true }) } else { Json::Null };
        self.connection.respond(request, allowed.map(|()| body));
        if is_allowed {
            let is_fine =
                request.arguments["granularity"] == "instruction" && matches!(motion, Motion::Next | Motion::Step);
            self.travel(if is_fine { Motion::Instruction } else { motion }, direction);
        }
    }

    /// A request that cannot wait halts the run, is answered, and lets it go on unless it asks for a pause.
    fn travel(&mut self, motion: Motion, direction: Direction) {
        let is_entry = !self.session.has_started();
        let mut outcome = self.connection.moving(|| self.session.go(motion, direction));
        while let Ok(Reason::Halt(Error::Interrupted)) | Err(Error::Interrupted) = outcome {
            let Some(request) = self.connection.take_urgent() else { return };
            self.answer(&request);
            if request.command == "pause" {
                break;
            }
            outcome = self.connection.moving(|| self.session.resume());
        }
        self.fault = None;
        let stop = match outcome {
            Ok(Reason::End) => return self.exit(0),
            Ok(Reason::Step) if is_entry => json!({ "reason": "entry" }),
            Ok(Reason::Beginning) => json!({ "reason": "entry" }),
            Ok(Reason::Step | Reason::Finish(_)) => json!({ "reason": "step" }),
            Ok(Reason::Breakpoint(number, error)) => {
                error.into_iter().for_each(|error| {
                    self.connection.output("important", format!("A breakpoint's condition fails: {error}\n"))
                });
                self.setup.stop_at(number)
            }
            Ok(Reason::Watchpoint { number, old, new }) => {
                self.connection.output("console", format!("The watched value changes from {old} to {new}\n"));
                json!({ "reason": "data breakpoint", "hitBreakpointIds": Vec::from_iter(self.setup.id_of(number)) })
            }
            Ok(Reason::Fault(kind, message)) => {
                self.fault = Some((kind, message.clone()));
                json!({ "reason": "exception", "description": message, "text": kind.code() })
            }
            Ok(Reason::Halt(error)) | Err(error) => {
                (error != Error::Interrupted)
                    .then(|| self.connection.output("important", format!("Stopped: {error}\n")));
                json!({ "reason": "pause" })
            }
        };
        if self.session.is_running() { self.announce(stop) } else { self.exit(1) }
    }

    fn exit(&mut self, code: u8) {
        self.handles.clear();
        self.connection.event("exited", json!({ "exitCode": code }));
        self.connection.event("terminated", json!({}));
    }

    fn announce(&mut self, mut stop: Json) {
        self.handles.clear();
        stop["threadId"] = self.session.current().map_or(1, |current| self.thread_id(current)).into();
        stop["allThreadsStopped"] = true.into();
        self.connection.event("stopped", stop);
    }

    fn thread_id(&mut self, invocation: Invocation) -> usize {
        1 + self.threads.iter().position(|&known| known == invocation).unwrap_or_else(|| {
            self.threads.push(invocation);
            self.threads.len() - 1
        })
    }

    fn thread(&self, request: &Request) -> Result<Invocation> {
        let id = request.number("threadId")?;
        self.threads.get(id.wrapping_sub(1)).copied().ok_or_else(|| Error::new(format_args!("there is no thread {id}")))
    }

    /// The current one comes first. There is always one, so that a client can ask for a pause.
    fn list_threads(&mut self) -> Json {
        let views = (0..)
            .map_while(|lane| self.session.view_of(lane).filter(|view| lane < view.reader.stop.invocations().len()));
        let mut lanes: Vec<_> = views.filter_map(|view| view.invocation().zip(view.title())).collect();
        lanes.sort_by_key(|&(invocation, _)| Some(invocation) != self.session.current());
        let threads: Vec<_> = lanes
            .into_iter()
            .map(|(invocation, name)| json!({ "id": self.thread_id(invocation), "name": name }))
            .collect();
        json!({ "threads": if threads.is_empty() { json!([{ "id": 1, "name": "shader" }]) } else { threads.into() } })
    }

    fn exception_info(&self) -> Result<Json> {
        let Some((kind, message)) = &self.fault else { fail!("the run has not stopped at a fault") };
        Ok(json!({ "exceptionId": kind.code(), "description": message, "breakMode": "always" }))
    }
}
