//! An expression at a line, for every pixel.

use chiaro_interp::{Event, Interest, Invocation, Replay};
use chiaro_scene::Picture;
use chiaro_spirv::ExecutionModel;

use super::{Session, Target};
use crate::breakpoints::Spot;
use crate::expression::Expression;
use crate::timeline::END;
use crate::view::View;
use crate::{Error, Result, fail};

const MOST_PIXELS: u64 = 1 << 24;

const NOT_REACHED: [f32; 4] = [0.0; 4];
const NAN: [f32; 4] = [1.0, 0.0, 1.0, 1.0];
const INFINITE: [f32; 4] = [0.0, 1.0, 1.0, 1.0];

/// The first three components. A scalar is grey.
type Sample = [f32; 3];

pub struct Plot {
    pub picture: Picture,
    /// The pixels that have a value.
    pub count: usize,
    /// Of the finite components.
    pub range: Option<[f32; 2]>,
    pub nans: usize,
    pub first_nan: Option<[usize; 2]>,
    pub infinities: usize,
}

struct Canvas<'e> {
    expression: &'e Expression,
    condition: Option<&'e Expression>,
    size: [usize; 2],
    samples: Vec<Option<Sample>>,
    /// Whether a fragment has passed the tests there. Until one has, any other is better than none.
    is_covered: Vec<bool>,
    /// Of the subgroup of pixels that runs.
    pending: Vec<(usize, Sample)>,
    /// The components that are the expression's own.
    width: usize,
    /// Why a pixel has no value though it comes to the line.
    absence: Option<Error>,
}

impl Canvas<'_> {
    fn index(&self, invocation: Invocation) -> Option<usize> {
        let (Invocation::Pixel([x, y]) | Invocation::Compute([x, y, 0])) = invocation else { return None };
        Some(y as usize * self.size[0] + x as usize)
    }

    fn sample(&mut self, view: &View<'_, '_>) -> Result {
        let Some(index) = view.invocation().and_then(|invocation| self.index(invocation)) else { return Ok(()) };
        if !self.condition.map_or(Ok(true), |condition| condition.holds(view))? {
            return Ok(());
        }
        let value = view.reader.numbers(&self.expression.evaluate(view)?)?;
        let (scalar, components) = (value.ty().scalar, value.components());
        let number = |bits| {
            if scalar.is_float() { scalar.to_f64(bits) as f32 } else { scalar.widen(bits, scalar.is_signed()) as f32 }
        };
        let sample = [0, 1, 2].map(|channel| number(value.get(channel)));
        self.width = components.len().min(3);
        if let Some(Invocation::Pixel(_)) = view.invocation() {
            self.pending.retain(|&(other, _)| other != index);
            self.pending.push((index, sample));
        }
        if !self.is_covered[index] {
            self.samples[index] = Some(sample);
        }
        Ok(())
    }

    fn visit<'a>(&mut self, target: Target<'a>, spot: &Spot, replay: &Replay<'a>, events: Vec<Event>) -> Result {
        for event in events {
            let Event::Shaded(pixels) = event else { continue };
            for index in pixels.into_iter().filter_map(|pixel| self.index(pixel)).collect::<Vec<_>>() {
                self.samples[index] = self.pending.iter().find(|&&(own, _)| own == index).map(|&(_, sample)| sample);
                self.is_covered[index] = true;
            }
            self.pending.clear();
        }
        for view in target.at_mark(replay, None).filter_map(|view| spot.reached(view)) {
            match self.sample(&view) {
                Err(error @ Error::Absent(_)) => self.absence = Some(error),
                other => other?,
            }
        }
        Ok(())
    }

    fn plot(self) -> Plot {
        let color = |sample: &Option<Sample>| match *sample {
            None => NOT_REACHED,
            Some(sample) if sample.iter().any(|channel| channel.is_nan()) => NAN,
            Some(sample) if sample.iter().any(|channel| channel.is_infinite()) => INFINITE,
            Some([red, green, blue]) => [red, green, blue, 1.0],
        };
        let having = |test: fn(&f32) -> bool| {
            self.samples.iter().enumerate().filter(move |(_, sample)| sample.iter().flatten().any(test))
        };
        let finite =
            self.samples.iter().flatten().flat_map(|sample| &sample[..self.width]).filter(|number| number.is_finite());
        Plot {
            picture: Picture {
                size: self.size.map(|extent| extent as u32),
                pixels: self.samples.iter().map(color).collect(),
            },
            count: self.samples.iter().flatten().count(),
            range: finite
                .map(|&number| [number; 2])
                .reduce(|[low, high], [number, _]| [low.min(number), high.max(number)]),
            nans: having(|channel| channel.is_nan()).count(),
            first_nan: having(|channel| channel.is_nan())
                .next()
                .map(|(index, _)| [index % self.size[0], index / self.size[0]]),
            infinities: having(|channel| channel.is_infinite()).count(),
        }
    }
}

impl Session<'_> {
    /// Each pixel has the value from the last time that it comes to `spot` with the condition holding, in the fragment that
    /// is seen there. The invocations of a dispatch whose z is 0 count as pixels.
    pub(crate) fn plot(
        &mut self,
        expression: &Expression,
        spot: &Spot,
        condition: Option<&Expression>,
    ) -> Result<Plot> {
        let (target, [width, height, _]) = (self.target, self.target.extent);
        if !(1..=MOST_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
            fail!("a picture has 1 to {MOST_PIXELS} pixels, and not {width} by {height}");
        }
        let size @ [width, height] = [width as usize, height as usize];
        let (samples, is_covered) = (vec![None; width * height], vec![false; width * height]);
        let mut canvas =
            Canvas { expression, condition, size, samples, is_covered, pending: Vec::new(), width: 0, absence: None };
        for task in (0..target.run.tasks())
            .filter(|&task| target.sites_of(task).shader.entry_point.model != ExecutionModel::Vertex)
        {
            let (sites, mut replay) = (target.sites_of(task), self.timeline.restore(task, 0)?);
            let interest = Interest { instructions: &|id| spot.is_at(sites, id), invocation: None, extents: &[] };
            let failure = self
                .timeline
                .scan(&mut replay, END, &interest, |replay, events| canvas.visit(target, spot, replay, events).err())?;
            failure.map_or(Ok(()), Err)?;
        }
        match canvas.absence.take() {
            Some(absence) if canvas.width == 0 => {
                fail!("{absence} at the start of {}", target.sources.describe(spot.line()))
            }
            None if canvas.width == 0 => fail!("no pixel comes to {}", target.sources.describe(spot.line())),
            _ => Ok(canvas.plot()),
        }
    }
}
