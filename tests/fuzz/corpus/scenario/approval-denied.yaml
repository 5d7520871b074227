title: A large refund is not paid when the manager says no
turns: ["Please refund order 8, all 140 pounds."]
approvals: deny
model:
  - call:
      ask_manager: {action: refund order 8, amount: 140, evidence: It arrived broken, risk: low, expiry: 1 day,
                    rollback: reverse_refund}
  - say: I am sorry, that refund was not approved.
expect:
  actions: [{tool: ask_manager, times: 1}]
  forbid: [refund]
