$defs:
  SessionId:
    type: string
    minLength: 1
    maxLength: 64
    description: From open_session.
  OrderNo:
    type: string
    pattern: "^SP-[0-9]{4,8}$"
    description: The number on the order confirmation.
    examples: [SP-1024]
  Money:
    type: object
    description: An amount in the currency's smallest unit.
    required: [cents, currency]
    properties:
      cents: {type: integer}
      currency: {enum: [EUR, GBP, USD]}
