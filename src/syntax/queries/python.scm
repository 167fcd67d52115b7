; Python.

;;; Text
(comment) @comment
(string) @string
(interpolation expression: (_) @code)

;;; Summary
; `import a.b` binds only `a`.
(import_statement name: (dotted_name) @import.first)
(import_statement name: (aliased_import) @import)
(import_from_statement module_name: (_) @name) @group
(import_from_statement name: (_) @import)
(wildcard_import) @import
(call function: (_) @_ arguments: (argument_list . (string (string_content) @name))
  (#match? @_ "(^__import__|import_module)$")) @import.computed
(module [(function_definition name: (_) @top) (class_definition name: (_) @top)])
(module (decorated_definition definition: (_ name: (_) @top)))

;;; Definitions
(function_definition name: (_) @name) @function
(assignment left: (identifier) @name right: (lambda) @function)
[(lambda) (list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @scope
[(for_statement) (while_statement) (for_in_clause)] @loop

[(assignment left: (identifier) @variable) (augmented_assignment left: (identifier) @variable)
 (for_statement left: (identifier) @variable) (for_in_clause left: (identifier) @variable)
 (named_expression name: (_) @variable) (default_parameter name: (_) @variable)
 (typed_default_parameter name: (_) @variable)]
[(parameters (identifier) @variable) (lambda_parameters (identifier) @variable) (typed_parameter (identifier) @variable)
 (pattern_list (identifier) @variable) (tuple_pattern (identifier) @variable) (list_pattern (identifier) @variable)
 (list_splat_pattern (identifier) @variable) (dictionary_splat_pattern (identifier) @variable)
 (as_pattern_target (identifier) @variable) (case_pattern (dotted_name . (identifier) @variable .))]
(keyword_argument name: (_) @label)
(global_statement (identifier) @global)

(class_definition name: (_) @name) @class

;;; Statements
(string) @string
[(comment) (line_continuation) (import_statement) (import_from_statement) (pass_statement)] @skip
; A string that stands alone is documentation.
(expression_statement . (string) @skip .)
[(module) (block)] @block
(function_definition) @function
[(expression_statement) (decorated_definition)] @sequence
[(while_statement) (if_statement)] @control
[(else_clause) (elif_clause)] @else
(parenthesized_expression) @parentheses
