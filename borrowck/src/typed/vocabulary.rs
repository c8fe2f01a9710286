//! The finite tables from which a function is generated: its types, its places, and each callee at
//! each list of type arguments.

use itertools::{Itertools, chain};
use kanren::Result;

use super::constant::find_constant;
use super::facts::NodeKind;
use super::place::{Projection, list_projections, walk_path};
use super::syntax::Expression;
use super::transfer::Transfer;
use super::universe::{TypeSet, build_universe, compute_weight, list_argument_lists};
use crate::prelude::{Callable, Definitions, Mutability, Prelude, Signature, SignatureId, Type};

/// The most projections in a place, apart from the field that a pattern binds.
const MAX_PATH_LENGTH: usize = 3;

/// An index into [`Vocabulary::types`].
pub(crate) type TypeIndex = usize;

/// What a node computes, whatever its types are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    /// Nothing, as for a `break`.
    Empty,
    /// `cond()`.
    Condition,
    /// Only a type, as for a parameter.
    Declaration,
    /// Its one argument.
    Identity,
    Call(SignatureId),
    /// A field of the enum that a call returns, by value or else behind the reference that it returns.
    CallPattern(SignatureId, Projection),
    /// Its second argument, which is a field of its first.
    PlacePattern,
}

#[derive(Clone, Debug)]
pub(crate) struct Instance {
    pub form: Form,
    pub(super) type_arguments: Vec<Type>,
    /// The type of each argument. The place that a pattern tests has none.
    pub inputs: Vec<Option<TypeIndex>>,
    pub output: Option<TypeIndex>,
    pub transfer: Option<Transfer>,
    /// The greatest weight of its types.
    pub weight: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct TypedPlace {
    pub root: TypeIndex,
    /// The type that its variable must have: `root`, unless types are merged.
    pub variable_type: TypeIndex,
    pub path: Vec<Projection>,
    /// An unsized place has no type of its own.
    pub ty: Option<TypeIndex>,
    /// The types of `&place` and of `&mut place`.
    pub reference_types: [Option<TypeIndex>; 2],
    /// For the field of an enum, which only a pattern can name: the index of the enum's place.
    pub scrutinee: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Vocabulary {
    pub prelude: Prelude,
    pub types: TypeSet,
    pub places: Vec<TypedPlace>,
    pub instances: Vec<Instance>,
    /// For each type, the argument that needs no place.
    pub(super) constants: Vec<Option<Expression>>,
}

impl Vocabulary {
    /// The standard library's types are used if `prelude` names them, or `items` do. A type has at
    /// most `max_positions` lifetimes.
    pub fn new(prelude: &Prelude, items: &[String], max_positions: usize) -> Result<Vocabulary> {
        let definitions = prelude.get_definitions();
        let callees = (0..definitions.signatures.len())
            .filter(|&index| SignatureId(index) != prelude.get_condition());
        let callees = callees.collect_vec();
        let extra = items.iter().filter_map(|item| definitions.find_named_type(item)).collect_vec();
        let mut types = build_universe(definitions, &callees, &extra)?;
        types.retain(|ty| ty.iter_positions().count() <= max_positions);
        let constants = types.iter().map(|ty| find_constant(ty, definitions)).collect();
        let mut vocabulary = Vocabulary {
            prelude: prelude.clone(),
            types,
            places: Vec::new(),
            instances: Vec::new(),
            constants,
        };
        vocabulary.add_instance(Form::Empty, Vec::new(), None);
        vocabulary.add_instance(
            Form::Condition,
            Vec::new(),
            Some(Transfer::from_call(prelude.get_condition(), &[], definitions)),
        );
        for (index, ty) in vocabulary.types.clone().into_iter().enumerate() {
            vocabulary.add_places(index, Vec::new(), &ty, None);
            vocabulary.add_instance(
                Form::Declaration,
                Vec::new(),
                Some(Transfer::from_constant(&ty)),
            );
            vocabulary.add_instance(Form::Identity, Vec::new(), Some(Transfer::from_identity(&ty)));
        }
        let fields = vocabulary.places.iter().filter(|place| place.scrutinee.is_some());
        for index in fields
            .flat_map(|place| chain([place.ty], place.reference_types))
            .flatten()
            .sorted()
            .dedup()
        {
            let mut transfer = Transfer::from_identity(&vocabulary.types[index]);
            transfer.inputs.insert(0, definitions.get_unit());
            vocabulary.add_instance(Form::PlacePattern, Vec::new(), Some(transfer));
        }
        // A known function with no type of its own, such as `drop`, is used only on request.
        let is_offered = |id: &SignatureId| {
            let Signature { callable, path, .. } = &definitions[*id];
            *callable != Callable::KnownFunction || path.contains("::") || items.contains(path)
        };
        callees
            .into_iter()
            .map(SignatureId)
            .filter(is_offered)
            .for_each(|callee| vocabulary.add_calls(callee));
        Ok(vocabulary)
    }

    pub fn get_definitions(&self) -> &Definitions {
        self.prelude.get_definitions()
    }

    /// The most arguments of an instance. A pattern on a place has two.
    pub fn get_max_arity(&self) -> usize {
        self.instances.iter().map(|instance| instance.inputs.len()).fold(2, usize::max)
    }

    /// The most positions of a type, and the most regions of an instance.
    pub fn count_regions(&self) -> (usize, usize) {
        let positions = self.types.iter().map(|ty| ty.iter_positions().count());
        let regions = self
            .instances
            .iter()
            .filter_map(|instance| Some(instance.transfer.as_ref()?.region_count));
        (positions.max().unwrap_or(0), regions.max().unwrap_or(0))
    }

    fn find_type(&self, ty: &Type) -> Option<TypeIndex> {
        self.types.get_index_of(&ty.erase_lifetimes())
    }

    /// Adds the place of type `ty` at `path`, and those that extend it.
    fn add_places(
        &mut self,
        root: TypeIndex,
        path: Vec<Projection>,
        ty: &Type,
        scrutinee: Option<usize>,
    ) {
        let (prelude, index) = (self.prelude.clone(), self.places.len());
        let definitions = prelude.get_definitions();
        let reference_types = [Mutability::Shared, Mutability::Mutable]
            .map(|own| self.find_type(&ty.to_reference(own)));
        self.places.push(TypedPlace {
            root,
            variable_type: root,
            path: path.clone(),
            ty: self.find_type(ty),
            reference_types,
            scrutinee,
        });
        let is_enum = definitions.get_definition(ty).is_some_and(|own| own.is_enum);
        if scrutinee.is_none() && (is_enum || path.len() < MAX_PATH_LENGTH) {
            for step in list_projections(ty, definitions) {
                self.add_places(
                    root,
                    [&path[..], &[step]].concat(),
                    &step.apply(ty, definitions),
                    is_enum.then_some(index),
                );
            }
        }
    }

    /// Adds nothing if a type of `transfer` is outside the universe.
    fn add_instance(&mut self, form: Form, type_arguments: Vec<Type>, transfer: Option<Transfer>) {
        let unit = self.get_definitions().get_unit();
        let types = transfer
            .iter()
            .filter(|_| form != Form::Condition)
            .flat_map(|own| chain([&own.output], &own.inputs));
        let indexes = types.enumerate().map(|(number, ty)| {
            match *ty == unit && (number == 0 || form == Form::PlacePattern) {
                true => Some(None),
                false => self.find_type(ty).map(Some),
            }
        });
        let Some(mut inputs) = indexes.collect::<Option<Vec<_>>>() else { return };
        let weights = inputs
            .iter()
            .flatten()
            .map(|&index| compute_weight(&self.types[index], self.get_definitions()));
        let weight = weights.max().unwrap_or(0);
        let output = (!inputs.is_empty()).then(|| inputs.remove(0)).flatten();
        self.instances.push(Instance { form, type_arguments, inputs, output, transfer, weight });
    }

    fn add_calls(&mut self, callee: SignatureId) {
        let prelude = self.prelude.clone();
        let (definitions, signature) =
            (prelude.get_definitions(), &prelude.get_definitions()[callee]);
        // Each tuple has a constructor, and most are in no type of the universe.
        if !signature.is_function() && !self.types.iter().any(|ty| ty.head == signature.output.head)
        {
            return;
        }
        for arguments in
            list_argument_lists(&self.types, signature.generics.parameters.len(), definitions)
        {
            if !definitions.meets_trait_bounds(&signature.generics, &arguments) {
                continue;
            }
            let transfer = Transfer::from_call(callee, &arguments, definitions);
            let constant =
                self.find_type(&transfer.output).and_then(|index| self.constants[index].as_ref());
            if !matches!(constant, Some(Expression::Call(own, ..)) if *own == callee) {
                self.add_instance(Form::Call(callee), arguments.clone(), Some(transfer.clone()));
            }
            for (step, output) in list_bindings(&transfer.output, definitions)
                .into_iter()
                .filter(|_| signature.is_function())
            {
                self.add_instance(
                    Form::CallPattern(callee, step),
                    arguments.clone(),
                    Some(Transfer { output, ..transfer.clone() }),
                );
            }
        }
    }

    /// Whether an argument of this type can be a constant.
    pub fn has_constant(&self, ty: TypeIndex) -> bool {
        self.constants[ty].is_some()
    }

    /// The path of the constructor that is the constant of this type, if one is.
    pub fn find_constant_path(&self, ty: TypeIndex) -> Option<&str> {
        let Some(Expression::Call(callee, ..)) = &self.constants[ty] else { return None };
        Some(&self.get_definitions()[*callee].path)
    }

    pub fn is_function_call(&self, instance: &Instance) -> bool {
        instance.transfer.as_ref().is_some_and(|transfer| transfer.is_function)
    }

    /// The kinds of node that `instance` can be.
    pub fn list_kinds(&self, instance: &Instance) -> &'static [NodeKind] {
        match instance.form {
            Form::Empty => &[NodeKind::Block, NodeKind::Loop, NodeKind::Break, NodeKind::Return],
            Form::Declaration => &[NodeKind::Parameter, NodeKind::Declare],
            Form::Identity | Form::Call(_) if instance.output.is_none() => &[NodeKind::Effect],
            Form::Identity | Form::Call(_) => {
                &[NodeKind::Let, NodeKind::Effect, NodeKind::Return, NodeKind::Temporary]
            }
            Form::Condition | Form::CallPattern(..) | Form::PlacePattern => {
                &[NodeKind::If, NodeKind::While]
            }
        }
    }

    /// Whether rustc would reborrow the argument at `index` of `instance` instead of using it, unless
    /// it is the whole value of a `let`. Such an argument is generated as an explicit reborrow.
    pub fn may_reborrow(&self, instance: &Instance, index: usize) -> bool {
        let ty = instance.inputs.get(index).copied().flatten().map(|ty| &self.types[ty]);
        let is_only_use = |callee: SignatureId| {
            let signature = &self.get_definitions()[callee];
            let uses =
                chain(&signature.inputs, [&signature.output]).filter(|ty| ty.has_parameter(0));
            signature.generics.parameters.len() == 1
                && signature.inputs[index] == Type::from_parameter(0)
                && uses.count() == 1
        };
        ty.and_then(Type::as_reference).is_some()
            && match instance.form {
                Form::Call(callee) | Form::CallPattern(callee, _) => !is_only_use(callee),
                form => form != Form::PlacePattern,
            }
    }

    /// Whether `place` is the target of a `&`, so that `&place` is a reborrow of that reference.
    pub fn is_shared_target(&self, place: &TypedPlace) -> bool {
        let (steps, _) = walk_path(&self.types[place.root], &place.path, self.get_definitions());
        matches!(
            steps.last().and_then(|(_, owner)| owner.as_reference()),
            Some((Mutability::Shared, _))
        )
    }

    /// Whether the variable of a node with `instance` is bound by reference, whatever its arguments are.
    pub fn binds_reference(&self, instance: &Instance) -> bool {
        matches!(instance.form, Form::CallPattern(callee, _) if self.get_call_type(callee, instance).as_reference().is_some())
    }

    pub(super) fn get_call_type(&self, callee: SignatureId, instance: &Instance) -> Type {
        self.get_definitions()[callee].output.substitute(&[], &instance.type_arguments)
    }
}

/// Each field that a pattern can bind in a temporary of type `ty`, with the type of its variable.
/// The temporary itself gets no node, so its drop must have no effect on the borrow check.
fn list_bindings(ty: &Type, definitions: &Definitions) -> Vec<(Projection, Type)> {
    let target = ty.as_reference().map_or(ty, |(_, target)| target);
    let is_observed = definitions.list_positions(ty).iter().any(|position| position.2);
    let has_destructor = definitions.get_definition(ty).is_some_and(|own| own.has_destructor);
    if is_observed
        || has_destructor
        || !definitions.get_definition(target).is_some_and(|own| own.is_enum)
    {
        return Vec::new();
    }
    let bind = |step: Projection| {
        let field = step.apply(target, definitions);
        (
            step,
            if ty.as_reference().is_some() {
                Type { arguments: vec![field], ..ty.clone() }
            } else {
                field
            },
        )
    };
    list_projections(target, definitions).into_iter().map(bind).collect()
}
