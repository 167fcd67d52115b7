//! Tells what a name in a program means: one of the program's own functions or variables, or something from outside.
//!
//! Types are not worked out, so `next.size()` may or may not call the student's `size`. Such an answer is `Maybe`.

use std::collections::{HashMap, HashSet};

use super::code::Code;
use super::standard_names::{is_library_type, is_standard_function};
use crate::intake::paths;
use crate::model::language::Syntax;
use crate::syntax::Truth;
use crate::syntax::definitions::{Function, Scope, Variable};

/// No more functions or members of one name are looked at, which bounds the time on any source.
const MOST_NAMESAKES: usize = 64;

/// The index of a file, and that of the function's scope in it.
pub type FunctionId = (usize, usize);

/// A variable of a class or outside all scopes: its class, the index of its file, and itself.
type Shared<'a> = (Option<&'a [u8]>, usize, Variable<'a>);

pub enum Meaning<'a> {
    /// The name is declared here.
    Declaration,
    Variable(Variable<'a>),
    Functions(Vec<FunctionId>, Truth),
    Foreign,
}

#[derive(Default)]
pub struct Program<'a> {
    pub files: &'a [Code<'a>],
    /// With their prototypes.
    pub functions: HashMap<&'a [u8], Vec<FunctionId>>,
    pub types: HashSet<&'a [u8]>,
    /// The types that others extend, so that a call on one may reach another's method.
    bases: HashSet<&'a [u8]>,
    /// Namespaces and modules, each with the one that it is another name for.
    pub namespaces: HashMap<&'a [u8], &'a [u8]>,
    shared: HashMap<&'a [u8], Vec<Shared<'a>>>,
    /// The names that may be declared in what did not parse.
    pub unsure: HashSet<&'a [u8]>,
}

impl<'a> Program<'a> {
    pub fn new(files: &'a [Code<'a>]) -> Self {
        let mut program = Self { files, ..Self::default() };
        for (file, code) in files.iter().enumerate() {
            let defined = &code.defined;
            program.types.extend(&defined.types);
            program.bases.extend(&defined.bases);
            program.namespaces.extend(&defined.namespaces);
            if matches!(code.syntax, Syntax::Python | Syntax::Rust) {
                let modules = code.path.split('/').map(paths::stem).chain(["crate"]);
                program.namespaces.extend(modules.map(|module| (module.as_bytes(), module.as_bytes())));
            }
            for (index, scope) in defined.scopes.iter().enumerate() {
                let Some(function) = &scope.function else { continue };
                program.functions.entry(function.name).or_default().push((file, index));
            }
            for (&(scope, name), &variable) in &defined.variables {
                let scope = scope.map(|scope| &defined.scopes[scope]);
                if scope.is_none_or(|scope| scope.class.is_some() && scope.function.is_none()) {
                    program.shared.entry(name).or_default().push((scope.and_then(|scope| scope.class), file, variable));
                }
            }
            let unparsed = code.source.parsed().unsure.iter().flat_map(|part| code.tokens_in(part));
            program.unsure.extend(unparsed.filter(|index| code.may_declare(*index)).map(|index| code.near(index, 0)));
        }
        program.shared.values_mut().for_each(|all| all.sort_by_key(|(_, file, variable)| (*file, variable.start)));
        program
    }

    pub fn scope(&self, (file, scope): FunctionId) -> &'a Scope<'a> {
        &self.files[file].defined.scopes[scope]
    }

    pub fn function(&self, id: FunctionId) -> Option<&'a Function<'a>> {
        self.scope(id).function.as_ref()
    }

    /// `A::f` is no method where `A` is a namespace.
    fn class_of(&self, id: FunctionId) -> Option<&'a [u8]> {
        self.scope(id).class.filter(|class| self.types.contains(class) || !self.namespaces.contains_key(class))
    }

    fn classes_at(&self, file: usize, offset: usize) -> impl Iterator<Item = &'a [u8]> {
        self.files[file].defined.scopes_at(offset).filter_map(move |scope| self.class_of((file, scope)))
    }

    /// The variable that the token at `index` can mean.
    fn variable(&self, file: usize, index: usize) -> Option<Variable<'a>> {
        let code = &self.files[file];
        let (token, qualifier) = (code.tokens[index], code.qualifier(index).map(|at| code.tokens[at].text));
        let is_early = |variable: &Variable| code.syntax != Syntax::Python && variable.start > token.start;
        let local = |name: &'a [u8]| {
            let mut all = code
                .defined
                .scopes_at(token.start)
                .filter_map(|scope| code.defined.variables.get(&(Some(scope), name)));
            all.find(|variable| !is_early(variable))
        };
        let classes = Vec::from_iter(self.classes_at(file, token.start).take(MOST_NAMESAKES));
        let shared = self.shared.get(token.text).into_iter().flatten().take(MOST_NAMESAKES);
        let mut shared = shared.filter(|(class, home, variable)| match (class, qualifier) {
            (Some(class), None) => classes.contains(class),
            (Some(class), Some(qualifier)) => !variable.is_global || *class == qualifier,
            (None, Some(qualifier)) => self.namespaces.contains_key(qualifier) && local(qualifier).is_none(),
            (None, None) if *home == file => !is_early(variable),
            (None, None) => code.syntax != Syntax::Python,
        });
        local(token.text)
            .filter(|_| qualifier.is_none())
            .or_else(|| shared.next().map(|(.., variable)| variable))
            .copied()
    }

    pub fn meaning(&self, file: usize, index: usize) -> Meaning<'a> {
        let code = &self.files[file];
        let (token, is_call) = (code.tokens[index], code.near(index, 1) == b"(");
        if code.defined.declarations.contains(&token.start) {
            return Meaning::Declaration;
        }
        let imports = if code.syntax == Syntax::C { &[][..] } else { &code.source.summary().imports };
        let imported = |name: &[u8]| {
            let mut bindings = imports.iter().take(4 * MOST_NAMESAKES).filter_map(|import| import.binding());
            Some(bindings.find(|(bound, _)| bound.as_bytes() == name)?.1.last()?.as_bytes())
        };
        let qualifier = code.qualifier(index);
        let name = imported(token.text).filter(|_| qualifier.is_none()).unwrap_or(token.text);
        let namesakes = self.functions.get(name).map_or(&[][..], |all| &all[..all.len().min(MOST_NAMESAKES)]);
        // A lambda that has a name is a function, and Java keeps methods and variables apart.
        let is_lambda = |variable: &Variable| {
            namesakes.iter().any(|id| self.function(*id).is_some_and(|it| it.start == variable.start))
        };
        let may_be_variable = !is_call || code.syntax != Syntax::Java && qualifier.is_none();
        if let Some(variable) = self.variable(file, index).filter(|variable| may_be_variable && !is_lambda(variable)) {
            return Meaning::Variable(variable);
        }
        let given = code.tokens.get(index + 1).and_then(|open| code.defined.arguments.get(&open.start));
        let fitting = namesakes.iter().copied().filter(|id| self.takes(*id, given.copied(), namesakes));
        let (fitting, classes): (Vec<_>, Vec<_>) = (fitting.collect(), self.classes_at(file, token.start).collect());
        let among = |test: &dyn Fn(FunctionId) -> bool, truth: Truth| {
            let found: Vec<FunctionId> = fitting.iter().copied().filter(|id| test(*id)).collect();
            let is_macro = found.iter().any(|(file, scope)| *scope >= self.files[*file].defined.first_macro);
            // Without parentheses the name of a class is no call of its constructor.
            let is_type = !is_call && !is_macro && self.types.contains(name);
            let is_sure = found.len() == 1 && (is_call || is_macro) && !code.source.is_unsure(token.span());
            (!found.is_empty() && !is_type).then(|| Meaning::Functions(found, truth.min(Truth::sure_if(is_sure))))
        };
        let any_method = || among(&|id| self.class_of(id).is_some() || code.syntax == Syntax::Java, Truth::Maybe);
        let method_of = |class: &[u8]| among(&|id| self.class_of(id) == Some(class), Truth::Yes);
        let is_free = |id| self.class_of(id).is_none_or(|class| class == name);
        let free = || among(&|id| is_free(id) && id.0 == file, Truth::Yes).or_else(|| among(&is_free, Truth::Yes));
        let is_member = |at| code.syntax == Syntax::Python && code.qualifier(at).is_some();
        let found = match qualifier.map(|at| (at, imported(code.tokens[at].text).unwrap_or(code.tokens[at].text))) {
            None if matches!(code.syntax, Syntax::Python | Syntax::Rust) => free(),
            None if self.wraps_the_library(file, index) => None,
            // A method that its class lacks may be inherited.
            None => classes
                .iter()
                .find_map(|class| method_of(class))
                .or_else(free)
                .or_else(|| classes.first().and(any_method())),
            Some((_, b"this" | b"self" | b"Self" | b"cls")) => {
                classes.first().map_or_else(free, |class| method_of(class).or_else(any_method))
            }
            Some((at, word)) if word == b"super" || code.near(at, -2) == b"super" && word == b")" => {
                among(&|id| self.class_of(id).is_none_or(|class| classes.first() != Some(&class)), Truth::Maybe)
            }
            Some((at, word)) => match self.variable(file, at).map(|object| type_name(object.written_type)) {
                Some(class) if self.bases.contains(class) && !is_library_type(class) => any_method(),
                Some(class) if self.types.contains(class) => method_of(class).or_else(any_method),
                Some(class) if is_library_type(class) && code.near(index, -1) == b"." => None,
                Some(_) => any_method(),
                None if self.types.contains(word) => method_of(word).or_else(any_method),
                None if self.namespaces.contains_key(word) => {
                    let is_home = |id: FunctionId| paths::stem(self.files[id.0].path).as_bytes() == word;
                    let is_elsewhere = |id| is_free(id) && (code.syntax != Syntax::Python || is_home(id));
                    among(&is_elsewhere, Truth::Yes).or_else(any_method)
                }
                None if code.near(index, -1) == b":" && word != b">" => method_of(word),
                None if is_library_type(word) && !is_member(at) || imported(code.tokens[at].text).is_some() => None,
                None => any_method(),
            },
        };
        found.unwrap_or(Meaning::Foreign)
    }

    /// Whether this is a definition that can be called with so many arguments. Its prototype may hold the defaults.
    fn takes(&self, id: FunctionId, given: Option<usize>, namesakes: &[FunctionId]) -> bool {
        let Some(function) = self.function(id).filter(|function| !function.is_prototype) else { return false };
        let mut declarations =
            namesakes.iter().filter(|other| **other == id || self.function(**other).is_some_and(|it| it.is_prototype));
        let fits = |other: &Function, given| {
            other.arguments.end() == function.arguments.end() && other.arguments.contains(&given)
        };
        given
            .is_none_or(|given| declarations.any(|other| self.function(*other).is_some_and(|other| fits(other, given))))
    }

    /// In `void sort(int *a, int n) { sort(a, a + n); }` the call is the library's. A recursion would need a way to end.
    fn wraps_the_library(&self, file: usize, index: usize) -> bool {
        let (code, token) = (&self.files[file], self.files[file].tokens[index]);
        let Some(id) = code.function_at(token.start).map(|scope| (file, scope)) else { return false };
        let decides = |index: usize| {
            matches!(code.near(index, 0), b"if" | b"?" | b"while" | b"for" | b"switch" | b"|")
                || code.near(index, 0) == b"&" && code.near(index, 1) == b"&"
        };
        code.syntax == Syntax::C
            && self.function(id).is_some_and(|function| function.name == token.text)
            && is_standard_function(token.text)
            && !code.tokens_in(&self.scope(id).span).take(1000).any(decides)
    }
}

/// `vector` for `const std::vector<int>`.
fn type_name(written: &[u8]) -> &[u8] {
    let head = written.split(|byte| *byte == b'<').next().unwrap_or_default();
    head.trim_ascii().rsplit(|byte| b" :.&".contains(byte)).next().unwrap_or_default()
}
