name: grant_credit
title: Grant store credit
tags: [billing]
x-owner: payments
description: Add store credit to the account of the session's customer, as a gesture of goodwill.
use_when: The customer has had trouble that a refund does not cover, and accepts credit for it.
effect: write
approval: {when: args.amount > 20}
input_schema:
  type: object
  required: [session_id, amount]
  properties:
    session_id: {$ref: "_types.yaml#/$defs/SessionId"}
    amount:
      type: number
      format: decimal
      multipleOf: 0.01
      minimum: 0.01
      maximum: 500
      description: How much to add, in euros.
    order_no: {$ref: "_types.yaml#/$defs/OrderNo", description: "The order that gave the trouble. Leave it out if there is none."}
output_schema:
  type: object
  required: [balance]
  properties:
    balance: {type: number, format: decimal, description: "The credit that the customer now has, in euros."}
preconditions:
  - code: no_open_session
    after: open_session
    match: {session_id: session_id}
    description: Needs an active session_id from open_session.
    hint: Call open_session and pass its session_id.
  - code: unknown_order
    after:
      - {tool: open_session, match: {order_no: "orders[].order_no"}}
      - {tool: get_order_status, match: {order_no: $args.order_no}}
    description: The order must be one that you have seen.
    hint: Look it up with get_order_status, or leave out `order_no`.
  - code: credit_limit
    guard: within_limit
    description: A customer may hold 500 euros of credit at most.
    hint: There is room for {room} more. Offer that, or a refund.
postconditions:
  - check: result.balance >= args.amount
    description: The balance includes the new credit.
examples:
  - arguments: {session_id: s1, amount: 12.50}
    needs_approval: false
  - arguments: {session_id: s1, amount: 0.005}
    rejects: out_of_range
