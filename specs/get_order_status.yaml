name: get_order_status
tags: [orders]
description: Look up where an order is and what was paid for it.
use_when: The customer asks about a delivery, or before a refund.
effect: read
timeout_seconds: 5
input_schema:
  type: object
  required: [order_no]
  properties:
    order_no: {$ref: "_types.yaml#/$defs/OrderNo"}
output_schema:
  type: object
  required: [order_no, status, total, refunded]
  properties:
    order_no: {$ref: "_types.yaml#/$defs/OrderNo"}
    status: {enum: [packing, shipped, delivered]}
    total: {$ref: "_types.yaml#/$defs/Money"}
    refunded: {$ref: "_types.yaml#/$defs/Money"}
    delivered_at: {type: string, format: date-time}
postconditions:
  - check: result.order_no == args.order_no
    description: Describes the order that was asked for.
errors:
  - code: order_not_found
    message: There is no order {order_no}.
    hint: Ask the customer to check the order number.
examples:
  - prompt: Where is my order SP-1024?
    arguments: {order_no: SP-1024}
  - arguments: {order_no: "1024"}
    rejects: pattern_mismatch
