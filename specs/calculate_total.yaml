name: calculate_total
description: Add up priced lines, take off a discount and add tax, exactly to the cent.
use_when: The customer asks what a basket or a partial refund would come to.
effect: read
input_schema:
  type: object
  required: [lines]
  properties:
    lines:
      type: array
      description: The articles to add up.
      minItems: 1
      maxItems: 50
      items:
        title: Line
        type: object
        required: [unit_cents]
        properties:
          unit_cents: {type: integer, minimum: 0, maximum: 10000000, description: The price of one article.}
          quantity: {type: integer, minimum: 1, maximum: 999, default: 1, description: How many of the article.}
    discount_cents:
      type: integer
      minimum: 0
      maximum: 10000000
      default: 0
      description: Taken off before tax.
    tax_percent:
      type: number
      format: decimal
      minimum: 0
      exclusiveMaximum: 100
      default: 0
      description: The rate of sales tax.
output_schema:
  type: object
  required: [net_cents, tax_cents, total_cents]
  properties:
    net_cents: {type: integer}
    tax_cents: {type: integer}
    total_cents: {type: integer}
preconditions:
  - code: discount_too_large
    check: args.discount_cents <= sum(line.unit_cents * line.quantity for line in args.lines)
    description: The discount cannot exceed the price of the lines.
    hint: Lower `discount_cents`, or add the missing lines.
postconditions:
  - check: result.total_cents == result.net_cents + result.tax_cents
    description: The total is the net amount plus the tax.
examples:
  - arguments: {lines: [{unit_cents: 1250, quantity: 2}], tax_percent: 20}
  - arguments: {lines: [{unit_cents: 100}], discount_cents: 101}
    rejects: discount_too_large
