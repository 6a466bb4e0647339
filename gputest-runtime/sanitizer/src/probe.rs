//! The code that goes before one access. The access itself stays as it was.

use naga::BinaryOperator::{Add, Divide, GreaterEqual, InclusiveOr, Modulo};
use naga::{Expression, Literal, MathFunction, Scalar, ScalarKind, TypeInner, UnaryOperator};

use crate::access::{Access, Element, Index, Length, Path, Reader, Root, Step, Tile, Value, Verb};
use crate::builder::Builder;
use crate::program::{Site, Variable};
use crate::written::Stretch;
use crate::{Hazard, Options};

/// An access to more cells than this visits them in a loop.
const UNROLLED: u32 = 4;

pub(crate) struct Probes<'a> {
    pub options: &'a Options,
    pub variables: &'a [Variable],
    pub sites: Vec<Site>,
}

/// An index and the length that it must be below, both `u32`.
struct Bounds {
    index: Value,
    length: Value,
    of: String,
}

/// The library's clock for the address space of races of this kind.
pub(crate) fn clock(race: Hazard) -> &'static str {
    if race == Hazard::WorkgroupRace {
        "workgroup_clock"
    } else {
        "storage_clock"
    }
}

impl Probes<'_> {
    pub fn access(&mut self, code: &mut Builder<'_>, reader: Reader<'_>, access: &Access) {
        if let Some(tile) = access.tile {
            return self.tile(code, reader, access, tile);
        }
        let missed = self.bounds(code, reader, access);
        let Root::Global(global) = access.path.root else {
            return;
        };
        let Some(number) = self.variables.iter().position(|v| v.handle == global) else {
            return;
        };
        let variable = &self.variables[number];
        let can_race = !variable.levels.is_empty() && !access.path.is_atomic();
        let mut shadow = |code: &mut Builder<'_>| {
            if can_race {
                self.race(code, access, number);
            }
            if variable.is_output {
                self.written(code, reader, access, number);
            }
        };
        match missed {
            _ if !can_race && !variable.is_output => {}
            Some(expr) => {
                let hit = code.value(Expression::Unary {
                    op: UnaryOperator::LogicalNot,
                    expr,
                });
                code.when(hit, shadow);
            }
            None => shadow(code),
        }
    }

    /// Checks every index on the way, and gives whether one missed, if any can.
    pub fn bounds(
        &mut self,
        code: &mut Builder<'_>,
        reader: Reader<'_>,
        access: &Access,
    ) -> Option<Value> {
        let hazard = match access.verb {
            Verb::Load => Hazard::OutOfBoundsLoad,
            Verb::Store | Verb::Update => Hazard::OutOfBoundsStore,
        };
        let mut any = None;
        for Bounds { index, length, of } in all_bounds(code, reader, &access.path) {
            let missed = code.binary(index, GreaterEqual, length);
            if !self.options.allowed.contains(&hazard) {
                let site = self.site(code, hazard, access, of, None);
                code.call("fault", &[site, missed, index, length]);
            }
            any = Some(any.map_or(missed, |earlier| code.binary(earlier, InclusiveOr, missed)));
        }
        any
    }

    /// Which lane takes which element is the device's secret. Any fixed sharing-out finds the same
    /// races, except between two matrices of one subgroup.
    fn tile(&mut self, code: &mut Builder<'_>, reader: Reader<'_>, access: &Access, tile: Tile) {
        if tile.depth > 1 {
            self.bounds(code, reader, access);
        }
        let nested = Vec::from_iter(access.path.elements());
        let nested = &nested[nested.len() - tile.depth..];
        let weights = nested
            .iter()
            .map(|element| element.stride / nested[tile.depth - 1].stride);
        let indexes: Vec<_> = nested
            .iter()
            .map(|element| unsigned(code, element.index))
            .collect();
        let first = code.weighted(0, indexes.into_iter().zip(weights.clone()));
        let stride = reader.type_of(tile.stride).scalar().unwrap_or(Scalar::U32);
        let stride = unsigned(code, Index::Computed(tile.stride, stride));

        let (lane, width) = (code.member("me", "lane"), code.member("me", "width"));
        code.repeat((lane, tile.lines * tile.line_length, width), |code, at| {
            let line = code.by_number(at, Divide, tile.line_length);
            let within = code.by_number(at, Modulo, tile.line_length);
            let start = code.multiply_add(line, stride, first);
            let mut rest = code.binary(start, Add, within);
            let mut one = Access {
                tile: None,
                in_tile: true,
                loaded: None,
                ..access.clone()
            };
            let outer = one.path.steps.len() - tile.depth;
            for (step, weight) in one.path.steps[outer..].iter_mut().zip(weights) {
                if let Step::Element(Element { index, .. }) = step {
                    *index = Index::Computed(code.by_number(rest, Divide, weight), Scalar::U32);
                    rest = code.by_number(rest, Modulo, weight);
                }
            }
            self.access(code, reader, &one);
        });
    }

    fn race(&mut self, code: &mut Builder<'_>, access: &Access, number: usize) {
        let variable = &self.variables[number];
        let site = self.site(
            code,
            variable.race(),
            access,
            variable.name.clone(),
            Some(number),
        );
        let range = variable.shape.locate(access.path.steps_to_cell());
        let indexes: Vec<_> = access
            .path
            .elements()
            .map(|e| unsigned(code, e.index))
            .collect();
        let first = code.weighted(range.fixed, indexes.into_iter().zip(range.weights));
        let function = if access.verb == Verb::Load {
            "read_cell"
        } else {
            "write_cell"
        };
        let clock = clock(variable.race());
        let touch = |code: &mut Builder<'_>, nth| {
            let cell = code.binary(first, Add, nth);
            for (place, &level) in (0..).zip(variable.levels) {
                let word = code.weighted(place, [(cell, variable.levels.len() as u32)]);
                let keys = code.member(clock, "keys");
                let (mut key, many) = (code.part(keys, level as u32), code.number(level.many()));
                if access.in_tile && variable.levels.last() == Some(&level) {
                    key = code.ask("as_matrix", &[key, many]);
                }
                let (clock, number) = (code.global(clock), code.number(number as u32));
                code.call(function, &[clock, site, number, cell, word, key, many]);
            }
        };
        if range.count > UNROLLED {
            let (zero, one) = (code.number(0), code.number(1));
            return code.repeat((zero, range.count, one), touch);
        }
        for nth in 0..range.count {
            let nth = code.number(nth);
            touch(code, nth);
        }
    }

    fn written(
        &mut self,
        code: &mut Builder<'_>,
        reader: Reader<'_>,
        access: &Access,
        number: usize,
    ) {
        let path = &access.path;
        let members = path.steps.iter().map(|step| match step {
            Step::Member { offset, .. } => *offset,
            Step::Element(_) => 0,
        });
        let terms: Vec<_> = path
            .elements()
            .map(|e| (unsigned(code, e.index), e.stride))
            .collect();
        let (start, variable) = (
            code.weighted(members.sum(), terms),
            code.number(number as u32),
        );
        let whole = Stretch {
            module: reader.module,
            variable,
            start,
            ty: &path.target,
        };

        if access.verb != Verb::Store {
            match (reader.components_used(access), &path.target) {
                (Some(components), &TypeInner::Vector { scalar, .. }) => {
                    for offset in components
                        .into_iter()
                        .map(|nth| nth * u32::from(scalar.width))
                    {
                        whole.check_part(code, offset, &TypeInner::Scalar(scalar));
                    }
                }
                _ => whole.check(code),
            }
            let unwritten = code.ask("take_unwritten", &[]);
            // The length 0 says that there is no index.
            let Bounds { index, length, of } = match path.elements().next() {
                Some(outermost) => bounds_of(code, outermost),
                None => Bounds {
                    index: code.number(0),
                    length: code.number(0),
                    of: path.name.clone(),
                },
            };
            let site = self.site(code, Hazard::UnwrittenRead, access, of, Some(number));
            code.call("fault", &[site, unwritten, index, length]);
        } else if path.is_atomic() && self.variables[number].read_atomically {
            whole.check(code);
            code.call("note_atomic_start", &[]);
        }
        if access.verb != Verb::Load {
            whole.mark(code);
        }
    }

    fn site(
        &mut self,
        code: &mut Builder<'_>,
        hazard: Hazard,
        access: &Access,
        subject: String,
        variable: Option<usize>,
    ) -> Value {
        let Access {
            verb,
            span,
            in_tile,
            path: Path { space, .. },
            ..
        } = *access;
        self.sites.push(Site {
            hazard,
            verb,
            span,
            in_tile,
            subject,
            space,
            variable,
        });
        code.number(self.sites.len() as u32 - 1)
    }
}

/// What goes to a function along with a pointer: an index that missed in the making of it and its
/// length, or else a pair that is in bounds. Making such a pointer is no fault; using it is.
pub(crate) fn pointer_bounds(code: &mut Builder<'_>, reader: Reader<'_>, path: &Path) -> Value {
    let pair = |code: &mut Builder<'_>, components: [Value; 2]| {
        code.value(Expression::Compose {
            ty: code.types.pair,
            components: components.to_vec(),
        })
    };
    let sound = [code.number(0), code.number(1)];
    let sound = pair(code, sound);
    all_bounds(code, reader, path).into_iter().fold(
        sound,
        |reject, Bounds { index, length, .. }| {
            let condition = code.binary(index, GreaterEqual, length);
            let accept = pair(code, [index, length]);
            code.value(Expression::Select {
                condition,
                accept,
                reject,
            })
        },
    )
}

fn all_bounds(code: &mut Builder<'_>, reader: Reader<'_>, path: &Path) -> Vec<Bounds> {
    let mut all = Vec::new();
    if let Root::Pointer(nth) = path.root {
        let position = reader.function.arguments.len() as u32 + nth;
        let pair = code.value(Expression::FunctionArgument(position));
        let of = format!(
            "*{}",
            path.name.split(['.', '[']).next().unwrap_or_default()
        );
        all.push(Bounds {
            index: code.part(pair, 0),
            length: code.part(pair, 1),
            of,
        });
    }
    all.extend(
        path.elements()
            .filter(|step| step.can_miss())
            .map(|step| bounds_of(code, step)),
    );
    all
}

fn bounds_of(code: &mut Builder<'_>, element: &Element) -> Bounds {
    let length = match element.length {
        Length::Fixed(length) => code.number(length),
        Length::Runtime { array, binding, .. } => {
            let arguments = [
                code.number(binding),
                code.value(Expression::ArrayLength(array)),
            ];
            code.ask("without_padding", &arguments)
        }
    };
    Bounds {
        index: unsigned(code, element.index),
        length,
        of: element.of.clone(),
    }
}

/// An index as a `u32`. One that is negative, or too wide, stays out of bounds.
fn unsigned(code: &mut Builder<'_>, index: Index) -> Value {
    let (mut value, scalar) = match index {
        Index::Fixed(index) => return code.number(index),
        Index::Computed(value, Scalar::U32) => return value,
        Index::Computed(value, scalar) => (value, scalar),
    };
    if scalar.width == 8 {
        let arg = code.value(Expression::As {
            expr: value,
            target: Scalar::U64,
        });
        let arg1 = Some(code.value(Expression::Literal(Literal::U64(u32::MAX.into()))));
        let fun = MathFunction::Min;
        value = code.value(Expression::Math {
            fun,
            arg,
            arg1,
            arg2: None,
            arg3: None,
        });
    } else if scalar.width < 4 && scalar.kind == ScalarKind::Sint {
        value = code.value(Expression::As {
            expr: value,
            target: Scalar::I32,
        });
    }
    code.value(Expression::As {
        expr: value,
        target: Scalar::U32,
    })
}
