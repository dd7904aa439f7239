//! The key `expect`.

use chiaro_eval::Scalar;
use chiaro_interp::{Frame, Outcome};

use crate::listing::number;
use crate::node::Node;
use crate::selector::Target;
use crate::values::{Part, read, walk, walk_packed};
use crate::{Result, Scene, Setup};

/// Of one expectation, before the rest are only counted.
const MOST_SHOWN: usize = 8;

/// Compares the values of one expectation.
#[derive(Default)]
struct Comparison {
    units: Option<u32>,
    /// One for all values, or one for each.
    margins: Vec<f64>,
    seen: usize,
    failures: Vec<String>,
    hidden: usize,
}

impl Comparison {
    fn new(entry: &Node<'_>) -> Result<Self> {
        let margins = entry.optional("abs", |margins| margins.one_or_many().iter().map(Node::number).collect())?;
        Ok(Self {
            units: entry.optional("ulp", |units| units.count())?,
            margins: margins.unwrap_or_default(),
            ..Self::default()
        })
    }

    /// Any NaN matches any other. With a tolerance, so do the two zeros, and an expected subnormal may be flushed.
    fn matches(&self, scalar: Scalar, found: u64, expected: u64) -> bool {
        if found == expected || !scalar.is_float() {
            return found == expected;
        }
        let (sign, [x, y]) = (1 << (scalar.bits() - 1), [found, expected].map(|bits| scalar.to_f64(bits)));
        if !x.is_finite() || !y.is_finite() || self.units.is_none() && self.margins.is_empty() {
            return x.is_nan() && y.is_nan();
        }
        let ordinal = |bits: u64| if bits & sign == 0 { i128::from(bits) } else { -i128::from(bits ^ sign) };
        let margin = self.margins.get(self.seen).or(self.margins.last()).copied().unwrap_or(0.0);
        let is_subnormal = scalar == Scalar::F32 && (y as f32).is_subnormal() || y.is_subnormal();
        (ordinal(found) - ordinal(expected)).abs() <= self.units.unwrap_or(0).into()
            || (x - y).abs() <= margin
            || x == 0.0 && is_subnormal
    }

    fn fail(&mut self, node: &Node<'_>, problem: impl FnOnce() -> String) {
        if self.failures.len() < MOST_SHOWN {
            self.failures.push(format!("`{}`: {}", node.key(), problem()))
        } else {
            self.hidden += 1
        }
    }

    fn scalar(&mut self, scalar: Scalar, found: Option<u64>, node: &Node<'_>) -> Result {
        if !node.value.is_null() {
            let expected = node.bits(scalar)?;
            if !found.is_some_and(|found| self.matches(scalar, found, expected)) {
                let found = || found.map_or("the end of the buffer".into(), |found| number(scalar, found));
                self.fail(node, || format!("expected {}, found {}", number(scalar, expected), found()));
            }
        }
        self.seen += 1;
        Ok(())
    }

    fn part(&mut self, setup: &Setup<'_>, bytes: &[u8], offset: u64, part: Part<'_>) -> Result {
        match part {
            Part::Scalar(scalar, node) => self.scalar(scalar, read(bytes, offset, scalar), node)?,
            Part::File(node) => {
                let differs =
                    |&(at, byte): &(u64, u8)| read(bytes, offset.saturating_add(at), Scalar::U8) != Some(byte.into());
                if let Some((at, _)) = (0..).zip(node.file(setup.files)?).find(differs) {
                    self.fail(node, || format!("the buffer differs from the file at its byte {at}"));
                }
            }
            Part::End(_) => {}
        }
        Ok(())
    }

    fn value(&mut self, setup: &Setup<'_>, outcome: &Outcome, name: &str, value: &Node<'_>) -> Result {
        let target = Target::select(setup.blocks(), name, value)?;
        let bytes = setup.find_buffer(target.slot()).map_or(&[][..], |buffer| &outcome.buffers[buffer].bytes);
        walk(target.shader, target.layout, target.offset, value, &mut |offset, part| {
            self.part(setup, bytes, offset, part)
        })
    }

    fn entry(&mut self, setup: &Setup<'_>, outcome: &Outcome, frame: &Frame, entry: &Node<'_>) -> Result {
        if let Some(printed) = entry.get("printed") {
            entry.allow(&["printed"])?;
            let (expected, found) =
                (printed.text()?, outcome.messages.iter().map(|message| &*message.text).collect::<String>());
            if found != expected {
                self.fail(&printed, || format!("expected {expected:?}, found {found:?}"));
            }
            Ok(())
        } else if let Some(pixel) = entry.get("pixel") {
            entry.allow(&["pixel", "location", "value", "ulp", "abs"])?;
            let [x, y] = pixel.tuple([0; 2], |along| along.count())?;
            let location = entry.optional("location", |location| location.count())?.unwrap_or(0);
            let colors = frame.colors.get(&location).cloned().map(|pixels| crate::Picture { size: frame.size, pixels });
            let picture = colors.or_else(|| crate::Picture::of_run(outcome, frame).filter(|_| location == 0));
            let picture = picture.filter(|picture| x < picture.size[0] && y < picture.size[1]);
            let picture = picture.ok_or_else(|| pixel.error("the run made no such pixel"))?;
            let (mut channels, value) =
                (picture.pixels[(y * picture.size[0] + x) as usize].into_iter(), entry.required("value")?);
            let mut compare = |expected: &Node<'_>| {
                self.scalar(Scalar::F32, channels.next().map(|found| found.to_bits().into()), expected)
            };
            value.one_or_many().iter().try_for_each(&mut compare)
        } else if let Some(buffer) = entry.get("buffer") {
            entry.allow(&["buffer", "type", "values", "ulp", "abs"])?;
            let image = || {
                Target::select(setup.images(), buffer.text().ok()?, &buffer)
                    .ok()
                    .and_then(|image| setup.find_buffer(image.slot()))
            };
            let bytes = &outcome.buffers[image().map_or_else(|| setup.listed_buffer(&buffer), Ok)?].bytes;
            walk_packed(entry, 0, &mut |offset, part| self.part(setup, bytes, offset, part))
        } else {
            entry.allow(&["name", "value", "ulp", "abs", "buffer", "pixel", "printed"])?;
            self.value(setup, outcome, entry.required("name")?.text()?, &entry.required("value")?)
        }
    }

    fn finish(mut self, entry: &Node<'_>) -> Vec<String> {
        self.failures
            .extend((self.hidden > 0).then(|| format!("`{}`: {} more values differ", entry.key(), self.hidden)));
        self.failures
    }
}

impl Scene {
    /// A sentence for each value that is not as expected.
    pub fn check(&self, setup: &Setup<'_>, outcome: &Outcome, frame: &Frame) -> Result<Vec<String>> {
        let (root, mut failures) = (self.root(), Vec::new());
        let Some(expect) = root.get("expect") else { return Ok(failures) };
        if expect.value.is_object() {
            for (name, value) in expect.entries()? {
                let mut comparison = Comparison::default();
                comparison.value(setup, outcome, name, &value)?;
                failures.extend(comparison.finish(&value));
            }
            return Ok(failures);
        }
        for entry in expect.items()? {
            let mut comparison = Comparison::new(&entry)?;
            comparison.entry(setup, outcome, frame, &entry)?;
            failures.extend(comparison.finish(&entry));
        }
        Ok(failures)
    }
}
