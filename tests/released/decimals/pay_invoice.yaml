name: pay_invoice
description: Pay part of an invoice.
effect: destructive
input_schema:
  type: object
  required: [amount, rate]
  properties:
    amount: {type: number, format: decimal, multipleOf: 0.01, maximum: 9999999999999999.99}
    rate: {type: string, format: decimal}
    fee: {type: number, format: decimal, default: 2.50}
