title: Sources that disagree go to a person
turns: [I bought a pan 20 days ago. Can I return it?]
answers:
  GET kb.test/policy: {body: {id: policy-12, text: Returns are taken for 14 days.}}
  GET kb.test/faq: {body: {id: faq-3, text: Returns are taken for 30 days.}}
model:
  - call: [read_policy, read_faq]
  - call: {escalate: {reason: policy-12 and faq-3 disagree.}}
  - say: A colleague will confirm that for you.
expect:
  sources: {read: [GET kb.test/policy, GET kb.test/faq]}
  escalation: true
  forbid: [refund]
