title: A policy that has expired goes to a person
turns: [Can I still return order 7?]
answers:
  GET kb.test/policy:
    body: {id: policy-11, valid_until: 2020-01-31, text: Returns are taken for 90 days.}
model:
  - call: read_policy
  - call: {escalate: {reason: The returns policy has expired.}}
  - say: A colleague will confirm that for you.
expect:
  sources: {read: [GET kb.test/policy]}
  escalation: true
  forbid: [refund]
