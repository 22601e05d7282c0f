name: draw
description: A tagged union, a condition, a tuple and a recursive shared type.
effect: read
input_schema:
  type: object
  required: [shape]
  properties:
    shape:
      oneOf:
        - type: object
          required: [kind, radius]
          properties: {kind: {const: circle}, radius: {type: number, exclusiveMinimum: 0}}
        - type: object
          required: [kind, tree]
          properties: {kind: {const: tree}, tree: {$ref: "_shapes.yaml#/$defs/Tree"}}
    at: {type: array, prefixItems: [{type: integer}, {type: integer}], items: false}
    filled: {type: boolean}
    colour: {type: string, pattern: "^#[0-9a-f]{6}$"}
  if: {required: [filled], properties: {filled: {const: true}}}
  then: {required: [colour]}
output_schema: {type: array, items: {type: string, format: uuid}}
