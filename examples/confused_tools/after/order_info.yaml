name: order_info
description: Track the delivery of an order, with its carrier, location and arrival date.
use_when: The user asks where a parcel is, whether it has shipped or when it will arrive.
effect: read
input_schema:
  type: object
  required: [order_no]
  properties:
    order_no: {type: string, description: "The order's number, such as SP-1024."}
