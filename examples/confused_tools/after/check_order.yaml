name: check_order
description: Get the payments of an order, with its price, tax, discount, invoice and refunds.
use_when: The user asks about money, such as what an order cost or what was charged or refunded.
effect: read
input_schema:
  type: object
  required: [order_no]
  properties:
    order_no: {type: string, description: "The order's number, such as SP-1024."}
