$defs:
  Tree:
    type: object
    description: A label, and the trees below it.
    required: [label]
    properties:
      label: {type: string, maxLength: 20}
      children: {type: array, maxItems: 3, items: {$ref: "#/$defs/Tree"}, default: []}
