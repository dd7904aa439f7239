use chiaro_base::{List, Span, Symbol};
use chiaro_eval::Value;
use chiaro_spirv::{GlslStd450, Op};

use crate::Scalar::{Bool, F32, I8, I32, I64, U8, U32};
use crate::*;

fn node(module: &mut Module, constant: ConstantId) -> ExpressionId {
    let (kind, ty) = (ExpressionKind::Constant(constant), module.constants[constant].ty);
    module.expressions.push(Expression { kind, ty, precision: Precision::None, span: Span::NONE })
}

fn numbers(module: &mut Module, ty: TypeId, numbers: &[f64]) -> ConstantId {
    let ty = ty.as_numeric().unwrap();
    module.intern_value(&Value::new(ty, numbers.iter().map(|&number| ty.scalar.from_f64(number))))
}

fn specializable(module: &mut Module, scalar: Scalar, default: f64) -> ConstantId {
    let kind = ConstantKind::Specializable { id: Some(0), default: scalar.from_f64(default) };
    module.constants.intern(TypeId::scalar(scalar), kind, &[])
}

#[test]
fn every_conversion_keeps_a_one() {
    let mut module = Module::default();
    for (&from, &to) in Scalar::ALL.iter().flat_map(|from| Scalar::ALL.iter().map(move |to| (from, to))) {
        let one = module.number(from, 1.0);
        assert_eq!(module.convert_constant(one, TypeId::scalar(to)), Some(module.number(to, 1.0)), "{from:?} {to:?}");
    }
}

#[test]
fn widening_follows_the_sign_of_the_source_even_when_specialised() {
    let mut module = Module::default();
    for (from, number, to, expected) in
        [(U8, 200.0, I32, 200), (I8, -1.0, U32, 0xffff_ffff), (U32, 4e9, I64, 4e9 as i128)]
    {
        for constant in [module.number(from, number), specializable(&mut module, from, number)] {
            let converted = module.convert_constant(constant, TypeId::scalar(to)).unwrap();
            assert_eq!(module.default_integer(converted), Some(expected));
        }
    }
    let forbidden = [Op::UConvert, Op::Bitcast].map(ConstantKind::Operation);
    assert!(module.constants.ids().all(|id| !forbidden.contains(&module.constants[id].kind)));
}

#[test]
fn matrices_are_padded_with_the_identity() {
    let mut module = Module::default();
    let (small, large) = (TypeId::matrix(F32, 2, 2), TypeId::matrix(F32, 3, 3));
    let matrix = numbers(&mut module, small, &[1.0, 2.0, 3.0, 4.0]);
    let padded = numbers(&mut module, large, &[1.0, 2.0, 0.0, 3.0, 4.0, 0.0, 0.0, 0.0, 1.0]);
    assert_eq!(module.fold_constructor(Constructor::Resize, &[matrix], large), Some(padded));
    assert_eq!(module.fold_constructor(Constructor::Resize, &[padded], small), Some(matrix));
    let squared = numbers(&mut module, small, &[7.0, 10.0, 15.0, 22.0]);
    assert_eq!(module.fold_binary(BinaryOp::Product, matrix, matrix, small), Some(squared));
}

#[test]
fn whole_values_compare_by_number_not_by_bits() {
    let mut module = Module::default();
    let ty = module.types.array(TypeId::FLOAT, ArrayLength::Fixed(2));
    let null = module.zero(ty);
    let [zeros, nans] = [-0.0, f64::NAN].map(|number| {
        let element = module.number(F32, number);
        module.constants.composite(ty, &[element, element])
    });
    let yes = Some(module.constants.bool(true));
    assert_eq!(module.fold_binary(BinaryOp::Equal, null, zeros, TypeId::BOOL), yes);
    assert_eq!(module.fold_binary(BinaryOp::NotEqual, nans, nans, TypeId::BOOL), yes);
    assert_eq!(module.part(null, 2), None);
}

#[test]
fn specialised_floats_do_not_fold() {
    let mut module = Module::default();
    let (float, int) = (specializable(&mut module, F32, 1.0), specializable(&mut module, I32, 1.0));
    assert_eq!(module.fold_binary(BinaryOp::Add, float, float, TypeId::FLOAT), None);
    assert_eq!(module.convert_constant(int, TypeId::FLOAT), None);
    assert_eq!(module.convert_constant(float, TypeId::BOOL), None);
}

#[test]
fn a_long_specialised_chain_has_a_default() {
    let mut module = Module::default();
    let (step, condition) = (specializable(&mut module, I32, -3.0), specializable(&mut module, Bool, 0.0));
    let sum = (1..50_000).try_fold(step, |sum, _| module.fold_binary(BinaryOp::Add, sum, step, TypeId::INT)).unwrap();
    let chosen = module.fold_choice(condition, step, sum).unwrap();
    assert_eq!(module.default_integer(chosen), Some(-150_000));
    assert_eq!(module.constants.as_integer(chosen), None);
}

#[test]
fn a_recipe_folds_step_by_step() {
    let mut module = Module::default();
    let ty = TypeId::vector(F32, 2);
    let arguments = [numbers(&mut module, ty, &[1.0, 5.0]), module.number(F32, 3.0)].map(|constant| Argument {
        value: node(&mut module, constant),
        passing: Passing::In,
        ty: module.constants[constant].ty,
    });
    let arguments = module.arguments.push(arguments);
    let mut fold_ending_in = |last| {
        let steps = [
            (Opcode::Core(Op::CompositeConstruct), [Operand::Argument(1), Operand::Argument(1)]),
            (last, [Operand::Argument(0), Operand::Step(0)]),
        ];
        let steps = steps.map(|(opcode, operands)| Step { opcode, ty, operands: module.operands.push(operands) });
        let recipe = Recipe { name: Symbol::EMPTY, steps: module.steps.push(steps), requirements: List::EMPTY };
        let recipe = module.recipes.push(recipe);
        module.fold(ExpressionKind::Builtin { recipe, arguments }, ty)
    };
    assert_eq!(fold_ending_in(Opcode::Core(Op::GroupNonUniformShuffle)), None);
    assert_eq!(fold_ending_in(Opcode::Glsl(GlslStd450::FMin)), Some(numbers(&mut module, ty, &[1.0, 3.0])));
}
