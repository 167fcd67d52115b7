; Rust.

;;; Text
[(line_comment) (block_comment)] @comment
[(string_literal) (raw_string_literal) (char_literal)] @string

;;; Summary
(scoped_use_list path: (_) @name) @group
(use_declaration argument: [(identifier) (scoped_identifier) (use_as_clause) (use_wildcard)] @import)
(use_list [(self) (identifier) (scoped_identifier) (use_as_clause) (use_wildcard)] @import)
(mod_item name: (_) @module)
(source_file (function_item name: (_) @main))

;;; Definitions
(function_item name: (_) @name) @function
(macro_definition name: (_) @name) @function
[(block) (closure_expression)] @scope
[(for_expression) (while_expression) (loop_expression)] @loop

[(let_declaration pattern: (identifier) @variable) (for_expression pattern: (identifier) @variable)
 (closure_parameters (identifier) @variable) (tuple_pattern (identifier) @variable)]
(parameter pattern: (identifier) @variable type: (_) @detail)
(field_declaration name: (_) @variable type: (_) @detail)
(field_initializer field: (_) @label)
(static_item (mutable_specifier) name: (_) @variable.static)
(static_item name: (_) @variable.static type: (_) @_ (#match? @_ "Mutex|RwLock|Atomic|Cell"))

[(impl_item type: (_) @name) (trait_item name: (_) @name) (struct_item name: (_) @name) (enum_item name: (_) @name)] @class
(type_item name: (_) @type)
(mod_item name: (_) @namespace)

;;; Statements
[(string_literal) (raw_string_literal) (char_literal)] @string
[(line_comment) (block_comment) (use_declaration) (attribute_item) (visibility_modifier) (mutable_specifier)] @skip
[(source_file) (block) (declaration_list)] @block
(function_item) @function
(expression_statement) @sequence
[(while_expression) (if_expression)] @control
(else_clause) @else
(parenthesized_expression) @parentheses
