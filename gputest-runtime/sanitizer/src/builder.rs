//! Appending expressions and statements to a function, without naga's ceremony.

use naga::{
    BinaryOperator, Block, Expression, Function, Handle, Literal, LocalVariable, Range, Scalar,
    Span, Statement, Type, TypeInner, UniqueArena, VectorSize,
};

use crate::access::Value;
use crate::library::Library;

/// The types that added code names.
#[derive(Clone, Copy)]
pub(crate) struct Types {
    pub number: Handle<Type>,
    pub pair: Handle<Type>,
    pub triple: Handle<Type>,
}

impl Types {
    pub fn insert(types: &mut UniqueArena<Type>) -> Self {
        let mut insert = |inner| types.insert(Type { name: None, inner }, Span::UNDEFINED);
        let vector = |size| TypeInner::Vector {
            size,
            scalar: Scalar::U32,
        };
        Self {
            number: insert(TypeInner::Scalar(Scalar::U32)),
            pair: insert(vector(VectorSize::Bi)),
            triple: insert(vector(VectorSize::Tri)),
        }
    }
}

/// A function whose body is being written anew. Its old expressions keep their handles.
pub(crate) struct Builder<'a> {
    pub function: Function,
    pub types: Types,
    /// Whether a loop can have run before what is added next.
    pub after_loop: bool,
    library: &'a Library,
}

impl<'a> Builder<'a> {
    pub fn new(original: &Function, library: &'a Library, types: Types) -> Self {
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

    pub fn emit(&mut self, value: Value) {
        self.push(Statement::Emit(Range::new_from_bounds(value, value)));
    }

    pub fn value(&mut self, expression: Expression) -> Value {
        let is_implicit = expression.needs_pre_emit();
        let value = self
            .function
            .expressions
            .append(expression, Span::UNDEFINED);
        if !is_implicit {
            self.emit(value);
        }
        value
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

    pub fn by_number(&mut self, left: Value, op: BinaryOperator, right: u32) -> Value {
        let right = self.number(right);
        self.binary(left, op, right)
    }

    /// `a * b + c`.
    pub fn multiply_add(&mut self, a: Value, b: Value, c: Value) -> Value {
        let product = self.binary(a, BinaryOperator::Multiply, b);
        self.binary(product, BinaryOperator::Add, c)
    }

    /// `fixed` plus each value times its weight.
    pub fn weighted(&mut self, fixed: u32, terms: impl IntoIterator<Item = (Value, u32)>) -> Value {
        let fixed = self.number(fixed);
        terms.into_iter().fold(fixed, |sum, (value, weight)| {
            let weight = self.number(weight);
            self.multiply_add(value, weight, sum)
        })
    }

    pub fn part(&mut self, base: Value, index: u32) -> Value {
        self.value(Expression::AccessIndex { base, index })
    }

    /// A pointer to one of the library's variables.
    pub fn global(&mut self, name: &str) -> Value {
        self.value(Expression::GlobalVariable(self.library.global(name)))
    }

    /// The value of a member of one of the library's variables.
    pub fn member(&mut self, global: &str, member: &str) -> Value {
        let base = self.global(global);
        let pointer = self.part(base, self.library.member(global, member));
        self.value(Expression::Load { pointer })
    }

    /// Calls a function of the library that returns nothing.
    pub fn call(&mut self, name: &str, arguments: &[Value]) {
        let function = self.library.function(name);
        self.push(Statement::Call {
            function,
            arguments: arguments.to_vec(),
            result: None,
        });
    }

    /// Calls a function of the library for its result.
    pub fn ask(&mut self, name: &str, arguments: &[Value]) -> Value {
        let function = self.library.function(name);
        let result = Expression::CallResult(function);
        let result = self.function.expressions.append(result, Span::UNDEFINED);
        let arguments = arguments.to_vec();
        self.push(Statement::Call {
            function,
            arguments,
            result: Some(result),
        });
        result
    }

    /// Collects what `write` adds in a block of its own.
    pub fn block<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> (Block, T) {
        let outer = std::mem::take(&mut self.function.body);
        let outcome = write(self);
        (std::mem::replace(&mut self.function.body, outer), outcome)
    }

    pub fn when(&mut self, condition: Value, write: impl FnOnce(&mut Self)) {
        let (accept, ()) = self.block(write);
        self.push(Statement::If {
            condition,
            accept,
            reject: Block::new(),
        });
    }

    /// `for (var i = start; i < end; i += stride)`, which notes if the device ends it early.
    pub fn repeat(
        &mut self,
        (start, end, stride): (Value, u32, Value),
        write: impl FnOnce(&mut Self, Value),
    ) {
        let counter = LocalVariable {
            name: None,
            ty: self.types.number,
            init: None,
        };
        let counter = self
            .function
            .local_variables
            .append(counter, Span::UNDEFINED);
        let pointer = self.value(Expression::LocalVariable(counter));
        self.push(Statement::Store {
            pointer,
            value: start,
        });
        let (body, ()) = self.block(|this| {
            let at = this.value(Expression::Load { pointer });
            let done = this.by_number(at, BinaryOperator::GreaterEqual, end);
            this.when(done, |this| this.push(Statement::Break));
            write(this, at);
            let value = this.binary(at, BinaryOperator::Add, stride);
            this.push(Statement::Store { pointer, value });
        });
        self.push(Statement::Loop {
            body,
            continuing: Block::new(),
            break_if: None,
        });
        let reached = [self.value(Expression::Load { pointer }), self.number(end)];
        self.call("end_loop", &reached);
        self.after_loop = true;
    }
}
