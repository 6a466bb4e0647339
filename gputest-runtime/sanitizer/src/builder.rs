//! Appending expressions and statements to a function, without naga's ceremony.

use naga::{
    BinaryOperator, Block, Expression, Function, Handle, Literal, LocalVariable, Range, Scalar,
    Span, Statement, Type, TypeInner, UnaryOperator, UniqueArena, VectorSize,
};

use crate::ir::{self, Value};
use crate::library::Library;

/// The types that added code names.
#[derive(Clone, Copy)]
pub(crate) struct Types {
    pub u32: Handle<Type>,
    pub vec2u: Handle<Type>,
    pub vec3u: Handle<Type>,
}

impl Types {
    pub fn insert(types: &mut UniqueArena<Type>) -> Self {
        let mut insert = |inner| types.insert(Type { name: None, inner }, Span::UNDEFINED);
        let vector = |size| TypeInner::Vector {
            size,
            scalar: Scalar::U32,
        };
        Self {
            u32: insert(TypeInner::Scalar(Scalar::U32)),
            vec2u: insert(vector(VectorSize::Bi)),
            vec3u: insert(vector(VectorSize::Tri)),
        }
    }
}

/// A function whose body is being written anew. Its old expressions keep their handles.
pub(crate) struct Builder<'a, L = Library> {
    pub function: Function,
    pub types: Types,
    /// Whether a loop can have run before what is added next.
    pub after_loop: bool,
    library: &'a L,
}

impl<'a, L> Builder<'a, L> {
    pub fn new(original: &Function, library: &'a L, types: Types) -> Self {
        let function = Function {
            body: Block::new(),
            ..original.clone()
        };
        Self {
            function,
            types,
            after_loop: false,
            library,
        }
    }

    pub fn push(&mut self, statement: Statement) {
        self.function.body.push(statement, Span::UNDEFINED);
    }

    /// Evaluates, at this point, an expression that the function already has.
    pub fn emit(&mut self, value: Value) {
        self.push(Statement::Emit(Range::new_from_bounds(value, value)));
    }

    /// Adds an expression, and evaluates it at this point.
    pub fn value(&mut self, expression: Expression) -> Value {
        // Literals, variables and arguments are always in scope, and naga refuses an `Emit` of one.
        let is_always_in_scope = expression.needs_pre_emit();
        let value = self.append(expression);
        if !is_always_in_scope {
            self.emit(value);
        }
        value
    }

    /// Adds an expression without evaluating it.
    pub fn append(&mut self, expression: Expression) -> Value {
        self.function
            .expressions
            .append(expression, Span::UNDEFINED)
    }

    pub fn number(&mut self, number: u32) -> Value {
        self.value(Expression::Literal(Literal::U32(number)))
    }

    pub fn flag(&mut self, flag: bool) -> Value {
        self.value(Expression::Literal(Literal::Bool(flag)))
    }

    pub fn binary(&mut self, left: Value, op: BinaryOperator, right: Value) -> Value {
        self.value(Expression::Binary { op, left, right })
    }

    pub fn binary_with_number(&mut self, left: Value, op: BinaryOperator, right: u32) -> Value {
        let right = self.number(right);
        self.binary(left, op, right)
    }

    pub fn not(&mut self, condition: Value) -> Value {
        self.value(Expression::Unary {
            op: UnaryOperator::LogicalNot,
            expr: condition,
        })
    }

    /// Computes `a * b + c`.
    pub fn multiply_add(&mut self, a: Value, b: Value, c: Value) -> Value {
        let product = self.binary(a, BinaryOperator::Multiply, b);
        self.binary(product, BinaryOperator::Add, c)
    }

    /// Computes `fixed` plus each value times its weight.
    pub fn weighted_sum(&mut self, fixed: u32, values: &[Value], weights: &[u32]) -> Value {
        let mut sum = self.number(fixed);
        for (&value, &weight) in values.iter().zip(weights) {
            let weight = self.number(weight);
            sum = self.multiply_add(value, weight, sum);
        }
        sum
    }

    /// Converts a scalar to the type `target`.
    pub fn convert(&mut self, value: Value, target: Scalar) -> Value {
        self.value(ir::conversion(value, target))
    }

    /// Makes a `vec2<u32>`.
    pub fn pair(&mut self, x: Value, y: Value) -> Value {
        self.value(Expression::Compose {
            ty: self.types.vec2u,
            components: vec![x, y],
        })
    }

    /// Takes a component of a vector, or a member of a struct.
    pub fn part(&mut self, base: Value, index: u32) -> Value {
        self.value(Expression::AccessIndex { base, index })
    }

    /// Collects what `write` adds in a block of its own, and gives that with what `write` returns.
    pub fn block<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> (Block, T) {
        let outer = std::mem::take(&mut self.function.body);
        let outcome = write(self);
        let inner = std::mem::replace(&mut self.function.body, outer);
        (inner, outcome)
    }

    /// Adds `if condition { .. }`, around what `write` adds.
    pub fn if_true(&mut self, condition: Value, write: impl FnOnce(&mut Self)) {
        let (accept, ()) = self.block(write);
        self.push(Statement::If {
            condition,
            accept,
            reject: Block::new(),
        });
    }

    /// Declares a local variable, and gives a pointer to it.
    pub fn local_u32(&mut self) -> Value {
        let variable = LocalVariable {
            name: None,
            ty: self.types.u32,
            init: None,
        };
        let locals = &mut self.function.local_variables;
        let handle = locals.append(variable, Span::UNDEFINED);
        self.value(Expression::LocalVariable(handle))
    }

    pub fn store(&mut self, pointer: Value, value: Value) {
        self.push(Statement::Store { pointer, value });
    }
}

impl Builder<'_> {
    /// Gives a pointer to one of the library's variables.
    pub fn global(&mut self, name: &str) -> Value {
        self.value(Expression::GlobalVariable(self.library.global(name)))
    }

    /// Loads a member of one of the library's variables.
    pub fn load_member(&mut self, global: &str, member: &str) -> Value {
        let base = self.global(global);
        let pointer = self.part(base, self.library.member(global, member));
        self.value(Expression::Load { pointer })
    }

    /// Calls a function of the library that returns nothing.
    pub fn call(&mut self, name: &str, arguments: &[Value]) {
        self.push(Statement::Call {
            function: self.library.function(name),
            arguments: arguments.to_vec(),
            result: None,
        });
    }

    /// Calls a function of the library, and gives its result.
    pub fn call_for_result(&mut self, name: &str, arguments: &[Value]) -> Value {
        let function = self.library.function(name);
        // The call itself brings its result into scope, so there is no `Emit`.
        let result = self.append(Expression::CallResult(function));
        self.push(Statement::Call {
            function,
            arguments: arguments.to_vec(),
            result: Some(result),
        });
        result
    }

    /// Adds `for (var i = start; i < end; i += step) { .. }`, around what `write` adds for `i`.
    pub fn counted_loop(
        &mut self,
        start: Value,
        end: u32,
        step: Value,
        write: impl FnOnce(&mut Self, Value),
    ) {
        let counter = self.local_u32();
        // An initializer would not do, since the loop can stand within another.
        self.store(counter, start);
        let (body, ()) = self.block(|code| {
            let current = code.value(Expression::Load { pointer: counter });
            let done = code.binary_with_number(current, BinaryOperator::GreaterEqual, end);
            code.if_true(done, |code| code.push(Statement::Break));
            write(code, current);
            let next = code.binary(current, BinaryOperator::Add, step);
            code.store(counter, next);
        });
        self.push(Statement::Loop {
            body,
            continuing: Block::new(),
            break_if: None,
        });

        // A device can cut the loop short, and the checks that it skipped must not count as passed.
        let reached = self.value(Expression::Load { pointer: counter });
        let end = self.number(end);
        self.call("check_loop_end", &[reached, end]);
        self.after_loop = true;
    }
}
