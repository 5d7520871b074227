# What the demo says of the example agent's tools. With a value, a report can put a sum on each change.
tools:
  refund: {match: POST shop.test/refunds, risk: irreversible, value: amount, currency: GBP}
