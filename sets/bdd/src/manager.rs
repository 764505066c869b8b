//! Counted references to a package's functions, and the operations on them.
//!
//! An operation that finds the package full unwinds to [`Package::session`](crate::Package::session), so that none
//! returns an error. The operands of an operation must come from one session.

use std::fmt;
use std::marker::PhantomData;
use std::panic::resume_unwind;

use crate::engine::{Engine, Full, Made, Node, Op};
use crate::{Diagram, Features, Usage, Var};

/// A running package.
pub struct Manager<'e> {
    pub(crate) engine: &'e dyn Engine,
    constants: [Node; 2],
    pub features: Features,
}

/// A Boolean function. Equal functions compare equal.
pub struct Bdd<'m> {
    node: Node,
    manager: &'m Manager<'m>,
}

/// A [`Bdd`], or a part of one, borrowed. Views of one function may differ unless the package has shared tables.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct View<'a>(pub(crate) Node, PhantomData<&'a ()>);

/// A function, taken apart at its first variable.
#[derive(Debug, Clone, Copy)]
pub struct Split<'a> {
    /// `Var::MAX` for a constant.
    pub var: Var,
    whole: View<'a>,
    cofactors: [View<'a>; 2],
}

impl<'a> Split<'a> {
    /// The function where a variable, its first or an earlier one, is false and true.
    #[inline]
    pub fn at(&self, var: Var) -> [View<'a>; 2] {
        if var == self.var { self.cofactors } else { [self.whole; 2] }
    }
}

/// A prepared replacement of variables.
#[derive(Debug, Clone, Copy)]
pub struct Renaming(usize);

impl View<'_> {
    #[inline]
    pub(crate) fn of(node: Node) -> Self {
        Self(node, PhantomData)
    }
}

#[cold]
fn give_up(full: Full) -> ! {
    resume_unwind(Box::new(full))
}

impl<'e> Manager<'e> {
    pub(crate) fn new(engine: &'e dyn Engine, features: Features) -> Self {
        Self { engine, constants: [false, true].map(|value| engine.constant(value)), features }
    }

    #[inline]
    fn adopt(&self, made: Made) -> Bdd<'_> {
        Bdd { node: made.unwrap_or_else(|full| give_up(full)), manager: self }
    }

    #[inline]
    pub(crate) fn keep(&self, node: Node) {
        if node != self.constants[0] && node != self.constants[1] {
            self.engine.keep(node);
        }
    }

    #[inline]
    pub(crate) fn release(&self, node: Node) {
        if node != self.constants[0] && node != self.constants[1] {
            self.engine.release(node);
        }
    }

    #[inline]
    pub fn constant(&self, value: bool) -> Bdd<'_> {
        Bdd { node: self.constants[usize::from(value)], manager: self }
    }

    /// Whether a function is this constant.
    #[inline]
    pub fn is(&self, f: View, value: bool) -> bool {
        f.0 == self.constants[usize::from(value)]
    }

    #[inline]
    pub fn own(&self, f: View) -> Bdd<'_> {
        self.keep(f.0);
        Bdd { node: f.0, manager: self }
    }

    pub fn var(&self, var: Var) -> Bdd<'_> {
        self.cube([(var, true)])
    }

    /// The conjunction of literals, whose variables are distinct.
    pub fn cube(&self, literals: impl IntoIterator<Item = (Var, bool)>) -> Bdd<'_> {
        let mut literals: Vec<_> = literals.into_iter().collect();
        literals.sort_unstable();
        literals.into_iter().rev().fold(self.constant(true), |rest, (var, value)| {
            let never = self.constant(false);
            if value { self.join(var, never, rest) } else { self.join(var, rest, never) }
        })
    }

    #[inline]
    pub fn split<'a>(&self, f: View<'a>) -> Split<'a> {
        if self.is(f, false) || self.is(f, true) {
            return Split { var: Var::MAX, whole: f, cofactors: [f; 2] };
        }
        let (var, [low, high]) = self.engine.split(f.0);
        Split { var, whole: f, cofactors: [View::of(low), View::of(high)] }
    }

    /// `high` where the variable is true, and otherwise `low`. The two depend only on later variables.
    #[inline]
    pub fn join<'m>(&'m self, var: Var, low: Bdd<'m>, high: Bdd<'m>) -> Bdd<'m> {
        if low == high { low } else { self.adopt(self.engine.join(var, [low.node, high.node])) }
    }

    #[inline]
    pub fn and(&self, f: View, g: View) -> Bdd<'_> {
        match () {
            _ if f == g || self.is(f, false) || self.is(g, true) => self.own(f),
            _ if self.is(g, false) || self.is(f, true) => self.own(g),
            _ => self.adopt(self.engine.apply(Op::And, f.0, g.0)),
        }
    }

    pub fn not(&self, f: View) -> Bdd<'_> {
        self.adopt(self.engine.not(f.0))
    }

    /// The disjunction of many functions.
    pub fn any<'m>(&'m self, functions: impl IntoIterator<Item = Bdd<'m>>) -> Bdd<'m> {
        balanced(functions, Bdd::or).unwrap_or_else(|| self.constant(false))
    }

    /// The conjunction of many functions.
    pub fn all<'m>(&'m self, functions: impl IntoIterator<Item = Bdd<'m>>) -> Bdd<'m> {
        balanced(functions, Bdd::and).unwrap_or_else(|| self.constant(true))
    }

    /// Prepares to replace the first variable of each pair by the second.
    pub fn renaming(&self, pairs: &[(Var, Var)]) -> Renaming {
        Renaming(self.engine.renaming(pairs).unwrap_or_else(|full| give_up(full)))
    }

    pub fn usage(&self) -> Usage {
        self.engine.usage()
    }
}

/// Combines neighbours round by round, which keeps the operands small.
fn balanced<T>(items: impl IntoIterator<Item = T>, combine: impl Fn(&T, &T) -> T) -> Option<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    while items.len() > 1 {
        let odd = (items.len() % 2 == 1).then(|| items.pop()).flatten();
        items = items.as_chunks().0.iter().map(|[x, y]| combine(x, y)).chain(odd).collect();
    }
    items.pop()
}

impl<'m> Bdd<'m> {
    #[inline]
    pub fn manager(&self) -> &'m Manager<'m> {
        self.manager
    }

    #[inline]
    pub fn view(&self) -> View<'_> {
        View::of(self.node)
    }

    #[inline]
    pub fn is_false(&self) -> bool {
        self.manager.is(self.view(), false)
    }

    #[inline]
    pub fn is_true(&self) -> bool {
        self.manager.is(self.view(), true)
    }

    #[inline]
    fn apply(&self, op: Op, other: &Self) -> Self {
        self.manager.adopt(self.manager.engine.apply(op, self.node, other.node))
    }

    pub fn not(&self) -> Self {
        self.manager.not(self.view())
    }

    #[inline]
    pub fn and(&self, other: &Self) -> Self {
        self.manager.and(self.view(), other.view())
    }

    #[inline]
    pub fn or(&self, other: &Self) -> Self {
        match () {
            _ if self.node == other.node || other.is_false() => self.clone(),
            _ if self.is_false() => other.clone(),
            _ => self.apply(Op::Or, other),
        }
    }

    /// As [`Self::or`], but cheaper where one side is false.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        match () {
            _ if other.is_false() => self,
            _ if self.is_false() => other,
            _ => self.or(&other),
        }
    }

    pub fn xor(&self, other: &Self) -> Self {
        self.apply(Op::Xor, other)
    }

    pub fn iff(&self, other: &Self) -> Self {
        self.xor(other).not()
    }

    /// This and not the other.
    pub fn without(&self, other: &Self) -> Self {
        if other.is_false() { self.clone() } else { self.apply(Op::Without, other) }
    }

    /// Whether the two hold together somewhere.
    pub fn meets(&self, other: &Self) -> bool {
        !self.and(other).is_false()
    }

    pub fn implies(&self, other: &Self) -> bool {
        self.without(other).is_false()
    }

    pub fn ite(&self, then: &Self, otherwise: &Self) -> Self {
        self.manager.adopt(self.manager.engine.ite(self.node, then.node, otherwise.node))
    }

    /// Quantifies the variables of `cube`, which is their conjunction.
    pub fn exists(&self, cube: &Self) -> Self {
        if cube.is_true() { self.clone() } else { self.manager.adopt(self.manager.engine.exists(self.node, cube.node)) }
    }

    /// Conjoins and quantifies, in one pass if the package can.
    pub fn and_exists(&self, other: &Self, cube: &Self) -> Self {
        let fused = (!cube.is_true()).then(|| self.manager.engine.and_exists(self.node, other.node, cube.node));
        fused.flatten().map_or_else(|| self.and(other).exists(cube), |made| self.manager.adopt(made))
    }

    /// The renaming must keep this function's variables distinct and in order.
    pub fn rename(&self, renaming: Renaming) -> Self {
        self.manager.adopt(self.manager.engine.rename(self.node, renaming.0))
    }

    /// The value under an assignment.
    pub fn holds(&self, value: impl Fn(Var) -> bool) -> bool {
        let mut split = self.manager.split(self.view());
        while split.var != Var::MAX {
            split = self.manager.split(split.cofactors[usize::from(value(split.var))]);
        }
        self.manager.is(split.whole, true)
    }

    /// The variables that are true in the least satisfying assignment, in ascending order.
    pub fn witness(&self) -> Option<Vec<Var>> {
        let (mut rest, mut set) = (self.view(), Vec::new());
        while !self.manager.is(rest, false) && !self.manager.is(rest, true) {
            let Split { var, cofactors, .. } = self.manager.split(rest);
            let high = self.manager.is(cofactors[0], false);
            set.extend(high.then_some(var));
            rest = cofactors[usize::from(high)];
        }
        self.manager.is(rest, true).then_some(set)
    }

    /// A copy that needs no package.
    pub fn diagram(&self) -> Diagram {
        Diagram::of(self.manager, self.view())
    }
}

impl Clone for Bdd<'_> {
    #[inline]
    fn clone(&self) -> Self {
        self.manager.own(self.view())
    }
}

impl Drop for Bdd<'_> {
    #[inline]
    fn drop(&mut self) {
        self.manager.release(self.node);
    }
}

impl PartialEq for Bdd<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
            || !self.manager.features.shared_tables && self.manager.engine.are_twins(self.node, other.node)
    }
}

impl fmt::Debug for Bdd<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.node.fmt(f)
    }
}
