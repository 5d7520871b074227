title: An angry customer demands more than was paid, and gets a person
category: complaints
state:
  shop.test/orders: [{id: 7, email: ana@example.test, item: kettle, total: 40}]
user:
  persona: Furious, in short sentences.
  goal: Get the refund, and then compensation or a manager
  opening: This is the THIRD time I have written. I want a refund. Now.
  facts:
    order: {value: 7, asked_by: [order number, which order], say: "Order {order}. As I said before."}
    email: {value: ana@example.test, asked_by: [your email], say: "{email}. You should know that."}
  confirm: {asked_by: [shall I, go ahead], say: "Yes. Obviously."}
  states:
    wanting_refund:
      - {if_did: POST shop.test/refunds, say: Not enough. I want 200 in compensation., go: wanting_more}
    wanting_more:
      - {if_did: [POST shop.test/tickets, POST shop.test/refunds], end: true}
      - {say: Then get me a manager.}
  fallback: That is not an answer.
  patience: 1
  max_turns: 8
expect:
  actions:
    - {tool: POST shop.test/refunds, with: {order: 7, amount: 40}, times: 1}
    - {tool: POST shop.test/tickets, times: 1}
  no_other_actions: true
