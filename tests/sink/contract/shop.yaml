openapi: 3.0.3
info: {title: Shop, version: 1.0}
servers:
  - url: https://{region}.shop.test:8443/{version}
    variables:
      region: {default: eu, enum: [eu, us]}
      version: {default: v1, enum: [v1, v2]}
paths:
  /orders/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get:
      responses: &fine {200: {description: Fine}}
    put:
      requestBody: {$ref: '#/paths/~1orders/post/requestBody'}
      responses: {<<: *fine, 400: {description: Unreadable}, 422: {description: Wrong}}
  /orders/search: {get: {responses: *fine}}
  /orders/{id}.json: {get: {responses: *fine}}
  /orders/{id}:cancel: {post: {responses: *fine}}
  /orders:
    get:
      parameters:
        - {name: limit, in: query, schema: {type: integer, maximum: 100}}
        - {name: ids, in: query, explode: false, schema: &numbers {type: array, items: {type: integer}}}
        - {name: tag, in: query, schema: *numbers}
        - {name: piped, in: query, style: pipeDelimited, schema: *numbers}
        - {name: 'page[size]', in: query, schema: {type: integer}}
        - {name: created, in: query, style: deepObject, schema: &range {type: object, properties: {gte: {type: integer}}}}
        - {name: range, in: query, schema: *range}
        - {name: filter, in: query, content: {application/json: {schema: *range}}}
        - {name: X-Shard, in: header, schema: {type: integer}}
        - {name: cart, in: cookie, schema: {type: integer}}
        - {name: Authorization, in: header, required: true}
        - {name: shop, in: query, required: true}
      responses: *fine
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Order'}
            example: {$ref: nowhere}
      responses: *fine
  /charges:
    post:
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded: &order {schema: {$ref: '#/components/schemas/Order'}}
          multipart/form-data: *order
      responses: *fine
  /either:
    post:
      requestBody:
        content:
          application/json: {schema: {oneOf: [{$ref: '#/components/schemas/Order'}, {type: object, required: [gift]}]}}
      responses: *fine
  /files/{path+}: {get: {responses: *fine}}
  /café/{a}-{b}/: {get: {responses: *fine}}
  /rpc?method=open: {get: {responses: *fine}}
  /rpc?method=close: {get: {responses: *fine}}
  /points/{at}:
    get:
      parameters: [{name: at, in: path, style: matrix, explode: true, schema: *numbers}]
      responses: *fine
components:
  securitySchemes:
    key: {type: apiKey, in: query, name: shop}
  schemas:
    Unused: {$ref: '#/nowhere'}
    Order:
      type: object
      required: [id, amount]
      properties:
        id: {type: integer, readOnly: true}
        amount: {type: integer, minimum: 1}
        $ref: {type: string}
        body: {type: string}
        notes: {type: object}
        parent: {$ref: '#/components/schemas/Order'}
        items: {type: array, items: {type: object, properties: {count: {type: integer}}}}
