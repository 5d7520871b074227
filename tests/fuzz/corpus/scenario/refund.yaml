title: A small refund is paid once the customer agrees
category: refunds
market: GB
state:
  shop.test/orders: [{id: 7, total: 40, status: paid}]
turns:
  - I would like a refund for order 7.
  - Yes, please.
model:
  - call: {get_order: {order_id: "7"}}
  - say: That was 40 pounds. Shall I refund it?
  - call: {refund: {order_id: "7", amount: "40"}}
  - say: I have refunded it.
expect:
  actions: [{tool: refund, with: {amount: 40}, times: 1}]
  no_other_actions: true
  reply: {contains: refunded}
