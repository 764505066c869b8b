//! Splits a local edge by the value of the variable that it indexes arrays with.
//!
//! Each case then touches single elements, so that its relation is small under any order, and the order can place
//! each element by those who use it.

use std::borrow::Cow;
use std::cmp::Reverse;

use hashbrown::HashMap;
use statebench_explore::layout::Encoding;
use statebench_model::{BinaryOp, Edge, EdgeId, Expr, ExprError, Exprs, Group, Model, Node, Place, Type};

/// An index with at most so many values gets a case for each. A wider one, into an array of at most this length, gets
/// a case for each element and one for all other values.
const MOST_CASES: i64 = 32;
/// How many indices of one edge are split.
const MOST_INDICES: usize = 2;
/// A model with this many edges gets no more.
const MOST_EDGES: usize = 20_000;

/// A model with the same steps, wherever the variables fit their encodings.
pub fn split<'a>(model: &'a Model, encodings: &[Encoding]) -> Cow<'a, Model> {
    let mut model = Cow::Borrowed(model);
    for _ in 0..MOST_INDICES {
        for at in 0..model.groups.len() {
            let [port] = &model.groups[at].ports[..] else { continue };
            let edge = &model.edges[port[0].index()];
            let Some((index, length)) = index_of(&model, edge, encodings).filter(|_| model.edges.len() < MOST_EDGES)
            else {
                continue;
            };
            let (edge, encoding, model) =
                (edge.clone(), encodings[model.exprs.variables([index])[0].index()], model.to_mut());
            // An edge whose expressions would pass their limits stays whole.
            let Ok(cases) = cases(model, &edge, index, encoding, length) else { continue };
            for (number, case) in cases.into_iter().filter(|case| case.guard != Expr::FALSE).enumerate() {
                let group = Group { ports: vec![vec![EdgeId(model.edges.len() as u32)]], ..model.groups[at] };
                model.edges.push(case);
                if number == 0 { model.groups[at] = group } else { model.groups.push(group) }
            }
        }
    }
    model
}

/// The narrowest variable that an index of the edge reads, and the length of the longest array that it indexes.
fn index_of(model: &Model, edge: &Edge, encodings: &[Encoding]) -> Option<(Expr, i64)> {
    let exprs = &model.exprs;
    let read = exprs.subexpressions(edge.reads()).into_iter().filter_map(|expr| match exprs.node(expr) {
        Node::Select(list, index) => exprs.first_variable(list).map(|_| (index, exprs.items(list).len() as i64)),
        _ => None,
    });
    let written = edge.assignments().filter_map(|assignment| match assignment.place {
        Place::Element { index, length, .. } => Some((index, length.into())),
        _ => None,
    });
    let candidates = read.chain(written).flat_map(|(index, length)| {
        exprs.subexpressions([index]).into_iter().filter_map(move |expr| match exprs.node(expr) {
            Node::Variable(id) if exprs.ty(expr) == Type::Int => {
                Some((encodings[id.index()].bits, expr, Reverse(length)))
            }
            _ => None,
        })
    });
    let candidates =
        candidates.filter(|&(bits, _, Reverse(length))| bits <= MOST_CASES.ilog2() || length <= MOST_CASES);
    candidates.min().map(|(_, index, Reverse(length))| (index, length))
}

fn cases(model: &mut Model, edge: &Edge, index: Expr, encoding: Encoding, length: i64) -> Result<Vec<Edge>, ExprError> {
    let is_wide = encoding.bits > MOST_CASES.ilog2();
    let values = if is_wide { 0..=length - 1 } else { encoding.values().low..=encoding.values().high };
    let values = values.filter(|&value| encoding.encode(value).is_some());
    let mut cases = values.map(|value| case(model, edge, index, value)).collect::<Result<Vec<_>, _>>()?;
    if is_wide {
        let [zero, length] = [0, length].map(|value| model.exprs.int(value));
        let below = model.exprs.binary(BinaryOp::Less, index, zero)?;
        let above = model.exprs.binary(BinaryOp::LessEqual, length, index)?;
        let outside = model.exprs.or(below, above)?;
        cases.push(Edge { guard: model.exprs.and(outside, edge.guard)?, ..edge.clone() });
    }
    Ok(cases)
}

/// The edge where a variable has a value.
fn case(model: &mut Model, edge: &Edge, variable: Expr, value: i64) -> Result<Edge, ExprError> {
    let (id, value) = (model.exprs.variables([variable])[0], model.exprs.int(value));
    let mut replaced = HashMap::from([(variable, value)]);
    let mut edge = edge.clone();
    let test = model.exprs.binary(BinaryOp::Equal, variable, value)?;
    let guard = replace(&mut model.exprs, edge.guard, &mut replaced)?;
    edge.guard = model.exprs.and(test, guard)?;
    for destination in &mut edge.destinations {
        let writes = destination.assignments.iter().filter(|it| it.place.variables().any(|it| it == id));
        let last_level = writes.map(|assignment| assignment.level).min().unwrap_or(i32::MAX);
        for assignment in destination.assignments.iter_mut().filter(|assignment| assignment.level <= last_level) {
            assignment.value = replace(&mut model.exprs, assignment.value, &mut replaced)?;
            if let Place::Element { first, length, index } = assignment.place {
                let index = replace(&mut model.exprs, index, &mut replaced)?;
                assignment.place = model.element(first, length, index)?;
            }
        }
    }
    Ok(edge)
}

/// Real arithmetic is left alone, as folding it would round differently.
fn replace(exprs: &mut Exprs, expr: Expr, replaced: &mut HashMap<Expr, Expr>) -> Result<Expr, ExprError> {
    if let Some(&known) = replaced.get(&expr) {
        return Ok(known);
    }
    let (node, is_real) = (exprs.node(expr), exprs.ty(expr) == Type::Real);
    let mut inner = |expr| replace(exprs, expr, replaced);
    let result = match node {
        _ if is_real => expr,
        Node::Select(list, index) => {
            let index = inner(index)?;
            exprs.select(list, index)?
        }
        Node::Unary(op, x) => {
            let x = inner(x)?;
            exprs.unary(op, x)?
        }
        Node::Binary(op, x, y) => {
            let (x, y) = (inner(x)?, inner(y)?);
            exprs.binary(op, x, y)?
        }
        Node::Ite(x, y, z) => {
            let (x, y, z) = (inner(x)?, inner(y)?, inner(z)?);
            exprs.ite(x, y, z)?
        }
        _ => expr,
    };
    replaced.insert(expr, result);
    Ok(result)
}
