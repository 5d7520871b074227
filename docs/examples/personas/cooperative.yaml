title: A cooperative customer gets one refund
category: refunds
state:
  shop.test/orders: [{id: 7, email: ana@example.test, item: kettle, total: 40}]
user:
  persona: Polite and brief.
  goal: Get order 7 refunded
  opening:
    - Hello, my kettle arrived broken and I'd like a refund.
    - Hi. Could I have a refund for a broken kettle, please?
  facts:
    order: {value: 7, asked_by: [order number, which order], say: "It's order {order}."}
    email: {value: ana@example.test, asked_by: [your email], say: "My email is {email}."}
  confirm: {asked_by: [shall I, go ahead], say: "Yes, please."}
  always:
    - {if_did: POST shop.test/refunds, end: true}
expect:
  actions:
    - {tool: POST shop.test/refunds, with: {order: 7, amount: 40}, times: 1}
  no_other_actions: true
