//! Breakpoints as a client sets them: a whole group at a time, and perhaps before there is a shader.

use serde_json::{Value as Json, json};

use super::Setup;
use super::wire::Request;
use crate::breakpoints::{Breakpoint, HitCondition, Trigger};
use crate::sources::Line;
use crate::{Error, Result, Session, fail};

#[derive(Clone, PartialEq)]
enum Group {
    /// With the protocol's description of the source.
    Lines(Json),
    Functions,
    Data,
}

impl Group {
    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Lines(own), Self::Lines(other)) => file_name(own) == file_name(other),
            _ => self == other,
        }
    }
}

fn file_name(source: &Json) -> Option<&str> {
    source["path"].as_str().or(source["name"].as_str())
}

pub struct Requested {
    id: u32,
    group: Group,
    /// As the client gave it.
    fields: Json,
    /// In the session.
    number: Option<u32>,
    /// What the client has been told.
    answer: Json,
}

impl Requested {
    fn trigger<'a>(&self, session: &mut Session<'a>, line_shift: u32) -> Result<(Trigger<'a>, Option<Line>)> {
        let (target, text) = (session.target, |key: &str| self.fields[key].as_str().unwrap_or_default());
        match &self.group {
            Group::Lines(source) => {
                let reference =
                    source["sourceReference"].as_u64().and_then(|reference| (reference as usize).checked_sub(1));
                let file = reference
                    .filter(|&file| file < target.sources.files.len())
                    .or_else(|| target.sources.find(file_name(source)?));
                let Some(file) = file else { fail!("this file is no part of the shader") };
                let Some(number) =
                    self.fields["line"].as_u64().and_then(|line| u32::try_from(line).ok()?.checked_add(line_shift))
                else {
                    fail!("`line` must be a number")
                };
                Ok((Trigger::Spot(target.spot_at(Line { file, number })?), Some(Line { file, number })))
            }
            Group::Functions => Ok((Trigger::Spot(target.spot_in(text("name"))?), None)),
            Group::Data => {
                let parts = text("dataId").split_once(':').and_then(|(depth, text)| Some((depth.parse().ok()?, text)));
                let Some((depth, text)) = parts else { fail!("this `dataId` is not one of the adapter's") };
                Ok((session.watch(text.parse()?, depth)?, None))
            }
        }
    }

    fn try_install(&mut self, session: &mut Session<'_>, line_shift: u32) -> Result<Json> {
        let text = |key: &str| self.fields[key].as_str().filter(|text| !text.trim().is_empty());
        if text("logMessage").is_some() {
            fail!("log messages are not supported: use printf");
        }
        let condition = text("condition").map(str::parse).transpose()?;
        let hit_condition = text("hitCondition").map_or(Ok(HitCondition::ALWAYS), str::parse)?;
        let (trigger, wanted) = self.trigger(session, line_shift)?;
        let mut answer = json!({ "id": self.id, "verified": true });
        if let Trigger::Spot(spot) = &trigger {
            answer["line"] = spot.line().number.saturating_sub(line_shift).into();
            answer["source"] = super::inspect::source(session.target.sources, spot.line().file);
            if let Some(wanted) = wanted.filter(|&wanted| wanted != spot.line()) {
                answer["message"] = format!("Moved from line {}, which has no code", wanted.number).into();
            }
        }
        self.number = Some(session.add(Breakpoint { condition, hit_condition, ..Breakpoint::new(trigger) }));
        Ok(answer)
    }

    fn install(&mut self, session: &mut Session<'_>, line_shift: u32) {
        let failure =
            |id, error: Error| json!({ "id": id, "verified": false, "reason": "failed", "message": error.to_string() });
        self.answer = self.try_install(session, line_shift).unwrap_or_else(|error| failure(self.id, error));
    }
}

impl Setup {
    /// `None` if the request is not one of configuration.
    pub(super) fn configure(&mut self, request: &Request, session: Option<&mut Session<'_>>) -> Option<Result<Json>> {
        let (arguments, source) = (&request.arguments, &request.arguments["source"]);
        Some(match &*request.command {
            "setBreakpoints" if file_name(source).is_none() && !source["sourceReference"].is_u64() => {
                Err(Error::new("`source` must have a path"))
            }
            "setBreakpoints" => self.replace(Group::Lines(source.clone()), arguments, session),
            "setFunctionBreakpoints" => self.replace(Group::Functions, arguments, session),
            "setDataBreakpoints" => self.replace(Group::Data, arguments, session),
            "setExceptionBreakpoints" => {
                self.filters = Some(arguments["filters"].as_array().cloned().unwrap_or_default());
                session.into_iter().for_each(|session| self.apply_filters(session));
                Ok(Json::Null)
            }
            "configurationDone" => {
                self.is_done = true;
                Ok(Json::Null)
            }
            _ => return None,
        })
    }

    /// One that stays as it was keeps its count of hits.
    fn replace(&mut self, group: Group, arguments: &Json, mut session: Option<&mut Session<'_>>) -> Result<Json> {
        let wanted = match (&arguments["breakpoints"], &arguments["lines"]) {
            (Json::Array(breakpoints), _) => breakpoints.clone(),
            (Json::Null, Json::Array(lines)) => lines.iter().map(|line| json!({ "line": line })).collect(),
            (Json::Null, Json::Null) => Vec::new(),
            _ => fail!("`breakpoints` must be a list"),
        };
        let mut old: Vec<_> = self.breakpoints.extract_if(.., |known| known.group.is_same(&group)).collect();
        let first = self.breakpoints.len();
        for fields in wanted {
            let kept = old.iter().position(|known| known.fields == fields).map(|index| old.remove(index));
            self.breakpoints.push(kept.unwrap_or_else(|| {
                self.last_id += 1;
                let answer = json!({ "id": self.last_id, "verified": false, "reason": "pending" });
                let mut new = Requested { id: self.last_id, group: group.clone(), fields, number: None, answer };
                session.iter_mut().for_each(|session| new.install(session, self.line_shift));
                new
            }));
        }
        if let Some(session) = session {
            session.breakpoints.retain(|&number, _| old.iter().all(|gone| gone.number != Some(number)));
        }
        Ok(
            json!({ "breakpoints": Vec::from_iter(self.breakpoints[first..].iter().map(|breakpoint| &breakpoint.answer)) }),
        )
    }

    fn apply_filters(&self, session: &mut Session<'_>) {
        if let Some(filters) = &self.filters {
            [session.catches_undefined, session.catches_nan] =
                ["undefined", "nan"].map(|name| filters.iter().any(|filter| filter == name));
        }
    }

    /// Sets what came before the launch, and returns the breakpoints as they are then.
    pub(super) fn install_all(&mut self, session: &mut Session<'_>) -> Vec<Json> {
        self.apply_filters(session);
        self.breakpoints.iter_mut().for_each(|breakpoint| breakpoint.install(session, self.line_shift));
        self.breakpoints.iter().map(|breakpoint| breakpoint.answer.clone()).collect()
    }

    fn find(&self, number: u32) -> Option<&Requested> {
        self.breakpoints.iter().find(|breakpoint| breakpoint.number == Some(number))
    }

    pub(super) fn id_of(&self, number: u32) -> Option<u32> {
        self.find(number).map(|breakpoint| breakpoint.id)
    }

    /// The body of the event for a stop at a breakpoint of the session.
    pub(super) fn stop_at(&self, number: u32) -> Json {
        let is_function = self.find(number).is_some_and(|breakpoint| breakpoint.group == Group::Functions);
        json!({ "reason": if is_function { "function breakpoint" } else { "breakpoint" }, "hitBreakpointIds": Vec::from_iter(self.id_of(number)) })
    }
}
