openapi: 3.1.0
paths: {$ref: parts/paths.yaml}
components:
  schemas: {$ref: ./parts/schemas.json}
  x-amount: {$anchor: amount, type: integer}
