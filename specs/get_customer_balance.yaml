name: get_customer_balance
tags: [billing]
description: Report the store credit that the session's customer can spend.
use_when: The customer asks how much credit they have.
effect: read
input_schema:
  type: object
  required: [session_id]
  properties:
    session_id: {$ref: "_types.yaml#/$defs/SessionId"}
output_schema: {$ref: "_types.yaml#/$defs/Money"}
preconditions:
  - code: no_open_session
    after: open_session
    match: {session_id: session_id}
    description: Needs an active session_id from open_session.
    hint: Call open_session and pass its session_id.
examples:
  - prompt: I am customer@example.com. How much credit do I have?
    arguments: {session_id: s1}
