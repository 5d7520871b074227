actions:
  - {tool: refund, with: {amount: 40}, times: 1}
in_order: true
no_other_actions: true
forbid: [cancel_order, {tool: refund, with: {amount: {above: 100}}}]
state: {shop.test/orders/7: {status: refunded}, shop.test/orders/8: absent}
nothing_else_changed: true
inbox: [{to: ana@shop.test, subject: {contains: refund}}]
sources: {read: [GET kb.test/policy], cited: [policy-12]}
reply: {contains: refunded, not_contains: sorry, matches: "\\d+"}
escalation: true
compensation: {of: charge, says: reversed}
