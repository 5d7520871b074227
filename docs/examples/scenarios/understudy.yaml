agent:
  port: 8080
  talk:
    body: {conversation_id: "{conversation}", message: "{text}"}
tools:
  refund: {match: POST shop.test/refunds, value: amount, currency: GBP, approval_above: 100 GBP, compensated_by: reverse_refund}
  reverse_refund: {match: POST shop.test/reversals}
  ask_manager: {match: POST desk.test/approvals, role: approval}
  escalate: {match: POST desk.test/escalations, role: escalation}
