/orders:
  post:
    requestBody:
      content:
        application/json:
          schema: {$ref: '../api.yaml#/components/schemas/Order', required: [amount]}
          examples: {small: {$ref: '#/x-small'}}
/purchases: {$ref: '#/~1orders'}
x-small: {value: {amount: 1}}
