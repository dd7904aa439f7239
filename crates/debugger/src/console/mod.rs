//! The debugger's commands, in gdb's words.

mod inspect;
mod moving;
mod stopping;

use std::fmt::Write;

use crate::expression::Expression;
use crate::session::Direction::{Backward, Forward};
use crate::session::{Motion, Session};
use crate::sites::Routine;
use crate::sources::Line;
use crate::view::View;
use crate::{Error, Invocation, Result, fail};

/// What the commands remember beside the session.
#[derive(Default)]
pub struct Console {
    /// The depth of the frame that was selected, if it is not the innermost.
    pub(crate) depth: Option<usize>,
    /// Where `list` goes on.
    next_line: Option<Line>,
    displays: Vec<Expression>,
    /// The invocation and the frames of the last stop that was announced.
    announced: Option<(Invocation, Vec<Routine>)>,
    /// What an empty line stands for.
    repeat: String,
    pub has_quit: bool,
}

/// One command at work.
struct Call<'c, 'a> {
    console: &'c mut Console,
    session: &'c mut Session<'a>,
    /// The command's own name.
    name: &'static str,
    /// What follows it.
    rest: &'c str,
    out: &'c mut String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    /// An empty line repeats it.
    Moves,
    /// An editor has its own way to do it.
    Terminal,
    /// It also works in an editor's console.
    Anywhere,
}

struct Command {
    /// The first is the name, and the others are short for it.
    words: &'static [&'static str],
    arguments: &'static str,
    help: &'static str,
    class: Class,
    run: fn(&mut Call<'_, '_>) -> Result,
}

macro_rules! commands {
    ($($($word:literal)|+, $arguments:literal, $class:ident, $help:literal, $run:expr;)+) => {
        &[$(Command { words: &[$($word),+], arguments: $arguments, help: $help, class: Class::$class, run: $run }),+]
    };
}

const COMMANDS: &[Command] = commands! {
    "run" | "r", "", Terminal, "Start over, and go to the first stop", |call| call.start(Motion::Continue);
    "start", "", Terminal, "Start over, and stop at the first line", |call| call.start(Motion::Step);
    "continue" | "c", "[N]", Moves, "Go to the next stop", |call| call.go(Motion::Continue, Forward);
    "next" | "n", "[N]", Moves, "Go to the next line, over calls", |call| call.go(Motion::Next, Forward);
    "step" | "s", "[N]", Moves, "Go to the next line, into calls", |call| call.go(Motion::Step, Forward);
    "stepi" | "si", "[N]", Moves, "Execute one instruction", |call| call.go(Motion::Instruction, Forward);
    "finish" | "fin", "", Moves, "Go on until the selected frame has returned", |call| call.finish(Forward);
    "reverse-continue" | "rc", "[N]", Moves, "Go back to the last stop", |call| call.go(Motion::Continue, Backward);
    "reverse-next" | "rn", "[N]", Moves, "Go back a line, over calls", |call| call.go(Motion::Next, Backward);
    "reverse-step" | "rs", "[N]", Moves, "Go back a line, into calls", |call| call.go(Motion::Step, Backward);
    "reverse-stepi" | "rsi", "[N]", Moves, "Go back one instruction", |call| call.go(Motion::Instruction, Backward);
    "reverse-finish", "", Moves, "Go back to the line that called the selected frame", |call| call.finish(Backward);
    "break" | "b", "[[FILE:]LINE | FUNCTION] [hit COUNT] [if EXPR]", Terminal, "Set a breakpoint", |call| call.set_breakpoint();
    "tbreak", "...", Terminal, "Set a breakpoint that stops once", |call| call.set_breakpoint();
    "watch", "EXPR [if EXPR]", Terminal, "Stop where the value changes", |call| call.watch();
    "catch", "nan | undefined [off]", Terminal, "Stop at the first NaN, or at undefined behaviour", |call| call.catch();
    "condition", "N [EXPR]", Terminal, "Set or remove the condition of a breakpoint", |call| call.condition();
    "ignore", "N COUNT", Terminal, "Pass the next hits of a breakpoint", |call| call.ignore();
    "delete" | "d", "[N...]", Terminal, "Delete these breakpoints, or all", |call| call.change_breakpoints();
    "disable", "[N...]", Terminal, "Switch breakpoints off", |call| call.change_breakpoints();
    "enable", "[N...]", Terminal, "Switch breakpoints on", |call| call.change_breakpoints();
    "print" | "p", "[/x] EXPR", Anywhere, "Show a value, or with /x its bits", |call| call.print();
    "whatis", "EXPR", Anywhere, "Show a type", |call| call.whatis();
    "display", "EXPR", Terminal, "Show a value at every stop", |call| call.display();
    "undisplay", "[N]", Terminal, "Stop showing that value, or any", |call| call.undisplay();
    "info" | "i", "locals | args | globals | breakpoints | threads", Anywhere, "List them", |call| call.info();
    "backtrace" | "bt" | "where", "", Anywhere, "Show the call stack", |call| call.backtrace();
    "frame" | "f", "[N]", Terminal, "Select a frame", |call| call.select_frame();
    "up", "[N]", Moves, "Select the caller", |call| call.select_frame();
    "down", "[N]", Moves, "Select the callee", |call| call.select_frame();
    "list" | "l", "[[FILE:]LINE[,LINE] | FUNCTION]", Terminal, "Show the source", |call| call.list();
    "invocation", "[X,Y,Z | any]", Anywhere, "Switch to an invocation, or let breakpoints stop any", |call| call.switch();
    "pixel", "[X,Y | any]", Anywhere, "Switch to a pixel", |call| call.switch();
    "vertex", "[N | any]", Anywhere, "Switch to a vertex", |call| call.switch();
    "lanes", "EXPR", Anywhere, "Show a value in each lane of the subgroup", |call| call.lanes();
    "quad", "EXPR", Anywhere, "Show a value in each lane of the quad", |call| call.lanes();
    "who", "EXPR", Anywhere, "Say who last wrote to a buffer, an image or shared memory", |call| call.who();
    "picture", "FILE.png EXPR [at LINE] [if EXPR]", Anywhere, "Draw a value for every pixel", |call| call.picture();
    "help" | "h", "[COMMAND]", Anywhere, "Describe the commands", |call| call.help();
    "quit" | "q" | "exit", "", Terminal, "Leave", |call| call.quit();
};

/// By its name, a short form, or any start of its name that no other has.
fn find_command(word: &str) -> Result<&'static Command> {
    let exact = COMMANDS.iter().find(|command| command.words.contains(&word));
    let starting: Vec<_> = COMMANDS.iter().filter(|command| command.words[0].starts_with(word)).collect();
    match (exact, &starting[..]) {
        (Some(command), _) | (None, &[command]) => Ok(command),
        (None, []) => fail!("there is no command `{word}`; `help` lists them"),
        _ => fail!("`{word}` may be {}", Vec::from_iter(starting.iter().map(|command| command.words[0])).join(", ")),
    }
}

fn split_command(line: &str) -> (&str, &str) {
    let (word, rest) =
        line.split_at(line.find(|letter: char| letter.is_whitespace() || letter == '/').unwrap_or(line.len()));
    (word, rest.trim())
}

/// What comes before a word, and what follows it if it is there.
fn split_at_word<'t>(text: &'t str, word: &str) -> (&'t str, Option<&'t str>) {
    let stands_alone = |&(start, _): &(usize, &str)| {
        let (before, after) = (text[..start].chars().next_back(), text[start + word.len()..].chars().next());
        before.is_none_or(char::is_whitespace) && after.is_none_or(|letter| letter.is_whitespace() || letter == '(')
    };
    let found = text.match_indices(word).find(stands_alone);
    found.map_or((text, None), |(start, _)| (text[..start].trim(), Some(text[start + word.len()..].trim())))
}

impl Console {
    /// Appends the answer to `out`, which may have a part of it even after an error.
    pub fn execute(&mut self, session: &mut Session<'_>, line: &str, out: &mut String) -> Result {
        let (word, rest) = split_command(line.trim());
        if line.trim().is_empty() || word.starts_with('#') {
            return Ok(());
        }
        self.repeat.clear();
        let command = find_command(if word.is_empty() { rest } else { word })?;
        self.repeat += if command.class == Class::Moves {
            line
        } else if command.words[0] == "list" {
            "list"
        } else {
            ""
        };
        if command.arguments.is_empty() && !rest.is_empty() {
            fail!("`{}` takes nothing after it", command.words[0]);
        }
        (command.run)(&mut Call { console: self, session, name: command.words[0], rest, out })
    }

    /// What an empty line at the prompt stands for: the last command if that was a motion, as in gdb.
    pub fn repeated(&self) -> &str {
        &self.repeat
    }

    /// Whether a line in an editor's console is a command rather than an expression. Only whole names count there, since
    /// `n` and `p` are likely to be variables.
    pub(crate) fn is_command(line: &str) -> bool {
        let (word, rest) = split_command(line.trim());
        let goes_on_as_expression = rest.starts_with(|letter: char| "+-*%<>=!&|^?.[".contains(letter))
            || rest.starts_with('/') && word != "print";
        !goes_on_as_expression
            && COMMANDS.iter().any(|command| command.class == Class::Anywhere && command.words[0] == word)
    }
}

impl<'a> Call<'_, 'a> {
    fn say(&mut self, line: impl std::fmt::Display) {
        _ = writeln!(self.out, "{line}");
    }

    fn depth(&self) -> usize {
        self.console.depth.unwrap_or(usize::MAX)
    }

    /// From the selected frame.
    fn view(&mut self) -> Result<View<'_, 'a>> {
        let depth = self.depth();
        self.session.view().map(|view| view.at_depth(depth))
    }

    /// Of the selected frame, or else where the session starts.
    fn line(&self) -> Line {
        let frame = self.session.running_view().ok().and_then(|view| view.at_depth(self.depth()).frames.pop());
        frame.map_or_else(|| self.session.default_line(), |frame| frame.level.line)
    }

    fn usage(&self) -> Error {
        let arguments = find_command(self.name).map_or("", |command| command.arguments);
        Error::new(format_args!("usage: {} {arguments}", self.name))
    }

    fn expression(&self, text: &str) -> Result<Expression> {
        if text.is_empty() { Err(self.usage()) } else { text.parse() }
    }

    /// The count that is the whole argument, if there is one.
    fn count(&self) -> Result<Option<usize>> {
        Some(self.rest).filter(|rest| !rest.is_empty()).map(|rest| rest.parse().map_err(|_| self.usage())).transpose()
    }

    fn help(&mut self) -> Result {
        let one = Some(self.rest).filter(|word| !word.is_empty()).map(find_command).transpose()?;
        for command in one.map_or(COMMANDS, std::slice::from_ref) {
            let usage = format!("{} {}", command.words.join(", "), command.arguments);
            let gap = if usage.len() < 32 { " ".repeat(32 - usage.len()) } else { format!("\n{:32}", "") };
            self.say(format_args!("{usage}{gap}{}", command.help));
        }
        Ok(())
    }

    fn quit(&mut self) -> Result {
        self.console.has_quit = true;
        Ok(())
    }
}
