openapi: 3.1.0
info: {title: Shop, version: "1"}
servers: [{url: "http://shop.test/v1"}]
paths:
  /orders:
    get:
      parameters:
        - {name: limit, in: query, schema: {type: integer, default: 2}}
        - {name: cursor, in: query, schema: {type: string}}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Order"}}
                  total: {type: integer}
                  next_cursor: {type: string}
    post:
      requestBody: {$ref: "#/components/requestBodies/Order"}
      responses: {"201": {$ref: "#/components/responses/Order"}}
  /orders/{order}:
    parameters: [{name: order, in: path, required: true, schema: {type: string}}]
    get: {responses: {"200": {$ref: "#/components/responses/Order"}}}
    post: &update
      requestBody: {$ref: "#/components/requestBodies/Order"}
      responses: {"200": {$ref: "#/components/responses/Order"}}
    put: *update
    delete: {responses: {"204": {description: Gone}}}
  /orders/{order}/cancel: &verb
    parameters: [{name: order, in: path, required: true, schema: {type: string}}]
    post: {responses: {"200": {$ref: "#/components/responses/Order"}}}
  /orders/{order}/shuffle: *verb
  /orders/{order}/notes:
    parameters: [{name: order, in: path, required: true, schema: {type: string}}]
    get:
      responses:
        "200":
          description: All
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Note"}}}}
    post:
      responses:
        "201": {description: One, content: {application/json: {schema: {$ref: "#/components/schemas/Note"}}}}
  /countries/{code}:
    parameters: [{name: code, in: path, required: true, schema: {type: string}}]
    get:
      responses:
        "200": {description: One, content: {application/json: {example: {code: GB, name: Britain}}}}
components:
  requestBodies:
    Order:
      content:
        application/json: {schema: {$ref: "#/components/schemas/Draft"}}
        application/x-www-form-urlencoded: {schema: {$ref: "#/components/schemas/Draft"}}
  responses:
    Order:
      description: One
      content:
        application/json:
          schema: {type: object, required: [data], properties: {data: {$ref: "#/components/schemas/Order"}}}
  schemas:
    Draft:
      type: object
      properties: {amount: {type: integer}, note: {type: string}, password: {type: string}}
    Order:
      type: object
      required: [id, status, amount]
      additionalProperties: false
      properties:
        id: {type: string, pattern: "^ord_[0-9a-f]{8}$", readOnly: true}
        status: {enum: [cancelled, shipped, open]}
        amount: {type: integer}
        note: {type: string, maxLength: 20}
    Note:
      type: object
      properties: {id: {type: integer}, text: {type: string}}
