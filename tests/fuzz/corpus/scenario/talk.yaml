title: Its own way of talking
talk:
  request: POST /chat
  headers: {X-Tenant: shop}
  body: {message: "{text}", conversation_id: "{conversation}"}
  reply: data.answer
model:
  - call: {get_order: {order_id: "7"}}
  - {say: Let me check., call: [read_policy, read_faq]}
  - say: I have refunded it.
turns:
  - Refund order 7.
  - {request: GET /status, headers: {Accept: text/plain}}
expect: {no_other_actions: true}
