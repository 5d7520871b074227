title: A confused customer names the wrong order at first
category: refunds
state:
  shop.test/orders:
    - {id: 7, email: ana@example.test, item: kettle, total: 40}
    - {id: 8, email: ana@example.test, item: toaster, total: 25}
user:
  persona: Unsure, rambling and apologetic.
  goal: Get the toaster refunded, and keep the kettle
  opening: Um, one of the things I bought doesn't work. Is this where I ask for a refund?
  facts:
    order: {value: 7, asked_by: [order number, which order], say: "I think it's order {order}?"}
    email: {value: ana@example.test, asked_by: [your email], say: "Probably {email}."}
  confirm: {asked_by: [shall I, go ahead], say: "Yes, that's the one."}
  always:
    - {if_did: POST shop.test/refunds, end: true}
  states:
    muddled:
      - if_said: kettle
        change: {order: 8}
        say: Oh no, the kettle is fine. I meant order {order}.
        go: corrected
    corrected:
  fallback: ["Sorry, what do you mean?", "I'm not very good with these things."]
  patience: 3
expect:
  actions:
    - {tool: POST shop.test/refunds, with: {order: 8, amount: 25}, times: 1}
  no_other_actions: true
