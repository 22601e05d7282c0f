name: open_session
description: Identify a customer and start a support session for them.
use_when: A conversation begins and the customer has given their email address.
effect: write
max_result_chars: 8000  # a customer of many years has thousands of orders
input_schema:
  type: object
  required: [email]
  properties:
    email:
      type: string
      format: email
      description: The address on the customer's account.
output_schema:
  type: object
  required: [session_id, customer_name, orders]
  properties:
    session_id: {type: string}
    customer_name: {type: string}
    orders:
      type: array
      items:
        title: Order
        type: object
        required: [order_no, placed_on]
        properties:
          order_no: {$ref: "_types.yaml#/$defs/OrderNo"}
          placed_on: {type: string, format: date}
errors:
  - code: customer_not_found
    message: No account has the address {email}.
    hint: Ask the customer for the address that they ordered with.
examples:
  - arguments: {email: customer@example.com}
