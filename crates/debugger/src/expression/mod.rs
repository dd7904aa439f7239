//! Expressions for watches and conditions, in the syntax that GLSL and HLSL share.

mod functions;
mod operators;
mod parse;

use chiaro_eval::{Numeric, Scalar, Shape};

use crate::value::{Absence, Data, Form, Value};
use crate::view::View;
use crate::{Error, Result, fail};
use operators::{Operator, convert};

type Numbers = chiaro_eval::Value;

#[derive(Clone, Debug)]
enum Node {
    Name(String),
    Literal(Scalar, u64),
    /// Without a suffix, so it takes the precision of a float beside it.
    Fraction(f64),
    Member(Box<Node>, String),
    Index(Box<Node>, Box<Node>),
    Call(String, Vec<Node>),
    Unary(char, Box<Node>),
    Binary(&'static Operator, Box<[Node; 2]>),
    Conditional(Box<[Node; 3]>),
}

#[derive(Clone, Debug)]
pub struct Expression {
    pub text: String,
    root: Node,
    /// The variables that it mentions.
    pub names: Vec<String>,
}

impl Expression {
    pub fn evaluate<'a>(&self, view: &View<'_, 'a>) -> Result<Value<'a>> {
        evaluate(&self.root, view)
    }

    /// A condition on a variable that has no value yet does not hold.
    pub fn holds(&self, view: &View<'_, '_>) -> Result<bool> {
        match truth(&self.root, view) {
            Err(Error::Absent(Absence::Undeclared | Absence::Uninitialized)) => Ok(false),
            answer => answer,
        }
    }
}

fn numbers(node: &Node, view: &View<'_, '_>) -> Result<Numbers> {
    view.reader.numbers(&evaluate(node, view)?)
}

fn truth(node: &Node, view: &View<'_, '_>) -> Result<bool> {
    match *convert(numbers(node, view)?, Scalar::Bool).components() {
        [bits] => Ok(bits != 0),
        _ => fail!("a condition must be a scalar: use `any` or `all`"),
    }
}

/// Evaluates operands that are to have one type.
fn operands(nodes: &[Node], view: &View<'_, '_>) -> Result<Vec<Numbers>> {
    let mut values: Vec<_> = nodes.iter().map(|node| numbers(node, view)).collect::<Result<_>>()?;
    let typed = nodes.iter().zip(&values).filter(|(node, _)| !matches!(node, Node::Fraction(_)));
    let float =
        typed.map(|(_, value)| value.ty().scalar).filter(|scalar| scalar.is_float()).max_by_key(|scalar| scalar.bits());
    for (node, value) in nodes.iter().zip(&mut values) {
        if let (&Node::Fraction(exact), Some(scalar)) = (node, float) {
            *value = Numbers::scalar(scalar, scalar.from_f64(exact));
        }
    }
    Ok(values)
}

fn evaluate<'a>(node: &Node, view: &View<'_, 'a>) -> Result<Value<'a>> {
    let is_hlsl = view.sites.is_hlsl();
    let computed = match node {
        Node::Name(name) => return view.look_up(name),
        Node::Member(whole, name) => return member(evaluate(whole, view)?, name, view),
        Node::Index(whole, index) => return element(evaluate(whole, view)?, numbers(index, view)?, view),
        Node::Conditional(parts) => return choose(parts, view),
        &Node::Literal(scalar, bits) => Numbers::scalar(scalar, bits),
        &Node::Fraction(exact) => Numbers::scalar(Scalar::F32, Scalar::F32.from_f64(exact)),
        Node::Call(name, arguments) => return call(name, arguments, view),
        Node::Unary(symbol, operand) => operators::unary(*symbol, numbers(operand, view)?)?,
        Node::Binary(operator, sides) => match operator.decided_by {
            Some(decisive) => {
                let result = if truth(&sides[0], view)? == decisive { decisive } else { truth(&sides[1], view)? };
                Numbers::scalar(Scalar::Bool, result.into())
            }
            None => operands(&sides[..], view).and_then(|sides| operator.apply(sides[0], sides[1], is_hlsl))?,
        },
    };
    Ok(Value::computed(view.sites.shader, computed))
}

/// The side that is not chosen need not have a value. If it has one, it has a say in the type.
fn choose<'a>([condition, sides @ ..]: &[Node; 3], view: &View<'_, 'a>) -> Result<Value<'a>> {
    let chosen = usize::from(!truth(condition, view)?);
    // Each side is evaluated once, or a nest of these would take exponential time.
    let (value, other) = (evaluate(&sides[chosen], view)?, numbers(&sides[1 - chosen], view));
    Ok(match (view.reader.numbers(&value), other) {
        (Ok(own), Ok(other)) if own.ty().scalar != other.ty().scalar => {
            Value::computed(view.sites.shader, convert(own, operators::common_scalar(&[own, other])))
        }
        _ => value,
    })
}

fn call<'a>(name: &str, arguments: &[Node], view: &View<'_, 'a>) -> Result<Value<'a>> {
    let result = match (name, arguments) {
        (parse::LENGTH, [whole]) => {
            let whole = evaluate(whole, view)?;
            match (whole.absence(), view.reader.form(&whole)) {
                (Some(absence), Form::Array(0)) => return Err(Error::Absent(absence)),
                (_, form @ (Form::Array(_) | Form::Numeric(_))) => {
                    Numbers::scalar(Scalar::I32, form.count().max(1).into())
                }
                _ => fail!("`{}` has no length", view.reader.type_name(&whole)),
            }
        }
        ("imageLoad", [image, place]) => return element(evaluate(image, view)?, numbers(place, view)?, view),
        _ => functions::call(name, &operands(arguments, view)?, view.sites.is_hlsl())?,
    };
    Ok(Value::computed(view.sites.shader, result))
}

fn member<'a>(whole: Value<'a>, name: &str, view: &View<'_, 'a>) -> Result<Value<'a>> {
    let reader = view.reader;
    let whole = if let Form::Pointer = reader.form(&whole) { reader.follow(&whole) } else { whole };
    let found = match reader.form(&whole) {
        Form::Numeric(ty) => swizzle(&whole, ty, name, view),
        Form::Opaque if whole.absence().is_some() => return Ok(whole),
        _ => reader.member(&whole, name),
    };
    found.ok_or_else(|| Error::new(format_args!("`{}` has no `{name}`", reader.type_name(&whole))))
}

/// Also HLSL's `_m01` and `_12` of a matrix. A single component stays where it is stored, so that it can be watched.
fn swizzle<'a>(whole: &Value<'a>, ty: Numeric, name: &str, view: &View<'_, 'a>) -> Option<Value<'a>> {
    let (reader, [columns, rows]) = (view.reader, [ty.shape.columns(), ty.shape.rows()].map(u32::from));
    let parts: Vec<Value<'a>> = if ty.shape.is_matrix() {
        let cell = |text: &str| {
            let (digits, base) = text.strip_prefix('m').map_or((text, b'1'), |digits| (digits, b'0'));
            let [column, row] =
                <[u8; 2]>::try_from(digits.as_bytes()).ok()?.map(|digit| u32::from(digit.wrapping_sub(base)));
            (column < columns && row < rows).then(|| reader.part(&reader.part(whole, column), row))
        };
        name.strip_prefix('_')?.split('_').map(cell).collect::<Option<_>>()?
    } else {
        let indices =
            |set: &str| name.chars().map(|letter| set[..rows as usize].find(letter)).collect::<Option<Vec<_>>>();
        let part = |index: usize| if rows == 1 { whole.clone() } else { reader.part(whole, index as u32) };
        ["xyzw", "rgba", "stpq"].into_iter().find_map(indices)?.into_iter().map(part).collect()
    };
    match &parts[..] {
        [only] => Some(only.clone()),
        _ if parts.len() > 4 => None,
        _ => {
            let (shape, cells) =
                (Shape::vector(parts.len() as u8), parts.iter().map(|part| reader.cell(part)).collect());
            Some(Value::new(whole.shader, None, Data::Numbers(Numeric { shape, ..ty }, cells)))
        }
    }
}

fn element<'a>(whole: Value<'a>, index: Numbers, view: &View<'_, 'a>) -> Result<Value<'a>> {
    let (reader, scalar) = (view.reader, index.ty().scalar);
    if !scalar.is_integer() {
        fail!("an index must be an integer");
    }
    let indices: Vec<_> =
        index.components().iter().map(|&bits| scalar.widen(bits, scalar.is_signed()) as i64).collect();
    match (reader.form(&whole), &indices[..], whole.absence()) {
        (Form::Array(0) | Form::Opaque, _, Some(_)) => Ok(whole),
        (Form::Image(ty), ..) => reader.texel(&whole, ty, &indices),
        (Form::Pointer, [0], _) => Ok(reader.follow(&whole)),
        (
            form @ (Form::Array(_) | Form::Numeric(Numeric { shape: Shape::Vector(_) | Shape::Matrix { .. }, .. })),
            &[index],
            _,
        ) => match u32::try_from(index).ok().filter(|&index| index < form.count()) {
            Some(index) => Ok(reader.part(&whole, index)),
            None => fail!("index {index} is out of bounds for `{}`", reader.type_name(&whole)),
        },
        _ => fail!("`{}` cannot be indexed like that", reader.type_name(&whole)),
    }
}
