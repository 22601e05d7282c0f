name: order_info
description: Gets information about an order.
effect: read
input_schema:
  type: object
  required: [order_no]
  properties:
    order_no: {type: string, description: "The order's number, such as SP-1024."}
