name: grant_credit
description: Add store credit to the account of the session's customer, as a gesture of goodwill.
use_when: The customer has had trouble that a refund does not cover, and accepts credit for it.
effect: write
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
postconditions:
  - check: result.balance >= args.amount
    description: The balance includes the new credit.
examples:
  - arguments: {session_id: s1, amount: 12.50}
  - arguments: {session_id: s1, amount: 0.005}
    rejects: out_of_range
