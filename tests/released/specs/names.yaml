name: import-rows
description: |
  Keys that Python or a provider cannot take as they are.

  The text has """quotes""", a back\slash and | a bar.
effect: write
input_schema:
  type: object
  required: [from]
  properties:
    from: {type: string, format: date}
    userId: {type: integer}
    user_id: {type: integer}
    "filter[kind]": {enum: [open, closed], default: open}
    größe: {type: [number, "null"]}
    list: {type: array, items: {type: string}, default: []}
  additionalProperties: {type: boolean}
preconditions:
  - code: two_users
    check: args.userId is None or args.user_id is None
    description: Name the user once.
errors:
  - {code: timeout_error, message: "Row {from} took too long.", retryable: true}
examples:
  - {arguments: {from: 2030-01-31, userId: 1, user_id: 2}, rejects: two_users}
