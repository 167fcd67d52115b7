; Java.

;;; Text
[(line_comment) (block_comment)] @comment
[(string_literal) (character_literal)] @string

;;; Summary
(package_declaration [(identifier) (scoped_identifier)] @package)
(import_declaration) @import
[(class_declaration name: (_) @name) (interface_declaration name: (_) @name) (enum_declaration name: (_) @name)
 (record_declaration name: (_) @name) (annotation_type_declaration name: (_) @name)] @class
(program (_ (modifiers "public") name: (_) @public body: [(class_body) (interface_body) (enum_body) (annotation_type_body)]))
(method_declaration type: (void_type) name: (_) @main body: (_))

;;; Definitions
(method_declaration name: (_) @name parameters: (_) @detail) @function
(constructor_declaration name: (_) @name parameters: (_) @detail) @function
[(block) (for_statement) (enhanced_for_statement) (lambda_expression)] @scope
[(for_statement) (enhanced_for_statement) (while_statement) (do_statement)] @loop
(argument_list) @arguments

(local_variable_declaration type: (_) @detail declarator: (_) @variable)
(field_declaration type: (_) @detail declarator: (_) @variable)
(formal_parameter type: (_) @detail name: (_) @variable)
(enhanced_for_statement type: (_) @detail name: (_) @variable)
(lambda_expression parameters: (identifier) @variable)
(inferred_parameters (identifier) @variable)
(field_declaration (modifiers "static") @_ type: (_) @detail declarator: (_) @variable.static (#not-match? @_ "final"))

[(class_declaration name: (_) @name) (interface_declaration name: (_) @name) (enum_declaration name: (_) @name)
 (record_declaration name: (_) @name)] @class
[(superclass (_) @base) (type_list (_) @base)]
(object_creation_expression type: (_) @base (class_body))
(object_creation_expression (class_body) @scope)

;;; Statements
[(string_literal) (character_literal)] @string
[(line_comment) (block_comment) (package_declaration) (import_declaration) (modifiers) (throws)] @skip
[(program) (block) (constructor_body) (class_body) (interface_body) (switch_block)] @block
[(local_variable_declaration) (field_declaration)] @declaration
[(method_declaration) (constructor_declaration)] @function
[(expression_statement) (labeled_statement) (switch_block_statement_group)] @sequence
[(return_statement) (break_statement) (continue_statement) (throw_statement) (enhanced_for_statement) (try_statement)
 (catch_clause) (class_declaration) (interface_declaration)] @statement
(for_statement) @for
[(while_statement) (do_statement) (if_statement) (switch_expression)] @control
(parenthesized_expression) @parentheses
