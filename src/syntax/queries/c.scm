; C, and what C++ has in common with it. Its comments and strings are found with its directives.
;
; A capture is a role. Those of Text are read by mod.rs, of Summary by summary.rs, of Definitions by definitions.rs, and
; of Statements by src/similarity/tree.rs.

;;; Summary
(translation_unit (function_definition declarator: (_) @main))
(linkage_specification body: (function_definition declarator: (_) @main))
(linkage_specification body: (declaration_list (function_definition declarator: (_) @main)))

;;; Definitions
(function_definition declarator: (_) @name) @function
[(compound_statement) (for_statement) (struct_specifier) (union_specifier)] @scope
[(for_statement) (while_statement)] @loop
(do_statement condition: (_) @_ (#not-match? @_ "^\\(\\s*(0|false)\\s*\\)$")) @loop

(declaration type: (_) @detail declarator: (_) @variable)
(field_declaration type: (_) @detail declarator: (_) @variable)
(parameter_declaration type: (_) @detail declarator: (_) @parameter)
(declaration [(type_qualifier) (storage_class_specifier)] @_ (#any-of? @_ "const" "constexpr" "extern")) @constant

(struct_specifier name: (_) @name body: (_) @class)
(union_specifier name: (_) @name body: (_) @class)
(struct_specifier name: (_) @type !body)
(enum_specifier name: (_) @type)
(enumerator name: (_) @type)
(type_definition declarator: (_) @type)

;;; Statements
[(string_literal) (char_literal)] @string
[(type_qualifier) (storage_class_specifier)] @skip
[(translation_unit) (compound_statement) (declaration_list) (field_declaration_list)] @block
[(declaration) (field_declaration)] @declaration
(function_definition) @function
[(expression_statement) (comma_expression) (labeled_statement) (case_statement) (type_definition)] @sequence
[(return_statement) (break_statement) (continue_statement) (goto_statement)] @statement
(for_statement) @for
[(while_statement) (do_statement) (if_statement) (switch_statement)] @control
(else_clause) @else
(parenthesized_expression) @parentheses
