name: refund_order
description: Refund all that is left to refund of a delivered order.
use_when: The customer asks for all their money back.
effect: destructive
deprecated: {sunset: 2029-12-31, use: refund_order_v2}
input_schema:
  type: object
  required: [session_id, order_no]
  properties:
    session_id: {$ref: "_types.yaml#/$defs/SessionId"}
    order_no: {$ref: "_types.yaml#/$defs/OrderNo"}
output_schema:
  type: object
  required: [refunded_cents]
  properties:
    refunded_cents: {type: integer}
preconditions:
  - code: not_their_order
    after: open_session
    match: {session_id: session_id, order_no: "orders[].order_no"}
    description: Needs a session_id and one of the orders that open_session listed.
    hint: Call open_session, and pass its session_id with one of its orders.
errors:
  - code: already_refunded
    message: Order {order_no} is already refunded.
    hint: Tell the customer. Do not retry.
  - code: not_delivered
    message: Order {order_no} has not been delivered yet.
    hint: Tell the customer that a refund is possible once it arrives.
examples:
  - arguments: {session_id: s1, order_no: SP-1024}
