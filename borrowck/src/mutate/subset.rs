//! The language without a prelude, as a subset of the one over a fixed prelude.

use kanren::{Result, Source};

use super::function::{ELIDED, FlatFunction, FlatStatement};
use crate::language::statements::assign::Assign;
use crate::language::statements::block::Block;
use crate::language::statements::if_else::If;
use crate::language::statements::keep::Keep;
use crate::language::statements::let_init::LetInit;
use crate::language::statements::let_uninit::LetUninit;
use crate::language::statements::parameter::Parameter;
use crate::language::statements::return_value::Return;
use crate::language::statements::while_loop::While;
use crate::language::{
    BaseType, Field, Function, Lifetime, Line, Mutability, Place, Rvalue, Type, Variable,
};
use crate::prelude::{self, Prelude};
use crate::typed::{
    DraftOperand, Form, Mode, NodeKind, Projection, TypeIndex, Vocabulary, parse_function_over,
};

const MAX_PARAMETERS: usize = 2;

/// `name_types` is never called. It gives the vocabulary the pair, under two references.
pub(super) fn parse_prelude() -> Result<Prelude> {
    let text = "struct S;
        fn get<T>(value: &mut T) -> &mut T { value }
        fn keep<T: 'static>(_: T) {}
        fn name_types(_: &&(S, S), _: &&mut (S, S)) {}";
    Prelude::parse(&Source::new_built_in("<built-in>/subset.rs", text))
}

fn find_callee(vocabulary: &Vocabulary, form: Form) -> Option<&str> {
    let Form::Call(callee) = form else { return None };
    Some(&vocabulary.get_definitions()[callee].path)
}

/// The constructor of a tuple has an empty path.
pub(super) fn has_form(vocabulary: &Vocabulary, form: Form) -> bool {
    find_callee(vocabulary, form).is_none_or(|path| ["get", "keep", ""].contains(&path))
}

fn convert_mutability(mutability: prelude::Mutability) -> Mutability {
    Mutability::ALL[mutability as usize]
}

pub(super) fn convert_type(vocabulary: &Vocabulary, ty: TypeIndex) -> Option<Type> {
    fn convert(vocabulary: &Vocabulary, ty: &prelude::Type) -> Option<Type> {
        if let Some((mutability, target)) = ty.as_reference() {
            return convert(vocabulary, target)?.to_reference(convert_mutability(mutability));
        }
        let is_struct =
            |field| convert(vocabulary, field) == Some(Type::from_base(BaseType::Struct));
        let base =
            match (&*vocabulary.get_definitions().get_definition(ty)?.path, &ty.arguments[..]) {
                ("i32", []) => BaseType::Integer,
                ("S", []) => BaseType::Struct,
                (_, [first, second]) if is_struct(first) && is_struct(second) => BaseType::Pair,
                _ => return None,
            };
        Some(Type::from_base(base))
    }
    convert(vocabulary, &vocabulary.types[ty])
}

struct LineConverter<'a> {
    vocabulary: &'a Vocabulary,
    /// The variable of each label.
    variables: Vec<Variable>,
    output_lifetime: Option<Lifetime>,
}

impl LineConverter<'_> {
    fn convert_place(&self, operand: DraftOperand) -> Place {
        let path = &self.vocabulary.places[operand.place].path;
        let deref_count = path.iter().filter(|&&step| step == Projection::Deref).count() as u8;
        let field = match path.last() {
            Some(Projection::Field(_, index)) => Field::ALL[index + 1],
            _ => Field::Whole,
        };
        Place { variable: self.variables[operand.base], deref_count, field }
    }

    fn convert_value(&self, statement: &FlatStatement) -> Option<Rvalue> {
        let instance = &self.vocabulary.instances[statement.instance];
        let Some(&operand) = statement.arguments.iter().flatten().next() else {
            let ty = convert_type(self.vocabulary, instance.output?)?;
            return Some(Rvalue::Constant(ty.base));
        };
        let place = self.convert_place(operand);
        match (find_callee(self.vocabulary, instance.form), operand.mode) {
            (None | Some("keep"), Mode::Value) => Some(Rvalue::Use(place)),
            (None, Mode::Borrow(mode)) => Some(Rvalue::Ref(convert_mutability(mode), place)),
            (Some("get"), Mode::Borrow(_)) => Some(Rvalue::Get(place)),
            _ => None,
        }
    }

    fn convert_statement(&self, statement: &FlatStatement) -> Option<Line> {
        let output = self.vocabulary.instances[statement.instance].output;
        let find_type = || convert_type(self.vocabulary, output?);
        Some(match (statement.kind, statement.target) {
            (NodeKind::Parameter, _) => {
                let lifetime = Lifetime(*statement.lifetimes.first()?.min(&(ELIDED - 1)) as u8);
                Line::Parameter(Parameter(find_type()?, lifetime))
            }
            (NodeKind::Let, _) => Line::LetInit(LetInit(self.convert_value(statement)?)),
            (NodeKind::Declare, _) => Line::LetUninit(LetUninit(find_type()?)),
            (NodeKind::Effect, Some(target)) => {
                Line::Assign(Assign(self.convert_place(target), self.convert_value(statement)?))
            }
            (NodeKind::Effect, None) => Line::Keep(Keep(self.convert_value(statement)?)),
            (NodeKind::Return, _) => {
                Line::Return(Return(self.convert_value(statement)?, self.output_lifetime?))
            }
            (NodeKind::Block, _) => Line::Block(Block),
            (NodeKind::If, _) => Line::If(If),
            (NodeKind::While, _) => Line::While(While),
            (NodeKind::Temporary | NodeKind::Break | NodeKind::Loop, _) => return None,
        })
    }
}

impl FlatFunction {
    /// The inverse of [`FlatFunction::to_subset`].
    pub fn from_subset(function: &Function, vocabulary: &Vocabulary) -> Option<FlatFunction> {
        let source = Source::new("<function>", function.to_string());
        let typed = parse_function_over(&source, Some(&vocabulary.prelude)).ok()?;
        FlatFunction::from_typed(&typed, vocabulary)
    }

    /// The same function in the language without a prelude, if that has it.
    pub fn to_subset(&self, vocabulary: &Vocabulary) -> Option<Function> {
        (self.count_parameters() <= MAX_PARAMETERS).then_some(())?;
        let output_lifetime =
            self.output.as_ref().and_then(|own| Some(Lifetime(*own.1.first()? as u8)));
        let variables = vec![Variable(0); self.label_count];
        let mut converter = LineConverter { vocabulary, variables, output_lifetime };
        // For each open compound, whether its `else` has begun.
        let (mut lines, mut arms) = (Vec::new(), Vec::new());
        for statement in &self.statements {
            lines.extend(arms.drain(statement.depth..).map(|_| Line::CLOSE));
            if statement.is_else && !std::mem::replace(arms.last_mut()?, true) {
                lines.push(Line::ELSE);
            }
            converter.variables[statement.label] = Variable(lines.len().try_into().ok()?);
            lines.push(converter.convert_statement(statement)?);
            arms.extend(statement.is_compound().then_some(false));
        }
        lines.extend(arms.iter().map(|_| Line::CLOSE));
        let immutable = self.statements.iter().find(|own| own.lacks_mut);
        let missing_mut = immutable.map(|own| converter.variables[own.label]);
        Some(Function::new(lines).ok()?.with_missing_mut(missing_mut))
    }
}
