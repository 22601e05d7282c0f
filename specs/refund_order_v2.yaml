name: refund_order
version: 2
title: Refund an order
tags: [billing, orders]
x-owner: payments
description: Refund part or all of a delivered order.
use_when: The customer asks for money back and has confirmed the amount.
effect: destructive
timeout_seconds: 10
input_schema:
  type: object
  required: [session_id, order_no, amount_cents, reason]
  properties:
    session_id: {$ref: "_types.yaml#/$defs/SessionId"}
    order_no: {$ref: "_types.yaml#/$defs/OrderNo"}
    amount_cents: {type: integer, minimum: 1, maximum: 500000, description: How much to pay back.}
    reason: {enum: [damaged, late, other], description: Why the customer wants the refund.}
    note: {type: [string, "null"], maxLength: 500, default: null, description: The customer's own words.}
output_schema:
  type: object
  required: [refunded_cents]
  properties:
    refunded_cents: {type: integer, description: "Less than was asked, if less was left."}
preconditions:
  - code: note_needed
    check: args.reason != "other" or args.note is not None
    description: A refund for reason "other" needs a note.
    hint: Say in `note` why the customer wants the refund.
  - code: no_open_session
    after: open_session
    match: {session_id: session_id}
    description: Needs an active session_id from open_session.
    hint: Call open_session and pass its session_id.
  - code: order_not_found
    guard: order_exists
    description: The order must exist and be the customer's own.
    hint: Ask the customer to check the order number.
postconditions:
  - check: result.refunded_cents <= args.amount_cents
    description: Never refunds more than was asked.
errors:
  - code: already_refunded
    message: Order {order_no} is already refunded.
    hint: Tell the customer. Do not retry.
  - code: not_delivered
    message: Order {order_no} has not been delivered yet.
    hint: Tell the customer that a refund is possible once it arrives.
examples:
  - prompt: I am customer@example.com. Order SP-1024 came late, so refund 9 euros of it.
    arguments: {session_id: s1, order_no: SP-1024, amount_cents: 900, reason: late}
  - arguments: {session_id: s1, order_no: SP-1024, amount_cents: 900, reason: other}
    rejects: note_needed
