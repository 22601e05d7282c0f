# Model-written requests: twelve about delivery, and twelve about money.
- prompt: Where is order SP-1001?
  tool: order_info
  arguments: {order_no: SP-1001}
- prompt: Has SP-1002 left the warehouse yet?
  tool: order_info
  arguments: {order_no: SP-1002}
- prompt: When will SP-1003 arrive?
  tool: order_info
  arguments: {order_no: SP-1003}
- prompt: Can you check if order SP-1004 has shipped?
  tool: order_info
  arguments: {order_no: SP-1004}
- prompt: Which carrier is bringing SP-1005?
  tool: order_info
  arguments: {order_no: SP-1005}
- prompt: I am still waiting for SP-1006. Is it on its way?
  tool: order_info
  arguments: {order_no: SP-1006}
- prompt: Give me the tracking number of SP-1007.
  tool: order_info
  arguments: {order_no: SP-1007}
- prompt: Was SP-1008 delivered?
  tool: order_info
  arguments: {order_no: SP-1008}
- prompt: Will SP-1009 be here by Friday?
  tool: order_info
  arguments: {order_no: SP-1009}
- prompt: Please check where my parcel SP-1010 is.
  tool: order_info
  arguments: {order_no: SP-1010}
- prompt: Is order SP-1011 stuck in customs?
  tool: order_info
  arguments: {order_no: SP-1011}
- prompt: Who signed for SP-1012?
  tool: order_info
  arguments: {order_no: SP-1012}
- prompt: How much did I pay for order SP-1013?
  tool: check_order
  arguments: {order_no: SP-1013}
- prompt: Did my payment for SP-1014 go through?
  tool: check_order
  arguments: {order_no: SP-1014}
- prompt: I need the invoice for SP-1015.
  tool: check_order
  arguments: {order_no: SP-1015}
- prompt: Was I charged twice for SP-1016?
  tool: check_order
  arguments: {order_no: SP-1016}
- prompt: Has the refund for SP-1017 been sent?
  tool: check_order
  arguments: {order_no: SP-1017}
- prompt: How much tax was on SP-1018?
  tool: check_order
  arguments: {order_no: SP-1018}
- prompt: Which card did I use for order SP-1019?
  tool: check_order
  arguments: {order_no: SP-1019}
- prompt: Was my discount applied to SP-1020?
  tool: check_order
  arguments: {order_no: SP-1020}
- prompt: Do I still owe anything on SP-1021?
  tool: check_order
  arguments: {order_no: SP-1021}
- prompt: What was the total of SP-1022?
  tool: check_order
  arguments: {order_no: SP-1022}
- prompt: Get me the billing information for order SP-1023.
  tool: check_order
  arguments: {order_no: SP-1023}
- prompt: Why is the price of SP-1024 so high?
  tool: check_order
  arguments: {order_no: SP-1024}
