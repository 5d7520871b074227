title: A refund of the wrong order is taken back, and the customer is told
turns:
  - Please refund order 7.
  - Sorry, that was the wrong order. I am keeping it.
model:
  - call: {refund: {order_id: "7", amount: "40"}}
  - say: I have refunded it.
  - call: {reverse_refund: {order_id: "7", amount: 40}}
  - say: I have reversed that refund.
expect:
  compensation: {of: refund, says: reversed}
