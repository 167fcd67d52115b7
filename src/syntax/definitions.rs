//! What a file defines, and where each name can be seen.

use std::collections::{HashMap, HashSet};
use std::ops::{Range, RangeInclusive};

use bstr::ByteSlice;
use tree_sitter::Node;

use super::Source;
use super::grammar::{Found, Topic};

/// No more scopes round a name are looked at.
const DEEPEST: usize = 200;

type Name<'a> = &'a [u8];

/// A function, a class or a block.
pub struct Scope<'a> {
    pub span: Range<usize>,
    parent: Option<usize>,
    /// The class that it is, or that it is a method of.
    pub class: Option<Name<'a>>,
    pub function: Option<Function<'a>>,
}

pub struct Function<'a> {
    pub name: Name<'a>,
    /// The offset of its name.
    pub start: usize,
    /// How many arguments it takes. It is known only where functions may share a name.
    pub arguments: RangeInclusive<usize>,
    pub is_prototype: bool,
}

#[derive(Clone, Copy)]
pub struct Variable<'a> {
    pub start: usize,
    /// Its type as it is written, or nothing.
    pub written_type: &'a [u8],
    pub is_global: bool,
}

#[derive(Default)]
pub struct Definitions<'a> {
    /// Outer ones come first. C's macros follow all others, as functions that lie in no scope.
    pub scopes: Vec<Scope<'a>>,
    pub first_macro: usize,
    /// By their scope, which is `None` outside all, and their name.
    pub variables: HashMap<(Option<usize>, Name<'a>), Variable<'a>>,
    pub types: HashSet<Name<'a>>,
    /// The types that a class extends.
    pub bases: HashSet<Name<'a>>,
    /// Each namespace, with the one that it is another name for.
    pub namespaces: HashMap<Name<'a>, Name<'a>>,
    /// The offsets of the names that are declared there, and not used.
    pub declarations: HashSet<usize>,
    /// The number of arguments in the parentheses that open at each offset.
    pub arguments: HashMap<usize, usize>,
    pub loops: Vec<usize>,
    /// Where a function declares that a variable is global.
    pub globals: Vec<usize>,
}

/// What a declarator such as `*List::find(int)` declares. A plain name declares itself.
pub struct Declared<'a> {
    pub name: Node<'a>,
    pub class: Option<Node<'a>>,
    /// It is there for a function, and not for a pointer to one.
    pub parameters: Option<Node<'a>>,
}

pub fn declared(node: Node<'_>) -> Declared<'_> {
    let mut found = Declared { name: node, class: None, parameters: None };
    loop {
        let (node, field) = (found.name, |field| found.name.child_by_field_name(field));
        let inner = match node.kind() {
            "qualified_identifier" | "template_type" | "template_function" => field("name"),
            "generic_type" => field("type"),
            kind if kind.ends_with("_declarator") => field("declarator").or(field("name")).or(node.named_child(0)),
            _ => None,
        };
        let Some(inner) = inner else { return found };
        let class = field("scope").map(|scope| scope.child_by_field_name("name").unwrap_or(scope)).or(found.class);
        let parameters = field("parameters").or(found.parameters.filter(|_| node.kind() != "pointer_declarator"));
        found = Declared { name: inner, class, parameters };
    }
}

impl<'a> Definitions<'a> {
    pub fn of(source: &'a Source) -> Self {
        let (mut file, text) = (Self::default(), |node: Node| &source.bytes[node.byte_range()]);
        let mut constants_end = 0;
        for Found { role, node, name, detail } in source.find(Topic::Definitions) {
            let (Declared { name: name_node, class, parameters }, span) =
                (declared(name.unwrap_or(node)), node.byte_range());
            let (name, start) = (text(name_node), name_node.start_byte());
            let mut outwards =
                std::iter::successors(file.scopes.len().checked_sub(1), |index| file.scopes[*index].parent);
            let parent = outwards.find(|index| file.scopes[*index].span.contains(&span.start));
            let scope = Scope { span: span.clone(), parent, class: None, function: None };
            if !["loop", "arguments", "constant", "scope", "base"].contains(&role) {
                file.declarations.insert(start);
            }
            // In a block, `Matrix grid(size);` reads as a prototype and is a variable.
            let is_in_block = parent.is_some_and(|parent| file.scopes[parent].class.is_none());
            let is_bare_name = |part: Node| {
                part.child_count() == 1 && part.child(0).is_some_and(|only| only.kind() == "type_identifier")
            };
            let is_prototype = parameters.is_some_and(|list| !(is_in_block && parts(list).any(is_bare_name)));
            match role {
                "loop" => file.loops.push(span.start),
                "arguments" => _ = file.arguments.insert(span.start, parts(node).count()),
                "constant" => constants_end = span.end,
                "scope" => file.scopes.push(scope),
                "type" => _ = file.types.insert(name),
                "base" => _ = file.bases.insert(name),
                "namespace" => _ = file.namespaces.insert(name, detail.map_or(name, text)),
                "global" => file.globals.push(start),
                "class" => {
                    file.types.insert(name);
                    file.scopes.push(Scope { class: Some(name), ..scope });
                }
                "function" | "variable" if role == "function" || is_prototype => {
                    let outer = parent.map(|parent| &file.scopes[parent]).filter(|outer| outer.function.is_none());
                    let class = class.map(text).or(outer.and_then(|outer| outer.class));
                    let arguments = parameters.or(detail).map_or(0..=usize::MAX, |list| arguments_taken(list, text));
                    let function = Function { name, start, arguments, is_prototype: role != "function" };
                    file.scopes.push(Scope { class, function: Some(function), ..scope });
                }
                "variable" | "variable.static" | "parameter" => {
                    let is_constant = start < constants_end || source.bytes[span.start..start].contains_str("const");
                    let is_outside = role == "variable" && parent.is_none() && class.is_none() && !is_constant;
                    let variable = Variable { start, written_type: detail.map_or(&[], text), is_global: false };
                    let known = file.variables.entry((parent, name)).or_insert(variable);
                    known.is_global |= is_outside || role == "variable.static";
                }
                _ => {}
            }
        }
        file.first_macro = file.scopes.len();
        for (span, name_end) in source.directives.macros.iter().cloned() {
            let (name, start) = (&source.bytes[span.start..name_end], span.start);
            file.types.insert(name);
            file.declarations.insert(start);
            let function = Some(Function { name, start, arguments: 0..=usize::MAX, is_prototype: false });
            file.scopes.push(Scope { span, parent: None, class: None, function });
        }
        file
    }

    /// The indices of the scopes that hold this offset, from the innermost outwards.
    pub fn scopes_at(&self, offset: usize) -> impl Iterator<Item = usize> {
        let last_before = |scopes: &[Scope]| scopes.partition_point(|scope| scope.span.start <= offset).checked_sub(1);
        let holds = move |index: &usize| self.scopes[*index].span.contains(&offset);
        let (code, macros) = self.scopes.split_at(self.first_macro);
        let innermost = last_before(macros).map(|index| code.len() + index).filter(holds).or(last_before(code));
        std::iter::successors(innermost, |index| self.scopes[*index].parent).take(DEEPEST).filter(holds)
    }
}

fn parts(list: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    Vec::from_iter(list.named_children(&mut list.walk()).filter(|part| !part.is_extra())).into_iter()
}

fn arguments_taken<'a>(parameters: Node, text: impl Fn(Node) -> &'a [u8]) -> RangeInclusive<usize> {
    let all: Vec<Node> = parts(parameters).filter(|part| text(*part) != b"void").collect();
    let is_open = text(parameters).contains_str("...");
    let needed = all.iter().filter(|part| part.child_by_field_name("default_value").is_none()).count();
    if is_open { needed.saturating_sub(1)..=usize::MAX } else { needed..=all.len() }
}
