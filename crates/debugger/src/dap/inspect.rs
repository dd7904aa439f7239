//! Frames, variables and sources.

use serde_json::{Value as Json, json};

use super::Adapter;
use super::wire::Request;
use crate::expression::Expression;
use crate::show::Style;
use crate::sources::Sources;
use crate::value::{Form, Reader, Value};
use crate::view::View;
use crate::{Console, Error, Result, Session, fail};

/// For a client that does not ask for pages.
const MOST_CHILDREN: usize = 10_000;

/// A frame of one lane.
#[derive(Clone, Copy)]
pub struct Context {
    lane: usize,
    depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Locals,
    Globals,
}

#[derive(Clone)]
pub enum Content<'a> {
    Frame,
    Scope(Scope),
    /// With an expression for it.
    Parts(Value<'a>, String),
}

/// Without a context, it is in the current invocation's innermost frame.
pub type Handle<'a> = (Option<Context>, Content<'a>);

/// A file whose text is only in the module is fetched by reference.
pub fn source(sources: &Sources, index: usize) -> Json {
    let file = &sources.files[index];
    match (&file.path, &file.text) {
        (Some(path), _) => json!({ "name": file.short_name(), "path": path }),
        (None, Some(_)) => json!({ "name": file.short_name(), "sourceReference": index + 1, "origin": "the module" }),
        (None, None) => json!({ "name": file.short_name(), "path": file.name, "presentationHint": "deemphasize" }),
    }
}

fn view_in<'s, 'a>(session: &'s mut Session<'a>, context: Option<Context>) -> Result<View<'s, 'a>> {
    let Some(Context { lane, depth }) = context else { return session.view() };
    session.view_of(lane).map(|view| view.at_depth(depth)).ok_or_else(|| Error::new("the run has ended"))
}

fn style(request: &Request, base: Style) -> Style {
    Style { is_hexadecimal: request.arguments["format"]["hex"] == true, ..base }
}

/// The fields that a variable and a result share, with the text under `key`.
fn describe<'a>(
    reader: Reader<'_>,
    (context, value, path): (Option<Context>, Value<'a>, String),
    key: &str,
    style: Style,
    handles: &mut Vec<Handle<'a>>,
) -> Json {
    let mut fields =
        json!({ key: reader.show(&value, style), "type": reader.type_name(&value), "variablesReference": 0 });
    let whole = if let Form::Pointer = reader.form(&value) { reader.follow(&value) } else { value };
    let form = reader.form(&whole);
    if form.count() > 0 && whole.absence().is_none() {
        handles.push((context, Content::Parts(whole, path)));
        fields["variablesReference"] = handles.len().into();
        fields[if let Form::Array(_) = form { "indexedVariables" } else { "namedVariables" }] = form.count().into();
    }
    fields
}

/// The name of a part, and an expression for it.
fn name_part(reader: Reader<'_>, whole: &Value<'_>, path: &str, index: u32) -> (String, String) {
    let name = match reader.form(whole) {
        Form::Struct(_) => reader.member_name(whole, index).into_owned(),
        Form::Numeric(ty) if !ty.shape.is_matrix() => ["x", "y", "z", "w"][index as usize].into(),
        _ => return (format!("[{index}]"), format!("{path}[{index}]")),
    };
    if name.is_empty() { ("(base)".into(), path.into()) } else { (name.clone(), format!("{path}.{name}")) }
}

impl<'a> Adapter<'_, '_, 'a> {
    fn add_handle(&mut self, context: Option<Context>, content: Content<'a>) -> usize {
        self.handles.push((context, content));
        self.handles.len()
    }

    fn handle(&self, request: &Request, key: &str) -> Result<Handle<'a>> {
        let handle = self.handles.get(request.number(key)?.wrapping_sub(1)).cloned();
        handle.ok_or_else(|| Error::new(format_args!("this `{key}` is not one of the present stop")))
    }

    fn context(&self, request: &Request) -> Result<Option<Context>> {
        if request.arguments["frameId"].is_null() {
            Ok(None)
        } else {
            self.handle(request, "frameId").map(|handle| handle.0)
        }
    }

    pub(super) fn stack_trace(&mut self, request: &Request) -> Result<Json> {
        let (thread, sources) = (self.thread(request)?, self.session.target.sources);
        let Some(view) = self.session.lane_of(thread).and_then(|lane| self.session.view_of(lane)) else {
            fail!("{thread} is not in the subgroup that is halted")
        };
        let [start, count] =
            ["startFrame", "levels"].map(|key| request.optional_number(key).filter(|&number| number > 0));
        let mut frames = Vec::new();
        for (depth, frame) in
            view.frames.iter().enumerate().rev().skip(start.unwrap_or(0)).take(count.unwrap_or(usize::MAX))
        {
            let (line, bytes) = (frame.level.line, frame.level.column.saturating_sub(1));
            let before = sources.files[line.file].line(line.number).and_then(|text| text.get(..bytes as usize));
            let column = 1 + before.map_or(bytes, |text| text.encode_utf16().count() as u32);
            self.handles.push((Some(Context { lane: view.reader.lane, depth }), Content::Frame));
            frames.push(json!({
                "id": self.handles.len(),
                "name": view.sites.name(frame.level.routine),
                "source": source(sources, line.file),
                "line": line.number.saturating_sub(self.setup.line_shift),
                "column": column - self.setup.column_shift,
            }));
        }
        Ok(json!({ "stackFrames": frames, "totalFrames": view.frames.len() }))
    }

    pub(super) fn scopes(&mut self, request: &Request) -> Result<Json> {
        let (context, _) = self.handle(request, "frameId")?;
        let all = [(Scope::Locals, "Locals"), (Scope::Globals, "Globals")];
        let mut scopes = all.map(|(scope, name)| {
            json!({ "name": name, "variablesReference": self.add_handle(context, Content::Scope(scope)), "expensive": false })
        });
        scopes[0]["presentationHint"] = "locals".into();
        Ok(json!({ "scopes": scopes }))
    }

    pub(super) fn variables(&mut self, request: &Request) -> Result<Json> {
        let (context, content) = self.handle(request, "variablesReference")?;
        let view = view_in(self.session, context)?;
        let [start, count] = ["start", "count"].map(|key| request.optional_number(key).filter(|&number| number > 0));
        let (reader, start, count) =
            (view.reader, start.unwrap_or(0), count.unwrap_or(MOST_CHILDREN).min(MOST_CHILDREN));
        let is_array = matches!(&content, Content::Parts(whole, _) if matches!(reader.form(whole), Form::Array(_)));
        let children: Vec<_> = match &content {
            _ if request.arguments["filter"] == if is_array { "named" } else { "indexed" } => Vec::new(),
            Content::Frame => fail!("a frame has scopes, not variables"),
            Content::Scope(scope) => {
                let variables = if *scope == Scope::Globals { view.globals() } else { view.locals() }
                    .into_iter()
                    .skip(start)
                    .take(count);
                variables
                    .map(|variable| ((variable.name.to_string(), variable.name.into_owned()), variable.value))
                    .collect()
            }
            Content::Parts(whole, path) => {
                let indices = (0..reader.form(whole).count()).skip(start).take(count);
                indices.map(|index| (name_part(reader, whole, path, index), reader.part(whole, index))).collect()
            }
        };
        let variable = |((name, path), value): ((String, String), Value<'a>)| {
            let mut fields = describe(
                reader,
                (context, value, path.clone()),
                "value",
                style(request, Style::BRIEF),
                &mut self.handles,
            );
            (fields["name"], fields["evaluateName"]) = (name.into(), path.into());
            fields
        };
        Ok(json!({ "variables": Vec::from_iter(children.into_iter().map(variable)) }))
    }

    pub(super) fn evaluate(&mut self, request: &Request) -> Result<Json> {
        let (text, context) = (request.text("expression")?, self.context(request)?);
        let view = view_in(self.session, context)?;
        let is_variable = view.look_up(text.trim()).is_ok();
        if request.arguments["context"] == "repl" && Console::is_command(text) && !is_variable {
            let (selected, mut answer) = (view.invocation(), String::new());
            // A helper cannot be followed, and then the command is about the current invocation.
            let is_followed = selected.is_some_and(|selected| self.session.follow(selected).is_ok());
            self.console.depth = context.filter(|_| is_followed).map(|context| context.depth);
            self.console.execute(self.session, text, &mut answer)?;
            return Ok(json!({ "result": answer.trim_end(), "variablesReference": 0 }));
        }
        let (value, path) = (text.parse::<Expression>()?.evaluate(&view)?, text.trim());
        let path = if path.contains(' ') { format!("({path})") } else { path.into() };
        Ok(describe(view.reader, (context, value, path), "result", style(request, Style::FULL), &mut self.handles))
    }

    /// An id is the depth of the frame and the expression.
    pub(super) fn data_breakpoint_info(&mut self, request: &Request) -> Result<Json> {
        let name = request.text("name")?;
        let (context, text) = match request
            .optional_number("variablesReference")
            .map(|_| self.handle(request, "variablesReference"))
            .transpose()?
        {
            Some((context, Content::Parts(_, path))) => {
                (context, format!("{path}{}{name}", if name.starts_with('[') { "" } else { "." }))
            }
            Some((context, _)) => (context, name.into()),
            None => (self.context(request)?, name.into()),
        };
        let depth = context.map_or(usize::MAX, |context| context.depth);
        Ok(match text.parse().and_then(|expression| self.session.watch(expression, depth)) {
            Ok(_) => {
                json!({ "dataId": format!("{depth}:{text}"), "description": text, "accessTypes": ["write"], "canPersist": false })
            }
            Err(error) => json!({ "dataId": null, "description": error.to_string() }),
        })
    }

    pub(super) fn source_text(&self, request: &Request) -> Result<Json> {
        let reference = request.arguments["source"]["sourceReference"]
            .as_u64()
            .map_or_else(|| request.number("sourceReference"), |own| Ok(own as usize))?;
        let text = self.session.target.sources.files.get(reference.wrapping_sub(1)).and_then(|file| file.text.as_ref());
        text.map(|text| json!({ "content": text.text() }))
            .ok_or_else(|| Error::new("the module does not have this text"))
    }

    pub(super) fn loaded_sources(&self) -> Json {
        let sources = self.session.target.sources;
        json!({ "sources": Vec::from_iter((0..sources.files.len()).map(|index| source(sources, index))) })
    }
}
