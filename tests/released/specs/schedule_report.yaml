name: schedule_report
description: Schedule a statement to be emailed to the session's customer.
use_when: The customer wants a summary of their orders or refunds, once or regularly.
effect: write
input_schema:
  type: object
  required: [session_id, report, schedule]
  properties:
    session_id: {$ref: "_types.yaml#/$defs/SessionId"}
    report: {enum: [orders, refunds], description: What the statement lists.}
    schedule:
      description: When to send it.
      oneOf:
        - $ref: "#/$defs/Once"
        - $ref: "#/$defs/Weekly"
        - $ref: "#/$defs/Monthly"
  $defs:
    Once:
      type: object
      required: [kind, send_at]
      properties:
        kind: {const: once}
        send_at: {type: string, format: date-time, description: The moment to send it.}
    Weekly:
      type: object
      required: [kind, weekday]
      properties:
        kind: {const: weekly}
        weekday: {enum: [mon, tue, wed, thu, fri, sat, sun], description: The day to send it on.}
        hour_utc: {type: integer, minimum: 0, maximum: 23, default: 8, description: The hour to send it at.}
    Monthly:
      type: object
      required: [kind, day_of_month]
      properties:
        kind: {const: monthly}
        day_of_month: {type: integer, minimum: 1, maximum: 28, description: The day to send it on.}
output_schema:
  type: object
  required: [report_id, summary]
  properties:
    report_id: {type: string, format: uuid}
    summary: {type: string}
preconditions:
  - code: no_open_session
    after: open_session
    match: {session_id: session_id}
    description: Needs an active session_id from open_session.
    hint: Call open_session and pass its session_id.
examples:
  - arguments: {session_id: s1, report: orders, schedule: {kind: weekly, weekday: mon}}
