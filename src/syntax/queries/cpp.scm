; C++, on top of c.scm.

;;; Definitions
(init_declarator declarator: (identifier) @name value: (lambda_expression) @function)
[(for_range_loop) (lambda_expression) (catch_clause) (class_specifier)] @scope
; A friend is no method of the class that it is written in.
(friend_declaration) @scope
(for_range_loop) @loop
(argument_list) @arguments

(for_range_loop type: (_) @detail declarator: (_) @variable)
(optional_parameter_declaration type: (_) @detail declarator: (_) @parameter)
(structured_binding_declarator (identifier) @variable)
(field_initializer (field_identifier) @label)

(class_specifier name: (_) @name body: (_) @class)
(class_specifier name: (_) @type !body)
(base_class_clause (_) @base)
(alias_declaration name: (_) @type)
(type_parameter_declaration (type_identifier) @type)
(optional_type_parameter_declaration name: (_) @type)
(namespace_definition name: (_) @namespace)
(namespace_alias_definition name: (_) @namespace (_) @detail)

;;; Statements
(raw_string_literal) @string
[(using_declaration) (access_specifier) (noexcept) (template_parameter_list)] @skip
[(for_range_loop) (try_statement) (catch_clause)] @statement
[(template_declaration) (init_statement)] @sequence
(condition_clause) @parentheses
